/* Makes each edge bring the state at its start to that at its end, and settles where values are
 * stored: at each place that asks, or once where they are made, or all through their web. */
#include "opt/registers.h"

typedef struct web_costs {
    uint64_t as_asked;
    uint64_t always;
} web_costs;

typedef struct resolver {
    keel_opt *o;
    web_costs *costs; /* by owner */
    opt_range *edge_steps;
    uint32_t stamp;
    bool is_counting;
} resolver;

static uint32_t new_slot(keel_opt *o)
{
    OPT_PUSH(o, o->back->slots, (opt_slot){0});
    return o->back->slots.count - 1;
}

static uint32_t slot_of(keel_opt *o, opt_id id)
{
    opt_value *owner = opt_value_of(o, opt_value_of(o, id)->owner);
    if (!owner->slot)
        owner->slot = new_slot(o);
    return owner->slot;
}

/* Stamps the values that the block expects to find in memory. */
static void stamp_stored(resolver *r, uint32_t b)
{
    keel_opt *o = r->o;
    const opt_block *block = opt_block_at(o, b);
    r->stamp++;
    OPT_EACH(i, block->live)
        opt_value_of(o, o->live[i])->stamp = r->stamp;
    OPT_EACH_PHI(o, phi, block)
        opt_value_of(o, phi)->stamp = r->stamp;
    OPT_EACH(i, opt_stage_of(o, b)->entry) {
        const opt_held held = o->back->held.items[i];
        if (held.is_dirty)
            opt_value_of(o, held.value)->stamp = 0;
    }
}

static void ask_for_store(resolver *r, opt_id id, const opt_edge *edge)
{
    opt_back_end *back = r->o->back;
    opt_value *value = &back->values[id];
    if (value->reg == KEEL_NO_REG || !keel_has_bit(back->dirty, value->reg))
        return;
    if (r->is_counting)
        value->spill_cost += opt_edge_cost(r->o, edge);
    else
        opt_draft(r->o, OPT_SPILL, id, KEEL_NO_REG, value->reg);
}

static bool needs_copying(const resolver *r, opt_id phi, const opt_edge *edge)
{
    const opt_value *values = r->o->back->values;
    const opt_id owner = values[phi].owner;
    return owner != values[*opt_phi_operand(r->o, phi, edge)].owner &&
           (values[phi].stamp == r->stamp || values[owner].is_always_stored);
}

static void store_in_place(resolver *r, const opt_edge *edge)
{
    keel_opt *o = r->o;
    opt_back_end *back = o->back;
    KEEL_EACH_BIT(reg, back->used & back->dirty) {
        const opt_id id = back->holders[reg];
        if (back->values[id].stamp == r->stamp && !opt_is_phi_of(o, id, edge->to))
            ask_for_store(r, id, edge);
    }
    OPT_EACH_PHI(o, phi, opt_block_at(o, edge->to)) {
        const opt_id operand = *opt_phi_operand(o, phi, edge);
        const opt_id owner = back->values[phi].owner;
        const bool is_stored = back->values[phi].stamp == r->stamp;
        if (is_stored && back->values[operand].owner == owner)
            ask_for_store(r, operand, edge);
        else if (!is_stored && back->values[operand].owner != owner && r->is_counting)
            r->costs[owner].always += opt_edge_cost(o, edge);
    }
}

/* An operand that is only in a slot which the edge overwrites moves to a new one first. Its `note`
 * is then that slot. While this runs, an owner's `score` is the last edge that overwrites it. */
