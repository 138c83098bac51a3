/* ARM's rotated immediates, inverse operations and loads. */
#include "values.h"

#include <keel/imm_arm.h>

#include <criterion/criterion.h>

enum {
    FIELDS = 1 << 12,
    SAMPLES = 20000
};

static bool fits(uint32_t value)
{
    uint32_t fields = 0;
    return keel_arm_rotated_imm(value, &fields);
}

/* The fewest rotated bytes that hold every bit of `value`, from all choices of up to three. */
static uint32_t fewest_bytes(uint32_t value)
{
    uint32_t bytes[16];
    for (uint32_t rot = 0; rot < 16; rot++)
        bytes[rot] = rotated_value(rot << 8 | 0xff);
    uint32_t fewest = 4;
    for (uint32_t a = 0; a < 16; a++)
        for (uint32_t b = a; b < 16; b++)
            for (uint32_t c = b; c < 16; c++) {
                uint32_t count = 1U + (a != b) + (b != c);
                if (count < fewest && !(value & ~(bytes[a] | bytes[b] | bytes[c])))
                    fewest = count;
            }
    return fewest;
}

static uint32_t evaluate(const uint32_t *words, uint32_t count, uint32_t rd, bool has_movw)
{
    uint32_t reg = 0xdeadbeef;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rotated = rotated_value(words[i]);
        uint32_t rn = field(words[i], 16, 4);
        uint32_t half = rn << 12 | field(words[i], 0, 12);
        uint32_t opcode = words[i] >> 20;
        cr_assert_eq(field(words[i], 12, 4), rd);
        if (opcode == 0xe3a && rn == 0)
            reg = rotated;
        else if (opcode == 0xe3e && rn == 0)
            reg = ~rotated;
        else if (opcode == 0xe38 && rn == rd)
            reg |= rotated;
        else if (opcode == 0xe3c && rn == rd)
            reg &= ~rotated;
        else if (opcode == 0xe30 && has_movw)
            reg = half;
        else if (opcode == 0xe34 && has_movw)
            reg = half << 16 | (reg & 0xffff);
        else
            cr_assert_fail("%08x has no place in a load", words[i]);
    }
    return reg;
}

Test(arm, exactly_3073_values_fit_each_with_its_smallest_rotation)
{
    uint32_t values = 0;
    for (uint32_t fields = 0; fields < FIELDS; fields++) {
        uint32_t chosen = 0;
        cr_assert(keel_arm_rotated_imm(rotated_value(fields), &chosen));
        cr_assert_eq(rotated_value(chosen), rotated_value(fields));
        cr_assert_leq(chosen, fields);
        values += chosen == fields;
    }
    cr_assert_eq(values, 3073);
}

Test(arm, exactly_192_values_fit_from_0x4000_to_0xffff)
{
    uint32_t values = 0;
    for (uint32_t value = 0x4000; value <= 0xffff; value++)
        values += fits(value);
    cr_assert_eq(values, 192);
}

Test(arm, a_byte_may_wrap_around_but_not_start_at_an_odd_bit)
{
    cr_assert(fits(0x10000005));
    cr_assert_not(fits(0x1fe));
}

Test(arm, nothing_beyond_one_byte_fits)
{
    rng r = {1};
    for (int i = 0; i < SAMPLES; i++) {
        uint32_t value = rotated_value(below(&r, FIELDS));
        value ^= 1U << below(&r, 32);
        cr_assert_eq(fits(value), fewest_bytes(value) == 1, "%08x", value);
    }
}

Test(arm, the_inverse_is_taken_only_where_it_alone_fits)
{
    static const struct {
        keel_arm_op ops[2];
        uint32_t inverse_of_5;
    } pairs[] = {
        {{KEEL_ARM_MOV, KEEL_ARM_MVN}, ~5U}, {{KEEL_ARM_AND, KEEL_ARM_BIC}, ~5U},
        {{KEEL_ARM_ADC, KEEL_ARM_SBC}, ~5U}, {{KEEL_ARM_ADD, KEEL_ARM_SUB}, -5U},
        {{KEEL_ARM_CMP, KEEL_ARM_CMN}, -5U},
    };
    for (size_t i = 0; i < 2 * KEEL_COUNT(pairs); i++) {
        const keel_arm_op *ops = pairs[i / 2].ops;
        keel_arm_op op = ops[i % 2];
        uint32_t fields = 0;
        cr_assert(keel_arm_alu_imm(0x80000000, &op, &fields));
        cr_assert_not(keel_arm_alu_imm(0x12345, &op, &fields));
        cr_assert_eq(op, ops[i % 2]);
        cr_assert(keel_arm_alu_imm(pairs[i / 2].inverse_of_5, &op, &fields));
        cr_assert_eq(op, ops[1 - i % 2]);
        cr_assert_eq(fields, 5);
    }
}

Test(arm, some_operations_have_no_inverse)
{
    keel_arm_op ops[] = {KEEL_ARM_EOR, KEEL_ARM_RSB, KEEL_ARM_RSC,
                         KEEL_ARM_TST, KEEL_ARM_TEQ, KEEL_ARM_ORR};
    uint32_t fields = 0;
    for (size_t i = 0; i < KEEL_COUNT(ops); i++)
        cr_assert_not(keel_arm_alu_imm(~5U, &ops[i], &fields));
}

Test(arm, a_load_gives_its_value_in_the_fewest_instructions)
{
    rng r = {2};
    uint32_t lengths = 0;
    for (int i = 0; i < SAMPLES; i++) {
        uint32_t value = arm_sample(&r);
        uint32_t rd = below(&r, 15);
        bool has_movw = one_in(&r, 4);
        uint32_t ones = fewest_bytes(value);
        uint32_t zeros = fewest_bytes(~value);
        uint32_t fewest = ones < zeros ? ones : zeros;
        if (has_movw && fewest > 1)
            fewest = value > 0xffff ? 2 : 1;

        uint32_t words[KEEL_ARM_MAX_LOAD];
        uint32_t count = keel_arm_load_imm(value, has_movw, rd, words);
        cr_assert_eq(count, fewest, "%08x", value);
        cr_assert_eq(evaluate(words, count, rd, has_movw), value, "%08x", value);
        lengths |= 1U << count;
    }
    cr_assert_eq(lengths, 0x1e, "the samples miss a length");
}
