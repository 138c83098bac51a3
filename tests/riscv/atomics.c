/* Overflow, atomics and fences. The orders are those that the psABI gives C11's. */
#include "dialect.h"

TestSuite(atomics, .init = start);

Test(atomics, overflow_is_tested_without_changing_an_operand)
{
    static const overflow_case cases[] = {
        {KEEL_I32, KEEL_ADD_OVERFLOWS, WITH_B, "add t6,{a},{b}; sext.w t5,t6; bne t5,t6,1b"},
        {KEEL_I32, KEEL_MUL_FITS, 10, "li t6,10; mul t5,{a},t6; sext.w t6,t5; beq t5,t6,1b"},
        {KEEL_I32, KEEL_SUB_OVERFLOWS, 1, "addiw t6,{a},-1; blt {a},t6,1b"},
        {KEEL_I64, KEEL_ADD_FITS, 8, "addi t6,{a},8; bge t6,{a},1b"},
        {KEEL_I64, KEEL_ADD_OVERFLOWS, WITH_B,
         "add t6,{a},{b}; slt t6,t6,{a}; sltz t5,{b}; bne t5,t6,1b"},
        {KEEL_I64, KEEL_SUB_FITS, INT64_MIN,
         "li t6,-1; slli t6,t6,63; sub t5,{a},t6; slt t5,{a},t5; sltz t6,t6; beq t5,t6,1b"},
        {KEEL_I64, KEEL_MUL_OVERFLOWS, WITH_B,
         "mul t6,{a},{b}; mulh t5,{a},{b}; srai t6,t6,63; bne t5,t6,1b"},
    };
    verify_overflows(cases, KEEL_COUNT(cases), "fence rw,rw");
}

#define LOOP(size) \
    "lr." size ".aqrl {d},({a}); bne {d},{e},.+12; sc." size ".rl t6,{c},({a}); bnez t6,.-12"

Test(atomics, only_compare_and_swap_needs_a_loop)
{
    static const atomic_case cases[] = {
        {KEEL_RMW_COMPARE_SWAP, KEEL_I32, LOOP("w")},
        {KEEL_RMW_COMPARE_SWAP, KEEL_I64, LOOP("d")},
        {KEEL_RMW_SWAP, KEEL_I64, "amoswap.d.aqrl {d},{c},({a})"},
        {KEEL_RMW_ADD, KEEL_I32, "amoadd.w.aqrl {d},{c},({a})"},
        {KEEL_RMW_AND, KEEL_I64, "amoand.d.aqrl {d},{c},({a})"},
        {KEEL_RMW_OR, KEEL_I32, "amoor.w.aqrl {d},{c},({a})"},
        {KEEL_RMW_XOR, KEEL_I64, "amoxor.d.aqrl {d},{c},({a})"},
    };
    static const char *const fences[] = {"fence r,rw", "fence rw,w", "fence rw,rw", "fence rw,rw"};
    verify_atomics(cases, KEEL_COUNT(cases), fences, "j 1b");
}
