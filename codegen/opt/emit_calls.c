/* Emits a function's entry, its calls with their stack maps, and its returns. */
#include "opt/emit.h"

/* ---- Entering ---- */

/* Foreign registers are stored before anything else, as any emitter may use one. */
void keel_opt_emit_start(emitter *e, const opt_step *step)
{
    keel_opt *o = e->o;
    const opt_id start = step->value;
    keel_frame *frame = &o->back->frame;
    if (frame->checks_stack)
        frame->overflow = keel_buffer_label(e->b);
    e->target->enter(e->b, frame);
    OPT_EACH_RESULT(o, param, start) {
        const keel_location location = opt_arrival(o, opt_is(o, start), param);
        if (KEEL_UNLIKELY(keel_only_waits(location)))
            keel_emit_transfer(
                e->b,
                &e->rules->of[KEEL_OP_STORE][keel_foreign_type(location, opt_is(o, param)->result)],
                keel_own_reg(e->target, frame, location.foreign),
                slot_at(e, opt_slot_of(o, param)));
        else if (KEEL_UNLIKELY(location.words))
            keel_start_taking(e->b, e->rules, (keel_parts){&opt_is(o, param)->result, &location, 1},
                              (keel_view){.stack = (int32_t)frame->depth, .frame = frame});
    }
    if (KEEL_UNLIKELY(o->fn->slot_refs)) {
        e->target->constant(e->b, o->word, step->to, 0);
        keel_zero_ref_slots(e->b, e->rules, o->fn, o->back->locals.own_slots, step->to);
    }
}

void keel_opt_emit_result(const emitter *e, const opt_step *step)
{
    const keel_opt *o = e->o;
    const opt_term *source = opt_is(o, opt_is(o, step->value)->in[0]);
    const keel_location location = opt_arrival(o, source, step->value);
    const keel_sig_record *sig =
        source->op == OPT_START ? opt_own_sig(o) : opt_list_of(o, source).sig;
    if (location.reg == KEEL_NO_REG) {
        if (source->op != OPT_START)
            transfer(e, KEEL_OP_LOAD, step->value, step->to,
                     keel_at(e->target->sp, o->back->frame.locals + (int32_t)location.offset));
    } else if (e->target->conventions[sig->conv].has_loose_i32s &&
               opt_is(o, step->value)->result == KEEL_I32) {
        keel_emit_unary(e->b, &e->rules->of[KEEL_OP_WRAP][KEEL_I32], step->to, step->to);
    }
}

/* ---- Stack maps ----
 *
 * A map lists its words in rising order. So a call's refs are first marked in a set, which has a
 * bit for each cell, and from the next whole word on, one for each word of the parameters. */

static uint32_t first_param_mark(const keel_opt *o)
{
    return (uint32_t)keel_align_up(o->back->cell_count, 64);
}

/* Returns the words of the set that have marks. */
static opt_range mark_refs(emitter *e, const opt_term *call)
{
    keel_opt *o = e->o;
    const uint32_t params = first_param_mark(o);
    if (!e->ref_marks)
        e->ref_marks = OPT_TAKE(
            o, uint64_t, (params + opt_own_sig(o)->passing.arg_bytes / o->fn->word_size) / 64 + 1);
    opt_range words = {UINT32_MAX, 0};
    for (uint32_t i = 0; i < call->in[3]; i++) {
        const opt_slot *slot =
            &o->back->slots.items[opt_slot_of(o, o->lists.items[call->in[2] + i])];
        const uint32_t mark = slot->is_param ? params + slot->cell / o->fn->word_size : slot->cell;
        e->ref_marks[mark / 64] |= KEEL_BIT(mark % 64);
        opt_widen(&words, mark / 64);
    }
    return words;
}

/* Adds the marks of a word, which stand for the offsets from `first` on, and clears them. */
static void add_marked(const emitter *e, uint32_t word, uint32_t first, uint32_t step)
{
    keel_map_add_marked(&e->o->back->map, first, step, e->ref_marks[word]);
    e->ref_marks[word] = 0;
}

/* The function's own slots lie above its spills, and below its parameters. */
static void map_refs(emitter *e, const opt_term *call)
{
    const keel_opt *o = e->o;
    opt_back_end *back = o->back;
    const uint32_t word_size = o->fn->word_size;
    const uint32_t params = first_param_mark(o) / 64;
    const opt_range words = mark_refs(e, call);
    uint32_t word = words.first;
    keel_map_start(&back->map, o->unit, word_size);
    for (; word < words.end && word < params; word++)
        add_marked(e, word, (uint32_t)cell_at(e, 64 * word).offset, KEEL_SPILL_BYTES);
    keel_map_add_ref_slots(&back->map, o->fn, back->locals.own_slots);
    for (; word < words.end; word++)
        add_marked(e, word, back->frame.depth + 64 * (word - params) * word_size, word_size);
    keel_map_finish(&back->map, e->b);
}

/* ---- Calls ---- */

/* The pins that C does not preserve wait in the last cells. */
static void move_fragile_pins(const emitter *e, keel_op op)
{
    uint32_t cell = e->o->back->cell_count;
    KEEL_EACH_BIT(reg, e->o->back->fragile_pins)
        keel_emit_transfer(e->b, &e->rules->of[op][KEEL_PTR], (keel_reg)reg, cell_at(e, cell++));
}

static keel_callee callee_of(const emitter *e, const opt_term *is)
{
    const keel_opt *o = e->o;
    const uint32_t *list = o->fn->lists.items + o->fn->insns.items[is->index].index;
    return o->lists.items[is->in[0]]
               ? (keel_callee){.reg = e->target->call_target}
               : keel_unit_callee(o->unit, (keel_symbol){list[KEEL_CALL_SYMBOL]});
}

static void emit_call(emitter *e, const opt_term *is, keel_operand_list list)
{
    const keel_frame *frame = &e->o->back->frame;
    keel_make_call(e->b, e->rules, &list.sig->passing, callee_of(e, is), &e->return_label);
    if (is->in[3] || e->o->fn->slot_refs)
        map_refs(e, is);
    keel_end_call(e->b, e->rules, e->o->fn, frame, &list.sig->passing);
    if (list.sig->conv == KEEL_CONV_C)
        move_fragile_pins(e, KEEL_OP_LOAD);
    if (KEEL_UNLIKELY(list.sig->passing.has_foreign))
        keel_start_taking(
            e->b, e->rules,
            keel_parts_at(e->o->fn, list.locations + list.count, list.sig->result_count),
            keel_view_of(frame, is->op));
}

void keel_opt_emit_with_list(emitter *e, const opt_term *is)
{
    const keel_frame *frame = &e->o->back->frame;
    const keel_operand_list list = opt_list_of(e->o, is);
    if (is->op == KEEL_INSN_CALL && list.sig->conv == KEEL_CONV_C)
        move_fragile_pins(e, KEEL_OP_STORE);
    if (KEEL_UNLIKELY(list.sig->passing.needs_finishing))
        keel_finish_sending(e->b, e->rules, keel_parts_at(e->o->fn, list.locations, list.count),
                            keel_view_of(frame, is->op));
    if (is->op == KEEL_INSN_CALL)
        emit_call(e, is, list);
    else if (is->op == KEEL_INSN_RET)
        e->target->leave(e->b, frame);
    else
        e->target->tail_call(e->b, frame, list.sig->passing.arg_bytes, callee_of(e, is));
}
