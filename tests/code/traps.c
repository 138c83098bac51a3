/* Traps: what they abandon, what they report, and the faults that are not traps. */
#include "support.h"

#include <keel/ctx.h>
#include <keel/ir.h>
#include <keel/stack.h>

#include <signal.h>

TestSuite(traps, .init = open_heap, .fini = close_heap, .timeout = 120);

/* Each round makes an ordinary call with arguments on the stack, then a tail call with more. */
static const char deep_text[] =
    "export func @descend keel (%n: i64, %p: ptr) -> i64 {\n"
    "    %x = call @middle(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, %n, %p)\n"
    "    %y = add %x, %n\n"
    "    ret %y\n"
    "}\n"
    "func @middle keel (i64, i64, i64, i64, i64, i64, i64, i64, i64, %a: i64,"
    "                   %n: i64, %p: ptr) -> i64 {\n"
    "    tail_call @bottom(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, %a, %n, %p)\n"
    "}\n"
    "func @bottom keel (i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64,"
    "                   %a: i64, %n: i64, %p: ptr) -> i64 {\n"
    "    jump_if eq %n, 0, last\n"
    "    %m = sub %n, 1\n"
    "    %x = call @through_c(%m, %p)\n"
    "    ret %x\n"
    "last:\n"
    "    %y: i64 = load [%p] may_trap\n"
    "    %z = add %y, %a\n"
    "    ret %z\n"
    "}\n"
    "func @through_c(%n: i64, %p: ptr) -> i64 {\n"
    "    slot &room: 40 align 8\n"
    "    store [&room], %n\n"
    "    %x = call @descend(%n, %p)\n"
    "    ret %x\n"
    "}";

TIER_TEST(traps, a_trap_unwinds_deep_and_tail_called_frames_with_stack_arguments)
{
    static const uint64_t word = 1;
    keel_code *code = load(tier, deep_text);
    for (uint64_t depth = 0; depth < 1000; depth = 3 * depth + 1) {
        keel_invocation call = trap_of(code, "descend", ARGS(depth, 0));
        cr_assert_eq(call.cause, KEEL_TRAP_MEMORY);
        cr_assert_str_eq(name_at(call.trap_pc), "bottom");
        cr_assert_eq(result_of(code, "descend", ARGS(depth, (uintptr_t)&word)),
                     11 + depth * (depth + 1) / 2);
    }
}

TIER_TEST(traps, a_trap_names_its_function_and_cause_and_leaves_results_and_pins_alone)
{
    keel_code *code = load(tier, "pins 1\n"
                                 "export func @f keel (%own: i32) -> i32 {\n"
                                 "    $pin0 = 9\n"
                                 "    trap_if %own, 77\n"
                                 "    trap unreachable\n"
                                 "}");
    uint64_t result = 3;
    uint64_t pin = 4;
    keel_invocation call = {.function = keel_code_find(code, "f"), .args = ARGS(0)};
    call.results = &result;
    call.pins = &pin;
    keel_error error = {0};
    cr_assert_eq(keel_invoke(heap, &call, &error), KEEL_TRAPPED);
    cr_assert_str_eq(error.message, "f: trap: unreachable");
    call.args = ARGS(1);
    cr_assert_eq(keel_invoke(heap, &call, &error), KEEL_TRAPPED);
    cr_assert_str_eq(error.message, "f: trap: cause 77");
    cr_assert(result == 3 && pin == 4);
    if (tier == KEEL_TIER_FAST)
        cr_assert_eq(keel_code_trap_at(code, call.trap_pc), 77);
}

static const char memory_text[] = "export func @poke(%p: ptr) {\n"
                                  "    store [%p], -1:i64 may_trap unaligned little\n"
                                  "    ret\n"
                                  "}\n"
                                  "export func @peek(%p: ptr) -> i32 {\n"
                                  "    %x: i32 = load_u16 [%p] may_trap unaligned big\n"
                                  "    ret %x\n"
                                  "}\n"
                                  "export func @unguarded(%p: ptr) -> i32 {\n"
                                  "    %x: i32 = load [%p]\n"
                                  "    ret %x\n"
                                  "}";

