/* SPARC's two immediates, their inverses, and its loads. */
#include "values.h"

#include <keel/bits.h>
#include <keel/imm_sparc.h>

#include <criterion/criterion.h>

#include <inttypes.h>

enum {
    SLL = 0x25,
    SRL,
    SRA,
};

static uint64_t operate(uint32_t op3, uint64_t a, uint64_t b)
{
    const uint64_t results[] = {a + b, a & b, a | b, a ^ b, a - b, a & ~b, a | ~b, ~(a ^ b)};
    if (op3 < KEEL_COUNT(results))
        return results[op3];
    cr_assert(op3 >= SLL && op3 <= SRA, "op3 %x has no place in a load", op3);
    b &= 63;
    return op3 == SLL ? a << b : op3 == SRL ? a >> b : (uint64_t)((int64_t)a >> b);
}

/* Runs the load on a model, and returns how many instructions it has. */
static uint32_t check_load(uint64_t value, uint32_t width, uint32_t rd, uint32_t spare)
{
    uint32_t words[KEEL_SPARC_MAX_LOAD];
    uint64_t regs[32];
    const uint32_t count = keel_sparc_load_imm(value, width, rd, spare, words);
    memset(regs, 0xa5, sizeof regs);
    regs[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t word = words[i];
        const uint32_t to = field(word, 25, 5);
        const uint64_t simm13 = (uint64_t)field(word, 0, 12) - (word & 0x1000);
        cr_assert(to && (to == rd || to == spare));
        if ((word & 0xc1c00000) == 0x01000000) {
            regs[to] = field(word, 0, 22) << 10;
            continue;
        }
        cr_assert_eq(word >> 30, 2);
        cr_assert(field(word, 19, 6) < SLL || (width == 64 && field(word, 12, 1)));
        regs[to] = operate(field(word, 19, 6), regs[field(word, 14, 5)],
                           field(word, 13, 1) ? simm13 : regs[field(word, 0, 14)]);
    }
    cr_assert_eq((regs[rd] ^ value) & low_bits(width), 0, "%" PRIx64, value);
    return count;
}

Test(sparc, a_simm13_is_from_minus_4096_to_4095_within_its_width)
{
    uint32_t simm13 = 0;
    for (int64_t value = -5000; value < 5000; value++) {
        const bool fits = value >= -4096 && value < 4096;
        cr_assert_eq(keel_sparc_simm13((uint32_t)value, 64, &simm13), fits && value >= 0);
        cr_assert_eq(keel_sparc_simm13((uint32_t)value, 32, &simm13), fits);
        cr_assert_eq(keel_sparc_simm13((uint64_t)value, 64, &simm13), fits);
        cr_assert(!fits || simm13 == ((uint64_t)value & 0x1fff));
    }
}

Test(sparc, an_imm22_is_bits_10_to_31)
{
    for (uint32_t bit = 0; bit < 64; bit++) {
        uint32_t imm22 = 0;
        cr_assert_eq(keel_sparc_imm22(KEEL_BIT(bit), 64, &imm22), bit >= 10 && bit < 32);
        cr_assert_eq(keel_sparc_imm22(KEEL_BIT(bit), 32, &imm22), bit >= 10);
        cr_assert_eq(imm22, (uint32_t)KEEL_BIT(bit) >> 10);
    }
}

Test(sparc, an_inverse_gives_the_same_result)
{
    rng r = {9};
    for (uint32_t i = 0; i < 800; i++) {
        const uint64_t a = random_bits(&r);
        const uint64_t b = wide_sample(&r);
        keel_sparc_op op = i % 8;
        uint64_t inverse = b;
        keel_sparc_invert(&op, &inverse);
        cr_assert_neq(op, i % 8);
        cr_assert_eq(operate(op, a, inverse), operate(i % 8, a, b));
    }
}

Test(sparc, a_load_gives_its_value_within_the_stated_length)
{
    rng r = {10};
    uint32_t lengths = 0;
    for (int i = 0; i < 5000; i++) {
        const uint64_t value = one_in(&r, 2) ? wide_sample(&r) : random_bits(&r) >> below(&r, 64);
        const uint32_t rd = 1 + below(&r, 31);
        const uint32_t alone = check_load(value, 64, rd, 0);
        const uint32_t helped = check_load(value, 64, rd, rd % 31 + 1);
        cr_assert(helped <= 6 && helped <= alone && alone <= KEEL_SPARC_MAX_LOAD);
        cr_assert_leq(check_load(value, 32, rd, 0), 2);
        lengths |= 1U << alone;
    }
    cr_assert_eq(lengths, 0x1fe, "the samples miss a length");
}

Test(sparc, what_one_or_two_instructions_can_load_takes_no_more)
{
    static const uint8_t seconds[] = {KEEL_SPARC_OR, KEEL_SPARC_XOR, SLL, SRL, SRA};
    rng r = {11};
    for (int i = 0; i < 20000; i++) {
        const uint64_t simm13s[] = {(uint64_t)below(&r, 8192) - 4096,
                                    (uint64_t)below(&r, 8192) - 4096};
        const uint64_t first = one_in(&r, 2) ? simm13s[0] : random_bits(&r) & 0xfffffc00;
        const uint64_t value = operate(ONE_OF(&r, seconds), first, simm13s[1]);
        cr_assert_eq(check_load(first, 64, 1, 0), 1, "%" PRIx64, first);
        cr_assert_leq(check_load(value, 64, 1, 0), 2, "%" PRIx64, value);
    }
}
