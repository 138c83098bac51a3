/* Constants: the three ways to load a word, patchable or not, and floats. */
#include "dialect.h"

#include "fuzz/random.h"

/* Ends the function, so that its pool follows two instructions. */
static void expect_pool(const char *load, const char *entry)
{
    keel_asm_ret(as);
    expect("%s; bx lr; %s", load, entry);
}

/* clang-format off */
#define POOLED NULL

static const struct {
    keel_features features;
    keel_word_form form;
    uint32_t value;
    const char *text;
} words[] = {
    {0,    KEEL_WORD_POOL,    0xf000000f, "mov {d},#0xf000000f"},
    {MOVW, KEEL_WORD_HALVES,  0xffffff00, "mvn {d},#0xff"},
    {MOVW, KEEL_WORD_POOL,    0xffff,     "movw {d},#0xffff"},
    {MOVW, KEEL_WORD_BYTES,   0x1234,     "movw {d},#0x1234"},
    {MOVW, KEEL_WORD_HALVES,  0x89abcdef, "movw {d},#0xcdef; movt {d},#0x89ab"},
    {MOVW, KEEL_WORD_HALVES,  0x10001,    "movw {d},#1; movt {d},#1"},
    {0,    KEEL_WORD_BYTES,   0x10001,    "mov {d},#1; orr {d},{d},#0x10000"},
    {MOVW, KEEL_WORD_BYTES,   0xfffefffe, "mvn {d},#1; bic {d},{d},#0x10000"},
    {0,    KEEL_WORD_BYTES,   0x55555555, "mov {d},#0x55; orr {d},{d},#0x5500; "
                                          "orr {d},{d},#0x550000; orr {d},{d},#0x55000000"},
    {MOVW, KEEL_WORD_POOL,    0x89abcdef, POOLED},
    {MOVW, KEEL_WORD_DEFAULT, 0x10001,    POOLED},
    {0,    KEEL_WORD_DEFAULT, 0xffff,     POOLED},
    {0,    KEEL_WORD_HALVES,  0x89abcdef, POOLED},
};
/* clang-format on */

Test(words, a_word_that_fits_no_one_instruction_takes_the_form_asked_for)
{
    for (size_t row = 0; row < KEEL_COUNT(words); row++) {
        start_arm(words[row].features, words[row].form);
        draw(KEEL_I32, KEEL_I32);
        keel_asm_const(as, KEEL_I32, o.d, words[row].value);
        if (words[row].text) {
            expect("%s", words[row].text);
        } else {
            expect_pool("ldr {d},.+8", "");
            expect(".word %u", words[row].value);
        }
        verify();
    }
}

/* GNU as chooses the smallest rotation, as the manual asks. */
Test(words, a_patchable_word_is_four_bytes_or_two_halves_whatever_its_value)
{
    rng seed = {0};
    start_with_all();
    for (uint32_t i = 0; i < 2048; i++) {
        const uint32_t word = i < 1024 ? i % 256 << i / 256 * 8 : (uint32_t)random_bits(&seed);
        draw(KEEL_I32, KEEL_I32);
        port->patchable_word(buffer, o.d, KEEL_WORD_BYTES, word);
        expect("mov {d},#%u; orr {d},{d},#%u; orr {d},{d},#%u; orr {d},{d},#%u", word & 0xff000000,
               word & 0xff0000, word & 0xff00, word & 0xff);
        port->patchable_word(buffer, o.d, KEEL_WORD_HALVES, word);
        expect("movw {d},#%u; movt {d},#%u", word & 0xffff, word >> 16);
    }
    verify();
}

Test(words, patchable_words_in_the_pool_have_an_entry_each)
{
    start_arm(0, KEEL_WORD_DEFAULT);
    port->patchable_word(buffer, 0, KEEL_WORD_POOL, 1);
    port->patchable_word(buffer, 1, KEEL_WORD_HALVES, 1);
    port->patchable_word(buffer, 11, KEEL_WORD_DEFAULT, 1);
    expect_pool("ldr r0,.+16; ldr r1,.+16; ldr r11,.+16", ".word 1; .word 1; .word 1");
    verify();
}

Test(words, every_float_that_vmov_takes_is_one_with_vfpv3, .init = start_with_all)
{
    for (int32_t i = 0; i < 256; i++) {
        /* +-(16 to 31) / 16, times 2^-3 to 2^4. */
        const double value = (i & 128 ? -1 : 1) * (16 + i % 16) * (1 << (i >> 4 & 7)) / 128.0;
        const float single = (float)value;
        draw(KEEL_F32, KEEL_F64);
        keel_asm_const(as, KEEL_F32, o.a, (int64_t)keel_read(&single, 4, KEEL_HOST_ORDER));
        keel_asm_const(as, KEEL_F64, o.d, (int64_t)keel_read(&value, 8, KEEL_HOST_ORDER));
        expect("vmov.f32 {a},#%.7f; vmov.f64 {d},#%.7f", value, value);
    }
    verify();
}

Test(words, any_other_float_is_loaded_from_the_pool)
{
    start_arm(MOVW | IDIV, KEEL_WORD_DEFAULT);
    keel_asm_const(as, KEEL_F64, D0 + 15, 0x3ff0000000000000);
    expect_pool("vldr d15,.+8", ".word 0; .word 0x3ff00000");
    verify();

    start_with_all();
    keel_asm_const(as, KEEL_F32, D0 + 3, 0xbf800001);
    expect_pool("vldr s6,.+8", ".word 0xbf800001");
    verify();
}

/* The entry that comes straight after its load is behind pc. */
Test(words, a_load_reaches_its_entry_at_any_distance)
{
    static const uint32_t gaps[] = {0, 4, 8, 252, 400};
    for (size_t i = 0; i < 2 * KEEL_COUNT(gaps); i++) {
        const keel_type type = i % 2 ? KEEL_F32 : KEEL_I32;
        const uint32_t gap = gaps[i / 2] * (i % 2 ? 1 : 8);
        start_arm(0, KEEL_WORD_POOL);
        draw(type, type);
        keel_asm_const(as, type, o.d, 0x12345678);
        expect("%s {d},.+%u", i % 2 ? "vldr" : "ldr", 4 + gap);
        pad(gap);
        expect(".word 0x12345678");
        verify();
    }
}
