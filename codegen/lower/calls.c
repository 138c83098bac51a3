/* Moves arguments and results to where a convention wants them, and keeps live values safe. */
#include "lower/calls.h"

#include "emit/moves.h"
#include "lower/roots.h"
#include "lower/upward.h"

/* Values on their way to registers. Those that are in no register are loaded last. */
typedef struct marshal {
    keel_moves moves;
    keel_regs loads;
    uint32_t borrowers; /* not 0 if any of them has a slot to give back */
    keel_name names[64];
} marshal;

KEEL_INLINE void send_to_reg(const keel_fast *f, marshal *m, keel_name name, keel_reg to)
{
    const keel_reg from = keel_place_of(f, name)->reg;
    const bool is_absent = from == KEEL_NO_REG;
    keel_add_move(&m->moves, to, (keel_reg)keel_blend(is_absent, to, from));
    m->loads |= (keel_regs)is_absent << to;
    m->names[to] = name;
}

static void send_to_stack(keel_fast *f, keel_name name, int32_t offset)
{
    const keel_place *place = keel_place_of(f, name);
    if (place->type == KEEL_PAR)
        return;
    keel_reg from = place->reg;
    if (from == KEEL_NO_REG) {
        from = keel_scratch_for(f, place->type);
        keel_load_name(f, name, from);
    }
    keel_emit_transfer(&f->buffer, &f->rules.of[KEEL_OP_STORE][place->type], from,
                       keel_at(f->target->sp, offset));
}

/* The name's register, if it dies here. */
KEEL_INLINE keel_regs note_use(const keel_fast *f, marshal *m, keel_name name, uint32_t use)
{
    keel_place *place = keel_place_of(f, name);
    place->next = use;
    m->borrowers |= place->borrows_slot;
    return keel_dies(f, use) & KEEL_BIT(place->reg);
}

/* Stores the values that go on the stack, from `stack` on, and plans the moves of the others.
 * Returns the registers whose names die here. `leaves`: they go by way of the function's caller. */
KEEL_INLINE keel_regs send_all(keel_fast *f, marshal *m, keel_operand_list list,
                               const uint32_t *uses, int32_t stack, bool leaves)
{
    if (KEEL_UNLIKELY(f->uses_upward))
        keel_push_params(f, list, leaves);
    keel_regs dying = 0;
    m->moves.pending = 0;
    m->loads = 0;
    m->borrowers = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        const keel_reg reg = list.locations[i].reg;
        if (KEEL_LIKELY(reg != KEEL_NO_REG))
            send_to_reg(f, m, list.names[i],
                        leaves ? keel_own_reg(f->target, &f->frame, reg) : reg);
        else
            send_to_stack(f, list.names[i], stack + (int32_t)list.locations[i].offset);
        dying |= note_use(f, m, list.names[i], uses[i]);
    }
    return dying;
}

KEEL_INLINE keel_callee send_callee(const keel_fast *f, marshal *m, const keel_insn *insn)
{
    if (!insn->in[0])
        return keel_unit_callee(f->unit,
                                (keel_symbol){f->fn->lists.items[insn->index + KEEL_CALL_SYMBOL]});
    send_to_reg(f, m, insn->in[0], f->target->call_target);
    return (keel_callee){.reg = f->target->call_target};
}

/* Emits the moves and the loads. Only then can the slots of the names that died be given back. */
KEEL_INLINE void deliver(keel_fast *f, marshal *m, const keel_insn *insn, keel_operand_list list,
                         const uint32_t *uses)
{
    if (m->moves.pending)
        keel_emit_moves(&f->buffer, &f->rules, &m->moves);
    KEEL_EACH_BIT(reg, m->loads)
        keel_load_name(f, m->names[reg], (keel_reg)reg);
    if (KEEL_UNLIKELY(list.sig->passing.needs_finishing))
        keel_finish_sending(&f->buffer, &f->rules, keel_parts_at(f->fn, list.locations, list.count),
                            keel_view_of(&f->frame, insn->op));
    if (KEEL_LIKELY(!m->borrowers))
        return;
    if (insn->in[0])
        keel_pass(f, insn->in[0], uses[-1]);
    for (uint32_t i = 0; i < list.count; i++)
        keel_pass(f, list.names[i], uses[i]);
}

/* Gets the names that outlive a call out of its way: into `preserved` registers while there are
 * any, and else into memory. A collector may move a ref, so that always goes to memory. Returns the
 * registers that still hold their names after the call. */
static keel_regs shelter(keel_fast *f, keel_regs living, keel_regs preserved)
{
    keel_regs kept = 0;
    KEEL_EACH_BIT(reg, preserved & f->allocatable ? living : 0) {
        const keel_name name = f->holders[reg];
        const keel_type type = keel_place_of(f, name)->type;
        if (type == KEEL_REF)
            continue;
        if (!keel_has_bit(preserved, reg) && (f->free & preserved & f->regs_of[type])) {
            keel_vacate(f, KEEL_BIT(reg), ~preserved);
            living &= ~KEEL_BIT(reg);
        }
        kept |= KEEL_BIT(keel_place_of(f, name)->reg) & preserved;
    }
    keel_clean(f, living & ~kept);
    return kept;
}

void keel_receive(keel_fast *f, keel_name name, uint32_t use, keel_reg reg, keel_conv conv)
{
    const keel_place *place = keel_place_of(f, name);
    keel_forget(f, name);
    if (f->target->conventions[conv].has_loose_i32s && place->type == KEEL_I32 &&
        !keel_dies(f, use))
        keel_emit_unary(&f->buffer, &f->rules.of[KEEL_OP_WRAP][KEEL_I32], reg, reg);
    keel_produce(f, name, use, reg);
    keel_pass(f, name, use);
}

