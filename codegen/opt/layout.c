/* Puts the blocks in the order of their code, with the cold ones last.
 *
 * Control falls to the likeliest block that is ready. A jump to a short block that ends in a branch
 * or a return is replaced by a copy of that, which also moves a loop's test to its end. */
#include "opt/back_end.h"

enum {
    MOST_REPEATED_STEPS = 6
};

typedef struct planner {
    keel_opt *o;
    uint32_t next_in_order; /* the first warm block that has no place, stubs apart */
    uint32_t *waiting;      /* stubs that lead to a block which has its place */
    uint32_t waiting_count;
} planner;

static bool is_stub(const keel_opt *o, uint32_t b)
{
    return b >= o->back->stubs;
}

static bool needs_place(const keel_opt *o, uint32_t b)
{
    const opt_stage *stage = opt_stage_of(o, b);
    return opt_block_at(o, b)->is_reached && stage->forward == b && !stage->place;
}

static bool needs_warm_place(const keel_opt *o, uint32_t b)
{
    return needs_place(o, b) && !opt_block_at(o, b)->is_cold;
}

static void skip_empty_blocks(const keel_opt *o)
{
    for (uint32_t b = o->blocks.count; b--;) {
        const opt_block *block = opt_block_at(o, b);
        opt_stage *stage = opt_stage_of(o, b);
        stage->forward = stage->repeats = b;
        if (!block->is_reached || opt_size(stage->steps) || block->is_reentered)
            continue;
        const uint32_t to = o->edges.items[block->edges.first].to;
        stage->forward = to > b ? opt_stage_of(o, to)->forward : to;
    }
}

static void give_place(planner *p, uint32_t b)
{
    keel_opt *o = p->o;
    o->back->layout[o->back->layout_count++] = b;
    opt_stage_of(o, b)->place = o->back->layout_count;
    while (p->next_in_order < o->back->stubs && !needs_warm_place(o, p->next_in_order))
        p->next_in_order++;
}

static bool is_worth_repeating(const keel_opt *o, uint32_t b)
{
    const opt_range steps = opt_stage_of(o, b)->steps;
    const uint8_t last = opt_is(o, opt_block_at(o, b)->tail)->op;
    if (opt_size(steps) > MOST_REPEATED_STEPS || opt_block_at(o, b)->is_cold ||
        (last != KEEL_INSN_BRANCH && (last != KEEL_INSN_RET || o->back->frame.saved)))
        return false;
    OPT_EACH_NODE(o, id, opt_block_at(o, b))
        if (opt_is(o, id)->op == KEEL_INSN_CALL || opt_is(o, id)->op == KEEL_INSN_SITE)
            return false;
    return true;
}

/* How often a jump is saved if control falls along the edge, when nothing falls to its start. */
static uint64_t saving_of(const keel_opt *o, const opt_edge *edge)
{
    const opt_block *from = opt_block_at(o, edge->from);
    if (is_stub(o, edge->from))
        return edge->frequency;
    if (edge->from <= edge->to || opt_size(from->edges) > 1 || is_worth_repeating(o, edge->to))
        return 0;
    uint64_t most = 0;
    OPT_EACH_IN(o, in, from)
        most = in->frequency > most ? in->frequency : most;
    return edge->frequency > most ? edge->frequency - most : 0;
}

/* A stub to the block, or the end of its loop, goes just before it if that saves more jumps than it
 * makes. */
static void place_with_stub(planner *p, uint32_t b, uint64_t falling)
{
    keel_opt *o = p->o;
    uint32_t best = 0;
    OPT_EACH_IN(o, edge, opt_block_at(o, b)) {
        if (!needs_warm_place(o, edge->from))
            continue;
        if (is_stub(o, edge->from))
            p->waiting[p->waiting_count++] = edge->from;
        const uint64_t saving = saving_of(o, edge);
        best = saving > falling ? edge->from : best;
        falling = saving > falling ? saving : falling;
    }
    if (best)
        give_place(p, best);
    give_place(p, b);
}

/* A loop is finished before control falls out of it. */
static bool is_ready(const planner *p, uint32_t from, uint32_t to)
{
    const uint32_t end = opt_loop_of(p->o, from)->end;
    return to == p->next_in_order ||
           (opt_block_at(p->o, to)->in_count == 1 && (to < end || p->next_in_order >= end));
}

/* The edge to fall along, or NULL. A stub is the last resort. */
static const opt_edge *best_edge(const planner *p, uint32_t from)
{
    const keel_opt *o = p->o;
    const opt_block *block = opt_block_at(o, opt_stage_of(o, from)->repeats);
    const opt_edge *best = NULL;
    uint64_t most = 0;
    if (opt_is(o, block->tail)->op == KEEL_INSN_SWITCH && !opt_is(o, block->tail)->index)
        return NULL;
    OPT_EACH_OUT(o, edge, block) {
        const uint32_t to = opt_target_of(o, edge);
        if (!needs_warm_place(o, to) || (!is_stub(o, to) && !is_ready(p, from, to)))
            continue;
        const uint64_t worth =
            is_stub(o, to) ? 1 : edge->frequency << (1 + (to == p->next_in_order));
        best = worth > most ? edge : best;
        most = worth > most ? worth : most;
    }
    return best;
}

static const opt_edge *way_on(const planner *p, uint32_t b)
{
    const keel_opt *o = p->o;
    const opt_range edges = opt_block_at(o, b)->edges;
    const opt_edge *best = best_edge(p, b);
    if (best || opt_size(edges) != 1)
        return best;
    const uint32_t to = opt_target_of(o, &o->edges.items[edges.first]);
    if (!is_worth_repeating(o, to))
        return NULL;
    opt_stage_of(o, b)->repeats = to;
    return best_edge(p, b);
}

static void place_waiting_stubs(planner *p)
{
    for (uint32_t i = 0; i < p->waiting_count; i++)
        if (needs_place(p->o, p->waiting[i]))
            give_place(p, p->waiting[i]);
    p->waiting_count = 0;
}

/* Where a jump leads back to, in a loop that is small enough for it to matter. */
static void align_loops(const keel_opt *o, uint32_t warm_count)
{
    for (uint32_t i = 0; i < warm_count; i++) {
        const uint32_t b = o->back->layout[i];
        const opt_loop *loop = opt_loop_of(o, b);
        if (!opt_block_at(o, b)->loop || loop->has_inner || (loop->effects & OPT_CALLS_WARMLY))
            continue;
        OPT_EACH_OUT(o, edge, opt_block_at(o, opt_stage_of(o, b)->repeats)) {
            opt_stage *to = opt_stage_of(o, opt_target_of(o, edge));
            to->is_aligned |= to->place && to->place <= i + 1 &&
                              to->place <= opt_stage_of(o, loop->header)->place + 1;
        }
    }
}

void keel_opt_lay_out(keel_opt *o)
{
    opt_back_end *back = o->back;
    back->layout = OPT_TAKE(o, uint32_t, o->blocks.count + 1);
    back->layout_count = 0;
    planner p = {.o = o, .waiting = OPT_TAKE(o, uint32_t, o->blocks.count)};
    skip_empty_blocks(o);
    while (p.next_in_order < back->stubs) {
        uint32_t b = p.next_in_order;
        place_with_stub(&p, b, 0);
        for (const opt_edge *edge; (edge = way_on(&p, b));)
            place_with_stub(&p, b = opt_target_of(o, edge), edge->frequency);
        place_waiting_stubs(&p);
    }
    align_loops(o, back->layout_count);
    for (uint32_t b = 0; b < o->blocks.count; b++)
        if (needs_place(o, b))
            give_place(&p, b);
}
