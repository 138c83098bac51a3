/* Saving a code heap with its sites, and using and saving it again. */
#include "contents.h"
#include "forge.h"
#include "process.h"

#include <keel/graph.h>
#include <keel/move.h>
#include <keel/patch.h>
#include <keel/portable.h>
#include <keel/roots.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(saving, .init = enter_directory, .fini = remove_directory);

/* Each object's sites. */
enum {
    LIVE_REF,
    STOPPED_REF,
    NUMBER,
    CALLEE,
    HOST,
};

static const char library[] = "import @negate(i32) -> i32\n"
                              "export func @live() -> ref {\n%w = patchable ref live 0\nret %w\n}\n"
                              "export func @stopped() -> ref {\n"
                              "%w = patchable ref stopped 0\nret %w\n}\n"
                              "export func @number() -> ptr {\n"
                              "%w = patchable word stopped 5\nret %w\n}\n"
                              "func @twice(%x: i32) -> i32 {\n%r = add %x, %x\nret %r\n}\n"
                              "export func @apply(%x: i32) -> i32 {\n"
                              "%r = patchable_call @twice(%x)\nret %r\n}\n"
                              "export func @host(%x: i32) -> i32 {\n"
                              "%r = patchable_call @negate(%x)\nret %r\n}\n"
                              "export func @divide(%x: i32) -> i32 {\n"
                              "%r = sdiv 100:i32, %x\nret %r\n}\n";

#define ADDER "export func @adder(%%x: i32) -> i32 {\n%%r = add %%x, %d\nret %%r\n}\n"

static int32_t negate(int32_t x)
{
    return -x;
}

static const keel_binding bindings[] = {{"negate", "(i32) -> i32", (void (*)(void))negate, 0}};

static process start(keel_tier tier)
{
    return start_process(tier, &(keel_subprims_options){bindings, KEEL_COUNT(bindings), true});
}

/* A value is twice a number, or a pair's address plus 1. */
typedef struct pair {
    _Alignas(8) uintptr_t car;
    uintptr_t cdr;
} pair;

static uintptr_t value_of(const pair *p)
{
    return (uintptr_t)p + 1;
}

static const pair *pair_of(uint64_t value)
{
    return pointer(value - 1);
}

static bool describe(void *self, keel_addr value, keel_node *node)
{
    (void)self;
    (void)value;
    (void)node;
    return true;
}

static const keel_tag tags[] = {{1, 0, KEEL_TAG_SIGNED}, {7, 1, KEEL_TAG_POINTER}};
static const keel_node_kind kinds[] = {{.name = "pair", .layout = "value value"}};
static const keel_graph graph = {.model = {tags, KEEL_COUNT(tags), kinds, KEEL_COUNT(kinds), 0},
                                 .describe = describe};

static void save_process(process *p, const keel_code *code)
{
    keel_image_writer *writer = writer_with_code(p);
    keel_image_set_graph(writer, &graph);
    keel_image_add_root(writer, "library", keel_code_find(code, "live"));
    save(writer);
    end_process(p);
}

static keel_code *restore_library(process *p, keel_image_options options)
{
    restore(p, options);
    keel_code *code = keel_heap_code_at(p->heap, keel_image_root(p->image, "library"));
    cr_assert_not_null(code);
    return code;
}

static void patch(keel_code *code, uint32_t site, uint64_t value)
{
    OK(keel_code_patch(code, (keel_site){site}, value, &error));
}

static uint64_t run(process *p, const keel_code *code, const char *name, uint64_t argument)
{
    return call(p, keel_code_find(code, name), argument);
}

/* Generation n has the list (n ... 1) in one site and its tail in another, and applies `+ n`. */
static void advance(process *p, keel_code *code, int generation, pair *head)
{
    *head = (pair){2 * (uintptr_t)generation, (uintptr_t)run(p, code, "live", 0)};
    patch(code, LIVE_REF, value_of(head));
    patch(code, STOPPED_REF, generation > 1 ? head->cdr : (uint64_t)-42);
    patch(code, NUMBER, (uint64_t)-generation);
    patch(code, CALLEE, keel_code_find(place_text(p, ADDER, generation), "adder"));
}

