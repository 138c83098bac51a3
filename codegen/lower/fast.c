/* The fast tier's emitting pass: each instruction gets its registers and goes to its emitter. */
#include "lower/calls.h"
#include "lower/edges.h"

enum {
    FIRST_STATES = 16
};

keel_fast *keel_fast_new(const keel_target *target, keel_unit *unit,
                         const keel_signatures *signatures)
{
    keel_fast *f = keel_allocate(unit->allocator, sizeof *f);
    if (!f)
        return NULL;
    f->target = target;
    f->unit = unit;
    f->signatures = signatures;
    const keel_features features = unit->object.features;
    if (!keel_buffer_init(&f->buffer, target, features, unit->allocator, &unit->error) ||
        !KEEL_RESERVE(unit->allocator, f->states, FIRST_STATES)) {
        keel_fast_free(f);
        return NULL;
    }
    f->buffer.clobbers_are_free = true;
    f->states.items[0] = (keel_state){0};
    keel_rules_init(&f->rules, target, features);
    return f;
}

void keel_fast_free(keel_fast *f)
{
    if (!f)
        return;
    const keel_allocator *allocator = f->unit->allocator;
    keel_buffer_release(&f->buffer);
    keel_flow_release(&f->flow, allocator);
    keel_release(allocator, f->free_slots.items);
    keel_release(allocator, f->states.items);
    keel_release(allocator, f->asides.items);
    keel_release(allocator, f->cases.items);
    keel_release(allocator, f);
}

uint8_t keel_fast_types(const keel_fast *f, keel_op op)
{
    return keel_rules_types(&f->rules, op);
}

uint32_t keel_fast_slot_depth(const keel_fast *f)
{
    return f->frame.depth - (uint32_t)f->own_slots;
}

/* ---- Arithmetic ---- */

KEEL_INLINE bool is_in_memory(const keel_place *place)
{
    return (place->reg == KEEL_NO_REG) & (place->bit != KEEL_BIT_CONSTANT);
}

/* Passes an operand that is used straight from its slot. The result's register is freed first, or
 * the eviction could take that slot. */
static keel_address pass_in_memory(keel_fast *f, keel_name name, uint32_t next, keel_name result)
{
    const keel_address slot = keel_slot_of(f, name);
    const keel_place *place = keel_place_of(f, result);
    if (place->reg == KEEL_NO_REG)
        keel_pick(f, f->regs_of[place->type], 0, 0);
    keel_pass(f, name, next);
    return slot;
}

KEEL_INLINE void lower_copy(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_name source = insn->in[0];
    const keel_reg ra = keel_place_of(f, source)->reg;
    if (ra != KEEL_NO_REG) {
        keel_pass(f, source, step->in[0]);
        const keel_reg rd = keel_result(f, insn->out, step->out, KEEL_BIT(ra));
        keel_emit_unary(&f->buffer, &f->rules.of[KEEL_OP_COPY][insn->type], rd, ra);
    } else if (keel_is_constant(f, source)) {
        keel_load_name(f, source, keel_result(f, insn->out, step->out, 0));
    } else {
        const keel_address slot = pass_in_memory(f, source, step->in[0], insn->out);
        keel_emit_transfer(&f->buffer, &f->rules.of[KEEL_OP_LOAD][insn->type],
                           keel_result(f, insn->out, step->out, 0), slot);
    }
}

KEEL_INLINE void lower_unary(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const keel_reg ra = keel_operand(f, insn->in[0], 0);
    keel_pass(f, insn->in[0], step->in[0]);
    if (KEEL_UNLIKELY(rule->clobbers))
        keel_vacate(f, rule->clobbers, KEEL_BIT(ra));
    keel_emit_unary(&f->buffer, rule, keel_result(f, insn->out, step->out, KEEL_BIT(ra)), ra);
}

/* A constant second operand that has no immediate form waits in the scratch register. */
KEEL_INLINE keel_reg constant_in_scratch(keel_fast *f, keel_name name)
{
    const keel_reg scratch = keel_scratch_for(f, keel_place_of(f, name)->type);
    keel_load_name(f, name, scratch);
    return scratch;
}

