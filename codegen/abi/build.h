/* Builds the way between the values that a program holds and the parts of a keel_c_plan. The
 * plan has a target, and the values have the types that it holds. */
#ifndef KEEL_ABI_BUILD_H
#define KEEL_ABI_BUILD_H

#include "ir/builder.h"

/* These two return the parts, which are in fn->parts, or NULL on failure. */
keel_value *keel_send_c_args(keel_fn *fn, const keel_c_plan *plan, const keel_value *args);
keel_value *keel_send_c_result(keel_fn *fn, const keel_c_plan *plan, const keel_value *result);

/* After the call has put its results in fn->parts, behind its arguments. `result` may be NULL. */
void keel_take_c_result(keel_fn *fn, const keel_c_plan *plan, const keel_value *args,
                        keel_value *result);

/* As a function opens: fills in fn->split_params. */
void keel_take_c_params(keel_fn *fn, const keel_c_plan *plan);

#endif
