/* Gives each node its registers, in one walk over the blocks. A value's range is split wherever its
 * register is better used: it is loaded again at its next use, or on an edge. */
#include "opt/registers.h"

enum {
    ADDRESS_OPERANDS = 3,
    ALL_OPERANDS = 15,
};

static void swap(uint32_t *pair)
{
    const uint32_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

KEEL_INLINE bool is_in_slot(const opt_value *value)
{
    return value->reg == KEEL_NO_REG && !value->is_constant;
}

/* Whether the second operand is best read from its slot. It may swap them to make it so. */
static bool reads_slot(keel_opt *o, opt_id id, opt_term *is)
{
    const opt_back_end *back = o->back;
    uint32_t *keys = back->keys[id];
    if (!o->habits[is->op][is->type].can_read_memory || is->reads_memory || is->in[0] == is->in[1])
        return false;
    if (is_in_slot(&back->values[is->in[0]]) && back->values[is->in[1]].reg != KEEL_NO_REG &&
        opt_commutes(is->op) && keys[1] == OPT_DEAD) {
        swap(is->in);
        swap(keys);
    }
    const opt_value *second = &back->values[is->in[1]];
    return is_in_slot(second) &&
           (keys[1] > OPT_FAR + OPT_CERTAIN / 2 || !(back->groups[second->group] & ~back->used));
}

/* Loads the operands that are in no register, unless the node can read one from its slot. */
static void bring_operands(keel_opt *o, opt_step *step)
{
    const opt_value *values = o->back->values;
    opt_term *is = opt_is(o, step->value);
    const bool is_left = reads_slot(o, step->value, is);
    const uint32_t count = is_left ? 1 : is->count;
    keel_regs locked = 0;
    for (uint32_t i = 0; i < count; i++)
        locked |= KEEL_BIT(values[is->in[i]].reg);
    for (uint32_t i = 0; i < count; i++)
        if (values[is->in[i]].reg == KEEL_NO_REG && values[is->in[i]].group != OPT_LITERAL)
            locked |= KEEL_BIT(keel_opt_bring(o, is->in[i], locked));
    for (uint32_t i = 0; i < is->count; i++)
        step->from[i] = values[is->in[i]].reg;
    step->place = is_left ? opt_need_slot(o, is->in[1]) : 0;
}

/* The registers of a set of operands. */
KEEL_INLINE keel_regs regs_of(const opt_step *step, keel_regs set)
{
    return (set & 1U) << step->from[0] | (set >> 1 & 1U) << step->from[1] |
           (set >> 2 & 1U) << step->from[2] | (set >> 3 & 1U) << step->from[3];
}

KEEL_INLINE keel_reg choose_result(keel_opt *o, const opt_step *step, opt_habit habit)
{
    const opt_back_end *back = o->back;
    const opt_term *is = opt_is(o, step->value);
    if (KEEL_UNLIKELY(is->op == KEEL_INSN_ATOMIC))
        return keel_opt_pick(o, step->value, regs_of(step, ALL_OPERANDS), 0);
    const keel_regs shared =
        regs_of(step, is->reads_memory ? ALL_OPERANDS - ADDRESS_OPERANDS : habit.shares);
    const keel_regs shunned =
        regs_of(step, is->reads_memory ? ADDRESS_OPERANDS : habit.shuns) & ~shared;
    const keel_regs others = back->groups[back->values[step->value].group] & ~back->used & ~shunned;
    return keel_opt_pick(o, step->value, KEEL_CHOOSE(others, shunned, 0), shared);
}

/* A jump table changes the register of its index. */
static keel_reg spare_for_switch(keel_opt *o, const opt_term *is, keel_reg index)
{
    opt_back_end *back = o->back;
    const keel_regs all = back->groups[o->target->class_of[is->type]];
    const keel_regs free = keel_prefer(all & ~back->used, KEEL_BIT(index));
    const keel_reg reg = free ? (keel_reg)keel_lowest_bit(keel_prefer(free, ~back->costly))
                              : keel_opt_pick(o, is->in[0], 0, 0);
    back->touched |= KEEL_BIT(reg);
    return reg;
}

/* Passes the operands, and clears the way for the node. */
KEEL_INLINE void take_operands(keel_opt *o, opt_step *step, opt_habit habit)
{
    opt_back_end *back = o->back;
    opt_value *values = back->values;
    const opt_term *is = opt_is(o, step->value);
    bool is_lacking = false;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < KEEL_COUNT(is->in); i++) {
        step->from[i] = values[is->in[i]].reg;
        is_lacking |= (step->from[i] == KEEL_NO_REG) & (values[is->in[i]].group != OPT_LITERAL);
    }
    if (is_lacking)
        bring_operands(o, step);
    if (KEEL_UNLIKELY(!is->count))
        return;
    opt_pass(back, is->in[0], back->keys[step->value][0]);
    opt_pass(back, is->in[1], back->keys[step->value][1]);
    for (uint32_t i = 2; i < is->count; i++)
        opt_pass(back, is->in[i], back->keys[step->value][i]);
    if (KEEL_UNLIKELY(habit.clobbers)) {
        keel_opt_vacate(o, habit.clobbers, regs_of(step, ALL_OPERANDS));
        back->touched |= habit.clobbers;
    }
}

