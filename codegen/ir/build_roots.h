/* What the rest of the builder does for slots of refs and for derived pointers. */
#ifndef KEEL_IR_BUILD_ROOTS_H
#define KEEL_IR_BUILD_ROOTS_H

#include "ir/function.h"

/* A derived pointer crosses a call as its distance from its base. */
void keel_leave_bases(keel_fn *fn);
void keel_rejoin_bases(keel_fn *fn);

/* Puts the slots of refs together after the others, so that a stack map has them as one run. */
void keel_place_ref_slots(keel_fn *fn);

#endif
