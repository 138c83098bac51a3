/* Fits the nodes to the port's rules. The builder's matcher has folded addresses and tests; this
 * folds what needs to know that a value has one use, and gives a register to each constant that
 * needs one. */
#include "opt/graph.h"

typedef struct selector {
    keel_opt *o;
    uint32_t *times; /* by node: when it was passed */
    uint32_t now;
    uint32_t block_start; /* the rest are times too */
    uint32_t last_call;
    uint32_t last_change; /* of memory or of a pin */
    uint32_t last_effect;
} selector;

static void drop_use(keel_opt *o, opt_id id)
{
    opt_node *node = opt_at(o, id);
    if (--node->uses)
        return;
    opt_unlink(o, id);
    opt_at(o, node->is.in[0])->uses--;
}

/* Between calls, a ref and the word that is cast to it or from it are the same bits. */
static void skip_casts(const selector *s, opt_term *is)
{
    keel_opt *o = s->o;
    const opt_operands operands = opt_operands_of(o, is);
    for (uint32_t i = 0; i < operands.count; i++) {
        const opt_id id = operands.ids[i];
        const opt_term *cast = opt_is(o, id);
        if (cast->op != KEEL_OP_BITCAST || !opt_sees_refs(cast) || s->times[id] <= s->last_call ||
            opt_is_literal(o, cast->in[0]) ||
            opt_loop_of(o, opt_at(o, id)->block) != opt_loop_of(o, o->block))
            continue;
        operands.ids[i] = cast->in[0];
        opt_at(o, cast->in[0])->uses++;
        drop_use(o, id);
    }
}

/* ---- Operands in memory ---- */

/* The load that made the value, if it can be done here instead. A trap keeps its place among
 * the effects. */
static const opt_term *movable_load(const selector *s, opt_id id)
{
    const opt_node *node = opt_at(s->o, id);
    if (!opt_is_load(node->is.op) || node->uses != 1 || s->times[id] <= s->block_start)
        return NULL;
    const uint32_t bound = opt_has_effect(&node->is) ? s->last_effect : s->last_change;
    return s->times[id] >= bound ? &node->is : NULL;
}

/* Whether an access asks for nothing that the machine does not do for any. */
static bool is_ordinary(const keel_opt *o, const opt_term *access)
{
    return !(access->flags & o->fn->foreign_order) &&
           !((access->flags & KEEL_MEM_UNALIGNED) && o->target->aligned_types);
}

static void take_address(keel_opt *o, opt_id id, opt_id load)
{
    opt_term *is = opt_is(o, id);
    const opt_term *from = opt_is(o, load);
    is->in[0] = from->in[0];
    is->in[1] = from->in[1];
    is->shift = from->shift;
    is->flags = from->flags;
    is->offset = from->offset;
    if (opt_has_effect(from))
        opt_at(o, id)->position = opt_at(o, load)->position;
    opt_unlink(o, load);
}

static void read_operand_in_place(const selector *s, opt_id id)
{
    keel_opt *o = s->o;
    opt_term *is = opt_is(o, id);
    if (opt_carries(is->op))
        return;
    for (uint32_t i = 2; i-- > !opt_commutes(is->op);) {
        const opt_term *load = movable_load(s, is->in[i]);
        if (!load || load->op != KEEL_OP_LOAD || !is_ordinary(o, load) ||
            opt_is_constant(o, is->in[1 - i]))
            continue;
        is->in[2] = is->in[1 - i];
        is->reads_memory = true;
        is->count = 3;
        take_address(o, id, is->in[i]);
        return;
    }
}

