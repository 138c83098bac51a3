/* Turns the builder's instructions into nodes, in one walk over the blocks.
 *
 * Each edge records what the live variables hold. Where edges meet, a variable gets a phi if they
 * disagree, or if an edge that is yet to be seen may. A branch that is decided leads nowhere else.
 */
#include "opt/live.h"
#include "opt/number.h"

enum {
    MOST_TESTED_RUNS = 4 /* of a switch's cases: more than this take a table */
};

typedef struct builder {
    keel_opt *o;
    const keel_fn *fn;
    opt_id *values; /* by name: only a pin's own is a pin */
    bool has_refs;
} builder;

static keel_type plain_type(const keel_opt *o, keel_type type)
{
    return type == KEEL_PTR ? o->word : type;
}

/* ---- Where variables are live ---- */

KEEL_INLINE opt_mention *mention(const keel_name_info *names, opt_mention *end, keel_name name,
                                 uint32_t block, bool defines)
{
    return opt_mention_if(names[name].kind == KEEL_NAME_VARIABLE, end, name, block, defines);
}

static void find_live_variables(keel_opt *o)
{
    const keel_fn *fn = o->fn;
    const keel_name_info *names = fn->names.items;
    opt_mention *end = opt_start_mentions(o, 5 * (uint64_t)fn->insns.count + fn->lists.count);
    for (uint32_t b = 0; b < o->blocks.count; b++)
        OPT_EACH(i, opt_block_at(o, b)->insns) {
            const keel_insn *insn = &fn->insns.items[i];
            end = mention(names, end, insn->in[0], b, false);
            end = mention(names, end, insn->in[1], b, false);
            end = mention(names, end, insn->in[2], b, false);
            if (insn->op == KEEL_INSN_SELECT)
                end = mention(names, end, insn->index, b, false);
            if (keel_has_list(insn)) {
                const keel_operand_list list = keel_list_of(fn, insn);
                for (uint32_t k = 0; k < list.count; k++)
                    end = mention(names, end, list.names[k], b, false);
            }
            end = mention(names, end, insn->out, b, true);
        }
    keel_opt_find_live(o, fn->names.count, end, false);
}

/* Loops are asked about in order, so it drops the mentions that it passes. */
static bool is_set_in(const keel_opt *o, keel_name variable, const opt_loop *loop)
{
    uint32_t *first = &o->first_mentions[variable];
    const opt_mention *at = &o->mentions[*first];
    while (at->block < loop->end && (at->block < loop->header || !opt_defines(at)))
        at = &o->mentions[ *first = opt_next_mention(at)];
    return at->block < loop->end;
}

/* ---- Names ---- */

static void change_world(const builder *s, uint32_t effects)
{
    keel_opt *o = s->o;
    KEEL_EACH_BIT(pin, effects & (KEEL_BIT(o->fn->pin_count) - 1))
        o->world.pins[pin] = opt_new_node(
            o, &(opt_term){.op = OPT_PIN, .result = o->word, .index = (uint32_t)pin}, o->block);
    if (effects & OPT_STORES)
        o->world.memory = opt_new_node(o, &(opt_term){.op = OPT_MEMORY}, o->block);
    memcpy(s->values + KEEL_FIRST_PIN, o->world.pins, sizeof o->world.pins);
}

static void number_constants(builder *s)
{
    const keel_name_info *names = s->fn->names.items;
    keel_name *constants = OPT_TAKE_RAW(s->o, keel_name, s->fn->names.count);
    uint32_t count = 0;
    for (keel_name name = KEEL_FIRST_PARAM; name < s->fn->names.count; name++) {
        constants[count] = name;
        count += names[name].kind == KEEL_NAME_CONSTANT;
        s->has_refs |= names[name].type == KEEL_REF;
    }
    OPT_RESERVE(s->o, s->o->nodes, count + OPT_NODE_ROOM);
    for (uint32_t i = 0; i < count; i++)
        s->values[constants[i]] =
            keel_opt_constant(s->o, names[constants[i]].type, names[constants[i]].bits);
}

/* A pin serves for a copy of itself until it changes. */
KEEL_INLINE opt_id operand(builder *s, keel_name name)
{
    const opt_id id = s->values[name];
    const opt_term *is = opt_is(s->o, id);
    if (KEEL_UNLIKELY(is->op == KEEL_OP_COPY) &&
        s->o->world.pins[opt_is(s->o, is->in[0])->index] == is->in[0])
        return is->in[0];
    return id;
}

KEEL_INLINE void assign(builder *s, keel_name name, opt_id value)
{
    keel_opt *o = s->o;
    if (KEEL_UNLIKELY(opt_is(o, value)->op == OPT_PIN))
        value = keel_opt_number(
            o,
            &(opt_term){
                .op = KEEL_OP_COPY, .type = o->word, .result = o->word, .count = 1, .in = {value}});
    s->values[name] = value;
}

