/* What C11's orders and atomic changes come to, for the assembler and the builder alike. */
#ifndef KEEL_EMIT_ORDERS_H
#define KEEL_EMIT_ORDERS_H

#include <keel/ir_atomics.h>

#define KEEL_NO_BARRIER KEEL_BARRIER_COUNT

/* The fences on either side of a plain access. */
typedef struct keel_barriers {
    keel_barrier before;
    keel_barrier after;
} keel_barriers;

KEEL_INLINE keel_barriers keel_load_barriers(keel_order order)
{
    return (keel_barriers){order == KEEL_SEQ_CST ? KEEL_BARRIER_C_STORE : KEEL_NO_BARRIER,
                           order == KEEL_RELAXED ? KEEL_NO_BARRIER : KEEL_BARRIER_ACQUIRE};
}

KEEL_INLINE keel_barriers keel_store_barriers(keel_order order)
{
    return (keel_barriers){order == KEEL_RELAXED ? KEEL_NO_BARRIER : KEEL_BARRIER_RELEASE,
                           order == KEEL_SEQ_CST ? KEEL_BARRIER_FULL : KEEL_NO_BARRIER};
}

/* `order` is not relaxed. */
KEEL_INLINE keel_barrier keel_fence_barrier(keel_order order)
{
    if (order == KEEL_SEQ_CST)
        return KEEL_BARRIER_FULL;
    return order == KEEL_ACQUIRE ? KEEL_BARRIER_ACQUIRE : KEEL_BARRIER_RELEASE;
}

/* For a change that is neither kind of swap. */
KEEL_INLINE keel_op keel_rmw_op(keel_rmw rmw)
{
    static const keel_op ops[] = {[KEEL_RMW_ADD] = KEEL_OP_ADD,
                                  [KEEL_RMW_AND] = KEEL_OP_AND,
                                  [KEEL_RMW_OR] = KEEL_OP_OR,
                                  [KEEL_RMW_XOR] = KEEL_OP_XOR};
    return ops[rmw];
}

#endif
