/* Expands checked division, and the bit counts.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/expand.h"

static keel_value with(keel_fn *fn, keel_op op, keel_value a, uint64_t constant)
{
    return keel_binary(fn, op, a, keel_like(fn, a, constant));
}

static keel_value equals(keel_fn *fn, keel_value a, uint64_t constant)
{
    return keel_compare(fn, KEEL_EQ, a, keel_like(fn, a, constant));
}

/* `divisor` is a positive power of two. */
static keel_value divide_by_shifting(keel_fn *fn, keel_op op, keel_value a, uint64_t divisor)
{
    const uint32_t log = keel_lowest_bit(divisor);
    if (op == KEEL_OP_UDIV)
        return with(fn, KEEL_OP_USHR, a, log);
    if (op == KEEL_OP_UREM)
        return with(fn, KEEL_OP_AND, a, divisor - 1);
    /* A negative dividend is raised by divisor - 1, so that it rounds towards zero. */
    const keel_value sign = with(fn, KEEL_OP_SSHR, a, keel_width_of(fn, a) - 1);
    const keel_value raised = keel_add(fn, a, with(fn, KEEL_OP_AND, sign, divisor - 1));
    return op == KEEL_OP_SDIV ? with(fn, KEEL_OP_SSHR, raised, log)
                              : keel_sub(fn, a, with(fn, KEEL_OP_AND, raised, 0 - divisor));
}

static keel_value divide(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_name name = keel_use(fn, b, op);
    const keel_name_info *divisor = &fn->names.items[name];
    const int64_t known = divisor->kind == KEEL_NAME_CONSTANT ? (int64_t)divisor->bits : 0;
    if (known > 0 && !(known & (known - 1)))
        return divide_by_shifting(fn, op, a, (uint64_t)known);

    if (known == 0)
        keel_trap_if(fn, equals(fn, b, 0), KEEL_TRAP_DIVIDE_BY_ZERO);
    if ((known == 0 || known == -1) && op == KEEL_OP_SDIV) {
        const keel_value not_least = with(fn, KEEL_OP_XOR, a, KEEL_BIT(keel_width_of(fn, a) - 1));
        const keel_value either = keel_or(fn, not_least, with(fn, KEEL_OP_ADD, b, 1));
        keel_trap_if(fn, equals(fn, either, 0), KEEL_TRAP_OVERFLOW);
    } else if ((known == 0 || known == -1) && op == KEEL_OP_SREM) {
        /* Dividing by 1 leaves the same remainder as by -1, and cannot overflow. */
        const keel_value one = keel_like(fn, b, 1);
        b = keel_select(fn, equals(fn, b, UINT64_MAX), one, b);
    }
    return keel_build_unchecked(fn, (keel_op)(op - KEEL_OP_SDIV + KEEL_OP_RAW_SDIV), a, b);
}

/* Sums neighbouring fields of 1, 2 and 4 bits, and then all the bytes at once. */
static keel_value count_ones(keel_fn *fn, keel_value a)
{
    const uint64_t bytes = UINT64_C(0x0101010101010101);
    a = keel_sub(fn, a, with(fn, KEEL_OP_AND, with(fn, KEEL_OP_USHR, a, 1), 0x55 * bytes));
    const keel_value low = with(fn, KEEL_OP_AND, a, 0x33 * bytes);
    a = keel_add(fn, low, with(fn, KEEL_OP_AND, with(fn, KEEL_OP_USHR, a, 2), 0x33 * bytes));
    a = with(fn, KEEL_OP_AND, keel_add(fn, a, with(fn, KEEL_OP_USHR, a, 4)), 0x0f * bytes);
    return with(fn, KEEL_OP_USHR, with(fn, KEEL_OP_MUL, a, bytes), keel_width_of(fn, a) - 8);
}

static keel_value count_leading_zeros(keel_fn *fn, keel_value a)
{
    for (uint32_t shift = 1; shift < keel_width_of(fn, a); shift *= 2)
        a = keel_or(fn, a, with(fn, KEEL_OP_USHR, a, shift));
    return keel_unary(fn, KEEL_OP_POPCNT, keel_unary(fn, KEEL_OP_NOT, a));
}

static keel_value count_trailing_zeros(keel_fn *fn, keel_value a)
{
    const keel_value below = with(fn, KEEL_OP_SUB, a, 1);
    return keel_unary(fn, KEEL_OP_POPCNT, keel_and(fn, below, keel_unary(fn, KEEL_OP_NOT, a)));
}

keel_value keel_expand_integer(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    switch (op) {
    case KEEL_OP_SDIV:
    case KEEL_OP_UDIV:
    case KEEL_OP_SREM:
    case KEEL_OP_UREM:
        return divide(fn, op, a, b);
    case KEEL_OP_POPCNT:
        return count_ones(fn, a);
    case KEEL_OP_CLZ:
        return count_leading_zeros(fn, a);
    case KEEL_OP_CTZ:
        return count_trailing_zeros(fn, a);
    default:
        return KEEL_NO_VALUE;
    }
}
