/* Constants to and from text. */
#include "../fuzz/random.h"

#include <criterion/criterion.h>
#include <keel/text.h>

static keel_status read_literal(const char *text, keel_type type, uint32_t word_size,
                                uint64_t *bits, keel_error *error)
{
    return keel_literal_read(text, strlen(text), type, word_size, bits, error);
}

Test(literal, each_spelling_gives_its_bits)
{
    static const struct {
        const char *text;
        keel_type type;
        uint64_t bits;
    } cases[] = {
        {"-1", KEEL_I32, 0xffffffff},
        {"4294967295", KEEL_I32, 0xffffffff},
        {"-0x80000000", KEEL_I32, 0x80000000},
        {"010", KEEL_I32, 10},
        {"0XaB", KEEL_I64, 0xab},
        {"-9223372036854775808", KEEL_I64, 0x8000000000000000},
        {"18446744073709551615", KEEL_I64, UINT64_MAX},
        {"-2", KEEL_PTR, 0xfffffffe},
        {"1", KEEL_F32, 0x3f800000},
        {"-0", KEEL_F32, 0x80000000},
        {"0x1p-149", KEEL_F32, 1},
        {"1.00000005960464477539062500000001", KEEL_F32, 0x3f800001},
        {"-inf", KEEL_F32, 0xff800000},
        {"nan", KEEL_F32, 0x7fc00000},
        {"-nan(0x1)", KEEL_F32, 0xff800001},
        {"2.5E+1", KEEL_F64, 0x4039000000000000},
        {"0x1.8p1", KEEL_F64, 0x4008000000000000},
        {"nan(0xfffffffffffff)", KEEL_F64, INT64_MAX},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        uint64_t bits = 0;
        keel_error error;
        cr_assert_eq(read_literal(cases[i].text, cases[i].type, 4, &bits, &error), KEEL_OK, "%s",
                     error.message);
        cr_expect_eq(bits, cases[i].bits, "%s", cases[i].text);
    }
}

Test(literal, a_bad_one_is_refused_with_the_reason)
{
    static const struct {
        const char *text;
        keel_type type;
        const char *message;
    } cases[] = {
        {"4294967296", KEEL_I32, "4294967296 does not fit in i32"},
        {"-2147483649", KEEL_I32, "does not fit"},
        {"0x100000000", KEEL_PTR, "does not fit in ptr"},
        {"18446744073709551616", KEEL_I64, "does not fit"},
        {"1.5", KEEL_I32, "'1.5' is not a constant of type i32"},
        {"", KEEL_I32, "is not a constant"},
        {"-", KEEL_F32, "is not a constant"},
        {"0x", KEEL_I64, "is not a constant"},
        {" 1", KEEL_F64, "is not a constant"},
        {"1,5", KEEL_F64, "is not a constant"},
        {"infinity", KEEL_F64, "is not a constant"},
        {"nan()", KEEL_F64, "is not a constant"},
        {"1e39", KEEL_F32, "does not fit in f32"},
        {"nan(0)", KEEL_F32, "does not fit"},
        {"nan(0x800000)", KEEL_F32, "does not fit"},
        {"0x3f800000", KEEL_F32, "write 0x3f800000p0, or use bitcast"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        uint64_t bits = 0;
        keel_error error;
        cr_assert_eq(read_literal(cases[i].text, cases[i].type, 4, &bits, &error), KEEL_MALFORMED,
                     "%s", cases[i].text);
        cr_expect_not_null(strstr(error.message, cases[i].message), "%s", error.message);
    }
}

Test(literal, the_longest_is_read_and_one_more_is_past_the_limit)
{
    char text[KEEL_MAX_LITERAL_LENGTH + 1];
    memset(text, '0', sizeof text);
    text[KEEL_MAX_LITERAL_LENGTH - 1] = '7';
    uint64_t bits = 0;
    cr_assert_eq(keel_literal_read(text, sizeof text - 1, KEEL_I32, 8, &bits, NULL), KEEL_OK);
    cr_assert_eq(bits, 7);
    cr_assert_eq(keel_literal_read(text, sizeof text, KEEL_I32, 8, &bits, NULL), KEEL_LIMIT);
}

Test(literal, floats_are_written_with_few_digits)
{
    cr_expect_str_eq(keel_literal_of(KEEL_F32, 8, 0x3dcccccd).text, "0.1");
    cr_expect_str_eq(keel_literal_of(KEEL_F64, 8, 0x8000000000000000).text, "-0.0");
    cr_expect_str_eq(keel_literal_of(KEEL_F64, 8, 0x3fd3333333333334).text, "0.30000000000000004");
}

Test(literal, any_bits_are_written_so_that_they_read_back)
{
    rng r = {1};
    for (int i = 0; i < 30000; i++) {
        keel_type type = (keel_type)(KEEL_I32 + i % (KEEL_TYPE_COUNT - KEEL_I32));
        uint32_t width = 8 * keel_type_size(type, 8);
        /* A run of equal bits at the top reaches the NaNs and the subnormals. */
        int64_t pattern = (int64_t)random_bits(&r);
        uint64_t bits = (uint64_t)(pattern >> below(&r, 16)) >> (64 - width);
        keel_literal literal = keel_literal_of(type, 8, bits);
        uint64_t again = 0;
        if (read_literal(literal.text, type, 8, &again, NULL) != KEEL_OK || again != bits)
            cr_assert_fail("%s as %s", literal.text, keel_type_name(type));
    }
}
