/* Finds what is live on entry to each block: first the variables, and later the values. */
#ifndef KEEL_OPT_LIVE_H
#define KEEL_OPT_LIVE_H

#include "opt/graph.h"

/* Returns the end of an empty list, which has room for `most` mentions. */
KEEL_INLINE opt_mention *opt_start_mentions(keel_opt *o, uint64_t most)
{
    o->mentions = OPT_TAKE_RAW(o, opt_mention, most + 2);
    o->mentions[0] = (opt_mention){.block = UINT32_MAX};
    return o->mentions + 1;
}

/* The block defines the item, or else uses it. Returns the list's new end. */
KEEL_INLINE opt_mention *opt_mention_if(bool matters, opt_mention *end, uint32_t item,
                                        uint32_t block, bool defines)
{
    *end = (opt_mention){block, item << 1 | defines};
    return end + matters;
}

KEEL_INLINE bool opt_defines(const opt_mention *mention)
{
    return mention->link & 1U;
}

KEEL_INLINE uint32_t opt_next_mention(const opt_mention *mention)
{
    return mention->link >> 1;
}

/* Items are numbered below `count`. Gives each block its range of o->live, and returns the length
 * of that. Each item's mentions are left linked in order, from o->first_mentions to mention 0. If
 * the items `are_values`, their definitions need no mentions. */
uint32_t keel_opt_find_live(keel_opt *o, uint32_t count, const opt_mention *end, bool are_values);

#endif
