/* The builder's atomic operations and fences. They keep the orders of C11, and mix with C's own on
 * the same words. Ownership, threads and errors are as in keel/ir.h.
 *
 * The word at base + offset is aligned, and is an i32, a ptr or a ref, or an i64 on a 64-bit
 * target. Where the target's features have no way to change it atomically, that is the error
 * KEEL_UNSUPPORTED. */
#ifndef KEEL_IR_ATOMICS_H
#define KEEL_IR_ATOMICS_H

#include <keel/ir.h>

KEEL_BEGIN_DECLS

typedef enum keel_order {
    KEEL_RELAXED,
    KEEL_ACQUIRE, /* not for a store */
    KEEL_RELEASE, /* not for a load */
    KEEL_SEQ_CST,
} keel_order;

KEEL_API void keel_fence(keel_fn *fn, keel_order order);

KEEL_API keel_value keel_atomic_load(keel_fn *fn, keel_type type, keel_value base, int64_t offset,
                                     keel_order order);
KEEL_API void keel_atomic_store(keel_fn *fn, keel_value base, int64_t offset, keel_value value,
                                keel_order order);

/* These two return what the word held, and are sequentially consistent. The first takes any `rmw`
 * but KEEL_RMW_COMPARE_SWAP, and for a ref only KEEL_RMW_SWAP. */
KEEL_API keel_value keel_atomic(keel_fn *fn, keel_rmw rmw, keel_value base, int64_t offset,
                                keel_value value);
KEEL_API keel_value keel_compare_swap(keel_fn *fn, keel_value base, int64_t offset,
                                      keel_value expected, keel_value desired);

KEEL_END_DECLS

#endif
