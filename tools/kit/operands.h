/* Trying a rule with every register. */
#ifndef KEEL_KIT_OPERANDS_H
#define KEEL_KIT_OPERANDS_H

#include "probe.h"

/* Completes a probe that has just begun. `op` is unary or binary. */
void try_operands(probe *p, keel_op op, keel_type type);

#endif
