/* Puts right the NaNs of a machine whose own are not those of keel/op.h.
 *
 * Each result is followed by a fix. More arithmetic takes the result from before that, since any
 * NaN leads to a NaN. A fix that nothing uses is dropped, so a long formula has only one. */
#include "lower/expand.h"
#include "lower/match.h"

keel_value keel_with_any_nan(const keel_fn *fn, keel_value value)
{
    const keel_name name = keel_name_of(value);
    if (!(keel_traits_of(fn, name) & KEEL_IS_FIXED_NAN))
        return value;
    return keel_handle(keel_maker_of(fn, name)->in[0], keel_type_of(value), fn->clock);
}

keel_value keel_expand_fixing_nan(keel_fn *fn, keel_op op, keel_value a, keel_value b)
{
    const keel_value result =
        keel_build_unchecked(fn, op, keel_with_any_nan(fn, a), keel_with_any_nan(fn, b));
    if (!keel_make_room(fn, 0))
        return KEEL_NO_VALUE;
    const keel_type type = keel_type_of(result);
    const keel_insn fix = {.op = KEEL_INSN_FIX_NAN, .type = type, .in = {keel_name_of(result)}};
    return keel_append_value(fn, type, fix, 1);
}
