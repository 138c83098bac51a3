/* Chooses an expansion. */
#include "lower/expand.h"

static keel_value choose(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_type type = keel_type_of(a);
    if (op >= KEEL_OP_SDIV && op <= KEEL_OP_UREM)
        return keel_expand_division(fn, op, a, b);
    if (op >= KEEL_OP_S_TO_F32 && op <= KEEL_OP_U_TO_F64)
        return keel_with_any_nan(fn, keel_expand_to_float(fn, op, a));
    if (op >= KEEL_OP_TO_S32 && op <= KEEL_OP_TO_U64_SAT)
        return keel_expand_to_integer(fn, op, keel_with_any_nan(fn, a));
    if (keel_target_has(fn, op, type))
        return keel_expand_fixing_nan(fn, op, a, b);
    if (keel_is_split(fn, type) || keel_is_split(fn, keel_ops[op].results[type]))
        return keel_expand_wide_unary(fn, op, a);
    return keel_type_is_float(type) ? keel_expand_float(fn, op, a, b)
                                    : keel_expand_bits(fn, op, a, b);
}

keel_value keel_expand(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_value result = choose(fn, op, a, b);
    if (!result.handle)
        keel_refuse_on_target(fn, op, keel_type_of(a));
    return result;
}
