/* Checks the allocator's steps, trusting nothing that it recorded of them.
 *
 * It works out which value each register and each cell of the frame holds on every path, and then
 * that each step finds the values that it names. A call leaves only the registers that it keeps,
 * and no ref but those in its stack map. */
#include "opt/back_end.h"

enum {
    REGISTERS = 64,
    MOST_WORDS = 1 << 26, /* of all the blocks' states together */
};

typedef struct checker {
    keel_opt *o;
    uint32_t size;   /* of a state: the registers, the cells, and then the parameters' slots */
    opt_id **states; /* by block, on entry; NULL until a path reaches it */
    opt_id *now;
    opt_id *passed;
    bool has_changed;
    bool is_judging; /* once the states are final */
    const char *fault;
    opt_id culprit;
} checker;

static uint32_t place_of_slot(const checker *c, uint32_t index)
{
    const opt_slot *slot = &c->o->back->slots.items[index];
    return REGISTERS + (slot->is_param ? c->o->back->cell_count + index : slot->cell);
}

static void blame(checker *c, opt_id id, const char *fault)
{
    if (c->is_judging && !c->fault) {
        c->fault = fault;
        c->culprit = id;
    }
}

static void expect(checker *c, uint32_t place, opt_id id)
{
    const opt_term *is = opt_is(c->o, id);
    const bool is_own_pin = is->op == OPT_PIN && place == c->o->target->pins.regs[is->index];
    if (c->now[place] != id && !is_own_pin && is->op != OPT_FRAME)
        blame(c, id, place < REGISTERS ? "is not in its register" : "is not in its slot");
}

static void write_register(checker *c, keel_reg reg, opt_id id)
{
    if (keel_has_bit(c->o->back->costly & ~c->o->back->frame.saved, reg))
        blame(c, id, "is in a register that is not saved");
    c->now[reg] = id;
}

static void clobber(const checker *c, keel_regs regs)
{
    for (uint32_t group = 0; group < c->o->target->class_count; group++)
        regs |= KEEL_BIT(c->o->target->classes[group].scratch);
    KEEL_EACH_BIT(reg, regs)
        c->now[reg] = 0;
}

static void collect(checker *c, const opt_term *call)
{
    const keel_opt *o = c->o;
    const opt_id *refs = o->lists.items + call->in[2];
    for (uint32_t i = 0; i < call->in[3]; i++)
        expect(c, place_of_slot(c, opt_slot_of(o, refs[i])), refs[i]);
    for (uint32_t place = 0; place < c->size; place++)
        c->now[place] = opt_is(o, c->now[place])->result == KEEL_REF ? 0 : c->now[place];
    for (uint32_t i = 0; i < call->in[3]; i++)
        c->now[place_of_slot(c, opt_slot_of(o, refs[i]))] = refs[i];
}

static void run_with_list(checker *c, opt_id id)
{
    const keel_opt *o = c->o;
    opt_term *is = opt_is(o, id);
    const opt_operands operands = opt_operands_of(o, is);
    for (uint32_t i = 0; i < operands.count; i++) {
        const keel_reg reg = opt_reg_for(o, is, opt_list_of(o, is), i);
        if (reg != KEEL_NO_REG)
            expect(c, reg, operands.ids[i]);
    }
    if (is->op != KEEL_INSN_CALL)
        return;
    clobber(c, ~keel_opt_kept_by(o, id));
    collect(c, is);
}

static void run(checker *c, const opt_step *step)
{
    const keel_opt *o = c->o;
    const opt_term *is = opt_is(o, step->value);
    if (opt_has_list(is->op))
        run_with_list(c, step->value);
    for (uint32_t i = 0; i < is->count; i++) {
        if (step->from[i] != KEEL_NO_REG)
            expect(c, step->from[i], is->in[i]);
        else if (!opt_is_literal(o, is->in[i]))
            expect(c, place_of_slot(c, step->place), is->in[i]);
    }
    clobber(c, o->habits[is->op][is->type].clobbers);
    if (step->to != KEEL_NO_REG)
        write_register(c, step->to, step->value);
    else if (is->op == OPT_RESULT)
        c->now[place_of_slot(c, opt_slot_of(o, step->value))] = step->value;
}

