/* Code in the VM's memory is placed, moved under its own frames, and made an object again. */
#include "vm.h"

#include <stdlib.h>

TestSuite(move, .timeout = 120);

enum {
    BLOCK_SIZE = 64 * 1024,
    STEP = 64, /* a multiple of any code's alignment */
};

static keel_code_block blocks[2];
static keel_code *code;
static nest_sites sites;
static keel_move last;

static void open_blocks(void)
{
    static _Alignas(STEP) uint8_t plain[2][BLOCK_SIZE];
    keel_space *space = keel_host_space();
    for (size_t i = 0; i < 2; i++) {
        blocks[i] = (keel_code_block){(uintptr_t)plain[i], plain[i], BLOCK_SIZE, NULL};
        if (vm.how != KEEL_TIER_INTERP)
            MUST_SUCCEED(space->map_code(space, BLOCK_SIZE, &blocks[i], &error));
    }
}

static keel_code *try_at(const keel_object *object, const keel_code_block *block, uint64_t offset)
{
    return keel_heap_place_at(vm.heap, object, block, block->address + offset, runtime_bindings(),
                              RUNTIME_BINDINGS, &error);
}

static keel_code *place_at(const keel_object *object, const keel_code_block *block, uint64_t offset)
{
    keel_code *placed = try_at(object, block, offset);
    cr_assert_not_null(placed, "%s", error.message);
    return placed;
}

static keel_addr place_nest(void)
{
    open_blocks();
    code = place_at(make_nest(&sites), &blocks[0], STEP);
    give_constant(code, sites.constant);
    return keel_code_find(code, "nest");
}

static keel_status move_all(keel_move *moves, size_t count)
{
    keel_anchor *anchors[MAX_ANCHORS + 1] = {&vm.main.own};
    memcpy(anchors + 1, vm.anchors, sizeof vm.anchors);
    return keel_heap_move(vm.heap, moves, count, anchors, vm.anchor_count + 1, &error);
}

/* Goes to the other block, a little further on each time, and poisons the one that it leaves. */
static void move_and_collect(mutator *self)
{
    static size_t turns;
    const keel_code_block *from = &blocks[turns % 2], *to = &blocks[(turns + 1) % 2];
    last = (keel_move){code, to, to->address + 3 * STEP * ++turns, 0};
    MUST_SUCCEED(move_all(&last, 1));
    memset(from->writable, 0xff, BLOCK_SIZE);
    if (from->owner)
        keel_host_space()->flush_code(keel_host_space(), from, 0, BLOCK_SIZE);
    MUST(!keel_heap_lookup(vm.heap, last.from + 32, &(keel_function_info){0}));
    collect(self);
}

WAY_TEST(move, frames_on_the_running_stack_and_on_a_fiber_return_into_the_new_place)
{
    const keel_addr first = place_nest();
    task suspended;
    vm.main.at_bottom = yield_task;
    start_task(&suspended, first, 12);
    vm.main.at_bottom = move_and_collect;
    cr_assert_eq(invoke(&vm.main, first, 20), nest_result(20));
    cr_assert_eq(vm.main.real, NEST_REAL);

    const keel_addr second = keel_code_find(code, "nest");
    cr_assert(second != first && keel_moved_address(&last, 1, first) == second);
    cr_assert_eq(keel_moved_address(&last, 1, last.from - 1), last.from - 1);
    cr_assert_eq(invoke(&vm.main, second, 3), nest_result(3));
    move_and_collect(&vm.main);
    resume_task(&suspended);
    cr_assert_eq(suspended.result, nest_result(12));
}

static bool count_if_own(const keel_function_info *function, keel_addr pc, void *frames)
{
    (void)pc;
    *(int *)frames += function->code == code;
    return true;
}

static void count_own_frames(mutator *self)
{
    int frames = 0;
    keel_walk(self->anchor, count_if_own, &frames);
    MUST(frames >= 3);
}

WAY_TEST(move, a_walk_forgets_the_code_that_was_at_an_address)
{
    const keel_addr nest = place_nest();
    vm.main.at_bottom = count_own_frames;
    cr_assert_eq(invoke(&vm.main, nest, 2), nest_result(2));
    MUST_SUCCEED(move_all(&(keel_move){code, &blocks[1], blocks[1].address, 0}, 1));
    code = place_at(make_nest(&sites), &blocks[0], STEP);
    give_constant(code, sites.constant);
    cr_assert_eq(invoke(&vm.main, nest, 2), nest_result(2));
}

