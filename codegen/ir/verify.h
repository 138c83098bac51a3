/* The rule that the builder cannot check as it appends: a value is made on every path to a use. */
#ifndef KEEL_IR_VERIFY_H
#define KEEL_IR_VERIFY_H

#include "ir/function.h"

/* Checks the uses of KEEL_NAME_SHARED values in reachable blocks, in near-linear time. Reports
 * through keel_fn_fail. */
void keel_verify_dominance(keel_fn *fn);

#endif
