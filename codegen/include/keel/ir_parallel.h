/* The builder's parallel values. Ownership, threads and errors are as in keel/ir.h.
 *
 * A value of type KEEL_PAR is 64 lanes of 16 bits on a mesh of 8 by 8, row by row from the
 * north-west. In memory it is an array of uint16_t, at a multiple of KEEL_PAR_BYTES. A constant is
 * the same in every lane. Variables, plain loads and stores, keel_unary, keel_binary, keel_compare,
 * keel_select and Keel's convention all take it.
 *
 * The interpreter has the type. On a target that lacks it, any use is KEEL_UNSUPPORTED. */
#ifndef KEEL_IR_PARALLEL_H
#define KEEL_IR_PARALLEL_H

#include <keel/ir.h>
#include <keel/par_op.h>

KEEL_BEGIN_DECLS

/* Operands that the operation does not have are KEEL_NO_VALUE. */
KEEL_API keel_value keel_par(keel_fn *fn, keel_par_op op, keel_value a, keel_value b, keel_value c);

KEEL_INLINE keel_value keel_par_unary(keel_fn *fn, keel_par_op op, keel_value a)
{
    const keel_value none = {0};
    return keel_par(fn, op, a, none, none);
}

/* Whether the target has parallel values. Thread-safe, and cannot fail. */
KEEL_API bool keel_has_parallel(const keel_target *target);

KEEL_END_DECLS

#endif
