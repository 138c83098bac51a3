/* What the operations on parallel values mean. */
#ifndef KEEL_IR_INTERP_PARALLEL_H
#define KEEL_IR_INTERP_PARALLEL_H

#include <keel/par_op.h>

/* Each pointer is to the first cell of a value, and any may coincide. */
void keel_interp_parallel(keel_par_op op, uint64_t *out, const uint64_t *a, const uint64_t *b,
                          const uint64_t *c);

#endif
