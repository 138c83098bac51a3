/* Brings arguments and results to where a convention wants them, and keeps live values safe. */
#include "opt/registers.h"

static bool is_catching(const keel_opt *o, opt_id call)
{
    opt_id before = opt_at(o, call)->previous;
    while (o->fn->catches && opt_is(o, before)->op == KEEL_OP_COPY)
        before = opt_at(o, before)->previous;
    return opt_is(o, before)->op == KEEL_INSN_LINK_CATCH;
}

keel_regs keel_opt_kept_by(const keel_opt *o, opt_id call)
{
    const opt_term *is = opt_is(o, call);
    const keel_operand_list list = opt_list_of(o, is);
    const keel_regs preserved = o->target->conventions[list.sig->conv].preserved;
    if (!preserved || is_catching(o, call))
        return 0;
    keel_regs taken = KEEL_BIT(opt_reg_for(o, is, list, 0));
    for (uint32_t i = 0; i < list.count + list.sig->result_count; i++)
        taken |= KEEL_BIT(list.locations[i].reg);
    return preserved & ~taken;
}

static void receive(keel_opt *o, opt_id id, keel_reg reg)
{
    opt_draft(o, OPT_RUN, id, reg, KEEL_NO_REG);
    opt_produce(o->back, id, reg);
}

void keel_opt_take_params(keel_opt *o, opt_id start)
{
    opt_back_end *back = o->back;
    /* Its register is for zeroing the slots of refs. */
    opt_draft(o, OPT_RUN, start, o->fn->slot_refs ? o->target->call_target : (keel_reg)KEEL_NO_REG,
              KEEL_NO_REG);
    back->touched |= (keel_regs)(o->fn->slot_refs != 0) << o->target->call_target;
    OPT_EACH_RESULT(o, id, start) {
        const keel_location location = opt_arrival(o, opt_is(o, start), id);
        opt_value *value = &back->values[id];
        if (location.reg != KEEL_NO_REG) {
            receive(o, id, keel_own_reg(o->target, &back->frame, location.reg));
        } else if (keel_only_waits(location)) {
            const uint32_t slot = opt_need_slot(o, id);
            opt_draft(o, OPT_RUN, id, KEEL_NO_REG, KEEL_NO_REG)->place = slot;
        } else {
            value->slot = back->slots.count;
            OPT_PUSH(o, back->slots, (opt_slot){.cell = location.offset, .is_param = true});
            opt_draft(o, OPT_RUN, id, KEEL_NO_REG, KEEL_NO_REG);
        }
    }
}

/* Those in registers come first, as loading the others needs registers of its own. */
static void take_results(keel_opt *o, opt_id call)
{
    OPT_EACH_RESULT(o, id, call) {
        const keel_reg reg = opt_arrival(o, opt_is(o, call), id).reg;
        if (reg != KEEL_NO_REG)
            receive(o, id, reg);
    }
    OPT_EACH_RESULT(o, id, call)
        if (opt_arrival(o, opt_is(o, call), id).reg == KEEL_NO_REG)
            receive(o, id, keel_opt_pick(o, id, 0, 0));
}

/* Sends the values that outlive the call to registers that it keeps, while there are any. A rare
 * call is not worth saving one for. A collector may move a ref, so that is left for memory. Returns
 * the registers that the values will have. */
static keel_regs shelter(keel_opt *o, opt_transfer *transfer, keel_regs living, keel_regs kept)
{
    const opt_back_end *back = o->back;
    KEEL_EACH_BIT(reg, living)
        if (back->values[back->holders[reg]].is_ref)
            living &= ~KEEL_BIT(reg);
    keel_regs taken = living & kept;
    if (2 * opt_block_at(o, o->block)->frequency < opt_block_at(o, 0)->frequency)
        kept &= back->touched | ~back->costly;
    KEEL_EACH_BIT(reg, taken)
        opt_send(transfer, back->holders[reg], (keel_reg)reg);
    KEEL_EACH_BIT(reg, living & ~taken) {
        const opt_value *value = &back->values[back->holders[reg]];
        const keel_regs free = kept & ~taken & back->groups[value->group];
        if (!free || value->is_constant)
            continue;
        const uint32_t to = keel_lowest_bit(keel_prefer(free, opt_loop_home(back, value)));
        opt_send(transfer, back->holders[reg], (keel_reg)to);
        taken |= KEEL_BIT(to);
    }
    return taken;
}

static void call(keel_opt *o, opt_id id, opt_transfer *transfer, keel_regs dying)
{
    opt_back_end *back = o->back;
    const keel_regs kept = keel_opt_kept_by(o, id);
    const keel_regs sheltered = kept ? shelter(o, transfer, back->used & ~dying, kept) : 0;
    keel_regs safe = dying;
    keel_regs dirty = 0;
    KEEL_EACH_BIT(reg, sheltered) {
        const keel_reg from = back->values[transfer->values[reg]].reg;
        safe |= KEEL_BIT(from);
        dirty |= (keel_regs)keel_has_bit(back->dirty, from) << reg;
    }
    keel_opt_clean(o, ~safe, opt_block_at(o, o->block)->frequency);
    keel_opt_transfer(o, transfer);
    opt_draft(o, OPT_RUN, id, KEEL_NO_REG, KEEL_NO_REG);
    opt_release(back, back->used);
    KEEL_EACH_BIT(reg, sheltered)
        opt_hold(back, transfer->values[reg], (keel_reg)reg, keel_has_bit(dirty, reg));
    take_results(o, id);
}

void keel_opt_marshal(keel_opt *o, opt_id id)
{
    opt_back_end *back = o->back;
    opt_term *is = opt_is(o, id);
    const keel_operand_list list = opt_list_of(o, is);
    const opt_operands operands = opt_operands_of(o, is);
    const uint32_t *keys = opt_keys_of(o, id);
    keel_regs dying = 0;
    opt_transfer transfer;
    transfer.targets = 0;
    for (uint32_t i = !operands.ids[0]; i < operands.count; i++) {
        const opt_id operand = operands.ids[i];
        const keel_reg reg = opt_reg_for(o, is, list, i);
        if (reg != KEEL_NO_REG) {
            opt_send(&transfer, operand, reg);
        } else {
            const keel_reg from = keel_opt_borrow(o, operand);
            opt_step *pass = opt_draft(o, OPT_PASS, operand, KEEL_NO_REG, from);
            pass->place = list.locations[i - 1].offset;
            pass->is_result = is->op == KEEL_INSN_RET && !list.sig->passing.has_foreign;
        }
        back->values[operand].key = keys[i];
        dying |= (keel_regs)(keys[i] == OPT_DEAD) << back->values[operand].reg;
    }
    if (is->op == KEEL_INSN_CALL) {
        call(o, id, &transfer, dying);
    } else {
        keel_opt_transfer(o, &transfer);
        opt_draft(o, OPT_RUN, id, KEEL_NO_REG, KEEL_NO_REG);
    }
}
