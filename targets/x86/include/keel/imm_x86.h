/*
 * The immediates of i386 and x86-64: which values fit, in how many bytes, and the shortest load.
 *
 * `width` is 32 or 64; with 32 only the low half of the value counts. For i386 it is 32.
 *
 * None of these keeps state or allocates, so all are thread-safe.
 */
#ifndef KEEL_IMM_X86_H
#define KEEL_IMM_X86_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_X86_MAX_LOAD = 10
};

typedef enum keel_x86_load {
    KEEL_X86_XOR,        /* xor r32, r32, which changes the flags */
    KEEL_X86_MOV_32,     /* mov r32, imm32, which clears the high half */
    KEEL_X86_MOV_SIGNED, /* mov r64, imm32, which extends the sign */
    KEEL_X86_MOV_64,     /* mov r64, imm64 */
} keel_x86_load;

/* The bytes that `value` takes as the operand of add, cmp and the like: 1, 4, or 0 if it does not
 * fit. The encoding is that many of its low bytes, little-endian. */
KEEL_INLINE uint32_t keel_x86_imm_size(uint64_t value, uint32_t width)
{
    int64_t extended = width == 32 ? (int32_t)value : (int64_t)value;
    if (extended == (int8_t)extended)
        return 1;
    return extended == (int32_t)extended ? 4 : 0;
}

/* Also tries the negated value, which turns add into sub and back: 128 takes four bytes, and -128
 * one. The inverse leaves the opposite carry. */
KEEL_INLINE uint32_t keel_x86_add_or_sub_size(uint64_t value, uint32_t width, bool *inverse)
{
    uint32_t direct = keel_x86_imm_size(value, width);
    uint32_t negated = keel_x86_imm_size(0 - value, width);
    *inverse = negated != 0 && (direct == 0 || negated < direct);
    return *inverse ? negated : direct;
}

/* The one instruction that loads `value` in the fewest bytes, whatever the register held. */
KEEL_INLINE keel_x86_load keel_x86_choose_load(uint64_t value, uint32_t width, bool keep_flags)
{
    if (width == 32 || value == (uint32_t)value)
        return keep_flags || (uint32_t)value != 0 ? KEEL_X86_MOV_32 : KEEL_X86_XOR;
    return (int64_t)value == (int32_t)value ? KEEL_X86_MOV_SIGNED : KEEL_X86_MOV_64;
}

/* Writes that instruction for register `rd`, from 0 to 15 (to 7 on i386), and returns its size. */
KEEL_API uint32_t keel_x86_load_imm(uint64_t value, uint32_t width, bool keep_flags, uint32_t rd,
                                    uint8_t bytes[KEEL_X86_MAX_LOAD]);

KEEL_END_DECLS

#endif
