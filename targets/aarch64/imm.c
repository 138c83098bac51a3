/* AArch64's immediates, and the sequences that load a constant. */
#include <keel/imm_aarch64.h>

#include "../arm/float_imm.h"

#include <keel/bits.h>

enum {
    MOVN = 0x12800000,
    MOVZ = 0x52800000,
    MOVK = 0x72800000,
    ORR_ZR = 0x320003e0
};

static uint64_t rotate_right(uint64_t value, uint32_t count)
{
    return value >> (count & 63) | value << ((0 - count) & 63);
}

bool keel_aarch64_bitmask(uint64_t value, uint32_t width, uint32_t *n_immr_imms)
{
    if (width == 32)
        value = value << 32 | (uint32_t)value;
    if (value == 0 || value == UINT64_MAX)
        return false;

    /* With a run of ones turned to the bottom, that run and the zeros on top make one element. */
    uint32_t start = keel_lowest_bit(value & ~rotate_right(value, 63));
    uint64_t turned = rotate_right(value, start);
    uint32_t ones = keel_lowest_bit(~turned);
    uint32_t size = ones + (uint32_t)__builtin_clzll(turned);
    /* A value that repeats at this distance has a period that divides 64, and none is shorter. */
    if (rotate_right(value, size) != value)
        return false;

    uint32_t immr = (0 - start) & (size - 1);
    uint32_t imms = ((0 - 2 * size) | (ones - 1)) & 63;
    *n_immr_imms = (size >> 6) << 12 | immr << 6 | imms;
    return true;
}

bool keel_aarch64_float_imm(uint64_t bits, uint32_t width, uint32_t *imm8)
{
    return vfp_imm8(bits, width, imm8);
}

static uint32_t sf(uint32_t width)
{
    return (width >> 6) << 31;
}

/* Move wide: sf opc 100101 hw imm16 Rd. It takes the halfword of `value` that holds `bit`. */
static uint32_t move_wide(uint32_t opcode, uint32_t width, uint64_t value, uint32_t bit)
{
    uint32_t hw = bit / 16;
    return sf(width) | opcode | hw << 21 | (uint32_t)(value >> 16 * hw & 0xffff) << 5;
}

/* The lowest bit of each halfword that is not zero. */
static uint64_t used_halves(uint64_t value)
{
    const uint64_t low = UINT64_C(0x7fff7fff7fff7fff);
    return ((((value & low) + low) | value) & ~low) >> 15;
}

static uint32_t count_halves(uint64_t value)
{
    return (uint32_t)(used_halves(value) * UINT64_C(0x0001000100010001) >> 48);
}

/* A 32-bit instruction clears the high half, and has forms that a 64-bit one lacks. */
static uint32_t narrowest(uint64_t value)
{
    return value >> 32 ? 64 : 32;
}

/* The one instruction that loads `value` into register 0, or zero if there is none. */
static uint32_t single(uint64_t value)
{
    uint32_t width = narrowest(value);
    uint64_t inverse = ~value & UINT64_MAX >> (64 - width);
    uint32_t fields = 0;
    if (count_halves(value) <= 1)
        return move_wide(MOVZ, width, value, value ? keel_lowest_bit(value) : 0);
    if (count_halves(inverse) <= 1)
        return move_wide(MOVN, width, inverse, inverse ? keel_lowest_bit(inverse) : 0);
    return keel_aarch64_bitmask(value, width, &fields) ? sf(width) | ORR_ZR | fields << 10 : 0;
}

/*
 * Looks for a value that one instruction loads and that differs from `value` only in the halfwords
 * `a` and `b`, given as masks. Few fillings can help: a run of ones may as well end at a halfword's
 * edge, and a pattern that repeats is a copy of the halfword 32 or 16 bits away.
 */
static bool refill(uint64_t value, uint64_t a, uint64_t b, uint64_t *base)
{
    const uint64_t fillings[] = {
        0, a | b, rotate_right(value, 32), a, b, rotate_right(value, 16),
    };
    size_t count = b ? KEEL_COUNT(fillings) : 3;
    for (size_t i = 0; i < count; i++) {
        uint64_t candidate = (value & ~(a | b)) | (fillings[i] & (a | b));
        if (single(candidate)) {
            *base = candidate;
            return true;
        }
    }
    return false;
}

/* What the first instruction loads, so that the fewest halfwords are left to movk. */
static uint64_t best_base(uint64_t value)
{
    const uint64_t half = 0xffff;
    bool inverted = count_halves(~value) < count_halves(value);
    uint64_t rest = inverted ? ~value : value;
    uint32_t length = count_halves(rest);
    uint64_t first = rest & half << keel_lowest_bit(used_halves(rest));
    uint64_t base = inverted ? ~first : first;

    for (uint64_t a = half; a && length > 2; a <<= 16) {
        if (refill(value, a, 0, &base))
            return base;
    }
    for (uint64_t a = half; a && length > 3; a <<= 16) {
        for (uint64_t b = a << 16; b; b <<= 16) {
            if (refill(value, a, b, &base))
                return base;
        }
    }
    return base;
}

uint32_t keel_aarch64_load_imm(uint64_t value, uint32_t width, uint32_t rd,
                               uint32_t words[KEEL_AARCH64_MAX_LOAD])
{
    value &= UINT64_MAX >> (64 - width);
    uint32_t word = value <= 0xffff ? move_wide(MOVZ, 32, value, 0) : single(value);
    if (word) {
        words[0] = word | rd;
        return 1;
    }

    if (narrowest(value) == 32) {
        words[0] = move_wide(MOVZ, 32, value, 0) | rd;
        words[1] = move_wide(MOVK, 32, value, 16) | rd;
        return 2;
    }

    uint64_t base = best_base(value);
    uint32_t count = 0;
    words[count++] = single(base) | rd;
    KEEL_EACH_BIT(bit, used_halves(value ^ base))
        words[count++] = move_wide(MOVK, 64, value, (uint32_t)bit) | rd;
    return count;
}
