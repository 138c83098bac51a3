/* The optimising tier. It takes the function that the builder completes, and ends in the same
 * emitters as the fast tier. docs/optimiser.md describes its passes. */
#ifndef KEEL_OPT_OPT_H
#define KEEL_OPT_OPT_H

#include "lower/fast.h"

typedef struct keel_opt keel_opt;

/* The compiler calls the tier through this, so that a program that never asks for it links none. */
typedef struct keel_opt_tier {
    /* It compiles into `unit`, with the rules of `fast`. All three outlive it. NULL when memory
     * runs out. */
    keel_opt *(*make)(const keel_compiler_options *options, keel_unit *unit, const keel_fast *fast);
    void (*free)(keel_opt *o);
    /* False if the work would outgrow the function's size. Nothing has changed then, and the
     * function is the fast tier's. A failure is the unit's error. */
    bool (*compile)(keel_opt *o, keel_fn *fn, uint32_t flags);
} keel_opt_tier;

/* In compile/compiler.c: keel_compiler_new, where `tier` may be NULL unless the options ask for it.
 */
keel_compiler *keel_compiler_make(const keel_compiler_options *options, const keel_opt_tier *tier,
                                  keel_error *error);

#endif
