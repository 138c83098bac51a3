/* The 12-bit operand of data processing: a byte, rotated right by twice a 4-bit count. */
#ifndef KEEL_ARM_ROTATED_IMM_H
#define KEEL_ARM_ROTATED_IMM_H

#include <keel/bits.h>

KEEL_INLINE uint32_t rotate_right(uint32_t value, uint32_t count)
{
    return value >> (count & 31) | value << ((0 - count) & 31);
}

/* The highest even position from which a byte holds the lowest bit of `value`, which is not 0. */
KEEL_INLINE uint32_t lowest_pair(uint32_t value)
{
    return keel_lowest_bit(value) & ~1U;
}

/* rot:imm8 with the smallest rotation. False if no rotation will do. */
KEEL_INLINE bool rotated_imm(uint32_t value, uint32_t *rot_imm8)
{
    if (value <= 0xff) {
        *rot_imm8 = value;
        return true;
    }
    /* The higher the byte starts, the smaller the rotation. One that wraps around, as in
     * 0xf000000f, leaves at most six bits at the bottom. */
    uint32_t start = lowest_pair(value & ~0x3fU);
    uint32_t imm8 = rotate_right(value, start);
    if (imm8 > 0xff) {
        start = lowest_pair(value);
        imm8 = value >> start;
    }
    if (imm8 > 0xff)
        return false;
    *rot_imm8 = (32 - start) / 2 << 8 | imm8;
    return true;
}

/* The same, for a value that is known to fit. */
KEEL_INLINE uint32_t rotated(uint32_t value)
{
    uint32_t rot_imm8 = 0;
    rotated_imm(value, &rot_imm8);
    return rot_imm8;
}

/* The value of an instruction's operand. */
KEEL_INLINE uint32_t unrotated(uint32_t instruction)
{
    return rotate_right(instruction & 0xff, instruction >> 7 & 0x1e);
}

#endif
