/* Expands rounding, minimum and maximum, and the conversions between floats and integers.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/expand.h"

/* A constant of the type of `like`, in which `value` is exact. */
static keel_value number(keel_fn *fn, keel_value like, double value)
{
    return keel_type_of(like) == KEEL_F32 ? keel_f32(fn, (float)value) : keel_f64(fn, value);
}

static keel_value test(keel_fn *fn, keel_cond cond, keel_value a, double bound)
{
    return keel_compare(fn, cond, a, number(fn, a, bound));
}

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
    const keel_value whole = number(fn, a, keel_type_of(a) == KEEL_F32 ? 0x1p23 : 0x1p52);
    const keel_value rounded = keel_sub(fn, keel_add(fn, size, whole), whole);
    const keel_value is_whole = keel_compare(fn, KEEL_GE, size, whole);
    return copy_sign(fn, keel_select(fn, is_whole, size, rounded), a);
}

static keel_value round_towards(keel_fn *fn, keel_value a, keel_cond overshoots, double step)
{
    const keel_value nearest = round_to_nearest(fn, a);
    const keel_value stepped = keel_add(fn, nearest, number(fn, a, step));
    const keel_value overshot = keel_compare(fn, overshoots, nearest, a);
    return copy_sign(fn, keel_select(fn, overshot, stepped, nearest), a);
}

/* A value with its top bit set is halved, keeping the lost bit for the rounding, then doubled. */
static keel_value from_unsigned(keel_fn *fn, keel_op from_signed, keel_value a)
{
    if (keel_width_of(fn, a) == 32)
        return keel_unary(fn, from_signed, keel_unary(fn, KEEL_OP_U_TO_I64, a));
    const keel_value one = keel_like(fn, a, 1);
    const keel_value lost = keel_and(fn, a, one);
    const keel_value half = keel_or(fn, keel_ushr(fn, a, one), lost);
    const keel_value is_large = keel_compare(fn, KEEL_LT, a, keel_like(fn, a, 0));
    const keel_value result = keel_unary(fn, from_signed, keel_select(fn, is_large, half, a));
    return keel_select(fn, is_large, keel_add(fn, result, result), result);
}

/* The range of an integer type, as floats that are exact in either type. */
typedef struct integer_range {
    keel_type type;
    bool is_signed;
    double least;
    double past_greatest;
} integer_range;

/* `a` is in range. */
static keel_value to_integer_unchecked(keel_fn *fn, integer_range range, keel_value a)
{
    const bool is_s32 = range.type == KEEL_I32 && range.is_signed;
    if (range.is_signed)
        return keel_build_unchecked(fn, is_s32 ? KEEL_OP_RAW_TO_S32 : KEEL_OP_RAW_TO_S64, a,
                                    KEEL_NO_VALUE);
    const keel_value small = keel_build_unchecked(fn, KEEL_OP_RAW_TO_S64, a, KEEL_NO_VALUE);
    if (range.type == KEEL_I32)
        return keel_unary(fn, KEEL_OP_WRAP, small);
    const keel_value lowered = keel_sub(fn, a, number(fn, a, 0x1p63));
    keel_value large = keel_build_unchecked(fn, KEEL_OP_RAW_TO_S64, lowered, KEEL_NO_VALUE);
    large = keel_xor(fn, large, keel_i64(fn, INT64_MIN));
    return keel_select(fn, test(fn, KEEL_GE, a, 0x1p63), large, small);
}

static keel_value to_integer(keel_fn *fn, integer_range range, keel_value a)
{
    /* Where least - 1 is not exact, no float lies between it and least. */
    const bool has_gap =
        !range.is_signed || (range.type == KEEL_I32 && keel_type_of(a) == KEEL_F64);
    keel_trap_if(fn, keel_compare(fn, KEEL_ULT, a, a), KEEL_TRAP_INVALID_CONVERSION);
    keel_trap_if(fn, test(fn, KEEL_GE, a, range.past_greatest), KEEL_TRAP_OVERFLOW);
    keel_trap_if(
        fn, has_gap ? test(fn, KEEL_LE, a, range.least - 1) : test(fn, KEEL_LT, a, range.least),
        KEEL_TRAP_OVERFLOW);
    return to_integer_unchecked(fn, range, a);
}

static keel_value to_integer_saturating(keel_fn *fn, integer_range range, keel_value a)
{
    keel_value result = to_integer_unchecked(fn, range, a);
    const uint64_t least_bits = range.is_signed ? KEEL_BIT(range.type == KEEL_I32 ? 31 : 63) : 0;
    const keel_value least = keel_const(fn, range.type, least_bits);
    const keel_value greatest = keel_const(fn, range.type, least_bits - 1);
    const keel_value zero = keel_const(fn, range.type, 0);
    result = keel_select(fn, test(fn, KEEL_GE, a, range.past_greatest), greatest, result);
    result = keel_select(fn, test(fn, KEEL_LT, a, range.least), least, result);
    return keel_select(fn, keel_compare(fn, KEEL_ULT, a, a), zero, result);
}

keel_value keel_expand_float(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    /* In the order of the operations. */
    static const integer_range ranges[] = {
        {KEEL_I32, true, -0x1p31, 0x1p31},
        {KEEL_I32, false, 0, 0x1p32},
        {KEEL_I64, true, -0x1p63, 0x1p63},
        {KEEL_I64, false, 0, 0x1p64},
    };
    if (op >= KEEL_OP_TO_S32 && op <= KEEL_OP_TO_U64)
        return to_integer(fn, ranges[op - KEEL_OP_TO_S32], a);
    if (op >= KEEL_OP_TO_S32_SAT && op <= KEEL_OP_TO_U64_SAT)
        return to_integer_saturating(fn, ranges[op - KEEL_OP_TO_S32_SAT], a);

    switch (op) {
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
    case KEEL_OP_U_TO_F32:
        return from_unsigned(fn, KEEL_OP_S_TO_F32, a);
    case KEEL_OP_U_TO_F64:
        return from_unsigned(fn, KEEL_OP_S_TO_F64, a);
    default:
        return KEEL_NO_VALUE;
    }
}
