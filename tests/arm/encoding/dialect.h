/* The port's numbers for the registers and features that the tests name. */
#ifndef KEEL_TESTS_ARM_DIALECT_H
#define KEEL_TESTS_ARM_DIALECT_H

#include "assembly/expect.h"

enum {
    IP = 12,
    SP = 13,
    D0 = 16,
    S1 = 32, /* and then s3, s5 and so on */
};

enum {
    MOVW = 1,
    IDIV = 2,
    VFPV3 = 4,
    ALL_FEATURES = 7,
};

/* Has the assembler refuse whatever needs a feature besides these. */
void start_arm(keel_features features, keel_word_form word_form);

void start_with_all(void);

#endif
