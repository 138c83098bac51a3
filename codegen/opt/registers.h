/* The allocator's state as it walks a block: which value each register holds. */
#ifndef KEEL_OPT_REGISTERS_H
#define KEEL_OPT_REGISTERS_H

#include "opt/back_end.h"

/* Adds a draft. */
KEEL_INLINE opt_step *opt_draft(keel_opt *o, opt_step_kind kind, opt_id value, keel_reg to,
                                keel_reg from)
{
    OPT_PUSH(o, o->back->drafts,
             (opt_step){.kind = kind, .to = to, .from = {from}, .value = value});
    return &o->back->drafts.items[o->back->drafts.count - 1];
}

KEEL_INLINE keel_reg opt_scratch_for(const keel_opt *o, opt_id id)
{
    return keel_class_of(o->target, opt_is(o, id)->result)->scratch;
}

KEEL_INLINE void opt_hold(opt_back_end *back, opt_id id, keel_reg reg, bool is_dirty)
{
    back->values[id].reg = reg;
    back->holders[reg] = id;
    back->used |= KEEL_BIT(reg);
    back->touched |= KEEL_BIT(reg);
    back->dirty = (back->dirty & ~KEEL_BIT(reg)) | (keel_regs)is_dirty << reg;
}

/* Forgets what the registers hold, without storing it. */
KEEL_INLINE void opt_release(opt_back_end *back, keel_regs regs)
{
    KEEL_EACH_BIT(reg, regs & back->used)
        back->values[back->holders[reg]].reg = KEEL_NO_REG;
    back->used &= ~regs;
}

/* Passes a use, after which the value has this key. A literal's is never OPT_DEAD. */
KEEL_INLINE void opt_pass(opt_back_end *back, opt_id id, uint32_t key)
{
    opt_value *value = &back->values[id];
    value->key = key;
    const bool dies = key == OPT_DEAD;
    back->used &= ~((keel_regs)dies << value->reg);
    value->reg = (keel_reg)keel_blend(dies, KEEL_NO_REG, value->reg);
}

/* Records that a step has made the value in `reg`. */
KEEL_INLINE void opt_produce(opt_back_end *back, opt_id id, keel_reg reg)
{
    opt_hold(back, id, reg, !back->values[id].is_constant);
    opt_pass(back, id, back->values[id].first_key);
}

/* Takes up a state that was saved. */
KEEL_INLINE void opt_resume(opt_back_end *back, opt_range state)
{
    opt_value *values = back->values;
    const opt_held *held = back->held.items;
    keel_regs used = 0;
    keel_regs dirty = 0;
    opt_release(back, back->used);
    OPT_EACH(i, state) {
        used |= KEEL_BIT(held[i].reg);
        dirty |= (keel_regs)held[i].is_dirty << held[i].reg;
        back->holders[held[i].reg] = held[i].value;
        values[held[i].value].reg = held[i].reg;
    }
    back->used = used;
    back->dirty = dirty;
}

/* The register that the value's web has at the head of this loop, if it has one. */
KEEL_INLINE keel_regs opt_loop_home(const opt_back_end *back, const opt_value *value)
{
    const keel_reg home = back->values[value->web].home;
    return back->homes & (keel_regs)(back->home_owners[home] == value->web) << home;
}

/* Outside a loop that has settled it, a web's home is the last register that it had, or at first
 * the one in which some member is passed. */
KEEL_INLINE void opt_move_home(const opt_back_end *back, const opt_value *value, keel_reg reg)
{
    keel_reg *home = &back->values[value->web].home;
    *home = (keel_reg)keel_blend(opt_loop_home(back, value) != 0, *home, reg);
}

/* Steps on an edge from a branch take a jump too. */
KEEL_INLINE uint64_t opt_edge_cost(const keel_opt *o, const opt_edge *edge)
{
    return edge->frequency << (opt_size(opt_block_at(o, edge->from)->edges) > 1);
}

/* ---- In opt/registers.c ---- */

/* Asks for the registers' slots to be brought up to date, which will be done this often. */
void keel_opt_clean(keel_opt *o, keel_regs regs, uint64_t frequency);

uint32_t keel_opt_new_slot(keel_opt *o);

KEEL_INLINE uint32_t opt_need_slot(keel_opt *o, opt_id id)
{
    opt_value *owner = opt_value_of(o, opt_value_of(o, id)->owner);
    if (!owner->slot)
        owner->slot = keel_opt_new_slot(o);
    return owner->slot;
}

/* A register for the value, which is free, though it may not have been. */
keel_reg keel_opt_pick(keel_opt *o, opt_id id, keel_regs locked, keel_regs shared);

/* Loads a value that is in no register. */
keel_reg keel_opt_bring(keel_opt *o, opt_id id, keel_regs locked);

/* Moves what `regs` hold to other registers, or to memory, changing none of `locked`. */
void keel_opt_vacate(keel_opt *o, keel_regs regs, keel_regs locked);

/* Values on their way to registers, all at once. */
typedef struct opt_transfer {
    keel_regs targets;
    opt_id values[64];
} opt_transfer;

KEEL_INLINE void opt_send(opt_transfer *transfer, opt_id id, keel_reg to)
{
    transfer->targets |= KEEL_BIT(to);
    transfer->values[to] = id;
}

/* Drafts the moves and then the loads. Nothing records where the values then are. */
void keel_opt_transfer(keel_opt *o, const opt_transfer *transfer);

/* A register that has the value until the next step is done: the scratch, if need be. */
keel_reg keel_opt_borrow(keel_opt *o, opt_id id);

/* ---- In opt/joins.c: chooses the state in which o->block starts ---- */

void keel_opt_enter_block(keel_opt *o);

/* ---- In opt/calls.c ---- */

void keel_opt_take_params(keel_opt *o, opt_id start);

/* A call, a tail call or a return. */
void keel_opt_marshal(keel_opt *o, opt_id id);

#endif