static void check(process *p, const keel_code *code, int generation)
{
    uint64_t list = run(p, code, "live", 0);
    cr_assert_eq(run(p, code, "stopped", 0), generation > 1 ? pair_of(list)->cdr : (uintptr_t)-42);
    for (int n = generation; n > 0; n--, list = pair_of(list)->cdr)
        cr_assert_eq(pair_of(list)->car, 2 * (uintptr_t)n);
    cr_assert_eq(list, 0);
    cr_assert_eq(run(p, code, "number", 0), (uintptr_t)-generation);
    cr_assert_eq(run(p, code, "apply", 100), 100U + (unsigned)generation);
    cr_assert_eq(run(p, code, "host", 3), (uint32_t)-3);

    uint64_t zero = 0;
    keel_invocation divide = {
        .function = keel_code_find(code, "divide"), .args = &zero, .results = &zero};
    cr_assert_eq(keel_invoke(p->heap, &divide, &error), KEEL_TRAPPED);
}

static void check_image(keel_tier tier, keel_image_options options, int generation)
{
    process p = start(tier);
    const keel_code *code = restore_library(&p, options);
    cr_assert_eq(keel_image_segment_of(p.image, run(&p, code, "live", 0)), KEEL_SEGMENT_MUTABLE);
    check(&p, code, generation);
    end_process(&p);
}

static void save_first_generation(keel_tier tier, int other_objects)
{
    process p = start(tier);
    for (int i = 0; i < other_objects; i++)
        place_text(&p, ADDER, i);
    keel_code *code = place_text(&p, "%s", library);
    pair head;
    advance(&p, code, 1, &head);
    save_process(&p, code);
}

static void go_through_generations(keel_tier tier, int other_objects)
{
    save_first_generation(tier, other_objects);
    for (int generation = 2; generation <= 4; generation++) {
        process p = start(tier);
        keel_code *code = restore_library(
            &p, (keel_image_options){.position =
                                         generation % 2 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_FIXED,
                                     .trusted = generation == 4});
        cr_assert_eq(keel_image_object_count(p.image), (size_t)(other_objects + 2));
        check(&p, code, generation - 1);
        uint64_t old_callee;
        OK(keel_code_read(code, (keel_site){CALLEE}, &old_callee, &error));
        pair head;
        advance(&p, code, generation, &head);
        keel_code_free(keel_heap_code_at(p.heap, old_callee));
        cr_assert_null(keel_heap_code_at(p.heap, old_callee));
        check(&p, code, generation);
        save_process(&p, code);
    }
    check_image(tier, (keel_image_options){0}, 4);
}

Test(saving, machine_code_lives_through_generations)
{
    go_through_generations(KEEL_TIER_FAST, 0);
    go_through_generations(KEEL_TIER_FAST, 100);
}

Test(saving, interpreted_code_lives_through_generations)
{
    go_through_generations(KEEL_TIER_INTERP, 0);
    go_through_generations(KEEL_TIER_INTERP, 100);
}

static keel_tier best_tier(void)
{
    return HOST_HAS_PORT ? KEEL_TIER_FAST : KEEL_TIER_INTERP;
}

Test(saving, the_same_heap_gives_the_same_file_wherever_it_was)
{
    save_first_generation(best_tier(), 70);
    cr_assert_eq(rename(IMAGE, "first.img"), 0);
    process other = start(best_tier());
    place_text(&other, ADDER, 0);
    save_first_generation(best_tier(), 70);
    end_process(&other);
    assert_same_files(IMAGE, "first.img");

    process p = start(best_tier());
    save_process(&p, restore_library(&p, (keel_image_options){.position = KEEL_IMAGE_RELOCATED}));
    check_image(best_tier(), (keel_image_options){0}, 1);
}

