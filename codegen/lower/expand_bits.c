/* Expands the bit counts, and a rotation to the left.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/expand.h"

static keel_value fields(keel_fn *fn, keel_value a, uint64_t shift, uint64_t mask)
{
    return keel_with(fn, KEEL_OP_AND, shift ? keel_with(fn, KEEL_OP_USHR, a, shift) : a, mask);
}

/* Sums neighbouring fields of 1, 2 and 4 bits, and then all the bytes at once. */
static keel_value count_ones(keel_fn *fn, keel_value a)
{
    const uint64_t bytes = UINT64_C(0x0101010101010101);
    a = keel_sub(fn, a, fields(fn, a, 1, 0x55 * bytes));
    const keel_value low = fields(fn, a, 0, 0x33 * bytes);
    a = keel_add(fn, low, fields(fn, a, 2, 0x33 * bytes));
    a = fields(fn, keel_add(fn, a, keel_with(fn, KEEL_OP_USHR, a, 4)), 0, 0x0f * bytes);
    a = keel_with(fn, KEEL_OP_MUL, a, bytes);
    return keel_with(fn, KEEL_OP_USHR, a, keel_width_of(fn, a) - 8);
}

static keel_value count_leading_zeros(keel_fn *fn, keel_value a)
{
    for (uint32_t shift = 1; shift < keel_width_of(fn, a); shift *= 2)
        a = keel_or(fn, a, keel_with(fn, KEEL_OP_USHR, a, shift));
    return keel_unary(fn, KEEL_OP_POPCNT, keel_unary(fn, KEEL_OP_NOT, a));
}

static keel_value count_trailing_zeros(keel_fn *fn, keel_value a)
{
    const keel_value less = keel_with(fn, KEEL_OP_SUB, a, 1);
    const keel_value below = keel_and(fn, less, keel_unary(fn, KEEL_OP_NOT, a));
    if (keel_target_has(fn, KEEL_OP_POPCNT, keel_type_of(a)) ||
        !keel_target_has(fn, KEEL_OP_CLZ, keel_type_of(a)))
        return keel_unary(fn, KEEL_OP_POPCNT, below);
    const keel_value above = keel_unary(fn, KEEL_OP_CLZ, below);
    return keel_sub(fn, keel_like(fn, a, keel_width_of(fn, a)), above);
}

keel_value keel_expand_bits(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    int64_t count = 0;
    switch (op) {
    case KEEL_OP_POPCNT:
        return count_ones(fn, a);
    case KEEL_OP_CLZ:
        return count_leading_zeros(fn, a);
    case KEEL_OP_CTZ:
        return count_trailing_zeros(fn, a);
    case KEEL_OP_ROTL:
        return keel_is_known(fn, b, &count)
                   ? keel_with(fn, KEEL_OP_ROTR, a, 0 - (uint64_t)count)
                   : keel_binary(fn, KEEL_OP_ROTR, a, keel_unary(fn, KEEL_OP_NEG, b));
    default:
        return KEEL_NO_VALUE;
    }
}
