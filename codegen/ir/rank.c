/* Chooses which names get a bit in the live sets, in a function that has too many for all. */
#include "ir/uses.h"

enum {
    MAX_DEPTH = 6,
    LOG_LOOP_WEIGHT = 2
};

/* Until the ranking is done, a name's `last` is its weight, and its `slot` is the
 * block that last wrote it, plus 1. */
typedef struct ranking {
    keel_name_info *names;
    uint32_t block;
    uint32_t weight;
} ranking;

/* Only a read of what another block wrote counts: a name with none needs no bit. */
KEEL_INLINE void weigh_read(const ranking *r, keel_name name)
{
    keel_name_info *info = &r->names[name];
    const uint32_t weight = info->slot != r->block ? r->weight : 0;
    info->last += info->last < UINT32_MAX / 2 ? weight : 0;
}

static void weigh_names(keel_fn *fn)
{
    ranking r = {.names = fn->names.items, .block = 1, .weight = 1};
    uint32_t loop_ends[MAX_DEPTH + 1] = {UINT32_MAX};
    uint32_t depth = 0;
    for (uint32_t i = 0; i < fn->insns.count; i++) {
        const keel_insn *insn = &fn->insns.items[i];
        weigh_read(&r, insn->in[0]);
        weigh_read(&r, insn->in[1]);
        weigh_read(&r, insn->in[2]);
        if (insn->op == KEEL_INSN_SELECT) {
            weigh_read(&r, insn->index);
        } else if (insn->op == KEEL_INSN_BLOCK) {
            const keel_block_info *block = &fn->blocks.items[insn->index];
            r.block = insn->index + 1;
            while (loop_ends[depth] <= block->segment)
                depth--;
            if (block->loop_end && depth < MAX_DEPTH)
                loop_ends[++depth] = block->loop_end;
            r.weight = 1U << LOG_LOOP_WEIGHT * depth;
        } else if (keel_has_list(insn)) {
            const keel_operand_list list = keel_list_of(fn, insn);
            for (uint32_t k = 0; k < list.count; k++)
                weigh_read(&r, list.names[k]);
        }
        r.names[insn->out].slot = r.block;
    }
}

/* Keeps the heaviest names in order, so a light one costs a single comparison. */
static void consider(keel_fn *fn, uint32_t *weights, keel_name name, uint32_t weight)
{
    uint32_t at = fn->tracked_count;
    if (at < KEEL_TRACKED_BITS) {
        fn->tracked_count++;
    } else {
        fn->untracked_count++;
        if (weight <= weights[--at])
            return;
    }
    for (; at > 0 && weights[at - 1] < weight; at--) {
        weights[at] = weights[at - 1];
        fn->tracked[at] = fn->tracked[at - 1];
    }
    weights[at] = weight;
    fn->tracked[at] = name;
}

void keel_rank_names(keel_fn *fn)
{
    keel_name_info *names = fn->names.items;
    for (keel_name name = 0; name < fn->names.count; name++)
        names[name].last = 0;
    weigh_names(fn);

    uint32_t weights[KEEL_TRACKED_BITS];
    fn->tracked_count = fn->untracked_count = 0;
    for (keel_name name = 0; name < fn->names.count; name++) {
        keel_name_info *info = &names[name];
        info->slot = 0;
        if (info->kind != KEEL_NAME_VARIABLE && info->kind != KEEL_NAME_SHARED)
            continue;
        info->bit = info->last ? KEEL_BIT_UNTRACKED : KEEL_BIT_LOCAL;

        if (info->last)
            consider(fn, weights, name, info->last);
    }
    for (uint8_t bit = 0; bit < fn->tracked_count; bit++)
        names[fn->tracked[bit]].bit = bit;
}
