/* The code heap's use of memory, watched through a space and an allocator that count. */
#include "support.h"

#include <keel/move.h>
#include <keel/patch.h>

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KB = 1 << 10,
    MB = 1 << 20,
};

static struct {
    keel_space space;
    size_t maps;
    size_t code_bytes;
    size_t allocations;
    size_t live_allocations;
    size_t allowed; /* maps and allocations, before they start to fail */
    bool forbids_code;
    bool runs_code; /* a flush can be a system call, so most tests here do without */
    keel_range flushed;
    uint8_t flushed_bytes[KB]; /* what the range held at the time, or the first of that */
} watch;

static bool is_refused(void)
{
    return watch.maps + watch.allocations >= watch.allowed;
}

static keel_status watched_map(keel_space *space, size_t size, keel_code_block *block,
                               keel_error *error)
{
    if (watch.forbids_code)
        return keel_fail(error, KEEL_UNSUPPORTED, "code is forbidden");
    if (is_refused())
        return keel_fail(error, KEEL_NO_MEMORY, "no more code");
    keel_status status = keel_host_space()->map_code(space, size, block, error);
    watch.maps++;
    watch.code_bytes += block->size;
    return status;
}

static void watched_unmap(keel_space *space, const keel_code_block *block)
{
    watch.code_bytes -= block->size;
    keel_host_space()->unmap_code(space, block);
}

static void watched_flush(keel_space *space, const keel_code_block *block, size_t offset,
                          size_t size)
{
    if (!watch.runs_code)
        return;
    watch.flushed = (keel_range){block->address + offset, size};
    memcpy(watch.flushed_bytes, block->writable + offset, size < KB ? size : KB);
    keel_host_space()->flush_code(space, block, offset, size);
}

static void *watched_resize(void *self, void *block, size_t size)
{
    (void)self;
    if (size == 0) {
        watch.live_allocations--;
        free(block);
        return NULL;
    }
    if (is_refused())
        return NULL;
    watch.allocations++;
    watch.live_allocations += !block;
    return realloc(block, size);
}

static const keel_allocator allocator = {watched_resize, NULL};
static uint8_t *bytes;

static void open_watched_heap(void)
{
    watch.space = *keel_host_space();
    watch.space.map_code = watched_map;
    watch.space.unmap_code = watched_unmap;
    watch.space.flush_code = watched_flush;
    watch.allowed = SIZE_MAX;
    heap = keel_heap_new(&watch.space, &allocator, NULL);
    bytes = calloc(200, MB);
    cr_assert(heap && bytes);
}

static void close_watched_heap(void)
{
    close_heap();
    free(bytes);
    cr_assert_eq(watch.code_bytes, 0);
    cr_assert_eq(watch.live_allocations, 0);
}

TestSuite(heap, .init = open_watched_heap, .fini = close_watched_heap, .timeout = 120);

static keel_code *place_size(uint32_t size)
{
    blob b;
    make_blob(&b, bytes, size);
    return place(&b.object);
}

static const uint8_t *bytes_of(const keel_code *code)
{
    return (const uint8_t *)(uintptr_t)keel_code_start(code);
}

static const keel_code *code_at(keel_addr pc)
{
    keel_function_info info;
    return keel_heap_lookup(heap, pc, &info) ? info.code : NULL;
}

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

Test(heap, a_million_cycles_neither_map_nor_allocate)
{
    keel_code_free(place_size(50));
    size_t requests = watch.maps + watch.allocations;
    for (uint32_t i = 0; i < 1000000; i++)
        keel_code_free(place_size(16 + i % 300));
    cr_assert_eq(watch.maps + watch.allocations, requests);
}

Test(heap, the_address_that_has_just_run_is_not_the_next)
{
    static const uint32_t sizes[] = {16, 4 * KB, MB};
    for (size_t i = 0; i < KEEL_COUNT(sizes); i++) {
        keel_addr last = 0;
        for (uint32_t round = 0; round < 20 + 400000 / sizes[i]; round++) {
            keel_code *code = place_size(sizes[i]);
            if (keel_code_start(code) == last)
                cr_assert_fail("%u bytes went to the same address twice", sizes[i]);
            last = keel_code_start(code);
            keel_code_free(code);
        }
    }
    cr_assert_eq(watch.maps, 2, "a megabyte placed again must reuse its pages");
}

