/* Where a calling convention puts each value of a signature. */
#ifndef KEEL_EMIT_CONVENTION_H
#define KEEL_EMIT_CONVENTION_H

#include <keel/port.h>

/* A register, or else an offset from the caller's sp. A value that travels in a `foreign` register
 * has an offset too, where its caller can keep it on the way. A parallel value's offset is its slot
 * in the block that is passed on the upward stack. */
typedef struct keel_location {
    uint32_t offset;
    keel_reg reg;
    keel_reg foreign;
    /* If not 0, the offset is a float's home, which may be below sp, and this many of its words
     * travel in the integer registers from `foreign` on. */
    uint8_t words;
    bool is_widened : 1;
    bool is_unsigned : 1; /* so it is widened with zeros */
    bool is_bits : 1;     /* a float whose `foreign` register is an integer one */
} keel_location;

typedef struct keel_passing {
    uint32_t arg_bytes;   /* on the stack */
    uint32_t stack_bytes; /* with the results, and the room for foreign registers */
    uint32_t pops;
    uint16_t upward_slots; /* for parallel values: the arguments, or the results if they are more */
    bool has_foreign;
    bool needs_finishing; /* by keel_finish_sending */
    bool counts_floats;   /* the call needs keel_count_floats */
    uint8_t float_count;
    uint16_t marked_size; /* if not 0, it needs keel_mark_call, and its callee returns past that */
} keel_passing;

/* An i64 on a 32-bit machine travels as two i32s, and has a location for each: the low one first.
 */
KEEL_INLINE uint32_t keel_parts_of(keel_type type, uint32_t word_size)
{
    return type == KEEL_I64 && word_size == 4 ? 2 : 1;
}

KEEL_INLINE const keel_reg_list *keel_result_regs(const keel_target *target,
                                                  const keel_convention *convention, keel_type type)
{
    return type == KEEL_F32 && convention->f32_results.count
               ? &convention->f32_results
               : &convention->results[target->class_of[type]];
}

/* Where a function with this frame has what its caller has in `reg`. */
KEEL_INLINE keel_reg keel_own_reg(const keel_target *target, const keel_frame *frame, keel_reg reg)
{
    return KEEL_UNLIKELY(frame->has_window) && keel_has_bit(target->window.outs, reg)
               ? (keel_reg)(reg + target->window.shift)
               : reg;
}

/* Fills in a location for each part of the parameters, and then of the results. The signature is
 * plain, but for u32s. */
keel_passing keel_place_signature(const keel_target *target, const keel_signature *signature,
                                  keel_location *locations);

/* ---- In emit/passing.c: what moving values to and from their locations leaves to do ---- */

/* The parameters of a signature, or its results, in parts that take a register each. */
typedef struct keel_parts {
    const keel_type *types;
    const keel_location *locations;
    uint32_t count;
} keel_parts;

/* How a function sees the locations. */
typedef struct keel_view {
    int32_t stack;           /* what their offsets count from, as offsets from sp */
    int32_t foreign;         /* the same, for what only waits on its way to a foreign register */
    const keel_frame *frame; /* the callee's, if it is the one that looks; or NULL */
} keel_view;

KEEL_INLINE keel_reg keel_reg_in(const keel_target *target, keel_view view, keel_reg reg)
{
    return view.frame ? keel_own_reg(target, view.frame, reg) : reg;
}

KEEL_INLINE bool keel_only_waits(keel_location location)
{
    return location.foreign != KEEL_NO_REG && !location.words;
}

/* The type with which to load and store the foreign register of a value that only waits. */
KEEL_INLINE keel_type keel_foreign_type(keel_location location, keel_type type)
{
    return location.is_bits ? keel_ops[KEEL_OP_BITCAST].results[type] : type;
}

KEEL_INLINE int32_t keel_offset_in(keel_view view, keel_location location)
{
    return (keel_only_waits(location) ? view.foreign : view.stack) + (int32_t)location.offset;
}

/* Once every value is in its register or at its offset: widens, and loads the foreign registers. */
void keel_finish_sending(keel_buffer *b, const keel_rules *rules, keel_parts parts, keel_view view);

/* Stores the foreign registers at their offsets. */
void keel_start_taking(keel_buffer *b, const keel_rules *rules, keel_parts parts, keel_view view);

/* Last before a variadic call: tells the callee how many float registers hold arguments. Returns
 * the callee, which may have had to move. */
keel_callee keel_count_floats(keel_buffer *b, const keel_rules *rules, const keel_passing *passing,
                              keel_callee callee);

/* At a call's return address, once all is noted of that: the mark that its callee returns past. If
 * a trap may resume there, the callee must be generated code, and the mark does nothing. */
void keel_mark_call(keel_buffer *b, const keel_passing *passing, bool may_be_run);

#endif
