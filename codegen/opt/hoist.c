/* Moves work that is the same each time round a loop to the block before it. */
#include "opt/graph.h"

enum {
    CALL_COST = 4 /* keeping a value over a call, against making it again */
};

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
    for (uint32_t i = 0; i < KEEL_COUNT(is->in); i++)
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

/* Whether it can go before the loop if nothing that shows comes between: it then traps, if at all,
 * just when it would have. */
static bool can_lead(const opt_term *is)
{
    return (opt_is_load(is->op) && !(is->flags & KEEL_MEM_VOLATILE)) ||
           is->op == KEEL_INSN_TRAP_IF || opt_is_raw_division(is->op);
}

static void hoist_block(keel_opt *o, uint32_t b)
{
    bool is_leading = opt_is_header(o, b);
    for (opt_id id = opt_block_at(o, b)->head, next; id; id = next) {
        const opt_term *is = opt_is(o, id);
        next = opt_at(o, id)->next;
        uint32_t to = b;
        if (is_harmless(is->op))
            to = keel_opt_hoist_from(o, b, latest_operand(o, is), !opt_sees_refs(is));
        else if (is_leading && can_lead(is) && latest_operand(o, is) < b)
            to = keel_opt_hoist_from(o, b, b - 1, !opt_sees_refs(is));
        if (to == b) {
            is_leading &= !opt_has_effect(is) || is->op == OPT_KEEP;
            continue;
        }
        opt_unlink(o, id);
        opt_link(o, id, to, 0);
    }
}

void keel_opt_hoist(keel_opt *o)
{
    for (uint32_t b = 0; b < o->blocks.count; b++)
        if (opt_block_at(o, b)->loop)
            hoist_block(o, b);
}
