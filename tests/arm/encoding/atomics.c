/* Overflow, atomics and fences. The orders are those that GCC gives C11's. */
#include "dialect.h"

Test(atomics, overflow_is_tested_without_changing_an_operand)
{
    static const overflow_case cases[] = {
        {KEEL_I32, KEEL_ADD_OVERFLOWS, WITH_B, "cmn {a},{b}; bvs 1b"},
        {KEEL_I32, KEEL_SUB_FITS, WITH_B, "cmp {a},{b}; bvc 1b"},
        {KEEL_I32, KEEL_ADD_FITS, 1, "cmn {a},#1; bvc 1b"},
        {KEEL_I32, KEEL_ADD_OVERFLOWS, -4, "cmp {a},#4; bvs 1b"},
        {KEEL_I32, KEEL_ADD_OVERFLOWS, INT32_MIN, "cmn {a},#1<<31; bvs 1b"},
        {KEEL_I32, KEEL_SUB_OVERFLOWS, 0x1001, "movw ip,#0x1001; cmp {a},ip; bvs 1b"},
        {KEEL_I32, KEEL_MUL_OVERFLOWS, WITH_B, "smmulr ip,{a},{b}; cmp ip,#0; bne 1b"},
        {KEEL_I32, KEEL_MUL_FITS, 10, "mov ip,#10; smmulr ip,{a},ip; cmp ip,#0; beq 1b"},
    };
    start_with_all();
    verify_overflows(cases, KEEL_COUNT(cases), "dmb ish");
}

#define LOOP(fence, change, value, undo)                                                         \
    fence "; 2: ldrex {d},[{a}]; " change "; strex ip," value ",[{a}]; cmp ip,#0; bne 2b; " undo \
          "; " fence

#define VERIFY_WITH(fence)                                                                      \
    verify_atomics(                                                                             \
        (const atomic_case[]){                                                                  \
            {KEEL_RMW_COMPARE_SWAP, KEEL_I32, LOOP(fence, "cmp {d},{e}; bne .+16", "{c}", "")}, \
            {KEEL_RMW_SWAP, KEEL_I32, LOOP(fence, "", "{c}", "")},                              \
            {KEEL_RMW_ADD, KEEL_I32, LOOP(fence, "add {d},{d},{c}", "{d}", "sub {d},{d},{c}")}, \
            {KEEL_RMW_XOR, KEEL_I32, LOOP(fence, "eor {d},{d},{c}", "{d}", "eor {d},{d},{c}")}, \
        },                                                                                      \
        4, (const char *[]){fence, fence, fence, fence}, "b 1b")

Test(atomics, a_loop_has_no_access_but_its_pair)
{
    start_with_all();
    VERIFY_WITH("dmb ish");
    start_arm(0, KEEL_WORD_DEFAULT);
    VERIFY_WITH("mcr p15,0,r0,c7,c10,5");
}

/* Each loop comes a word nearer to the deadline of a constant. */
Test(atomics, a_pool_that_falls_due_waits_for_the_end_of_a_loop)
{
    enum {
        LOOP_BYTES = 32,
        LDR_REACH = 4096,
    };
    for (uint32_t words = (LDR_REACH - 2 * KEEL_OP_BYTES * KEEL_GROWTH_BY_POOLS) / 4;
         words < LDR_REACH / 4; words++) {
        start_arm(0, KEEL_WORD_POOL);
        const keel_atomic_regs regs = {0, 1, 2, 3};
        uint8_t whole[LOOP_BYTES];
        port->atomic(buffer, KEEL_RMW_COMPARE_SWAP, KEEL_I32, regs);
        cr_assert_eq(keel_buffer_size(buffer), LOOP_BYTES);
        memcpy(whole, buffer->bytes.items, LOOP_BYTES);

        port->constant(buffer, KEEL_I32, 0, 0x12345678);
        for (uint32_t i = 0; i < words; i++)
            port->constant(buffer, KEEL_I32, 0, 0);
        const uint32_t start = keel_buffer_size(buffer);
        port->atomic(buffer, KEEL_RMW_COMPARE_SWAP, KEEL_I32, regs);
        cr_assert_arr_eq(buffer->bytes.items + start, whole, LOOP_BYTES);
        cr_assert_not_null(keel_asm_finish(as), "%s", keel_asm_error(as)->message);
        keel_asm_free(as);
    }
}
