/* Finds when each value is next used, which values would share a register, and which cannot share a
 * slot. Each block is scanned backwards, and those in loops twice, so that scores go round. */
#include "opt/back_end.h"
#include "opt/live.h"

enum {
    HALF_LIFE = 128,   /* in nodes: a use that is this far off scores half */
    LOG_EXIT_LOSS = 5, /* of the score of a use that is after the loop */
    LOG_CALL_LOSS = 5, /* and after a call that keeps no register for it */
};

#define NO_VARIABLE UINT32_MAX
#define UNLIKELIEST (OPT_FAR + OPT_CERTAIN)

typedef struct scanner {
    keel_opt *o;
    opt_value *values;
    opt_keys *keys;
    uint32_t *members; /* by web: how many are live */
    opt_id *leaving;   /* what is live at the block's end */
    opt_id *refs;      /* those that have been live in the block */
    uint32_t ref_count;
    uint32_t counts[OPT_LITERAL + 1];
    uint32_t pressure[OPT_LITERAL + 1];
    uint32_t first_call; /* so far; or OPT_DEAD */
    opt_strain *strain;
    const opt_block *block;
    bool has_shelters;
} scanner;

static void describe_values(keel_opt *o)
{
    opt_value *values = o->back->values = OPT_TAKE(o, opt_value, o->nodes.count);
    const opt_node *nodes = o->nodes.items;
    const uint8_t *class_of = o->target->class_of;
    for (opt_id id = 0, count = o->nodes.count; id < count; id++) {
        const opt_term *is = &nodes[id].is;
        opt_value *value = &values[id];
        const uint8_t op = is->op;
        const bool is_literal = op >= OPT_FIRST_LITERAL;
        value->key = (uint32_t)is_literal - 1;
        value->web = value->owner = id;
        value->group = (uint8_t)keel_blend(is_literal, OPT_LITERAL, class_of[is->result]);
        value->reg = value->hint = value->home = KEEL_NO_REG;
        value->is_ref = is->result == KEEL_REF;
        value->is_constant =
            (op == OPT_CONSTANT) | (op == KEEL_OP_COPY && opt_is_constant(o, is->in[0]));
        if (op == OPT_PIN)
            value->reg = o->target->pins.regs[is->index];
    }
    values[o->frame].reg = o->target->sp;
}

KEEL_INLINE opt_mention *mention(const opt_node *nodes, opt_mention *end, opt_id id, uint32_t block)
{
    return opt_mention_if((nodes[id].block != block) & (nodes[id].is.op < OPT_FIRST_LITERAL), end,
                          id, block, false);
}

KEEL_INLINE opt_mention *mention_operands(const keel_opt *o, opt_mention *end, opt_id id,
                                          uint32_t b)
{
    opt_node *nodes = o->nodes.items;
    opt_term *is = &nodes[id].is;
    if (is->count - 1U < 3) {
        end = mention(nodes, end, is->in[0], b);
        end = mention(nodes, end, is->in[1], b);
        return mention(nodes, end, is->in[2], b);
    }
    if (is->op == OPT_PHI)
        OPT_EACH_IN(o, edge, opt_block_at(o, b))
            end = mention(nodes, end, *opt_phi_operand(o, id, edge), edge->from);
    const opt_operands operands = opt_operands_of(o, is);
    for (uint32_t i = 0; i < operands.count; i++)
        end = mention(nodes, end, operands.ids[i], b);
    return end;
}

static void find_live_values(keel_opt *o)
{
    opt_mention *end = opt_start_mentions(o, 4 * (uint64_t)o->nodes.count + o->lists.count);
    for (uint32_t b = 1; b < o->blocks.count; b++)
        OPT_EACH_NODE(o, id, opt_block_at(o, b))
            end = mention_operands(o, end, id, b);
    const uint32_t count = keel_opt_find_live(o, o->nodes.count, end, true);
    o->back->live_keys = OPT_TAKE_RAW(o, uint32_t, count);
    /* A loop reads its header's scores before they are set. */
    o->back->live_scores = OPT_TAKE(o, uint32_t, count);
}

/* ---- Webs ---- */

static opt_id web_of(opt_value *values, opt_id id)
{
    while (values[id].web != id)
        id = values[id].web = values[values[id].web].web;
    return id;
}

static void enrol(opt_back_end *back, opt_id id)
{
    if (back->values[id].member)
        return;
    back->members[back->member_count++] = id;
    back->values[id].member = back->member_count;
}

