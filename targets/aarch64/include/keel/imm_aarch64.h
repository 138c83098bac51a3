/*
 * AArch64's immediates: which values fit, their fields, and the shortest way to load the rest.
 *
 * `width` is 32 or 64; with 32 only the low half of the value counts. A function that returns
 * false leaves its results alone.
 *
 * None of these keeps state or allocates, so all are thread-safe.
 */
#ifndef KEEL_IMM_AARCH64_H
#define KEEL_IMM_AARCH64_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_AARCH64_MAX_LOAD = 4
};

/* The operand of add, sub, cmp and cmn: 12 bits, shifted left by 12 only where they must be. */
KEEL_INLINE bool keel_aarch64_add_imm(uint64_t value, uint32_t *sh_imm12)
{
    if (value <= 0xfff) {
        *sh_imm12 = (uint32_t)value;
        return true;
    }
    if (value & ~UINT64_C(0xfff000))
        return false;
    *sh_imm12 = (uint32_t)(1U << 12 | value >> 12);
    return true;
}

/* Also tries the negated value, which turns add into sub and cmp into cmn, and back. */
KEEL_INLINE bool keel_aarch64_add_or_sub_imm(uint64_t value, uint32_t width, uint32_t *sh_imm12,
                                             bool *inverse)
{
    uint64_t mask = UINT64_MAX >> (64 - width);
    bool direct = keel_aarch64_add_imm(value & mask, sh_imm12);
    if (!direct && !keel_aarch64_add_imm((0 - value) & mask, sh_imm12))
        return false;
    *inverse = !direct;
    return true;
}

/*
 * The operand of and, orr, eor and tst: a rotated run of ones, repeated. The complement of a
 * bitmask is a bitmask, so there is no inverse to try.
 */
KEEL_API bool keel_aarch64_bitmask(uint64_t value, uint32_t width, uint32_t *n_immr_imms);

/* The operand of fmov, given the bits of a float or double. Zero does not fit. */
KEEL_API bool keel_aarch64_float_imm(uint64_t bits, uint32_t width, uint32_t *imm8);

/*
 * Writes the shortest sequence of one movz, movn or orr and then movk that loads `value` into
 * register `rd`, from 0 to 30, and returns its length. The flags are kept.
 */
KEEL_API uint32_t keel_aarch64_load_imm(uint64_t value, uint32_t width, uint32_t rd,
                                        uint32_t words[KEEL_AARCH64_MAX_LOAD]);

KEEL_END_DECLS

#endif
