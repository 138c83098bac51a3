/* Solves for the names that are live at each end of each segment.
 *
 * Code outside loops is visited once. An outermost loop is repeated until it settles, and each
 * round carries the answer through one more level of its nest. To stay linear, a deeper nest is
 * given the safe answer that everything is live. */
#include "lower/flow.h"

enum {
    MAX_ROUNDS = 10
};

typedef struct sets {
    keel_live live;
    keel_live wanted;
} sets;

/* From what holds after the segment in the order of the code, to what holds before it. */
KEEL_INLINE sets pass_through(keel_segment *segment, sets s, const keel_node *nodes,
                              const keel_fn *fn)
{
    /* Node 0 stands for no block, and stays empty. */
    const keel_live falls = 0 - (keel_live)segment->falls_through;
    s.live = (s.live & falls) | nodes[segment->target].live_in;
    s.wanted = (s.wanted & falls) | nodes[segment->target].wanted;
    if (KEEL_UNLIKELY(segment->cases != KEEL_ABSENT)) {
        const uint32_t *list = fn->lists.items + segment->cases;
        for (uint32_t i = 0; i <= list[0]; i++) {
            s.live |= nodes[list[1 + i]].live_in;
            s.wanted |= nodes[list[1 + i]].wanted;
        }
    }
    segment->live_out = s.live;
    s.live = (segment->reads & KEEL_TRACKED) | (s.live & ~segment->writes);
    s.wanted = (segment->early_reads & KEEL_TRACKED) | (s.wanted & ~segment->early_ends);
    segment->live_in = s.live;
    return s;
}

/* Visits the segments from `segment` back to the one that ends at `position` or before. */
static keel_segment *sweep(keel_flow *flow, const keel_fn *fn, keel_segment *segment, sets *carried,
                           uint32_t position)
{
    keel_node *nodes = flow->nodes.items;
    keel_node unused;
    sets s = *carried;
    for (; segment->end > position; segment++) {
        s = pass_through(segment, s, nodes, fn);
        keel_node *node = segment->block ? &nodes[segment->block] : &unused;
        node->live_in = s.live;
        node->wanted = s.wanted;
    }
    *carried = s;
    return segment;
}

/* Whether any of the loops' starts has changed since this was last asked. */
static bool has_news(keel_flow *flow, uint32_t first, uint32_t end)
{
    keel_live news = 0;
    for (uint32_t i = first; i < end; i++) {
        keel_loop *loop = &flow->loops.items[i];
        const keel_node *node = &flow->nodes.items[loop->block];
        news |= (node->live_in ^ loop->known_live) | (node->wanted ^ loop->known_wanted);
        loop->known_live = node->live_in;
        loop->known_wanted = node->wanted;
    }
    return news != 0;
}

/* Everything is read at the start of each of the loops. */
static void give_up(keel_flow *flow, keel_segment *segment, const keel_segment *end)
{
    const keel_live everything = KEEL_BIT(flow->tracked_count) - 1;
    for (; segment != end; segment++)
        if (flow->nodes.items[segment->block].loop)
            flow->nodes.items[segment->block].live_in = segment->reads = everything;
}

void keel_flow_solve(keel_flow *flow, const keel_fn *fn)
{
    const keel_loop *loops = flow->loops.items;
    keel_segment *segment = flow->segments.items;
    segment[flow->segments.count].end = 0;
    sets after = {0, 0};

    /* Loops are listed by their ends, last first, and each nest's together. */
    for (uint32_t first = 1, end = 1; first < flow->loops.count; first = end) {
        uint32_t start = KEEL_NEVER;
        do {
            const uint32_t position = flow->nodes.items[loops[end].block].position;
            start = position < start ? position : start;
        } while (++end < flow->loops.count && loops[end].outer);

        keel_segment *const last = sweep(flow, fn, segment, &after, loops[first].end + 2);
        const sets outside = after;
        segment = sweep(flow, fn, last, &after, start);
        for (uint32_t round = 1; round <= MAX_ROUNDS && has_news(flow, first, end); round++) {
            if (round == MAX_ROUNDS)
                give_up(flow, last, segment);
            after = outside;
            sweep(flow, fn, last, &after, start);
        }
    }
    sweep(flow, fn, segment, &after, 0);
}
