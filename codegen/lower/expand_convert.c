/* Expands the conversions between floats and integers.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/expand.h"

enum {
    F64_PRECISION = 53,
    LOST_BITS = (1 << (64 - F64_PRECISION)) - 1, /* those of an i64 that an f64 may not keep */
};

static keel_value test(keel_fn *fn, keel_cond cond, keel_value a, double bound)
{
    return keel_compare(fn, cond, a, keel_float_like(fn, a, bound));
}

/* ---- To floats ---- */

/* A value with its top bit set is halved, keeping the lost bit for the rounding, then doubled. */
static keel_value from_u64(keel_fn *fn, keel_op from_signed, keel_value a)
{
    const keel_value one = keel_like(fn, a, 1);
    const keel_value lost = keel_and(fn, a, one);
    const keel_value half = keel_or(fn, keel_ushr(fn, a, one), lost);
    const keel_value is_large = keel_compare(fn, KEEL_LT, a, keel_like(fn, a, 0));
    const keel_value result = keel_unary(fn, from_signed, keel_select(fn, is_large, half, a));
    return keel_select(fn, is_large, keel_add(fn, result, result), result);
}

static keel_value f64_from_u32(keel_fn *fn, keel_value a)
{
    const keel_value lowered = keel_with(fn, KEEL_OP_XOR, a, KEEL_BIT(31));
    const keel_value number = keel_unary(fn, KEEL_OP_S_TO_F64, lowered);
    return keel_add(fn, number, keel_f64(fn, 0x1p31));
}

/* Both terms are exact, so the sum is the only rounding. */
static keel_value f64_from_halves(keel_fn *fn, bool is_signed, keel_halves a)
{
    const keel_value high = keel_unary(fn, is_signed ? KEEL_OP_S_TO_F64 : KEEL_OP_U_TO_F64, a.high);
    const keel_value scaled = keel_mul(fn, high, keel_f64(fn, 0x1p32));
    return keel_add(fn, scaled, keel_unary(fn, KEEL_OP_U_TO_F64, a.low));
}

/* Rounding to an f64 and then to an f32 could go wrong. So in a large value, the bits that the
 * first would lose become one bit that it keeps. */
static keel_halves exact_in_f64(keel_fn *fn, bool is_signed, keel_halves a)
{
    const uint64_t bound = KEEL_BIT(F64_PRECISION - 32);
    const keel_value lost = keel_with(fn, KEEL_OP_AND, a.low, LOST_BITS);
    const keel_value sticky = keel_or(fn, a.low, keel_with(fn, KEEL_OP_ADD, lost, LOST_BITS));
    const keel_value rounded = keel_with(fn, KEEL_OP_AND, sticky, ~(uint64_t)LOST_BITS);
    const keel_value size = is_signed ? keel_with(fn, KEEL_OP_ADD, a.high, bound) : a.high;
    const keel_value is_large =
        keel_compare(fn, KEEL_UGE, size, keel_like(fn, size, bound << is_signed));
    return (keel_halves){keel_select(fn, is_large, rounded, a.low), a.high};
}

keel_value keel_expand_to_float(keel_fn *fn, keel_op op, keel_value a)
{
    const bool is_signed = op == KEEL_OP_S_TO_F32 || op == KEEL_OP_S_TO_F64;
    const bool is_single = op == KEEL_OP_S_TO_F32 || op == KEEL_OP_U_TO_F32;
    keel_value number;
    if (keel_is_split(fn, keel_type_of(a))) {
        const keel_halves halves = keel_split(fn, a, op);
        number = f64_from_halves(fn, is_signed,
                                 is_single ? exact_in_f64(fn, is_signed, halves) : halves);
    } else if (is_signed) {
        return KEEL_NO_VALUE;
    } else if (keel_is_split(fn, KEEL_I64)) {
        number = f64_from_u32(fn, a);
    } else {
        const keel_op from_signed = is_single ? KEEL_OP_S_TO_F32 : KEEL_OP_S_TO_F64;
        return keel_width_of(fn, a) == 32
                   ? keel_unary(fn, from_signed, keel_unary(fn, KEEL_OP_U_TO_I64, a))
                   : from_u64(fn, from_signed, a);
    }
    return is_single ? keel_unary(fn, KEEL_OP_DEMOTE, number) : number;
}

