/* Every call of the code heap and the debugging tools that allocates or asks the system. */
#include "program.h"

#include <keel/debug.h>
#include <keel/file.h>
#include <keel/move.h>
#include <keel/patch.h>
#include <keel/roots.h>
#include <keel/saving.h>
#include <keel/subprims.h>
#include <keel/trap.h>

#include <criterion/criterion.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <unistd.h>

static const keel_object *object;
static keel_image *image;

typedef keel_status heap_scenario(keel_heap *heap, keel_error *error);

static keel_code *place(keel_heap *heap, keel_error *error)
{
    return keel_heap_place(heap, object, &program_import, 1, error);
}

/* Whatever failed, the heap still works. */
static keel_status with_a_heap(void *scenario, keel_error *error)
{
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, error);
    if (!heap)
        return error->status;
    const keel_status status = (*(heap_scenario **)scenario)(heap, error);
    failing_pause();
    const keel_code *code = place(heap, NULL);
    FAILING_CHECK(code && run_program(heap, code, NULL) == KEEL_OK);
    failing_resume();
    keel_heap_free(heap);
    return status;
}

static void save_program(void)
{
    keel_error error = {0};
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, NULL);
    image = image_of(heap, place(heap, NULL), &error);
    cr_assert_not_null(image, "%s", error.message);
    keel_heap_free(heap);
}

static void fail_in_each_tier(heap_scenario *scenario, bool needs_image)
{
    const keel_tier tiers[] = {KEEL_TIER_INTERP, KEEL_TIER_FAST};
    for (size_t i = 0; i < KEEL_COUNT(tiers); i++) {
        keel_text *text = compile_program(tiers[i]);
        object = text->object;
        if (needs_image)
            save_program();
        fail_each_call(with_a_heap, (void *)&scenario);
        if (needs_image)
            keel_image_unload(image);
        keel_text_free(text);
    }
}

/* ---- Placing and running ---- */

static void count_snapshot(void *count, const keel_snapshot *snapshot)
{
    *(uint32_t *)count += snapshot->object->size == object->size;
}

static keel_status places_runs_and_lists(keel_heap *heap, keel_error *error)
{
    keel_code *code = place(heap, error);
    if (!code)
        return error->status;
    FAILING_TRY(run_program(heap, code, error));
    FAILING_TRY(patch_program(heap, code, error));
    uint32_t count = 0;
    FAILING_TRY(keel_heap_each_snapshot(heap, count_snapshot, &count, error));
    FAILING_CHECK(count == 1);
    keel_object *copy = keel_code_object(code, NULL, NULL, NULL, error);
    keel_code_free(code);
    if (!copy)
        return error->status;
    FAILING_CHECK(copy->size == object->size);
    keel_release(NULL, copy);
    return KEEL_OK;
}

static keel_status prepares_and_places_a_huge_object(keel_heap *heap, keel_error *error)
{
    static uint8_t zeros[5 << 20];
    const keel_object huge = {.machine = object->machine,
                              .interpreted = object->interpreted,
                              .size = sizeof zeros,
                              .bytes = zeros};
    FAILING_TRY(keel_heap_prepare_code(heap, error));
    FAILING_TRY(keel_heap_on_trap(heap, NULL, NULL, error));
    return keel_heap_place(heap, &huge, NULL, 0, error) ? KEEL_OK : error->status;
}

static keel_status catches_traps(keel_heap *heap, keel_error *error)
{
    return keel_heap_catch_traps(heap, error);
}

Test(heap, placing)
{
    fail_in_each_tier(catches_traps, false);
    fail_in_each_tier(places_runs_and_lists, false);
    fail_in_each_tier(prepares_and_places_a_huge_object, false);
}

/* ---- The VM's own memory ---- */

static keel_status adopt_again(keel_heap *heap, keel_addr address, keel_error *error)
{
    const keel_placement placement = {.address = address,
                                      .size = object->size,
                                      .interpreted = object->interpreted,
                                      .section_count = object->section_count,
                                      .sections = object->sections};
    keel_code *code = keel_heap_adopt(heap, &placement, error);
    if (!code)
        return error->status;
    keel_code_free(code);
    return KEEL_OK;
}

static keel_status move_within(keel_heap *heap, const keel_code_block *block, keel_error *error)
{
    keel_code *code =
        keel_heap_place_at(heap, object, block, block->address, &program_import, 1, error);
    if (!code)
        return error->status;
    keel_move move = {.code = code, .block = block, .to = block->address + block->size / 2};
    const keel_status status = keel_heap_move(heap, &move, 1, NULL, 0, error);
    FAILING_CHECK(keel_code_start(code) == (status == KEEL_OK ? move.to : block->address));
    failing_pause();
    FAILING_CHECK(run_program(heap, code, NULL) == KEEL_OK);
    failing_resume();
    keel_code_free(code);
    return status == KEEL_OK ? adopt_again(heap, move.to, error) : status;
}

static keel_status moves_and_adopts(keel_heap *heap, keel_error *error)
{
    keel_space *space = keel_host_space();
    keel_code_block block;
    FAILING_TRY(space->map_code(space, 8192, &block, error));
    const keel_status status = move_within(heap, &block, error);
    space->unmap_code(space, &block);
    return status;
}

Test(heap, moving)
{
    fail_in_each_tier(moves_and_adopts, false);
}

/* ---- Images and subprimitives ---- */

static keel_status adopts_and_patches_a_shelf(keel_heap *heap, keel_error *error)
{
    FAILING_TRY(keel_heap_adopt_shelf(heap, keel_image_shelf(image), error));
    keel_code *code = program_in(heap, image);
    FAILING_TRY(run_program(heap, code, error));
    return patch_program(heap, code, error);
}

