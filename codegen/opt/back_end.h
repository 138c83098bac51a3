/* What the register allocator knows of values, and the steps of machine work that it makes.
 *
 * A live value is in one register, or in its slot, or in both; a register is dirty when the slot is
 * out of date. The allocator walks the blocks once, and gives each a state to start in. The stores
 * that it asks for are only requests, until it is known if one at the definition is cheaper. */
#ifndef KEEL_OPT_BACK_END_H
#define KEEL_OPT_BACK_END_H

#include "lower/planning.h"
#include "lower/runtime.h"
#include "opt/graph.h"

/* A key says when a value is next used. Below OPT_FAR it is a time in this block, whose last node
 * is just before that. From there on it is OPT_CERTAIN less the value's score: how likely it is to
 * be used soon, while a register could still be holding it. */
#define OPT_FAR (UINT32_C(1) << 30)
#define OPT_DEAD UINT32_MAX

enum {
    OPT_LITERAL = KEEL_MAX_CLASSES /* as a value's class */
};

/* It fills one line of the cache. */
typedef struct opt_value {
    uint32_t key;
    uint32_t first_key;
    uint32_t score; /* a phi's */
    /* A web is a phi, its operands and theirs, named by one of them. It would have one register. */
    opt_id web;
    opt_id owner;  /* of its slot: one of its web, or itself if another is live where it is made */
    opt_id like;   /* a value that would be made in this one's register */
    uint32_t slot; /* an owner's */
    uint32_t refuge; /* another slot, which it has moved to for the length of an edge */
    uint32_t member; /* its place among the members of webs, from 1; or 0 */
    uint32_t stamp;  /* these two are for any pass */
    uint32_t note;
    uint8_t group;
    keel_reg reg;
    keel_reg hint;
    keel_reg home;    /* a web's */
    bool is_constant; /* so it is made again, and never stored */
    bool is_ref;
    bool crosses_call;
    bool stores_at_once;
    bool is_always_stored; /* each of its web is stored as it is made, so no phi has to be */
    uint64_t spill_cost;   /* of the stores that have been asked for */
} opt_value;

/* The keys of a node's operands, once it has run. */
typedef uint32_t opt_keys[4];

typedef enum __attribute__((packed)) opt_step_kind {
    OPT_RUN,       /* the node `value`; an operand in no register is a constant, or in `place` */
    OPT_MOVE,      /* to = from[0]; all at once with the next, if it `is_joined` */
    OPT_LOAD,      /* to = the slot `place`; or the constant, if that is 0 */
    OPT_STORE,     /* the slot `place` = from[0] */
    OPT_SPILL,     /* a request for a store */
    OPT_PASS,      /* from[0] goes on the stack, at the offset `place` */
    OPT_IF_ALWAYS, /* what follows, up to a store, is done only if `value` is always stored */
} opt_step_kind;

typedef struct opt_step {
    opt_step_kind kind;
    keel_reg to;
    keel_reg from[4];
    bool is_joined;
    bool is_result; /* it is passed to the caller's stack */
    opt_id value;
    uint32_t place;
} opt_step;

typedef struct opt_held {
    opt_id value;
    keel_reg reg;
    bool is_dirty;
    bool is_phi; /* of the block that starts in this state */
} opt_held;

/* How hard some code is on the registers. */
typedef struct opt_strain {
    uint32_t pressure[KEEL_MAX_CLASSES];
    keel_regs clobbered; /* by its calls */
} opt_strain;

/* A block, as the back end sees it. */
typedef struct opt_stage {
    opt_strain strain;
    uint32_t start;  /* the time of its first node */
    opt_range entry; /* these two are in `held` */
    opt_range exit;
    opt_range steps;
    bool is_join; /* it has a state of its own, which each edge to it has to match */
    uint32_t end; /* of its steps and those of its edges */

    /* See opt/layout.c. */
    uint32_t forward; /* itself, unless it only leads to another */
    uint32_t repeats; /* the block whose steps it runs in place of a jump there; or itself */
    uint32_t place;   /* in the layout, from 1 */
    bool is_aligned;
} opt_stage;

typedef struct opt_slot {
    opt_range life; /* in steps */
    uint32_t cell;  /* among the frame's spill slots */
    bool is_param;  /* then `cell` is its offset among the arguments */
} opt_slot;

/* Where tests go to trap. */
typedef struct opt_trap {
    keel_label label;
    keel_cause cause;
    uint32_t position;
} opt_trap;

struct opt_back_end {
    opt_value *values;
    opt_keys *keys;
    opt_id *members; /* the values that are in webs */
    uint32_t member_count;
    opt_stage *stages;
    opt_strain *loop_strains; /* without their cold blocks */
    uint32_t *live_keys;      /* these two go with o->live */
    uint32_t *live_scores;
    uint32_t *list_keys; /* as `keys`, for the operands in o->lists */

