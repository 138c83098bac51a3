/* Atomic changes of a word, and fences. The machine keeps every order but that of a store before a
 * later load, and a locked instruction keeps that too. */
#include "emit.h"

enum {
    LOCK = 0xf0,
    OP_XCHG = 0x87, /* with memory, it needs no LOCK */
    OP_XCHG_RAX = 0x90,
    OP_CMPXCHG = MAP_0F | 0xb1,
    OP_XADD = MAP_0F | 0xc1,
};

uint32_t X86(atomics)(keel_features features)
{
    (void)features;
    return 1 << KEEL_RMW_COMPARE_SWAP | 1 << KEEL_RMW_SWAP | 1 << KEEL_RMW_ADD;
}

static uint8_t *exchange_with_rax(uint8_t *p, keel_reg reg)
{
    return reg == RAX ? p : with_reg(p, WORD_WIDE | OP_XCHG_RAX, reg);
}

/* cmpxchg works in rax, whose own value waits in rd. */
static uint8_t *compare_swap(uint8_t *p, x86_code width, keel_atomic_regs regs)
{
    const keel_reg address = regs.address == RAX ? regs.rd : regs.address;
    const keel_reg value = regs.value == RAX ? regs.rd : regs.value;
    p = exchange_with_rax(copy(p, width, regs.rd, regs.expected), regs.rd);
    p = reg_mem(put8(p, LOCK), width | OP_CMPXCHG, value, keel_at(address, 0));
    return exchange_with_rax(p, regs.rd);
}

static uint8_t *swap_or_add(uint8_t *p, x86_code width, bool adds, keel_atomic_regs regs)
{
    p = put8_if(copy(p, width, regs.rd, regs.value), adds, LOCK);
    return reg_mem(p, width | (adds ? OP_XADD : OP_XCHG), regs.rd, keel_at(regs.address, 0));
}

void X86(atomic)(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    keel_buffer_advance(b, rmw == KEEL_RMW_COMPARE_SWAP
                               ? compare_swap(b->cursor, width_of(type), regs)
                               : swap_or_add(b->cursor, width_of(type), rmw == KEEL_RMW_ADD, regs));
}

/* A locked change of nothing is quicker than mfence. */
void X86(fence)(keel_buffer *b, keel_barrier barrier)
{
    if (barrier != KEEL_BARRIER_FULL)
        return;
    uint8_t *p = reg_mem(put8(b->cursor, LOCK), WORD_WIDE | OP_ALU_IMM8, ALU_OR, keel_at(RSP, 0));
    keel_buffer_advance(b, put8(p, 0));
}
