/* Where a calling convention puts each value of a signature. */
#ifndef KEEL_EMIT_CONVENTION_H
#define KEEL_EMIT_CONVENTION_H

#include <keel/port.h>

/* A register, or else an offset from the caller's sp. A value that travels in a `foreign` register
 * has an offset too, where its caller can keep it on the way. */
typedef struct keel_location {
    uint32_t offset;
    keel_reg reg;
    keel_reg foreign;
} keel_location;

typedef struct keel_passing {
    uint32_t arg_bytes;   /* on the stack */
    uint32_t stack_bytes; /* with the results, and the room for foreign registers */
    uint32_t pops;
    bool has_foreign;
} keel_passing;

/* An i64 on a 32-bit machine travels as two i32s, and has a location for each: the low one first.
 */
KEEL_INLINE uint32_t keel_parts_of(keel_type type, uint32_t word_size)
{
    return type == KEEL_I64 && word_size == 4 ? 2 : 1;
}

/* Where a function with this frame has what its caller has in `reg`. */
KEEL_INLINE keel_reg keel_own_reg(const keel_target *target, const keel_frame *frame, keel_reg reg)
{
    return KEEL_UNLIKELY(frame->has_window) && keel_has_bit(target->window.outs, reg)
               ? (keel_reg)(reg + target->window.shift)
               : reg;
}

/* Fills in a location for each part of the parameters, and then of the results. */
keel_passing keel_place_signature(const keel_target *target, const keel_signature *signature,
                                  keel_location *locations);

#endif
