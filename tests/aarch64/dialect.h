/* The port's numbers for the registers that the tests name. */
#ifndef KEEL_TESTS_AARCH64_DIALECT_H
#define KEEL_TESTS_AARCH64_DIALECT_H

#include "assembly/expect.h"

enum {
    X17 = 17,
    SP = 31,
    V0 = 32,
};

#endif
