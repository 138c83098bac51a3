/* The 8-bit floating-point immediate, which AArch64 inherits from VFP. */
#ifndef KEEL_ARM_FLOAT_IMM_H
#define KEEL_ARM_FLOAT_IMM_H

#include <keel/bits.h>

/* abcdefgh stands for a, not b, b five or eight times, cdefgh, and then zeros. */
KEEL_INLINE bool vfp_imm8(uint64_t bits, uint32_t width, uint32_t *imm8)
{
    uint32_t copies = width == 64 ? 8 : 5;
    uint32_t zeros = width - copies - 8;
    uint64_t exponent = bits >> (zeros + 6) & (KEEL_BIT(copies + 1) - 1);
    if (bits & (KEEL_BIT(zeros) - 1))
        return false;
    if (exponent != KEEL_BIT(copies) && exponent != KEEL_BIT(copies) - 1)
        return false;
    *imm8 = (uint32_t)((bits >> (width - 8) & 0x80) | (bits >> zeros & 0x7f));
    return true;
}

#endif