/* Those in registers come first, as loading the others needs registers of its own. */
static void receive_results(keel_fast *f, const keel_insn *insn, keel_operand_list list)
{
    const keel_location *locations = list.locations + list.count;
    const uint32_t count = list.sig->result_count;
    const uint32_t *uses = keel_take_uses(f, count);
    if (KEEL_UNLIKELY(list.sig->passing.has_foreign))
        keel_start_taking(&f->buffer, &f->rules, keel_parts_at(f->fn, locations, count),
                          keel_view_of(&f->frame, insn->op));
    for (uint32_t i = 0; i < count; i++)
        if (locations[i].reg != KEEL_NO_REG)
            keel_receive(f, insn->out + i, uses[i], locations[i].reg, list.sig->conv);
    for (uint32_t i = 0; list.sig->passing.stack_bytes != list.sig->passing.arg_bytes && i < count;
         i++) {
        if (locations[i].reg != KEEL_NO_REG || keel_dies(f, uses[i]))
            continue;
        const keel_place *place = keel_place_of(f, insn->out + i);
        if (place->type == KEEL_PAR)
            continue;
        const keel_reg reg = keel_fresh_result(f, insn->out + i, uses[i]);
        keel_emit_transfer(&f->buffer, &f->rules.of[KEEL_OP_LOAD][place->type], reg,
                           keel_at(f->target->sp, f->frame.locals + (int32_t)locations[i].offset));
    }
    if (KEEL_LIKELY(!f->uses_upward))
        return;
    if (f->frame.recovers_upward)
        f->target->recover_upward(&f->buffer, &f->frame);
    keel_pop_params(f, insn, list, uses);
}

static void move_fragile_pins(keel_fast *f, void (*move)(keel_fast *, keel_name, keel_reg))
{
    for (uint32_t pin = 0; pin < f->fn->pin_count; pin++)
        if (keel_has_bit(f->fragile_pins, f->target->pins.regs[pin]))
            move(f, KEEL_FIRST_PIN + pin, f->target->pins.regs[pin]);
}

void keel_lower_call(keel_fast *f, const keel_insn *insn)
{
    const keel_operand_list list = keel_list_of(f->fn, insn);
    const keel_regs taken = (keel_regs)(insn->in[0] != 0) << f->target->call_target;
    const keel_regs preserved =
        f->keeps_nothing ? 0 : f->target->conventions[list.sig->conv].preserved & ~taken;
    const uint32_t *uses = keel_take_uses(f, 1 + list.count) + 1;
    const bool risks_pins = KEEL_UNLIKELY(f->fragile_pins) && list.sig->conv == KEEL_CONV_C;
    if (risks_pins)
        move_fragile_pins(f, keel_store_name);
    marshal m;
    keel_regs dying = send_all(f, &m, list, uses, f->frame.locals, false);
    dying |= note_use(f, &m, insn->in[0], uses[-1]);
    const keel_callee callee = send_callee(f, &m, insn);
    const keel_regs kept = shelter(f, keel_used(f) & ~dying, preserved);
    deliver(f, &m, insn, list, uses);
    keel_drop(f, keel_used(f) & ~kept);

    f->keeps_nothing &= !f->exit_label.index;
    keel_make_call(&f->buffer, &f->rules, &list.sig->passing, callee, &f->exit_label);
    if (KEEL_UNLIKELY(f->roots.are_possible))
        keel_map_roots(f, insn);
    keel_end_call(&f->buffer, &f->rules, f->fn, &f->frame, &list.sig->passing);
    if (risks_pins)
        move_fragile_pins(f, keel_load_name);
    receive_results(f, insn, list);
}

void keel_lower_link(keel_fast *f, const keel_insn *insn)
{
    const keel_reg record = keel_operand(f, insn->in[0], 0);
    keel_pass(f, insn->in[0], *keel_take_uses(f, 1));
    f->exit_label = keel_emit_link(&f->buffer, &f->rules, f->fn, &f->frame, insn, record);
    f->keeps_nothing = insn->op == KEEL_INSN_LINK_CATCH;
}

void keel_lower_throw(keel_fast *f, const keel_insn *insn)
{
    const keel_reg catcher = keel_operand(f, insn->in[0], 0);
    keel_pass(f, insn->in[0], *keel_take_uses(f, 1));
    keel_emit_throw(&f->buffer, &f->rules, catcher, f->regs_of[KEEL_PTR]);
}

void keel_lower_tail_call(keel_fast *f, const keel_insn *insn)
{
    const keel_operand_list list = keel_list_of(f->fn, insn);
    const uint32_t *uses = keel_take_uses(f, 1 + list.count) + 1;
    marshal m;
    send_all(f, &m, list, uses, f->frame.locals, true);
    note_use(f, &m, insn->in[0], uses[-1]);
    const keel_callee callee = send_callee(f, &m, insn);
    deliver(f, &m, insn, list, uses);
    f->target->tail_call(&f->buffer, &f->frame, list.sig->passing.arg_bytes, callee);
}

void keel_lower_return(keel_fast *f, const keel_insn *insn)
{
    const keel_operand_list list = keel_list_of(f->fn, insn);
    const uint32_t *uses = keel_take_uses(f, list.count);
    marshal m;
    /* C's one result is never on the stack, unless on its way to a foreign register. */
    send_all(f, &m, list, uses,
             list.sig->passing.has_foreign ? f->frame.locals : (int32_t)f->frame.depth, true);
    deliver(f, &m, insn, list, uses);
    f->target->leave(&f->buffer, &f->frame);
}
