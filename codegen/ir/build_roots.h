/* Carries derived pointers across a call, as their distances from their bases. */
#ifndef KEEL_IR_BUILD_ROOTS_H
#define KEEL_IR_BUILD_ROOTS_H

#include "ir/function.h"

void keel_leave_bases(keel_fn *fn);
void keel_rejoin_bases(keel_fn *fn);

#endif
