/* A shared library whose functions go wrong unless they are entered with their address in t9, and
 * get gp back as the ABI says. */
#ifndef KEEL_TESTS_MIPS_LIBRARY_H
#define KEEL_TESTS_MIPS_LIBRARY_H

#include <keel/base.h>

enum {
    LIBRARY_DATUM = 1000
};

typedef uintptr_t word_function(uintptr_t first, uintptr_t second);

/* Each adds LIBRARY_DATUM, which it finds through gp: to the sum, or to what `f` returns. */
KEEL_API word_function library_sum;
KEEL_API uintptr_t library_apply(word_function *f, uintptr_t first, uintptr_t second);

#endif
