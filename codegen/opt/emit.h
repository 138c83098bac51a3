/* What the files that take steps to the port's emitters share. */
#ifndef KEEL_OPT_EMIT_H
#define KEEL_OPT_EMIT_H

#include "emit/moves.h"
#include "opt/back_end.h"

typedef struct emitter {
    keel_opt *o;
    keel_buffer *b;
    const keel_target *target;
    const keel_rules *rules;
    keel_label first_label; /* block 0's, and the others follow */
    keel_label return_label;
    uint32_t position;
    uint32_t next_block; /* in the layout; or 0 */
    bool *has_site;
    uint64_t *ref_marks; /* see opt/emit_calls.c */
    keel_moves moves;
} emitter;

KEEL_INLINE keel_address cell_at(const emitter *e, uint32_t cell)
{
    return keel_at(e->target->sp, (int32_t)(e->o->back->locals.spills + cell * KEEL_SPILL_BYTES));
}

KEEL_INLINE keel_address slot_at(const emitter *e, uint32_t index)
{
    const opt_slot *slot = &e->o->back->slots.items[index];
    return slot->is_param ? keel_at(e->target->sp, (int32_t)(e->o->back->frame.depth + slot->cell))
                          : cell_at(e, slot->cell);
}

KEEL_INLINE void transfer(const emitter *e, keel_op op, opt_id id, keel_reg reg, keel_address at)
{
    keel_emit_transfer(e->b, &e->rules->of[op][opt_is(e->o, id)->result], reg, at);
}

/* ---- In opt/emit_calls.c ---- */

void keel_opt_emit_start(emitter *e, const opt_step *step);
void keel_opt_emit_result(const emitter *e, const opt_step *step);

/* A call, a tail call or a return. */
void keel_opt_emit_with_list(emitter *e, const opt_term *is);

#endif