/* ---- Instructions ---- */

static void add_copy(builder *s, const keel_insn *insn)
{
    if (insn->out >= KEEL_FIRST_PARAM) {
        assign(s, insn->out, s->values[insn->in[0]]);
        return;
    }
    const uint32_t pin = insn->out - KEEL_FIRST_PIN;
    const opt_id value = operand(s, insn->in[0]);
    if (value == s->o->world.pins[pin])
        return;
    opt_append(s->o,
               &(opt_term){
                   .op = OPT_SET_PIN, .type = s->o->word, .count = 1, .index = pin, .in = {value}});
    change_world(s, 1U << pin);
}

static void add_results(builder *s, keel_name first, uint32_t count)
{
    const opt_id source = opt_block_at(s->o, s->o->block)->tail;
    OPT_RESERVE(s->o, s->o->nodes, count + OPT_NODE_ROOM);
    for (uint32_t i = 0; i < count; i++) {
        const keel_type type = plain_type(s->o, s->fn->names.items[first + i].type);
        s->values[first + i] = opt_append(
            s->o, &(opt_term){.op = OPT_RESULT, .result = type, .index = i, .in = {source}});
    }
}

static void add_with_list(builder *s, const keel_insn *insn)
{
    keel_opt *o = s->o;
    const keel_operand_list list = keel_list_of(s->fn, insn);
    const uint32_t first = opt_new_list(o, 1 + list.count);
    o->lists.items[first] = operand(s, insn->in[0]);
    for (uint32_t i = 0; i < list.count; i++)
        o->lists.items[first + 1 + i] = operand(s, list.names[i]);
    const opt_id id = opt_append(o, &(opt_term){.op = insn->op,
                                                .index = (uint32_t)(insn - s->fn->insns.items),
                                                .in = {first, 1 + list.count}});
    if (insn->op != KEEL_INSN_CALL)
        return;
    o->world.memory = o->last_call = id;
    if (!opt_block_at(o, o->block)->is_cold)
        o->last_warm_call = id;
    add_results(s, insn->out, list.sig->result_count);
    change_world(s, list.sig->conv != KEEL_CONV_C ? OPT_ALL_PINS : 0);
}

static void keep_only_edge(keel_opt *o, uint32_t nth)
{
    o->has_lost_edges = true;
    opt_range *edges = &opt_block_at(o, o->block)->edges;
    edges->first += nth;
    edges->end = edges->first + 1;
}

/* Where a loop has two ways in, its order may depend on an edge that is never taken. */
static void add_test(keel_opt *o, opt_term *test)
{
    const opt_verdict known = keel_opt_fold_test(o, test);
    if (test->op == KEEL_INSN_BRANCH && known != OPT_UNKNOWN && o->is_reducible)
        keep_only_edge(o, known == OPT_FAILS);
    else if (test->op == KEEL_INSN_BRANCH || known != OPT_FAILS)
        keel_opt_remember(o, opt_append(o, test));
}

/* How many runs of cases lead anywhere but to the default. */
static uint32_t count_runs(const uint32_t *cases)
{
    uint32_t runs = 0;
    for (const uint32_t *edge = cases + 2; edge != cases + 2 + cases[0]; edge++)
        runs += *edge != cases[1] && *edge != edge[-1];
    return runs;
}

static void add_switch(keel_opt *o, opt_term *is)
{
    const opt_block *block = opt_block_at(o, o->block);
    const uint32_t *cases = o->lists.items + block->cases;
    if (opt_is_constant(o, is->in[0]) && o->is_reducible) {
        const uint32_t index = (uint32_t)opt_is(o, is->in[0])->constant;
        keep_only_edge(o, cases[index < cases[0] ? 2 + index : 1]);
    } else if (opt_size(block->edges) > 1) {
        is->index = count_runs(cases) <= MOST_TESTED_RUNS;
        opt_append(o, is);
    }
}

/* Nothing may come between the halves of a sum, so they are left as they are. */
static opt_id add_half(keel_opt *o, opt_term *is)
{
    if (is->op == KEEL_OP_ADD_HIGH || is->op == KEEL_OP_SUB_HIGH) {
        is->in[2] = opt_block_at(o, o->block)->tail;
        while (!opt_carries(opt_is(o, is->in[2])->op))
            is->in[2] = opt_at(o, is->in[2])->previous;
    }
    return opt_append(o, is);
}

/* A ref that is used after a call is in that call's stack map, even if the use comes to nothing. */
static void keep_alive(keel_opt *o, opt_id id)
{
    if (opt_is(o, id)->result == KEEL_REF && (id <= o->last_call || opt_is(o, id)->op == OPT_PHI))
        opt_append(o, &(opt_term){.op = OPT_KEEP, .count = 1, .in = {id}});
}

