/* What must hold at every depth of calls. A machine with register windows keeps the last few frames
 * in registers, so each depth leaves a different part of them unwritten. */
#include "support.h"

TestSuite(depths, .init = open_heap, .fini = close_heap, .timeout = 120);

enum {
    DEEPEST = 40,
    CAUSE = KEEL_TRAP_USER + 1,
};

/* What happens at the bottom. */
typedef enum ending {
    WALKS,
    RAISES,
    TRAPS,
    TRAPS_IN_A_LEAF,
} ending;

static keel_anchor anchor;

static bool count_frame(const keel_function_info *function, keel_addr pc, void *count)
{
    (void)pc;
    *(int32_t *)count += strcmp(function->name, "descend") == 0;
    return true;
}

static int32_t host(int32_t how)
{
    int32_t count = 0;
    if (how == RAISES)
        keel_raise(&anchor, CAUSE);
    keel_walk(&anchor, count_frame, &count);
    return count;
}

/* Each level adds its own depth to the result after its call, and 1 to the pin before. The last one
 * links itself, and its callee then moves sp by a tail call with more arguments. */
static const char text[] =
    "pins 1\n"
    "import @host(i32) -> i32\n"
    "import @anchor\n"
    "export func @descend keel (%depth: i32, %how: i32) -> i32 {\n"
    "    $pin0 = add $pin0, 1\n"
    "    jump_unless %depth, bottom\n"
    "    %less = sub %depth, 1\n"
    "    %below = call @descend(%less, %how)\n"
    "    %sum = add %below, %depth\n"
    "    ret %sum\n"
    "bottom:\n"
    "    trap_if eq %how, 2, unreachable\n"
    "    call @leaf(%how)\n"
    "    %count = call_out @anchor, @narrow(%how)\n"
    "    ret %count\n"
    "}\n"
    "func @leaf keel (%how: i32) {\n"
    "    trap_if eq %how, 3, unreachable\n"
    "    ret\n"
    "}\n"
    "func @narrow keel (%how: i32) -> i32 {\n"
    "    tail_call @wide(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, %how)\n"
    "}\n"
    "func @wide keel (i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, %how: i32) -> i32 {\n"
    "    %count = call @host(%how)\n"
    "    ret %count\n"
    "}";

TIER_TEST(depths, values_pins_walks_traps_and_raises_are_right_at_every_depth)
{
    const keel_binding bindings[] = {
        BIND("host", "(i32) -> i32", host),
        {.name = "anchor", .address = (uintptr_t)&anchor},
    };
    const keel_cause causes[] = {KEEL_TRAP_NONE, CAUSE, KEEL_TRAP_UNREACHABLE,
                                 KEEL_TRAP_UNREACHABLE};
    const keel_code *code = load_with(tier, text, bindings, KEEL_COUNT(bindings));
    for (uint64_t depth = 0; depth <= DEEPEST; depth++) {
        for (ending how = WALKS; how <= TRAPS_IN_A_LEAF; how++) {
            uint64_t result = 0, pin = 100;
            keel_invocation call = {.function = keel_code_find(code, "descend"),
                                    .args = ARGS(depth, how),
                                    .results = &result,
                                    .pins = &pin,
                                    .anchor = &anchor};
            cr_assert_eq(keel_invoke(heap, &call, NULL), how == WALKS ? KEEL_OK : KEEL_TRAPPED);
            cr_assert_eq(call.cause, causes[how]);
            cr_assert_eq(result, how == WALKS ? (depth + 1) + depth * (depth + 1) / 2 : 0);
            cr_assert_eq(pin, how == WALKS ? 100 + depth + 1 : 100);
        }
    }
}