/* Values that were one variable seldom overlap, unless the operand outlives the edge. */
static void join_operands(keel_opt *o, opt_id phi, uint32_t b)
{
    opt_value *values = o->back->values;
    enrol(o->back, phi);
    OPT_EACH_IN(o, edge, opt_block_at(o, b)) {
        const opt_id operand = *opt_phi_operand(o, phi, edge);
        keel_name *variable = &opt_at(o, operand)->variable;
        if (values[operand].group == OPT_LITERAL || values[operand].stamp == o->back->stamp)
            continue;
        if (*variable && *variable != opt_at(o, phi)->variable) {
            values[operand].like = phi;
            continue;
        }
        *variable = opt_at(o, phi)->variable;
        enrol(o->back, operand);
        const opt_id web = web_of(values, phi);
        values[web_of(values, operand)].web = web;
    }
}

static void find_webs(keel_opt *o)
{
    opt_value *values = o->back->values;
    const opt_id start = opt_block_at(o, 0)->head;
    o->back->members = OPT_TAKE_RAW(o, opt_id, o->nodes.count);
    o->back->member_count = o->back->stamp = 0;
    /* A parameter on the stack has its own slot there. */
    OPT_EACH_RESULT(o, param, start)
        if (opt_arrival(o, opt_is(o, start), param).reg == KEEL_NO_REG)
            opt_at(o, param)->variable = NO_VARIABLE;
    for (uint32_t b = 1; b < o->blocks.count; b++) {
        const opt_block *block = opt_block_at(o, b);
        if (opt_is(o, block->head)->op != OPT_PHI)
            continue;
        const uint32_t stamp = ++o->back->stamp;
        OPT_EACH(i, block->live)
            values[o->live[i]].stamp = stamp;
        OPT_EACH_PHI(o, phi, block)
            join_operands(o, phi, b);
    }
    for (uint32_t i = 0; i < o->back->member_count; i++) {
        const opt_id id = o->back->members[i];
        values[id].owner = values[id].web = web_of(values, id);
    }
}

/* ---- Scanning a block ---- */

/* Counts a value in, if it `was_dead`. While it is live, its `note` is the time of the call that
 * comes after its last use. */
KEEL_INLINE void revive(scanner *s, opt_id id, bool was_dead)
{
    opt_value *value = &s->values[id];
    s->counts[value->group] += was_dead;
    s->members[value->owner] += was_dead;
    if (s->has_shelters)
        value->note = KEEL_CHOOSE(was_dead, s->first_call, value->note);
    if (KEEL_UNLIKELY(value->is_ref)) {
        s->refs[s->ref_count] = id;
        s->ref_count += was_dead;
    }
}

KEEL_INLINE void note_calls(const scanner *s, opt_value *value)
{
    value->crosses_call |= (value->note != s->first_call) & !s->block->is_cold;
}

KEEL_INLINE void define(scanner *s, opt_id id)
{
    opt_value *value = &s->values[id];
    value->first_key = value->key;
    if (KEEL_LIKELY(value->key != OPT_DEAD)) {
        s->counts[value->group]--;
        s->members[value->owner]--;
        if (s->has_shelters)
            note_calls(s, value);
        value->key = OPT_DEAD;
    }
    if (s->members[value->owner])
        value->owner = 0;
}

KEEL_INLINE void note_pressure(scanner *s, uint32_t group)
{
    const uint32_t most = s->pressure[group];
    s->pressure[group] = s->counts[group] > most ? s->counts[group] : most;
}

KEEL_INLINE opt_id *add_score(opt_value *values, opt_id *end, opt_id id, uint64_t score)
{
    const uint32_t key = values[id].key;
    const uint32_t lower =
        (key < UNLIKELIEST ? key : UNLIKELIEST) - (uint32_t)(score >> OPT_LOG_CERTAIN);
    values[id].key = lower > OPT_FAR ? lower : OPT_FAR;
    *end = id;
    return end + (key == OPT_DEAD);
}

/* Gives each value that leaves the block its key, and returns the end of their list. */
static const opt_id *start_at_end(const scanner *s)
{
    const keel_opt *o = s->o;
    const uint32_t *live = o->live;
    const uint32_t *scores = o->back->live_scores;
    opt_value *values = s->values;
    opt_id *end = s->leaving;
    OPT_EACH_OUT(o, edge, s->block) {
        const opt_block *to = opt_block_at(o, edge->to);
        const uint64_t chance = edge->chance >> LOG_EXIT_LOSS * opt_leaves_loop(o, edge);
        OPT_EACH(i, to->live)
            end = add_score(values, end, live[i], scores[i] * chance);
        OPT_EACH_PHI(o, phi, to) {
            const opt_id operand = *opt_phi_operand(o, phi, edge);
            if (values[operand].group != OPT_LITERAL)
                end = add_score(values, end, operand, values[phi].score * chance);
        }
    }
    return end;
}

static void list_refs(scanner *s, opt_term *call)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->ref_count; i++)
        if (s->values[s->refs[i]].key != OPT_DEAD)
            s->refs[count++] = s->refs[i];
    opt_spend(s->o, count);
    call->in[2] = opt_new_list(s->o, count);
    call->in[3] = s->ref_count = count;
    memcpy(s->o->lists.items + call->in[2], s->refs, count * sizeof *s->refs);
}

