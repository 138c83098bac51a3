/* Finds the loops, and solves for the names that are live at each end of each segment.
 *
 * Code outside loops is visited once. An outermost loop is repeated until it settles, and each
 * round carries the answer through one more level of its nest. To stay linear, a deeper nest is
 * given the safe answer that everything is live. */
#include "lower/flow.h"

enum {
    MAX_ROUNDS = 10
};

typedef struct analysis {
    keel_flow *flow;
    const keel_fn *fn;
    keel_segment *segment; /* the last that has been visited, going backwards */
    keel_live live;        /* at its start */
    keel_live wanted;
    uint32_t loop;
} analysis;

void keel_flow_release(keel_flow *flow, const keel_allocator *allocator)
{
    keel_release(allocator, flow->nodes.items);
    keel_release(allocator, flow->loops.items);
}

/* ---- Loops ---- */

KEEL_INLINE void note_jump(analysis *a, const keel_segment *from, uint32_t block)
{
    const keel_segment *segments = a->fn->segments.items;
    const keel_block_info *info = &a->fn->blocks.items[block];
    keel_node *node = &a->flow->nodes.items[block];
    if (KEEL_LIKELY(segments + info->loop_end != from + 1) || node->loop)
        return;
    node->loop = a->flow->loops.count++;
    a->flow->loops.items[node->loop] =
        (keel_loop){.first = segments + info->segment, .last = from, .outer = a->loop};
    a->loop = node->loop;
}

/* Adds the segment to the innermost loop, and leaves each loop whose start has been reached. One
 * that overlaps another lasts as long as that does. */
KEEL_INLINE void note_member(analysis *a, const keel_segment *segment)
{
    keel_loop *loop = &a->flow->loops.items[a->loop];
    loop->touches |= segment->reads | (segment->writes & KEEL_TRACKED);
    loop->writes |= segment->writes;
    loop->calls |= segment->calls;
    while (KEEL_UNLIKELY(loop->first >= segment) && a->loop) {
        const keel_loop *inner = loop;
        a->loop = inner->outer;
        loop = &a->flow->loops.items[a->loop];
        loop->touches |= inner->touches;
        loop->writes |= inner->writes;
        loop->calls |= inner->calls;
        loop->has_inner = true;
    }
}

/* Lists them by their ends, last first, so each nest's are together. */
static void find_loops(analysis *a)
{
    for (const keel_segment *segment = a->segment; segment-- != a->fn->segments.items;) {
        note_jump(a, segment, segment->target);
        if (KEEL_UNLIKELY(segment->cases != KEEL_NO_CASES)) {
            const uint32_t *list = a->fn->lists.items + segment->cases;
            for (uint32_t i = 0; i <= list[0]; i++)
                note_jump(a, segment, list[1 + i]);
        }
        note_member(a, segment);
    }
}

/* ---- Liveness ---- */

/* Visits the segments back to `first`. */
static void sweep(analysis *a, const keel_segment *first)
{
    keel_node *nodes = a->flow->nodes.items;
    keel_live live = a->live;
    keel_live wanted = a->wanted;
    keel_segment *segment = a->segment;
    while (segment > first) {
        segment--;
        const keel_live falls = 0 - (keel_live)segment->falls_through;
        live = (live & falls) | nodes[segment->target].live_in;
        wanted = (wanted & falls) | nodes[segment->target].wanted;
        if (KEEL_UNLIKELY(segment->cases != KEEL_NO_CASES)) {
            const uint32_t *list = a->fn->lists.items + segment->cases;
            for (uint32_t i = 0; i <= list[0]; i++) {
                live |= nodes[list[1 + i]].live_in;
                wanted |= nodes[list[1 + i]].wanted;
            }
        }
        segment->live_out = live;
        segment->live_in = live = segment->reads | (live & ~segment->writes);
        wanted =
            segment->early_reads | (wanted & ~segment->writes & ((keel_live)segment->calls - 1));

        /* Node 0 stands for no block, and stays empty. */
        nodes[segment->block].live_in = live;
        nodes[segment->block].wanted = wanted;
        nodes[0].live_in = nodes[0].wanted = 0;
    }
    a->live = live;
    a->wanted = wanted;
    a->segment = segment;
}

/* Whether the start of any of the loops has changed since this was last asked. */
static bool has_news(const analysis *a, keel_loop *loop, const keel_loop *end)
{
    keel_live news = 0;
    for (; loop != end; loop++) {
        const keel_node *node = &a->flow->nodes.items[loop->first->block];
        news |= (node->live_in ^ loop->known_live) | (node->wanted ^ loop->known_wanted);
        loop->known_live = node->live_in;
        loop->known_wanted = node->wanted;
    }
    return news != 0;
}

/* Makes the start of each of the loops read everything. */
static void give_up(const analysis *a, const keel_loop *loop, const keel_loop *end)
{
    for (; loop != end; loop++) {
        keel_segment *first = a->fn->segments.items + (loop->first - a->fn->segments.items);
        first->reads = KEEL_BIT(a->fn->tracked_count) - 1;
        a->flow->nodes.items[first->block].live_in = first->reads;
    }
}

/* Solves the nest of `outermost`, and returns the loop after it in the list. */
static keel_loop *solve_nest(analysis *a, keel_loop *outermost)
{
    const keel_segment *first = outermost->first;
    keel_loop *end = outermost + 1;
    for (; end != a->flow->loops.items + a->flow->loops.count && end->outer; end++)
        first = end->first < first ? end->first : first;

    sweep(a, outermost->last + 1);
    const analysis outside = *a;
    sweep(a, first);
    for (uint32_t round = 1; round <= MAX_ROUNDS && has_news(a, outermost, end); round++) {
        if (round == MAX_ROUNDS)
            give_up(a, outermost, end);
        *a = outside;
        sweep(a, first);
    }
    return end;
}

bool keel_flow_analyse(keel_flow *flow, keel_fn *fn)
{
    flow->loops.count = 0;
    if (!KEEL_RESERVE(fn->allocator, flow->nodes, fn->blocks.count) ||
        !KEEL_RESERVE(fn->allocator, flow->loops, fn->blocks.count))
        return false;
    memset(flow->nodes.items, 0, fn->blocks.count * sizeof *flow->nodes.items);
    analysis a = {.flow = flow, .fn = fn, .segment = fn->segments.items + fn->segments.count};
    flow->loops.items[flow->loops.count++] =
        (keel_loop){.first = fn->segments.items, .last = a.segment};

    if (fn->has_loops)
        find_loops(&a);
    for (keel_loop *loop = flow->loops.items + 1; loop != flow->loops.items + flow->loops.count;)
        loop = solve_nest(&a, loop);
    sweep(&a, fn->segments.items);
    flow->loops.items[0].touches = 0;
    return true;
}
