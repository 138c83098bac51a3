/* Builds the test that a comparison, a branch, a select or a trap makes. */
#ifndef KEEL_IR_BUILD_TEST_H
#define KEEL_IR_BUILD_TEST_H

#include "lower/match.h"

KEEL_COLD void keel_refuse_comparison(keel_fn *fn, uint8_t op, keel_cond cond, keel_value a,
                                      keel_value b);

/* These two fill in the type, the condition, in[0] and in[1] of `insn`. False on failure. */

KEEL_INLINE bool keel_build_comparison(keel_fn *fn, keel_insn *insn, keel_cond cond, keel_value a,
                                       keel_value b)
{
    insn->type = keel_type_of(a);
    if (KEEL_UNLIKELY(cond >= KEEL_COND_COUNT || !(keel_conds[cond].types >> insn->type & 1U) ||
                      keel_type_of(b) != insn->type)) {
        keel_refuse_comparison(fn, insn->op, cond, a, b);
        return false;
    }
    insn->detail = cond;
    insn->in[0] = keel_use(fn, a, insn->op);
    insn->in[1] = keel_use(fn, b, insn->op);
    const keel_name_info *second = &fn->names.items[insn->in[1]];
    if ((cond <= KEEL_NE) & (second->kind == KEEL_NAME_CONSTANT) & (second->bits == 0))
        keel_match_zero_test(fn, insn);
    return true;
}

/* `test cond 0`, where `cond` is KEEL_EQ or KEEL_NE. */
KEEL_INLINE bool keel_build_test(keel_fn *fn, keel_insn *insn, keel_cond cond, keel_value test)
{
    insn->type = keel_type_of(test);
    if (KEEL_UNLIKELY(!(keel_conds[KEEL_ANY_BITS].types >> insn->type & 1U))) {
        keel_refuse_comparison(fn, insn->op, KEEL_ANY_BITS, test, test);
        return false;
    }
    insn->detail = cond;
    insn->in[0] = keel_use(fn, test, insn->op);
    if (!keel_match_zero_test(fn, insn))
        insn->in[1] =
            keel_new_name(fn, (keel_name_info){.type = insn->type, .kind = KEEL_NAME_CONSTANT});
    return true;
}

#endif