static void scan_list(scanner *s, opt_id id, uint32_t time)
{
    keel_opt *o = s->o;
    opt_term *is = opt_is(o, id);
    const keel_operand_list list = opt_list_of(o, is);
    for (uint32_t i = 0; i < is->in[1]; i++) {
        opt_value *value = &s->values[o->lists.items[is->in[0] + i]];
        if (!s->block->is_cold || value->hint == KEEL_NO_REG)
            value->hint = s->values[value->web].home = opt_reg_for(o, is, list, i);
    }
    if (is->op != KEEL_INSN_CALL)
        return;
    s->first_call = time;
    s->strain->clobbered |= ~keel_opt_kept_by(o, id);
    list_refs(s, is);
}

/* Most machines can, and some must, leave a result where the first operand was. */
KEEL_INLINE void pass_on_liking(scanner *s, opt_id id, const opt_term *is)
{
    const opt_value *result = &s->values[id];
    const uint32_t i = is->reads_memory || is->op == KEEL_INSN_SELECT ? 2 : 0;
    opt_value *operand = &s->values[is->in[i]];
    const bool is_wanted = (is->op < KEEL_OP_LOAD || i) & (s->keys[id][i] == OPT_DEAD) &
                           (operand->group == result->group);
    operand->like =
        KEEL_CHOOSE(is_wanted, KEEL_CHOOSE(result->like, result->like, id), operand->like);
}

KEEL_INLINE void use_all(scanner *s, const opt_id *ids, uint32_t count, uint32_t *keys,
                         uint32_t time)
{
#pragma GCC unroll 2
    for (uint32_t i = 0; i < count; i++)
        keys[i] = s->values[ids[i]].key;
#pragma GCC unroll 2
    for (uint32_t i = 0; i < count; i++) {
        opt_value *value = &s->values[ids[i]];
        revive(s, ids[i], value->key == OPT_DEAD);
        note_pressure(s, value->group);
        value->key = time;
    }
}

/* An operand that is absent is a literal, so the commonest nodes can all be taken to have two. */
KEEL_INLINE void scan_node(scanner *s, opt_id id, uint32_t time)
{
    opt_term *is = opt_is(s->o, id);
    if (is->result != KEEL_VOID)
        define(s, id);
    if (is->count - 1U < 2) {
        use_all(s, is->in, 2, s->keys[id], time);
    } else {
        if (opt_has_list(is->op))
            scan_list(s, id, time); /* which may move the lists */
        const opt_operands operands = opt_operands_of(s->o, is);
        use_all(s, operands.ids, operands.count, opt_keys_of(s->o, id), time);
    }
    if (is->count)
        pass_on_liking(s, id, is);
}

/* What turns a key into a score, at the start of a block. */
typedef struct outlook {
    uint32_t start;
    uint32_t first_call;
    uint32_t exposed; /* a bit for each class of which the calls keep no register */
} outlook;

KEEL_INLINE uint32_t score_of(outlook from, const opt_value *value, uint32_t key)
{
    const uint32_t time = key < OPT_FAR ? key : OPT_FAR;
    const uint32_t score =
        (OPT_CERTAIN - (key - time)) * HALF_LIFE / (HALF_LIFE + time - from.start);
    if (from.first_call == OPT_DEAD)
        return score;
    const uint32_t is_lost =
        (key > from.first_call) & (from.exposed >> value->group | value->is_ref);
    return score >> LOG_CALL_LOSS * is_lost;
}

static const opt_id *start_scan(scanner *s, uint32_t b)
{
    s->block = opt_block_at(s->o, b);
    s->strain = &opt_stage_of(s->o, b)->strain;
    s->first_call = OPT_DEAD;
    return start_at_end(s);
}

/* It leaves every value dead. */
KEEL_INLINE void score_entry(const scanner *s, uint32_t start, bool is_counted)
{
    const keel_opt *o = s->o;
    outlook from = {start, s->first_call, 0};
    for (uint32_t group = 0; group < KEEL_MAX_CLASSES && s->first_call != OPT_DEAD; group++)
        from.exposed |= (uint32_t) !(o->back->groups[group] & ~s->strain->clobbered) << group;
    opt_value *values = s->values;
    const uint32_t *live = o->live;
    uint32_t *keys = o->back->live_keys;
    uint32_t *scores = o->back->live_scores;
    uint32_t *members = s->members;
    OPT_EACH_PHI(o, phi, s->block)
        values[phi].score = score_of(from, &values[phi], values[phi].first_key);
    OPT_EACH(i, s->block->live) {
        opt_value *value = &values[live[i]];
        scores[i] = score_of(from, value, value->key);
        if (is_counted) {
            keys[i] = value->key;
            members[value->owner] = 0;
        }
        value->key = OPT_DEAD;
    }
}