static void move_to_another_core(void)
{
    cpu_set_t others;
    cr_assert_eq(sched_getaffinity(0, sizeof others, &others), 0);
    const cpu_set_t all = others;
    CPU_CLR((size_t)sched_getcpu(), &others);
    if (CPU_COUNT(&others) > 0)
        cr_assert(sched_setaffinity(0, sizeof others, &others) == 0 &&
                  sched_setaffinity(0, sizeof all, &all) == 0);
}

/* No emulator has a cache to leave stale, so this checks the flush as well as the result. */
static int check_flush_and_run(const keel_code *code)
{
    keel_function_info info;
    cr_assert(keel_heap_lookup(heap, keel_code_address(code, (keel_symbol){0}), &info));
    const uint64_t offset = info.address - watch.flushed.start;
    cr_assert(info.address >= watch.flushed.start && offset + info.size <= watch.flushed.size);
    cr_assert_eq(memcmp(watch.flushed_bytes + offset, (void *)(uintptr_t)info.address, info.size),
                 0);
    return ((int (*)(void))keel_code_pointer(code, (keel_symbol){0}))();
}

static keel_addr next_ref(keel_addr ref, void *user)
{
    (void)user;
    return ref + 8;
}

static void check_flush_covers(keel_addr start, uint64_t size)
{
    cr_assert(watch.flushed.start <= start &&
              start + size <= watch.flushed.start + watch.flushed.size);
    watch.flushed = (keel_range){0};
}

Test(heap, what_a_patch_a_collector_or_a_move_changes_is_flushed)
{
    watch.runs_code = true;
    watch.space.has_coherent_views = false;
    keel_text *text =
        compile_text(KEEL_TIER_FAST, "func @f() -> ref {\n%w = patchable ref stopped 0\nret %w\n}");
    keel_code_block block;
    cr_assert_eq(watch.space.map_code(&watch.space, 8 * KB, &block, NULL), KEEL_OK);
    keel_code *code = keel_heap_place_at(heap, text->object, &block, block.address, NULL, 0, NULL);
    check_flush_covers(block.address, text->object->size);

    keel_site_info site;
    cr_assert_eq(keel_code_site(code, (keel_site){0}, &site, NULL), KEEL_OK);
    cr_assert_eq(keel_code_patch(code, (keel_site){0}, 8, NULL), KEEL_OK);
    check_flush_covers(block.address + site.offset, site.size);
    cr_assert_eq(keel_visit_heap(heap, next_ref, NULL, NULL), KEEL_OK);
    check_flush_covers(block.address + site.offset, site.size);

    keel_move move = {.code = code, .block = &block, .to = block.address + 4 * KB};
    cr_assert_eq(keel_heap_move(heap, &move, 1, NULL, 0, NULL), KEEL_OK);
    check_flush_covers(move.to, text->object->size);
    keel_code_free(code);
    watch.space.unmap_code(&watch.space, &block);
    keel_text_free(text);
}

Test(heap, new_code_at_an_address_that_has_run_is_flushed_and_runs)
{
    watch.runs_code = true;
    keel_code *old = load(KEEL_TIER_FAST, "func @f() -> i32 { ret 1 }");
    const keel_addr address = keel_code_start(old);
    cr_assert_eq(check_flush_and_run(old), 1);
    move_to_another_core();
    cr_assert_eq(check_flush_and_run(old), 1);
    keel_code_free(old);

    keel_text *two = compile_text(KEEL_TIER_FAST, "func @f() -> i32 { ret 2 }");
    keel_code *code = place(two->object);
    while (keel_code_start(code) != address) {
        keel_code_free(code);
        code = place(two->object);
    }
    cr_assert_eq(check_flush_and_run(code), 2);
    move_to_another_core();
    cr_assert_eq(check_flush_and_run(code), 2);
    keel_text_free(two);
}

Test(heap, freed_neighbours_make_room_for_a_larger_object)
{
    static keel_code *small[3000];
    for (size_t i = 0; i < KEEL_COUNT(small); i++)
        small[i] = place_size(64);
    for (size_t i = 1; i < KEEL_COUNT(small) - 1; i++)
        keel_code_free(small[i]);
    keel_code *large = place_size(150 * KB);
    cr_assert_eq(watch.maps, 1);
    cr_assert_eq(keel_code_start(large), keel_code_start(small[0]) + 64);
}

