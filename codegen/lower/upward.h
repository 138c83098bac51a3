/* The upward stack of keel/port.h, as the fast tier uses it. */
#ifndef KEEL_LOWER_UPWARD_H
#define KEEL_LOWER_UPWARD_H

#include "lower/registers.h"

/* The least frame that the function can have there: 0 if it has no parallel value. */
uint32_t keel_least_upward_size(const keel_fn *fn);

/* Starts giving out the frame's slots, once its size and the registers are chosen. */
void keel_open_upward(keel_fast *f);

/* Gives a name the frame's slot `index`, or the next that is free. */
void keel_take_upward_slot(const keel_fast *f, keel_place *place, uint32_t index);
void keel_find_upward_slot(keel_fast *f, keel_place *place);

/* Stores a call's parallel arguments above the frame. If control `leaves` the function, they are
 * results or a tail call's, and go to the frame's first slots. */
void keel_push_params(keel_fast *f, keel_operand_list list, bool leaves);

/* Loads the parallel results of a call, which the next call would overwrite. */
void keel_pop_params(keel_fast *f, const keel_insn *call, keel_operand_list list,
                     const uint32_t *uses);

#endif