KEEL_INLINE void allocate_node(keel_opt *o, opt_id id)
{
    opt_back_end *back = o->back;
    const opt_node *node = opt_at(o, id);
    const opt_term *is = &node->is;
    const opt_habit habit = o->habits[is->op][is->type];
    opt_step step = {.kind = OPT_RUN, .value = id, .to = KEEL_NO_REG};
    take_operands(o, &step, habit);
    if (KEEL_UNLIKELY(node->to_pin))
        step.to = o->target->pins.regs[node->to_pin - 1];
    else if (is->result != KEEL_VOID)
        opt_produce(back, id, step.to = choose_result(o, &step, habit));
    else if (is->op == KEEL_INSN_SWITCH)
        step.to = spare_for_switch(o, is, step.from[0]);
    /* Field by field: a copy of the whole would wait for those to be stored. */
    opt_step *drafted = opt_draft(o, OPT_RUN, id, step.to, step.from[0]);
    drafted->from[1] = step.from[1];
    drafted->from[2] = step.from[2];
    drafted->from[3] = step.from[3];
    drafted->place = step.place;
}

/* The ref may be anywhere. */
static void keep(keel_opt *o, opt_id id)
{
    const opt_id ref = opt_is(o, id)->in[0];
    const keel_reg reg = opt_value_of(o, ref)->reg;
    const uint32_t slot = reg == KEEL_NO_REG ? opt_need_slot(o, ref) : 0;
    opt_draft(o, OPT_RUN, id, KEEL_NO_REG, reg)->place = slot;
    opt_pass(o->back, ref, o->back->keys[id][0]);
}

KEEL_INLINE opt_range save_state(keel_opt *o, bool is_entry)
{
    opt_back_end *back = o->back;
    const keel_regs dirty = back->dirty;
    const uint32_t first = back->held.count;
    OPT_RESERVE(o, back->held, KEEL_COUNT(back->holders));
    opt_held *next = back->held.items + first;
    KEEL_EACH_BIT(reg, back->used) {
        const opt_id id = back->holders[reg];
        *next++ = (opt_held){id, (keel_reg)reg, keel_has_bit(dirty, reg),
                             is_entry && opt_is_phi_of(o, id, o->block)};
    }
    back->held.count = (uint32_t)(next - back->held.items);
    return (opt_range){first, back->held.count};
}

/* The values that a loop starts with are asked to keep to their registers, all through it. */
static void set_homes(keel_opt *o, uint32_t loop)
{
    opt_back_end *back = o->back;
    back->homes = 0;
    if (!loop)
        return;
    OPT_EACH(i, opt_stage_of(o, o->loops.items[loop].header)->entry) {
        const opt_held held = back->held.items[i];
        back->homes |= KEEL_BIT(held.reg);
        back->home_owners[held.reg] = back->values[held.value].web;
        back->values[back->values[held.value].web].home = held.reg;
    }
}

static void allocate_block(keel_opt *o, opt_stage *stage)
{
    opt_back_end *back = o->back;
    stage->steps.first = back->drafts.count;
    back->now = stage->start;
    OPT_EACH_NODE(o, id, opt_block_at(o, o->block)) {
        const uint8_t op = opt_is(o, id)->op;
        if (opt_has_list(op))
            keel_opt_marshal(o, id);
        else if (op < KEEL_INSN_COUNT || op == OPT_SET_PIN)
            allocate_node(o, id);
        else if (op == OPT_KEEP)
            keep(o, id);
        else if (op == OPT_START)
            keel_opt_take_params(o, id);
        back->now += op != OPT_PHI;
    }
    stage->steps.end = back->drafts.count;
    stage->exit = save_state(o, false);
}

static void reset(keel_opt *o)
{
    opt_back_end *back = o->back;
    back->used = back->touched = back->homes = 0;
    back->held.count = back->drafts.count = back->slots.count = 0;
    OPT_PUSH(o, back->slots, (opt_slot){0});
}

void keel_opt_allocate(keel_opt *o)
{
    reset(o);
    uint32_t loop = 0;
    for (o->block = 0; o->block < o->blocks.count; o->block++) {
        const opt_block *block = opt_block_at(o, o->block);
        opt_stage *stage = opt_stage_of(o, o->block);
        if (!block->is_reached)
            continue;
        const bool is_header = opt_is_header(o, o->block);
        if (block->loop != loop && !is_header)
            set_homes(o, loop = block->loop);
        stage->is_join =
            (block->in_count > 1) | block->is_reentered | (opt_is(o, block->head)->op == OPT_PHI);
        if (o->block)
            keel_opt_enter_block(o);
        if (stage->is_join)
            stage->entry = save_state(o, true);
        if (is_header)
            set_homes(o, loop = block->loop);
        allocate_block(o, stage);
    }
}
