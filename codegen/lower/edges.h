/* Control flow in the fast tier: blocks, and the edges between them. */
#ifndef KEEL_LOWER_EDGES_H
#define KEEL_LOWER_EDGES_H

#include "lower/roots.h"

void keel_leave_loops(keel_fast *f);

KEEL_INLINE void keel_enter_segment(keel_fast *f, const keel_segment *segment)
{
    f->segment = segment;
    f->dead = (KEEL_TRACKED & ~segment->live_out) | KEEL_BIT(KEEL_DIES);
    if (KEEL_UNLIKELY(segment > f->flow.loops.items[f->loop].last))
        keel_leave_loops(f);
    if (KEEL_UNLIKELY(f->roots.tracked))
        keel_review_tracked_refs(f);
}

/* Before a block is emitted, if code that comes later may jump to it. */
void keel_fix_state(keel_fast *f, uint32_t block);

void keel_lower_block(keel_fast *f, uint32_t block);

void keel_store_untracked(keel_fast *f);

/* Before an edge's operands are loaded: untracked names cross it in memory. */

KEEL_INLINE void keel_clean_untracked(keel_fast *f)
{
    if (KEEL_UNLIKELY(f->fn->untracked_count))
        keel_store_untracked(f);
}

void keel_lower_branch(keel_fast *f, keel_test test, uint32_t block);
void keel_lower_other_entry(keel_fast *f, uint32_t block);
void keel_lower_jump(keel_fast *f, uint32_t block);
void keel_lower_switch(keel_fast *f, const keel_insn *insn);

/* A label at which the code traps. */
keel_label keel_trap_label(keel_fast *f, keel_cause cause);

/* After a terminator: emits what was set aside. */
void keel_end_path(keel_fast *f);

void keel_lower_position(keel_fast *f, uint32_t position);

/* In lower/insns.c. */
void keel_lower_insns(keel_fast *f, const keel_insn *insn, const keel_insn *end);

/* In lower/order.c: the whole body of a function that has cold blocks or further entries. */
void keel_lower_out_of_order(keel_fast *f);

/* In lower/order.c: before the analysis, so that a rare call takes no name out of its register. */
void keel_discount_cold_calls(keel_fn *fn);

/* In lower/loops.c: fills in f->names_of, before any loop is planned. */
void keel_sort_names(keel_fast *f);

/* In lower/loops.c: turns the state before a loop into the one that the loop should start with. */
void keel_plan_loop(keel_fast *f, const keel_node *node, keel_state *start);

#endif