Test(saving, compacting_and_relocating_keep_the_sites)
{
    save_first_generation(best_tier(), 70);
    const keel_machine *machine = keel_host_machine();
    OK(keel_image_compact(IMAGE, IMAGE, machine, NULL, &error));
    OK(keel_image_relocate(IMAGE, IMAGE, machine->image_area.start + (1 << 20), machine, NULL,
                           &error));
    check_image(best_tier(), (keel_image_options){.position = KEEL_IMAGE_FIXED}, 1);
    check_image(best_tier(), (keel_image_options){.position = KEEL_IMAGE_RELOCATED}, 1);
}

static void travel(const keel_machine *from, const keel_machine *to, keel_compiler_options how)
{
    OK(keel_image_export(IMAGE, "image.txt", from, NULL, &error));
    const keel_import_options options = {
        .machine = to, .recompile = keel_keep_again, .recompile_options = &how};
    OK(keel_image_import("image.txt", IMAGE, &options, &error));
}

Test(saving, sites_keep_their_words_through_every_other_machine_and_tier)
{
    save_first_generation(best_tier(), 0);
    const keel_machine *machine = keel_host_machine();
    static const char *const targets[] = {"mips", "x86_64", "arm", "sparc64", "i386", "aarch64"};
    for (size_t i = 0; i < KEEL_COUNT(targets); i++) {
        const keel_target *target = keel_target_named(targets[i]);
        travel(machine, target->machine, (keel_compiler_options){.target = target});
        machine = target->machine;
    }
    travel(machine, keel_host_machine(), options_for(KEEL_TIER_INTERP));
    check_image(KEEL_TIER_INTERP, (keel_image_options){.position = KEEL_IMAGE_RELOCATED}, 1);
    travel(keel_host_machine(), keel_host_machine(), options_for(best_tier()));
    check_image(best_tier(), (keel_image_options){0}, 1);
}

Test(saving, an_object_that_was_never_placed_has_its_sites_as_they_start)
{
    const keel_compiler_options options = options_for(best_tier());
    keel_kept *kept = keel_keep_text(library, strlen(library), &options, &error);
    HAVE(kept);
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, &error);
    keel_image_add_object(writer, "library", kept->object, 0);
    save(writer);
    keel_kept_free(kept);

    process p = start(best_tier());
    restore(&p, (keel_image_options){.position = KEEL_IMAGE_RELOCATED});
    const keel_code *code = keel_heap_code_at(p.heap, keel_image_object(p.image, 0)->address);
    cr_assert_eq(run(&p, code, "apply", 21), 42);
    cr_assert_eq(run(&p, code, "host", 1), UINT32_MAX);
    cr_assert_eq(run(&p, code, "number", 0), 5);
    end_process(&p);
}

Test(saving, an_import_that_leads_to_saved_code_needs_no_binding)
{
    process p = start(best_tier());
    const keel_compiler_options options = options_for(p.tier);
    static const char text[] =
        "import @a(i32) -> i32\nimport @negate(i32) -> i32\n"
        "import @b(i32) -> i32\nexport func @live(%x: i32) -> i32 {\n"
        "%a = call @a(%x)\n%n = call @negate(%a)\n%b = call @b(%n)\nret %b\n}\n";
    const keel_binding links[] = {
        {"a", "(i32) -> i32", NULL, keel_code_find(place_text(&p, ADDER, 1), "adder")},
        {"b", "(i32) -> i32", NULL, keel_code_find(place_text(&p, ADDER, 100), "adder")},
        bindings[0]};
    keel_kept *kept = keel_keep_text(text, strlen(text), &options, &error);
    HAVE(kept);
    keel_code *code = keel_heap_place(p.heap, kept->object, links, KEEL_COUNT(links), &error);
    HAVE(code);
    keel_kept_free(kept);
    for (int generation = 0; generation < 2; generation++) {
        save_process(&p, code);
        p = start(best_tier());
        code = restore_library(&p, (keel_image_options){.position = KEEL_IMAGE_RELOCATED});
        cr_assert_eq(run(&p, code, "live", 9), 90);
    }
    end_process(&p);
    keel_image_export(IMAGE, "image.txt", keel_host_machine(), NULL, &error);
    assert_error(error, KEEL_UNSUPPORTED, "import \"a\" is bound to something in the image");
}

