/* Division and square root, correctly rounded, for a machine that only adds and multiplies floats.
 *
 * Each brings its operands near 1, and refines a guess at a reciprocal to 34 bits. That gives a
 * result within 0.51 of a unit in the last place. What is left of the operand is then worked out
 * exactly, from parts so short that their products do not round, and says whether to step by one.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/expand.h"
#include "lower/routines.h"

enum {
    EXPONENT_SHIFT = 20, /* in the high word */
    EXPONENT_MASK = 0x7ff,
    BIAS = 1023,
    SUBNORMAL_LIFT = 54,
    FAR_EXPONENT = 1100, /* past this, every result is zero or infinite */
    ROUNDS = 3,
    /* Less the high word, or half of it, these are within 6% of 1/x and of 1/sqrt(x). */
    RECIPROCAL_SEED = 0x7fde6238,
    ROOT_SEED = 0x5fe6eb50,
};

#define UNIT 0x1p-52 /* in the last place, from 1 to 2 */

/* ---- The bits of an f64 ---- */

static keel_value high_word(keel_fn *fn, keel_value x)
{
    const keel_value bits = keel_unary(fn, KEEL_OP_BITCAST, x);
    return keel_unary(fn, KEEL_OP_WRAP, keel_with(fn, KEEL_OP_USHR, bits, 32));
}

/* The low word is that of `x`, or 0 if that is KEEL_NO_VALUE. */
static keel_value with_high_word(keel_fn *fn, keel_value x, keel_value high)
{
    keel_value bits = keel_with(fn, KEEL_OP_SHL, keel_unary(fn, KEEL_OP_U_TO_I64, high), 32);
    if (x.handle) {
        const keel_value old = keel_unary(fn, KEEL_OP_BITCAST, x);
        bits = keel_or(fn, bits, keel_with(fn, KEEL_OP_AND, old, UINT32_MAX));
    }
    return keel_unary(fn, KEEL_OP_BITCAST, bits);
}

static keel_value exponent_field(keel_fn *fn, keel_value high)
{
    return keel_with(fn, KEEL_OP_AND, keel_with(fn, KEEL_OP_USHR, high, EXPONENT_SHIFT),
                     EXPONENT_MASK);
}

static keel_value power_of_two(keel_fn *fn, keel_value exponent)
{
    const keel_value field = keel_with(fn, KEEL_OP_ADD, exponent, BIAS);
    return with_high_word(fn, KEEL_NO_VALUE, keel_with(fn, KEEL_OP_SHL, field, EXPONENT_SHIFT));
}

/* A number that is neither zero, infinite nor NaN, as size * 2^exponent with 1 <= size < 2. */
typedef struct parts {
    keel_value size;
    keel_value exponent;
} parts;

/* Goes to `special` for any other. */
static parts take_apart(keel_fn *fn, keel_value x, keel_block special)
{
    const keel_var number = keel_var_new(fn, KEEL_F64);
    const keel_var field = keel_var_new(fn, KEEL_I32);
    const keel_block is_normal = keel_block_new(fn);
    const keel_value own = exponent_field(fn, high_word(fn, x));
    keel_set(fn, number, x);
    keel_set(fn, field, own);
    const keel_value above_least = keel_with(fn, KEEL_OP_SUB, own, 1);
    keel_branch(fn, KEEL_ULT, above_least, keel_i32(fn, EXPONENT_MASK - 1), is_normal);
    keel_jump_if(fn, own, special);
    keel_branch(fn, KEEL_EQ, x, keel_f64(fn, 0), special);
    const keel_value lifted = keel_mul(fn, x, keel_f64(fn, (double)KEEL_BIT(SUBNORMAL_LIFT)));
    keel_set(fn, number, lifted);
    keel_set(fn, field,
             keel_with(fn, KEEL_OP_SUB, exponent_field(fn, high_word(fn, lifted)), SUBNORMAL_LIFT));
    keel_block_start(fn, is_normal);

    x = keel_get(fn, number);
    const keel_value fraction =
        keel_with(fn, KEEL_OP_AND, high_word(fn, x), KEEL_BIT(EXPONENT_SHIFT) - 1);
    const keel_value size =
        with_high_word(fn, x, keel_with(fn, KEEL_OP_OR, fraction, BIAS << EXPONENT_SHIFT));
    return (parts){size, keel_with(fn, KEEL_OP_SUB, keel_get(fn, field), BIAS)};
}

/* ---- Arithmetic ---- */

/* The nearest multiple of 2^-25, to a number from 0 to 4. */
static keel_value leading_part(keel_fn *fn, keel_value x)
{
    const keel_value large = keel_f64(fn, 0x1p27);
    return keel_sub(fn, keel_add(fn, x, large), large);
}

