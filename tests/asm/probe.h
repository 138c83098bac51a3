/* A probe is a function that fills every register, runs the operations under test, and saves every
 * register. So it shows what they changed, as well as what they computed. */
#ifndef KEEL_TESTS_ASM_PROBE_H
#define KEEL_TESTS_ASM_PROBE_H

#include "support.h"
#include "values.h"

/* Emit the operations between these two. `operands` says how to fill the float registers, and `rd`,
 * which may be KEEL_NO_REG, is the one register that may change. */
void probe_begin(keel_type operands);
void probe_end(keel_type type, keel_reg rd);

/* What a register holds when the operations start. Each that is not set has a value of its own. */
void probe_set(keel_type type, keel_reg reg, uint64_t bits);
uint64_t probe_get(keel_type type, keel_reg reg);

/* Runs the probe. NULL if rd came to hold `expected` and nothing else changed, or else what went
 * wrong. With `any_nan`, one quiet NaN is as good as another. */
const char *probe_run(uint64_t expected, bool any_nan);

#endif