/* caller(n) calls nest(n) twice: as an import, and through a site that starts as that. */
static keel_code *load_caller(keel_addr nest)
{
    keel_compiler_reset(vm.compiler);
    const keel_sig sig = keel_sig_parse(vm.compiler, UNARY);
    const keel_symbol callee = keel_import_function(vm.compiler, "nest", sig);
    const keel_symbol caller = keel_declare(vm.compiler, "caller", sig);
    keel_export(vm.compiler, caller);
    keel_fn *fn = keel_fn_begin(vm.compiler, caller);
    keel_value n = keel_param(fn, 0), results[2];
    keel_call(fn, callee, &n, &results[0]);
    keel_patchable_call(fn, callee, &n, &results[1]);
    n = keel_add(fn, results[0], results[1]);
    keel_ret(fn, &n, 1);
    keel_fn_end(fn);
    return keel_heap_place(vm.heap, finish(), &(keel_binding){"nest", UNARY, NULL, nest}, 1, NULL);
}

TIER_TEST(move, the_imports_and_sites_of_other_code_follow)
{
    const keel_addr caller = keel_code_find(load_caller(place_nest()), "caller");
    vm.main.at_bottom = move_and_collect;
    for (int i = 0; i < 2; i++)
        cr_assert_eq(invoke(&vm.main, caller, 2), 2 * nest_result(2));
}

static keel_code *pair[2];

static void swap_and_slide(mutator *self)
{
    keel_move moves[] = {{pair[1], &blocks[0], keel_code_start(pair[0]) - STEP, 0},
                         {pair[0], &blocks[0], keel_code_start(pair[1]) - STEP, 0}};
    MUST_SUCCEED(move_all(moves, 2));
    MUST(moves[0].code == pair[0] && moves[0].from < moves[1].from);
    collect(self);
}

WAY_TEST(move, new_places_may_overlap_old_ones)
{
    open_blocks();
    const keel_object *object = make_nest(&sites);
    const uint64_t size = keel_align_up(keel_object_footprint(object).size, STEP);
    for (size_t i = 0; i < 2; i++) {
        pair[i] = place_at(object, &blocks[0], STEP + i * size);
        give_constant(pair[i], sites.constant);
    }
    for (size_t i = 0; i < 2; i++)
        MUST_SUCCEED(
            keel_code_patch(pair[i], sites.call, keel_code_find(pair[!i], "nest"), &error));
    vm.main.at_bottom = swap_and_slide;
    cr_assert_eq(invoke(&vm.main, keel_code_find(pair[0], "nest"), 7), nest_result(7));
    vm.main.at_bottom = collect;
    cr_assert_eq(invoke(&vm.main, keel_code_find(pair[1], "nest"), 7), nest_result(7));
}

static void expect_refusal(keel_move *moves, size_t count, const char *reason)
{
    cr_assert_eq(move_all(moves, count), KEEL_INVALID, "%s", reason);
    cr_assert(strstr(error.message, reason), "%s", error.message);
}

WAY_TEST(move, a_bad_place_is_refused_and_nothing_moves)
{
    const keel_addr nest = place_nest();
    const keel_object *object = make_nest(&sites);
    const keel_code_block *other = &blocks[1];
    cr_assert(!try_at(object, other, 1) && strstr(error.message, "not aligned"));
    cr_assert(!try_at(object, other, BLOCK_SIZE - STEP) && strstr(error.message, "not within"));
    cr_assert(!try_at(object, &blocks[0], 0) && strstr(error.message, "already has code"));
    keel_code *second = place_at(object, other, STEP);

    const keel_addr far = other->address + BLOCK_SIZE / 2;
    expect_refusal(&(keel_move){code, other, other->address, 0}, 1, "overlap");
    expect_refusal(&(keel_move){code, other, other->address - STEP, 0}, 1, "not within");
    expect_refusal(&(keel_move){vm.runtime, other, far, 0}, 1, "keel_heap_place_at");
    expect_refusal((keel_move[]){{code, other, far, 0}, {second, other, far + STEP, 0}}, 2,
                   "overlap");
    expect_refusal((keel_move[]){{code, other, far, 0}, {code, &blocks[0], blocks[0].address, 0}},
                   2, "twice");
    cr_assert_eq(invoke(&vm.main, nest, 2), nest_result(2));

    keel_code_free(second);
    cr_assert_eq(move_all(&(keel_move){code, other, other->address, 0}, 1), KEEL_OK);
}

static void try_to_move_the_runtime(mutator *self)
{
    (void)self;
    last = (keel_move){vm.runtime, &blocks[1], blocks[1].address, 0};
    MUST(move_all(&last, 1) == (vm.how == KEEL_TIER_INTERP ? KEEL_OK : KEEL_INVALID));
    MUST(vm.how == KEEL_TIER_INTERP || strstr(error.message, "bottom: cannot move"));
}

static void bottom(mutator *self)
{
    self->at_bottom(self);
}