/* Returns its value, if it has one. */
static opt_id add_other(builder *s, const keel_insn *insn, opt_term *is)
{
    keel_opt *o = s->o;
    switch (insn->op) {
    case KEEL_INSN_SELECT:
        is->in[is->count++] = operand(s, insn->index);
        keep_alive(o, is->in[3]);
        /* fall through */
    case KEEL_INSN_COMPARE:
        is->cond = (keel_cond)insn->detail;
        return keel_opt_fold(o, is);
    case KEEL_INSN_ADD_SHIFTED:
        is->shift = insn->detail;
        return keel_opt_fold(o, is);
    case KEEL_INSN_FIX_NAN:
        return keel_opt_number(o, is);
    case KEEL_INSN_SLOT_ADDRESS:
    case KEEL_INSN_SYMBOL_ADDRESS:
        is->index = insn->index;
        return keel_opt_number(o, is);
    case KEEL_INSN_TRAP_IF:
    case KEEL_INSN_BRANCH:
        is->cond = (keel_cond)insn->detail;
        is->index = insn->index;
        add_test(o, is);
        return 0;
    case KEEL_INSN_SWITCH:
        add_switch(o, is);
        return 0;
    case KEEL_INSN_POSITION:
        o->position = insn->index;
        return 0;
    case KEEL_INSN_JUMP:
        return 0;
    case KEEL_INSN_LINK_EXIT:
    case KEEL_INSN_LINK_CATCH:
        is->index = (uint32_t)(insn - s->fn->insns.items);
        return opt_append(o, is);
    case KEEL_INSN_FENCE:
    case KEEL_INSN_ATOMIC:
        is->index = insn->detail;
        return o->world.memory = opt_append(o, is);
    default:
        is->index = insn->index;
        return opt_append(o, is);
    }
}

static opt_id add_access(keel_opt *o, const keel_insn *insn, opt_term *is)
{
    is->shift = insn->detail;
    is->flags = insn->flags & (uint8_t)~KEEL_MERGED_LATE;
    is->offset = insn->offset;
    is->count = (uint8_t)(opt_is_load(insn->op) ? 2 : 3);
    if (opt_is_load(insn->op))
        return keel_opt_load(o, is);
    keel_opt_store(o, is);
    return 0;
}

static void add_insn(builder *s, const keel_insn *insn)
{
    keel_opt *o = s->o;
    OPT_RESERVE(o, o->nodes, OPT_NODE_ROOM);
    if (insn->op == KEEL_OP_COPY) {
        add_copy(s, insn);
        return;
    }
    if (keel_has_list(insn)) {
        add_with_list(s, insn);
        return;
    }
    opt_term is = {.op = insn->op,
                   .type = plain_type(o, insn->type),
                   .result = plain_type(o, s->fn->names.items[insn->out].type)};
    is.in[0] = operand(s, insn->in[0]);
    is.in[1] = operand(s, insn->in[1]);
    is.in[2] = operand(s, insn->in[2]);
    is.count = (uint8_t)((insn->in[0] != 0) + (insn->in[1] != 0) + (insn->in[2] != 0));
    if (KEEL_UNLIKELY(s->has_refs) && !opt_is_store(insn->op))
        for (uint32_t i = 0; i < KEEL_COUNT(insn->in); i++)
            keep_alive(o, is.in[i]);
    const opt_id value = insn->op >= KEEL_OP_COUNT ? add_other(s, insn, &is)
                         : opt_is_load(insn->op) || opt_is_store(insn->op)
                             ? add_access(o, insn, &is)
                         : opt_carries(insn->op) ? add_half(o, &is)
                                                 : keel_opt_fold(o, &is);
    if (insn->out)
        assign(s, insn->out, value);
}

/* ---- Edges ---- */

/* The next block, if this is the only way to it, finds the variables as they are. */
static bool runs_straight_on(const keel_opt *o, const opt_edge *edge)
{
    return edge->to == edge->from + 1 && opt_block_at(o, edge->to)->in_count == 1;
}

static void leave_block(builder *s)
{
    keel_opt *o = s->o;
    opt_block *block = opt_block_at(o, o->block);
    block->world = o->world;
    OPT_EACH_OUT(o, edge, block) {
        const opt_range live = opt_block_at(o, edge->to)->live;
        const uint32_t count = runs_straight_on(o, edge) ? 0 : opt_size(live);
        edge->values = opt_new_list(o, count);
        for (uint32_t i = 0; i < count; i++)
            o->lists.items[edge->values + i] = s->values[o->live[live.first + i]];
    }
}

