/* Divides by a constant by multiplying with its reciprocal, after Granlund and Montgomery.
 *
 * No call here has two arguments that both make nodes, as C leaves their order to the host. */
#include "opt/number.h"

#include "ir/eval.h"

/* x / d is x * factor >> (width + shift), where the factor may have one bit more than the width. */
typedef struct reciprocal {
    uint64_t factor;
    uint32_t shift;
    bool overflows;
} reciprocal;

/* For dividends below 2 to the `precision`, and a divisor that is no power of two. The factor is
 * rounded up, which is exact while its error times the dividend stays below the scale. */
static reciprocal reciprocal_of(uint64_t divisor, keel_type type, uint32_t precision)
{
    const uint32_t width = opt_width_of(type);
    uint64_t quotient = 0;
    uint64_t remainder = 1;
    for (uint32_t power = 1;; power++) {
        const bool overflows = quotient >> (width - 1) & 1U;
        const bool carries = remainder >= divisor - remainder;
        quotient = keel_eval_unsigned(type, 2 * quotient + carries);
        remainder = 2 * remainder - (carries ? divisor : 0);
        if (power >= width &&
            (power - precision >= 64 || divisor - remainder <= KEEL_BIT(power - precision)))
            return (reciprocal){quotient + 1, power - width, overflows};
    }
}

static opt_id high_by_halves(keel_opt *o, opt_id x, uint64_t factor)
{
    const keel_type type = KEEL_I64;
    const opt_id low = opt_with(o, KEEL_OP_AND, type, x, UINT32_MAX);
    const opt_id high = opt_with(o, KEEL_OP_USHR, type, x, 32);
    const opt_id parts[] = {low, high, low, high};
    opt_id products[4];
    for (uint32_t i = 0; i < 4; i++)
        products[i] = opt_with(o, KEEL_OP_MUL, type, parts[i], (uint32_t)(factor >> i / 2 * 32));
    const opt_id first = keel_opt_binary(o, KEEL_OP_ADD, type, products[1],
                                         opt_with(o, KEEL_OP_USHR, type, products[0], 32));
    const opt_id second = keel_opt_binary(o, KEEL_OP_ADD, type, products[2],
                                          opt_with(o, KEEL_OP_AND, type, first, UINT32_MAX));
    const opt_id sum = keel_opt_binary(o, KEEL_OP_ADD, type, products[3],
                                       opt_with(o, KEEL_OP_USHR, type, first, 32));
    return keel_opt_binary(o, KEEL_OP_ADD, type, sum, opt_with(o, KEEL_OP_USHR, type, second, 32));
}

/* x * factor >> (width + shift), where the factor is unsigned and x is as `is_signed` says. */
static opt_id scale(keel_opt *o, keel_type type, opt_id x, bool is_signed, reciprocal r)
{
    const keel_op shift = is_signed ? KEEL_OP_SSHR : KEEL_OP_USHR;
    if (type != o->word) {
        const opt_id wide =
            keel_opt_unary(o, is_signed ? KEEL_OP_S_TO_I64 : KEEL_OP_U_TO_I64, type, x);
        const opt_id product = opt_with(o, KEEL_OP_MUL, KEEL_I64, wide, r.factor);
        return keel_opt_unary(o, KEEL_OP_WRAP, KEEL_I64,
                              opt_with(o, shift, KEEL_I64, product, 32 + r.shift));
    }
    opt_id high = o->rules->of[KEEL_OP_MUL_HIGH][type].regs
                      ? opt_with(o, KEEL_OP_MUL_HIGH, type, x, r.factor)
                      : high_by_halves(o, x, r.factor);
    if (is_signed) {
        const opt_id sign = opt_with(o, KEEL_OP_SSHR, type, x, opt_width_of(type) - 1);
        high = keel_opt_binary(o, KEEL_OP_SUB, type, high,
                               opt_with(o, KEEL_OP_AND, type, sign, r.factor));
    }
    return opt_with(o, shift, type, high, r.shift);
}

static opt_id unsigned_quotient(keel_opt *o, keel_type type, opt_id x, uint64_t divisor)
{
    if (!(divisor & (divisor - 1)))
        return opt_with(o, KEEL_OP_USHR, type, x, keel_lowest_bit(divisor));
    const uint32_t known = opt_at(o, x)->width;
    const reciprocal r =
        reciprocal_of(divisor, type, known < opt_width_of(type) ? known : opt_width_of(type));
    if (!r.overflows)
        return scale(o, type, x, false, r);
    /* The factor's top bit adds x, and halving first keeps the sum from wrapping. */
    const opt_id high = scale(o, type, x, false, (reciprocal){.factor = r.factor});
    const opt_id half =
        opt_with(o, KEEL_OP_USHR, type, keel_opt_binary(o, KEEL_OP_SUB, type, x, high), 1);
    return opt_with(o, KEEL_OP_USHR, type, keel_opt_binary(o, KEEL_OP_ADD, type, half, high),
                    r.shift - 1);
}

/* The product rounds down, so a negative one is raised by 1. */
static opt_id signed_quotient(keel_opt *o, keel_type type, opt_id x, int64_t divisor)
{
    const uint32_t top = opt_width_of(type) - 1;
    const uint64_t size = divisor < 0 ? 0 - (uint64_t)divisor : (uint64_t)divisor;
    if (divisor > 0 && opt_at(o, x)->width <= top)
        return unsigned_quotient(o, type, x, size);
    if (!(size & (size - 1)))
        return 0;
    const opt_id floor = scale(o, type, x, true, reciprocal_of(size, type, top));
    const opt_id sign = opt_with(o, KEEL_OP_SSHR, type, x, top);
    return divisor < 0 ? keel_opt_binary(o, KEEL_OP_SUB, type, sign, floor)
                       : keel_opt_binary(o, KEEL_OP_SUB, type, floor, sign);
}

opt_id keel_opt_divide(keel_opt *o, const opt_term *is)
{
    const keel_type type = is->type;
    const int64_t divisor = opt_is(o, is->in[1])->constant;
    if (!divisor || (o->word == KEEL_I32 && !o->rules->of[KEEL_OP_MUL_HIGH][KEEL_I32].regs))
        return 0;
    const opt_id quotient =
        is->op == KEEL_OP_RAW_SDIV || is->op == KEEL_OP_RAW_SREM
            ? signed_quotient(o, type, is->in[0], divisor)
            : unsigned_quotient(o, type, is->in[0], keel_eval_unsigned(type, (uint64_t)divisor));
    if (!quotient || is->op == KEEL_OP_RAW_SDIV || is->op == KEEL_OP_RAW_UDIV)
        return quotient;
    return keel_opt_binary(o, KEEL_OP_SUB, type, is->in[0],
                           keel_opt_binary(o, KEEL_OP_MUL, type, quotient, is->in[1]));
}
