/* Chooses which names get a bit in the live sets, in a function that has too many for all. */
#include "lower/flow.h"

enum {
    MAX_DEPTH = 6,
    LOG_LOOP_WEIGHT = 2
};

/* Until the ranking is done, a place's `hint_until` is the name's weight, and its `slot` is the
 * block that last wrote it. */
typedef struct ranking {
    keel_place *places;
    uint32_t block;
    uint32_t weight;
} ranking;

/* Only a read of what another block wrote counts: a name with none needs no bit. */
KEEL_INLINE void weigh_read(const ranking *r, keel_name name)
{
    keel_place *place = &r->places[name];
    const uint32_t weight = place->slot != r->block ? r->weight : 0;
    place->hint_until += place->hint_until < UINT32_MAX / 2 ? weight : 0;
}

static void weigh_names(keel_flow *flow, const keel_fn *fn, const keel_signatures *signatures)
{
    ranking r = {.places = flow->places.items, .weight = 1};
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
            r.block = insn->index;
            while (loop_ends[depth] < i)
                depth--;
            if (fn->blocks.items[r.block].loop_end && depth < MAX_DEPTH)
                loop_ends[++depth] = fn->blocks.items[r.block].loop_end;
            r.weight = 1U << LOG_LOOP_WEIGHT * depth;
        } else if (insn->op == KEEL_INSN_CALL || insn->op == KEEL_INSN_TAIL_CALL ||
                   insn->op == KEEL_INSN_RET) {
            const keel_operand_list list = keel_list_of(fn, signatures, insn);
            for (uint32_t k = 0; k < list.count; k++)
                weigh_read(&r, fn->lists.items[list.first + k]);
        }
        r.places[insn->out].slot = r.block;
    }
}

/* Keeps the heaviest names in order, so a light one costs a single comparison. */
static void consider(keel_flow *flow, uint32_t *weights, keel_name name, uint32_t weight)
{
    uint32_t at = flow->tracked_count;
    if (at < KEEL_TRACKED_BITS) {
        flow->tracked_count++;
    } else {
        flow->untracked_count++;
        if (weight <= weights[--at])
            return;
    }
    for (; at > 0 && weights[at - 1] < weight; at--) {
        weights[at] = weights[at - 1];
        flow->tracked[at] = flow->tracked[at - 1];
    }
    weights[at] = weight;
    flow->tracked[at] = name;
}

void keel_flow_rank_names(keel_flow *flow, const keel_fn *fn, const keel_signatures *signatures)
{
    weigh_names(flow, fn, signatures);
    uint32_t weights[KEEL_TRACKED_BITS];
    flow->tracked_count = 0;
    for (keel_name name = 0; name < fn->names.count; name++) {
        keel_place *place = &flow->places.items[name];
        if (place->bit == KEEL_BIT_UNTRACKED && place->hint_until)
            consider(flow, weights, name, place->hint_until);
        else if (place->bit == KEEL_BIT_UNTRACKED)
            place->bit = KEEL_BIT_LOCAL;
        place->hint_until = 0;
        place->slot = KEEL_ABSENT;
    }
}
