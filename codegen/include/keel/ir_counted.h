/* Arguments and results whose number is known only at run time, as for `apply` or multiple values.
 * Ownership, threads and errors are as in keel/ir.h.
 *
 * Any number of refs travel as a *pack*: an i32 count and then `held` refs, which are the first of
 * them, made up with zeros. The others wait in the VM's area. A pack is a run of ordinary
 * parameters or results, so every kind of call takes one, a tail call too:
 *
 *     keel_value pack[1 + HELD], results[1 + HELD];
 *     keel_pack_array(fn, &packing, array, length, too_many, pack);
 *     keel_call_indirect(fn, sig, callee, pack, results);
 *     keel_value all = keel_unpack_all(fn, &packing, results);
 *
 * The area is no root and the next pack overwrites it, so unpack before any other call. */
#ifndef KEEL_IR_COUNTED_H
#define KEEL_IR_COUNTED_H

#include <keel/ir.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_MAX_HELD = 8
};

typedef struct keel_packing {
    uint32_t held;     /* up to KEEL_MAX_HELD */
    uint32_t capacity; /* of the area, in words, and so of a pack; at least `held` */
    /* The area is at this pin + offset. Value n has word n, whether or not it is held. */
    uint32_t pin;
    int32_t offset;
} keel_packing;

/* ---- These fill in the 1 + held values of `pack` ---- */

KEEL_API void keel_pack(keel_fn *fn, const keel_packing *packing, const keel_value *values,
                        uint32_t count, keel_value *pack);

/* `count`, an i32, says how many refs are at `array`, a ptr that is the area or lies apart from it.
 * If they do not fit, it goes to `too_many`. */
KEEL_API void keel_pack_array(keel_fn *fn, const keel_packing *packing, keel_value array,
                              keel_value count, keel_block too_many, keel_value *pack);

/* ---- These read one ---- */

/* Value `index`. It is unspecified unless the count is greater, or it is held. */
KEEL_API keel_value keel_unpack(keel_fn *fn, const keel_packing *packing, const keel_value *pack,
                                uint32_t index);

/* Puts the held values in the area too, and returns its address. */
KEEL_API keel_value keel_unpack_all(keel_fn *fn, const keel_packing *packing,
                                    const keel_value *pack);

KEEL_END_DECLS

#endif
