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

/* rot:imm8 for a value that lies in the byte from the even bit `start` up. */
KEEL_INLINE uint32_t byte_from(uint32_t value, uint32_t start)
{
    return (32 - start) / 2 << 8 | rotate_right(value, start);
}

/* rot:imm8 for a value that fits without wrapping around. The higher the byte starts, the smaller
 * the rotation, and the smallest is canonical. */
KEEL_INLINE uint32_t rotated(uint32_t value)
{
    return value <= 0xff ? value : byte_from(value, lowest_pair(value));
}

/* The same for any value. False if no rotation will do. */
KEEL_INLINE bool rotated_imm(uint32_t value, uint32_t *rot_imm8)
{
    if (value <= 0xff || value >> lowest_pair(value) <= 0xff) {
        *rot_imm8 = rotated(value);
        return true;
    }
    /* A byte that wraps around, as in 0xf000000f, has at most six bits at either end. */
    if (value & 0x03ffffc0)
        return false;
    const uint32_t start = lowest_pair(value & ~0x3fU);
    if (rotate_right(value, start) > 0xff)
        return false;
    *rot_imm8 = byte_from(value, start);
    return true;
}

/* The value of an instruction's operand. */
KEEL_INLINE uint32_t unrotated(uint32_t instruction)
{
    return rotate_right(instruction & 0xff, instruction >> 7 & 0x1e);
}

#endif
