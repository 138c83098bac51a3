/* The interpreter: the IR's meaning in code. */
#ifndef KEEL_IR_INTERP_H
#define KEEL_IR_INTERP_H

#include "ir/function.h"

#include <keel/invoke.h>

/* Adds a finished function to its object. `flags` are keel_function_flags. Reports through
 * keel_fn_fail. */
void keel_interp_compile(keel_fn *fn, uint32_t flags);

/* Runs the call that `frame` describes (code/activation.h) on the running stack. A trap's cause and
 * pc go into the activation's invocation. */
struct keel_interp_frame;
keel_status keel_interp_run(keel_activation *activation, struct keel_interp_frame *frame);

#endif