KEEL_INLINE void lower_binary(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const bool commutes = keel_ops[insn->op].shape == KEEL_SHAPE_COMMUTATIVE;
    /* What is not in a register is best second. An operand that stands twice is never swapped. */
    const keel_place *first = keel_place_of(f, insn->in[0]);
    const keel_place *second = keel_place_of(f, insn->in[1]);
    const uint32_t swaps = commutes & (first->reg == KEEL_NO_REG) &
                           ((second->reg != KEEL_NO_REG) | (first->bit == KEEL_BIT_CONSTANT));
    const keel_name a = insn->in[swaps];
    const keel_name b = insn->in[1 - swaps];
    const uint32_t a_next = step->in[swaps];
    const uint32_t b_next = step->in[1 - swaps];

    const keel_reg ra = keel_operand(f, a, KEEL_BIT(keel_place_of(f, b)->reg));
    const keel_place *place = keel_place_of(f, b);
    if (place->bit == KEEL_BIT_CONSTANT && rule->imm) {
        keel_pass(f, a, a_next);
        rule->imm(&f->buffer, rule->encoding, keel_result(f, insn->out, step->out, KEEL_BIT(ra)),
                  ra, keel_constant_of(f, b));
        return;
    }
    if (KEEL_UNLIKELY(is_in_memory(place)) && rule->mem &&
        (keel_dies(f, place, b_next) || !(f->free & f->regs_of[insn->type]))) {
        keel_pass(f, a, a_next);
        const keel_address slot = pass_in_memory(f, b, b_next, insn->out);
        rule->mem(&f->buffer, rule->encoding, keel_result(f, insn->out, step->out, KEEL_BIT(ra)),
                  ra, slot);
        return;
    }

    keel_reg rb = place->bit == KEEL_BIT_CONSTANT ? KEEL_NO_REG : keel_operand(f, b, KEEL_BIT(ra));
    keel_pass(f, a, a_next);
    keel_pass(f, b, b_next);
    if (KEEL_UNLIKELY(rule->clobbers))
        keel_vacate(f, rule->clobbers, KEEL_BIT(ra) | KEEL_BIT(rb));
    const keel_reg rd =
        keel_result(f, insn->out, step->out, KEEL_BIT(ra) | (keel_regs)commutes << rb);
    if (KEEL_UNLIKELY(rb == KEEL_NO_REG))
        rb = constant_in_scratch(f, b);
    rule->regs(&f->buffer, rule->encoding, rd, ra, rb);
}

/* ---- Memory ---- */

/* Loads in[0] and in[1], and leaves them to be passed. */
KEEL_INLINE keel_address address_of(keel_fast *f, const keel_insn *insn, keel_regs locked)
{
    const keel_place *index = keel_place_of(f, insn->in[1]);
    keel_address at = {.offset = insn->offset, .index = index->reg, .shift = insn->detail};
    at.base = keel_operand(f, insn->in[0], locked | KEEL_BIT(at.index));
    at.narrow_index = index->type == KEEL_I32;
    if (at.index != KEEL_NO_REG || !insn->in[1])
        return at;

    if (index->bit == KEEL_BIT_CONSTANT) {
        const uint64_t bits = (uint64_t)keel_constant_of(f, insn->in[1]);
        const uint64_t scaled = (at.narrow_index ? (uint32_t)bits : bits) << at.shift;
        const int64_t offset = (int64_t)(scaled + (uint64_t)at.offset);
        if (offset == (int32_t)offset)
            return keel_at(at.base, (int32_t)offset);
    }
    at.index = keel_operand(f, insn->in[1], locked | KEEL_BIT(at.base));
    return at;
}

KEEL_INLINE void pass_two(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    keel_pass(f, insn->in[0], step->in[0]);
    keel_pass(f, insn->in[1], step->in[1]);
}

/* A pin is the commonest base, and never dies. */
KEEL_INLINE void pass_address(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    if (keel_place_of(f, insn->in[0])->bit != KEEL_BIT_PIN)
        keel_pass(f, insn->in[0], step->in[0]);
    keel_pass(f, insn->in[1], step->in[1]);
}

KEEL_INLINE uint32_t encoding_of(const keel_rule *rule, const keel_insn *access)
{
    return rule->encoding | (access->flags & KEEL_MEM_MAY_TRAP ? KEEL_MAY_TRAP : 0);
}