/* The load that does what `load` and then `op` do, or KEEL_OP_COUNT. */
static keel_op extending_load(uint8_t load, uint8_t op, keel_type type)
{
    if (op == KEEL_OP_SEXT8 || op == KEEL_OP_SEXT16)
        return load != (op == KEEL_OP_SEXT8 ? KEEL_OP_LOAD_U8 : KEEL_OP_LOAD_U16)
                   ? KEEL_OP_COUNT
                   : (keel_op)(load + KEEL_OP_LOAD_S8 - KEEL_OP_LOAD_U8);
    if ((op != KEEL_OP_S_TO_I64 && op != KEEL_OP_U_TO_I64) || type != KEEL_I32)
        return KEEL_OP_COUNT;
    if (load == KEEL_OP_LOAD)
        return op == KEEL_OP_S_TO_I64 ? KEEL_OP_LOAD_S32 : KEEL_OP_LOAD_U32;
    return load == KEEL_OP_LOAD_U8 || load == KEEL_OP_LOAD_U16 || op == KEEL_OP_S_TO_I64
               ? (keel_op)load
               : KEEL_OP_COUNT;
}

static void extend_while_loading(const selector *s, opt_id id)
{
    keel_opt *o = s->o;
    opt_term *is = opt_is(o, id);
    const opt_term *load = movable_load(s, is->in[0]);
    const keel_op op = load ? extending_load(load->op, is->op, is->type) : KEEL_OP_COUNT;
    if (op == KEEL_OP_COUNT || !o->rules->of[op][is->result].access || !is_ordinary(o, load))
        return;
    is->op = op;
    is->type = is->result;
    is->count = 2;
    take_address(o, id, is->in[0]);
}

/* A sum of two registers and a constant is one address. */
static void add_three(keel_opt *o, opt_id id)
{
    opt_node *node = opt_at(o, id);
    const opt_id first = node->is.in[0];
    const opt_term *sum = opt_is(o, first);
    const int64_t constant = opt_is(o, node->is.in[1])->constant;
    if (first != node->previous || opt_at(o, first)->uses != 1 || sum->reads_memory ||
        (sum->op != KEEL_OP_ADD && sum->op != KEEL_INSN_ADD_SHIFTED) || sum->offset ||
        sum->type != node->is.type || keel_type_is_float(sum->type) ||
        opt_is_constant(o, sum->in[1]) || constant != (int32_t)constant)
        return;
    node->is = *sum;
    node->is.op = KEEL_INSN_ADD_SHIFTED;
    node->is.offset = (int32_t)constant;
    opt_unlink(o, first);
}

/* Most nodes cannot, and this finds that out with one branch. */
KEEL_INLINE bool may_combine(const keel_opt *o, opt_id id)
{
    const opt_term *is = opt_is(o, id);
    const opt_node *a = opt_at(o, is->in[0]);
    const opt_node *b = opt_at(o, is->in[1]);
    const bool is_sum =
        (is->op == KEEL_OP_ADD) & ((a->is.op == KEEL_OP_ADD) | (a->is.op == KEEL_INSN_ADD_SHIFTED));
    const bool loads_first = opt_is_load(a->is.op);
    const bool loads_second = opt_is_load(b->is.op);
    return (is->op < KEEL_OP_LOAD) &
           (((loads_first | is_sum) & (a->uses == 1)) | (loads_second & (b->uses == 1)));
}

static void combine(const selector *s, opt_id id)
{
    const opt_term *is = opt_is(s->o, id);
    if (is->op == KEEL_OP_ADD && opt_is_constant(s->o, is->in[1]) && opt_has_rich_addresses(s->o))
        add_three(s->o, id);
    else if (s->o->habits[is->op][is->type].can_read_memory)
        read_operand_in_place(s, id);
    else if (is->op >= KEEL_OP_SEXT8 && is->op <= KEEL_OP_U_TO_I64)
        extend_while_loading(s, id);
}

/* ---- Constants ---- */

/* A constant's `replacement` is the last copy that was made of it. */
static opt_id copy_of(keel_opt *o, opt_id constant, uint32_t block, opt_id user)
{
    opt_node *node = opt_at(o, constant);
    if (!node->replacement || opt_at(o, node->replacement)->block != block) {
        const keel_type type = node->is.type;
        const opt_term copy = {
            .op = KEEL_OP_COPY, .type = type, .result = type, .count = 1, .in = {constant}};
        node->replacement = opt_new_node(o, &copy, block);
        opt_link(o, node->replacement, block, block == o->block ? user : 0);
    }
    opt_at(o, node->replacement)->uses++;
    return node->replacement;
}