TIER_TEST(traps, a_store_across_the_edge_of_memory_writes_nothing)
{
    keel_code *code = load(tier, memory_text);
    uint8_t *page = fenced_page();
    uintptr_t end = (uintptr_t)page + page_size();
    for (uintptr_t inside = 0; inside < 8; inside++) {
        cr_assert_eq(trap_of(code, "poke", ARGS(end - inside)).cause, KEEL_TRAP_MEMORY);
        cr_assert_eq(trap_of(code, "poke", ARGS((uintptr_t)page + inside - 8)).cause,
                     KEEL_TRAP_MEMORY);
    }
    cr_assert(page[0] == 0 && memcmp(page, page + 1, page_size() - 1) == 0);

    result_of(code, "poke", ARGS(end - 9));
    cr_assert_eq(result_of(code, "peek", ARGS(end - 2)), 0xFF00);
    cr_assert_eq(trap_of(code, "peek", ARGS(end - 1)).cause, KEEL_TRAP_MEMORY);
}

TIER_TEST(traps, a_store_that_starts_in_read_only_memory_writes_nothing)
{
    keel_code *code = load(tier, memory_text);
    keel_space *space = keel_host_space();
    const uint8_t *page = fenced_page();
    const uintptr_t start = (uintptr_t)page;
    cr_assert_eq(space->protect(space, start - page_size(), page_size(), KEEL_ACCESS_READ, NULL),
                 KEEL_OK);
    for (uintptr_t outside = 1; outside < 8; outside++) {
        cr_assert_eq(trap_of(code, "poke", ARGS(start - outside)).cause, KEEL_TRAP_MEMORY);
        cr_assert(page[0] == 0 && memcmp(page, page + 1, 7) == 0);
    }
}

TIER_TEST(traps, each_unaligned_access_traps_at_its_own_position)
{
    keel_code *code = load(tier, "export func @f(%p: ptr, %q: ptr) -> i32 {\n"
                                 "    position 1\n"
                                 "    %x: i32 = load [%p] may_trap unaligned\n"
                                 "    position 2\n"
                                 "    %y: i32 = load [%q] may_trap unaligned\n"
                                 "    %sum = add %x, %y\n"
                                 "    ret %sum\n"
                                 "}");
    const uintptr_t inside = (uintptr_t)fenced_page() + 1;
    for (uint32_t position = 1; position <= 2; position++) {
        uint64_t args[] = {inside, inside};
        args[position - 1] -= 2;
        keel_function_info function;
        cr_assert(keel_heap_lookup(heap, trap_of(code, "f", args).trap_pc, &function));
        cr_assert_eq(function.position, position);
    }
}

TIER_TEST(traps, a_fault_of_an_access_that_may_not_trap_is_a_crash, .signal = SIGSEGV)
{
    trap_of(load(tier, memory_text), "unguarded", ARGS((uintptr_t)fenced_page() - 4));
}

TIER_TEST(traps, a_fault_in_a_host_function_is_a_crash, .signal = SIGSEGV)
{
    keel_code *code = load_with(tier,
                                "import @length(ptr) -> ptr\n"
                                "export func @f(%p: ptr) {\n"
                                "    %n = call @length(%p)\n"
                                "    ret\n"
                                "}",
                                &BIND("length", "(ptr) -> ptr", strlen), 1);
    trap_of(code, "f", ARGS((uintptr_t)fenced_page() - 4));
}

Test(traps, a_trap_in_code_called_through_its_c_pointer_is_a_crash, .signal = SIGSEGV)
{
    keel_code *code = load(KEEL_TIER_FAST, memory_text);
    cr_assert_eq(keel_heap_catch_traps(heap, NULL), KEEL_OK);
    ((void (*)(void *))keel_code_pointer(code, (keel_symbol){0}))(NULL);
}

Test(traps, each_of_many_heaps_catches_its_own)
{
    keel_heap *first = heap;
    keel_heap *others[100];
    for (size_t i = 0; i < KEEL_COUNT(others); i++) {
        heap = others[i] = keel_heap_new(keel_host_space(), NULL, NULL);
        keel_code *code = load(KEEL_TIER_FAST, memory_text);
        cr_assert_str_eq(name_at(trap_of(code, "peek", ARGS(0)).trap_pc), "peek");
    }
    for (size_t i = 0; i < KEEL_COUNT(others); i++)
        keel_heap_free(others[i]);
    heap = first;
}

