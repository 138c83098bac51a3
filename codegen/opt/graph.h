/* The optimiser's form of a function: blocks of nodes in SSA form, in flat arrays linked by index.
 *
 * Blocks are in an order in which each comes after its dominators, and each loop is a range. A node
 * is also the value that it makes. Node 0 is no value, and edge 0 and loop 0 are none. */
#ifndef KEEL_OPT_GRAPH_H
#define KEEL_OPT_GRAPH_H

#include "emit/rules.h"
#include "ir/dominators.h"
#include "opt/arena.h"
#include "opt/opt.h"

#include <keel/bits.h>
#include <setjmp.h>

typedef uint32_t opt_id;

/* ---- Nodes ---- */

/* A node is an instruction of ir/function.h, with these differences:
 *
 *   copy            only of a literal, which it brings into a register of its own
 *   load, store     in[3] is the state of memory that it finds: the last node that changed that
 *   add_shifted     also adds `offset`
 *   select          in[3] is the value if the test fails
 *   a high half     in[2] is the low half, which comes just before
 *   fence, atomic   `index` is the instruction's `detail`
 *   switch          `index` is 1 if it is a few tests, and 0 if it is a table
 *   call, ret       the operands are a list, in which a call's first is its pointer or 0
 *
 * Selection clears whatever in `in` is no operand, unless `count` is 0. There is no jump: a block
 * that has one edge just ends. */
typedef enum __attribute__((packed)) opt_opcode {
    OPT_START = KEEL_INSN_COUNT,
    OPT_RESULT,  /* number `index` of in[0], which it follows: a call, or else the start */
    OPT_PHI,     /* by each edge, item `index` of that edge's values; they lead their block */
    OPT_SET_PIN, /* pin `index` = in[0] */
    OPT_KEEP,    /* the ref in[0] lives until here, as it was used here; it makes no code */
    /* Literals are in no block, and take no register. */
    OPT_CONSTANT,
    OPT_PIN,    /* pin `index`, from one change to the next */
    OPT_FRAME,  /* the address of the function's stack slots, as the base of an access */
    OPT_MEMORY, /* a state of memory where paths meet */
    OPT_OPCODE_COUNT,
    OPT_FIRST_LITERAL = OPT_CONSTANT,
} opt_opcode;

/* What a node computes. Equal ones make equal values. */
typedef struct opt_term {
    uint8_t op;
    keel_type type;   /* of the operands: never ptr, which is the word's integer here */
    keel_type result; /* KEEL_VOID if it makes no value */
    keel_cond cond;
    uint8_t shift;
    uint8_t flags;     /* keel_mem_flags */
    bool reads_memory; /* a binary operation has a load's address, and its first operand in in[2] */
    uint8_t count;     /* how many of `in` are operands */
    union {
        struct {
            uint32_t index;
            int32_t offset;
        };
        int64_t constant; /* sign-extended, if its type has 32 bits */
    };
    opt_id in[4];
} opt_term;

typedef struct opt_node {
    opt_term is;
    uint32_t block;
    opt_id previous; /* in its block */
    opt_id next;
    uint32_t uses;
    opt_id replacement;
    uint32_t position;  /* see keel_position */
    keel_name variable; /* whose phis it may share a place with */
    uint8_t width;      /* an integer is less than 2 to this power, taken as unsigned */
    uint8_t to_pin;     /* if not 0, its result goes straight to the pin before this one */
    bool is_needed;
    bool is_wide; /* a constant that takes an emitter more instructions */
} opt_node;

/* How a port does an operation on a type. The sets have a bit for each operand. */
typedef struct opt_habit {
    uint32_t clobbers;
    uint8_t immediates;
    uint8_t shares; /* the result is best in one of these registers, and worst in one of the next */
    uint8_t shuns;
    bool can_read_memory;
} opt_habit;

/* ---- Blocks, edges and loops ---- */

/* Likelihoods are in units of which this many are certainty, so that no float decides any byte. */
enum {
    OPT_LOG_CERTAIN = 16,
    OPT_CERTAIN = 1 << OPT_LOG_CERTAIN,
};

/* What a block or a loop may do. Below these is a bit for each pin that it may change. */
enum {
    OPT_ALL_PINS = (1 << KEEL_MAX_PINS) - 1,
    OPT_STORES = 1 << KEEL_MAX_PINS,
    OPT_CALLS = OPT_STORES << 1,
    OPT_CALLS_WARMLY = OPT_CALLS << 1, /* in a block that is not cold */
};