static void place_constants(keel_opt *o, opt_id id)
{
    opt_term *is = opt_is(o, id);
    const uint32_t immediates = is->reads_memory ? 0 : o->habits[is->op][is->type].immediates;
    uint32_t wanting = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < KEEL_COUNT(is->in); i++) {
        is->in[i] &= 0 - (uint32_t)(i < is->count);
        const opt_node *operand = opt_at(o, is->in[i]);
        wanting |= (uint32_t)(operand->is.op == OPT_CONSTANT) << i &
                   (~immediates | (uint32_t)operand->is_wide << i);
    }
    KEEL_EACH_BIT(i, wanting) {
        const uint32_t block = keel_opt_hoist_from(o, o->block, 0, true);
        if (!keel_has_bit(immediates, i) || block != o->block)
            is->in[i] = copy_of(o, is->in[i], block, id);
    }
}

/* ---- The pass ---- */

/* A value that is made only to be put in a pin is made there. */
static void make_in_pin(keel_opt *o, opt_id id)
{
    const opt_node *set = opt_at(o, id);
    opt_node *maker = opt_at(o, set->is.in[0]);
    if (set->previous != set->is.in[0] || maker->uses != 1 || maker->is.op == KEEL_OP_COPY ||
        maker->is.op > KEEL_INSN_ADD_SHIFTED || opt_has_effect(&maker->is))
        return;
    maker->to_pin = (uint8_t)(set->is.index + 1);
    opt_unlink(o, id);
}

static void drop_if_needless(keel_opt *o, opt_id keep)
{
    const opt_id ref = opt_is(o, keep)->in[0];
    const opt_term *next = opt_is(o, opt_at(o, keep)->next);
    bool is_needless = opt_is_constant(o, ref);
    for (uint32_t i = 0; i < next->count; i++)
        is_needless |= next->in[i] == ref;
    if (is_needless) {
        opt_at(o, ref)->uses--;
        opt_unlink(o, keep);
    }
}

static void pass(selector *s, opt_id id)
{
    const opt_term *is = opt_is(s->o, id);
    s->times[id] = ++s->now;
    const bool shows = opt_has_effect(is);
    const bool only_reads = opt_is_load(is->op) | (is->op == KEEL_INSN_TRAP_IF) | is->reads_memory;
    s->last_effect = KEEL_CHOOSE(shows, s->now, s->last_effect);
    s->last_change = KEEL_CHOOSE(shows & !only_reads, s->now, s->last_change);
    s->last_call = KEEL_CHOOSE(is->op == KEEL_INSN_CALL, s->now, s->last_call);
}

void keel_opt_select(keel_opt *o)
{
    selector s = {.o = o, .times = OPT_TAKE(o, uint32_t, o->nodes.count)};
    for (o->block = 0; o->block < o->blocks.count; o->block++) {
        const opt_block *block = opt_block_at(o, o->block);
        s.block_start = s.now;
        if (block->is_reentered &&
            (!o->is_reducible || (opt_loop_of(o, o->block)->effects & OPT_CALLS)))
            s.last_call = s.now;
        OPT_EACH_NODE(o, id, block) {
            OPT_RESERVE(o, o->nodes, OPT_NODE_ROOM);
            if (opt_is(o, id)->op == OPT_KEEP) {
                drop_if_needless(o, id);
                continue;
            }
            o->position = opt_at(o, id)->position;
            if (o->has_casts)
                skip_casts(&s, opt_is(o, id));
            if (opt_is(o, id)->count) {
                if (may_combine(o, id))
                    combine(&s, id);
                place_constants(o, id);
            }
            if (opt_is(o, id)->op == OPT_SET_PIN)
                make_in_pin(o, id);
            pass(&s, id);
        }
    }
}
