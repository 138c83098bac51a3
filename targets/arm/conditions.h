/* The condition codes, which AArch64 inherits. */
#ifndef KEEL_ARM_CONDITIONS_H
#define KEEL_ARM_CONDITIONS_H

#include <keel/port_parts.h>

/* clang-format off */
/* Flipping the low bit negates a condition. */
typedef enum arm_cond {
    COND_EQ, COND_NE, COND_HS, COND_LO, COND_MI, COND_PL, COND_VS, COND_VC,
    COND_HI, COND_LS, COND_GE, COND_LT, COND_GT, COND_LE, COND_ALWAYS,
} arm_cond;

/* What holds after cmp, tst or a comparison of floats when the test does. A NaN sets C and V. */
KEEL_INLINE arm_cond cond_of(keel_test test)
{
    static const uint8_t conds[KEEL_COND_COUNT][2] = {
        /*                 integers floats */
        [KEEL_EQ] =       {COND_EQ, COND_EQ}, [KEEL_NE] =       {COND_NE, COND_NE},
        [KEEL_LT] =       {COND_LT, COND_MI}, [KEEL_GE] =       {COND_GE, COND_GE},
        [KEEL_GT] =       {COND_GT, COND_GT}, [KEEL_LE] =       {COND_LE, COND_LS},
        [KEEL_ULT] =      {COND_LO, COND_LT}, [KEEL_UGE] =      {COND_HS, COND_PL},
        [KEEL_UGT] =      {COND_HI, COND_HI}, [KEEL_ULE] =      {COND_LS, COND_LE},
        [KEEL_NO_BITS] =  {COND_EQ},          [KEEL_ANY_BITS] = {COND_NE},
    };
    return conds[test.cond][keel_type_is_float(test.type)];
}
/* clang-format on */

#endif
