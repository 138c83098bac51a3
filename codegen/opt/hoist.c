/* Moves work out of loops: before one, if it is the same each time round, and after one, if only
 * the last time counts. */
#include "opt/graph.h"

enum {
    CALL_COST = 4, /* keeping a value over a call, against making it again */
    MOST_ACCESSES = 64,
};

/* The loads and stores of an innermost loop that does nothing else to memory. */
typedef struct survey {
    opt_id accesses[MOST_ACCESSES];
    uint32_t count;
    bool is_complete;
    bool may_trap;
    uint32_t exit_count;
    const opt_edge *exit;
} survey;

uint32_t keel_opt_hoist_from(keel_opt *o, uint32_t block, uint32_t latest, bool may_cross_calls)
{
    const uint64_t frequency = opt_block_at(o, block)->frequency;
    for (const opt_loop *loop = opt_loop_of(o, block); loop->header > latest;
         loop = &o->loops.items[loop->outer]) {
        const uint64_t before = opt_block_at(o, loop->header - 1)->frequency;
        if (((loop->effects & OPT_CALLS) && !may_cross_calls) ||
            before + CALL_COST * loop->call_flow >= frequency ||
            before >= opt_block_at(o, block)->frequency)
            break;
        opt_spend(o, 1);
        block = loop->header - 1;
    }
    return block;
}

static uint32_t latest_operand(const keel_opt *o, const opt_term *is)
{
    uint32_t latest = 0;
    for (uint32_t i = 0; i < is->count; i++)
        if (opt_at(o, is->in[i])->block > latest)
            latest = opt_at(o, is->in[i])->block;
    return latest;
}

/* Whether it can run where it would not have, and do no harm. */
static bool is_harmless(uint8_t op)
{
    if (op >= KEEL_OP_COUNT)
        return op == KEEL_INSN_COMPARE || op == KEEL_INSN_SELECT || op == KEEL_INSN_ADD_SHIFTED ||
               op == KEEL_INSN_FIX_NAN || op == KEEL_INSN_SYMBOL_ADDRESS;
    return op != KEEL_OP_COPY && !opt_is_load(op) && !opt_is_store(op) && !opt_carries(op) &&
           !opt_is_raw_division(op);
}

/* ---- Memory ---- */

static void survey_node(const keel_opt *o, survey *s, opt_id id)
{
    const opt_term *is = opt_is(o, id);
    const bool is_access = opt_is_load(is->op) || opt_is_store(is->op);
    s->may_trap |= is->op == KEEL_INSN_TRAP_IF || (is->flags & KEEL_MEM_MAY_TRAP);
    if (is_access && s->count < MOST_ACCESSES && !(is->flags & KEEL_MEM_VOLATILE))
        s->accesses[s->count++] = id;
    else if (is_access || is->op == KEEL_INSN_FENCE || is->op == KEEL_INSN_ATOMIC)
        s->is_complete = false;
}

static void survey_loop(const keel_opt *o, const opt_loop *loop, survey *s)
{
    s->count = s->exit_count = 0;
    s->may_trap = false;
    s->is_complete = !loop->has_inner && !(loop->effects & OPT_CALLS);
    for (uint32_t b = loop->header; b < loop->end && s->is_complete; b++) {
        const opt_block *block = opt_block_at(o, b);
        OPT_EACH_NODE(o, id, block)
            survey_node(o, s, id);
        OPT_EACH_OUT(o, edge, block)
            if (block->is_reached && opt_leaves_loop(o, edge)) {
                s->exit = edge;
                s->exit_count++;
            }
    }
}

/* Whether no other access of the loop could tell when this one is made. */
static bool is_private(const keel_opt *o, const survey *s, opt_id id)
{
    const opt_term *is = opt_is(o, id);
    for (uint32_t i = 0; i < s->count && s->is_complete; i++) {
        const opt_term *other = opt_is(o, s->accesses[i]);
        if (other != is && (opt_is_store(is->op) || opt_is_store(other->op)) &&
            !keel_opt_are_apart(o, is, other))
            return false;
    }
    return s->is_complete;
}

/* ---- Before the loop ---- */

/* What has come before, in a loop's header. */
typedef enum precedent {
    NOTHING_SHOWS,
    ONLY_STORES,
    ANYTHING,
} precedent;

/* Whether it can go before its loop although it might trap, or be guarded by a trap: it then traps,
 * if at all, just when it would have. */
