/* Value numbering: a table of the nodes made so far, and of the tests that control has passed.
 *
 * The table forgets an entry sooner than search far, which only loses a chance. An entry has a
 * few bits of its hash above the node, so that a large function is spared most misses of the cache.
 */
#include "opt/number.h"

#include "ir/eval.h"

enum {
    NARROW_IMMEDIATE_BITS = 12, /* on a machine whose instructions have one size */
    SMALLEST_TABLE = 64,
    WINDOW = 4096,  /* entries */
    ID_BITS = 28,   /* the tier gives up a function long before it has more nodes */
    TAG_LIMIT = 16, /* a collector changes no bit of a ref that is below this */
};

void keel_opt_start_numbering(keel_opt *o)
{
    uint32_t size = SMALLEST_TABLE;
    while (size < 2 * o->fn->insns.count)
        size *= 2;
    o->table = OPT_TAKE(o, uint32_t, size + 1);
    o->table_mask = size - 1;
    o->last_call = o->last_warm_call = 0;
}

/* A place in the table, and the bits of the hash that an entry there would have. */
typedef struct probe {
    uint32_t *entry;
    uint32_t tag;
} probe;

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

/* A term goes in a window that starts by its newest operand. That is most often a recent node, so
 * the part of the table that is in use stays in the cache. */
KEEL_INLINE probe first_probe(const keel_opt *o, opt_id newest, uint64_t a, uint64_t b)
{
    const uint64_t mixed = (a * UINT64_C(0x9e3779b97f4a7c15) + b) * UINT64_C(0xd6e8feb86659fd93);
    const uint32_t within = (uint32_t)(mixed >> 39) & KEEL_CHOOSE(newest, WINDOW - 1, UINT32_MAX);
    return (probe){&o->table[(2 * newest + within) & o->table_mask], (uint32_t)(mixed >> 35)
                                                                         << ID_BITS};
}

/* 0 if the entry has another tag. */
KEEL_INLINE opt_id id_in(uint32_t entry, uint32_t tag)
{
    return KEEL_CHOOSE((entry ^ tag) >> ID_BITS, 0, entry ^ tag);
}

KEEL_INLINE uint64_t pair(uint32_t low, uint32_t high)
{
    return low | (uint64_t)high << 32;
}

/* Returns the node of an equal term, or 0. `at` becomes its entry, or else the one to put it in. Of
 * the two that a term may have, the first is the newer. */
KEEL_INLINE opt_id look_up(const keel_opt *o, const opt_term *is, uint64_t detail, probe *at)
{
    const opt_id newest = larger(larger(is->in[0], is->in[1]), is->in[3]);
    *at = first_probe(o, newest, pair(is->in[0], is->in[1]) + detail,
                      pair(is->op + (is->in[2] << 8), is->in[3]));
    uint32_t *entry = at->entry;
    const opt_id first = id_in(entry[0], at->tag);
    const opt_id second = id_in(entry[1], at->tag);
    const bool is_first = memcmp(opt_is(o, first), is, sizeof *is) == 0;
    const bool is_second = memcmp(opt_is(o, second), is, sizeof *is) == 0;
    entry[1] = KEEL_CHOOSE(is_first | is_second | !entry[0], entry[1], entry[0]);
    at->entry += is_second & !is_first;
    return KEEL_CHOOSE(is_first, first, KEEL_CHOOSE(is_second, second, 0));
}

KEEL_INLINE opt_id enter(probe at, opt_id id)
{
    *at.entry = at.tag | id;
    return id;
}

static uint8_t width_of_bits(uint64_t bits)
{
    return bits ? (uint8_t)(64 - __builtin_clzll(bits)) : 0;
}

static bool is_wide(const keel_opt *o, int64_t constant)
{
    return !keel_fits_signed(constant, opt_has_rich_addresses(o) ? 32 : NARROW_IMMEDIATE_BITS) &&
           constant != UINT32_MAX;
}

