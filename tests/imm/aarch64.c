/* AArch64's arithmetic and bitmask immediates, and its loads. */
#include "values.h"

#include <keel/bits.h>
#include <keel/imm_aarch64.h>

#include <criterion/criterion.h>

#include <inttypes.h>

enum {
    FIELDS = 1 << 13,
    NARROW_MASKS = 1302,
    WIDE_MASKS = 5334
};

/* Those of 32 bits, then those of 64. */
static uint64_t masks[NARROW_MASKS + WIDE_MASKS];

static void list_masks(void)
{
    size_t count = 0;
    for (uint32_t width = 32; width <= 64; width += 32)
        for (uint32_t fields = 0; fields < FIELDS; fields++)
            if (bitmask_value(fields, width))
                masks[count++] = bitmask_value(fields, width);
}

static uint32_t differing_halves(uint64_t a, uint64_t b)
{
    uint32_t count = 0;
    for (uint32_t shift = 0; shift < 64; shift += 16)
        count += (uint16_t)((a ^ b) >> shift) != 0;
    return count;
}

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* Tries every first instruction; each halfword that it gets wrong takes a movk. */
static uint32_t fewest_instructions(uint64_t value)
{
    uint32_t wrong = 4;
    for (size_t i = 0; i < KEEL_COUNT(masks); i++)
        wrong = smaller(wrong, differing_halves(value, masks[i]));
    for (uint32_t width = 32; width <= 64; width += 32)
        for (uint32_t shift = 0; shift < width; shift += 16) {
            uint64_t half = UINT64_C(0xffff) << shift;
            wrong = smaller(wrong, differing_halves(value, value & half));
            wrong = smaller(wrong, differing_halves(value, (value | ~half) & low_bits(width)));
        }
    return 1 + wrong;
}

static uint64_t evaluate(const uint32_t *words, uint32_t count, uint32_t rd)
{
    uint64_t reg = UINT64_C(0xdeadbeefdeadbeef);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t width = field(words[i], 31, 1) ? 64 : 32;
        uint32_t opcode = field(words[i], 23, 8);
        uint32_t shift = 16 * field(words[i], 21, 2);
        uint64_t half = (uint64_t)field(words[i], 5, 16) << shift;
        cr_assert_eq(field(words[i], 0, 5), rd);
        if (opcode == 0x64 && field(words[i], 5, 5) == 31)
            reg = bitmask_value(field(words[i], 10, 13), width);
        else if (opcode == 0x25 && shift < width)
            reg = ~half;
        else if (opcode == 0xa5 && shift < width)
            reg = half;
        else if (opcode == 0xe5 && shift < width)
            reg = (reg & ~(UINT64_C(0xffff) << shift)) | half;
        else
            cr_assert_fail("%08x has no place in a load", words[i]);
        reg &= low_bits(width);
    }
    return reg;
}

Test(aarch64, add_takes_12_bits_in_either_of_two_places)
{
    uint32_t values = 0;
    uint32_t fields = 0;
    for (uint32_t value = 0; value < 1 << 25; value += value < 1 << 14 ? 1 : 1 << 11) {
        if (!keel_aarch64_add_imm(value, &fields))
            continue;
        cr_assert_eq(fields, value < 1 << 12 ? value : 1 << 12 | value >> 12);
        values++;
    }
    cr_assert_eq(values, 8191);
    cr_assert_not(keel_aarch64_add_imm(KEEL_BIT(32), &fields));
}

Test(aarch64, add_turns_into_sub_within_its_width)
{
    uint32_t fields = 0;
    bool inverse = true;
    cr_assert(keel_aarch64_add_or_sub_imm(KEEL_BIT(32), 32, &fields, &inverse));
    cr_assert(fields == 0 && !inverse);
    cr_assert(keel_aarch64_add_or_sub_imm(0xfffffffb, 32, &fields, &inverse));
    cr_assert(fields == 5 && inverse);
    cr_assert(keel_aarch64_add_or_sub_imm((uint64_t)-0x5000, 64, &fields, &inverse));
    cr_assert(fields == 0x1005 && inverse);
    cr_assert_not(keel_aarch64_add_or_sub_imm(0xfffffffb, 64, &fields, &inverse));
}

Test(aarch64, all_5334_and_1302_bitmasks_have_their_own_fields)
{
    for (uint32_t width = 32; width <= 64; width += 32) {
        uint32_t values = 0;
        for (uint32_t fields = 0; fields < FIELDS; fields++) {
            uint64_t value = bitmask_value(fields, width);
            uint32_t chosen = 0;
            if (!value)
                continue;
            cr_assert(keel_aarch64_bitmask(value | ~low_bits(width), width, &chosen));
            cr_assert_eq(chosen, fields);
            values++;
        }
        cr_assert_eq(values, width == 32 ? NARROW_MASKS : WIDE_MASKS);
    }
}

Test(aarch64, nothing_else_is_a_bitmask)
{
    rng r = {3};
    for (int i = 0; i < 200000; i++) {
        uint32_t width = one_in(&r, 2) ? 32 : 64;
        uint64_t value = wide_sample(&r);
        uint32_t fields = 0;
        if (one_in(&r, 2))
            value ^= KEEL_BIT(below(&r, width));
        if (!keel_aarch64_bitmask(value, width, &fields))
            continue;
        cr_assert_neq(bitmask_value(fields, width), 0, "%" PRIx64, value);
        cr_assert_eq(bitmask_value(fields, width), value & low_bits(width), "%" PRIx64, value);
    }
}

Test(aarch64, a_load_gives_its_value_in_the_fewest_instructions)
{
    rng r = {4};
    uint32_t lengths = 0;
    list_masks();
    for (int i = 0; i < 4000; i++) {
        uint32_t width = one_in(&r, 8) ? 32 : 64;
        uint64_t value = wide_sample(&r);
        uint32_t rd = below(&r, 31);
        uint32_t words[KEEL_AARCH64_MAX_LOAD];
        uint32_t count = keel_aarch64_load_imm(value, width, rd, words);
        value &= low_bits(width);
        cr_assert_eq(count, fewest_instructions(value), "%" PRIx64, value);
        cr_assert_eq(evaluate(words, count, rd), value, "%" PRIx64, value);
        lengths |= 1U << count;
    }
    cr_assert_eq(lengths, 0x1e, "the samples miss a length");
}