typedef struct opt_range {
    uint32_t first;
    uint32_t end;
} opt_range;

/* What is no value, but changes as a function runs. */
typedef struct opt_world {
    opt_id pins[KEEL_MAX_PINS];
    opt_id memory;
} opt_world;

typedef struct opt_edge {
    uint32_t from;
    uint32_t to;
    uint32_t next_in; /* the next edge into the same block */
    uint32_t values;  /* in the lists: what each variable that is live there holds */
    uint32_t weight;  /* against the other edges of its block */
    uint32_t chance;
    uint64_t frequency;
} opt_edge;

typedef struct opt_block {
    opt_range insns;   /* in the builder's function */
    opt_range edges;   /* a branch's are where it goes, then where it falls */
    uint32_t cases;    /* in the lists: a switch's count, then its default and its cases as edges */
    uint32_t position; /* at its start */
    uint32_t first_in;
    uint32_t in_count;
    uint32_t loop; /* the innermost */
    keel_subtree subtree;
    opt_id head;
    opt_id tail;
    opt_range live; /* what is live on entry, apart from its own phis: see opt/live.h */
    opt_world world;
    uint8_t effects;
    bool is_reached;
    bool is_cold;
    bool is_reentered; /* an edge comes back to it; it heads a loop unless that has other entries */
    uint64_t frequency;
} opt_block;

/* The block before the header is the only way in. */
typedef struct opt_loop {
    uint32_t header;
    uint32_t end;
    uint32_t outer;
    uint8_t effects;
    bool has_inner;
    uint64_t exit_flow;
    uint64_t call_flow; /* the sum of the frequencies of its blocks that call */
} opt_loop;

typedef struct opt_mention {
    uint32_t block;
    uint32_t link; /* see opt/live.h */
} opt_mention;

/* Those of 64 items that are live in a block. */
typedef struct opt_live {
    uint64_t bits;
    uint32_t first;
    uint32_t block;
} opt_live;

typedef struct opt_back_end opt_back_end;

struct keel_opt {
    keel_fn *fn;
    KEEL_ARRAY(opt_node) nodes;
    KEEL_ARRAY(uint32_t) lists;
    KEEL_ARRAY(opt_block) blocks;
    KEEL_ARRAY(opt_edge) edges;
    KEEL_ARRAY(opt_loop) loops;
    bool is_reducible;
    bool has_cold_blocks;
    bool has_lost_edges;
    bool has_casts; /* to or from a ref */

    /* See opt/live.h. */
    opt_mention *mentions;
    KEEL_ARRAY(opt_live) found;
    uint32_t *first_mentions;
    uint32_t *live;

    /* While nodes are being made: see opt/number.h. */
    uint32_t block;
    uint32_t position;
    opt_world world;
    opt_id last_call;
    opt_id last_warm_call;
    opt_id frame;
    uint32_t *table;
    uint32_t table_mask;

    opt_back_end *back;
    uint64_t budget;
    opt_arena arena;
    jmp_buf escape;
    KEEL_ARRAY(char) text;
    keel_type word;
    const keel_target *target;
    const keel_rules *rules;
    const keel_compiler_options *options;
    const keel_allocator *allocator;
    keel_unit *unit;
    opt_habit habits[OPT_OPCODE_COUNT][8];
};

/* ---- Memory and work. Running out of either ends the attempt, so no pass has to check. ---- */

KEEL_COLD _Noreturn void keel_opt_give_up(keel_opt *o);
KEEL_COLD _Noreturn void keel_opt_out_of_memory(keel_opt *o);
void *keel_opt_take(keel_opt *o, uint64_t bytes);

KEEL_INLINE void *opt_take_zeroed(keel_opt *o, uint64_t bytes)
{
    return memset(keel_opt_take(o, bytes), 0, (size_t)bytes);
}

#define OPT_TAKE(o, type, count) ((type *)opt_take_zeroed((o), sizeof(type) * (uint64_t)(count)))
#define OPT_TAKE_RAW(o, type, count) ((type *)keel_opt_take((o), sizeof(type) * (uint64_t)(count)))
#define OPT_RESERVE(o, array, extra) \
    (KEEL_RESERVE((o)->allocator, array, extra) ? (void)0 : keel_opt_out_of_memory(o))
#define OPT_PUSH(o, array, ...) \
    (OPT_RESERVE(o, array, 1), (void)((array).items[(array).count++] = (__VA_ARGS__)))

/* Whatever could be more than linear in the function's size is paid for here. */
KEEL_INLINE void opt_spend(keel_opt *o, uint64_t work)
{
    if (KEEL_UNLIKELY(work > o->budget))
        keel_opt_give_up(o);
    o->budget -= work;
}

