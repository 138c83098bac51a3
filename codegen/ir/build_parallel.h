/* Where the builder's slow paths go when they meet a parallel value. */
#ifndef KEEL_IR_BUILD_PARALLEL_H
#define KEEL_IR_BUILD_PARALLEL_H

#include "ir/builder.h"

#include <keel/ir_parallel.h>

/* Whether the target has the type. If not, that is the error. */
bool keel_check_parallel(keel_fn *fn, const char *what);

/* `op` is unary or binary, and `a` is parallel. */
keel_value keel_operate_on_lanes(keel_fn *fn, keel_op op, keel_value a, keel_value b);

/* `then` is parallel, and the test may be. */
keel_value keel_select_lanes(keel_fn *fn, keel_value test, keel_value then, keel_value otherwise);

#endif