KEEL_INLINE void lower_load(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const keel_address at = address_of(f, insn, 0);
    pass_address(f, insn, step);
    rule->access(&f->buffer, encoding_of(rule, insn), keel_result(f, insn->out, step->out, 0), at);
}

KEEL_INLINE void lower_store(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_rule *rule = &f->rules.of[insn->op][insn->type];
    const keel_name value = insn->in[2];
    const keel_address at = address_of(f, insn, KEEL_BIT(keel_place_of(f, value)->reg));
    if (keel_is_constant(f, value) && rule->store_imm)
        rule->store_imm(&f->buffer, encoding_of(rule, insn), keel_constant_of(f, value), at);
    else
        rule->access(&f->buffer, encoding_of(rule, insn),
                     keel_operand(f, value, KEEL_BIT(at.base) | KEEL_BIT(at.index)), at);
    pass_address(f, insn, step);
    keel_pass(f, value, step->in[2]);
}

KEEL_INLINE void lower_add_shifted(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_address at = address_of(f, insn, 0);
    pass_two(f, insn, step);
    f->target->address(&f->buffer, f->rules.machine_types[insn->type],
                       keel_result(f, insn->out, step->out, 0), at);
}

static void lower_slot_address(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const int32_t offset = f->own_slots + (int32_t)f->fn->slots.items[insn->index].offset;
    f->target->address(&f->buffer, f->rules.machine_types[KEEL_PTR],
                       keel_result(f, insn->out, step->out, 0), keel_at(f->target->sp, offset));
}

/* ---- Tests ---- */

/* Loads in[0] and in[1], and leaves them to be passed. */
KEEL_INLINE keel_test test_of(keel_fast *f, const keel_insn *insn, keel_regs locked)
{
    keel_test test = {(keel_cond)insn->detail, f->rules.machine_types[insn->type],
                      .rb = KEEL_NO_REG};
    keel_name a = insn->in[0];
    keel_name b = insn->in[1];
    if (KEEL_UNLIKELY(keel_is_constant(f, a))) {
        a = insn->in[1];
        b = insn->in[0];
        test.cond = keel_conds[test.cond].swapped;
    }
    test.ra = keel_operand(f, a, locked | KEEL_BIT(keel_place_of(f, b)->reg));
    test.imm = keel_constant_of(f, b);
    if (!keel_is_constant(f, b) || KEEL_UNLIKELY(keel_type_is_float(test.type)))
        test.rb = keel_operand(f, b, locked | KEEL_BIT(test.ra));
    return test;
}

KEEL_INLINE void lower_compare(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_test test = test_of(f, insn, 0);
    pass_two(f, insn, step);
    f->target->compare(&f->buffer, test, keel_result(f, insn->out, step->out, 0));
}

static void lower_select(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_test test = test_of(f, insn, 0);
    const keel_regs locked = KEEL_BIT(test.ra) | KEEL_BIT(test.rb);
    keel_reg regs[3];
    regs[1] = keel_operand(f, insn->in[2], locked | KEEL_BIT(keel_place_of(f, insn->index)->reg));
    regs[2] = keel_operand(f, insn->index, locked | KEEL_BIT(regs[1]));
    pass_two(f, insn, step);
    keel_pass(f, insn->in[2], step->in[2]);
    keel_pass(f, insn->index, step->in[3]);
    regs[0] = keel_result(f, insn->out, step->out, KEEL_BIT(regs[1]) | KEEL_BIT(regs[2]));
    f->target->select(&f->buffer, test, f->rules.machine_types[keel_place_of(f, insn->out)->type],
                      regs);
}

KEEL_INLINE void lower_branch(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    keel_clean_untracked(f);
    const keel_test test = test_of(f, insn, 0);
    pass_two(f, insn, step);
    keel_lower_branch(f, test, insn->index);
}

static void lower_trap_if(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    const keel_test test = test_of(f, insn, 0);
    pass_two(f, insn, step);
    f->target->branch(&f->buffer, test, keel_trap_label(f, insn->index));
}

/* ---- The pass ---- */

