/* Takes each step to the port's emitters. */
#include "opt/emit.h"

enum {
    RECENT_TRAPS = 8 /* that a new test may share */
};

static void set_position(emitter *e, uint32_t position)
{
    if (KEEL_UNLIKELY(position != e->position))
        keel_note_position(e->b, e->position = position);
}

static keel_label trap_label(const emitter *e, keel_cause cause)
{
    opt_back_end *back = e->o->back;
    for (uint32_t i = back->traps.count; i-- && i + RECENT_TRAPS >= back->traps.count;)
        if (back->traps.items[i].cause == cause && back->traps.items[i].position == e->position)
            return back->traps.items[i].label;
    OPT_PUSH(e->o, back->traps, (opt_trap){keel_buffer_label(e->b), cause, e->position});
    return back->traps.items[back->traps.count - 1].label;
}

static void emit_traps(emitter *e)
{
    opt_back_end *back = e->o->back;
    for (uint32_t i = 0; i < back->traps.count; i++) {
        const opt_trap trap = back->traps.items[i];
        keel_buffer_bind(e->b, trap.label);
        set_position(e, trap.position);
        e->target->trap(e->b, trap.cause);
    }
    back->traps.count = 0;
    if (!back->frame.checks_stack)
        return;
    keel_buffer_bind(e->b, back->frame.overflow);
    set_position(e, 0);
    keel_buffer_note(e->b, KEEL_NOTE_DEPTH, e->b->cursor, back->frame.overflow_depth);
    e->target->trap(e->b, KEEL_TRAP_STACK_OVERFLOW);
}

/* ---- Operands ---- */

KEEL_INLINE int64_t constant_in(const emitter *e, const opt_term *is, uint32_t operand)
{
    return opt_is(e->o, is->in[operand])->constant;
}

static void emit_constant(const emitter *e, opt_id id, keel_reg rd)
{
    const opt_term *is = opt_is(e->o, id);
    is = is->op == OPT_CONSTANT ? is : opt_is(e->o, is->in[0]);
    e->target->constant(e->b, is->type, rd, is->constant);
}

KEEL_INLINE keel_address address_of(const emitter *e, const opt_term *is, const opt_step *step)
{
    const keel_opt *o = e->o;
    const bool is_narrow = o->word == KEEL_I64 && opt_is(o, is->in[1])->result == KEEL_I32;
    const int32_t start = is->in[0] == o->frame ? o->back->locals.own_slots : 0;
    return keel_at_index(step->from[0], step->from[1], is->shift, is_narrow, start + is->offset);
}

KEEL_INLINE keel_test test_of(const emitter *e, const opt_term *is, const opt_step *step)
{
    return (keel_test){is->cond, e->rules->machine_types[is->type], step->from[0], step->from[1],
                       step->from[1] == KEEL_NO_REG ? constant_in(e, is, 1) : 0};
}

/* ---- Operations ---- */

KEEL_INLINE void emit_access(const emitter *e, const opt_term *is, const opt_step *step)
{
    const keel_rule *rule = &e->rules->of[is->op][is->type];
    const uint32_t encoding =
        rule->encoding | (keel_access_bits(e->target->machine, is->flags) & rule->takes);
    const keel_reg reg = opt_is_load(is->op) ? step->to : step->from[2];
    if (reg == KEEL_NO_REG)
        rule->store_imm(e->b, encoding, constant_in(e, is, 2), address_of(e, is, step));
    else
        rule->access(e->b, encoding, reg, address_of(e, is, step));
}

KEEL_INLINE void emit_binary(const emitter *e, const opt_term *is, const opt_step *step)
{
    const keel_rule *rule = &e->rules->of[is->op][is->type];
    if (is->reads_memory)
        rule->mem(e->b, rule->encoding | (is->flags & KEEL_MEM_MAY_TRAP ? KEEL_MAY_TRAP : 0),
                  step->to, step->from[2], address_of(e, is, step));
    else if (step->from[1] != KEEL_NO_REG)
        rule->regs(e->b, rule->encoding, step->to, step->from[0], step->from[1]);
    else if (step->place)
        rule->mem(e->b, rule->encoding, step->to, step->from[0], slot_at(e, step->place));
    else
        rule->imm(e->b, rule->encoding, step->to, step->from[0], constant_in(e, is, 1));
}

