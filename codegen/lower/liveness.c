/* Solves for the names that are live at each end of each segment. */
#include "lower/flow.h"

/* Each round carries the answer through one more level of loops. To stay linear, deeper nests are
 * given the safe answer that everything is live. */
enum {
    MAX_ROUNDS = 10
};

/* Returns whether the start of a loop gained anything, as its jumps back must then hear of it. */
static bool propagate(keel_flow *flow, const keel_fn *fn)
{
    keel_node *nodes = flow->nodes.items;
    keel_live live = 0;
    keel_live wanted = 0;
    keel_live news = 0;
    keel_segment *segment = flow->segments.items;
    for (const keel_segment *end = segment + flow->segments.count; segment != end; segment++) {
        const keel_live falls = 0 - (keel_live)segment->falls_through;
        live = (live & falls) | nodes[segment->target].live_in;
        wanted = (wanted & falls) | nodes[segment->target].wanted;
        if (KEEL_UNLIKELY(segment->cases != KEEL_ABSENT)) {
            const uint32_t *list = fn->lists.items + segment->cases;
            for (uint32_t i = 0; i <= list[0]; i++) {
                live |= nodes[list[1 + i]].live_in;
                wanted |= nodes[list[1 + i]].wanted;
            }
        }
        segment->live_out = live;
        live = (segment->reads | (live & ~segment->writes)) & KEEL_TRACKED;
        wanted &= ~segment->writes & ((keel_live)segment->calls - 1);
        wanted = (segment->early_reads | wanted) & KEEL_TRACKED;

        /* Node 0 stands for no block, and stays empty. */
        keel_node *node = &nodes[segment->block];
        live |= node->live_in;
        news |=
            ((live ^ node->live_in) | (wanted ^ node->wanted)) & (0 - (keel_live)(node->loop != 0));
        const keel_live is_block = 0 - (keel_live)(segment->block != 0);
        node->live_in = live & is_block;
        node->wanted = wanted & is_block;
        segment->live_in = live;
    }
    return news != 0;
}

void keel_flow_solve(keel_flow *flow, const keel_fn *fn)
{
    for (uint32_t round = 0; round < MAX_ROUNDS; round++)
        if (!propagate(flow, fn))
            return;
    for (uint32_t loop = 1; loop < flow->loops.count; loop++)
        flow->nodes.items[flow->loops.items[loop].block].live_in =
            KEEL_BIT(flow->tracked_count) - 1;
    propagate(flow, fn);
}
