/* Atomic changes of a word, as loops of exclusive accesses, and fences. */
#include "emit.h"

enum {
    OP_LDREX = 0x01900f9f,       /* cond 0001 1001 Rn Rt 1111 1001 1111 */
    OP_STREX = 0x01800f90,       /* cond 0001 1000 Rn Rd 1111 1001 Rt */
    OP_DMB_ISH = 0x157ff05b,     /* its condition is 1111 */
    OP_DMB_BY_CP15 = 0x0e070fba, /* mcr p15, 0, r0, c7, c10, 5 */

    ONLY_IN_ARMV7 = ARM_IDIV | ARM_VFPV3,
};

/* SCRATCH takes the status of strex, so the new value is made in rd, and then undone. */
uint32_t keel_arm_atomics(keel_features features)
{
    (void)features;
    return 1 << KEEL_RMW_COMPARE_SWAP | 1 << KEEL_RMW_SWAP | 1 << KEEL_RMW_ADD | 1 << KEEL_RMW_XOR;
}

static uint8_t *put_barrier(const keel_buffer *b, uint8_t *p)
{
    return put(p, b->features & ONLY_IN_ARMV7 ? OP_DMB_ISH : OP_DMB_BY_CP15);
}

void keel_arm_atomic(keel_buffer *b, keel_rmw rmw, keel_type type, keel_atomic_regs regs)
{
    (void)type;
    const bool adds = rmw == KEEL_RMW_ADD;
    const bool computes = adds || rmw == KEEL_RMW_XOR;
    uint8_t *loop = put_barrier(b, b->cursor);
    uint8_t *p = put_rn_rd(loop, OP_LDREX, regs.rd, regs.address, 0);
    if (rmw == KEEL_RMW_COMPARE_SWAP) {
        p = put_rn_rd(p, OP_CMP, 0, regs.rd, regs.expected);
        p = branch_within(p, COND_NE, p + 16);
    } else if (computes) {
        p = put_rn_rd(p, adds ? OP_ADD : OP_EOR, regs.rd, regs.rd, regs.value);
    }
    p = put_rn_rd(p, OP_STREX, SCRATCH, regs.address, computes ? regs.rd : regs.value);
    p = branch_within(put_rn_rd(p, OP_CMP | HAS_IMM, 0, SCRATCH, 0), COND_NE, loop);
    if (computes)
        p = put_rn_rd(p, adds ? OP_SUB : OP_EOR, regs.rd, regs.rd, regs.value);
    keel_buffer_advance(b, put_barrier(b, p));
}

void keel_arm_fence(keel_buffer *b, keel_barrier barrier)
{
    (void)barrier;
    keel_buffer_advance(b, put_barrier(b, b->cursor));
}