static void emit_copy(const emitter *e, const opt_term *is, keel_reg to, keel_reg from)
{
    if (from == KEEL_NO_REG)
        emit_constant(e, is->in[0], to);
    else if (from != to)
        keel_emit_unary(e->b, &e->rules->of[KEEL_OP_COPY][is->type], to, from);
}

/* A small number is an i32 in whatever form a port gives those. */
KEEL_INLINE bool only_copies(const keel_opt *o, const opt_term *is)
{
    return is->op == KEEL_OP_COPY || opt_sees_refs(is) ||
           (is->op == KEEL_OP_WRAP && opt_at(o, is->in[0])->width < 32);
}

KEEL_INLINE void emit_operation(const emitter *e, const opt_term *is, const opt_step *step)
{
    if (opt_is_load(is->op) || opt_is_store(is->op))
        emit_access(e, is, step);
    else if (is->count > 1)
        emit_binary(e, is, step);
    else if (only_copies(e->o, is))
        emit_copy(e, is, step->to, step->from[0]);
    else
        keel_emit_unary(e->b, &e->rules->of[is->op][is->type], step->to, step->from[0]);
    /* No volatile access moves into a delay slot, where it could pass another. */
    if (KEEL_UNLIKELY(is->flags & KEEL_MEM_VOLATILE))
        keel_buffer_fence(e->b, e->b->cursor);
}

/* ---- Control ---- */

static keel_label label_of(const emitter *e, const opt_edge *edge)
{
    return (keel_label){e->first_label.index + opt_target_of(e->o, edge)};
}

static void go_along(const emitter *e, const opt_edge *edge)
{
    if (opt_target_of(e->o, edge) != e->next_block)
        e->target->jump(e->b, label_of(e, edge));
}

static const opt_edge *edges_of(const emitter *e, opt_id id)
{
    return &e->o->edges.items[opt_block_at(e->o, opt_at(e->o, id)->block)->edges.first];
}

static void go_either_way(const emitter *e, keel_test test, const opt_edge *holds,
                          const opt_edge *fails)
{
    const bool is_turned =
        opt_target_of(e->o, holds) == e->next_block ||
        (opt_target_of(e->o, fails) != e->next_block && fails->chance > holds->chance);
    test.cond = is_turned ? keel_cond_negate(test.cond, test.type) : test.cond;
    e->target->branch(e->b, test, label_of(e, is_turned ? fails : holds));
    go_along(e, is_turned ? holds : fails);
}

static void emit_branch(const emitter *e, const opt_term *is, const opt_step *step)
{
    const opt_edge *edges = edges_of(e, step->value);
    go_either_way(e, test_of(e, is, step), &edges[0], &edges[1]);
}

/* Tests for each run of cases in turn. One of several cases counts the index from its first. */
static void emit_tests(const emitter *e, const opt_step *step, const opt_edge *edges,
                       const uint32_t *cases)
{
    const uint32_t *targets = cases + 2;
    uint32_t count = cases[0];
    while (targets[count - 1] == cases[1])
        count--;
    keel_reg index = step->from[0];
    for (uint32_t first = 0, end = 0, base = 0; first < count; first = end) {
        while (end < count && targets[end] == targets[first])
            end++;
        if (targets[first] == cases[1])
            continue;
        const bool is_one = end - first == 1;
        if (!is_one && first != base) {
            e->target->address(e->b, KEEL_I32, step->to, keel_at(index, (int32_t)(base - first)));
            index = step->to;
            base = first;
        }
        const keel_test test = {is_one ? KEEL_EQ : KEEL_ULT, KEEL_I32, index, KEEL_NO_REG,
                                (is_one ? first : end) - base};
        if (end < count)
            e->target->branch(e->b, test, label_of(e, &edges[targets[first]]));
        else
            go_either_way(e, test, &edges[targets[first]], &edges[cases[1]]);
    }
}

