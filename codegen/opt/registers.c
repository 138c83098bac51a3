/* Chooses registers, and the values that have to give them up. */
#include "opt/registers.h"

enum {
    FAR_SCALE = 32 /* a use that is as likely as not is as good as one this many nodes later */
};

uint32_t keel_opt_new_slot(keel_opt *o)
{
    OPT_PUSH(o, o->back->slots, (opt_slot){0});
    return o->back->slots.count - 1;
}

static void draft_load(keel_opt *o, opt_id id, keel_reg to)
{
    const opt_value *value = opt_value_of(o, id);
    const uint32_t slot = value->is_constant ? 0
                          : value->refuge    ? value->refuge
                                             : opt_need_slot(o, id);
    opt_draft(o, OPT_LOAD, id, to, KEEL_NO_REG)->place = slot;
}

void keel_opt_clean(keel_opt *o, keel_regs regs, uint64_t frequency)
{
    opt_back_end *back = o->back;
    KEEL_EACH_BIT(reg, regs & back->used & back->dirty) {
        const opt_id id = back->holders[reg];
        opt_value *value = &back->values[id];
        const uint32_t slot = opt_need_slot(o, id);
        opt_draft(o, OPT_SPILL, id, KEEL_NO_REG, (keel_reg)reg)->place = slot;
        value->spill_cost += frequency;
        value->stores_at_once =
            value->spill_cost >= opt_block_at(o, opt_at(o, id)->block)->frequency;
    }
    back->dirty &= ~regs;
}

static void spill(keel_opt *o, keel_regs regs)
{
    keel_opt_clean(o, regs, opt_block_at(o, o->block)->frequency);
    opt_release(o->back, regs);
}

/* How well the register's value can do without it: best if it is needed late, and needs no store.
 */
static uint32_t dispensability(const keel_opt *o, keel_reg reg)
{
    const opt_back_end *back = o->back;
    const opt_id id = back->holders[reg];
    const opt_value *value = &back->values[id];
    const uint32_t time = value->key < OPT_FAR ? value->key : OPT_FAR;
    const uint32_t score = OPT_CERTAIN - (value->key - time);
    const uint32_t wait =
        time - back->now + 1 + FAR_SCALE * (OPT_CERTAIN + 1) / (score + 1) - FAR_SCALE;
    const uint64_t one_store = opt_block_at(o, opt_at(o, id)->block)->frequency;
    const bool is_clean = !keel_has_bit(back->dirty, reg);
    const bool is_made_rarely = 2 * one_store < opt_block_at(o, o->block)->frequency;
    const bool is_stored = is_clean | value->stores_at_once | is_made_rarely;
    return wait * (1U + is_stored + value->is_constant);
}

static keel_regs evict(keel_opt *o, keel_regs candidates)
{
    uint64_t best = 0;
    KEEL_EACH_BIT(reg, candidates) {
        const uint64_t ranked = (uint64_t)dispensability(o, (keel_reg)reg) << 6 | reg;
        best = ranked > best ? ranked : best;
    }
    spill(o, KEEL_BIT(best % 64));
    return KEEL_BIT(best % 64);
}

KEEL_INLINE keel_regs wishes_of(const opt_back_end *back, const opt_value *value, keel_regs free)
{
    free = keel_prefer(free, opt_loop_home(back, value));
    if (value->crosses_call)
        free = keel_prefer(free, back->shelters);
    return keel_prefer(keel_prefer(free, KEEL_BIT(value->hint)),
                       KEEL_BIT(back->values[value->web].home));
}

keel_reg keel_opt_pick(keel_opt *o, opt_id id, keel_regs locked, keel_regs shared)
{
    opt_back_end *back = o->back;
    const opt_value *value = &back->values[id];
    const keel_regs candidates = back->groups[value->group] & ~locked;
    keel_regs free = candidates & ~back->used;
    if (KEEL_UNLIKELY(!free))
        free = evict(o, candidates);
    free = wishes_of(back, value, free);
    if (value->like && !(free & shared))
        free = wishes_of(back, &back->values[value->like], free);
    free = keel_prefer(keel_prefer(free, shared), ~back->homes);
    const keel_reg reg =
        (keel_reg)keel_lowest_bit(keel_prefer(free, back->touched | ~back->costly));
    opt_move_home(back, value, reg);
    return reg;
}

keel_reg keel_opt_bring(keel_opt *o, opt_id id, keel_regs locked)
{
    const keel_reg reg = keel_opt_pick(o, id, locked, 0);
    draft_load(o, id, reg);
    opt_hold(o->back, id, reg, false);
    return reg;
}

void keel_opt_vacate(keel_opt *o, keel_regs regs, keel_regs locked)
{
    opt_back_end *back = o->back;
    KEEL_EACH_BIT(from, regs & back->used) {
        const opt_id id = back->holders[from];
        if (!(back->groups[back->values[id].group] & ~(back->used | regs | locked))) {
            spill(o, KEEL_BIT(from));
            continue;
        }
        const keel_reg to = keel_opt_pick(o, id, regs | locked, 0);
        opt_draft(o, OPT_MOVE, id, to, (keel_reg)from);
        opt_release(back, KEEL_BIT(from));
        opt_hold(back, id, to, keel_has_bit(back->dirty, from));
    }
}

void keel_opt_transfer(keel_opt *o, const opt_transfer *transfer)
{
    opt_back_end *back = o->back;
    const uint32_t first = back->drafts.count;
    keel_regs loads = 0;
    back->touched |= transfer->targets;
    KEEL_EACH_BIT(to, transfer->targets) {
        const keel_reg from = back->values[transfer->values[to]].reg;
        if (from == KEEL_NO_REG)
            loads |= KEEL_BIT(to);
        else if (from != to)
            opt_draft(o, OPT_MOVE, transfer->values[to], (keel_reg)to, from)->is_joined = true;
    }
    if (back->drafts.count > first)
        back->drafts.items[back->drafts.count - 1].is_joined = false;
    KEEL_EACH_BIT(to, loads)
        draft_load(o, transfer->values[to], (keel_reg)to);
}

keel_reg keel_opt_borrow(keel_opt *o, opt_id id)
{
    const keel_reg reg = opt_value_of(o, id)->reg;
    if (reg != KEEL_NO_REG)
        return reg;
    draft_load(o, id, opt_scratch_for(o, id));
    return opt_scratch_for(o, id);
}
