/* Removes the phis that choose nothing and the nodes that nothing needs, and counts the uses of the
 * rest. */
#include "opt/graph.h"

KEEL_INLINE opt_id resolved(const keel_opt *o, opt_id id)
{
    const opt_id start = id;
    while (KEEL_UNLIKELY(opt_at(o, id)->replacement))
        id = opt_at(o, id)->replacement;
    if (id != start)
        opt_at(o, start)->replacement = id;
    return id;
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

typedef struct marker {
    keel_opt *o;
    bool *is_needed;
    opt_id *top;
} marker;

KEEL_INLINE void need(marker *m, opt_id id)
{
    *m->top = id;
    m->top += !m->is_needed[id];
    m->is_needed[id] = true;
}

KEEL_INLINE void use(marker *m, opt_id *operand)
{
    *operand = resolved(m->o, *operand);
    opt_at(m->o, *operand)->uses++;
    need(m, *operand);
}

KEEL_INLINE void use_operands(marker *m, opt_id id)
{
    keel_opt *o = m->o;
    opt_node *node = opt_at(o, id);
    const opt_operands operands = opt_operands_of(o, &node->is);
    for (uint32_t i = 0; i < operands.count; i++)
        use(m, &operands.ids[i]);
    if (node->is.op == OPT_PHI) {
        OPT_EACH_IN(o, edge, opt_block_at(o, node->block))
            use(m, opt_phi_operand(o, id, edge));
    } else if (opt_carries(node->is.op)) {
        need(m, node->is.in[2]);
    }
}

void keel_opt_remove_dead_code(keel_opt *o)
{
    replace_idle_phis(o);
    opt_id *stack = OPT_TAKE(o, opt_id, o->nodes.count + 1);
    marker m = {o, OPT_TAKE(o, bool, o->nodes.count), stack};
    for (opt_id id = 0; id < o->nodes.count; id++) {
        if (opt_is_literal(o, id))
            m.is_needed[id] = true;
        else if (opt_has_effect(opt_is(o, id)))
            need(&m, id);
    }
    while (m.top != stack)
        use_operands(&m, *--m.top);
    for (opt_id id = 0; id < o->nodes.count; id++)
        if (!m.is_needed[id])
            opt_unlink(o, id);
}
