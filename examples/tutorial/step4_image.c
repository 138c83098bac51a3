/* Step 4: runs a Tiny program or an image of one, and may then save it as an image. */
#include "jit.h"
#include "vm.h"

#include <keel/image.h>
#include <keel/saving.h>

#include <stdio.h>

/* It must change whenever the pins or the layout of the globals do. */
static const char vm_tag[] = "tiny 1";

static void save(vm *tiny, const char *path)
{
    keel_error *error = &tiny->error;
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), vm_tag, NULL, error);
    if (!writer)
        return;
    const keel_region globals = {.kind = KEEL_REGION_MUTABLE,
                                 .address = (uintptr_t)tiny->globals,
                                 .bytes = tiny->globals,
                                 .size = GLOBALS_SIZE};
    keel_image_add_region(writer, &globals);
    keel_image_add_root(writer, "globals", globals.address);
    keel_image_add_root(writer, "main", tiny->main);
    if (keel_heap_each_snapshot(tiny->heap, keel_image_add_snapshot, writer, error) == KEEL_OK)
        keel_image_save(writer, path, error);
    keel_image_writer_free(writer);
}

static bool restore(vm *tiny, const char *path, keel_image **image)
{
    const keel_image_options options = {
        .vm_tag = vm_tag, .bindings = tiny->bindings, .binding_count = tiny->binding_count};
    *image = keel_image_load(path, &options, &tiny->error);
    if (!*image)
        return false;
    tiny->globals = (int64_t *)(uintptr_t)keel_image_root(*image, "globals");
    tiny->main = keel_image_root(*image, "main");
    return keel_heap_adopt_shelf(tiny->heap, keel_image_shelf(*image), &tiny->error) == KEEL_OK;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        fputs("usage: tiny-image PROGRAM|IMAGE [NEW_IMAGE]\n", stderr);
        return 2;
    }
    const char *from = argv[1], *to = argv[2];
    vm tiny;
    keel_image *image = NULL;
    const bool ready =
        vm_open(&tiny, thread_bindings, THREAD_BINDING_COUNT) &&
        (keel_is_image_file(from) ? restore(&tiny, from, &image) : vm_compile(&tiny, from));
    if (ready && run_threads(&tiny) && to)
        save(&tiny, to);
    keel_heap_free(tiny.heap); /* first, since it refers to the image's code */
    keel_image_unload(image);
    return report("tiny-image", &tiny.error);
}
