/* Stack maps in the fast tier. */
#ifndef KEEL_LOWER_ROOTS_H
#define KEEL_LOWER_ROOTS_H

#include "lower/registers.h"

/* Once the frame is laid out. */
KEEL_INLINE void keel_start_roots(keel_fast *f)
{
    keel_roots *roots = &f->roots;
    roots->tracked = 0;
    roots->are_possible = roots->has_lives = false;
    roots->untracked = (keel_ref_run){f->next_slot, 0};
    roots->first_word = f->next_slot;
    roots->spills.count = 0;
    roots->pool_bytes = 0;
    roots->pool.count = 0;
    roots->params.count = 0;
}

/* Next, in a function that makes calls, unless its only refs are locals that start in registers. */
void keel_plan_roots(keel_fast *f);

/* At each entry, once the parameters are received: clears the slots of refs, and those of the
 * untracked ones. */
void keel_zero_roots(keel_fast *f);

/* For a local that is a ref. */
void keel_borrow_ref_slot(keel_fast *f, keel_place *place);
void keel_return_ref_slot(keel_fast *f, const keel_place *place);

/* Makes the latest verdict on each tracked ref that of the segment's start. */
void keel_review_tracked_refs(keel_fast *f);

/* At the return address of `call`, where every ref that lives on is in its slot. */
void keel_map_roots(keel_fast *f, const keel_insn *call);

void keel_release_roots(keel_roots *roots, const keel_allocator *allocator);

#endif