    /* See opt/registers.h. */
    opt_id holders[64];
    opt_id home_owners[64];
    keel_regs used;
    keel_regs dirty;
    keel_regs homes;
    keel_regs touched;
    keel_regs costly;   /* the function saves each of these that it touches */
    keel_regs shelters; /* some call keeps these */
    keel_regs groups[KEEL_MAX_CLASSES];
    uint8_t group_sizes[KEEL_MAX_CLASSES];
    uint32_t now;
    uint32_t stamp; /* the last that was given to any value */

    KEEL_ARRAY(opt_held) held;
    KEEL_ARRAY(opt_step) steps;
    KEEL_ARRAY(opt_step) drafts;
    KEEL_ARRAY(opt_slot) slots; /* slot 0 is none */
    KEEL_ARRAY(uint64_t) scratch;
    uint32_t stubs; /* the blocks from here on have only the steps of an edge */
    uint32_t cell_count;
    uint32_t *layout;
    uint32_t layout_count;

    keel_frame frame;
    keel_locals locals;
    keel_regs fragile_pins; /* those that its calls to C do not preserve */
    KEEL_ARRAY(opt_trap) traps;
    keel_map_builder map;
    keel_buffer buffer;
};

KEEL_INLINE opt_value *opt_value_of(const keel_opt *o, opt_id id)
{
    return &o->back->values[id];
}

KEEL_INLINE opt_stage *opt_stage_of(const keel_opt *o, uint32_t block)
{
    return &o->back->stages[block];
}

/* 0 if it has none. */
KEEL_INLINE uint32_t opt_slot_of(const keel_opt *o, opt_id id)
{
    return opt_value_of(o, opt_value_of(o, id)->owner)->slot;
}

/* Once the blocks are laid out: the first with any steps that the edge leads to. */
KEEL_INLINE uint32_t opt_target_of(const keel_opt *o, const opt_edge *edge)
{
    return opt_stage_of(o, edge->to)->forward;
}

KEEL_INLINE uint32_t *opt_keys_of(const keel_opt *o, opt_id id)
{
    const opt_term *is = opt_is(o, id);
    return KEEL_UNLIKELY(opt_has_list(is->op)) ? o->back->list_keys + is->in[0] : o->back->keys[id];
}

KEEL_INLINE const keel_sig_record *opt_own_sig(const keel_opt *o)
{
    return &o->fn->signatures->records.items[o->fn->sig.index];
}

KEEL_INLINE keel_operand_list opt_list_of(const keel_opt *o, const opt_term *is)
{
    return keel_list_of(o->fn, &o->fn->insns.items[is->index]);
}

/* The register that operand `i` of a list goes in, or KEEL_NO_REG. */
KEEL_INLINE keel_reg opt_reg_for(const keel_opt *o, const opt_term *is, keel_operand_list list,
                                 uint32_t i)
{
    if (!i)
        return o->lists.items[is->in[0]] ? o->target->call_target : (keel_reg)KEEL_NO_REG;
    const keel_reg reg = list.locations[i - 1].reg;
    return is->op == KEEL_INSN_CALL ? reg : keel_own_reg(o->target, &o->back->frame, reg);
}

/* Where a result of the call, or a parameter after the start, arrives. */
KEEL_INLINE keel_location opt_arrival(const keel_opt *o, const opt_term *source, opt_id result)
{
    const uint32_t index = opt_is(o, result)->index;
    if (source->op == OPT_START)
        return o->fn->signatures->locations.items[opt_own_sig(o)->first + index];
    const keel_operand_list list = opt_list_of(o, source);
    return list.locations[list.count + index];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a name. */
#define OPT_EACH_RESULT(o, id, source)                                         \
    for (opt_id id = opt_at(o, source)->next; opt_is(o, id)->op == OPT_RESULT; \
         id = opt_at(o, id)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* In opt/calls.c: the registers whose values outlast the call, if they are no refs. */
keel_regs keel_opt_kept_by(const keel_opt *o, opt_id call);

/* ---- The passes, in order ---- */

/* A call's in[2] and in[3] become the place and length of a list of the refs that outlive it. */
void keel_opt_find_lifetimes(keel_opt *o);
void keel_opt_allocate(keel_opt *o);

/* Gives each edge its steps, in a block of their own if need be, and settles the stores. */
void keel_opt_resolve(keel_opt *o);
void keel_opt_share_slots(keel_opt *o);

/* False, with the function failed, if some step does not find the value that it expects. */
bool keel_opt_check(keel_opt *o);
void keel_opt_lay_out(keel_opt *o);
void keel_opt_emit(keel_opt *o);

/* Shows the function to the compiler's `show_pass`: its steps if it has any, and else its nodes. */
void keel_opt_show(keel_opt *o, const char *pass);

#endif