static keel_value less_product(keel_fn *fn, keel_value from, keel_value a, keel_value b)
{
    return keel_sub(fn, from, keel_mul(fn, a, b));
}

static keel_value scaled(keel_fn *fn, keel_value x, double factor)
{
    return keel_mul(fn, x, keel_f64(fn, factor));
}

/* `near` moves by a unit if `rest` is above `bound`, or not above its negation. */
static keel_value corrected(keel_fn *fn, keel_value near, keel_value rest, keel_value bound)
{
    const keel_var result = keel_var_new(fn, KEEL_F64);
    const keel_block done = keel_block_new(fn);
    keel_set(fn, result, near);
    keel_branch(fn, KEEL_LT, keel_unary(fn, KEEL_OP_ABS, rest), bound, done);
    keel_branch(fn, KEEL_EQ, rest, bound, done);
    keel_set(fn, result,
             keel_add(fn, near, keel_binary(fn, KEEL_OP_COPYSIGN, keel_f64(fn, UNIT), rest)));
    keel_block_start(fn, done);
    return keel_get(fn, result);
}

static void give(keel_fn *fn, keel_value result)
{
    keel_ret(fn, &result, 1);
}

/* ---- Division ---- */

typedef struct quotient {
    keel_value rounded;
    keel_value excess; /* has the sign of what the true one has beyond that */
} quotient;

/* b <= a < 2b, and 1 <= b < 2. */
static quotient divide_sizes(keel_fn *fn, keel_value a, keel_value b)
{
    const keel_value seed = keel_sub(fn, keel_i32(fn, RECIPROCAL_SEED), high_word(fn, b));
    keel_value y = with_high_word(fn, KEEL_NO_VALUE, seed);
    for (int round = 0; round < ROUNDS; round++)
        y = keel_mul(fn, y, less_product(fn, keel_f64(fn, 2), b, y));

    const keel_value b_high = leading_part(fn, b);
    const keel_value b_low = keel_sub(fn, b, b_high);
    const keel_value first = leading_part(fn, keel_mul(fn, a, y));
    keel_value rest = less_product(fn, less_product(fn, a, first, b_high), first, b_low);
    const keel_value near = keel_add(fn, first, keel_mul(fn, rest, y));
    const keel_value second = keel_sub(fn, near, first);
    rest = less_product(fn, less_product(fn, rest, second, b_high), second, b_low);
    const keel_value rounded = corrected(fn, near, rest, scaled(fn, b, UNIT / 2));
    return (quotient){rounded, less_product(fn, rest, keel_sub(fn, rounded, near), b)};
}

/* Only the second step can round. */
static keel_value scale_far(keel_fn *fn, keel_value x, keel_value exponent)
{
    const keel_value half = keel_with(fn, KEEL_OP_SSHR, exponent, 1);
    x = keel_mul(fn, x, power_of_two(fn, half));
    return keel_mul(fn, x, power_of_two(fn, keel_sub(fn, exponent, half)));
}

static keel_value clamped(keel_fn *fn, keel_value x, keel_cond beyond, int32_t bound)
{
    const keel_value limit = keel_i32(fn, bound);
    return keel_select(fn, keel_compare(fn, beyond, x, limit), limit, x);
}

/* A subnormal result is rounded a second time. That goes wrong only if the first rounding made a
 * tie, and the true quotient lies towards the neighbour that lost it. */
static keel_value outside_normal_range(keel_fn *fn, quotient q, keel_value exponent)
{
    exponent = clamped(fn, clamped(fn, exponent, KEEL_GT, FAR_EXPONENT), KEEL_LT, -FAR_EXPONENT);
    const keel_value back = keel_unary(fn, KEEL_OP_NEG, exponent);
    const keel_value result = scale_far(fn, q.rounded, exponent);
    const keel_value lost = keel_sub(fn, q.rounded, scale_far(fn, result, back));
    const keel_value mirrored = keel_add(fn, q.rounded, lost);
    const keel_value neighbour = scale_far(fn, mirrored, exponent);
    const keel_value miss = keel_sub(fn, scale_far(fn, neighbour, back), mirrored);
    const keel_value is_tie = keel_compare(fn, KEEL_EQ, miss, keel_f64(fn, 0));
    const keel_value side = keel_mul(fn, lost, q.excess);
    const keel_value wins = keel_and(fn, is_tie, keel_compare(fn, KEEL_GT, side, keel_f64(fn, 0)));
    return keel_select(fn, wins, neighbour, result);
}

/* With a zero, an infinity or a NaN on either side, the size of any other number does not matter.
 */
