/* Makes each edge bring the state at its start to that at its end, and settles where values are
 * stored: at each place that asks, or once where they are made, or all through their web. */
#include "opt/registers.h"

typedef struct resolver {
    keel_opt *o;
    opt_value *values;
    uint64_t *web_costs;
    opt_range *edge_steps;
    uint32_t stamp;
} resolver;

/* What it costs to store each member of the web as it is made, less the members' own best. */
static uint64_t *web_cost_of(const resolver *r, const opt_value *member)
{
    return &r->web_costs[r->values[member->owner].member - 1];
}

/* Stamps the values that the block expects to find in memory. */
static void stamp_stored(resolver *r, uint32_t b)
{
    const keel_opt *o = r->o;
    const opt_block *block = opt_block_at(o, b);
    const uint32_t stamp = ++r->stamp;
    OPT_EACH(i, block->live)
        r->values[o->live[i]].stamp = stamp;
    OPT_EACH_PHI(o, phi, block)
        r->values[phi].stamp = stamp;
    OPT_EACH(i, opt_stage_of(o, b)->entry) {
        const opt_held held = o->back->held.items[i];
        r->values[held.value].stamp = held.is_dirty ? 0 : stamp;
    }
}

/* The registers whose values go to their own slots, be they live on or a phi's. */
static keel_regs stored_in_place(const resolver *r, const opt_edge *edge, bool *has_strangers)
{
    const keel_opt *o = r->o;
    const opt_back_end *back = o->back;
    keel_regs regs = 0;
    KEEL_EACH_BIT(reg, back->used & back->dirty) {
        const opt_id id = back->holders[reg];
        regs |= (keel_regs)((r->values[id].stamp == r->stamp) & !opt_is_phi_of(o, id, edge->to))
                << reg;
    }
    OPT_EACH_PHI(o, phi, opt_block_at(o, edge->to)) {
        const opt_value *operand = &r->values[*opt_phi_operand(o, phi, edge)];
        const bool is_kin = operand->owner == r->values[phi].owner;
        regs |= (keel_regs)(is_kin & (r->values[phi].stamp == r->stamp)) << operand->reg;
        *has_strangers |= !is_kin;
    }
    return regs;
}

static bool is_stranger(const resolver *r, opt_id phi, const opt_edge *edge)
{
    return r->values[phi].owner != r->values[*opt_phi_operand(r->o, phi, edge)].owner;
}

/* An operand that is only in a slot which the edge may overwrite moves to a new one first. While
 * this runs, an owner's `score` is the last edge that may overwrite its slot. */
static bool rescue_operands(const resolver *r, const opt_edge *edge)
{
    keel_opt *o = r->o;
    const opt_block *to = opt_block_at(o, edge->to);
    const uint32_t mark = OPT_DEAD - (uint32_t)(edge - o->edges.items);
    bool has_rescued = false;
    OPT_EACH_PHI(o, phi, to)
        if (is_stranger(r, phi, edge))
            r->values[r->values[phi].owner].score = mark;
    OPT_EACH_PHI(o, phi, to) {
        const opt_id id = *opt_phi_operand(o, phi, edge);
        opt_value *operand = &r->values[id];
        if (operand->reg != KEEL_NO_REG || operand->refuge ||
            r->values[operand->owner].score != mark)
            continue;
        const keel_reg scratch = keel_opt_borrow(o, id);
        operand->refuge = keel_opt_new_slot(o);
        opt_draft(o, OPT_STORE, id, KEEL_NO_REG, scratch)->place = operand->refuge;
        has_rescued = true;
    }
    return has_rescued;
}

/* Copies operands to the slots of phis that have others. Where the block does not expect that, it
 * is done only if the phi's web turns out to be always stored. */
static void copy_strangers(const resolver *r, const opt_edge *edge)
{
    keel_opt *o = r->o;
    OPT_EACH_PHI(o, phi, opt_block_at(o, edge->to)) {
        const opt_id operand = *opt_phi_operand(o, phi, edge);
        const bool is_expected = r->values[phi].stamp == r->stamp;
        if (!is_stranger(r, phi, edge))
            continue;
        if (!is_expected) {
            *web_cost_of(r, &r->values[phi]) += opt_edge_cost(o, edge);
            opt_draft(o, OPT_IF_ALWAYS, phi, KEEL_NO_REG, KEEL_NO_REG);
        }
        const keel_reg from = keel_opt_borrow(o, operand);
        const uint32_t slot = opt_need_slot(o, phi);
        opt_draft(o, OPT_STORE, operand, KEEL_NO_REG, from)->place = slot;
    }
}

