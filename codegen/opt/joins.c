/* Chooses which values a block starts with in registers, where several edges lead to it.
 *
 * Where paths meet, a value stays if the loads on the edges that lack it cost less than the load
 * that it may save. At a loop's head it stays if it is likelier to be used than to be pushed out.
 */
#include "opt/registers.h"

enum {
    KEPT_ANYWAY = OPT_CERTAIN / 16 /* the score of one that is in a register, and is used later */
};

#define HOME_VOTE (UINT64_C(1) << 62) /* no other register can outvote a loop's own */

typedef struct candidate {
    opt_id value;
    uint32_t key;
    uint32_t score;
    keel_reg reg;
    bool is_dirty;
    uint64_t present; /* the rest are sums of the frequencies of edges */
    uint64_t dirty;
    uint64_t vote; /* for `reg` */
    uint64_t worth;
} candidate;

/* The best of one class, in order. */
typedef struct shortlist {
    candidate *items[64];
    uint32_t count;
} shortlist;

typedef struct join {
    keel_opt *o;
    const opt_block *block;
    candidate *all;
    uint32_t count;
    uint32_t stamp; /* of the values that are live */
    uint64_t total;
    shortlist chosen[KEEL_MAX_CLASSES];
} join;

/* A live value's `note` is its place in o->live until it is a candidate, and then its place among
 * those. Its stamp is then one more. */
KEEL_INLINE candidate *nominate(join *j, opt_id id, uint32_t key, uint32_t score)
{
    opt_value *value = opt_value_of(j->o, id);
    value->stamp = j->stamp + 1;
    value->note = j->count;
    j->all[j->count] = (candidate){.value = id, .key = key, .score = score, .reg = KEEL_NO_REG};
    return &j->all[j->count++];
}

KEEL_INLINE candidate *nominate_live(join *j, uint32_t place)
{
    const keel_opt *o = j->o;
    return nominate(j, o->live[place], o->back->live_keys[place], o->back->live_scores[place]);
}

KEEL_INLINE void vote(const opt_back_end *back, candidate *c, opt_held held, uint64_t weight)
{
    const keel_reg reg = held.reg;
    const uint64_t strength =
        weight + HOME_VOTE * (opt_loop_home(back, &back->values[c->value]) == KEEL_BIT(reg));
    const uint64_t support = strength + keel_blend(reg == c->reg, c->vote, 0);
    c->present += weight;
    c->dirty += keel_blend(held.is_dirty, weight, 0);
    c->reg = (keel_reg)keel_blend(support > c->vote, reg, c->reg);
    c->vote = support > c->vote ? support : c->vote;
    c->vote = c->vote < HOME_VOTE ? c->vote : HOME_VOTE;
}

/* A phi whose operand has another slot, or none, would need a store to be in memory. */
static void count_edge(join *j, const opt_edge *edge)
{
    keel_opt *o = j->o;
    opt_back_end *back = o->back;
    const uint64_t weight = opt_edge_cost(o, edge);
    j->total += weight;
    const opt_range state = opt_stage_of(o, edge->from)->exit;
    OPT_EACH(i, state) {
        const opt_held held = back->held.items[i];
        const opt_value *value = &back->values[held.value];
        if (value->stamp >= j->stamp)
            vote(back,
                 value->stamp > j->stamp ? &j->all[value->note] : nominate_live(j, value->note),
                 held, weight);
    }
    if (opt_is(o, j->block->head)->op == OPT_PHI)
        opt_resume(back, state);
    OPT_EACH_PHI(o, phi, j->block) {
        const opt_value *operand = &back->values[*opt_phi_operand(o, phi, edge)];
        candidate *c = &j->all[back->values[phi].note];
        const uint64_t dirty = c->dirty;
        if (operand->reg != KEEL_NO_REG)
            vote(back, c,
                 (opt_held){.reg = operand->reg,
                            .is_dirty = keel_has_bit(back->dirty, operand->reg)},
                 weight);
        if (operand->owner == back->values[phi].owner)
            continue;
        c->present += operand->reg == KEEL_NO_REG ? weight : 0;
        c->dirty = dirty + weight;
    }
}

