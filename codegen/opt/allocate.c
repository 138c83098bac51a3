/* Gives each node its registers, in one walk over the blocks. A value's range is split wherever its
 * register is better used: it is loaded again at its next use, or on an edge. */
#include "opt/registers.h"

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
KEEL_INLINE bool reads_slot(keel_opt *o, opt_id id, opt_term *is)
{
    const opt_back_end *back = o->back;
    uint32_t *keys = back->values[id].keys;
    if (is->op >= KEEL_OP_COUNT || is->count != 2 || opt_is_load(is->op) ||
        !o->rules.of[is->op][is->type].mem || is->in[0] == is->in[1])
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

/* The registers in which the result costs no move. */
KEEL_INLINE keel_regs shared_with(const opt_term *is, const keel_reg *from)
{
    if (is->op == KEEL_INSN_SELECT)
        return KEEL_BIT(from[2]) | KEEL_BIT(from[3]);
    if (is->form != OPT_PLAIN)
        return KEEL_BIT(from[2]);
    if (is->op == KEEL_INSN_COMPARE)
        return ~(KEEL_BIT(from[0]) | KEEL_BIT(from[1]));
    if (is->op >= KEEL_OP_COUNT || opt_is_load(is->op))
        return 0;
    return KEEL_BIT(from[0]) | (keel_regs)opt_commutes(is->op) << from[1];
}

/* Those in which it would cost more than one, on a machine of two addresses. */
KEEL_INLINE keel_regs awkward_for(const keel_opt *o, const opt_term *is, const keel_reg *from)
{
    if (is->form != OPT_PLAIN)
        return (KEEL_BIT(from[0]) | KEEL_BIT(from[1])) & ~KEEL_BIT(from[2]);
    return opt_is_binary(is->op) && !opt_commutes(is->op) && opt_has_rich_addresses(o)
               ? KEEL_BIT(from[1]) & ~KEEL_BIT(from[0])
               : 0;
}

KEEL_INLINE keel_reg choose_result(keel_opt *o, opt_id id, const keel_reg *from, keel_regs operands)
{
    const opt_back_end *back = o->back;
    const opt_term *is = opt_is(o, id);
    if (is->op == KEEL_INSN_ATOMIC)
        return keel_opt_pick(o, id, operands, 0);
    const keel_regs awkward = awkward_for(o, is, from);
    const bool has_others = back->groups[back->values[id].group] & ~back->used & ~awkward;
    return keel_opt_pick(o, id, has_others ? awkward : 0, shared_with(is, from));
}

/* A jump table changes the register of its index. */
static keel_reg spare_for_switch(keel_opt *o, const opt_term *is, keel_reg index)
{
    opt_back_end *back = o->back;
    const keel_regs all = back->groups[o->target->class_of[is->type]];
    const keel_regs free = opt_prefer(all & ~back->used, KEEL_BIT(index));
    const keel_reg reg = free ? (keel_reg)keel_lowest_bit(opt_prefer(free, ~back->costly))
                              : keel_opt_pick(o, is->in[0], 0, 0);
    back->touched |= KEEL_BIT(reg);
    return reg;
}

KEEL_INLINE void allocate_node(keel_opt *o, opt_id id)
{
    opt_back_end *back = o->back;
    opt_node *node = opt_at(o, id);
    opt_term *is = &node->is;
    const keel_regs clobbers = opt_clobbers_of(o, is);
    const uint32_t loaded = reads_slot(o, id, is) ? 1 : is->count;
    opt_step step = {.kind = OPT_RUN, .value = id, .to = KEEL_NO_REG};
    memset(step.from, KEEL_NO_REG, sizeof step.from);
    keel_regs operands = 0;
    for (uint32_t i = 0; i < loaded; i++)
        operands |= KEEL_BIT(back->values[is->in[i]].reg);
    for (uint32_t i = 0; i < loaded; i++) {
        const opt_value *value = &back->values[is->in[i]];
        if (KEEL_UNLIKELY(value->reg == KEEL_NO_REG && value->group != OPT_LITERAL))
            operands |= KEEL_BIT(keel_opt_bring(o, is->in[i], operands));
        step.from[i] = value->reg;
    }
    for (uint32_t i = 0; i < is->count; i++)
        opt_pass(back, is->in[i], back->values[id].keys[i]);
    if (KEEL_UNLIKELY(clobbers)) {
        keel_opt_vacate(o, clobbers, operands);
        back->touched |= clobbers;
    }

    if (KEEL_UNLIKELY(node->to_pin))
        step.to = o->target->pins.regs[node->to_pin - 1];
    else if (is->result != KEEL_VOID)
        opt_produce(back, id, step.to = choose_result(o, id, step.from, operands));
    else if (is->op == KEEL_INSN_SWITCH)
        step.to = spare_for_switch(o, is, step.from[0]);
    OPT_PUSH(o, back->drafts, step);
}

/* The ref may be anywhere. */
static void keep(keel_opt *o, opt_id id)
{
    const opt_id ref = opt_is(o, id)->in[0];
    opt_draft(o, OPT_RUN, id, KEEL_NO_REG, opt_value_of(o, ref)->reg);
    opt_pass(o->back, ref, opt_value_of(o, id)->keys[0]);
}

static opt_range save_state(keel_opt *o)
{
    opt_back_end *back = o->back;
    const uint32_t first = back->held.count;
    OPT_RESERVE(o, back->held, KEEL_COUNT(back->holders));
    KEEL_EACH_BIT(reg, back->used)
        back->held.items[back->held.count++] =
            (opt_held){back->holders[reg], (keel_reg)reg, keel_has_bit(back->dirty, reg)};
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
    stage->exit = save_state(o);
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
        if (o->block)
            keel_opt_enter_block(o);
        stage->entry = opt_is_join(o, o->block) ? save_state(o) : (opt_range){0};
        if (is_header)
            set_homes(o, loop = block->loop);
        allocate_block(o, stage);
    }
}
