/* Invocations within invocations: walking their frames, and ending the innermost. */
#include "support.h"

#include <keel/stack.h>

#include <stdio.h>

TestSuite(anchor, .init = open_heap, .fini = close_heap, .timeout = 120);

enum {
    CAUSE = KEEL_TRAP_USER + 1
};

static keel_anchor anchor;
static keel_code *code;
static uint64_t (*host_action)(uint64_t level);

static uint64_t host(uint64_t level)
{
    return host_action(level);
}

/* outer calls inner, by way of a tail call, and that calls the host. Level 99 traps instead. */
static keel_code *load_levels(keel_tier tier)
{
    const keel_binding bindings[] = {
        BIND("host", "(i64) -> i64", host),
        {.name = "anchor", .address = (uintptr_t)&anchor},
    };
    return load_with(tier,
                     "import @host(i64) -> i64\n"
                     "import @anchor\n"
                     "export func @outer keel (%level: i64) -> i64 {\n"
                     "    %x = call @gone(%level)\n"
                     "    %y = add %x, 1\n"
                     "    ret %y\n"
                     "}\n"
                     "func @gone keel (%level: i64) -> i64 {\n"
                     "    tail_call @inner(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, %level)\n"
                     "}\n"
                     "func @inner keel (i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64,"
                     "                  %level: i64) -> i64 {\n"
                     "    trap_if eq %level, 99, unreachable\n"
                     "    %x = call_out @anchor, @host(%level)\n"
                     "    ret %x\n"
                     "}",
                     bindings, KEEL_COUNT(bindings));
}

/* The result of `outer`, or 1000 and the cause of its trap. */
static uint64_t enter(uint64_t level)
{
    const keel_anchor before = anchor;
    uint64_t result = 0;
    keel_invocation call = {
        .function = keel_code_find(code, "outer"), .args = &level, .anchor = &anchor};
    call.results = &result;
    keel_status status = keel_invoke(heap, &call, NULL);
    cr_assert_arr_eq(&anchor, &before, sizeof anchor);
    cr_assert_eq(status, call.cause ? KEEL_TRAPPED : KEEL_OK);
    if (call.cause == CAUSE)
        cr_assert_eq(call.trap_pc, 0);
    return call.cause ? 1000 + call.cause : result;
}

static char trace[256];
static size_t frames_wanted = SIZE_MAX;

static bool note_frame(const keel_function_info *function, keel_addr pc, void *user)
{
    size_t *count = user;
    cr_assert(pc > function->address && pc <= function->address + function->size);
    size_t length = strlen(trace);
    snprintf(trace + length, sizeof trace - length, "%s ", function->name);
    return ++*count < frames_wanted;
}

static const char *walk(void)
{
    size_t count = 0;
    trace[0] = '\0';
    keel_walk(&anchor, note_frame, &count);
    return trace;
}

static uint64_t walk_at_each_level(uint64_t level)
{
    static const char *const expected[] = {"inner outer ", "inner outer inner outer ",
                                           "inner outer inner outer inner outer "};
    cr_assert_str_eq(walk(), expected[level]);
    uint64_t result = level < 2 ? enter(level + 1) : 0;
    cr_assert_str_eq(walk(), expected[level]);
    return result;
}

TIER_TEST(anchor, a_walk_crosses_the_c_frames_between_invocations)
{
    code = load_levels(tier);
    host_action = walk_at_each_level;
    cr_assert_eq(enter(0), 3);
    cr_assert_str_empty(walk());
}

static uint64_t walk_at_second_level(uint64_t level)
{
    return level == 0 ? enter(1) : (uint64_t)strlen(walk());
}

TIER_TEST(anchor, a_visitor_stops_the_walk)
{
    code = load_levels(tier);
    host_action = walk_at_second_level;
    frames_wanted = 3;
    enter(0);
    cr_assert_str_eq(trace, "inner outer inner ");
}

TIER_TEST(anchor, a_walk_starts_right_when_the_callee_will_pop_arguments)
{
    const keel_binding bindings[] = {
        BIND("walk", "() -> ptr", walk),
        {.name = "anchor", .address = (uintptr_t)&anchor},
    };
    code =
        load_with(tier,
                  "import @walk() -> ptr\n"
                  "import @anchor\n"
                  "export func @outer keel (i64) -> i64 {\n"
                  "    call @linked()\n"
                  "    ret 0\n"
                  "}\n"
                  "func @linked keel () {\n"
                  "    call_out @anchor, @pops(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)\n"
                  "    ret\n"
                  "}\n"
                  "func @pops keel (i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64) {\n"
                  "    %trace = call @walk()\n"
                  "    ret\n"
                  "}",
                  bindings, KEEL_COUNT(bindings));
    enter(0);
    /* Interpreted frames are linked whether they ask for it or not. */
    cr_assert_str_eq(trace, tier == KEEL_TIER_INTERP ? "pops linked outer " : "linked outer ");
}

static uint64_t trap_within(uint64_t level)
{
    uint64_t result = enter(99 + level);
    cr_assert_str_eq(walk(), "inner outer ");
    return result;
}

TIER_TEST(anchor, a_trap_ends_only_the_innermost_invocation)
{
    code = load_levels(tier);
    host_action = trap_within;
    cr_assert_eq(enter(0), 1000 + KEEL_TRAP_UNREACHABLE + 1);
}

static uint64_t raise_at_level_one(uint64_t level)
{
    /* ASan poisons the stack around this, and must forget it. */
    char guarded[100];
    snprintf(guarded, sizeof guarded, "%s", walk());
    if (level == 1)
        keel_raise(&anchor, CAUSE);
    return enter(1);
}

static void raise_at_both_depths(void *unused)
{
    (void)unused;
    host_action = raise_at_level_one;
    for (int i = 0; i < 100; i++) {
        cr_assert_eq(enter(1), 1000 + CAUSE);
        cr_assert_eq(enter(0), 1000 + CAUSE + 1);
    }
}

TIER_TEST(anchor, a_raise_ends_only_the_innermost_invocation)
{
    code = load_levels(tier);
    raise_at_both_depths(NULL);
}

TIER_TEST(anchor, a_raise_works_on_a_keel_stack)
{
    code = load_levels(tier);
    keel_stack *stack = keel_stack_new(256 << 10, NULL, NULL);
    cr_assert_eq(keel_stack_call(stack, raise_at_both_depths, NULL, NULL), KEEL_OK);
    keel_stack_free(stack);
}

Test(anchor, a_walk_and_a_raise_pass_from_machine_code_to_its_interpreted_caller)
{
    keel_code *caller = load(KEEL_TIER_INTERP, "export func @caller(%f: ptr) -> i64 {\n"
                                               "    %x = call %f(1) as keel (i64) -> i64\n"
                                               "    ret %x\n"
                                               "}");
    host_action = raise_at_level_one;
    keel_invocation call = {.function = keel_code_find(caller, "caller"),
                            .args = ARGS(keel_code_find(load_levels(KEEL_TIER_FAST), "outer")),
                            .anchor = &anchor};
    cr_assert_eq(keel_invoke(heap, &call, NULL), KEEL_TRAPPED);
    cr_assert(call.cause == CAUSE && call.trap_pc == 0);
    cr_assert_str_eq(trace, "inner outer caller ");
    cr_assert_null(anchor.innermost);
}