static uint32_t differences(const opt_world *a, const opt_world *b)
{
    uint32_t effects = a->memory != b->memory ? OPT_STORES : 0;
    for (uint32_t pin = 0; pin < KEEL_MAX_PINS; pin++)
        effects |= (uint32_t)(a->pins[pin] != b->pins[pin]) << pin;
    return effects;
}

/* Takes in one more edge. A variable on which they disagree is left with no value. */
static uint32_t meet(builder *s, const opt_edge *edge, bool is_first)
{
    keel_opt *o = s->o;
    const opt_range live = opt_block_at(o, edge->to)->live;
    const opt_id *held = o->lists.items + edge->values;
    OPT_EACH(i, live) {
        opt_id *value = &s->values[o->live[i]];
        *value = is_first || *value == held[i - live.first] ? held[i - live.first] : 0;
    }
    if (is_first)
        o->world = opt_block_at(o, edge->from)->world;
    return differences(&o->world, &opt_block_at(o, edge->from)->world);
}

static uint8_t widest_operand(const keel_opt *o, opt_id phi, const opt_block *block)
{
    uint8_t widest = 0;
    OPT_EACH_IN(o, edge, block) {
        const uint8_t width = edge->values ? opt_at(o, *opt_phi_operand(o, phi, edge))->width : 0;
        widest = width > widest ? width : widest;
    }
    return widest;
}

static void add_phis(builder *s, const opt_block *block)
{
    keel_opt *o = s->o;
    const opt_loop *loop = opt_loop_of(o, o->block);
    const bool has_other_ways = block->is_reentered && !o->is_reducible;
    OPT_EACH(i, block->live) {
        const keel_name variable = o->live[i];
        if (s->values[variable] && !has_other_ways &&
            !(block->is_reentered && is_set_in(o, variable, loop)))
            continue;
        const opt_term phi = {.op = OPT_PHI,
                              .result = plain_type(o, s->fn->names.items[variable].type),
                              .index = i - block->live.first};
        s->values[variable] = opt_append(o, &phi);
        opt_at(o, s->values[variable])->variable = variable;
        if (!block->is_reentered)
            opt_at(o, s->values[variable])->width = widest_operand(o, s->values[variable], block);
    }
}

/* False if no edge that is taken leads here. */
static bool enter_block(builder *s)
{
    keel_opt *o = s->o;
    const opt_block *block = opt_block_at(o, o->block);
    uint32_t taken = 0;
    uint32_t effects = 0;
    OPT_EACH_IN(o, edge, block) {
        if (edge->values && runs_straight_on(o, edge))
            return true;
        if (edge->values)
            effects |= meet(s, edge, !taken++);
    }
    if (!taken)
        return false;

    if (block->is_reentered)
        effects |= o->is_reducible ? opt_loop_of(o, o->block)->effects : UINT8_MAX;
    if (effects & OPT_CALLS)
        o->last_call = o->nodes.count - 1;
    if (effects & OPT_CALLS_WARMLY)
        o->last_warm_call = o->last_call;
    OPT_RESERVE(o, o->nodes, opt_size(block->live) + OPT_NODE_ROOM);
    change_world(s, effects);
    if (block->in_count > 1)
        add_phis(s, block);
    return true;
}

static void enter_function(builder *s)
{
    keel_opt *o = s->o;
    const opt_range live = opt_block_at(o, 0)->live;
    o->block = o->position = 0;
    o->world = (opt_world){0};
    OPT_RESERVE(o, o->nodes, opt_size(live) + OPT_NODE_ROOM);
    opt_new_node(o, &(opt_term){.op = OPT_MEMORY}, 0);
    o->frame = opt_new_node(o, &(opt_term){.op = OPT_FRAME, .result = o->word}, 0);
    change_world(s, OPT_ALL_PINS | OPT_STORES);
    OPT_EACH(i, live)
        s->values[o->live[i]] = keel_opt_constant(o, s->fn->names.items[o->live[i]].type, 0);
    number_constants(s);
    opt_append(o, &(opt_term){.op = OPT_START});
    add_results(s, KEEL_FIRST_PARAM, s->fn->param_count);
}

void keel_opt_build_ssa(keel_opt *o)
{
    builder s = {.o = o, .fn = o->fn, .values = OPT_TAKE(o, opt_id, o->fn->names.count)};
    find_live_variables(o);
    keel_opt_start_numbering(o);
    enter_function(&s);
    for (; o->block < o->blocks.count; o->block++) {
        opt_block *block = opt_block_at(o, o->block);
        o->position = block->position;
        block->is_reached = !o->block || enter_block(&s);
        if (!block->is_reached)
            continue;
        OPT_EACH(i, block->insns)
            add_insn(&s, &s.fn->insns.items[i]);
        leave_block(&s);
    }
    if (o->has_lost_edges)
        keel_opt_link_edges(o);
}