Test(saving, code_that_an_image_imports_is_not_moved_from_under_it)
{
    require_port();
    save_first_generation(KEEL_TIER_FAST, 0);
    process p = start(KEEL_TIER_FAST);
    keel_space *space = keel_host_space();
    keel_code_block block;
    OK(space->map_code(space, space->page_size, &block, &error));
    keel_object *adder = keel_code_object(place_text(&p, ADDER, 7), NULL, NULL, NULL, &error);
    keel_code *movable = keel_heap_place_at(p.heap, adder, &block, block.address, NULL, 0, &error);
    HAVE(movable);
    keel_release(NULL, adder);

    const keel_binding binding = {"negate", "(i32) -> i32", NULL, keel_code_find(movable, "adder")};
    const keel_image_options options = {.bindings = &binding, .binding_count = 1};
    HAVE(p.image = keel_image_load(IMAGE, &options, &error));
    OK(keel_heap_adopt_shelf(p.heap, keel_image_shelf(p.image), &error));
    keel_move move = {movable, &block, block.address + block.size / 2, 0};
    keel_heap_move(p.heap, &move, 1, NULL, 0, &error);
    assert_error(error, KEEL_UNSUPPORTED, "an image imports it");
    const keel_code *code = keel_heap_code_at(p.heap, keel_image_root(p.image, "library"));
    cr_assert_eq(run(&p, code, "host", 1), 8);
    end_process(&p);
    space->unmap_code(space, &block);
}

Test(saving, a_copy_of_placed_code_keeps_its_ir)
{
    process p = start(best_tier());
    keel_code *code = place_text(&p, "%s", library);
    patch(code, NUMBER, 6);
    keel_object *copy = keel_code_object(code, NULL, NULL, NULL, &error);
    HAVE(copy);
    keel_code_free(code);
    code = place_object(&p, copy);
    keel_release(NULL, copy);
    save_process(&p, code);

    travel(keel_host_machine(), keel_host_machine(), options_for(KEEL_TIER_INTERP));
    p = start(KEEL_TIER_INTERP);
    code = restore_library(&p, (keel_image_options){0});
    cr_assert(run(&p, code, "number", 0) == 6 && run(&p, code, "apply", 4) == 8);
    end_process(&p);
}

Test(saving, an_empty_heap_is_saved_and_restored)
{
    process p = start(best_tier());
    save(writer_with_code(&p));
    restore(&p, (keel_image_options){0});
    save(writer_with_code(&p));
    end_process(&p);
}

Test(saving, a_site_that_leads_outside_the_image_is_named)
{
    process p = start(best_tier());
    patch(place_text(&p, "%s", library), CALLEE, (uintptr_t)describe);
    assert_save_fails(writer_with_code(&p), KEEL_INVALID, "object \"live\", site 3: the pointer");
    end_process(&p);
}

static keel_addr count_ref(keel_addr ref, void *count)
{
    ++*(int *)count;
    return ref;
}

static int refs_in(keel_heap *heap)
{
    int count = 0;
    OK(keel_visit_heap(heap, count_ref, &count, &error));
    return count;
}

Test(saving, a_collector_visits_restored_code_once_it_has_been_patched)
{
    save_first_generation(best_tier(), 0);
    process p = start(best_tier());
    keel_code *code = restore_library(&p, (keel_image_options){0});
    cr_assert_eq(refs_in(p.heap), 0);
    patch(code, STOPPED_REF, 2);
    cr_assert_eq(refs_in(p.heap), 2);
    keel_heap_adopt_shelf(p.heap, keel_image_shelf(p.image), &error);
    assert_error(error, KEEL_INVALID, "already has code");

    process next = start(best_tier());
    next.image = p.image;
    p.image = NULL;
    end_process(&p);
    OK(keel_heap_adopt_shelf(next.heap, keel_image_shelf(next.image), &error));
    cr_assert_eq(refs_in(next.heap), 2);
    code = keel_heap_code_at(next.heap, keel_image_root(next.image, "library"));
    cr_assert_eq(run(&next, code, "stopped", 0), 2);
    keel_code_free(code);
    cr_assert_eq(refs_in(next.heap), 0);
    end_process(&next);
}