static keel_value special_quotient(keel_fn *fn, keel_value a, keel_value b)
{
    const keel_value zero = keel_f64(fn, 0);
    const keel_value infinity = keel_f64(fn, (double)__builtin_inff());
    const keel_value size = keel_unary(fn, KEEL_OP_ABS, b);
    keel_value inverse = keel_f64(fn, 1);
    inverse = keel_select(fn, keel_compare(fn, KEEL_EQ, size, zero), infinity, inverse);
    inverse = keel_select(fn, keel_compare(fn, KEEL_EQ, size, infinity), zero, inverse);
    inverse = keel_select(fn, keel_compare(fn, KEEL_NE, b, b), b, inverse);
    return keel_mul(fn, a, keel_binary(fn, KEEL_OP_COPYSIGN, inverse, b));
}

void keel_build_float_division(keel_fn *fn)
{
    const keel_value a = keel_param(fn, 0);
    const keel_value b = keel_param(fn, 1);
    const keel_block special = keel_block_new(fn);
    const keel_block far = keel_block_new(fn);
    const parts x = take_apart(fn, a, special);
    const parts y = take_apart(fn, b, special);
    const keel_value a_high = high_word(fn, a);
    const keel_value signs = keel_xor(fn, a_high, high_word(fn, b));
    const keel_value sign = keel_with(fn, KEEL_OP_AND, signs, KEEL_BIT(31));

    const keel_value is_less = keel_compare(fn, KEEL_LT, x.size, y.size);
    const keel_value dividend = keel_select(fn, is_less, keel_add(fn, x.size, x.size), x.size);
    const keel_value exponent = keel_sub(fn, keel_sub(fn, x.exponent, y.exponent), is_less);
    const quotient q = divide_sizes(fn, dividend, y.size);
    const keel_value above_least = keel_with(fn, KEEL_OP_ADD, exponent, BIAS - 1);
    keel_branch(fn, KEEL_UGE, above_least, keel_i32(fn, EXPONENT_MASK - 1), far);
    const keel_value change =
        keel_xor(fn, sign, keel_with(fn, KEEL_OP_SHL, exponent, EXPONENT_SHIFT));
    give(fn, with_high_word(fn, q.rounded, keel_add(fn, change, high_word(fn, q.rounded))));

    keel_block_start(fn, far);
    const keel_value size = outside_normal_range(fn, q, exponent);
    give(fn, with_high_word(fn, size, keel_or(fn, sign, high_word(fn, size))));
    keel_block_start(fn, special);
    give(fn, special_quotient(fn, a, b));
}

/* ---- Square root ---- */

/* 1 <= x < 4. */
static keel_value root_of_size(keel_fn *fn, keel_value x)
{
    const keel_value half_high = keel_with(fn, KEEL_OP_USHR, high_word(fn, x), 1);
    const keel_value half = scaled(fn, x, 0.5);
    keel_value y =
        with_high_word(fn, KEEL_NO_VALUE, keel_sub(fn, keel_i32(fn, ROOT_SEED), half_high));
    for (int round = 0; round < ROUNDS; round++)
        y = keel_mul(fn, y, less_product(fn, keel_f64(fn, 1.5), half, keel_mul(fn, y, y)));

    /* The root is d beyond `first`, where d = (rest + d * d) * slope. */
    const keel_value first = leading_part(fn, keel_mul(fn, x, y));
    const keel_value slope = scaled(fn, y, 0.5);
    keel_value rest = less_product(fn, x, first, first);
    const keel_value step = keel_mul(fn, rest, slope);
    const keel_value bend = keel_mul(fn, keel_mul(fn, step, step), slope);
    const keel_value near = keel_add(fn, first, keel_add(fn, step, bend));
    const keel_value second = keel_sub(fn, near, first);
    rest = less_product(fn, rest, keel_add(fn, first, first), second);
    rest = less_product(fn, rest, second, second);
    return corrected(fn, near, rest, scaled(fn, near, UNIT));
}

void keel_build_square_root(keel_fn *fn)
{
    const keel_value x = keel_param(fn, 0);
    const keel_block special = keel_block_new(fn);
    const keel_block negative = keel_block_new(fn);
    keel_branch(fn, KEEL_LT, x, keel_f64(fn, 0), negative);
    const parts p = take_apart(fn, x, special);
    const keel_value is_odd = keel_with(fn, KEEL_OP_AND, p.exponent, 1);
    const keel_value root =
        root_of_size(fn, keel_select(fn, is_odd, keel_add(fn, p.size, p.size), p.size));
    give(fn, keel_mul(fn, root, power_of_two(fn, keel_with(fn, KEEL_OP_SSHR, p.exponent, 1))));

    keel_block_start(fn, special);
    give(fn, keel_add(fn, x, x));
    keel_block_start(fn, negative);
    give(fn, keel_const(fn, KEEL_F64, UINT64_C(0x7ff8000000000000)));
}
