/* Routines: expansions that are too long to go in line. An object has one copy of each that it
 * calls. They are declared last, so that the program's symbols keep their numbers. */
#ifndef KEEL_LOWER_ROUTINES_H
#define KEEL_LOWER_ROUTINES_H

#include "ir/function.h"

/* The raw divisions of i64s, in the order of the operations, and then two on f64s. A routine may
 * call those after it. */
typedef enum keel_routine {
    KEEL_ROUTINE_SDIV,
    KEEL_ROUTINE_UDIV,
    KEEL_ROUTINE_SREM,
    KEEL_ROUTINE_UREM,
    KEEL_ROUTINE_FDIV,
    KEEL_ROUTINE_SQRT,
    KEEL_ROUTINE_COUNT
} keel_routine;

/* What stands for a routine until it is declared. */
KEEL_INLINE keel_symbol keel_routine_placeholder(keel_routine routine)
{
    return (keel_symbol){KEEL_FIRST_PLACEHOLDER + routine};
}

const char *keel_routine_name(keel_routine routine);
keel_sig keel_routine_sig(keel_compiler *compiler, keel_routine routine);

keel_value keel_call_routine(keel_fn *fn, keel_routine routine, keel_value a, keel_value b);

/* The body of `fn`, which has been begun. */
void keel_build_routine(keel_fn *fn, keel_routine routine);

/* In routines_float.c, for keel_build_routine. */
void keel_build_float_division(keel_fn *fn);
void keel_build_square_root(keel_fn *fn);

#endif
