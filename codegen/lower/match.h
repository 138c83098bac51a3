/* The matcher: folds the instruction that made an operand into the one that uses it.
 *
 * It runs as an instruction is appended, when both are at hand. The first stays in the function,
 * and is dropped later if nothing else uses it. Interpreted functions are left as they were built,
 * so that the interpreter checks the matcher. */
#ifndef KEEL_LOWER_MATCH_H
#define KEEL_LOWER_MATCH_H

#include "ir/builder.h"

/* The instruction that made `name` in this block, or else one that matches nothing. */
KEEL_INLINE const keel_insn *keel_maker_of(const keel_fn *fn, keel_name name)
{
    const keel_name_info *info = &fn->names.items[name];
    const bool is_known = (info->kind == KEEL_NAME_LOCAL) & fn->for_machine;
    return &fn->insns.items[info->insn & -(uint32_t)is_known];
}

/* Whether its operands still hold what they did. */
KEEL_INLINE bool keel_can_repeat(const keel_fn *fn, const keel_insn *maker)
{
    const uint32_t time = fn->first_clock + 2 * (uint32_t)(maker - fn->insns.items) + 1;
    return (fn->names.items[maker->in[0]].changed <= time) &
           (fn->names.items[maker->in[1]].changed <= time);
}

/* `insn` tests whether in[0] is, or is not, zero. Makes it the test that in[0] stands for. */
KEEL_INLINE bool keel_match_zero_test(const keel_fn *fn, keel_insn *insn)
{
    const keel_insn *maker = keel_maker_of(fn, insn->in[0]);
    if ((maker->op != KEEL_INSN_COMPARE && maker->op != KEEL_OP_AND) || !keel_can_repeat(fn, maker))
        return false;
    const keel_cond holds = maker->op == KEEL_OP_AND ? KEEL_ANY_BITS : (keel_cond)maker->detail;
    insn->detail = insn->detail == KEEL_NE ? holds : keel_cond_negate(holds, maker->type);
    insn->type = maker->type;
    insn->in[0] = maker->in[0];
    insn->in[1] = maker->in[1];
    return true;
}

KEEL_INLINE bool keel_is_small_shift(const keel_fn *fn, const keel_insn *maker)
{
    const keel_name_info *count = &fn->names.items[maker->in[1]];
    return maker->op == KEEL_OP_SHL && count->kind == KEEL_NAME_CONSTANT &&
           count->bits <= KEEL_MAX_INDEX_SHIFT && keel_can_repeat(fn, maker);
}

/* a + (b << n) is an address calculation. */
KEEL_INLINE void keel_match_shifted_add(const keel_fn *fn, keel_insn *insn)
{
    const keel_insn *first = keel_maker_of(fn, insn->in[0]);
    const keel_insn *second = keel_maker_of(fn, insn->in[1]);
    if (KEEL_LIKELY(!((insn->op == KEEL_OP_ADD) &
                      ((first->op == KEEL_OP_SHL) | (second->op == KEEL_OP_SHL)))))
        return;
    const bool swaps = !keel_is_small_shift(fn, second);
    const keel_insn *shift = swaps ? first : second;
    const keel_name base = swaps ? insn->in[1] : insn->in[0];
    if (!keel_is_small_shift(fn, shift) || fn->names.items[base].kind == KEEL_NAME_CONSTANT ||
        keel_type_size(insn->type, fn->word_size) > fn->word_size)
        return;
    insn->op = KEEL_INSN_ADD_SHIFTED;
    insn->detail = (uint8_t)fn->names.items[shift->in[1]].bits;
    insn->in[0] = base;
    insn->in[1] = shift->in[0];
}

/* A load or store whose base is a sum does the addition itself. */
KEEL_INLINE void keel_match_address(const keel_fn *fn, keel_insn *insn)
{
    const keel_insn *sum = keel_maker_of(fn, insn->in[0]);
    if (KEEL_LIKELY(sum->op != KEEL_OP_ADD && sum->op != KEEL_INSN_ADD_SHIFTED) ||
        !keel_can_repeat(fn, sum))
        return;
    const keel_name_info *addend = &fn->names.items[sum->in[1]];
    if (addend->kind == KEEL_NAME_CONSTANT) {
        const int64_t offset = (int64_t)((addend->bits << sum->detail) + (uint64_t)insn->offset);
        if (offset != (int32_t)offset)
            return;
        insn->offset = (int32_t)offset;
    } else if (!insn->in[1]) {
        insn->in[1] = sum->in[1];
        insn->detail = sum->detail;
    } else {
        return;
    }
    insn->in[0] = sum->in[0];
}

#endif
