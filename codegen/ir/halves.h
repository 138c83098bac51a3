/* On a 32-bit target an i64 is a pair of i32s, and no instruction ever names it.
 *
 * A pair's handle dates both of its halves, so one that is a variable needs nothing more. It is
 * never current, which sends every use to the builder's slow paths, and those to the expansions. */
#ifndef KEEL_IR_HALVES_H
#define KEEL_IR_HALVES_H

#include "ir/builder.h"

typedef struct keel_halves {
    keel_value low;
    keel_value high;
} keel_halves;

KEEL_INLINE bool keel_is_split(const keel_fn *fn, keel_type type)
{
    return type == fn->split_type;
}

/* Needs room for a name. */
KEEL_INLINE keel_name keel_new_pair(keel_fn *fn, keel_name low, keel_name high)
{
    const keel_name pair = keel_new_name(fn, KEEL_NAME_PAIR, KEEL_I64, 0);
    fn->names.items[pair].low = low;
    fn->names.items[pair].high = high;
    return pair;
}

/* The halves of an operand of `op`. They are KEEL_NO_VALUE if it is not one of this function's. */
KEEL_INLINE keel_halves keel_split(keel_fn *fn, keel_value value, uint8_t op)
{
    if (KEEL_UNLIKELY(!keel_is_genuine(fn, value))) {
        keel_refresh(fn, value, op);
        return (keel_halves){KEEL_NO_VALUE, KEEL_NO_VALUE};
    }
    const keel_name_info *pair = &fn->names.items[keel_name_of(value)];
    return (keel_halves){keel_handle(pair->low, KEEL_I32, keel_time_of(value)),
                         keel_handle(pair->high, KEEL_I32, keel_time_of(value))};
}

KEEL_INLINE keel_value keel_join(keel_fn *fn, keel_halves halves)
{
    const keel_name low = keel_use(fn, halves.low, KEEL_OP_COPY);
    const keel_name high = keel_use(fn, halves.high, KEEL_OP_COPY);
    return low && high && keel_make_room(fn, 0)
               ? keel_handle(keel_new_pair(fn, low, high), KEEL_I64, fn->clock)
               : KEEL_NO_VALUE;
}

#endif
