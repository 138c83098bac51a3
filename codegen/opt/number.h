/* Makes nodes, at the end of o->block. Each is simplified first, and is not made if an equal one is
 * at hand. All of these need room for OPT_NODE_ROOM nodes. */
#ifndef KEEL_OPT_NUMBER_H
#define KEEL_OPT_NUMBER_H

#include "opt/graph.h"

typedef enum opt_verdict {
    OPT_FAILS,
    OPT_HOLDS,
    OPT_UNKNOWN,
} opt_verdict;

/* ---- In opt/number.c ---- */

void keel_opt_start_numbering(keel_opt *o);

/* Makes the node, whatever there is already. */
KEEL_INLINE opt_id opt_append(keel_opt *o, const opt_term *is)
{
    const opt_id id = opt_new_node(o, is, o->block);
    opt_link(o, id, o->block, 0);
    return id;
}

opt_id keel_opt_constant(keel_opt *o, keel_type type, uint64_t bits);

/* The value of a term that has no effect, just as it is. */
opt_id keel_opt_number(keel_opt *o, const opt_term *is);

/* Whether a branch or a trap on the way here has settled the test. */
opt_verdict keel_opt_recall(const keel_opt *o, const opt_term *test);
void keel_opt_remember(keel_opt *o, opt_id test);

/* What made a value, if its operands are as good here as they were there; else a literal. */
KEEL_INLINE const opt_term *opt_maker(const keel_opt *o, opt_id id)
{
    const opt_node *node = opt_at(o, id);
    if (id <= o->last_call || opt_block_at(o, node->block)->loop != opt_block_at(o, o->block)->loop)
        return opt_is(o, 0);
    for (uint32_t i = 0; i < node->is.count; i++) {
        const opt_term *operand = opt_is(o, node->is.in[i]);
        if (operand->op == OPT_PIN && o->world.pins[operand->index] != node->is.in[i])
            return opt_is(o, 0);
    }
    return &node->is;
}

KEEL_INLINE uint32_t opt_width_of(keel_type type)
{
    return type == KEEL_I32 || type == KEEL_F32 ? 32 : 64;
}

/* The greatest that an integer can be, taken as unsigned. */
KEEL_INLINE uint64_t opt_most(const keel_opt *o, opt_id id)
{
    const uint32_t width = opt_at(o, id)->width;
    return width < 64 ? KEEL_BIT(width) - 1 : UINT64_MAX;
}

/* ---- In opt/fold.c ---- */

/* The value of a unary or binary operation, a comparison or a select. It may be a pin. */
opt_id keel_opt_fold(keel_opt *o, opt_term *is);
opt_id keel_opt_unary(keel_opt *o, keel_op op, keel_type type, opt_id a);
opt_id keel_opt_binary(keel_opt *o, keel_op op, keel_type type, opt_id a, opt_id b);

KEEL_INLINE opt_id opt_with(keel_opt *o, keel_op op, keel_type type, opt_id a, uint64_t constant)
{
    return keel_opt_binary(o, op, type, a, keel_opt_constant(o, type, constant));
}

/* Rewrites the test in its simplest form, unless it can be decided. */
opt_verdict keel_opt_fold_test(keel_opt *o, opt_term *test);

/* ---- In opt/divide.c ---- */

/* A raw division or remainder by a constant, as multiplications and shifts. 0 if it is best left.
 */
opt_id keel_opt_divide(keel_opt *o, const opt_term *is);

/* ---- In opt/memory.c ---- */

opt_id keel_opt_load(keel_opt *o, opt_term *is);
void keel_opt_store(keel_opt *o, opt_term *is);

#endif