static void shortlist_add(join *j, candidate *c)
{
    const uint32_t group = opt_value_of(j->o, c->value)->group;
    const uint32_t room = j->o->back->group_sizes[group];
    shortlist *list = &j->chosen[group];
    uint32_t at = list->count;
    for (; at && list->items[at - 1]->worth < c->worth; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = c;
    list->count += list->count < room;
}

static void choose_for_merge(join *j)
{
    for (candidate *c = j->all; c != j->all + j->count; c++) {
        const uint64_t missing = j->total - c->present;
        const uint64_t saved = (j->total * c->score >> OPT_LOG_CERTAIN) + c->dirty / 2;
        c->is_dirty = 4 * c->dirty > j->total;
        c->worth = saved - missing;
        if (c->present && saved >= missing)
            shortlist_add(j, c);
    }
}

/* ---- Loops ---- */

/* How many of the `live` values at the loop's head can stay in their registers through `b`. */
static uint32_t room_in(const join *j, uint32_t b, uint32_t group, uint32_t live)
{
    const keel_opt *o = j->o;
    const uint32_t loop = opt_block_at(o, b)->loop;
    const opt_strain *strain =
        loop == j->block->loop ? &opt_stage_of(o, b)->strain : &o->back->loop_strains[loop];
    const keel_regs all = o->back->groups[group];
    const uint32_t count = o->back->group_sizes[group];
    const uint32_t kept = strain->clobbered ? keel_count_bits(all & ~strain->clobbered) : count;
    const uint32_t more = strain->pressure[group] > live ? strain->pressure[group] - live : 0;
    const uint32_t left = count > more ? count - more : 0;
    return left < kept ? left : kept;
}

/* For each rank, how often a trip would push out the value that has it: on each edge to a block
 * with less room. The sums start as the differences between one rank and the next. */
static void find_risks(const join *j, uint32_t group, uint32_t live, uint64_t risks[65])
{
    const keel_opt *o = j->o;
    const opt_loop *loop = opt_loop_of(o, o->block);
    memset(risks, 0, 65 * sizeof *risks);
    risks[room_in(j, o->block, group, live)] = j->block->frequency;
    for (uint32_t b = o->block + 1; b < loop->end;) {
        const uint32_t room = room_in(j, b, group, live);
        OPT_EACH_IN(o, edge, opt_block_at(o, b)) {
            const uint32_t before = edge->from < b ? room_in(j, edge->from, group, live) : 0;
            if (before > room) {
                risks[room] += edge->frequency;
                risks[before] -= edge->frequency;
            }
        }
        b = opt_is_header(o, b) ? opt_loop_of(o, b)->end : b + 1;
    }
    for (uint32_t rank = 1; rank < 64; rank++)
        risks[rank] += risks[rank - 1];
}

static void drop_the_risky(join *j, uint32_t group, uint32_t live)
{
    shortlist *list = &j->chosen[group];
    const uint64_t trips = j->block->frequency;
    uint64_t risks[65];
    find_risks(j, group, live, risks);
    uint32_t rank = 0;
    for (; rank < list->count; rank++) {
        candidate *c = list->items[rank];
        const uint64_t risk = risks[rank] < trips ? risks[rank] : trips;
        if ((trips * c->worth >> OPT_LOG_CERTAIN) < risk - risk / 4)
            break;
        /* What a loop does not change is better stored before it than in it. */
        if (opt_at(j->o, c->value)->block != j->o->block && risk > trips / 16)
            c->is_dirty = false;
    }
    list->count = rank;
}

static void choose_for_loop(join *j)
{
    const opt_back_end *back = j->o->back;
    const keel_regs clobbered = back->loop_strains[j->block->loop].clobbered;
    uint32_t live[KEEL_MAX_CLASSES] = {0};
    for (candidate *c = j->all; c != j->all + j->count; c++) {
        const opt_value *value = &back->values[c->value];
        const bool is_phi = opt_at(j->o, c->value)->block == j->o->block;
        live[value->group]++;
        c->is_dirty = is_phi || c->dirty;
        c->worth = is_phi ? c->score + c->score / 2 + KEPT_ANYWAY : c->score;
        if (c->present && c->worth < KEPT_ANYWAY)
            c->worth = KEPT_ANYWAY - 1;
        if (c->worth >= KEPT_ANYWAY - 1)
            shortlist_add(j, c);
        if (value->crosses_call && keel_has_bit(clobbered, c->reg) &&
            (back->groups[value->group] & ~clobbered))
            c->reg = KEEL_NO_REG;
    }
    for (uint32_t group = 0; group < KEEL_MAX_CLASSES; group++)
        if (j->chosen[group].count)
            drop_the_risky(j, group, live[group]);
}

/* ---- Entering ---- */

static void seat(opt_back_end *back, const candidate *c, keel_reg reg)
{
    opt_value *value = &back->values[c->value];
    opt_hold(back, c->value, reg, c->is_dirty);
    value->key = c->key;
    opt_move_home(back, value, reg);
}

static void seat_all(keel_opt *o, const shortlist *list)
{
    opt_back_end *back = o->back;
    for (uint32_t i = 0; i < list->count; i++) {
        const candidate *c = list->items[i];
        if (c->reg != KEEL_NO_REG && !keel_has_bit(back->used, c->reg))
            seat(back, c, c->reg);
    }
    for (uint32_t i = 0; i < list->count; i++) {
        const candidate *c = list->items[i];
        if (back->values[c->value].reg == KEEL_NO_REG)
            seat(back, c, keel_opt_pick(o, c->value, 0, 0));
    }
}

static void enter_join(keel_opt *o, const opt_block *block)
{
    opt_back_end *back = o->back;
    uint32_t count = opt_size(block->live);
    OPT_EACH_PHI(o, phi, block)
        count++;
    /* One more, so that the items are never NULL. */
    OPT_RESERVE(o, back->scratch, 1 + count * (sizeof(candidate) / sizeof *back->scratch.items));
    join j;
    j.o = o;
    j.block = block;
    j.all = (candidate *)back->scratch.items;
    j.count = 0;
    j.stamp = back->stamp + 1;
    back->stamp += 2;
    j.total = 0;
    for (uint32_t group = 0; group < KEEL_MAX_CLASSES; group++)
        j.chosen[group].count = 0;
    const bool is_header = opt_is_header(o, o->block);
    OPT_EACH(i, block->live) {
        back->values[o->live[i]].stamp = j.stamp;
        back->values[o->live[i]].note = i;
        if (is_header)
            nominate_live(&j, i);
    }
    OPT_EACH_PHI(o, phi, block)
        nominate(&j, phi, back->values[phi].first_key, back->values[phi].score);
    OPT_EACH_IN(o, edge, block)
        if (edge->from < o->block)
            count_edge(&j, edge);

    if (is_header)
        choose_for_loop(&j);
    else
        choose_for_merge(&j);
    opt_release(back, back->used);
    for (uint32_t group = 0; group < KEEL_MAX_CLASSES; group++)
        seat_all(o, &j.chosen[group]);
}

void keel_opt_enter_block(keel_opt *o)
{
    opt_back_end *back = o->back;
    const opt_block *block = opt_block_at(o, o->block);
    if (opt_stage_of(o, o->block)->is_join) {
        enter_join(o, block);
        return;
    }
    const uint32_t from = o->edges.items[block->first_in].from;
    if (from + 1 != o->block)
        opt_resume(back, opt_stage_of(o, from)->exit);
    keel_regs live = 0;
    OPT_EACH(i, block->live) {
        opt_value *value = &back->values[o->live[i]];
        value->key = back->live_keys[i];
        live |= KEEL_BIT(value->reg);
    }
    opt_release(back, ~live);
}
