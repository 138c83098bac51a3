/* The three forms of a word: each loads its value, and is read back and patched. */
#include "asm/support.h"
#include "fuzz/random.h"

#include <keel/patch.h>

enum {
    R0 = 0,
    MOVW = 1,
    VALUES = 600,
};

/* Each byte alone, the ends of the range, and then any. */
static uint32_t sample(uint32_t index)
{
    static const uint32_t bytes[] = {0, 1, 3, 4, 0x10, 0x40, 0x80, 0xc0, 0xfc, 0xff};
    const uint32_t lone = bytes[index % KEEL_COUNT(bytes)] << index / KEEL_COUNT(bytes) % 4 * 8;
    if (index < 8 * KEEL_COUNT(bytes))
        return index < 4 * KEEL_COUNT(bytes) ? lone : ~lone;
    rng seed = {index};
    return (uint32_t)random_bits(&seed);
}

ASM_TEST(words, each_form_loads_any_value)
{
    for (keel_word_form form = 0; form < KEEL_WORD_FORMS; form++) {
        keel_asm_word_form(as, form);
        for (uint32_t i = 0; i < VALUES; i++) {
            begin("f");
            keel_asm_const(as, KEEL_I32, R0, sample(i));
            keel_asm_ret(as);
        }
        const keel_code *code = place();
        for (uint32_t i = 0; i < VALUES; i++)
            cr_assert_eq(call(code, (keel_symbol){i}, 0, 0), sample(i), "form %d", form);
    }
}

static void check_holds(const keel_code *code, uint32_t index, uint32_t value)
{
    uint64_t word = 0;
    cr_assert_eq(keel_code_read(code, (keel_site){index}, &word, NULL), KEEL_OK);
    cr_assert_eq(word, value, "site %u reads %#x for %#x", index, (uint32_t)word, value);
    cr_assert_eq(call(code, (keel_symbol){index}, 0, 0), value, "site %u, %#x", index, value);
}

/* `size` is that of the bytes that a patch changes. Each function is one site. */
static void check_form(keel_word_form form, keel_patching patching, uint32_t size)
{
    keel_asm_word_form(as, form);
    for (uint32_t i = 0; i < VALUES; i++) {
        begin("f");
        keel_asm_patchable_word(as, R0, sample(i), patching);
        keel_asm_ret(as);
    }
    keel_code *code = place();
    for (uint32_t i = 0; i < VALUES; i++) {
        keel_site_info info;
        cr_assert_eq(keel_code_site(code, (keel_site){i}, &info, NULL), KEEL_OK);
        cr_assert_eq(info.size, size, "form %d has %u bytes for %#x", form, info.size, sample(i));
        check_holds(code, i, sample(i));
        cr_assert_eq(keel_code_patch(code, (keel_site){i}, sample(VALUES - 1 - i), NULL), KEEL_OK);
        check_holds(code, i, sample(VALUES - 1 - i));
    }
}

ASM_TEST(words, each_form_has_one_size_and_is_read_back_and_patched_to_any_value)
{
    const bool has_movw = keel_asm_head_of(as)->buffer.features & MOVW;
    check_form(KEEL_WORD_POOL, KEEL_PATCH_STOPPED, 4);
    check_form(KEEL_WORD_HALVES, KEEL_PATCH_STOPPED, has_movw ? 8 : 4);
    check_form(KEEL_WORD_BYTES, KEEL_PATCH_STOPPED, 16);
}

ASM_TEST(words, a_live_site_is_a_pool_word_whatever_the_form)
{
    check_form(KEEL_WORD_HALVES, KEEL_PATCH_LIVE, 4);
    check_form(KEEL_WORD_BYTES, KEEL_PATCH_LIVE, 4);
}