/* Adds `count` words to the lists, and returns the place of the first. */
KEEL_INLINE uint32_t opt_new_list(keel_opt *o, uint32_t count)
{
    OPT_RESERVE(o, o->lists, count);
    o->lists.count += count;
    return o->lists.count - count;
}

/* ---- Reading the graph ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): each declares a name. */
#define OPT_EACH(i, range) for (uint32_t i = (range).first, i##_end = (range).end; i < i##_end; i++)
#define OPT_EACH_OUT(o, edge, block)                                   \
    for (opt_edge *edge = (o)->edges.items + (block)->edges.first,     \
                  *edge##_end = (o)->edges.items + (block)->edges.end; \
         edge != edge##_end; edge++)
#define OPT_EACH_IN(o, edge, block)                                                       \
    for (opt_edge *edge##_all = (o)->edges.items, *edge = edge##_all + (block)->first_in; \
         edge != edge##_all; edge = edge##_all + edge->next_in)
#define OPT_EACH_NODE(o, id, block) for (opt_id id = (block)->head; id; id = opt_at(o, id)->next)
#define OPT_EACH_PHI(o, id, block) \
    for (opt_id id = (block)->head; opt_is(o, id)->op == OPT_PHI; id = opt_at(o, id)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

KEEL_INLINE uint32_t opt_size(opt_range range)
{
    return range.end - range.first;
}

/* An empty range starts as {UINT32_MAX, 0}. */
KEEL_INLINE void opt_widen(opt_range *range, uint32_t item)
{
    range->first = item < range->first ? item : range->first;
    range->end = item >= range->end ? item + 1 : range->end;
}

KEEL_INLINE opt_node *opt_at(const keel_opt *o, opt_id id)
{
    return &o->nodes.items[id];
}

KEEL_INLINE opt_term *opt_is(const keel_opt *o, opt_id id)
{
    return &o->nodes.items[id].is;
}

KEEL_INLINE opt_block *opt_block_at(const keel_opt *o, uint32_t block)
{
    return &o->blocks.items[block];
}

KEEL_INLINE opt_loop *opt_loop_of(const keel_opt *o, uint32_t block)
{
    return &o->loops.items[o->blocks.items[block].loop];
}

KEEL_INLINE bool opt_is_header(const keel_opt *o, uint32_t block)
{
    return opt_block_at(o, block)->loop && opt_loop_of(o, block)->header == block;
}

KEEL_INLINE bool opt_leaves_loop(const keel_opt *o, const opt_edge *edge)
{
    const opt_loop *loop = opt_loop_of(o, edge->from);
    return edge->to - loop->header >= loop->end - loop->header;
}

KEEL_INLINE bool opt_dominates(const keel_opt *o, uint32_t a, uint32_t b)
{
    const keel_subtree above = opt_block_at(o, a)->subtree;
    return opt_block_at(o, b)->subtree.first - above.first < above.count;
}

/* Whether addresses of three parts cost nothing, as where an operand may be in memory. */
KEEL_INLINE bool opt_has_rich_addresses(const keel_opt *o)
{
    return o->rules->of[KEEL_OP_ADD][KEEL_I32].mem != NULL;
}

KEEL_INLINE bool opt_is_literal(const keel_opt *o, opt_id id)
{
    return opt_is(o, id)->op >= OPT_FIRST_LITERAL;
}

KEEL_INLINE bool opt_is_constant(const keel_opt *o, opt_id id)
{
    return opt_is(o, id)->op == OPT_CONSTANT;
}

KEEL_INLINE bool opt_is_phi_of(const keel_opt *o, opt_id id, uint32_t block)
{
    const opt_node *node = opt_at(o, id);
    return (node->is.op == OPT_PHI) & (node->block == block);
}

KEEL_INLINE bool opt_is_load(uint8_t op)
{
    return op >= KEEL_OP_LOAD && op <= KEEL_OP_LOAD_S32;
}

KEEL_INLINE bool opt_is_store(uint8_t op)
{
    return op >= KEEL_OP_STORE && op <= KEEL_OP_STORE32;
}

KEEL_INLINE bool opt_commutes(uint8_t op)
{
    return op < KEEL_OP_COUNT && keel_ops[op].shape == KEEL_SHAPE_COMMUTATIVE;
}

KEEL_INLINE bool opt_carries(uint8_t op)
{
    return op >= KEEL_OP_ADD_LOW && op <= KEEL_OP_SUB_HIGH;
}

KEEL_INLINE bool opt_is_raw_division(uint8_t op)
{
    return op >= KEEL_OP_RAW_SDIV && op <= KEEL_OP_RAW_UREM;
}

KEEL_INLINE bool opt_tests(uint8_t op)
{
    return op == KEEL_INSN_COMPARE || op == KEEL_INSN_TRAP_IF || op == KEEL_INSN_SELECT ||
           op == KEEL_INSN_BRANCH;
}

KEEL_INLINE bool opt_has_list(uint8_t op)
{
    return (op == KEEL_INSN_CALL) | (op == KEEL_INSN_TAIL_CALL) | (op == KEEL_INSN_RET);
}

/* Whether it must run even if nothing uses its value. */
KEEL_INLINE bool opt_has_effect(const opt_term *is)
{
    return (is->result == KEEL_VOID) |
           ((is->flags & (KEEL_MEM_MAY_TRAP | KEEL_MEM_VOLATILE)) != 0) |
           (is->op == KEEL_INSN_SITE) | (is->op == KEEL_INSN_ATOMIC);
}

/* Whether its value depends on where a collector has put something. No pass may carry such a value
 * over a call, or the making of it. */
KEEL_INLINE bool opt_sees_refs(const opt_term *is)
{
    return is->type == KEEL_REF || is->result == KEEL_REF;
}

typedef struct opt_operands {
    opt_id *ids;
    uint32_t count;
} opt_operands;

/* For a node that has a list, `index` is its instruction, and in[0] and in[1] are the list's place
 * and length. */
KEEL_INLINE opt_operands opt_operands_of(const keel_opt *o, opt_term *is)
{
    return KEEL_UNLIKELY(opt_has_list(is->op))
               ? (opt_operands){o->lists.items + is->in[0], is->in[1]}
               : (opt_operands){is->in, is->count};
}

KEEL_INLINE opt_id *opt_phi_operand(const keel_opt *o, opt_id phi, const opt_edge *edge)
{
    return &o->lists.items[edge->values + opt_is(o, phi)->index];
}

/* ---- Changing it ---- */

/* No step of a pass makes more nodes, so it reserves this many first and keeps its pointers. */
enum {
    OPT_NODE_ROOM = 64
};

/* Needs room. */
KEEL_INLINE opt_id opt_new_node(keel_opt *o, const opt_term *is, uint32_t block)
{
    o->nodes.items[o->nodes.count] =
        (opt_node){.is = *is, .block = block, .position = o->position, .width = 64};
    return o->nodes.count++;
}

/* Before `next`, or last if that is 0. */
KEEL_INLINE void opt_link(keel_opt *o, opt_id id, uint32_t block, opt_id next)
{
    opt_block *into = opt_block_at(o, block);
    opt_node *node = opt_at(o, id);
    opt_id *before = next ? &opt_at(o, next)->previous : &into->tail;
    node->block = block;
    node->previous = *before;
    node->next = next;
    *(*before ? &opt_at(o, *before)->next : &into->head) = id;
    *before = id;
}

/* It keeps its own links, so a walk can go on from it. */
KEEL_INLINE void opt_unlink(keel_opt *o, opt_id id)
{
    const opt_node *node = opt_at(o, id);
    opt_block *block = opt_block_at(o, node->block);
    *(node->previous ? &opt_at(o, node->previous)->next : &block->head) = node->next;
    *(node->next ? &opt_at(o, node->next)->previous : &block->tail) = node->previous;
}

void keel_opt_learn_habits(keel_opt *o);

/* ---- The passes, in order ---- */

void keel_opt_find_blocks(keel_opt *o);
void keel_opt_guess_branches(keel_opt *o);
void keel_opt_build_ssa(keel_opt *o);
void keel_opt_spread_frequencies(keel_opt *o);
void keel_opt_remove_dead_code(keel_opt *o);
void keel_opt_hoist(keel_opt *o);
void keel_opt_select(keel_opt *o);

/* The least busy block that can do the work of `block`, given operands that are made by `latest`:
 * the one before some loop that it is in, or else itself. */
uint32_t keel_opt_hoist_from(keel_opt *o, uint32_t block, uint32_t latest, bool may_cross_calls);

/* Whether two loads or stores are sure to touch different bytes. */
bool keel_opt_are_apart(const keel_opt *o, const opt_term *a, const opt_term *b);

/* Lists the edges into each block, of those that leave one that is reached. */
void keel_opt_link_edges(keel_opt *o);

#endif