typedef struct overflow {
    keel_code *code;
    uintptr_t limit;
} overflow;

static void overflow_the_stack(void *arg)
{
    overflow *o = arg;
    static const char *const names[] = {"recurse", "huge"};
    for (size_t i = 0; i < KEEL_COUNT(names); i++) {
        uint64_t pin = (uintptr_t)&o->limit - 16;
        keel_invocation call = {.function = keel_code_find(o->code, names[i])};
        call.pins = &pin;
        cr_assert_eq(keel_invoke(heap, &call, NULL), KEEL_TRAPPED);
        cr_assert_eq(call.cause, KEEL_TRAP_STACK_OVERFLOW);
        cr_assert_str_eq(name_at(call.trap_pc), names[i]);
    }
}

TIER_TEST(traps, a_stack_check_traps_before_the_stack_ends)
{
    keel_stack *stack = keel_stack_new(256 << 10, NULL, NULL);
    overflow o = {
        .code = load(tier, "pins 1\n"
                           "export func @recurse keel () {\n"
                           "    check_stack [$pin0 + 16]\n"
                           "    call @recurse()\n"
                           "    ret\n"
                           "}\n"
                           "export func @huge keel () {\n"
                           "    check_stack [$pin0 + 16]\n"
                           "    slot &room: 100000000 align 8\n"
                           "    store [&room], 1:i32\n"
                           "    ret\n"
                           "}"),
        .limit = (uintptr_t)keel_stack_base(stack) + KEEL_STACK_MARGIN,
    };
    cr_assert_eq(keel_stack_call(stack, overflow_the_stack, &o, NULL), KEEL_OK);
    keel_stack_free(stack);
}

/* ---- Invocations on several stacks, which end in another order than they began ---- */

typedef struct fiber {
    keel_ctx *context;
    keel_invocation call;
    uint64_t args[2];
    uint64_t result;
    keel_status status;
} fiber;

static keel_ctx *scheduler;

static void *keep(keel_ctx *from, void *slot, void *unused)
{
    *(keel_ctx **)slot = from;
    return unused;
}

static void suspend(fiber *self)
{
    keel_ctx_switch(scheduler, keep, &self->context, NULL);
}

static void run_fiber(void *arg, void *first)
{
    (void)first;
    fiber *self = arg;
    self->status = keel_invoke(heap, &self->call, NULL);
    suspend(self);
}

TIER_TEST(traps, a_trap_after_a_context_switch_ends_its_own_stacks_invocation)
{
    keel_code *code = load_with(tier,
                                "import @suspend(ptr)\n"
                                "export func @f(%self: ptr, %p: ptr) -> i64 {\n"
                                "    call @suspend(%self)\n"
                                "    %x: i64 = load [%p] may_trap\n"
                                "    ret %x\n"
                                "}",
                                &BIND("suspend", "(ptr)", suspend), 1);
    static const uint64_t word = 42;
    static fiber fibers[4];
    keel_stack *stacks[KEEL_COUNT(fibers)];
    for (size_t i = 0; i < KEEL_COUNT(fibers); i++) {
        fiber *f = &fibers[i];
        *f = (fiber){
            .call = {.function = keel_code_find(code, "f"), .args = f->args, .results = &f->result},
            .args = {(uintptr_t)f, i % 2 ? (uintptr_t)&word : 0},
        };
        stacks[i] = keel_stack_new(256 << 10, NULL, NULL);
        f->context =
            keel_ctx_make(keel_stack_base(stacks[i]), keel_stack_size(stacks[i]), run_fiber, f);
    }
    for (size_t i = 0; i < 2 * KEEL_COUNT(fibers); i++)
        keel_ctx_switch(fibers[i % KEEL_COUNT(fibers)].context, keep, &scheduler, NULL);
    for (size_t i = 0; i < KEEL_COUNT(fibers); i++) {
        cr_assert_eq(fibers[i].status, i % 2 ? KEEL_OK : KEEL_TRAPPED);
        cr_assert_eq(fibers[i].call.cause, i % 2 ? KEEL_TRAP_NONE : KEEL_TRAP_MEMORY);
        cr_assert_eq(fibers[i].result, i % 2 ? word : 0);
        keel_stack_free(stacks[i]);
    }
}
