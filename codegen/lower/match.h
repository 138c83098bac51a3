/* The matcher: folds the instruction that made an operand into the one that uses it.
 *
 * It runs as an instruction is appended, when both are at hand. The first stays in the function,
 * and is dropped later if nothing else uses it. Interpreted functions are left as they were built,
 * so that the interpreter checks the matcher. */
#ifndef KEEL_LOWER_MATCH_H
#define KEEL_LOWER_MATCH_H

#include "ir/builder.h"

/* What a value of this block is, as far as any pattern cares. */
enum {
    KEEL_IS_TEST = 1 << 0,
    KEEL_IS_SHIFT = 1 << 1,
    KEEL_IS_SUM = 1 << 2,
    KEEL_IS_FIXED_NAN = 1 << 3,
};

KEEL_INLINE void keel_enable_matching(keel_fn *fn)
{
    fn->traits[KEEL_INSN_COMPARE] = fn->traits[KEEL_OP_AND] = KEEL_IS_TEST;
    fn->traits[KEEL_OP_SHL] = fn->folds[KEEL_OP_ADD] = KEEL_IS_SHIFT;
    fn->traits[KEEL_OP_ADD] = fn->traits[KEEL_INSN_ADD_SHIFTED] = KEEL_IS_SUM;
    fn->traits[KEEL_INSN_FIX_NAN] = KEEL_IS_FIXED_NAN;
}

KEEL_INLINE uint32_t keel_traits_of(const keel_fn *fn, keel_name name)
{
    return fn->names.items[name].traits;
}

/* The instruction that made a name that has a trait. */
KEEL_INLINE const keel_insn *keel_maker_of(const keel_fn *fn, keel_name name)
{
    return &fn->insns.items[fn->names.items[name].insn];
}

/* Whether the operands of that instruction still hold what they did. */
KEEL_INLINE bool keel_can_repeat(const keel_fn *fn, keel_name name)
{
    const keel_insn *maker = keel_maker_of(fn, name);
    const uint32_t time = fn->first_clock + 2 * fn->names.items[name].insn + 1;
    return fn->names.items[maker->in[0]].changed <= time &&
           fn->names.items[maker->in[1]].changed <= time;
}

/* `insn` tests whether in[0], itself a test, is or is not zero. Makes it that test. */
KEEL_INLINE bool keel_match_zero_test(const keel_fn *fn, keel_insn *insn)
{
    const keel_insn *maker = keel_maker_of(fn, insn->in[0]);
    if (!keel_can_repeat(fn, insn->in[0]))
        return false;
    const keel_cond holds = maker->op == KEEL_OP_AND ? KEEL_ANY_BITS : (keel_cond)maker->detail;
    insn->detail = insn->detail == KEEL_NE ? holds : keel_cond_negate(holds, maker->type);
    insn->type = maker->type;
    insn->in[0] = maker->in[0];
    insn->in[1] = maker->in[1];
    return true;
}

/* For a sum with a shift among its operands: a + (b << n) is an address calculation. */
void keel_match_shifted_add(const keel_fn *fn, keel_insn *insn);

/* For a load or a store whose base is a sum: it does the addition itself. */
void keel_match_address(const keel_fn *fn, keel_insn *insn);

#endif
