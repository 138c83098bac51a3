/* Atomic changes of a word, and fences. Programs run in total store order, which keeps every order
 * but that of a store before a later load. An atomic instruction keeps that too. */
#include "emit.h"

enum {
    ASI_PRIMARY = 0x80 << 5,
    STATE_BARRIER = 15, /* reading it is membar */
    STORE_LOAD = 2,
};

/* swap has no 64-bit form. */
uint32_t SPARC(atomics)(keel_features features)
{
    return (is_v9(features) ? 1 << KEEL_RMW_COMPARE_SWAP : 0) | (IS_64 ? 0 : 1 << KEEL_RMW_SWAP);
}

void SPARC(atomic)(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    uint8_t *p = put(b->cursor, mov(regs.rd, regs.value));
    if (rmw == KEEL_RMW_SWAP)
        p = put3(p, OP_SWAP, regs.rd, regs.address, G0);
    else
        p = put3(p, type == KEEL_I64 ? OP_CASXA : OP_CASA, regs.rd, regs.address,
                 ASI_PRIMARY | regs.expected);
    keel_buffer_advance(b, type == KEEL_I32 ? tidy(b, p, regs.rd) : p);
}

/* V8 has no membar, so it changes a free byte atomically. */
void SPARC(fence)(keel_buffer *b, keel_barrier barrier)
{
    uint8_t *p = b->cursor;
    if (barrier == KEEL_BARRIER_FULL)
        p = has_v9(b) ? put3(p, OP_RD, G0, STATE_BARRIER, simm13(STORE_LOAD))
                      : put3(p, OP_LDSTUB, G0, SP, simm13(-1));
    keel_buffer_fence(b, p);
    keel_buffer_advance(b, p);
}
