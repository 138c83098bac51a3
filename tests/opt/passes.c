/* What each pass does, and what it must leave alone. */
#include "support.h"

#include <inttypes.h>

TestSuite(passes, .init = open_runner, .fini = close_runner, .timeout = 120);

/* A callee that the optimiser knows nothing of. */
#define CALLEE "func @g keel () {\n ret\n}\n"

Test(passes, constants_fold_through_variables_and_branches)
{
    optimise("func @f() -> i32 {\n var $x: i32\n $x = add 40, 1\n jump_if eq $x, 41, near\n"
             " $x = mul $x, $x\nnear:\n %r = add $x, 1\n ret %r\n}\n"
             "expect @f() -> 42\n");
    EXPECT_LINES("ssa", "ret 42", 1);
    EXPECT_LINES("ssa", "branch", 0);
}

Test(passes, only_a_variable_that_differs_gets_a_phi)
{
    optimise("func @f(%n: i32) -> i32 {\n var $i: i32, $same: i32, $unread: i32\n $same = %n\n"
             "loop:\n $unread = add $unread, 1\n $i = add $i, 2\n jump_if lt $i, $same, loop\n"
             " ret $i\n}\nexpect @f(5) -> 6\n");
    EXPECT_LINES("ssa", "phi", 2);
    EXPECT_LINES("dead", "phi", 1);
}

Test(passes, equal_work_is_done_once_where_the_first_dominates)
{
    optimise("func @f(%a: i32, %b: i32) -> i32 {\n %p = mul %a, %b\n jump_if %a, other\n"
             " %x = xor %a, %b\n ret %x\nother:\n %q = mul %a, %b\n %y = xor %a, %b\n"
             " %s = add %p, %q\n %r = add %s, %y\n ret %r\n}\n"
             "expect @f(0, 3) -> 3\nexpect @f(2, 3) -> 13\n");
    EXPECT_LINES("ssa", "mul", 1);
    EXPECT_LINES("ssa", "xor", 2);
}

Test(passes, a_test_that_control_has_passed_is_not_made_again)
{
    optimise("func @f keel (%a: i32, %n: i32) -> i32 {\n trap_if uge %a, %n, memory\n"
             " trap_if uge %a, %n, overflow\n jump_if lt %a, 5, small\n jump_if ge %a, 5, large\n"
             "small:\n ret 1\nlarge:\n ret 2\n}\n"
             "expect @f(1, 9) -> 1\nexpect @f(7, 9) -> 2\nexpect @f(9, 9) traps memory\n");
    EXPECT_LINES("ssa", "trap_if", 1);
    EXPECT_LINES("ssa", "branch", 1);
}

Test(passes, a_load_passes_a_store_only_if_that_cannot_overlap_it)
{
    optimise("func @f(%i: ptr) -> i32 {\n slot &s: 16 align 8\n store [&s], 1:i32\n"
             " store [&s + 4], 2:i32\n %a: i32 = load [&s]\n store [&s + %i], 4:i32\n"
             " %b: i32 = load [&s]\n store8 [&s + 3], 0:i32\n store8 [&s], 0:i32\n"
             " %c: i32 = load [&s]\n %d: i32 = load [&s]\n"
             " %ab = add %a, %b\n %cd = or %c, %d\n %r = add %ab, %cd\n ret %r\n}\n"
             "expect @f(0) -> 5\nexpect @f(8) -> 2\n");
    EXPECT_LINES("ssa", "load", 2);
}

Test(passes, an_unused_load_stays_if_it_may_trap)
{
    optimise("func @f keel (%p: ptr) {\n %a: i32 = load [%p + 8]\n %b: i32 = load [%p] may_trap\n"
             " ret\n}\nexpect @f(0) traps memory\n");
    EXPECT_LINES("dead", "load", 1);
}

