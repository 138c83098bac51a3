/* A moving collector finds every ref: in frames, on fibers, across C and in code. */
#include "vm.h"

TestSuite(roots, .timeout = 120);

static keel_addr nest;

WAY_TEST(roots, every_ref_in_a_frame_or_in_code_follows_its_cell)
{
    nest = load_nest();
    cr_assert_eq(invoke(&vm.main, nest, 50), nest_result(50));
    cr_assert_eq(vm.survivors, 51 + 1, "one for each frame, and the constant");
    cr_assert_eq(vm.main.real, NEST_REAL);
    collect(&vm.main);
    cr_assert_eq(vm.survivors, 1);
}

WAY_TEST(roots, suspended_fibers_hold_the_only_refs)
{
    nest = load_nest();
    vm.main.at_bottom = yield_task;
    task tasks[5];
    size_t held = 1;
    for (size_t i = 0; i < KEEL_COUNT(tasks); i++) {
        start_task(&tasks[i], nest, 3 * i);
        held += 3 * i + 1;
    }
    for (size_t i = 0; i < KEEL_COUNT(tasks); i++) {
        collect(&vm.main);
        cr_assert_eq(vm.survivors, held);
        resume_task(&tasks[i]);
        cr_assert_eq(tasks[i].result, nest_result(3 * i));
        held -= 3 * i + 1;
    }
}

static void start_a_collecting_fiber(mutator *self)
{
    task inner;
    self->at_bottom = collect;
    start_task(&inner, nest, 2);
    MUST(inner.result == nest_result(2));
}

/* Fault 35. */
WAY_TEST(roots, a_fiber_collects_while_one_waits_and_another_is_suspended)
{
    nest = load_nest();
    task suspended, waiting;
    vm.main.at_bottom = yield_task;
    start_task(&suspended, nest, 9);
    vm.main.at_bottom = start_a_collecting_fiber;
    start_task(&waiting, nest, 4);
    cr_assert_eq(vm.survivors, 10 + 5 + 3 + 1);
    cr_assert_eq(waiting.result, nest_result(4));
    resume_task(&suspended);
    cr_assert_eq(suspended.result, nest_result(9));
}

static void invoke_again(mutator *self)
{
    static uint32_t invocations;
    if (++invocations < 4)
        MUST(invoke(self, nest, 5) == nest_result(5));
    else
        collect(self);
}

WAY_TEST(roots, frames_are_found_across_c_and_nested_invocations)
{
    nest = load_nest();
    vm.main.at_bottom = invoke_again;
    cr_assert_eq(invoke(&vm.main, nest, 5), nest_result(5));
    cr_assert_eq(vm.survivors, 4 * 6 + 1);
}

static void collect_and_ask_again(mutator *self, uint32_t requests)
{
    MUST(requests == 1);
    collect(self);
    keel_thread_request(&self->thread, 1);
}

WAY_TEST(roots, each_poll_is_a_safepoint)
{
    nest = load_nest();
    const size_t before = vm.collections;
    vm.main.at_poll = collect_and_ask_again;
    keel_thread_request(&vm.main.thread, 1);
    cr_assert_eq(invoke(&vm.main, nest, 9), nest_result(9));
    cr_assert_eq(vm.collections - before, 10 + 10 + 1);
}

static keel_fn *begin_calling_c(const char *signature, const char *callee, keel_symbol *import)
{
    keel_compiler_reset(vm.compiler);
    *import = keel_import_function(vm.compiler, "c", keel_sig_parse(vm.compiler, callee));
    const keel_symbol f = keel_declare(vm.compiler, "f", keel_sig_parse(vm.compiler, signature));
    keel_export(vm.compiler, f);
    return keel_fn_begin(vm.compiler, f);
}

static keel_addr end_calling_c(keel_fn *fn, void (*c)(void))
{
    keel_fn_end(fn);
    const keel_code *code =
        keel_heap_place(vm.heap, finish(), &(keel_binding){"c", "()", c, 0}, 1, &error);
    cr_assert_not_null(code, "%s", error.message);
    return keel_code_find(code, "f");
}

static void collect_on_main(void)
{
    collect(&vm.main);
}

TIER_TEST(roots, an_invocation_holds_its_arguments_only_if_asked)
{
    keel_symbol c;
    keel_fn *fn = begin_calling_c("keel (ptr, ref, i32, ref) -> ref", "()", &c);
    const keel_value kept = keel_param(fn, 3);
    keel_call_out(fn, keel_ptr(fn, (uintptr_t)&vm.main.own), c, NULL, NULL);
    keel_ret(fn, &kept, 1);
    const keel_addr f = end_calling_c(fn, collect_on_main);

    for (int holds = 0; holds <= 1; holds++) {
        const uint64_t ref = new_cell(&vm.main, 77);
        uint64_t args[] = {5, ref, 6, ref}, result = 0;
        keel_invocation call = {f, args, &result, .anchor = &vm.main.own, .holds_args = holds};
        cr_assert_eq(keel_invoke(vm.heap, &call, &error), KEEL_OK, "%s", error.message);
        cr_assert(value_of(result) == 77 && result != ref && args[0] == 5 && args[2] == 6);
        cr_assert(args[1] == (holds ? result : ref) && args[3] == args[1]);
    }
}

