/* Finds what is live on entry to each block: first the variables, and later the values. */
#ifndef KEEL_OPT_LIVE_H
#define KEEL_OPT_LIVE_H

#include "opt/graph.h"

/* Items are numbered below `count`, and there will be no more mentions than `most`. */
void keel_opt_start_mentions(keel_opt *o, uint32_t count, uint64_t most);

/* The block defines the item, or else uses it before it defines it. An item's mentions are linked
 * from the last to be made. */
KEEL_INLINE void opt_mention_if(keel_opt *o, bool is_news, uint32_t item, uint32_t block,
                                bool defines)
{
    const uint32_t last = o->first_mentions[item];
    const uint32_t count = o->mention_count;
    o->first_mentions[item] = KEEL_CHOOSE(is_news, count, last);
    o->mention_count = count + is_news;
    o->mentions[count] = (opt_mention){block, last, defines};
}

/* The item's last mention, which is in no block if it has none. */
KEEL_INLINE const opt_mention *opt_last_mention(const keel_opt *o, uint32_t item)
{
    return &o->mentions[o->first_mentions[item]];
}

/* Gives each block its range of o->live, whose items ascend. Returns the length of that. */
uint32_t keel_opt_find_live(keel_opt *o, uint32_t count);

#endif