Test(passes, invariant_work_leaves_a_loop)
{
    optimise("func @f(%a: i32, %n: i32) -> i32 {\n var $i: i32, $sum: i32\n slot &s: 8 align 4\n"
             " store16 [&s], %a\nloop:\n %k: i32 = load_u16 [&s]\n %p = mul %k, %k\n"
             " $sum = add $sum, %p\n %last = xor $sum, 1\n store [&s + 4], %last\n"
             " $i = add $i, 1\n jump_if lt $i, %n, loop\n"
             " %r: i32 = load_u8 [&s + 4] little\n %t: i32 = load [&s + 4]\n ret %t\n}\n"
             "expect @f(3, 4) -> 37\n");
    EXPECT_HOT_LINES("dead", "mul", 1);
    EXPECT_HOT_LINES("hoist", "mul", 0);
    EXPECT_HOT_LINES("hoist", "load", 0);
    EXPECT_HOT_LINES("hoist", "store", 0);
    EXPECT_HOT_LINES("hoist", "xor", 0);
}

Test(passes, no_trap_is_lifted_past_a_test_or_a_store)
{
    optimise("func @divide keel (%d: i32) -> i32 {\n var $i: i32, $q: i32\nloop:\n"
             " jump_unless %d, skip\n $q = udiv 100, %d\nskip:\n $i = add $i, 1\n"
             " jump_if lt $i, 3, loop\n ret $q\n}\n"
             "expect @divide(0) -> 0\nexpect @divide(7) -> 14\n"
             "func @f keel (%p: ptr, %q: ptr) {\n var $i: i32\nloop:\n store [%q], $i\n"
             " %x: i32 = load [%p] may_trap\n trap_if eq %p, 1, overflow\n $i = add $i, 1\n"
             " jump_if lt $i, 3, loop\n ret\n}\n");
    EXPECT_HOT_LINES("hoist", "store", 1);
    EXPECT_HOT_LINES("hoist", "load", 1);
    EXPECT_HOT_LINES("hoist", "trap_if", 1);
}

Test(passes, an_atomic_load_is_made_each_time)
{
    optimise("func @f(%p: ptr) {\nloop:\n %a: i32 = atomic_load [%p] relaxed\n"
             " %b: i32 = atomic_load [%p] relaxed\n jump_if eq %a, %b, loop\n ret\n}\n");
    EXPECT_HOT_LINES("layout", "load", 2);
}

Test(passes, an_address_is_taken_from_a_ref_again_after_any_call)
{
    optimise(CALLEE "func @f keel (%r: ref, %n: i32) -> ptr {\n var $i: i32, $sum: ptr\n"
                    " %before = bitcast %r\n $sum = %before\nloop:\n %now = bitcast %r\n"
                    " $sum = xor $sum, %now\n jump_if eq $i, 7, rare\nback:\n $i = add $i, 1\n"
                    " jump_if lt $i, %n, loop\n %after = bitcast %r\n $sum = add $sum, %after\n"
                    " ret $sum\ncold rare:\n call @g()\n jump back\n}\n");
    EXPECT_LINES("hoist", "bitcast", 3);
    EXPECT_HOT_LINES("hoist", "bitcast", 1);
}

Test(passes, a_cast_between_calls_makes_no_move)
{
    optimise("func @f keel (%a: ref, %b: ref) -> ref {\n %x = bitcast %a\n %y = bitcast %b\n"
             " %s = add %x, %y\n %r = bitcast %s\n ret %r\n}\nexpect @f(2, 4) -> 6\n");
    EXPECT_LINES("select", "bitcast", 0);
}

Test(passes, a_loops_test_moves_to_its_end)
{
    optimise("func @f(%n: i32) -> i32 {\n var $i: i32, $sum: i32\nloop:\n"
             " jump_if ge $i, %n, done\n $sum = add $sum, $i\n $i = add $i, 1\n jump loop\n"
             "done:\n ret $sum\n}\nexpect @f(0) -> 0\nexpect @f(5) -> 10\n");
    EXPECT_HOT_LINES("allocate", "branch", 1);
    EXPECT_HOT_LINES("layout", "branch", 2);
}

Test(passes, a_path_that_ends_in_a_trap_comes_last)
{
    optimise(CALLEE "func @f keel (%a: i32) -> i32 {\n jump_if %a, fine\n call @g()\n"
                    " trap unreachable\nfine:\n ret %a\n}\nexpect @f(0) traps unreachable\n");
    cr_expect(strstr(shown("layout"), " ret ") < strstr(shown("layout"), " call"), "%s",
              shown("layout"));
}