Test(heap, memory_goes_back_when_its_objects_do)
{
    static keel_code *codes[1000];
    for (size_t i = 0; i < KEEL_COUNT(codes); i++)
        codes[i] = place_size(64 * KB);
    cr_assert_geq(watch.code_bytes, 62 * MB);
    for (size_t i = 0; i < KEEL_COUNT(codes); i++)
        keel_code_free(codes[i]);
    cr_assert_leq(watch.code_bytes, 16 * MB);
}

Test(heap, objects_of_mixed_sizes_keep_their_bytes_in_bounded_memory)
{
    static struct {
        keel_code *code;
        uint32_t size;
        uint8_t fill;
    } live[2000];
    uint64_t state = 1;
    size_t total = 0;
    size_t peak = 0;
    for (uint32_t step = 0; step < 100000; step++) {
        __typeof__(*live) *it = &live[next_random(&state) % KEEL_COUNT(live)];
        if (it->code) {
            const uint8_t *at = bytes_of(it->code);
            keel_addr within = keel_code_start(it->code) + next_random(&state) % it->size;
            if (at[0] != it->fill || memcmp(at, at + 1, it->size - 1) != 0 ||
                code_at(within) != it->code)
                cr_assert_fail("step %u: an object of %u bytes is damaged", step, it->size);
            keel_code_free(it->code);
            total -= it->size;
        }
        uint32_t scale = 16U << next_random(&state) % 11;
        it->size = 16 + next_random(&state) % scale;
        it->fill = (uint8_t)step;
        memset(bytes, it->fill, it->size);
        it->code = place_size(it->size);
        total += it->size;
        peak = total > peak ? total : peak;
    }
    cr_assert_leq(watch.code_bytes, 3 * peak, "%zu mapped for %zu", watch.code_bytes, peak);
}

Test(heap, a_huge_object_is_found_throughout_and_unmapped_when_freed)
{
    const uint32_t size = 200 * MB;
    bytes[size - 1] = 7;
    keel_code *code = place_size(size);
    keel_addr start = keel_code_start(code);
    cr_assert_eq(bytes_of(code)[size - 1], 7);
    cr_assert(code_at(start) == code && code_at(start + size - 1) == code);
    cr_assert(!code_at(start - 1) && !code_at(start + size));
    keel_code_free(code);
    cr_assert_eq(watch.code_bytes, 0);
    cr_assert_null(code_at(start));
}

Test(heap, a_lookup_finds_nothing_between_objects_or_in_freed_ones)
{
    keel_code *first = place_size(20);
    keel_code *second = place_size(20 * KB);
    keel_addr start = keel_code_start(second);
    cr_assert_null(code_at(keel_code_start(first) + 20));
    cr_assert_eq(code_at(start + 20 * KB - 1), second);
    keel_code_free(second);
    cr_assert(!code_at(start) && !code_at(start + 20 * KB - 1));
    cr_assert(!code_at(0) && !code_at(UINT64_MAX));
}

Test(heap, side_tables_outlive_their_object)
{
    blob b;
    make_blob(&b, bytes, 32);
    keel_code *code = place(&b.object);
    memset(&b, 0xFF, sizeof b);
    keel_function_info info;
    cr_assert(keel_heap_lookup(heap, keel_code_start(code) + 31, &info));
    cr_assert_str_eq(info.name, "blob");
    cr_assert_str_eq(info.signature, "(i32, i64) -> i64");
    cr_assert(info.address == keel_code_start(code) && info.size == 32);
    cr_assert_eq(keel_code_find(code, "blob"), info.address);
    cr_assert_eq(keel_code_find(code, "other"), 0);
    cr_assert_eq(keel_code_address(code, (keel_symbol){0}), info.address);
    cr_assert_eq(keel_code_address(code, (keel_symbol){1}), 0);
}

