/* Expands checked division, down to whatever the target divides with.
 *
 * No call here has two arguments that both append, as C leaves their order to the host. */
#include "lower/expand.h"
#include "lower/routines.h"

static keel_value equals(keel_fn *fn, keel_value a, uint64_t constant)
{
    return keel_compare(fn, KEEL_EQ, a, keel_like(fn, a, constant));
}

/* `divisor` is a positive power of two. */
static keel_value divide_by_shifting(keel_fn *fn, keel_op op, keel_value a, uint64_t divisor)
{
    const uint32_t log = keel_lowest_bit(divisor);
    if (op == KEEL_OP_UDIV)
        return keel_with(fn, KEEL_OP_USHR, a, log);
    if (op == KEEL_OP_UREM)
        return keel_with(fn, KEEL_OP_AND, a, divisor - 1);
    /* A negative dividend is raised by divisor - 1, so that it rounds towards zero. */
    const keel_value sign = keel_with(fn, KEEL_OP_SSHR, a, keel_width_of(fn, a) - 1);
    const keel_value raised = keel_add(fn, a, keel_with(fn, KEEL_OP_AND, sign, divisor - 1));
    return op == KEEL_OP_SDIV ? keel_with(fn, KEEL_OP_SSHR, raised, log)
                              : keel_sub(fn, a, keel_with(fn, KEEL_OP_AND, raised, 0 - divisor));
}

/* A quotient of 32-bit integers is never so near a whole number that an f64 rounds it to one. */
static keel_value divide_as_floats(keel_fn *fn, bool is_signed, keel_value a, keel_value b)
{
    const keel_op to_float = is_signed ? KEEL_OP_S_TO_F64 : KEEL_OP_U_TO_F64;
    const keel_value dividend = keel_unary(fn, to_float, a);
    const keel_value divisor = keel_unary(fn, to_float, b);
    const keel_value ratio =
        keel_with_any_nan(fn, keel_binary(fn, KEEL_OP_FDIV, dividend, divisor));
    const keel_value quotient =
        is_signed ? keel_build_unchecked(fn, KEEL_OP_RAW_TO_S32, ratio, KEEL_NO_VALUE)
                  : keel_to_unsigned_unchecked(fn, KEEL_I32, ratio);
    return keel_type_of(a) == KEEL_PTR ? keel_unary(fn, KEEL_OP_U_TO_PTR, quotient) : quotient;
}

/* As i64s, for which there is a rule or a routine. */
static keel_value divide_widened(keel_fn *fn, keel_op raw, keel_value a, keel_value b)
{
    const keel_op widens = raw == KEEL_OP_RAW_SDIV ? KEEL_OP_S_TO_I64 : KEEL_OP_U_TO_I64;
    const keel_value dividend = keel_unary(fn, widens, a);
    const keel_value quotient = keel_divide_unchecked(fn, raw, dividend, keel_unary(fn, widens, b));
    return keel_unary(fn, keel_type_of(a) == KEEL_PTR ? KEEL_OP_U_TO_PTR : KEEL_OP_WRAP, quotient);
}

keel_value keel_divide_unchecked(keel_fn *fn, keel_op raw, keel_value a, keel_value b)
{
    const keel_type type = keel_type_of(a);
    if (keel_fn_failed(fn))
        return KEEL_NO_VALUE;
    if (keel_target_has(fn, raw, type))
        return keel_build_unchecked(fn, raw, a, b);
    const keel_op divides =
        raw >= KEEL_OP_RAW_SREM ? raw - (KEEL_OP_RAW_SREM - KEEL_OP_RAW_SDIV) : raw;
    if (type == KEEL_I64 && !keel_target_has(fn, divides, type))
        return keel_call_routine(fn, (keel_routine)(raw - KEEL_OP_RAW_SDIV), a, b);
    if (raw != divides)
        return keel_sub(fn, a, keel_mul(fn, keel_divide_unchecked(fn, divides, a, b), b));
    return keel_width_of(fn, a) == 32 && keel_may_use_floats(fn)
               ? divide_as_floats(fn, raw == KEEL_OP_RAW_SDIV, a, b)
               : divide_widened(fn, raw, a, b);
}

keel_value keel_expand_division(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    int64_t known = 0;
    if (keel_fn_failed(fn))
        return KEEL_NO_VALUE;
    if (!keel_is_known(fn, b, &known))
        known = 0;
    if (known > 0 && !(known & (known - 1)))
        return divide_by_shifting(fn, op, a, (uint64_t)known);

    if (known == 0)
        keel_trap_if(fn, equals(fn, b, 0), KEEL_TRAP_DIVIDE_BY_ZERO);
    if ((known == 0 || known == -1) && op == KEEL_OP_SDIV) {
        const keel_value not_least =
            keel_with(fn, KEEL_OP_XOR, a, KEEL_BIT(keel_width_of(fn, a) - 1));
        const keel_value either = keel_or(fn, not_least, keel_with(fn, KEEL_OP_ADD, b, 1));
        keel_trap_if(fn, equals(fn, either, 0), KEEL_TRAP_OVERFLOW);
    } else if ((known == 0 || known == -1) && op == KEEL_OP_SREM) {
        /* Dividing by 1 leaves the same remainder as by -1, and cannot overflow. */
        const keel_value one = keel_like(fn, b, 1);
        b = keel_select(fn, equals(fn, b, UINT64_MAX), one, b);
    }
    return keel_divide_unchecked(fn, (keel_op)(op - KEEL_OP_SDIV + KEEL_OP_RAW_SDIV), a, b);
}