Test(passes, a_switch_of_a_few_runs_agrees_with_its_table)
{
    static const int targets[] = {0, 1, 1, 0, 2, 0, 0, 3, 3, 3, 1, 0};
    say("func @f(%%i: i32) -> i32 {\n switch %%i, [");
    for (size_t i = 0; i < KEEL_COUNT(targets); i++)
        say("%sc%d", i ? ", " : "", targets[i]);
    say("], c0\nc0:\n ret %%i\nc1:\n ret 101\nc2:\n ret 102\nc3:\n ret 103\n}\n");
    for (int i = -1; i <= (int)KEEL_COUNT(targets); i++) {
        const int target = (size_t)i < KEEL_COUNT(targets) ? targets[i] : 0;
        say("expect @f(%d) -> %d\n", i, target ? 100 + target : i);
    }
    optimise(said());
    EXPECT_LINES("ssa", "switch by tests", 1);
}

/* The block that was put before the loop is then one that an edge comes back to. */
Test(passes, a_loop_may_be_entered_again_from_a_cycle_that_has_two_ways_in)
{
    optimise("func @f(%a: i32) -> i32 {\n var $x: i32, $n: i32\n $x = mul %a, 3\n"
             " jump_if eq %a, 1, side\nloop:\n $n = add $n, 1\n jump_if any_bits $n, 1, loop\n"
             "side:\n $x = add $x, 5\n jump_if lt $n, 6, loop\n ret $x\n}\n"
             "expect @f(1) -> 23\nexpect @f(2) -> 21\n");
}

/* ---- Division by constants ---- */

static uint64_t divide(const char *op, uint64_t a, uint64_t d, uint32_t spare)
{
    const int64_t x = (int64_t)(a << spare) >> spare;
    const int64_t y = (int64_t)(d << spare) >> spare;
    const uint64_t mask = UINT64_MAX >> spare;
    const bool is_quotient = op[1] == 'd';
    if (op[0] == 's')
        return (uint64_t)(is_quotient ? x / y : x % y) & mask;
    return is_quotient ? (a & mask) / (d & mask) : (a & mask) % (d & mask);
}

/* The dividends that go wrong first are the largest that are next to a multiple. */
static void check_divisor(const char *op, uint64_t d, uint32_t width)
{
    const uint64_t mask = UINT64_MAX >> (64 - width);
    const uint64_t size = op[0] == 's' && d > mask / 2 ? (0 - d) & mask : d;
    const uint64_t centres[] = {0,
                                d,
                                mask / 2,
                                mask / size * size,
                                mask / 2 / size * size,
                                0 - mask / 2 / size * size,
                                UINT64_C(0x9e3779b97f4a7c15)};
    say("func @f keel (%%a: i%u) -> i%u {\n %%r = %s %%a, %" PRIu64 "\n ret %%r\n}\n", width, width,
        op, d);
    for (size_t i = 0; i < 3 * KEEL_COUNT(centres); i++) {
        const uint64_t a = (centres[i / 3] + i % 3 - 1) & mask;
        say("expect @f(%" PRIu64 ") -> %" PRIu64 "\n", a, divide(op, a, d, 64 - width));
    }
    optimise(said());
    if (size & (size - 1))
        EXPECT_LINES("ssa", "raw_", 0);
}

Test(passes, division_by_a_constant_multiplies)
{
    static const char *const ops[] = {"udiv", "urem", "sdiv", "srem"};
    for (uint32_t width = 32; width <= 64; width += 32)
        for (size_t op = 0; op < KEEL_COUNT(ops); op++) {
            const uint64_t mask = UINT64_MAX >> (64 - width);
            for (uint64_t d = 2; d < 30; d++) {
                check_divisor(ops[op], d, width);
                check_divisor(ops[op], (0 - d) & mask, width);
            }
            for (uint32_t bit = 5; bit < width; bit++) {
                check_divisor(ops[op], KEEL_BIT(bit) - 1, width);
                check_divisor(ops[op], KEEL_BIT(bit) + 1, width);
                check_divisor(ops[op], UINT64_C(0xd6e8feb86659fd93) >> (63 - bit), width);
            }
        }
}
