/* Expands the bit counts, and the other operations that rearrange bits.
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

/* A count wraps, so its negation is what it lacks of the width. */
static keel_value rotate(keel_fn *fn, keel_op op, keel_value a, keel_value count)
{
    int64_t known = 0;
    const keel_value rest = keel_is_known(fn, count, &known)
                                ? keel_like(fn, a, (0 - (uint64_t)known) % keel_width_of(fn, a))
                                : keel_unary(fn, KEEL_OP_NEG, count);
    const bool is_left = op == KEEL_OP_ROTL;
    if (is_left && keel_target_has(fn, KEEL_OP_ROTR, keel_type_of(a)))
        return keel_binary(fn, KEEL_OP_ROTR, a, rest);
    const keel_value high = keel_binary(fn, KEEL_OP_SHL, a, is_left ? count : rest);
    return keel_or(fn, high, keel_ushr(fn, a, is_left ? rest : count));
}

/* Exchanges neighbouring fields of 8 bits, then of 16, and last the two halves. */
static keel_value swap_bytes(keel_fn *fn, keel_value a)
{
    const uint32_t half = keel_width_of(fn, a) == 64 ? 32 : 16;
    for (uint32_t shift = 8; shift < half; shift *= 2) {
        const uint64_t lower_fields = UINT64_MAX / (KEEL_BIT(shift) + 1);
        const keel_value up = keel_with(fn, KEEL_OP_SHL, fields(fn, a, 0, lower_fields), shift);
        a = keel_or(fn, up, fields(fn, a, shift, lower_fields));
    }
    return keel_with(fn, KEEL_OP_ROTR, a, half);
}

static keel_value extend_sign(keel_fn *fn, keel_value a, uint32_t bits)
{
    const uint32_t spare = keel_width_of(fn, a) - bits;
    return keel_with(fn, KEEL_OP_SSHR, keel_with(fn, KEEL_OP_SHL, a, spare), spare);
}

keel_value keel_expand_bits(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    switch (op) {
    case KEEL_OP_POPCNT:
        return count_ones(fn, a);
    case KEEL_OP_CLZ:
        return count_leading_zeros(fn, a);
    case KEEL_OP_CTZ:
        return count_trailing_zeros(fn, a);
    case KEEL_OP_ROTL:
    case KEEL_OP_ROTR:
        return rotate(fn, op, a, b);
    case KEEL_OP_BSWAP:
        return swap_bytes(fn, a);
    case KEEL_OP_SEXT8:
    case KEEL_OP_SEXT16:
    case KEEL_OP_SEXT32:
        return extend_sign(fn, a, 8U << (op - KEEL_OP_SEXT8));
    default:
        return KEEL_NO_VALUE;
    }
}