Test(heap, a_large_alignment_is_kept)
{
    place_size(16);
    blob b;
    make_blob(&b, bytes, 100);
    b.object.alignment = 4 * KB;
    keel_code *code = place(&b.object);
    cr_assert_eq(keel_code_start(code) % (4 * KB), 0);
    cr_assert_eq(code_at(keel_code_start(code) + 99), code);
    cr_assert_geq(keel_code_start(place_size(16)), keel_code_start(code) + 100);
}

/* The linker's. On SPARC it makes the program's data executable, for the sake of its PLT. */
extern const char __executable_start[], _end[];

Test(heap, no_mapping_is_writable_and_executable)
{
    keel_addr address = keel_code_start(place_size(64));
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert_not_null(maps);
    bool is_executable = false;
    char line[1024];
    while (fgets(line, sizeof line, maps)) {
        char *rest = NULL;
        keel_addr start = strtoull(line, &rest, 16);
        keel_addr end = strtoull(rest + 1, &rest, 16);
        bool is_the_program = start >= (uintptr_t)__executable_start && start < (uintptr_t)_end;
        cr_assert(rest[2] != 'w' || rest[3] != 'x' || is_the_program, "%s", line);
        is_executable |= start <= address && address < end && rest[3] == 'x';
    }
    fclose(maps);
    cr_assert(is_executable);
}

Test(heap, interpreted_code_needs_no_executable_memory)
{
    keel_code *code = load(KEEL_TIER_INTERP, "export func @f() -> i32 { ret 7 }");
    cr_assert_eq(result_of(code, "f", NULL), 7);
    cr_assert_null(keel_code_pointer(code, (keel_symbol){0}));
    cr_assert_eq(watch.maps, 0);
}

Test(heap, a_refusal_of_executable_memory_is_passed_on_and_not_remembered)
{
    blob b;
    make_blob(&b, bytes, 64);
    keel_error error = {0};
    watch.forbids_code = true;
    cr_assert_null(keel_heap_place(heap, &b.object, NULL, 0, &error));
    cr_assert(error.status == KEEL_UNSUPPORTED && strstr(error.message, "code is forbidden"));
    keel_code *interpreted = load(KEEL_TIER_INTERP, "export func @f() -> i32 { ret 7 }");
    cr_assert_eq(result_of(interpreted, "f", NULL), 7);
    watch.forbids_code = false;
    place(&b.object);
}

Test(heap, running_out_of_memory_at_any_step_is_an_error)
{
    blob b;
    make_blob(&b, bytes, 64);
    keel_code *code = NULL;
    size_t failures = 0;
    for (; !code; failures++) {
        watch.allowed = watch.maps + watch.allocations + failures;
        keel_error error = {0};
        code = keel_heap_place(heap, &b.object, NULL, 0, &error);
        cr_assert(code || error.status == KEEL_NO_MEMORY, "%s", error.message);
    }
    cr_assert_gt(failures, 2);
    cr_assert_eq(code_at(keel_code_start(code)), code);
}

Test(heap, an_unbound_import_is_named_and_leaves_nothing_behind)
{
    const keel_import import = {"missing", "()"};
    blob b;
    make_blob(&b, bytes, 100 * KB);
    b.object.imports = &import;
    b.object.import_count = 1;
    keel_error error = {0};
    for (int i = 0; i < 100; i++)
        cr_assert_null(keel_heap_place(heap, &b.object, NULL, 0, &error));
    cr_assert(error.status == KEEL_NOT_FOUND && strstr(error.message, "missing"));
    cr_assert_eq(watch.maps, 1);
}

Test(heap, code_for_another_machine_or_a_missing_feature_is_refused)
{
    keel_machine other = *keel_host_machine();
    other.name = "other";
    blob b;
    make_blob(&b, bytes, 16);
    b.object.machine = &other;
    keel_error error = {0};
    cr_assert_null(keel_heap_place(heap, &b.object, NULL, 0, &error));
    cr_assert(error.status == KEEL_UNSUPPORTED && strstr(error.message, "other"));

    other.feature_names = (const char *const[]){"levitation"};
    other.feature_count = 1;
    b.object.features = 1;
    watch.space.machine = &other;
    watch.space.features = 0;
    cr_assert_null(keel_heap_place(heap, &b.object, NULL, 0, &error));
    cr_assert(strstr(error.message, "levitation"), "%s", error.message);
}
