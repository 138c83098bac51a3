/* Guesses which way each branch goes, and from that how often each block runs. */
#include "opt/graph.h"

enum {
    EVEN = 1 << 12, /* the weight of an edge of which nothing is known */
    TRIPS = 8,      /* round each loop */
};

#define ENTRY_FREQUENCY (UINT64_C(1) << 20)
#define MOST_FREQUENCY (UINT64_C(1) << 38) /* so that sums of many, times a chance, still fit */

static const keel_insn *last_insn(const keel_opt *o, const opt_block *block)
{
    return &o->fn->insns.items[block->insns.end ? block->insns.end - 1 : 0];
}

/* A block is cold if it can only end in a trap, or be reached through cold ones. */
static void find_cold_blocks(keel_opt *o)
{
    for (uint32_t b = o->blocks.count; --b;) {
        opt_block *block = opt_block_at(o, b);
        bool is_doomed = opt_size(block->edges) || last_insn(o, block)->op == KEEL_INSN_TRAP;
        OPT_EACH_OUT(o, edge, block)
            is_doomed &= edge->to > b && opt_block_at(o, edge->to)->is_cold;
        block->is_cold |= is_doomed;
    }
    for (uint32_t b = 1; b < o->blocks.count; b++) {
        opt_block *block = opt_block_at(o, b);
        bool is_behind_cold = true;
        OPT_EACH_IN(o, edge, block)
            is_behind_cold &= edge->from >= b || opt_block_at(o, edge->from)->is_cold;
        block->is_cold |= is_behind_cold;
    }
}

static void sum_effects(keel_opt *o)
{
    for (uint32_t b = 0; b < o->blocks.count; b++) {
        opt_block *block = opt_block_at(o, b);
        if ((block->effects & OPT_CALLS) && !block->is_cold)
            block->effects |= OPT_CALLS_WARMLY;
        opt_loop_of(o, b)->effects |= block->effects;
    }
    for (uint32_t i = o->loops.count; --i;)
        o->loops.items[o->loops.items[i].outer].effects |= o->loops.items[i].effects;
}

/* By where the edge leads: out of a loop, a call and an early return are each less likely. */
static uint32_t weight_by_target(const keel_opt *o, const opt_edge *edge)
{
    const opt_block *to = opt_block_at(o, edge->to);
    const bool is_aside =
        (to->in_count == 1) & (edge->to > edge->from) &
        (((to->effects & OPT_CALLS) != 0) | (last_insn(o, to)->op == KEEL_INSN_RET));
    return KEEL_CHOOSE(
        to->is_cold, 1,
        KEEL_CHOOSE(opt_leaves_loop(o, edge), EVEN / (2 * TRIPS), (uint32_t)EVEN >> is_aside));
}

/* Two numbers are seldom equal, and one is seldom negative. */
static void weigh_by_test(const keel_opt *o, const keel_insn *branch, opt_edge *taken)
{
    const keel_name_info *second = &o->fn->names.items[branch->in[1]];
    const uint32_t is_zero = (second->kind == KEEL_NAME_CONSTANT) & !second->bits;
    const keel_cond cond = (keel_cond)branch->detail;
    const uint32_t seldom = 1U << KEEL_EQ | is_zero << KEEL_LT | is_zero << KEEL_LE;
    const uint32_t mostly = 1U << KEEL_NE | is_zero << KEEL_GE | is_zero << KEEL_GT;
    taken[0].weight += keel_has_bit(mostly, cond) * taken[0].weight / 2;
    taken[1].weight += keel_has_bit(seldom, cond) * taken[1].weight / 2;
    if (cond >= KEEL_COND_COUNT)
        taken[keel_cond_fits(cond)].weight = 1;
}

void keel_opt_guess_branches(keel_opt *o)
{
    if (o->has_cold_blocks)
        find_cold_blocks(o);
    sum_effects(o);
    for (uint32_t b = 0; b < o->blocks.count; b++) {
        const opt_block *block = opt_block_at(o, b);
        if (opt_size(block->edges) < 2)
            continue;
        OPT_EACH_OUT(o, edge, block)
            edge->weight = weight_by_target(o, edge);
        if (last_insn(o, block)->op == KEEL_INSN_BRANCH)
            weigh_by_test(o, last_insn(o, block), &o->edges.items[block->edges.first]);
    }
}

/* A loop is left as often as it is entered, so its exits share that out. */
static uint64_t flow_along(const keel_opt *o, const opt_edge *edge)
{
    const opt_loop *loop = opt_loop_of(o, edge->from);
    if (edge->to < loop->end || opt_block_at(o, edge->to)->is_cold)
        return edge->frequency;
    const uint64_t share = (edge->frequency << OPT_LOG_CERTAIN) / loop->exit_flow;
    return (opt_block_at(o, loop->header - 1)->frequency * share >> OPT_LOG_CERTAIN) + 1;
}

static uint64_t frequency_of(const keel_opt *o, uint32_t b)
{
    uint64_t sum = b ? 0 : ENTRY_FREQUENCY;
    OPT_EACH_IN(o, edge, opt_block_at(o, b))
        if (edge->from < b)
            sum += edge->frequency = flow_along(o, edge);
    if (opt_is_header(o, b))
        sum *= TRIPS;
    return sum < MOST_FREQUENCY ? sum : MOST_FREQUENCY;
}

static void share_out(const keel_opt *o, const opt_block *block)
{
    uint64_t total = 0;
    OPT_EACH_OUT(o, edge, block)
        total += edge->weight;
    OPT_EACH_OUT(o, edge, block) {
        edge->chance = (uint32_t)(((uint64_t)edge->weight << OPT_LOG_CERTAIN) / total);
        edge->frequency = (block->frequency * edge->chance >> OPT_LOG_CERTAIN) + 1;
        if (opt_leaves_loop(o, edge))
            opt_loop_of(o, edge->from)->exit_flow += edge->frequency;
    }
}

void keel_opt_spread_frequencies(keel_opt *o)
{
    for (uint32_t b = 0; b < o->blocks.count; b++) {
        opt_block *block = opt_block_at(o, b);
        if (!block->is_reached)
            continue;
        block->frequency = frequency_of(o, b);
        share_out(o, block);
        if (block->effects & OPT_CALLS)
            opt_loop_of(o, b)->call_flow += block->frequency;
    }
    for (uint32_t i = o->loops.count; --i;)
        o->loops.items[o->loops.items[i].outer].call_flow += o->loops.items[i].call_flow;
}
