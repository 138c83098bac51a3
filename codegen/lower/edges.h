/* Control flow in the fast tier: blocks, and the edges between them. */
#ifndef KEEL_LOWER_EDGES_H
#define KEEL_LOWER_EDGES_H

#include "lower/registers.h"

void keel_enter_segment(keel_fast *f, const keel_segment *segment);

void keel_lower_block(keel_fast *f, uint32_t block);

/* Before an edge's operands are loaded: untracked names cross it in memory. */
void keel_clean_untracked(keel_fast *f);

void keel_lower_branch(keel_fast *f, keel_test test, uint32_t block);
void keel_lower_jump(keel_fast *f, uint32_t block);
void keel_lower_switch(keel_fast *f, const keel_insn *insn, const keel_step *step);

/* A label at which the code traps. */
keel_label keel_trap_label(keel_fast *f, keel_cause cause);

/* After a terminator: emits what was set aside. */
void keel_end_path(keel_fast *f);

/* In lower/loops.c: turns the state before a loop into the one that the loop should start with. */
void keel_plan_loop(keel_fast *f, const keel_node *node, keel_state *start);

#endif
