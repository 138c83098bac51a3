/* Atomic changes of a word, as loops of exclusive accesses, and fences. */
#include "emit.h"

enum {
    /* size 001000 0 L 0 Rs 1 11111 Rn Rt */
    OP_STLXR = 0x0800fc00,
    OP_LDAXR = OP_STLXR | 1 << 22 | ZR << 16,

    OP_DMB_ISH = 0x55033bbf, /* these two with SF */
    OP_DMB_ISHLD = 0x550339bf,
};

uint32_t keel_aarch64_atomics(keel_features features)
{
    (void)features;
    return (1 << KEEL_RMW_COUNT) - 1;
}

void keel_aarch64_atomic(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    static const a64_word operations[KEEL_RMW_COUNT] = {[KEEL_RMW_ADD] = OP_ADD,
                                                        [KEEL_RMW_AND] = OP_AND,
                                                        [KEEL_RMW_OR] = OP_ORR,
                                                        [KEEL_RMW_XOR] = OP_EOR};
    const a64_word sf = sf_of(type);
    const a64_word size = LOG_SIZE(sf ? 3 : 2);
    uint8_t *p = two_regs(b->cursor, size | OP_LDAXR, regs.rd, regs.address);
    if (rmw == KEEL_RMW_COMPARE_SWAP) {
        p = three_regs(p, sf | OP_SUB | SETS_FLAGS, ZR, regs.rd, regs.expected);
        p = branch_within(p, OP_B_COND | COND_NE, p + 12);
    } else if (rmw != KEEL_RMW_SWAP) {
        p = three_regs(p, sf | operations[rmw], SCRATCH, regs.rd, regs.value);
        regs.value = SCRATCH;
    }
    p = three_regs(p, size | OP_STLXR, regs.value, regs.address, OWN_SCRATCH);
    keel_buffer_advance(b, branch_within(p, OP_CBZ | IF_NOT_ZERO | OWN_SCRATCH, b->cursor));
}

/* C stores with stlr, which a plain load may pass. */
void keel_aarch64_fence(keel_buffer *b, keel_barrier barrier)
{
    const a64_word dmb = barrier == KEEL_BARRIER_ACQUIRE ? OP_DMB_ISHLD : OP_DMB_ISH;
    keel_buffer_advance(b, put(b->cursor, SF | dmb));
}
