/* Short sequences that load a value. This file links without the code generator. */
#include "encode.h"

#include <keel/imm_riscv64.h>

static uint32_t load_32_bits(int64_t value, uint32_t rd, uint32_t *words)
{
    const int32_t low = keel_riscv64_low_imm(value);
    if (value == low) {
        words[0] = i_type(ADDI, rd, ZERO, low);
        return 1;
    }
    words[0] = r_type(LUI, rd, ZERO, ZERO) | u_imm((uint32_t)value);
    if (low == 0)
        return 1;
    words[1] = i_type(ADDI | IS_NARROW, rd, rd, low);
    return 2;
}

/* Loads all but the low 12 bits without their trailing zeros, then shifts and adds. */
static uint32_t load_from_top(uint64_t value, uint32_t rd, uint32_t *words)
{
    if (keel_fits_signed((int64_t)value, 32))
        return load_32_bits((int64_t)value, rd, words);
    const int32_t low = keel_riscv64_low_imm((int64_t)value);
    const int64_t rest = (int64_t)(value - (uint64_t)low);
    uint32_t shift = keel_lowest_bit((uint64_t)rest);
    if (!keel_riscv64_imm12(rest >> shift) && keel_fits_signed(rest >> shift, 20))
        shift -= 12; /* lui brings these zeros with it */
    uint32_t count = load_from_top((uint64_t)(rest >> shift), rd, words);
    words[count++] = i_type(SLLI, rd, rd, shift);
    if (low != 0)
        words[count++] = i_type(ADDI, rd, rd, low);
    return count;
}

uint32_t keel_riscv64_load_imm(uint64_t value, uint32_t rd, uint32_t *words)
{
    uint32_t least = load_from_top(value, rd, words);
    if (least <= 2)
        return least;

    /* Another value may be so much easier that it pays for an instruction to finish with. */
    const uint32_t trailing = keel_lowest_bit(value);
    const uint32_t leading = (uint32_t)__builtin_clzll(value);
    const struct {
        uint64_t start;
        uint32_t finish;
    } ways[] = {
        {(uint64_t)((int64_t)value >> trailing), i_type(SLLI, rd, rd, trailing)},
        {value << leading, i_type(SRLI, rd, rd, leading)},
        {~(~value << leading), i_type(SRLI, rd, rd, leading)},
        {~value, i_type(XORI, rd, rd, -1)},
    };
    for (size_t i = 0; i < KEEL_COUNT(ways); i++) {
        uint32_t tried[KEEL_RISCV64_MAX_LOAD];
        const uint32_t count = load_from_top(ways[i].start, rd, tried);
        if (count + 1 < least) {
            memcpy(words, tried, count * sizeof *words);
            words[count] = ways[i].finish;
            least = count + 1;
        }
    }
    return least;
}
