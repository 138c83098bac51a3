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

/* As keel_split, but they are current. */
KEEL_INLINE keel_halves keel_use_halves(keel_fn *fn, keel_value value, uint8_t op)
{
    keel_halves halves = keel_split(fn, value, op);
    const keel_name_info *names = fn->names.items;
    const uint32_t time = keel_time_of(value);
    if (KEEL_UNLIKELY(time < fn->block_clock || time < names[keel_name_of(halves.low)].changed ||
                      time < names[keel_name_of(halves.high)].changed)) {
        halves.low = keel_refresh(fn, halves.low, op);
        halves.high = keel_refresh(fn, halves.high, op);
    }
    return halves;
}

/* The halves are current, and there is room for a name. */
KEEL_INLINE keel_value keel_join_current(keel_fn *fn, keel_halves halves)
{
    const keel_name pair = keel_new_pair(fn, keel_name_of(halves.low), keel_name_of(halves.high));
    return keel_handle(pair, KEEL_I64, fn->clock);
}

KEEL_INLINE keel_value keel_join(keel_fn *fn, keel_halves halves)
{
    keel_value values[] = {halves.low, halves.high};
    return keel_prepare(fn, KEEL_OP_COPY, values, 2)
               ? keel_join_current(fn, (keel_halves){values[0], values[1]})
               : KEEL_NO_VALUE;
}

#endif
