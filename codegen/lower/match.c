/* The matcher's patterns for addresses. */
#include "lower/match.h"

static bool is_small_shift(const keel_fn *fn, keel_name name)
{
    if (!(keel_traits_of(fn, name) & KEEL_IS_SHIFT))
        return false;
    const keel_name_info *count = &fn->names.items[keel_maker_of(fn, name)->in[1]];
    return count->kind == KEEL_NAME_CONSTANT && count->bits <= KEEL_MAX_INDEX_SHIFT &&
           keel_can_repeat(fn, name);
}

void keel_match_shifted_add(const keel_fn *fn, keel_insn *insn)
{
    const bool is_second = is_small_shift(fn, insn->in[1]);
    const keel_name base = insn->in[!is_second];
    if (!(is_second || is_small_shift(fn, insn->in[0])) ||
        fn->names.items[base].kind == KEEL_NAME_CONSTANT ||
        keel_type_size(insn->type, fn->word_size) > fn->word_size)
        return;
    const keel_insn *shift = keel_maker_of(fn, insn->in[is_second]);
    insn->op = KEEL_INSN_ADD_SHIFTED;
    insn->detail = (uint8_t)fn->names.items[shift->in[1]].bits;
    insn->in[0] = base;
    insn->in[1] = shift->in[0];
}

void keel_match_address(const keel_fn *fn, keel_insn *insn)
{
    if (!keel_can_repeat(fn, insn->in[0]))
        return;
    const keel_insn *sum = keel_maker_of(fn, insn->in[0]);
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
