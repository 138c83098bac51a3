/* The fast tier's analysis: when each name is next needed, what is live where, and the loops.
 *
 * Time is counted in positions: instruction i reads at 2i, and writes at 2i + 1. A name that is
 * used in one block is live while its next access is a read. A name that crosses blocks has a bit
 * in the live sets, which are single words so that the work stays linear. When there are more such
 * names than bits, the busiest get them, and the rest pass from block to block in memory. */
#ifndef KEEL_LOWER_FLOW_H
#define KEEL_LOWER_FLOW_H

#include "compile/signatures.h"
#include "ir/function.h"

/* As a next access, a write that never comes. */
#define KEEL_NEVER UINT32_MAX

typedef uint64_t keel_live;

/* A name's bit, or which kind of name it is that has none. */
enum {
    KEEL_TRACKED_BITS = 60,
    KEEL_BIT_CONSTANT = KEEL_TRACKED_BITS, /* and name 0 */
    KEEL_BIT_PIN,
    KEEL_BIT_LOCAL,
    KEEL_BIT_UNTRACKED,
};

#define KEEL_TRACKED (KEEL_BIT(KEEL_TRACKED_BITS) - 1)

/* All that the tier knows of a name. */
typedef struct keel_place {
    uint32_t next;       /* the position of its next access, in the order of the code */
    uint32_t slot;       /* its offset from sp, or KEEL_ABSENT */
    uint32_t hint_until; /* until this position it would be best in `hint` */
    keel_reg reg;
    keel_reg hint;
    uint8_t bit;
    keel_type type : 7;
    bool borrows_slot : 1; /* which goes back when it dies */
} keel_place;

/* An instruction that is not dead, with the access to each of its names that follows its own. */
typedef struct keel_step {
    uint32_t insn;
    uint32_t out;
    uint32_t in[4]; /* the last is a select's `index` */
} keel_step;

/* A run of instructions that is entered only at its start, and left only at its end. */
typedef struct keel_segment {
    keel_live reads; /* before it writes them */
    keel_live writes;
    keel_live early_reads; /* those of the reads that come before any call */
    keel_live early_ends;  /* its writes, or everything if it calls */
    keel_live live_in;
    keel_live live_out;
    uint32_t end;    /* the position after it */
    uint32_t block;  /* that it starts, or 0 */
    uint32_t target; /* of its branch or jump, or 0 */
    uint32_t cases;  /* where its switch's list is, or KEEL_ABSENT */
    bool falls_through;
} keel_segment;

/* The code from a block to the last jump back to it. Loops only ever guide choices. */
typedef struct keel_loop {
    keel_live touches;
    keel_live writes;
    keel_live known_live; /* its block's sets, as its jumps back last saw them */
    keel_live known_wanted;
    uint32_t block;
    uint32_t end;    /* the position of the last jump back */
    uint32_t outer;  /* the loop that it is in, or 0 */
    uint32_t locals; /* the most that are live at once */
    keel_regs homes; /* the registers that hold variables at its start */
    bool calls;
    bool has_inner;
} keel_loop;

typedef struct keel_node {
    keel_live live_in;
    keel_live wanted; /* of those, the ones that some path reads before it makes a call */
    uint32_t position;
    uint32_t loop;  /* that it starts, or 0 */
    uint32_t state; /* for the emitting pass: see lower/edges.c */
    keel_label label;
    uint32_t last_switch;
    keel_label case_label;
} keel_node;

typedef struct keel_flow {
    KEEL_ARRAY(keel_place) places; /* by name */
    KEEL_ARRAY(keel_step) steps;   /* these two run from the function's end to its start */
    KEEL_ARRAY(keel_segment) segments;
    KEEL_ARRAY(uint32_t) list_nexts; /* beside the function's lists */
    KEEL_ARRAY(keel_node) nodes;     /* by block */
    KEEL_ARRAY(keel_loop) loops;     /* loop 0 is the whole function */

    keel_name tracked[KEEL_TRACKED_BITS]; /* the name that has each bit */
    uint32_t tracked_count;
    uint32_t untracked_count;
    uint32_t locals_across_calls; /* the most */
    uint32_t outgoing_bytes;
    uint8_t callee_convs; /* a bit for each convention that is called */
} keel_flow;

/* False when memory runs out. */
bool keel_flow_analyse(keel_flow *flow, const keel_fn *fn, const keel_signatures *signatures);
void keel_flow_release(keel_flow *flow, const keel_allocator *allocator);

/* For keel_flow_analyse: gives the bits to the busiest of too many names. */
void keel_flow_rank_names(keel_flow *flow, const keel_fn *fn, const keel_signatures *signatures);

/* For keel_flow_analyse: fills in the live sets, from the segments' reads and writes. */
void keel_flow_solve(keel_flow *flow, const keel_fn *fn);

/* The names that a call or a return takes, and where they go. */
typedef struct keel_operand_list {
    const keel_sig_record *sig;
    const keel_location *locations;
    uint32_t first; /* in the function's lists */
    uint32_t count;
} keel_operand_list;

KEEL_INLINE keel_operand_list keel_list_of(const keel_fn *fn, const keel_signatures *signatures,
                                           const keel_insn *insn)
{
    const bool returns = insn->op == KEEL_INSN_RET;
    const uint32_t index = returns ? fn->sig.index : fn->lists.items[insn->index + KEEL_CALL_SIG];
    const keel_sig_record *sig = &signatures->records.items[index];
    const keel_location *locations = signatures->locations.items + sig->first;
    if (returns)
        return (keel_operand_list){sig, locations + sig->param_count, insn->index,
                                   sig->result_count};
    return (keel_operand_list){sig, locations, insn->index + KEEL_CALL_ARGS, sig->param_count};
}

#endif