/* ---- To integers ---- */

/* The range of an integer type, as floats that are exact in either type. */
typedef struct integer_range {
    keel_type type;
    bool is_signed;
    double least;
    double past_greatest;
} integer_range;

static keel_value to_signed_word(keel_fn *fn, keel_type type, keel_value a)
{
    return keel_build_unchecked(fn, type == KEEL_I32 ? KEEL_OP_RAW_TO_S32 : KEEL_OP_RAW_TO_S64, a,
                                KEEL_NO_VALUE);
}

static keel_value to_unsigned_word(keel_fn *fn, keel_type type, keel_value a)
{
    const double half = type == KEEL_I32 ? 0x1p31 : 0x1p63;
    const keel_value small = to_signed_word(fn, type, a);
    keel_value large = to_signed_word(fn, type, keel_sub(fn, a, keel_float_like(fn, a, half)));
    large = keel_with(fn, KEEL_OP_XOR, large, (uint64_t)half);
    return keel_select(fn, test(fn, KEEL_GE, a, half), large, small);
}

static keel_value to_unsigned_halves(keel_fn *fn, keel_value a)
{
    if (keel_type_of(a) == KEEL_F32)
        a = keel_unary(fn, KEEL_OP_PROMOTE, a);
    const keel_value high =
        keel_to_unsigned_unchecked(fn, KEEL_I32, keel_mul(fn, a, keel_f64(fn, 0x1p-32)));
    const keel_value taken = keel_unary(fn, KEEL_OP_U_TO_F64, high);
    const keel_value rest = keel_sub(fn, a, keel_mul(fn, taken, keel_f64(fn, 0x1p32)));
    return keel_join(fn, (keel_halves){keel_to_unsigned_unchecked(fn, KEEL_I32, rest), high});
}

keel_value keel_to_unsigned_unchecked(keel_fn *fn, keel_type type, keel_value a)
{
    const keel_op saturating = type == KEEL_I32 ? KEEL_OP_TO_U32_SAT : KEEL_OP_TO_U64_SAT;
    if (keel_target_has(fn, saturating, keel_type_of(a)))
        return keel_unary(fn, saturating, a);
    if (keel_is_split(fn, type))
        return to_unsigned_halves(fn, a);
    if (type == KEEL_I32 && !keel_is_split(fn, KEEL_I64))
        return keel_unary(fn, KEEL_OP_WRAP, to_signed_word(fn, KEEL_I64, a));
    return to_unsigned_word(fn, type, a);
}

/* `a` is in range. */
static keel_value to_integer_unchecked(keel_fn *fn, integer_range range, keel_value a)
{
    if (!range.is_signed)
        return keel_to_unsigned_unchecked(fn, range.type, a);
    if (!keel_is_split(fn, range.type))
        return to_signed_word(fn, range.type, a);
    const keel_value size = to_unsigned_halves(fn, keel_unary(fn, KEEL_OP_ABS, a));
    const keel_value negated = keel_unary(fn, KEEL_OP_NEG, size);
    return keel_select(fn, test(fn, KEEL_LT, a, 0), negated, size);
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

keel_value keel_expand_to_integer(keel_fn *fn, keel_op op, keel_value a)
{
    /* In the order of the operations. */
    static const integer_range ranges[] = {
        {KEEL_I32, true, -0x1p31, 0x1p31},
        {KEEL_I32, false, 0, 0x1p32},
        {KEEL_I64, true, -0x1p63, 0x1p63},
        {KEEL_I64, false, 0, 0x1p64},
    };
    return op <= KEEL_OP_TO_U64 ? to_integer(fn, ranges[op - KEEL_OP_TO_S32], a)
                                : to_integer_saturating(fn, ranges[op - KEEL_OP_TO_S32_SAT], a);
}
