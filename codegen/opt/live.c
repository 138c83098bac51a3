/* Spreads liveness back from the uses to the definitions, for a word's worth of items at a time.
 * Items that are numbered close together are mostly live close together, so each word visits few
 * blocks. */
#include "opt/live.h"

typedef struct masks {
    uint64_t defined;
    uint64_t live;
} masks;

void keel_opt_start_mentions(keel_opt *o, uint32_t count, uint64_t most)
{
    o->first_mentions = OPT_TAKE(o, uint32_t, count);
    o->mentions = OPT_TAKE_RAW(o, opt_mention, most + 2);
    o->mentions[0] = (opt_mention){.block = UINT32_MAX};
    o->mention_count = 1;
}

KEEL_INLINE void widen(opt_range *range, uint32_t block)
{
    range->first = block < range->first ? block : range->first;
    range->end = block >= range->end ? block + 1 : range->end;
}

/* Goes down the range, and on while there is news. Returns the range to go down next. */
static opt_range sweep(keel_opt *o, masks *by_block, opt_range *range)
{
    opt_range again = {UINT32_MAX, 0};
    uint64_t work = 0;
    for (uint32_t b = range->end; b-- > range->first;) {
        const uint64_t live = by_block[b].live;
        work += 1 + opt_block_at(o, b)->in_count;
        OPT_EACH_IN(o, edge, opt_block_at(o, b)) {
            masks *from = &by_block[edge->from];
            const uint64_t news = live & ~(from->defined | from->live);
            from->live |= news;
            range->first = KEEL_CHOOSE(news && edge->from < range->first, edge->from, range->first);
            if (KEEL_UNLIKELY(edge->from > b) && news)
                widen(&again, edge->from);
        }
    }
    opt_spend(o, work / 4);
    return again;
}

static void explore(keel_opt *o, masks *by_block, const uint32_t *items, opt_range word)
{
    opt_range all = {UINT32_MAX, 0};
    OPT_EACH(k, word)
        for (uint32_t i = o->first_mentions[items[k]]; i; i = o->mentions[i].next) {
            const opt_mention *mention = &o->mentions[i];
            by_block[mention->block].defined |= (uint64_t)mention->defines << k % 64;
            by_block[mention->block].live |= (uint64_t)!mention->defines << k % 64;
            widen(&all, mention->block);
        }
    for (opt_range range = all; range.end;) {
        const opt_range again = sweep(o, by_block, &range);
        widen(&all, range.first);
        widen(&all, range.end - 1);
        range = again;
    }
    OPT_RESERVE(o, o->found, opt_size(all));
    uint64_t work = 0;
    OPT_EACH(b, all) {
        const uint32_t count = keel_count_bits(by_block[b].live);
        o->found.items[o->found.count] = (opt_live){by_block[b].live, word.first, b};
        o->found.count += count != 0;
        opt_block_at(o, b)->live.end += count;
        work += (uint64_t)count * (opt_block_at(o, b)->in_count + !b);
        by_block[b] = (masks){0};
    }
    opt_spend(o, work);
}

uint32_t keel_opt_find_live(keel_opt *o, uint32_t count)
{
    masks *by_block = OPT_TAKE(o, masks, o->blocks.count);
    uint32_t *items = OPT_TAKE_RAW(o, uint32_t, count + 1);
    uint32_t item_count = 0;
    for (uint32_t item = 1; item < count; item++) {
        items[item_count] = item;
        item_count += o->first_mentions[item] != 0;
    }
    for (uint32_t b = 0; b < o->blocks.count; b++)
        opt_block_at(o, b)->live = (opt_range){0};
    o->found.count = 0;
    for (uint32_t first = 0; first < item_count; first += 64)
        explore(o, by_block, items,
                (opt_range){first, item_count - first < 64 ? item_count : first + 64});

    uint32_t total = 0;
    for (uint32_t b = 0; b < o->blocks.count; b++) {
        opt_range *live = &opt_block_at(o, b)->live;
        const uint32_t size = live->end;
        *live = (opt_range){total, total};
        total += size;
    }
    o->live = OPT_TAKE_RAW(o, uint32_t, total);
    for (const opt_live *found = o->found.items; found != o->found.items + o->found.count;
         found++) {
        uint32_t *next = o->live + opt_block_at(o, found->block)->live.end;
        KEEL_EACH_BIT(bit, found->bits)
            *next++ = items[found->first + bit];
        opt_block_at(o, found->block)->live.end = (uint32_t)(next - o->live);
    }
    return total;
}