KEEL_INLINE void lower(keel_fast *f, const keel_insn *insn, const keel_step *step)
{
    switch (insn->op) {
    case KEEL_OP_ADD ... KEEL_OP_COPYSIGN:
    case KEEL_OP_RAW_SDIV ... KEEL_OP_RAW_UREM:
        lower_binary(f, insn, step);
        return;
    case KEEL_OP_COPY:
        lower_copy(f, insn, step);
        return;
    case KEEL_OP_LOAD ... KEEL_OP_LOAD_S32:
        lower_load(f, insn, step);
        return;
    case KEEL_OP_STORE ... KEEL_OP_STORE32:
        lower_store(f, insn, step);
        return;
    case KEEL_INSN_COMPARE:
        lower_compare(f, insn, step);
        return;
    case KEEL_INSN_SLOT_ADDRESS:
        lower_slot_address(f, insn, step);
        return;
    case KEEL_INSN_SYMBOL_ADDRESS:
        f->target->symbol_address(&f->buffer, keel_result(f, insn->out, step->out, 0),
                                  keel_unit_callee(f->unit, (keel_symbol){insn->index}));
        return;
    case KEEL_INSN_ADD_SHIFTED:
        lower_add_shifted(f, insn, step);
        return;
    case KEEL_INSN_TRAP_IF:
        lower_trap_if(f, insn, step);
        return;
    case KEEL_INSN_LINK_EXIT:
        keel_lower_link_exit(f, insn, step);
        return;
    case KEEL_INSN_SELECT:
        lower_select(f, insn, step);
        return;
    case KEEL_INSN_CALL:
        keel_lower_call(f, insn, step);
        return;
    case KEEL_INSN_BLOCK:
        keel_lower_block(f, insn->index);
        return;
    case KEEL_INSN_BRANCH:
        lower_branch(f, insn, step);
        return;
    case KEEL_INSN_JUMP:
        if (f->flow.nodes.items[insn->index].position == f->now + 2)
            return;
        keel_lower_jump(f, insn->index);
        break;
    case KEEL_INSN_SWITCH:
        keel_lower_switch(f, insn, step);
        break;
    case KEEL_INSN_RET:
        keel_lower_return(f, insn);
        break;
    case KEEL_INSN_TAIL_CALL:
        keel_lower_tail_call(f, insn, step);
        break;
    case KEEL_INSN_TRAP:
        f->target->trap(&f->buffer, insn->index);
        break;
    default:
        lower_unary(f, insn, step);
        return;
    }
    keel_end_path(f);
}

/* False if the function turned out to need spill slots after all. */
static bool emit(keel_fast *f, bool may_be_roomy)
{
    const keel_fn *fn = f->fn;
    keel_flow *flow = &f->flow;
    keel_buffer_clear(&f->buffer);
    const keel_label first = keel_buffer_labels(&f->buffer, fn->blocks.count);
    if (!first.index || !keel_flow_analyse(flow, fn, f->signatures)) {
        keel_unit_out_of_memory(f->unit);
        return true;
    }
    for (uint32_t block = 0; block < fn->blocks.count; block++)
        flow->nodes.items[block].label.index = first.index + block;
    f->now = 1;
    f->loop = 0;
    f->homes = 0;
    f->reachable = true;
    f->free_slots.count = 0;
    f->asides.count = 0;
    f->states.count = 1; /* state 0 stands for none */
    keel_enter_segment(f, &flow->segments.items[flow->segments.count - 1]);
    keel_open_frame(f, may_be_roomy);
    if (keel_unit_failed(f->unit))
        return true;

    const keel_insn *insns = fn->insns.items;
    for (const keel_step *end = flow->steps.items, *step = end + flow->steps.count; step != end;) {
        step--;
        f->now = 2 * step->insn;
        lower(f, &insns[step->insn], step);
    }
    return f->next_slot <= f->slots_end;
}

void keel_fast_compile(keel_fast *f, const keel_fn *fn, uint32_t flags)
{
    f->fn = fn;
    if (!emit(f, true) && !emit(f, false))
        keel_fail_first(&f->unit->error, KEEL_LIMIT, "the spill slots outgrew their bound");
    keel_unit_add_code(f->unit, fn->symbol, &f->buffer, &f->frame, flags);
}
