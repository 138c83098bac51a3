/* MIPS's operands, masks, split words and loads. */
#include "values.h"

#include <keel/bits.h>
#include <keel/imm_mips.h>

#include <criterion/criterion.h>

#include <inttypes.h>

static uint64_t signed_half(uint32_t imm16)
{
    return (uint64_t)(int16_t)imm16;
}

/* What an instruction of a load makes of its register. */
static uint64_t execute(uint32_t word, uint32_t rd, uint64_t held)
{
    const uint32_t rs = field(word, 21, 5);
    const uint32_t imm16 = field(word, 0, 16);
    const uint32_t count = field(word, 6, 5) + 32 * field(word, 2, 1);
    cr_assert(field(word, 16, 5) == rd && (rs == 0 || rs == rd));
    switch (word >> 26) {
    case KEEL_MIPS_ADDIU:
        cr_assert_eq(rs, 0);
        return signed_half(imm16);
    case KEEL_MIPS_ORI:
        return (rs ? held : 0) | imm16;
    case 15: /* lui */
        return signed_half(imm16) << 16;
    case 31: /* dinsu */
        cr_assert(rs == rd && imm16 == 0xf806);
        return held << 32 | (uint32_t)held;
    default: /* dsll and dsrl */
        cr_assert((word & 0xffe00039) == 0x38 && field(word, 11, 5) == rd);
        return field(word, 1, 1) ? held >> count : held << count;
    }
}

/* Runs the load on a model, and returns how many instructions it has. */
static uint32_t check_load(uint64_t value, uint32_t width, uint32_t rd)
{
    uint32_t words[KEEL_MIPS_MAX_LOAD];
    const uint32_t count = keel_mips_load_imm(value, width, rd, words);
    uint64_t held = 0xa5a5a5a5a5a5a5a5;
    for (uint32_t i = 0; i < count; i++)
        held = execute(words[i], rd, held);
    cr_assert_eq(held, width == 32 ? (uint64_t)(int32_t)value : value, "%" PRIx64, value);
    return count;
}

Test(mips_imm, an_operand_has_16_bits_with_a_sign_unless_the_operation_is_logical)
{
    static const int64_t edges[] = {-32769, -32768, -32767, -1,    0,
                                    32767,  32768,  32769,  65535, 65536};
    for (size_t i = 0; i < KEEL_COUNT(edges); i++) {
        const int64_t value = edges[i];
        uint32_t imm16 = 0;
        for (keel_mips_op op = KEEL_MIPS_ADDIU; op <= KEEL_MIPS_XORI; op++) {
            const int64_t least = op >= KEEL_MIPS_ANDI ? 0 : -32768;
            const bool fits = value >= least && value < least + 65536;
            keel_mips_op same = op;
            cr_assert_eq(keel_mips_alu_imm((uint32_t)value, 64, &same, &imm16), fits && value >= 0);
            cr_assert_eq(keel_mips_alu_imm((uint32_t)value, 32, &same, &imm16), fits);
            cr_assert(same == op && (!fits || imm16 == (uint16_t)value));
        }
        keel_mips_op op = KEEL_MIPS_SUBU;
        const bool fits = keel_mips_alu_imm((uint64_t)value, 64, &op, &imm16);
        cr_assert_eq(fits, value > -32768 && value <= 32768);
        cr_assert(fits ? op == KEEL_MIPS_ADDIU && imm16 == (uint16_t)-value : op == KEEL_MIPS_SUBU);
    }
}

Test(mips_imm, a_mask_is_a_run_of_low_ones)
{
    uint32_t size = 0;
    cr_assert_not(keel_mips_mask_imm(0, 64, &size));
    for (uint32_t ones = 1; ones <= 64; ones++) {
        cr_assert(keel_mips_mask_imm(low_bits(ones), 64, &size) && size == ones);
        cr_assert(keel_mips_mask_imm(low_bits(ones), 32, &size) && size == (ones < 32 ? ones : 32));
        cr_assert_not(keel_mips_mask_imm(low_bits(ones) << 1, 64, &size));
    }
}

Test(mips_imm, the_halves_of_a_split_word_add_up_to_it)
{
    rng r = {12};
    uint32_t high = 0, low = 0;
    for (int i = 0; i < 5000; i++) {
        const int64_t value = (int64_t)random_bits(&r) >> (30 + below(&r, 34));
        cr_assert(keel_mips_split_imm((uint64_t)value, 32, &high, &low));
        const uint64_t sum = (signed_half(high) << 16) + signed_half(low);
        cr_assert_eq((uint32_t)sum, (uint32_t)value);
        cr_assert_eq(keel_mips_split_imm((uint64_t)value, 64, &high, &low), sum == (uint64_t)value);
    }
    cr_assert(keel_mips_split_imm(0x7fff7fff, 64, &high, &low));
    cr_assert_not(keel_mips_split_imm(0x7fff8000, 64, &high, &low));
}

Test(mips_imm, a_load_gives_its_value_within_the_stated_length)
{
    rng r = {13};
    uint32_t lengths = 0;
    for (int i = 0; i < 20000; i++) {
        const uint64_t value = one_in(&r, 2) ? wide_sample(&r) : random_bits(&r) >> below(&r, 64);
        lengths |= 1U << check_load(value, 64, 1 + below(&r, 31));
        cr_assert_leq(check_load(value, 32, 1 + below(&r, 31)), 2);
    }
    cr_assert_eq(lengths, 0x7e, "the samples miss a length");
}

Test(mips_imm, what_one_instruction_can_load_takes_no_more)
{
    for (uint32_t imm16 = 0; imm16 <= 0xffff; imm16 += 15) {
        cr_assert_eq(check_load(imm16, 64, 2), 1);
        cr_assert_eq(check_load(signed_half(imm16), 64, 2), 1);
        cr_assert_eq(check_load(signed_half(imm16) << 16, 64, 2), 1);
    }
}
