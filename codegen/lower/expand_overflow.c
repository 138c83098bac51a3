/* Tests for overflow without flags.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/expand.h"

/* Negative if it overflows: the result's sign is one that the operands' signs rule out. */
static keel_value wrong_sign(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_value result = keel_binary(fn, op, a, b);
    const keel_value changed = keel_xor(fn, result, a);
    return keel_and(fn, changed, keel_xor(fn, op == KEEL_OP_ADD ? result : a, b));
}

/* Not zero if the product of two 32-bit values needs more bits. */
static keel_value excess_bits(keel_fn *fn, keel_value a, keel_value b)
{
    const keel_value wide = keel_unary(fn, KEEL_OP_S_TO_I64, a);
    const keel_value product = keel_mul(fn, wide, keel_unary(fn, KEEL_OP_S_TO_I64, b));
    const keel_value biased = keel_with(fn, KEEL_OP_ADD, product, KEEL_BIT(31));
    return keel_unary(fn, KEEL_OP_WRAP, keel_with(fn, KEEL_OP_USHR, biased, 32));
}

/* How far the wrapped product is from the rounded one: 2^13 at most if it fits, and else about 2^32
 * or more, whatever the width. */
static keel_value wrapping_error(keel_fn *fn, keel_value a, keel_value b)
{
    const keel_value wrapped = keel_unary(fn, KEEL_OP_S_TO_F64, keel_mul(fn, a, b));
    const keel_value first = keel_unary(fn, KEEL_OP_S_TO_F64, a);
    const keel_value rounded = keel_mul(fn, first, keel_unary(fn, KEEL_OP_S_TO_F64, b));
    return keel_unary(fn, KEEL_OP_ABS, keel_sub(fn, rounded, wrapped));
}

/* Long multiplication, with two digits to each operand. */
keel_value keel_high_product(keel_fn *fn, keel_op shift, keel_value a, keel_value b)
{
    const uint32_t half = keel_width_of(fn, a) / 2;
    const uint64_t digit = KEEL_BIT(half) - 1;
    const keel_value a0 = keel_with(fn, KEEL_OP_AND, a, digit);
    const keel_value a1 = keel_with(fn, shift, a, half);
    const keel_value b0 = keel_with(fn, KEEL_OP_AND, b, digit);
    const keel_value b1 = keel_with(fn, shift, b, half);
    const keel_value carry = keel_with(fn, KEEL_OP_USHR, keel_mul(fn, a0, b0), half);
    const keel_value first = keel_add(fn, keel_mul(fn, a1, b0), carry);
    const keel_value middle = keel_with(fn, KEEL_OP_AND, first, digit);
    const keel_value second = keel_add(fn, keel_mul(fn, a0, b1), middle);
    keel_value high = keel_mul(fn, a1, b1);
    high = keel_add(fn, high, keel_with(fn, shift, first, half));
    return keel_add(fn, high, keel_with(fn, shift, second, half));
}

void keel_expand_overflow(keel_fn *fn, keel_cond *cond, keel_value operands[2])
{
    const keel_op op = keel_cond_op(*cond);
    const bool fits = keel_cond_fits(*cond);
    const keel_value a = operands[0];
    const keel_value b = operands[1];
    const bool may_be_kept_for_another_width =
        keel_type_of(a) == KEEL_PTR && keel_must_suit_any_word(fn);
    if (op != KEEL_OP_MUL) {
        operands[0] = wrong_sign(fn, op, a, b);
        operands[1] = keel_like(fn, a, 0);
        *cond = fits ? KEEL_GE : KEEL_LT;
    } else if (keel_width_of(fn, a) == 32 && !may_be_kept_for_another_width) {
        operands[0] = excess_bits(fn, a, b);
        operands[1] = keel_i32(fn, 0);
        *cond = fits ? KEEL_EQ : KEEL_NE;
    } else if (!keel_may_use_floats(fn)) {
        operands[0] = keel_high_product(fn, KEEL_OP_SSHR, a, b);
        operands[1] = keel_with(fn, KEEL_OP_SSHR, keel_mul(fn, a, b), keel_width_of(fn, a) - 1);
        *cond = fits ? KEEL_EQ : KEEL_NE;
    } else {
        operands[0] = wrapping_error(fn, a, b);
        operands[1] = keel_f64(fn, 0x1p30);
        *cond = fits ? KEEL_LT : KEEL_GE;
    }
}