static void emit_switch(const emitter *e, const opt_term *is, const opt_step *step)
{
    keel_opt *o = e->o;
    const opt_edge *edges = edges_of(e, step->value);
    const uint32_t *cases = o->lists.items + opt_block_at(o, opt_at(o, step->value)->block)->cases;
    if (is->index) {
        emit_tests(e, step, edges, cases);
        return;
    }
    keel_label *labels = OPT_TAKE(o, keel_label, cases[0]);
    for (uint32_t i = 0; i < cases[0]; i++)
        labels[i] = label_of(e, &edges[cases[2 + i]]);
    const uint32_t width = opt_at(o, is->in[0])->width;
    if (width >= 32 || KEEL_BIT(width) > cases[0])
        e->target->branch(e->b,
                          (keel_test){KEEL_UGE, KEEL_I32, step->from[0], KEEL_NO_REG, cases[0]},
                          label_of(e, &edges[cases[1]]));
    emit_copy(e, is, step->to, step->from[0]);
    e->target->jump_table(e->b, step->to, labels, cases[0]);
}

/* ---- Steps ---- */

static void emit_rare_node(emitter *e, const opt_term *is, const opt_step *step)
{
    keel_opt *o = e->o;
    const keel_target *target = e->target;
    const keel_reg *from = step->from;
    switch (is->op) {
    case KEEL_INSN_SLOT_ADDRESS:
        target->address(e->b, o->word, step->to,
                        keel_at(target->sp, o->back->locals.own_slots +
                                                (int32_t)o->fn->slots.items[is->index].offset));
        break;
    case KEEL_INSN_STACK_POINTER:
        target->address(e->b, o->word, step->to, keel_at(target->sp, 0));
        break;
    case KEEL_INSN_SYMBOL_ADDRESS:
        target->symbol_address(e->b, step->to, keel_unit_callee(o->unit, (keel_symbol){is->index}));
        break;
    case KEEL_INSN_FIX_NAN:
        emit_copy(e, is, step->to, from[0]);
        keel_emit_fix_nan(e->b, is->type, step->to);
        break;
    case KEEL_INSN_LINK_EXIT:
    case KEEL_INSN_LINK_CATCH:
        e->return_label = keel_emit_link(e->b, e->rules, o->fn, &o->back->frame,
                                         &o->fn->insns.items[is->index], from[0]);
        break;
    case KEEL_INSN_SITE:
        e->has_site[is->index] = true;
        keel_emit_site(e->b, step->to, &o->fn->sites.items[is->index]);
        break;
    case KEEL_INSN_FENCE:
        if (target->fence)
            target->fence(e->b, (keel_barrier)is->index);
        break;
    case KEEL_INSN_ATOMIC:
        target->atomic(e->b, (keel_rmw)is->index, e->rules->machine_types[is->type],
                       (keel_atomic_regs){step->to, from[0], from[1], from[2]});
        break;
    case OPT_SET_PIN:
        emit_copy(e, is, target->pins.regs[is->index], from[0]);
        break;
    case KEEL_INSN_ENTRY:
        go_along(e, edges_of(e, step->value) + 1);
        break;
    case KEEL_INSN_THROW:
        keel_emit_throw(e->b, e->rules, from[0], o->back->groups[target->class_of[KEEL_PTR]]);
        break;
    case KEEL_INSN_TRAP:
        target->trap(e->b, is->index);
        break;
    default:
        break;
    }
}

KEEL_INLINE void emit_node(emitter *e, const opt_step *step)
{
    const opt_node *node = opt_at(e->o, step->value);
    const opt_term *is = &node->is;
    set_position(e, node->position);
    if (is->op < KEEL_OP_COUNT) {
        emit_operation(e, is, step);
        return;
    }
    switch (is->op) {
    case KEEL_INSN_BRANCH:
        emit_branch(e, is, step);
        break;
    case KEEL_INSN_CALL:
    case KEEL_INSN_TAIL_CALL:
    case KEEL_INSN_RET:
        keel_opt_emit_with_list(e, is);
        break;
    case OPT_RESULT:
        keel_opt_emit_result(e, step);
        break;
    case OPT_START:
        keel_opt_emit_start(e, step);
        break;
    case KEEL_INSN_ADD_SHIFTED:
        e->target->address(e->b, is->type, step->to, address_of(e, is, step));
        break;
    case KEEL_INSN_COMPARE:
        e->target->compare(e->b, test_of(e, is, step), step->to);
        break;
    case KEEL_INSN_SELECT:
        e->target->select(e->b, test_of(e, is, step), e->rules->machine_types[is->result],
                          (const keel_reg[]){step->to, step->from[2], step->from[3]});
        break;
    case KEEL_INSN_TRAP_IF:
        e->target->branch(e->b, test_of(e, is, step), trap_label(e, is->index));
        break;
    case KEEL_INSN_SWITCH:
        emit_switch(e, is, step);
        break;
    default:
        emit_rare_node(e, is, step);
        break;
    }
}

