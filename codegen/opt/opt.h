/* The optimising tier. It takes the function that the builder completes, and ends in the same
 * emitters as the fast tier. docs/optimiser.md describes its passes. */
#ifndef KEEL_OPT_OPT_H
#define KEEL_OPT_OPT_H

#include "ir/function.h"

typedef struct keel_opt keel_opt;

/* It compiles into `unit`, and `options` outlives it. NULL when memory runs out. */
keel_opt *keel_opt_new(const keel_compiler_options *options, keel_unit *unit);
void keel_opt_free(keel_opt *o);

/* False if the work would outgrow the function's size. Nothing has changed then, and the function
 * is the fast tier's. A failure is the unit's error. */
bool keel_opt_compile(keel_opt *o, keel_fn *fn, uint32_t flags);

#endif