opt_id keel_opt_constant(keel_opt *o, keel_type type, uint64_t bits)
{
    const keel_type machine_type = o->rules->machine_types[type];
    const opt_term is = {.op = OPT_CONSTANT,
                         .type = machine_type,
                         .result = machine_type,
                         .constant = keel_immediate(machine_type, (int64_t)bits)};
    probe at;
    opt_id id = look_up(o, &is, (uint64_t)is.constant, &at);
    if (!id) {
        id = enter(at, opt_new_node(o, &is, 0));
        opt_at(o, id)->width = width_of_bits(keel_eval_unsigned(machine_type, bits));
        opt_at(o, id)->is_wide = is_wide(o, is.constant);
    }
    return id;
}

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* It may be more than the type has. */
static uint32_t width_of_result(const keel_opt *o, const opt_term *is)
{
    const uint32_t a = opt_at(o, is->in[0])->width;
    const uint32_t b = opt_at(o, is->in[1])->width;
    const uint32_t whole = opt_width_of(is->type);
    const bool is_known = opt_is_constant(o, is->in[1]);
    const uint32_t count = is_known ? (uint32_t)opt_is(o, is->in[1])->constant & (whole - 1) : 0;
    /* clang-format off */
    switch (is->op) {
    case KEEL_OP_AND:           return smaller(a, b);
    case KEEL_OP_OR:
    case KEEL_OP_XOR:           return larger(a, b);
    case KEEL_OP_ADD:           return larger(a, b) + 1;
    case KEEL_INSN_ADD_SHIFTED: return larger(a, b + is->shift) + 1;
    case KEEL_OP_MUL:           return a + b;
    case KEEL_OP_SHL:           return is_known ? a + count : whole;
    case KEEL_OP_USHR:          return larger(smaller(a, whole), count) - count;
    case KEEL_OP_WRAP:          return a;
    case KEEL_OP_U_TO_I64:      return smaller(a, 32);
    case KEEL_OP_CLZ:
    case KEEL_OP_CTZ:
    case KEEL_OP_POPCNT:        return 7;
    case KEEL_OP_LOAD_U8:       return 8;
    case KEEL_OP_LOAD_U16:      return 16;
    case KEEL_OP_LOAD_U32:      return 32;
    case KEEL_INSN_COMPARE:     return 1;
    case KEEL_INSN_SELECT:      return larger(opt_at(o, is->in[2])->width,
                                              opt_at(o, is->in[3])->width);
    default:                    return 64;
    }
    /* clang-format on */
}

/* Keeping a value over a call costs a store and a load, which is more than most operations do. */
static bool is_at_hand(const keel_opt *o, opt_id id)
{
    const opt_node *node = opt_at(o, id);
    const uint8_t op = node->is.op;
    const bool is_slow = opt_is_raw_division(op) || op == KEEL_OP_FDIV || op == KEEL_OP_SQRT;
    const opt_id oldest = opt_sees_refs(&node->is) ? o->last_call : is_slow ? 0 : o->last_warm_call;
    return id > oldest && opt_dominates(o, node->block, o->block);
}

opt_id keel_opt_number(keel_opt *o, const opt_term *is)
{
    probe at;
    const opt_id known = look_up(o, is, pair(is->index, (uint32_t)is->offset) << 8, &at);
    if (known && is_at_hand(o, known))
        return known;
    const opt_id id = enter(at, opt_append(o, is));
    o->has_casts |= (is->op == KEEL_OP_BITCAST) & opt_sees_refs(is);
    const uint32_t whole = opt_width_of(o->rules->machine_types[is->result]);
    opt_at(o, id)->width = (uint8_t)smaller(width_of_result(o, is), whole);
    return id;
}

/* ---- Tests ---- */

KEEL_INLINE probe probe_of_test(const keel_opt *o, const opt_term *test)
{
    const keel_cond opposite = keel_cond_negate(test->cond, test->type);
    return first_probe(o, larger(test->in[0], test->in[1]), pair(test->in[0], test->in[1]),
                       test->cond + opposite);
}

void keel_opt_remember(keel_opt *o, opt_id test)
{
    enter(probe_of_test(o, opt_is(o, test)), test);
}

/* Whether every path here takes the edge. */
static bool has_taken(const keel_opt *o, uint32_t edge)
{
    const uint32_t to = o->edges.items[edge].to;
    return opt_block_at(o, to)->in_count == 1 && opt_dominates(o, to, o->block);
}

static opt_verdict outcome_of(const keel_opt *o, const opt_node *earlier)
{
    if (earlier->is.op == KEEL_INSN_TRAP_IF)
        return opt_dominates(o, earlier->block, o->block) ? OPT_FAILS : OPT_UNKNOWN;
    const uint32_t taken = opt_block_at(o, earlier->block)->edges.first;
    return has_taken(o, taken) ? OPT_HOLDS : has_taken(o, taken + 1) ? OPT_FAILS : OPT_UNKNOWN;
}

opt_verdict keel_opt_recall(const keel_opt *o, const opt_term *test)
{
    const probe at = probe_of_test(o, test);
    const opt_id id = id_in(*at.entry, at.tag);
    const opt_term *earlier = opt_is(o, id);
    if (earlier->in[0] != test->in[0] || earlier->in[1] != test->in[1] ||
        (earlier->op != KEEL_INSN_BRANCH && earlier->op != KEEL_INSN_TRAP_IF) ||
        earlier->type != test->type)
        return OPT_UNKNOWN;
    const bool is_of_tag = opt_is_constant(o, test->in[1]) && opt_most(o, test->in[1]) < TAG_LIMIT;
    const bool is_same = earlier->cond == test->cond;
    if ((test->type == KEEL_REF && id <= o->last_call && !is_of_tag) ||
        (!is_same && earlier->cond != keel_cond_negate(test->cond, test->type)))
        return OPT_UNKNOWN;
    const opt_verdict outcome = outcome_of(o, opt_at(o, id));
    return outcome == OPT_UNKNOWN || is_same ? outcome : (opt_verdict)!outcome;
}
