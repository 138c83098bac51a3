/* MIPS's immediates, and the sequences that load a constant. */
#include "format.h"

bool keel_mips_alu_imm(uint64_t value, uint32_t width, keel_mips_op *op, uint32_t *imm16)
{
    const bool subtracts = *op == KEEL_MIPS_SUBU;
    const keel_mips_op actual = subtracts ? KEEL_MIPS_ADDIU : *op;
    const int64_t operand = extended(subtracts ? 0 - value : value, width);
    if (!fits_imm16((mips_major)actual, operand))
        return false;
    *op = actual;
    *imm16 = (uint16_t)operand;
    return true;
}

bool keel_mips_mask_imm(uint64_t value, uint32_t width, uint32_t *size)
{
    const uint64_t mask = width == 32 ? (uint32_t)value : value;
    if (!mask || (mask & (mask + 1)))
        return false;
    *size = keel_count_bits(mask);
    return true;
}

bool keel_mips_split_imm(uint64_t value, uint32_t width, uint32_t *high, uint32_t *low)
{
    const uint64_t raised = value + 0x8000;
    if (width == 64 && !keel_fits_signed((int64_t)raised, 32))
        return false;
    *high = (uint16_t)(raised >> 16);
    *low = (uint16_t)value;
    return true;
}

/* A value that is a 32-bit one and then one more instruction, or else 0. */
static uint32_t load_and_finish(int64_t start, mips_word last, uint32_t rd, uint32_t *words)
{
    if (!keel_fits_signed(start, 32))
        return 0;
    const uint32_t count = load_int32((int32_t)start, rd, words);
    words[count] = last;
    return count + 1;
}

/* What one instruction makes of a 32-bit value: a shift either way, or a copy of its low half. */
static uint32_t load_from_int32(uint64_t value, uint32_t rd, uint32_t *words)
{
    const uint32_t below = keel_lowest_bit(value);
    const uint32_t above = (uint32_t)__builtin_clzll(value);
    uint32_t count =
        load_and_finish((int64_t)value >> below, shift_type(OP_DSLL, rd, rd, below), rd, words);
    if (!count)
        count = load_and_finish((int64_t) ~(~value << above), shift_type(OP_DSRL, rd, rd, above),
                                rd, words);
    if (!count && value >> 32 == (uint32_t)value)
        count = load_and_finish(extended(value, 32), r_type(OP_DINSU, 31, rd, rd), rd, words);
    return count;
}

/* Each two further instructions bring in 16 bits or more. */
static uint32_t load_int64(int64_t value, uint32_t rd, uint32_t *words)
{
    if (keel_fits_signed(value, 32))
        return load_int32((int32_t)value, rd, words);
    uint32_t count = load_from_int32((uint64_t)value, rd, words);
    if (count)
        return count;
    const uint16_t low = (uint16_t)value;
    const uint32_t zeros = keel_lowest_bit((uint64_t)value);
    count = load_int64(low ? value - low : value >> zeros, rd, words);
    words[count] = low ? i_type(ORI, rd, rd, low) : shift_type(OP_DSLL, rd, rd, zeros);
    return count + 1;
}

uint32_t keel_mips_load_imm(uint64_t value, uint32_t width, uint32_t rd,
                            uint32_t words[KEEL_MIPS_MAX_LOAD])
{
    return load_int64(extended(value, width), rd, words);
}
