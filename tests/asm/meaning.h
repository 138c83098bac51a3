/* What an operation or a condition should give, according to the IR's interpreter. */
#ifndef KEEL_TESTS_ASM_MEANING_H
#define KEEL_TESTS_ASM_MEANING_H

#include "support.h"

/* Each of these is an interpreted function of two operands, and lasts as long as `heap`. */
keel_addr meaning_of_op(keel_op op, keel_type type);
keel_addr meaning_of_cond(keel_cond cond, keel_type type);

/* False where the IR traps, which is where a raw operation is unspecified. */
bool evaluate(keel_addr meaning, uint64_t a, uint64_t b, uint64_t *value);

#endif
