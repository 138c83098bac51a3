/* Atomic changes of a word, and fences, as the psABI maps C's. */
#include "emit.h"

uint32_t PORT(atomics)(keel_features features)
{
    (void)features;
    return (1 << KEEL_RMW_COUNT) - 1;
}

static uint8_t *compare_and_swap(uint8_t *p, uint32_t width, keel_atomic_regs regs)
{
    p = put_r(p, LR | width, regs.rd, regs.address, ZERO);
    p = put(p, b_type(BNE, regs.rd, regs.expected, 12));
    p = put_r(p, SC | width, OWN_SCRATCH, regs.address, regs.value);
    return put(p, b_type(BNE, OWN_SCRATCH, ZERO, -12));
}

void PORT(atomic)(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    static const uint32_t opcodes[KEEL_RMW_COUNT] = {
        [KEEL_RMW_SWAP] = AMOSWAP, [KEEL_RMW_ADD] = AMOADD, [KEEL_RMW_AND] = AMOAND,
        [KEEL_RMW_OR] = AMOOR,     [KEEL_RMW_XOR] = AMOXOR,
    };
    const uint32_t width = type == KEEL_I32 ? 0 : IS_WIDE_ATOMIC;
    if (rmw == KEEL_RMW_COMPARE_SWAP)
        keel_buffer_advance(b, compare_and_swap(b->cursor, width, regs));
    else
        PORT(binary)(b, opcodes[rmw] | width, regs.rd, regs.address, regs.value);
}

/* Not every compiler puts a fence after a sequentially consistent store, so that takes a full one.
 */
void PORT(fence)(keel_buffer *b, keel_barrier barrier)
{
    enum {
        W = 1,
        R = 2
    };
    const int64_t before = barrier == KEEL_BARRIER_ACQUIRE ? R : R | W;
    const int64_t after = barrier == KEEL_BARRIER_RELEASE ? W : R | W;
    keel_buffer_advance(b, put_i(b->cursor, FENCE, ZERO, ZERO, before << 4 | after));
}