static void rescue_operands(resolver *r, const opt_edge *edge)
{
    keel_opt *o = r->o;
    const opt_block *to = opt_block_at(o, edge->to);
    const uint32_t mark = OPT_DEAD - (uint32_t)(edge - o->edges.items);
    OPT_EACH_PHI(o, phi, to) {
        opt_value_of(o, *opt_phi_operand(o, phi, edge))->note = 0;
        if (needs_copying(r, phi, edge))
            opt_value_of(o, opt_value_of(o, phi)->owner)->score = mark;
    }
    OPT_EACH_PHI(o, phi, to) {
        const opt_id id = *opt_phi_operand(o, phi, edge);
        opt_value *operand = opt_value_of(o, id);
        if (operand->reg != KEEL_NO_REG || operand->note ||
            opt_value_of(o, operand->owner)->score != mark)
            continue;
        const keel_reg scratch = keel_opt_borrow(o, id);
        operand->note = new_slot(o);
        opt_draft(o, OPT_STORE, id, KEEL_NO_REG, scratch)->place = operand->note;
    }
}

static void cross(resolver *r, const opt_edge *edge)
{
    keel_opt *o = r->o;
    opt_back_end *back = o->back;
    const opt_block *to = opt_block_at(o, edge->to);
    OPT_EACH(i, opt_stage_of(o, edge->to)->entry)
        back->values[back->held.items[i].value].note = 0;
    rescue_operands(r, edge);
    const uint32_t first = back->drafts.count;
    OPT_EACH_PHI(o, phi, to) {
        if (!needs_copying(r, phi, edge))
            continue;
        const opt_id operand = *opt_phi_operand(o, phi, edge);
        const keel_reg from = keel_opt_borrow(o, operand);
        const uint32_t slot = slot_of(o, phi);
        opt_draft(o, OPT_STORE, operand, KEEL_NO_REG, from)->place = slot;
    }
    opt_transfer transfer;
    transfer.targets = 0;
    OPT_EACH(i, opt_stage_of(o, edge->to)->entry) {
        const opt_held held = back->held.items[i];
        opt_send(&transfer,
                 opt_is_phi_of(o, held.value, edge->to) ? *opt_phi_operand(o, held.value, edge)
                                                        : held.value,
                 held.reg);
    }
    keel_opt_transfer(o, &transfer);
    for (opt_step *step = back->drafts.items + first;
         step != back->drafts.items + back->drafts.count; step++)
        if (step->kind == OPT_LOAD)
            step->place = back->values[step->value].note;
}

static void visit_edges(resolver *r)
{
    keel_opt *o = r->o;
    opt_back_end *back = o->back;
    for (uint32_t b = 1; b < o->blocks.count; b++) {
        if (!opt_block_at(o, b)->is_reached || !opt_is_join(o, b))
            continue;
        stamp_stored(r, b);
        OPT_EACH_IN(o, edge, opt_block_at(o, b)) {
            const uint32_t first = back->drafts.count;
            opt_resume(back, opt_stage_of(o, edge->from)->exit);
            store_in_place(r, edge);
            if (!r->is_counting)
                cross(r, edge);
            r->edge_steps[edge - o->edges.items] = (opt_range){first, back->drafts.count};
        }
    }
}

static void settle_stores(resolver *r)
{
    keel_opt *o = r->o;
    opt_value *values = o->back->values;
    for (uint32_t b = 0; b < o->blocks.count; b++) {
        const uint64_t once = opt_block_at(o, b)->frequency;
        OPT_EACH_NODE(o, id, opt_block_at(o, b)) {
            web_costs *costs = &r->costs[values[id].owner];
            values[id].stores_at_once = values[id].spill_cost >= once;
            costs->as_asked += values[id].stores_at_once ? once : values[id].spill_cost;
            costs->always += opt_is(o, id)->op == OPT_PHI ? 0 : once;
        }
    }
    for (opt_id id = 0; id < o->nodes.count; id++)
        values[id].is_always_stored = r->costs[id].always < r->costs[id].as_asked;
}

/* ---- From drafts to steps ---- */

static void add_store(keel_opt *o, opt_id id, keel_reg from)
{
    const opt_step store = {
        .kind = OPT_STORE, .to = KEEL_NO_REG, .from = {from}, .value = id, .place = slot_of(o, id)};
    OPT_PUSH(o, o->back->steps, store);
}

