/* Overflow, atomics and fences. The orders are those that GCC gives C11's. */
#include "dialect.h"

TestSuite(atomics, .init = start);

#define SIGN BY_WIDTH("dsra32 $1,$1,31", "sra $1,$1,31")

Test(atomics, overflow_is_tested_without_changing_an_operand)
{
    static const overflow_case cases[] = {
        {WORD_TYPE, KEEL_ADD_OVERFLOWS, WITH_B,
         D "addu $1,{a},{b}; slt $1,$1,{a}; slt $25,{b},$0; bne $1,$25,1b; nop"},
        {WORD_TYPE, KEEL_SUB_FITS, WITH_B,
         D "subu $1,{a},{b}; slt $1,$1,$0; slt $25,{a},{b}; beq $1,$25,1b; nop"},
        {KEEL_I32, KEEL_ADD_OVERFLOWS, 1, "addiu $1,{a},1; slt $1,$1,{a}; bnez $1,1b; nop"},
        {WORD_TYPE, KEEL_SUB_FITS, 1, D "addiu $1,{a},-1; slt $1,{a},$1; beqz $1,1b; nop"},
        {KEEL_I32, KEEL_SUB_OVERFLOWS, INT32_MIN,
         "lui $1,0x8000; addu $1,{a},$1; slt $1,$1,{a}; bnez $1,1b; nop"},
        {WORD_TYPE, KEEL_MUL_OVERFLOWS, WITH_B,
         D "mult {a},{b}; mflo $1; mfhi $25; " SIGN "; bne $1,$25,1b; nop"},
        {KEEL_I32, KEEL_MUL_FITS, 10,
         "addiu $1,$0,10; mult {a},$1; mflo $1; mfhi $25; sra $1,$1,31; beq $1,$25,1b; nop"},
#if IS_WIDE
        {KEEL_I32, KEEL_ADD_FITS, WITH_B, "daddu $1,{a},{b}; addu $25,{a},{b}; beq $1,$25,1b; nop"},
#endif
    };
    verify_overflows(cases, KEEL_COUNT(cases), "sync");
}

#define LOOP(d, change) \
    "sync; 2: ll" d " {d},0({a}); " change "; sc" d " $1,0({a}); beqz $1,2b; nop; sync"

Test(atomics, nothing_moves_into_a_loop_or_out_of_it)
{
    static const atomic_case cases[] = {
        {KEEL_RMW_COMPARE_SWAP, KEEL_I32, LOOP("", "bne {d},{e},.+20; move $1,{c}")},
        {KEEL_RMW_SWAP, WORD_TYPE, LOOP(D, "move $1,{c}")},
        {KEEL_RMW_ADD, KEEL_I32, LOOP("", "addu $1,{d},{c}")},
        {KEEL_RMW_ADD, WORD_TYPE, LOOP(D, D "addu $1,{d},{c}")},
        {KEEL_RMW_AND, WORD_TYPE, LOOP(D, "and $1,{d},{c}")},
        {KEEL_RMW_OR, KEEL_I32, LOOP("", "or $1,{d},{c}")},
        {KEEL_RMW_XOR, WORD_TYPE, LOOP(D, "xor $1,{d},{c}")},
    };
    static const char *const fences[] = {"sync", "sync", "sync", "sync"};
    verify_atomics(cases, KEEL_COUNT(cases), fences, "b 1b; nop");
}