TIER_TEST(roots, held_arguments_are_found_after_a_struct_and_an_ellipsis)
{
    keel_symbol c;
    keel_fn *fn = begin_calling_c("({i32, f32}, ref, ..., ref, ptr)", "()", &c);
    keel_call_out(fn, keel_ptr(fn, (uintptr_t)&vm.main.own), c, NULL, NULL);
    keel_ret(fn, NULL, 0);
    const keel_addr f = end_calling_c(fn, collect_on_main);

    const uint64_t ref = new_cell(&vm.main, 77), pair = 0;
    uint64_t args[] = {(uintptr_t)&pair, ref, ref, ref};
    keel_invocation call = {f, args, .anchor = &vm.main.own, .holds_args = true};
    cr_assert_eq(keel_invoke(vm.heap, &call, &error), KEEL_OK, "%s", error.message);
    cr_assert(args[0] == (uintptr_t)&pair && value_of(args[1]) == 77);
    cr_assert(args[2] == args[1] && args[3] == ref);
}

static keel_addr keep(keel_addr ref, void *count)
{
    ++*(size_t *)count;
    return ref;
}

static void expect_a_refusal(void)
{
    MUST(keel_visit_stack(&vm.main.own, keep, &(size_t){0}, &error) == KEEL_INVALID);
    MUST(strstr(error.message, "names the anchor"));
    vm.collections++;
}

static void a_walk_that_cannot_start_is_an_error(void)
{
    keel_symbol c;
    keel_fn *fn = begin_calling_c("keel (ptr)", "()", &c);
    keel_call(fn, c, NULL, NULL);
    keel_ret(fn, NULL, 0);
    invoke(&vm.main, end_calling_c(fn, expect_a_refusal), 0);
    cr_assert_eq(vm.collections, 1);
}
COMPILED_WAYS(roots, a_walk_that_cannot_start_is_an_error)

WAY_TEST(roots, the_refs_of_one_object_are_visited_until_it_is_freed)
{
    nest_sites sites;
    const keel_object *object = make_nest(&sites);
    keel_code *codes[] = {place(object), place(object), place(object)};
    for (size_t i = 0; i < KEEL_COUNT(codes); i++)
        give_constant(codes[i], sites.constant);
    size_t count = 0;
    cr_assert_eq(keel_visit_code(codes[1], keep, &count, &error), KEEL_OK);
    cr_assert_eq(count, 1);
    keel_code_free(codes[1]);
    collect(&vm.main);
    cr_assert_eq(vm.survivors, 2);
    cr_assert_eq(invoke(&vm.main, keel_code_find(codes[0], "nest"), 1), nest_result(1));
}

static bool note_position(const keel_function_info *function, keel_addr pc, void *user)
{
    uint32_t **next = user;
    MUST(pc - function->address <= function->size);
    if (strcmp(function->name, "nest") == 0) {
        MUST(function->header + function->header_size == function->address);
        MUST(memcmp((const void *)(uintptr_t)function->header, NEST_HEADER,
                    function->header_size) == 0);
        *(*next)++ = function->position;
    } else {
        MUST(function->header_size == 0 && function->position == 0);
    }
    return true;
}

static uint32_t positions[4];

static void note_positions(mutator *self)
{
    keel_walk(self->anchor, note_position, &(uint32_t *){positions});
}

WAY_TEST(roots, a_frame_has_its_position_and_its_header)
{
    vm.main.at_bottom = note_positions;
    invoke(&vm.main, load_nest(), 2);
    cr_assert_arr_eq(positions, ((uint32_t[]){AT_BOTTOM, AT_RECURSION, AT_RECURSION, 0}),
                     sizeof positions);
}

WAY_TEST(roots, a_header_is_read_and_changed_within_its_bounds)
{
    keel_code *code = place(make_nest(&(nest_sites){0}));
    const keel_addr pc = keel_code_find(code, "nest") + 8;
    char text[sizeof NEST_HEADER] = "";
    cr_assert_eq(keel_code_write_header(code, pc, 13, "!?!", 3, &error), KEEL_OK);
    cr_assert_eq(keel_code_write_header(code, pc, 14, "###", 3, &error), KEEL_INVALID);
    cr_assert_str_eq(error.message, "nest: its header has only 16 bytes");
    cr_assert_eq(keel_code_read_header(code, pc, UINT32_MAX, text, 2, NULL), KEEL_INVALID);
    cr_assert_eq(keel_code_read_header(code, 0, 0, text, 1, NULL), KEEL_INVALID);
    cr_assert_eq(keel_code_read_header(code, pc, 0, text, 16, &error), KEEL_OK);
    cr_assert_str_eq(text, "nest's header!?!");
}