enum {
    RACING_THREADS = 4,
    RACED_OBJECTS = 200,
};

static atomic_bool is_flipped;

/* Each finds every record at the same time as the others, and then runs a site that changes. */
static void *run_all(void *shared)
{
    const process *p = shared;
    for (size_t i = 0; i < RACED_OBJECTS; i++) {
        const keel_code *code = keel_heap_code_at(p->heap, keel_image_object(p->image, i)->address);
        if (!code || !keel_code_find(code, "adder"))
            return shared;
    }
    const keel_code *code = keel_heap_code_at(p->heap, keel_image_root(p->image, "library"));
    uint64_t x = 10;
    uint64_t result = 0;
    keel_invocation apply = {
        .function = keel_code_find(code, "apply"), .args = &x, .results = &result};
    for (bool is_last = false; !is_last;) {
        is_last = is_flipped;
        if (keel_invoke(p->heap, &apply, NULL) != KEEL_OK ||
            (result != 20 && (is_last || result != 11)))
            return shared;
    }
    return NULL;
}

Test(saving, threads_run_restored_code_while_it_is_first_patched)
{
    save_first_generation(best_tier(), RACED_OBJECTS);
    process p = start(best_tier());
    restore(&p, (keel_image_options){0});
    pthread_t threads[RACING_THREADS];
    for (size_t i = 0; i < RACING_THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_all, &p), 0);
    usleep(20000);
    keel_code *code = keel_heap_code_at(p.heap, keel_image_root(p.image, "library"));
    patch(code, CALLEE, keel_code_find(code, "twice"));
    is_flipped = true;
    for (size_t i = 0; i < RACING_THREADS; i++) {
        void *failed;
        cr_assert(pthread_join(threads[i], &failed) == 0 && !failed);
    }
    end_process(&p);
}

Test(saving, a_child_has_only_new_code_and_refuses_a_patched_parent)
{
    save_first_generation(best_tier(), 0);
    process p = start(best_tier());
    keel_code *old = restore_library(&p, (keel_image_options){0});
    keel_code *code = place_text(&p, "%s", library);
    patch(code, LIVE_REF, run(&p, old, "live", 0));
    patch(code, CALLEE, keel_code_find(old, "twice"));
    for (int is_patched = 0; is_patched < 2; is_patched++) {
        keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, &error);
        keel_image_set_parent(writer, p.image);
        keel_image_set_graph(writer, &graph);
        OK(keel_heap_each_snapshot(p.heap, keel_image_add_snapshot, writer, &error));
        keel_image_add_root(writer, "new", keel_code_start(code));
        cr_assert_eq(keel_image_save(writer, "child.img", &error),
                     is_patched ? KEEL_UNSUPPORTED : KEEL_OK, "%s", error.message);
        keel_image_writer_free(writer);
        patch(old, NUMBER, 1);
    }
    end_process(&p);

    p = start(best_tier());
    old = restore_library(&p, (keel_image_options){.position = KEEL_IMAGE_RELOCATED});
    keel_image *child = keel_image_load(
        "child.img",
        &(keel_image_options){.parent = p.image, .bindings = bindings, .binding_count = 1}, &error);
    HAVE(child);
    cr_assert_eq(keel_image_object_count(child), 1);
    OK(keel_heap_adopt_shelf(p.heap, keel_image_shelf(child), &error));
    code = keel_heap_code_at(p.heap, keel_image_root(child, "new"));
    cr_assert_eq(run(&p, code, "live", 0), run(&p, old, "live", 0));
    cr_assert_eq(run(&p, code, "apply", 4), 8);
    end_process(&p);
    keel_image_unload(child);
}

