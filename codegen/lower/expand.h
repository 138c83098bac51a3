/* The shared expansions: what a port lacks, written once in terms of what it has. The builder calls
 * these in place of appending, with operands whose types it has checked. */
#ifndef KEEL_LOWER_EXPAND_H
#define KEEL_LOWER_EXPAND_H

#include "ir/builder.h"

/* `b` is KEEL_NO_VALUE for a unary operation. */
keel_value keel_expand(keel_fn *fn, keel_op op, keel_value a, keel_value b);

/* A load, or a store of `stored`, in the byte order that is not the target's. */
keel_value keel_expand_access(keel_fn *fn, keel_op op, keel_type type, keel_mem mem,
                              keel_value stored);

/* For keel_expand. KEEL_NO_VALUE if they know of no way. */
keel_value keel_expand_integer(keel_fn *fn, keel_op op, keel_value a, keel_value b);
keel_value keel_expand_float(keel_fn *fn, keel_op op, keel_value a, keel_value b);

/* A constant of the same type as `like`. */
KEEL_INLINE keel_value keel_like(keel_fn *fn, keel_value like, uint64_t bits)
{
    return keel_const(fn, keel_type_of(like), bits);
}

KEEL_INLINE uint32_t keel_width_of(const keel_fn *fn, keel_value value)
{
    return 8 * keel_type_size(keel_type_of(value), fn->word_size);
}

#endif
