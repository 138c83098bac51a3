/* Walks back from each item's uses to its definitions, so the work is the size of the answer. */
#include "opt/live.h"

/* By block: the last item that it defines, and the last that is live in it. */
typedef struct marks {
    uint32_t defined;
    uint32_t live;
} marks;

void keel_opt_start_mentions(keel_opt *o, uint32_t count)
{
    o->first_mentions = OPT_TAKE(o, uint32_t, count);
    o->mentions.count = 0;
    OPT_PUSH(o, o->mentions, (opt_mention){.block = UINT32_MAX});
}

/* Needs room. */
KEEL_INLINE void reach(keel_opt *o, marks *by_block, uint32_t item, uint32_t block)
{
    o->found.items[o->found.count] = (opt_live){item, block};
    o->found.count += by_block[block].live != item;
    by_block[block].live = item;
}

static void explore(keel_opt *o, marks *by_block, uint32_t item)
{
    OPT_RESERVE(o, o->found, o->blocks.count + 1);
    uint32_t next = o->found.count;
    for (uint32_t i = o->first_mentions[item]; i; i = o->mentions.items[i].next) {
        const opt_mention *mention = &o->mentions.items[i];
        if (mention->defines)
            by_block[mention->block].defined = item;
        else
            reach(o, by_block, item, mention->block);
    }
    uint64_t work = 0;
    for (; next < o->found.count; next++) {
        opt_block *block = opt_block_at(o, o->found.items[next].block);
        block->live.end++;
        work += block->in_count;
        OPT_EACH_IN(o, edge, block)
        if (by_block[edge->from].defined != item)
            reach(o, by_block, item, edge->from);
    }
    opt_spend(o, work);
}

uint32_t keel_opt_find_live(keel_opt *o, uint32_t count)
{
    marks *by_block = OPT_TAKE(o, marks, o->blocks.count);
    for (uint32_t b = 0; b < o->blocks.count; b++)
        opt_block_at(o, b)->live = (opt_range){0};
    o->found.count = 0;
    for (uint32_t item = 1; item < count; item++)
        if (o->first_mentions[item])
            explore(o, by_block, item);

    for (uint32_t b = 0, first = 0; b < o->blocks.count; b++) {
        opt_range *live = &opt_block_at(o, b)->live;
        const uint32_t size = live->end;
        *live = (opt_range){first, first};
        first += size;
    }
    o->live = OPT_TAKE(o, uint32_t, o->found.count);
    for (uint32_t i = 0; i < o->found.count; i++)
        o->live[opt_block_at(o, o->found.items[i].block)->live.end++] = o->found.items[i].item;
    return o->found.count;
}