Test(saving, patches_reach_neither_the_file_nor_another_process)
{
    save_first_generation(best_tier(), 0);
    process p = start(best_tier());
    keel_code *code = restore_library(&p, (keel_image_options){0});
    patch(code, NUMBER, 7);
    cr_assert(strchr(permissions_at(keel_code_start(code)),
                     p.tier == KEEL_TIER_INTERP ? 'x' : 'w') == NULL);
    const pid_t child = fork();
    if (child == 0)
        _exit(keel_code_patch(code, (keel_site){NUMBER}, 8, NULL) != KEEL_OK ||
              run(&p, code, "number", 0) != 8);
    int status;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    cr_assert_eq(run(&p, code, "number", 0), 7);
    end_process(&p);
    assert_nothing_left(keel_host_space());
    check_image(best_tier(), (keel_image_options){0}, 1);
}

/* A trusted load verifies none of these sections, so any bytes may be in them. */
Test(saving, damaged_tables_of_many_objects_are_refused_as_they_are_used)
{
    static const image_section_id damaged[] = {IMAGE_OBJECTS, IMAGE_RELOCS, IMAGE_SIDE_TABLES,
                                               IMAGE_OBJECT_INDEX, IMAGE_SITES};
    save_first_generation(best_tier(), 70);
    const file_bytes file = read_file(IMAGE);
    image_contents contents;
    OK(keel_image_parse(file.bytes, file.size, &contents, &error));
    uint32_t refusals = 0;
    for (size_t i = 0; i < KEEL_COUNT(damaged); i++) {
        const image_section *section = &contents.sections[damaged[i]];
        for (size_t back = 8; back <= 160 && back <= section->size; back += 8) {
            uint8_t *byte = file.bytes + section->offset + section->size - back + 3;
            *byte ^= 0x40;
            process p = start(best_tier());
            keel_image_options options = {.bindings = bindings, .binding_count = 1};
            cr_assert_null(keel_image_load_memory(file.bytes, file.size, &options, &error));
            options.trusted = true;
            p.image = keel_image_load_memory(file.bytes, file.size, &options, &error);
            if (p.image) {
                OK(keel_heap_adopt_shelf(p.heap, keel_image_shelf(p.image), &error));
                const keel_code *code =
                    keel_heap_code_at(p.heap, keel_image_root(p.image, "library"));
                if (code)
                    keel_code_find(code, "none");
            }
            refusals += !p.image || !keel_image_object(p.image, 0);
            end_process(&p);
            *byte ^= 0x40;
        }
    }
    cr_assert_gt(refusals, 30);
    free(file.bytes);
}

/* Returns whether it loads. Nothing is run, since a checksum vouches for code. */
static bool try_forged(const file_bytes *file)
{
    write_file(IMAGE, file->bytes, file->size);
    keel_image_compact(IMAGE, "compact.img", keel_host_machine(), NULL, NULL);
    const keel_image_options options = {
        .bindings = bindings, .binding_count = 1, .position = KEEL_IMAGE_RELOCATED};
    keel_image *image = keel_image_load(IMAGE, &options, NULL);
    keel_image_unload(image);
    return image != NULL;
}

Test(saving, forged_rows_of_sites_are_refused_or_harmless)
{
    static const image_section_id forged[] = {IMAGE_SITES, IMAGE_HOST_SITES};
    static const uint64_t words[] = {1, 1 << 12, UINT64_MAX};
    save_first_generation(best_tier(), 0);
    const file_bytes file = read_file(IMAGE);
    image_contents contents;
    OK(keel_image_parse(file.bytes, file.size, &contents, &error));
    for (size_t i = 0; i < KEEL_COUNT(forged); i++) {
        const size_t start = (size_t)contents.sections[forged[i]].offset;
        for (size_t at = start; at < start + keel_image_sections[forged[i]].row_size; at += 8) {
            const uint64_t good = get_word(file.bytes, at);
            for (size_t j = 0; j < KEEL_COUNT(words); j++) {
                put_word(file.bytes, at, words[j]);
                reseal(file.bytes, file.size);
                cr_assert(!try_forged(&file) || words[j] == 1, "section %zu, offset %zu", i,
                          at - start);
            }
            put_word(file.bytes, at, good);
        }
    }
    free(file.bytes);
}
