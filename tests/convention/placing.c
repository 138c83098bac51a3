/* Where the conventions that go by slot or by word put values, as their ABIs have it. */
#include "emit/convention.h"

#include <keel/targets.h>

#include <criterion/criterion.h>
#include <stdio.h>

enum {
    MOST_PARTS = 32,
    FIRST_FLOAT = 32,
};

/* "r4" or "f12" is a register, "[16]" is on the stack, and "r6*2[8]" is two words of a float that
 * travel in r6 and r7 and have their home at 8. A "+" follows what is widened, and a "~" the
 * integer register that has a float's bits. */
static int describe(char *text, keel_location at)
{
    const char *widened = at.is_widened ? "+" : "";
    if (at.words)
        return sprintf(text, " r%u*%u[%d]", at.foreign, at.words, (int32_t)at.offset);
    if (at.is_bits)
        return sprintf(text, " r%u~", at.foreign);
    if (at.foreign != KEEL_NO_REG)
        return sprintf(text, " foreign");
    if (at.reg == KEEL_NO_REG)
        return sprintf(text, " [%u]%s", at.offset, widened);
    return sprintf(text, " %c%u%s", at.reg < FIRST_FLOAT ? 'r' : 'f', at.reg % FIRST_FLOAT,
                   widened);
}

static const keel_target *port_named(const char *name)
{
    if (!keel_target_named(name))
        cr_skip_test("this build has no %s", name);
    return keel_target_named(name);
}

static void expect_of(const keel_target *target, const char *text, uint32_t arg_bytes,
                      const char *places)
{
    const char *name = target->machine->name;
    keel_type types[MOST_PARTS];
    keel_signature signature;
    cr_assert_eq(keel_signature_read(text, types, MOST_PARTS, &signature, NULL), KEEL_OK);
    keel_location locations[MOST_PARTS];
    const keel_passing passing = keel_place_signature(target, &signature, locations);

    char found[16 * MOST_PARTS];
    char *end = found;
    const keel_location *next = locations;
    for (uint32_t i = 0; i < signature.param_count + signature.result_count; i++) {
        const keel_type type = i < signature.param_count
                                   ? signature.params[i]
                                   : signature.results[i - signature.param_count];
        for (uint32_t parts = keel_parts_of(type, target->machine->word_size); parts; parts--)
            end += describe(end, *next++);
    }
    cr_expect_str_eq(found + 1, places, "%s %s: %s", name, text, found);
    cr_expect_eq(passing.arg_bytes, arg_bytes, "%s %s: %u", name, text, passing.arg_bytes);
}

static void expect(const char *name, const char *text, uint32_t arg_bytes, const char *places)
{
    expect_of(port_named(name), text, arg_bytes, places);
}

Test(placing, a_float_may_take_an_integer_register_before_the_stack)
{
    keel_target port = *port_named("aarch64");
    keel_convention *c = &port.conventions[KEEL_CONV_C];
    c->floats_spill_to_integers = true;
    c->args[0].count = 3;
    c->args[1].count = 1;
    expect_of(&port, "(f64, f32, i64, f64, f32, i32) -> f64", 16, "f0 r0~ r1 r2~ [0] [8] f0");
    expect_of(&port, "(i64, i64, i64, i64, f32, f64)", 16, "r0 r1 r2 [0] f0 [8]");
}

Test(placing, o32_has_float_registers_only_for_two_leading_floats)
{
    expect("mipsel", "(f64, f64, f64)", 24, "f12 f14 [16]");
    expect("mipsel", "(f32, f32, f32, i32)", 16, "f12 f14 r6*1[8] r7");
    expect("mipsel", "(i32, f64) -> f64", 16, "r4 r6*2[8] f0");
    expect("mipsel", "(f64, i32, f32)", 16, "f12 r6 r7*1[12]");
}

Test(placing, o32_aligns_an_i64_and_keeps_its_halves_in_memory_order)
{
    expect("mipsel", "(i32, i64, i32, i64) -> i64", 32, "r4 r6 r7 [16] [24] [28] r2 r3");
    expect("mips", "(i32, i64, i32, i64) -> i64", 32, "r4 r7 r6 [16] [28] [24] r3 r2");
    expect("mips", "(i32, i32, i32, f64)", 24, "r4 r5 r6 [16]");
}

Test(placing, n64_shares_its_slots_between_the_classes)
{
    expect("mips64el", "(i32, f64, ptr, f32) -> i32", 0, "r4+ f13 r6 f15 r2+");
    expect("mips64el", "(f64, f64, f64, f64, f64, f64, f64, f64, i32, f32)", 16,
           "f12 f13 f14 f15 f16 f17 f18 f19 [0]+ [8]");
}

/* SPARC's offsets count from above the bytes that every frame reserves. */
Test(placing, v8_splits_a_double_between_the_last_register_and_the_stack)
{
    expect("sparc32", "(f32, f64, i32, i32, f64, i32)", 16,
           "r8*1[-20] r9*2[-16] r11 r12 r13*1[0] [8]");
}

Test(placing, v9_leaves_a_stack_word_for_a_late_float_and_puts_an_i32_at_the_end_of_one)
{
    expect("sparc64", "(i64, i64, i64, i64, i64, i64, f64, i32) -> f32", 16,
           "r8 r9 r10 r11 r12 r13 f6 [12]+ foreign");
}