static void emit_steps(emitter *e, opt_range steps)
{
    const opt_back_end *back = e->o->back;
    OPT_EACH(i, steps) {
        const opt_step *step = &back->steps.items[i];
        if (step->kind == OPT_RUN) {
            emit_node(e, step);
        } else if (step->kind == OPT_MOVE) {
            keel_add_move(&e->moves, step->to, step->from[0]);
            if (!step->is_joined)
                keel_emit_moves(e->b, e->rules, &e->moves);
        } else if (step->kind == OPT_STORE) {
            transfer(e, KEEL_OP_STORE, step->value, step->from[0], slot_at(e, step->place));
        } else if (step->kind == OPT_PASS) {
            const int32_t start = step->is_result ? (int32_t)back->frame.depth : back->frame.locals;
            transfer(e, KEEL_OP_STORE, step->value, step->from[0],
                     keel_at(e->target->sp, start + (int32_t)step->place));
        } else if (step->place) {
            transfer(e, KEEL_OP_LOAD, step->value, step->to, slot_at(e, step->place));
        } else {
            emit_constant(e, step->value, step->to);
        }
    }
}

static void emit_block(emitter *e, uint32_t b)
{
    const opt_stage *stage = opt_stage_of(e->o, b);
    const opt_range edges = opt_block_at(e->o, b)->edges;
    if (stage->is_aligned)
        keel_buffer_align(e->b, e->target->loop_alignment);
    keel_buffer_bind(e->b, (keel_label){e->first_label.index + b});
    emit_steps(e, stage->steps);
    if (stage->repeats != b)
        emit_steps(e, opt_stage_of(e->o, stage->repeats)->steps);
    else if (opt_size(edges) == 1)
        go_along(e, &e->o->edges.items[edges.first]);
}

/* Block n ends in entry n, and only the first has any steps before that. */
static void emit_entries(emitter *e)
{
    const keel_opt *o = e->o;
    const opt_range start = opt_stage_of(o, 0)->steps;
    const opt_edge *edges = &o->edges.items[opt_block_at(o, 0)->edges.first];
    for (uint32_t i = 0; i < o->fn->entries.count; i++) {
        keel_note_entry(e->b, o->fn->entries.items[i]);
        emit_steps(e, (opt_range){start.first, start.end - 1});
        go_along(e, edges);
        emit_traps(e);
        if (i + 1 < o->fn->entries.count)
            edges = &o->edges.items[opt_block_at(o, edges[1].to)->edges.first];
    }
}

void keel_opt_emit(keel_opt *o)
{
    opt_back_end *back = o->back;
    emitter e = {.o = o, .b = &back->buffer, .target = o->target, .rules = o->rules};
    keel_buffer_clear(e.b);
    back->traps.count = 0;
    e.has_site = OPT_TAKE(o, bool, o->fn->sites.count);
    e.first_label = keel_buffer_labels(e.b, o->blocks.count);
    if (!e.first_label.index)
        keel_opt_out_of_memory(o);
    for (uint32_t i = 0; i < back->layout_count; i++) {
        e.next_block = back->layout[i + 1];
        emit_block(&e, back->layout[i]);
    }
    emit_traps(&e);
    /* A site that nothing reaches can still be read and patched. */
    const keel_regs words = back->groups[o->target->class_of[KEEL_PTR]];
    for (uint32_t i = 0; i < o->fn->sites.count; i++)
        if (!e.has_site[i])
            keel_emit_site(e.b, (keel_reg)keel_lowest_bit(words), &o->fn->sites.items[i]);
    emit_entries(&e);
}
