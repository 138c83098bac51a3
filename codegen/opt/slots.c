/* Lets slots whose lives do not overlap share a cell of the frame. A life is one range of steps. */
#include "opt/back_end.h"

enum {
    TICK = 8 /* in steps: a life is rounded out to whole ones */
};

/* A life's `end` is 0 until it is touched. */
static void touch(const keel_opt *o, uint32_t slot, uint32_t first, uint32_t last)
{
    opt_range *life = &o->back->slots.items[slot].life;
    life->first = life->end && life->first < first ? life->first : first;
    life->end = life->end > last ? life->end : last + 1;
}

KEEL_INLINE uint32_t slot_used_by(const opt_step *step)
{
    return KEEL_CHOOSE(step->kind == OPT_PASS, 0, step->place);
}

static void touch_steps(const opt_back_end *back)
{
    const opt_step *steps = back->steps.items;
    opt_slot *slots = back->slots.items;
    for (uint32_t i = 0, count = back->steps.count; i < count; i++)
        slots[slot_used_by(&steps[i])].life.end = i + 1;
    for (uint32_t i = back->steps.count; i--;)
        slots[slot_used_by(&steps[i])].life.first = i;
}

/* Forwards, a slot's life covers every path from a store to a load. So only an edge that goes back
 * adds to it, and one that may write it for a phi. */
static void touch_join(const keel_opt *o, uint32_t b)
{
    const opt_block *block = opt_block_at(o, b);
    const uint32_t start = opt_stage_of(o, b)->steps.first;
    uint32_t earliest = start;
    uint32_t latest = start;
    OPT_EACH_IN(o, edge, block) {
        const opt_stage *from = opt_stage_of(o, edge->from);
        earliest = from->steps.end < earliest ? from->steps.end : earliest;
        latest = from->end > latest ? from->end : latest;
    }
    earliest -= earliest > 0;
    OPT_EACH_PHI(o, phi, block)
        touch(o, opt_slot_of(o, phi), earliest, latest);
    if (block->is_reentered)
        OPT_EACH(i, block->live)
            touch(o, opt_slot_of(o, o->live[i]), start, latest);
}

/* Slots are listed by the tick at which they start and by that at which they end. */
static void assign_cells(keel_opt *o)
{
    opt_back_end *back = o->back;
    const uint32_t ticks = back->steps.count / TICK + 3;
    uint32_t *starting = OPT_TAKE(o, uint32_t, 2 * (uint64_t)ticks);
    uint32_t *ending = starting + ticks;
    uint32_t *next = OPT_TAKE_RAW(o, uint32_t, 3 * (uint64_t)back->slots.count);
    uint32_t *next_ending = next + back->slots.count;
    uint32_t *free_cells = next_ending + back->slots.count;
    uint32_t free_count = 0;
    for (uint32_t i = 1; i < back->slots.count; i++) {
        const opt_slot *slot = &back->slots.items[i];
        if (slot->is_param || !slot->life.end)
            continue;
        const uint32_t first = slot->life.first / TICK;
        const uint32_t end = (slot->life.end + TICK - 1) / TICK;
        next[i] = starting[first];
        next_ending[i] = ending[end];
        starting[first] = ending[end] = i;
    }
    for (uint32_t tick = 0; tick < ticks; tick++) {
        for (uint32_t i = ending[tick]; i; i = next_ending[i])
            free_cells[free_count++] = back->slots.items[i].cell;
        for (uint32_t i = starting[tick]; i; i = next[i])
            back->slots.items[i].cell = free_count ? free_cells[--free_count] : back->cell_count++;
    }
}

void keel_opt_share_slots(keel_opt *o)
{
    opt_back_end *back = o->back;
    back->cell_count = 0;
    if (back->slots.count == 1)
        return;
    touch_steps(back);
    for (uint32_t b = 1; b < back->stubs; b++)
        if (opt_block_at(o, b)->is_reentered || opt_is(o, opt_block_at(o, b)->head)->op == OPT_PHI)
            touch_join(o, b);

    assign_cells(o);
}
