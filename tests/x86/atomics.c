/* Overflow, atomics and fences. */
#include "expect.h"

static void check_overflows(keel_type type, keel_reg ra)
{
    const uint32_t bits = type == KEEL_I64 ? 64 : 32;
    const char *a = reg_name(ra, bits);
    const char *b = reg_name(RSI, bits);
    const char *t = reg_name(SCRATCH, bits);
    const keel_test tests[] = {
        {KEEL_ADD_OVERFLOWS, type, ra, RSI, 0},
        {KEEL_SUB_FITS, type, ra, RSI, 0},
        {KEEL_MUL_OVERFLOWS, type, ra, RSI, 0},
        {KEEL_ADD_FITS, type, ra, KEEL_NO_REG, -5},
        {KEEL_SUB_OVERFLOWS, type, ra, KEEL_NO_REG, 0x1234},
        {KEEL_MUL_FITS, type, ra, KEEL_NO_REG, 10},
        {KEEL_ADD_OVERFLOWS, type, ra, KEEL_NO_REG, INT32_MIN},
    };
    for (size_t i = 0; i < KEEL_COUNT(tests); i++) {
        const keel_label top = keel_asm_label(as);
        keel_asm_bind(as, top);
        port->branch(buffer, tests[i], top);
    }
    expect("mov %s,%s; add %s,%s; jo @-2; cmp %s,%s; jno @-1", t, b, t, a, a, b);
    expect("mov %s,%s; imul %s,%s; jo @-2; cmp %s,0x5; jno @-1", t, b, t, a, a);
    expect("cmp %s,0x1234; jo @-1; imul %s,%s,0xa; jno @-1", a, t, a);
    expect("mov %s,0x%s80000000; add %s,%s; jo @-2", t, bits == 64 ? "ffffffff" : "", t, a);
}

Test(atomics, overflow_is_tested_without_changing_an_operand)
{
    start(0);
    KEEL_EACH_BIT(reg, port->classes[0].allocatable) {
        check_overflows(KEEL_I32, (keel_reg)reg);
        check_overflows(WORD_TYPE, (keel_reg)reg);
    }
    verify();
}

/* `regs` are the result, the address, the value and what is expected. */
static void check_atomics(keel_type type, const keel_reg regs[4])
{
    const uint32_t bits = type == KEEL_I64 ? 64 : 32;
    const char *size = bits == 64 ? "QWORD" : "DWORD";
    const char *d = reg_name(regs[0], bits);
    const char *value = reg_name(regs[2], bits);
    const char *address = reg_name(regs[1], X86_BITS);
    const char *whole_d = reg_name(regs[0], X86_BITS);
    for (keel_rmw rmw = KEEL_RMW_COMPARE_SWAP; rmw <= KEEL_RMW_ADD; rmw++)
        port->atomic(buffer, rmw, type, (keel_atomic_regs){regs[0], regs[1], regs[2], regs[3]});

    expect("mov %s,%s", d, reg_name(regs[3], bits));
    if (regs[0] != RAX)
        expect_words("xchg %s,{rax}", whole_d);
    expect("lock cmpxchg %s PTR [%s],%s", size, regs[1] == RAX ? whole_d : address,
           regs[2] == RAX ? d : value);
    if (regs[0] != RAX)
        expect_words("xchg %s,{rax}", whole_d);
    expect("mov %s,%s; xchg %s PTR [%s],%s", d, value, size, address, d);
    expect("mov %s,%s; lock xadd %s PTR [%s],%s", d, value, size, address, d);
}

Test(atomics, rax_may_be_any_operand_or_none)
{
    static const keel_reg regs[] = {RAX, RDX, RBX, RSI, IS_I386 ? RDI : R12, RAX, RDX, RBX};
    start(0);
    for (size_t first = 0; first + 4 <= KEEL_COUNT(regs); first++) {
        check_atomics(KEEL_I32, regs + first);
        check_atomics(WORD_TYPE, regs + first);
    }
    for (keel_barrier barrier = 0; barrier < KEEL_BARRIER_COUNT; barrier++)
        port->fence(buffer, barrier);
    expect_words("lock or {word} PTR [{rsp}],0x0");
    verify();
}
