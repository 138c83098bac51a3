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

/* In place of probe_begin. Returns the address of the locals. */
keel_address probe_begin_with_locals(keel_type operands, uint32_t local_bytes);

/* Lets more registers change, in this probe. */
void probe_excuse(keel_regs regs);

/* What a register holds when the operations start. Each that is not set has a value of its own. */
void probe_set(keel_type type, keel_reg reg, uint64_t bits);
uint64_t probe_get(keel_type type, keel_reg reg);

/* Runs the probe. NULL if rd came to hold `expected` and nothing else changed, or else what went
 * wrong. With `any_nan`, one quiet NaN is as good as another. */
const char *probe_run(uint64_t expected, bool any_nan);

/* What a register held at the end of the last run: all of it, if it is an integer one. */
uint64_t probe_found(keel_type type, keel_reg reg);

/* The same of a register that has been loaded with `bits`. It needs a probe to have begun. */
uint64_t in_register(keel_type type, uint64_t bits);

#endif
