/* Restores the image of suite_restore.c in one of its ways, and runs a chain of its functions. */
#include <keel/image.h>
#include <keel/patch.h>
#include <keel/saving.h>

#include <stdio.h>
#include <stdlib.h>

static int fail(const keel_error *error)
{
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    const keel_image_options options = {
        .bindings = &(keel_binding){"abs", "(i32) -> i32", (void (*)(void))abs, 0},
        .binding_count = 1,
        .position = strcmp(argv[2], "relocated") == 0 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_FIXED,
        .trusted = strcmp(argv[2], "verified") != 0,
    };
    keel_error error;
    keel_image *image = keel_image_load(argv[1], &options, &error);
    keel_heap *heap = image ? keel_heap_new(keel_host_space(), NULL, &error) : NULL;
    if (!heap || keel_heap_adopt_shelf(heap, keel_image_shelf(image), &error) != KEEL_OK)
        return fail(&error);

    const keel_addr last = keel_image_root(image, "last");
    keel_code *code = keel_heap_code_at(heap, last);
    if (!code)
        return EXIT_FAILURE;
    uint64_t word;
    if (strcmp(argv[2], "patched") == 0 &&
        (keel_code_read(code, (keel_site){0}, &word, &error) != KEEL_OK ||
         keel_code_patch(code, (keel_site){0}, word, &error) != KEEL_OK))
        return fail(&error);
    return ((int32_t(*)(int32_t))(uintptr_t)last)(0) == 10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