static bool can_lead(const keel_opt *o, const survey *s, opt_id id, precedent before)
{
    const opt_node *node = opt_at(o, id);
    if (before > (opt_has_effect(&node->is) ? NOTHING_SHOWS : ONLY_STORES) ||
        latest_operand(o, &node->is) >= node->block)
        return false;
    if (!opt_is_load(node->is.op))
        return node->is.op == KEEL_INSN_TRAP_IF || opt_is_raw_division(node->is.op);
    return !(node->is.flags & KEEL_MEM_VOLATILE) &&
           (opt_at(o, node->is.in[3])->block < node->block || is_private(o, s, id));
}

static void hoist_block(keel_opt *o, const survey *s, uint32_t b)
{
    precedent before = opt_is_header(o, b) ? NOTHING_SHOWS : ANYTHING;
    for (opt_id id = opt_block_at(o, b)->head, next; id; id = next) {
        const opt_term *is = opt_is(o, id);
        next = opt_at(o, id)->next;
        uint32_t to = b;
        if (is_harmless(is->op))
            to = keel_opt_hoist_from(o, b, latest_operand(o, is), !opt_sees_refs(is));
        else if (can_lead(o, s, id, before))
            to = keel_opt_hoist_from(o, b, b - 1, !opt_sees_refs(is));
        if (to != b) {
            opt_unlink(o, id);
            opt_link(o, id, to, 0);
        } else if (opt_has_effect(is) && is->op != OPT_KEEP && before != ANYTHING) {
            before =
                opt_is_store(is->op) && !(is->flags & KEEL_MEM_MAY_TRAP) ? ONLY_STORES : ANYTHING;
        }
    }
}

/* ---- After it ---- */

/* `inside` counts each value's uses in the loop. */
static void count_uses(const keel_opt *o, const opt_loop *loop, uint32_t *inside)
{
    for (uint32_t b = loop->header; b < loop->end; b++)
        OPT_EACH_NODE(o, id, opt_block_at(o, b)) {
            const opt_term *is = opt_is(o, id);
            for (uint32_t i = 0; i < is->count; i++)
                inside[is->in[i]]++;
            if (is->op == OPT_PHI)
                OPT_EACH_IN(o, edge, opt_block_at(o, b))
                    inside[*opt_phi_operand(o, id, edge)]++;
        }
}

static bool can_wait(const keel_opt *o, const survey *s, opt_id id, const uint32_t *inside)
{
    const opt_term *is = opt_is(o, id);
    if (!opt_is_store(is->op))
        return is_harmless(is->op) && !inside[id];
    const uint32_t header = opt_loop_of(o, s->exit->from)->header;
    return !s->may_trap && opt_at(o, is->in[0])->block < header &&
           opt_at(o, is->in[1])->block < header && is_private(o, s, id);
}

/* What runs on the way to the only exit can run after it. */
static void sink(keel_opt *o, const opt_loop *loop, const survey *s, uint32_t *inside)
{
    const uint32_t after = s->exit->to;
    if (opt_block_at(o, after)->in_count > 1 || (loop->effects & OPT_ALL_PINS) ||
        opt_is(o, opt_block_at(o, after)->head)->op == OPT_PHI)
        return;
    count_uses(o, loop, inside);
    for (uint32_t b = loop->end; b-- > loop->header;) {
        if (!opt_dominates(o, b, s->exit->from))
            continue;
        for (opt_id id = opt_block_at(o, b)->tail, previous; id; id = previous) {
            previous = opt_at(o, id)->previous;
            if (!can_wait(o, s, id, inside))
                continue;
            for (uint32_t i = 0; i < opt_is(o, id)->count; i++)
                inside[opt_is(o, id)->in[i]]--;
            opt_unlink(o, id);
            opt_link(o, id, after, opt_block_at(o, after)->head);
        }
    }
}

void keel_opt_hoist(keel_opt *o)
{
    if (o->loops.count == 1)
        return;
    uint32_t *inside = OPT_TAKE(o, uint32_t, o->nodes.count);
    survey s = {0};
    for (uint32_t b = 0; b < o->blocks.count; b++) {
        const opt_loop *loop = opt_loop_of(o, b);
        if (!opt_block_at(o, b)->loop)
            continue;
        if (b == loop->header)
            survey_loop(o, loop, &s);
        hoist_block(o, &s, b);
        if (b + 1 == loop->end && !loop->has_inner && s.is_complete && s.exit_count == 1)
            sink(o, loop, &s, inside);
    }
}
