/* Removes the phis that choose nothing and the nodes that nothing needs, and counts the uses of the
 * rest. Nodes are still numbered in order, so only a loop's phi uses one that comes after it. */
#include "opt/graph.h"

/* It shortens the whole chain, which may be as long as loops are deep. */
static opt_id resolved(const keel_opt *o, opt_id id)
{
    opt_id last = id;
    while (opt_at(o, last)->replacement)
        last = opt_at(o, last)->replacement;
    for (opt_id next; id != last; id = next) {
        next = opt_at(o, id)->replacement;
        opt_at(o, id)->replacement = last;
    }
    return last;
}

/* The one value, other than itself, that the phi can have; or 0. */
static opt_id only_operand(const keel_opt *o, opt_id phi, const opt_block *block)
{
    opt_id only = 0;
    OPT_EACH_IN(o, edge, block) {
        const opt_id operand = resolved(o, *opt_phi_operand(o, phi, edge));
        if (operand != phi && only && operand != only)
            return 0;
        only = operand != phi ? operand : only;
    }
    return only;
}

/* An inner loop's phi may be all that keeps an outer one's, so it goes backwards and then forwards.
 */
static void replace_idle_phis(keel_opt *o)
{
    const uint32_t count = o->blocks.count;
    for (uint32_t i = 0, replaced = 0; i < (replaced ? 2 * count : count); i++) {
        const opt_block *block = opt_block_at(o, i < count ? count - 1 - i : i - count);
        if (!block->is_reentered && !replaced)
            continue;
        OPT_EACH_PHI(o, phi, block)
            if (!opt_at(o, phi)->replacement)
                replaced |= opt_at(o, phi)->replacement = only_operand(o, phi, block);
    }
}

/* The nodes after `at` have been passed. One of those that turns out to be needed is stacked. */
typedef struct marker {
    opt_node *nodes;
    opt_id at;
    opt_id *top;
} marker;

KEEL_INLINE void use(const keel_opt *o, marker *m, opt_id *operand)
{
    if (KEEL_UNLIKELY(m->nodes[*operand].replacement))
        *operand = resolved(o, *operand);
    opt_node *node = &m->nodes[*operand];
    *m->top = *operand;
    m->top += (*operand > m->at) & !node->is_needed;
    node->is_needed = true;
    node->uses++;
}

KEEL_INLINE void use_operands(const keel_opt *o, marker *m, opt_id id)
{
    opt_node *node = &m->nodes[id];
    if (node->is.count) {
        use(o, m, &node->is.in[0]);
        use(o, m, &node->is.in[1]);
        use(o, m, &node->is.in[2]);
        if (node->is.count > 3)
            use(o, m, &node->is.in[3]);
    } else if (node->is.op == OPT_PHI) {
        OPT_EACH_IN(o, edge, opt_block_at(o, node->block))
            use(o, m, opt_phi_operand(o, id, edge));
    } else {
        const opt_operands operands = opt_operands_of(o, &node->is);
        for (uint32_t i = 0; i < operands.count; i++)
            use(o, m, &operands.ids[i]);
    }
}

void keel_opt_remove_dead_code(keel_opt *o)
{
    if (o->loops.count > 1 || !o->is_reducible)
        replace_idle_phis(o);
    opt_id *stack = OPT_TAKE_RAW(o, opt_id, 2 * (uint64_t)o->nodes.count + 1);
    opt_id *const first_doubtful = stack + o->nodes.count + 1;
    opt_id *doubtful = first_doubtful;
    marker m = {o->nodes.items, o->nodes.count, stack};
    for (const opt_id start = opt_block_at(o, 0)->head; --m.at > start;) {
        opt_node *node = &m.nodes[m.at];
        node->is_needed |= opt_has_effect(&node->is) | (node->is.op >= OPT_FIRST_LITERAL);
        if (KEEL_UNLIKELY(!node->is_needed)) {
            *doubtful++ = m.at;
            continue;
        }
        for (opt_id id = m.at;; id = *--m.top) {
            use_operands(o, &m, id);
            if (KEEL_LIKELY(m.top == stack))
                break;
        }
    }
    for (const opt_id *id = first_doubtful; id != doubtful; id++)
        if (!m.nodes[*id].is_needed)
            opt_unlink(o, *id);
}
