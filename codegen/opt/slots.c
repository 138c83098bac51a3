/* Lets slots whose lives do not overlap share a cell of the frame. A life is one range of steps. */
#include "opt/back_end.h"

/* A life's `end` is 0 until it is touched. */
static void touch(const keel_opt *o, uint32_t slot, uint32_t first, uint32_t last)
{
    opt_range *life = &o->back->slots.items[slot].life;
    life->first = life->end && life->first < first ? life->first : first;
    life->end = life->end > last ? life->end : last + 1;
}

/* What is live on entry to a block is live from its start, and to the end of each block that leads
 * there. A phi's slot may be written on any of those edges. */
static void touch_entry(const keel_opt *o, uint32_t b)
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
    OPT_EACH(i, block->live)
        touch(o, opt_slot_of(o, o->live[i]), start, latest);
    OPT_EACH_PHI(o, phi, block)
        touch(o, opt_slot_of(o, phi), earliest, latest);
}

void keel_opt_share_slots(keel_opt *o)
{
    opt_back_end *back = o->back;
    back->cell_count = 0;
    if (back->slots.count == 1)
        return;
    for (uint32_t i = 0; i < back->steps.count; i++)
        if (back->steps.items[i].kind != OPT_PASS)
            touch(o, back->steps.items[i].place, i, i);
    for (uint32_t b = 1; b < back->stubs; b++)
        if (opt_block_at(o, b)->is_reached)
            touch_entry(o, b);

    /* Lists of the slots that start and that end at each step, and of the cells that are free. */
    const uint32_t times = back->steps.count + 2;
    uint32_t *starting = OPT_TAKE(o, uint32_t, 2 * (uint64_t)times);
    uint32_t *ending = starting + times;
    uint32_t *next = OPT_TAKE(o, uint32_t, 3 * (uint64_t)back->slots.count);
    uint32_t *next_ending = next + back->slots.count;
    uint32_t *free_cells = next_ending + back->slots.count;
    uint32_t free_count = 0;
    for (uint32_t i = 1; i < back->slots.count; i++) {
        const opt_slot *slot = &back->slots.items[i];
        if (slot->is_param)
            continue;
        next[i] = starting[slot->life.first];
        next_ending[i] = ending[slot->life.end];
        starting[slot->life.first] = ending[slot->life.end] = i;
    }
    for (uint32_t time = 0; time < times; time++) {
        for (uint32_t i = ending[time]; i; i = next_ending[i])
            free_cells[free_count++] = back->slots.items[i].cell;
        for (uint32_t i = starting[time]; i; i = next[i])
            back->slots.items[i].cell = free_count ? free_cells[--free_count] : back->cell_count++;
    }
}
