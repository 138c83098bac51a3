/* The shared expansions: what a port lacks, written once in terms of what it has. The builder calls
 * these in place of appending, with operands whose types it has checked. */
#ifndef KEEL_LOWER_EXPAND_H
#define KEEL_LOWER_EXPAND_H

#include "ir/halves.h"

/* `b` is KEEL_NO_VALUE for a unary operation. */
keel_value keel_expand(keel_fn *fn, keel_op op, keel_value a, keel_value b);

/* A load, or a store of `stored`, that the target cannot make in one access. */
keel_value keel_expand_access(keel_fn *fn, keel_op op, keel_type type, keel_mem mem,
                              keel_value stored);

/* The same for an integer that fits a register, a byte at a time, so at any address and in either
 * order. Its operands are current. */
keel_value keel_access_bytes(keel_fn *fn, keel_op op, keel_type type, keel_mem mem,
                             keel_value stored);

/* Turns an overflow condition into a comparison that holds when it does. */
void keel_expand_overflow(keel_fn *fn, keel_cond *cond, keel_value operands[2]);

/* ---- For keel_expand. KEEL_NO_VALUE if they know of no way ---- */

keel_value keel_expand_bits(keel_fn *fn, keel_op op, keel_value a, keel_value b);
keel_value keel_expand_division(keel_fn *fn, keel_op op, keel_value a, keel_value b);
keel_value keel_expand_float(keel_fn *fn, keel_op op, keel_value a, keel_value b);
keel_value keel_expand_to_float(keel_fn *fn, keel_op op, keel_value a);
keel_value keel_expand_to_integer(keel_fn *fn, keel_op op, keel_value a);

/* ---- In lower/expand_nan.c, for a target that has odd NaNs ---- */

/* An operation that the target has, with its NaN put right. */
keel_value keel_expand_fixing_nan(keel_fn *fn, keel_op op, keel_value a, keel_value b);

/* A current value as it was before its NaN was put right, for a use to which any NaN is the same.
 */
keel_value keel_with_any_nan(const keel_fn *fn, keel_value value);

/* ---- For operands that are known to be fit ---- */

/* `raw` is one of the raw divisions. */
keel_value keel_divide_unchecked(keel_fn *fn, keel_op raw, keel_value a, keel_value b);

/* `a`, rounded towards zero, fits in the type. */
keel_value keel_to_unsigned_unchecked(keel_fn *fn, keel_type type, keel_value a);

/* The upper half of the full product. `shift` is KEEL_OP_SSHR if it is signed, or KEEL_OP_USHR. */
keel_value keel_high_product(keel_fn *fn, keel_op shift, keel_value a, keel_value b);

/* ---- In lower/expand_wide.c, for a 32-bit machine ---- */

keel_value keel_expand_wide_binary(keel_fn *fn, keel_op op, keel_value first, keel_value second);

/* The operand or the result is an i64, and the operation does not convert a float's value. */
keel_value keel_expand_wide_unary(keel_fn *fn, keel_op op, keel_value value);
keel_value keel_expand_wide_select(keel_fn *fn, keel_value test, keel_value then,
                                   keel_value otherwise);
keel_halves keel_widen(keel_fn *fn, keel_value low, bool is_signed);

/* These turn a comparison or a test of i64s, which `op` makes, into one of i32s. */
void keel_narrow_comparison(keel_fn *fn, uint8_t op, keel_cond *cond, keel_value operands[2]);
keel_value keel_narrow_test(keel_fn *fn, uint8_t op, keel_value test);

/* ---- What the expansions share ---- */

KEEL_INLINE bool keel_target_has(const keel_fn *fn, keel_op op, keel_type type)
{
    return keel_has_bit(fn->native[op], type);
}

/* Whether an operation on integers may go by way of floats. */
KEEL_INLINE bool keel_may_use_floats(const keel_fn *fn)
{
    return !keel_unit_of(fn)->lacks_float_rules;
}

/* Makes room for `count` instructions and as many names, to be appended with no checks. False if
 * the function has failed. */
KEEL_INLINE bool keel_make_room_for(keel_fn *fn, uint32_t count)
{
    return KEEL_LIKELY(fn->insns.count + count < fn->insn_limit &&
                       fn->names.count + count < fn->name_limit) ||
           (keel_grow_fn(fn, count) && keel_reserve(fn, count, count, 0));
}

KEEL_INLINE bool keel_is_big_endian(const keel_fn *fn, const keel_mem *mem)
{
    return (fn->foreign_order == KEEL_MEM_BIG) == ((mem->flags & fn->foreign_order) != 0);
}

KEEL_INLINE bool keel_loads_signed(keel_op op)
{
    return op == KEEL_OP_LOAD_S8 || op == KEEL_OP_LOAD_S16 || op == KEEL_OP_LOAD_S32;
}

/* A store that traps writes nothing. One in several parts may lie across either edge of writable
 * memory, so it calls this, which rewrites its first byte unchanged, and then starts with its last
 * part. */
void keel_probe_store(keel_fn *fn, const keel_mem *mem);

/* Whether `value`, which is one of this function's, is a constant. */
KEEL_INLINE bool keel_is_known(const keel_fn *fn, keel_value value, int64_t *bits)
{
    const keel_name_info *info = &fn->names.items[keel_name_of(value)];
    if (info->kind != KEEL_NAME_PAIR) {
        *bits = (int64_t)info->bits;
        return info->kind == KEEL_NAME_CONSTANT;
    }
    const keel_name_info *low = &fn->names.items[info->low];
    const keel_name_info *high = &fn->names.items[info->high];
    *bits = (int64_t)(high->bits << 32 | (uint32_t)low->bits);
    return low->kind == KEEL_NAME_CONSTANT && high->kind == KEEL_NAME_CONSTANT;
}

/* A constant of the same type as `like`. */
KEEL_INLINE keel_value keel_like(keel_fn *fn, keel_value like, uint64_t bits)
{
    return keel_const(fn, keel_type_of(like), bits);
}

/* A float of the same type as `like`, in which `value` is exact. */
KEEL_INLINE keel_value keel_float_like(keel_fn *fn, keel_value like, double value)
{
    return keel_type_of(like) == KEEL_F32 ? keel_f32(fn, (float)value) : keel_f64(fn, value);
}

KEEL_INLINE keel_value keel_with(keel_fn *fn, keel_op op, keel_value a, uint64_t constant)
{
    return keel_binary(fn, op, a, keel_like(fn, a, constant));
}

/* Of a scalar, which is all that is expanded. */
KEEL_INLINE uint32_t keel_width_of(const keel_fn *fn, keel_value value)
{
    return keel_type_size(keel_type_of(value), fn->word_size) == 4 ? 32 : 64;
}

#endif