/* Finds only the scores. */
static void skim_block(scanner *s, uint32_t b)
{
    const keel_opt *o = s->o;
    start_scan(s, b);
    uint32_t time = OPT_FAR;
    for (opt_id id = s->block->tail; id; id = opt_at(o, id)->previous) {
        opt_term *is = opt_is(o, id);
        const opt_operands operands = opt_operands_of(o, is);
        time -= is->op != OPT_PHI;
        s->values[id].first_key = s->values[id].key;
        s->values[id].key = OPT_DEAD;
        for (uint32_t i = 0; i < operands.count; i++)
            s->values[operands.ids[i]].key = time;
        if (is->op == KEEL_INSN_CALL) {
            s->first_call = time;
            s->strain->clobbered |= ~keel_opt_kept_by(o, id);
        }
    }
    score_entry(s, time, false);
}

static void scan_block(scanner *s, uint32_t b)
{
    const keel_opt *o = s->o;
    const opt_id *end = start_scan(s, b);
    s->ref_count = 0;
    memset(s->counts, 0, sizeof s->counts);
    for (const opt_id *id = s->leaving; id != end; id++)
        revive(s, *id, true);
    memcpy(s->pressure, s->counts, sizeof s->pressure);
    if (opt_is(o, s->block->tail)->op == KEEL_INSN_SWITCH)
        s->pressure[o->target->class_of[KEEL_I32]]++; /* it changes a register */
    uint32_t time = OPT_FAR;
    for (opt_id id = s->block->tail; id; id = opt_at(o, id)->previous)
        scan_node(s, id, time -= opt_is(o, id)->op != OPT_PHI);
    opt_stage_of(o, b)->start = time;
    memcpy(s->strain->pressure, s->pressure, sizeof s->strain->pressure);
    score_entry(s, time, true);
    if (s->first_call != OPT_DEAD && s->has_shelters)
        OPT_EACH(i, s->block->live)
            note_calls(s, &s->values[o->live[i]]);
}

/* A web's slot is owned by the first member that can share it. `owners` is zeroed. */
static void choose_owners(const keel_opt *o, opt_id *owners)
{
    for (uint32_t i = 0; i < o->back->member_count; i++) {
        const opt_id id = o->back->members[i];
        opt_value *value = opt_value_of(o, id);
        if (value->owner && !owners[value->web])
            owners[value->web] = id;
        value->owner = value->owner ? owners[value->web] : id;
    }
}

static void add_strain(opt_strain *sum, const opt_strain *part)
{
    for (uint32_t group = 0; group < KEEL_MAX_CLASSES; group++)
        if (part->pressure[group] > sum->pressure[group])
            sum->pressure[group] = part->pressure[group];
    sum->clobbered |= part->clobbered;
}

static void sum_strains(keel_opt *o)
{
    opt_strain *strains = o->back->loop_strains = OPT_TAKE(o, opt_strain, o->loops.count);
    for (uint32_t b = 0; b < o->blocks.count; b++)
        if (!opt_block_at(o, b)->is_cold)
            add_strain(&strains[opt_block_at(o, b)->loop], &opt_stage_of(o, b)->strain);
    for (uint32_t i = o->loops.count; --i;)
        add_strain(&strains[o->loops.items[i].outer], &strains[i]);
}

void keel_opt_find_lifetimes(keel_opt *o)
{
    describe_values(o);
    find_live_values(o);
    find_webs(o);
    o->back->stages = OPT_TAKE_RAW(o, opt_stage, o->blocks.count + o->edges.count);
    memset(o->back->stages, 0, o->blocks.count * sizeof(opt_stage));
    o->back->keys = OPT_TAKE_RAW(o, opt_keys, o->nodes.count);
    o->back->list_keys = OPT_TAKE_RAW(o, uint32_t, o->lists.count);
    scanner s = {.o = o,
                 .values = o->back->values,
                 .keys = o->back->keys,
                 .has_shelters = o->back->shelters != 0,
                 .members = OPT_TAKE(o, uint32_t, o->nodes.count),
                 .leaving = OPT_TAKE_RAW(o, opt_id, o->nodes.count),
                 .refs = OPT_TAKE_RAW(o, opt_id, o->nodes.count)};
    for (uint32_t b = o->blocks.count; b--;)
        if (opt_block_at(o, b)->is_reached && opt_block_at(o, b)->loop)
            skim_block(&s, b);
    for (uint32_t b = o->blocks.count; b--;)
        if (opt_block_at(o, b)->is_reached)
            scan_block(&s, b);
    choose_owners(o, s.members);
    sum_strains(o);
}