WAY_TEST(move, only_interpreted_code_moves_during_its_own_call_to_c)
{
    open_blocks();
    keel_object *object = keel_code_object(vm.runtime, NULL, NULL, NULL, &error);
    const keel_binding bindings[] = {{"alloc", "(ptr, ptr) -> ref", (keel_c_function *)new_cell, 0},
                                     {"bottom", "(ptr)", (keel_c_function *)bottom, 0},
                                     {"safepoint", "(ptr)", abort, 0}};
    vm.runtime =
        keel_heap_place_at(vm.heap, object, &blocks[0], blocks[0].address, bindings, 3, &error);
    keel_release(NULL, object);
    cr_assert_not_null(vm.runtime, "%s", error.message);
    vm.main.at_bottom = try_to_move_the_runtime;
    cr_assert_eq(invoke(&vm.main, load_nest(), 2), nest_result(2));
    cr_assert_not_null(last.code);
}

static keel_catcher catcher;

static void move_with_catcher(mutator *self)
{
    move_and_collect(self);
    keel_move_catcher(&last, 1, &catcher);
}

TIER_TEST(move, a_throw_reaches_a_catcher_that_has_moved)
{
    open_blocks();
    keel_fn *fn = begin_built("catcher");
    const keel_symbol thrower =
        keel_declare(vm.compiler, "thrower", keel_sig_parse(vm.compiler, "keel (ptr)"));
    keel_value record = keel_param(fn, 0);
    const keel_block caught = keel_block_new(fn);
    keel_call_catching(fn, &(keel_call_spec){.symbol = thrower}, &record, NULL, record, caught);
    keel_trap(fn, KEEL_TRAP_USER);
    keel_block_start(fn, caught);
    const keel_value thrown = keel_caught(fn, KEEL_PTR, record);
    keel_ret(fn, &thrown, 1);
    keel_fn_end(fn);
    fn = keel_fn_begin(vm.compiler, thrower);
    keel_call(fn, imports[BOTTOM], NULL, NULL);
    keel_throw(fn, keel_param(fn, 0), keel_ptr(fn, 42));
    keel_fn_end(fn);

    code = place_at(finish(), &blocks[0], 0);
    vm.main.at_bottom = move_with_catcher;
    cr_assert_eq(invoke(&vm.main, keel_code_find(code, "catcher"), (uintptr_t)&catcher), 42);
}

static keel_addr to_value(keel_addr ref, void *user)
{
    (void)user;
    return value_of(ref);
}

WAY_TEST(move, code_is_saved_alike_generation_after_generation)
{
    place_nest();
    cr_assert_eq(keel_code_write_header(code, keel_code_find(code, "nest"), 0, "N", 1, NULL),
                 KEEL_OK);
    keel_object *first = keel_code_object(code, to_value, NULL, NULL, &error);
    cr_assert_not_null(first, "%s", error.message);
    for (uint64_t generation = 1; generation <= 3; generation++) {
        keel_object *object = keel_code_object(code, to_value, NULL, NULL, &error);
        cr_assert_arr_eq(object->bytes, first->bytes, first->size);
        keel_code_free(code);
        code = generation == 2 ? place_at(object, &blocks[1], STEP) : place(object);
        keel_release(NULL, object);

        uint64_t saved = 0;
        char initial = 0;
        keel_code_read(code, sites.constant, &saved, NULL);
        keel_code_read_header(code, keel_code_find(code, "nest"), 0, &initial, 1, NULL);
        cr_assert(saved == CONSTANT && initial == 'N');
        keel_code_patch(code, sites.constant, 0, NULL);
        give_constant(code, sites.constant);
        cr_assert_eq(invoke(&vm.main, keel_code_find(code, "nest"), 4), nest_result(4));
    }
    keel_release(NULL, first);
}

WAY_TEST(move, a_saved_code_site_keeps_the_target_that_it_was_given)
{
    const keel_addr nest = place_nest();
    const keel_addr targets[] = {nest + 16, runtime_bindings()[SAFEPOINT].address, 0x1230};
    for (size_t i = 0; i < KEEL_COUNT(targets); i++) {
        keel_code_patch(code, sites.call, targets[i], NULL);
        keel_object *object = keel_code_object(code, NULL, NULL, NULL, &error);
        keel_code *const runtime = vm.runtime;
        vm.runtime = make_runtime();
        keel_code *copy = place(object);
        const keel_addr wanted[] = {keel_code_find(copy, "nest") + 16,
                                    runtime_bindings()[SAFEPOINT].address, 0x1230};
        uint64_t found = 0;
        keel_code_read(copy, sites.call, &found, NULL);
        cr_assert_eq(found, wanted[i]);
        keel_release(NULL, object);
        vm.runtime = runtime;
    }
}