static const opt_step *move_all(checker *c, const opt_step *first)
{
    const opt_step *last = first;
    for (expect(c, last->from[0], last->value); last->is_joined;
         expect(c, last->from[0], last->value))
        last++;
    for (const opt_step *step = first; step <= last; step++)
        write_register(c, step->to, step->value);
    clobber(c, 0);
    return last;
}

static void run_steps(checker *c, opt_range range)
{
    const opt_step *steps = c->o->back->steps.items;
    for (const opt_step *step = steps + range.first; step < steps + range.end; step++) {
        if (step->kind == OPT_RUN) {
            run(c, step);
        } else if (step->kind == OPT_MOVE) {
            step = move_all(c, step);
        } else if (step->kind == OPT_LOAD) {
            if (step->place || !opt_value_of(c->o, step->value)->is_constant)
                expect(c, place_of_slot(c, step->place), step->value);
            write_register(c, step->to, step->value);
        } else {
            expect(c, step->from[0], step->value);
            if (step->kind == OPT_STORE)
                c->now[place_of_slot(c, step->place)] = step->value;
        }
    }
}

/* A phi is wherever its operand is, among the places where the block looks for it. No other value
 * can be stale, as there is a path to its definition on which it is nowhere. */
static void define_phis(const checker *c, const opt_edge *edge)
{
    const keel_opt *o = c->o;
    const opt_block *to = opt_block_at(o, edge->to);
    for (uint32_t place = 0; place < c->size; place++)
        if (opt_is_phi_of(o, c->passed[place], edge->to))
            c->passed[place] = 0;
    OPT_EACH_PHI(o, phi, to) {
        const opt_id operand = *opt_phi_operand(o, phi, edge);
        const uint32_t slot = opt_slot_of(o, phi);
        if (slot && c->now[place_of_slot(c, slot)] == operand)
            c->passed[place_of_slot(c, slot)] = phi;
        OPT_EACH(i, opt_stage_of(o, edge->to)->entry) {
            const opt_held held = o->back->held.items[i];
            if (held.value == phi && c->now[held.reg] == operand)
                c->passed[held.reg] = phi;
        }
    }
}

static void cross(checker *c, const opt_edge *edge)
{
    memcpy(c->passed, c->now, c->size * sizeof *c->now);
    define_phis(c, edge);
    opt_id **state = &c->states[edge->to];
    if (!*state) {
        *state = memcpy(OPT_TAKE(c->o, opt_id, c->size), c->passed, c->size * sizeof *c->now);
        c->has_changed = true;
    }
    for (uint32_t place = 0; place < c->size; place++)
        if ((*state)[place] && (*state)[place] != c->passed[place]) {
            (*state)[place] = 0;
            c->has_changed = true;
        }
}

static void visit(checker *c, uint32_t b)
{
    if (!c->states[b])
        return;
    memcpy(c->now, c->states[b], c->size * sizeof *c->now);
    run_steps(c, opt_stage_of(c->o, b)->steps);
    OPT_EACH_OUT(c->o, edge, opt_block_at(c->o, b))
        cross(c, edge);
    OPT_EACH_OUT(c->o, edge, opt_block_at(c->o, b))
        if (edge->to >= c->o->back->stubs)
            visit(c, edge->to);
}

bool keel_opt_check(keel_opt *o)
{
    const opt_back_end *back = o->back;
    checker c = {.o = o, .size = REGISTERS + back->cell_count + o->fn->param_count + 1};
    if ((uint64_t)c.size * o->blocks.count > MOST_WORDS) {
        keel_fn_fail(o->fn, KEEL_LIMIT, "it is too large for its allocation to be checked");
        return false;
    }
    c.states = OPT_TAKE(o, opt_id *, o->blocks.count);
    c.states[0] = OPT_TAKE(o, opt_id, c.size);
    c.now = OPT_TAKE(o, opt_id, c.size);
    c.passed = OPT_TAKE(o, opt_id, c.size);
    for (c.has_changed = true; !c.is_judging;) {
        c.is_judging = !c.has_changed;
        c.has_changed = false;
        for (uint32_t b = 0; b < back->stubs; b++)
            visit(&c, b);
    }
    if (c.fault)
        keel_fn_fail(o->fn, KEEL_INVALID, "the allocation is wrong: %%%u %s", c.culprit, c.fault);
    return !c.fault;
}