static void cross(const resolver *r, const opt_edge *edge)
{
    keel_opt *o = r->o;
    opt_back_end *back = o->back;
    bool has_strangers = false;
    opt_resume(back, opt_stage_of(o, edge->from)->exit);
    keel_opt_clean(o, stored_in_place(r, edge, &has_strangers), opt_edge_cost(o, edge));
    const bool has_rescued = has_strangers && rescue_operands(r, edge);
    if (has_strangers)
        copy_strangers(r, edge);
    opt_transfer transfer;
    transfer.targets = 0;
    OPT_EACH(i, opt_stage_of(o, edge->to)->entry) {
        const opt_held held = back->held.items[i];
        const opt_id source = held.is_phi ? *opt_phi_operand(o, held.value, edge) : held.value;
        transfer.targets |= (keel_regs)(r->values[source].reg != held.reg) << held.reg;
        transfer.values[held.reg] = source;
    }
    if (transfer.targets)
        keel_opt_transfer(o, &transfer);
    if (KEEL_UNLIKELY(has_rescued))
        OPT_EACH_PHI(o, phi, opt_block_at(o, edge->to))
            r->values[*opt_phi_operand(o, phi, edge)].refuge = 0;
}

static void cross_all(resolver *r)
{
    keel_opt *o = r->o;
    for (uint32_t b = 1; b < o->blocks.count; b++) {
        if (!opt_stage_of(o, b)->is_join)
            continue;
        stamp_stored(r, b);
        OPT_EACH_IN(o, edge, opt_block_at(o, b)) {
            const uint32_t first = o->back->drafts.count;
            cross(r, edge);
            r->edge_steps[edge - o->edges.items] = (opt_range){first, o->back->drafts.count};
        }
    }
}

static void choose_stored_webs(const resolver *r)
{
    const keel_opt *o = r->o;
    const opt_back_end *back = o->back;
    for (uint32_t i = 0; i < back->member_count; i++) {
        const opt_id id = back->members[i];
        const opt_value *value = &r->values[id];
        const uint64_t once = opt_block_at(o, opt_at(o, id)->block)->frequency;
        *web_cost_of(r, value) += (opt_is(o, id)->op == OPT_PHI ? 0 : once) -
                                  (value->stores_at_once ? once : value->spill_cost);
    }
    for (uint32_t i = 0; i < back->member_count; i++) {
        opt_value *value = &r->values[back->members[i]];
        const bool is_always = (int64_t)*web_cost_of(r, value) < 0;
        value->is_always_stored = is_always;
        value->stores_at_once |= is_always;
    }
}

/* ---- From drafts to steps ---- */

/* Needs room. */
static void add_store(keel_opt *o, opt_id id, keel_reg from)
{
    const uint32_t slot = opt_need_slot(o, id);
    o->back->steps.items[o->back->steps.count++] = (opt_step){
        .kind = OPT_STORE, .to = KEEL_NO_REG, .from = {from}, .value = id, .place = slot};
}

KEEL_INLINE void settle(const resolver *r, opt_range drafts)
{
    opt_back_end *back = r->o->back;
    const opt_step *end = back->drafts.items + drafts.end;
    for (const opt_step *step = back->drafts.items + drafts.first; step < end; step++) {
        const opt_value *value = &r->values[step->value];
        if (KEEL_UNLIKELY(step->kind == OPT_IF_ALWAYS)) {
            while (!value->is_always_stored && step->kind != OPT_STORE)
                step++;
            continue;
        }
        opt_step *settled = &back->steps.items[back->steps.count];
        *settled = *step;
        settled->kind = (opt_step_kind)KEEL_CHOOSE(step->kind == OPT_SPILL, OPT_STORE, step->kind);
        back->steps.count += (step->kind != OPT_SPILL) | !value->stores_at_once;
        if (KEEL_UNLIKELY((step->kind == OPT_RUN) & value->stores_at_once))
            add_store(r->o, step->value, step->to);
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
    *opt_stage_of(o, stub) = (opt_stage){.steps = steps};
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
        if (held.is_phi & r->values[held.value].stores_at_once &
            !r->values[held.value].is_always_stored)
            add_store(o, held.value, held.reg);
    }
    settle(r, stage->steps);
    stage->steps = (opt_range){first, back->steps.count};
    OPT_EACH(i, edges) {
        const uint32_t start = back->steps.count;
        settle(r, r->edge_steps[i]);
        if (opt_size(edges) == 1)
            stage->steps.end = back->steps.count;
        else if (back->steps.count > start)
            add_stub(o, i, (opt_range){start, back->steps.count});
    }
    stage->end = back->steps.count;
}

void keel_opt_resolve(keel_opt *o)
{
    opt_back_end *back = o->back;
    resolver r = {.o = o,
                  .values = back->values,
                  .web_costs = OPT_TAKE(o, uint64_t, back->member_count),
                  .edge_steps = OPT_TAKE(o, opt_range, o->edges.count),
                  .stamp = back->stamp};
    cross_all(&r);
    choose_stored_webs(&r);
    OPT_RESERVE(o, back->steps, (uint64_t)back->drafts.count + o->nodes.count);
    back->stubs = o->blocks.count;
    for (uint32_t b = 0; b < back->stubs; b++)
        if (opt_block_at(o, b)->is_reached)
            settle_block(&r, b);
}