static keel_addr move_ref(keel_addr ref, void *user)
{
    (void)user;
    return 2 * ref;
}

static keel_status collects_in_a_shelf(keel_heap *heap, keel_error *error)
{
    FAILING_TRY(keel_heap_adopt_shelf(heap, keel_image_shelf(image), error));
    keel_code *code = program_in(heap, image);
    const keel_status status = keel_visit_code(code, move_ref, NULL, error);
    FAILING_CHECK(keel_visit_heap(heap, move_ref, NULL, NULL) == KEEL_OK);
    uint64_t ref = 0;
    FAILING_CHECK(keel_code_read(code, (keel_site){1}, &ref, NULL) == KEEL_OK);
    FAILING_CHECK(ref == (status == KEEL_OK ? 32 : 8));
    if (status == KEEL_OK) /* the image outlasts this heap */
        keel_code_patch(code, (keel_site){1}, 8, NULL);
    return status;
}

static keel_status writes_a_header_in_a_shelf(keel_heap *heap, keel_error *error)
{
    FAILING_TRY(keel_heap_adopt_shelf(heap, keel_image_shelf(image), error));
    keel_code *code = program_in(heap, image);
    const keel_addr function = keel_code_find(code, "constant");
    const keel_status status = keel_code_write_header(code, function, 0, "\11", 1, error);
    keel_code_flush(code);
    uint8_t byte = 0;
    FAILING_CHECK(keel_code_read_header(code, function, 0, &byte, 1, NULL) == KEEL_OK);
    FAILING_CHECK(byte == (status == KEEL_OK ? 9 : 7));
    return status;
}

Test(heap, shelves)
{
    fail_in_each_tier(adopts_and_patches_a_shelf, true);
    fail_in_each_tier(collects_in_a_shelf, true);
    fail_in_each_tier(writes_a_header_in_a_shelf, true);
}

static keel_status adds_subprimitives(keel_heap *heap, keel_error *error)
{
    const keel_subprims_options options = {.bindings = &program_import, .binding_count = 1};
    keel_subprims *table = keel_subprims_new(heap, &options, error);
    if (!table)
        return error->status;
    keel_binding function = program_import;
    function.name = "in_c";
    keel_status status = keel_subprims_add_c(table, &function, error);
    if (status == KEEL_OK)
        status = keel_subprims_add_object(table, "built", object, (keel_symbol){1}, error);
    FAILING_CHECK((keel_subprims_address(table, "built") != 0) == (status == KEEL_OK));
    keel_subprims_free(table);
    return status;
}

Test(heap, subprimitives)
{
    fail_in_each_tier(adds_subprimitives, false);
}

/* ---- Debugging ---- */

static keel_status shows_code_to_every_tool(keel_heap *heap, keel_error *error)
{
    char name[32];
    snprintf(name, sizeof name, "jit-%d.dump", (int)getpid());
    failing_path(name);
    failing_allow(2, 1); /* perf's two files, and the mapping that announces one */
    const keel_debug_options options = {.tools = KEEL_DEBUG_UNWINDER | KEEL_DEBUG_GDB |
                                                 KEEL_DEBUG_PERF_MAP | KEEL_DEBUG_JITDUMP,
                                        .source = "program.src",
                                        .jitdump_folder = failing_path(".")};
    const keel_status status = keel_debug_start(heap, &options, error);
    snprintf(name, sizeof name, "/tmp/perf-%d.map", (int)getpid());
    unlink(name);
    return status != KEEL_OK || place(heap, error) ? status : error->status;
}

Test(heap, debugging)
{
    fail_in_each_tier(shows_code_to_every_tool, false);
}

/* Writes to code as a debugger does. */
static void poke(keel_addr address, uint8_t byte)
{
    const int memory = open("/proc/self/mem", O_WRONLY);
    FAILING_CHECK(pwrite(memory, &byte, 1, (off_t)address) == 1 && close(memory) == 0);
}

static void patch_beside_a_breakpoint(keel_heap *heap, keel_code *code)
{
    const keel_addr address = keel_code_find(code, "fetch");
    const volatile uint8_t *first = (const uint8_t *)(uintptr_t)address;
    const uint8_t breakpoint = (uint8_t) ~*first;
    poke(address, breakpoint);
    FAILING_CHECK(patch_program(heap, code, NULL) == KEEL_OK && *first == breakpoint);

    size_t size;
    uint8_t *maps = keel_file_read("/proc/self/maps", NULL, &size, NULL);
    FAILING_CHECK(maps && !strstr((const char *)maps, " rwx"));
    keel_release(NULL, maps);
}

static keel_status is_debugged(void *user, keel_error *error)
{
    (void)user;
    failing_pause();
    FAILING_CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, error);
    FAILING_TRY(keel_debug_start(heap, &(keel_debug_options){.tools = KEEL_DEBUG_GDB}, error));
    patch_beside_a_breakpoint(heap, place(heap, error));

    /* An image's code is private until its first patch copies it. */
    FAILING_TRY(keel_heap_adopt_shelf(heap, keel_image_shelf(image), error));
    FAILING_TRY(keel_code_patch(program_in(heap, image), (keel_site){0}, 5, error));
    patch_beside_a_breakpoint(heap, program_in(heap, image));
    keel_heap_free(heap);
    failing_resume();
    return KEEL_OK;
}

Test(heap, under_a_debugger_takes_breakpoints_and_patches_with_no_writable_code)
{
    keel_text *text = compile_program(KEEL_TIER_FAST);
    object = text->object;
    save_program();
    unsigned calls;
    const char *verdict = failing_verdict(is_debugged, NULL, &calls);
    cr_assert_null(verdict, "%s", verdict);
    keel_image_unload(image);
    keel_text_free(text);
}
