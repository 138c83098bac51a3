/* Spreads liveness back from the uses to the definitions, for a word's worth of items at a time.
 * Items that are numbered close together are mostly live close together, so each word visits few
 * blocks. */
#include "opt/live.h"

typedef struct masks {
    uint64_t defined;
    uint64_t live;
} masks;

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
                opt_widen(&again, edge->from);
        }
    }
    opt_spend(o, work / 4);
    return again;
}

/* Returns the blocks that mention any of the word's items. */
static opt_range mark(const keel_opt *o, masks *by_block, const uint32_t *items, opt_range word,
                      bool are_values)
{
    const opt_mention *mentions = o->mentions;
    opt_range all = {UINT32_MAX, 0};
    OPT_EACH(k, word) {
        const uint64_t bit = KEEL_BIT(k % 64);
        if (are_values) {
            by_block[opt_at(o, items[k])->block].defined |= bit;
            opt_widen(&all, opt_at(o, items[k])->block);
        }
        for (uint32_t i = o->first_mentions[items[k]]; i; i = opt_next_mention(&mentions[i])) {
            masks *block = &by_block[mentions[i].block];
            block->defined |= KEEL_CHOOSE(opt_defines(&mentions[i]), bit, 0);
            block->live |= bit & ~block->defined;
            opt_widen(&all, mentions[i].block);
        }
    }
    return all;
}

static void explore(keel_opt *o, masks *by_block, opt_range all, uint32_t first)
{
    for (opt_range range = all; range.end;) {
        const opt_range again = sweep(o, by_block, &range);
        opt_widen(&all, range.first);
        opt_widen(&all, range.end - 1);
        range = again;
    }
    OPT_RESERVE(o, o->found, opt_size(all));
    uint64_t work = 0;
    OPT_EACH(b, all) {
        const uint32_t count = keel_count_bits(by_block[b].live);
        o->found.items[o->found.count] = (opt_live){by_block[b].live, first, b};
        o->found.count += count != 0;
        opt_block_at(o, b)->live.end += count;
        work += (uint64_t)count * (opt_block_at(o, b)->in_count + !b);
        by_block[b] = (masks){0};
    }
    opt_spend(o, work);
}

/* Links the mentions, and lists the items that have any. Returns how many do. */
static uint32_t link_mentions(keel_opt *o, uint32_t count, const opt_mention *end, uint32_t *items)
{
    uint32_t *first = o->first_mentions = OPT_TAKE(o, uint32_t, count);
    opt_mention *mentions = o->mentions;
    for (uint32_t i = (uint32_t)(end - mentions); --i;) {
        const uint32_t item = mentions[i].link >> 1;
        mentions[i].link = first[item] << 1 | opt_defines(&mentions[i]);
        first[item] = i;
    }
    uint32_t item_count = 0;
    for (uint32_t item = 1; item < count; item++) {
        items[item_count] = item;
        item_count += first[item] != 0;
    }
    return item_count;
}

uint32_t keel_opt_find_live(keel_opt *o, uint32_t count, const opt_mention *end, bool are_values)
{
    masks *by_block = OPT_TAKE(o, masks, o->blocks.count);
    uint32_t *items = OPT_TAKE_RAW(o, uint32_t, count + 1);
    const uint32_t item_count = link_mentions(o, count, end, items);
    for (uint32_t b = 0; b < o->blocks.count; b++)
        opt_block_at(o, b)->live = (opt_range){0};
    o->found.count = 0;
    for (uint32_t first = 0; first < item_count; first += 64) {
        const opt_range word = {first, item_count - first < 64 ? item_count : first + 64};
        explore(o, by_block, mark(o, by_block, items, word, are_values), first);
    }

    uint32_t total = 0;
    for (uint32_t b = 0; b < o->blocks.count; b++) {
        opt_range *live = &opt_block_at(o, b)->live;
        const uint32_t size = live->end;
        *live = (opt_range){total, total};
        total += size;
    }
    o->live = OPT_TAKE_RAW(o, uint32_t, total);
    for (uint32_t i = 0; i < o->found.count; i++) {
        const opt_live *found = &o->found.items[i];
        uint32_t *next = o->live + opt_block_at(o, found->block)->live.end;
        KEEL_EACH_BIT(bit, found->bits)
            *next++ = items[found->first + bit];
        opt_block_at(o, found->block)->live.end = (uint32_t)(next - o->live);
    }
    return total;
}
