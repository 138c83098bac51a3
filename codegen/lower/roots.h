/* Stack maps in the fast tier. */
#ifndef KEEL_LOWER_ROOTS_H
#define KEEL_LOWER_ROOTS_H

#include "lower/registers.h"

/* Once the frame is laid out, in a function that makes calls. */
void keel_plan_roots(keel_fast *f);

/* At each entry, once the parameters are received: clears what every map lists. */
void keel_zero_roots(keel_fast *f);

/* Records that a ref has taken its spill slot, or is giving it up. */
void keel_mark_spill(keel_fast *f, const keel_place *place, bool holds_ref);

/* Makes the latest verdict on each tracked ref that of the segment's start. */
void keel_review_tracked_refs(keel_fast *f);

/* At a return address, where every ref that lives on is in its slot. */
void keel_map_roots(keel_fast *f);

void keel_release_roots(keel_roots *roots, const keel_allocator *allocator);

#endif
