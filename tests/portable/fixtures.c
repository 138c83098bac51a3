/* Images that an earlier release saved still open, mean the same, and run.
 *
 * Each is fixtures/v1-HEAP-MACHINE.img, and is never made again. A port need not have any. */
#include "support.h"
#include "traveller.h"

#include <keel/inspect.h>
#include <keel/invoke.h>
#include <keel/patch.h>
#include <keel/portable.h>
#include <keel/saving.h>
#include <keel/targets.h>

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define OK(call) cr_assert((call) == KEEL_OK, "%s", error.message)

LOADER_SUITE(fixtures);

static keel_error error;

/* NULL if there is none. */
static const char *fixture(const char *heap, const keel_machine *machine)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, FIXTURES "/v1-%s-%s.img", heap, machine->name);
    return access(path, R_OK) == 0 ? path : NULL;
}

Test(fixtures, each_exports_as_the_text_that_it_came_from)
{
    static const char *const heaps[][2] = {{"traveller", FIXTURES "/traveller.txt"},
                                           {"interpreted", FIXTURES "/traveller.txt"},
                                           {"sites", FIXTURES "/sites.txt"}};
    size_t found = 0;
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_machine *machine = keel_target_describe(keel_target_at(i)).machine;
        for (size_t j = 0; j < KEEL_COUNT(heaps); j++) {
            const char *path = fixture(heaps[j][0], machine);
            if (!path)
                continue;
            OK(keel_image_export(path, "out.txt", machine, NULL, &error));
            assert_same_files(heaps[j][1], "out.txt");
            found++;
        }
    }
    cr_assert_gt(found, 0);
}

Test(fixtures, the_travellers_code_still_runs)
{
    if (!fixture("traveller", keel_host_machine()))
        cr_skip_test("no image for this machine is older than its port");
    OK(check_traveller(fixture("traveller", keel_host_machine()), &error));
    if (fixture("interpreted", keel_host_machine()))
        OK(check_traveller(fixture("interpreted", keel_host_machine()), &error));
}

static int32_t negate(int32_t x)
{
    return -x;
}

static keel_status call(keel_heap *heap, keel_addr function, uint64_t *value)
{
    return keel_invoke(
        heap, &(keel_invocation){.function = function, .args = value, .results = value}, &error);
}

/* It has 64 objects that add their number, and one with three functions. `list` returns a site that
 * leads to the pairs (1 2). `apply` calls the last adder as an import, and then `negate` through a
 * site. `divide` divides 100. */
static void check_saved_heap(keel_image *image, keel_heap *heap)
{
    OK(keel_heap_adopt_shelf(heap, keel_image_shelf(image), &error));
    keel_code *library = keel_heap_code_at(heap, keel_image_root(image, "library"));
    cr_assert(library && keel_image_object_count(image) == 65);
    uint64_t value = 0;
    OK(call(heap, keel_code_find(library, "list"), &value));
    const uintptr_t *first = pointer(value - 1);
    cr_assert(first[0] == 2 && *(const uintptr_t *)pointer(first[1] - 1) == 4);
    value = 0;
    cr_assert_eq(call(heap, keel_code_find(library, "divide"), &value), KEEL_TRAPPED);
    value = 1;
    OK(call(heap, keel_code_find(library, "apply"), &value));
    cr_assert_eq((int32_t)value, -64);
    OK(keel_code_patch(library, (keel_site){1}, keel_image_root(image, "adder"), &error));
    value = 1;
    OK(call(heap, keel_code_find(library, "apply"), &value));
    cr_assert_eq(value, 127);
}

Test(fixtures, a_saved_code_heap_still_runs_traps_and_is_patched)
{
    const char *path = fixture("heap", keel_host_machine());
    if (!path)
        cr_skip_test("the saved heap is for another machine");
    keel_image_options options = {
        .vm_tag = "heap",
        .bindings = &(keel_binding){"negate", "(i32) -> i32", (void (*)(void))negate, 0},
        .binding_count = 1};
    for (int relocated = 0; relocated < 2; relocated++) {
        options.position = relocated ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_ANYWHERE;
        keel_image *image = keel_image_load(path, &options, &error);
        keel_heap *heap = image ? keel_heap_new(keel_host_space(), NULL, &error) : NULL;
        cr_assert(heap, "%s", error.message);
        check_saved_heap(image, heap);
        keel_heap_free(heap);
        keel_image_unload(image);
    }
}
