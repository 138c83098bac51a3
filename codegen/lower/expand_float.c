/* Expands rounding, the operations on the sign, and minimum and maximum.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/expand.h"
#include "lower/routines.h"

static keel_value cast(keel_fn *fn, keel_value a)
{
    return keel_unary(fn, KEEL_OP_BITCAST, a);
}

static keel_value copy_sign(keel_fn *fn, keel_value a, keel_value b)
{
    const uint64_t sign_bit = KEEL_BIT(keel_width_of(fn, a) - 1);
    const keel_value from = cast(fn, b);
    const keel_value sign = keel_and(fn, from, keel_like(fn, from, sign_bit));
    const keel_value to = cast(fn, a);
    return cast(fn, keel_or(fn, sign, keel_and(fn, to, keel_like(fn, to, sign_bit - 1))));
}

/* `op` is XOR to flip the sign, or AND to clear it. */
static keel_value change_sign(keel_fn *fn, keel_op op, keel_value a)
{
    const uint64_t sign_bit = KEEL_BIT(keel_width_of(fn, a) - 1);
    return cast(fn, keel_with(fn, op, cast(fn, a), op == KEEL_OP_AND ? sign_bit - 1 : sign_bit));
}

/* Equal operands differ at most in the sign of a zero, and a sum carries a NaN. */
static keel_value extreme(keel_fn *fn, keel_cond wins, keel_op signs, keel_value a, keel_value b)
{
    const keel_value bits = cast(fn, a);
    const keel_value tie = cast(fn, keel_binary(fn, signs, bits, cast(fn, b)));
    keel_value result = keel_add(fn, a, b);
    result = keel_select(fn, keel_compare(fn, KEEL_EQ, a, b), tie, result);
    result = keel_select(fn, keel_compare(fn, wins, a, b), a, result);
    return keel_select(fn, keel_compare(fn, wins, b, a), b, result);
}

/* Adding the least number with no fraction bits rounds the fraction away. */
static keel_value round_to_nearest(keel_fn *fn, keel_value a)
{
    const keel_value size = keel_unary(fn, KEEL_OP_ABS, a);
    const keel_value whole = keel_float_like(fn, a, keel_type_of(a) == KEEL_F32 ? 0x1p23 : 0x1p52);
    const keel_value rounded = keel_sub(fn, keel_add(fn, size, whole), whole);
    const keel_value is_whole = keel_compare(fn, KEEL_GE, size, whole);
    return copy_sign(fn, keel_select(fn, is_whole, size, rounded), a);
}

static keel_value round_towards(keel_fn *fn, keel_value a, keel_cond overshoots, double step)
{
    const keel_value nearest = round_to_nearest(fn, a);
    const keel_value stepped = keel_add(fn, nearest, keel_float_like(fn, a, step));
    const keel_value overshot = keel_compare(fn, overshoots, nearest, a);
    return copy_sign(fn, keel_select(fn, overshot, stepped, nearest), a);
}

/* An f64 has more than twice an f32's bits, so rounding by way of one does no harm. */
static keel_value by_routine(keel_fn *fn, keel_routine routine, keel_value a, keel_value b)
{
    if (keel_type_of(a) == KEEL_F64)
        return keel_call_routine(fn, routine, a, b);
    a = keel_unary(fn, KEEL_OP_PROMOTE, a);
    b = b.handle ? keel_unary(fn, KEEL_OP_PROMOTE, b) : b;
    return keel_unary(fn, KEEL_OP_DEMOTE, keel_call_routine(fn, routine, a, b));
}

keel_value keel_expand_float(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    switch (op) {
    case KEEL_OP_FDIV:
        return by_routine(fn, KEEL_ROUTINE_FDIV, a, b);
    case KEEL_OP_SQRT:
        return by_routine(fn, KEEL_ROUTINE_SQRT, a, b);
    case KEEL_OP_NEG:
        return change_sign(fn, KEEL_OP_XOR, a);
    case KEEL_OP_ABS:
        return change_sign(fn, KEEL_OP_AND, a);
    case KEEL_OP_COPYSIGN:
        return copy_sign(fn, a, b);
    case KEEL_OP_FMIN:
        return extreme(fn, KEEL_LT, KEEL_OP_OR, a, b);
    case KEEL_OP_FMAX:
        return extreme(fn, KEEL_GT, KEEL_OP_AND, a, b);
    case KEEL_OP_NEAREST:
        return round_to_nearest(fn, a);
    case KEEL_OP_FLOOR:
        return round_towards(fn, a, KEEL_GT, -1);
    case KEEL_OP_CEIL:
        return round_towards(fn, a, KEEL_LT, 1);
    case KEEL_OP_TRUNC:
        return copy_sign(fn, round_towards(fn, keel_unary(fn, KEEL_OP_ABS, a), KEEL_GT, -1), a);
    default:
        return KEEL_NO_VALUE;
    }
}
