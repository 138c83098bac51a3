/* Atomic changes of a word, as loops of linked accesses, and fences. Nothing moves past a sync, so
 * the two round a loop keep other instructions out of it. */
#include "emit.h"

uint32_t MIPS(atomics)(keel_features features)
{
    (void)features;
    return (1 << KEEL_RMW_COUNT) - 1;
}

/* OWN_SCRATCH = the word to store. */
static mips_word new_value(keel_rmw rmw, bool is_wide, keel_atomic_regs regs)
{
    const mips_word operations[KEEL_RMW_COUNT] = {[KEEL_RMW_ADD] = is_wide ? OP_DADDU : OP_ADDU,
                                                  [KEEL_RMW_AND] = OP_AND,
                                                  [KEEL_RMW_OR] = OP_OR,
                                                  [KEEL_RMW_XOR] = OP_XOR};
    return operations[rmw] ? r_type(operations[rmw], OWN_SCRATCH, regs.rd, regs.value)
                           : move_word(OWN_SCRATCH, regs.value);
}

void MIPS(atomic)(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    const bool is_wide = is_wide_type(type);
    uint8_t *loop = put(b->cursor, OP_SYNC);
    uint8_t *p = put_i(loop, is_wide ? LLD : LL, regs.rd, regs.address, 0);
    if (rmw == KEEL_RMW_COMPARE_SWAP)
        p = put_i(p, BNE, regs.expected, regs.rd, 4); /* to the last sync */
    p = put(p, new_value(rmw, is_wide, regs));
    p = put_i(p, is_wide ? SCD : SC, OWN_SCRATCH, regs.address, 0);
    p = put(put_i(p, BEQ, ZERO, OWN_SCRATCH, (loop - p) / 4 - 1), OP_NOP);
    keel_buffer_advance(b, put(p, OP_SYNC));
}

void MIPS(fence)(keel_buffer *b, keel_barrier barrier)
{
    (void)barrier;
    keel_buffer_advance(b, put(b->cursor, OP_SYNC));
}