KEEL_INLINE bool is_stored_when_made(const opt_value *values, opt_id id)
{
    return values[id].stores_at_once || values[values[id].owner].is_always_stored;
}

static void settle(keel_opt *o, opt_range drafts)
{
    opt_back_end *back = o->back;
    OPT_EACH(i, drafts) {
        opt_step step = back->drafts.items[i];
        const opt_term *is = opt_is(o, step.value);
        if (step.kind == OPT_SPILL) {
            if (!is_stored_when_made(back->values, step.value))
                add_store(o, step.value, step.from[0]);
            continue;
        }
        if (step.kind == OPT_RUN) {
            const uint32_t last = is->count - 1U;
            if (last < 2 && step.from[last] == KEEL_NO_REG && !opt_is_literal(o, is->in[last]))
                step.place = slot_of(o, is->in[last]);
        } else if ((step.kind == OPT_LOAD || step.kind == OPT_STORE) && !step.place &&
                   !back->values[step.value].is_constant) {
            step.place = slot_of(o, step.value);
        }
        OPT_PUSH(o, back->steps, step);
        if (step.kind == OPT_RUN && is_stored_when_made(back->values, step.value))
            add_store(o, step.value, step.to);
    }
}

/* The steps of an edge from a branch need a block of their own. */
static void add_stub(keel_opt *o, uint32_t index, opt_range steps)
{
    const opt_edge edge = o->edges.items[index];
    const uint32_t stub = o->blocks.count;
    const opt_block block = {.edges = {o->edges.count, o->edges.count + 1},
                             .loop = opt_block_at(o, edge.from)->loop,
                             .is_reached = true,
                             .is_cold = opt_block_at(o, edge.from)->is_cold ||
                                        opt_block_at(o, edge.to)->is_cold,
                             .frequency = edge.frequency};
    OPT_PUSH(o, o->blocks, block);
    OPT_PUSH(o, o->edges, edge);
    o->edges.items[o->edges.count - 1].from = stub;
    o->edges.items[index].to = stub;
    opt_stage_of(o, stub)->steps = steps;
}

static void settle_block(const resolver *r, uint32_t b)
{
    keel_opt *o = r->o;
    opt_back_end *back = o->back;
    opt_stage *stage = opt_stage_of(o, b);
    const opt_range edges = opt_block_at(o, b)->edges;
    const uint32_t first = back->steps.count;
    OPT_EACH(i, stage->entry) {
        const opt_held held = back->held.items[i];
        const opt_value *value = &back->values[held.value];
        if (value->stores_at_once && opt_is_phi_of(o, held.value, b) &&
            !back->values[value->owner].is_always_stored)
            add_store(o, held.value, held.reg);
    }
    settle(o, stage->steps);
    if (opt_size(edges) == 1)
        settle(o, r->edge_steps[edges.first]);
    stage->steps = (opt_range){first, back->steps.count};
    for (uint32_t i = edges.first; opt_size(edges) > 1 && i < edges.end; i++) {
        const uint32_t start = back->steps.count;
        settle(o, r->edge_steps[i]);
        if (back->steps.count > start)
            add_stub(o, i, (opt_range){start, back->steps.count});
    }
    stage->end = back->steps.count;
}

void keel_opt_resolve(keel_opt *o)
{
    resolver r = {.o = o,
                  .costs = OPT_TAKE(o, web_costs, o->nodes.count),
                  .edge_steps = OPT_TAKE(o, opt_range, o->edges.count),
                  .stamp = o->blocks.count,
                  .is_counting = true};
    visit_edges(&r);
    settle_stores(&r);
    r.is_counting = false;
    visit_edges(&r);
    o->back->stubs = o->blocks.count;
    for (uint32_t b = 0; b < o->back->stubs; b++)
        if (opt_block_at(o, b)->is_reached)
            settle_block(&r, b);
}
