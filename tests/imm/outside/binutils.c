/* GNU as, given the same instructions as text, must choose the same bytes. */
#include "../values.h"

#include <keel/bits.h>
#include <keel/imm_aarch64.h>
#include <keel/imm_arm.h>
#include <keel/imm_mips.h>
#include <keel/imm_sparc.h>
#include <keel/imm_x86.h>

#include <criterion/criterion.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    LOADS = 1000
};

static const char arm[] = "arm-linux-gnueabihf";
static const char aarch64[] = "aarch64-linux-gnu";

/* Each test has a process of its own. */
static char text[1 << 20];
static size_t text_size;
static uint8_t expected[1 << 16];
static size_t expected_size;

static KEEL_PRINTF(1, 2) void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_size += (size_t)vsnprintf(text + text_size, sizeof text - text_size, format, arguments);
    va_end(arguments);
    cr_assert_lt(text_size, sizeof text);
}

static void expect(uint64_t bytes, size_t size)
{
    cr_assert_leq(expected_size + size, sizeof expected);
    keel_write(expected + expected_size, size, KEEL_LITTLE_ENDIAN, bytes);
    expected_size += size;
}

/* Runs what has been said as a shell script, which prints the instructions. */
static void compare(const char *triplet, const char *flags)
{
    static uint8_t actual[sizeof expected + 1];
    FILE *script = tmpfile();
    cr_assert_not_null(script);
    fprintf(script,
            "set -e; d=$(mktemp -d); trap 'rm -r \"$d\"' EXIT\n"
            "{\n%s\n} | %s-as %s -o \"$d/o\"\n"
            "%s-objcopy -O binary -j .text \"$d/o\" \"$d/bytes\"; cat \"$d/bytes\"\n",
            text, triplet, flags, triplet);
    rewind(script);

    char command[32];
    snprintf(command, sizeof command, "sh /dev/fd/%d", fileno(script));
    FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c): the script is the test's own. */
    cr_assert_not_null(output);
    size_t size = fread(actual, 1, sizeof actual, output);
    cr_assert_eq(pclose(output), 0, "%s-as or its objcopy is missing, or failed", triplet);
    fclose(script);

    cr_assert_eq(size, expected_size);
    for (size_t i = 0; i < size; i++)
        cr_assert_eq(actual[i], expected[i], "byte %zu differs", i);
}

Test(binutils, arm_operands_and_inverses_agree)
{
    static const struct {
        const char *text;
        keel_arm_op op;
    } ops[] = {
        {"mov r0", KEEL_ARM_MOV},     {"mvn r0", KEEL_ARM_MVN},     {"and r0, r0", KEEL_ARM_AND},
        {"bic r0, r0", KEEL_ARM_BIC}, {"add r0, r0", KEEL_ARM_ADD}, {"sub r0, r0", KEEL_ARM_SUB},
        {"adc r0, r0", KEEL_ARM_ADC}, {"sbc r0, r0", KEEL_ARM_SBC}, {"cmp r0", KEEL_ARM_CMP},
        {"cmn r0", KEEL_ARM_CMN},
    };
    rng r = {5};
    for (uint32_t i = 0; i < 3 << 12; i++) {
        uint32_t byte = rotated_value(i / 3);
        const uint32_t values[] = {byte, ~byte, 0 - byte};
        uint32_t which = below(&r, KEEL_COUNT(ops));
        keel_arm_op op = ops[which].op;
        uint32_t fields = 0;
        if (!keel_arm_alu_imm(values[i % 3], &op, &fields))
            continue;
        uint32_t sets_flags = op == KEEL_ARM_CMP || op == KEEL_ARM_CMN;
        say("echo '%s, #0x%x'\n", ops[which].text, values[i % 3]);
        expect(0xe2000000 | (uint32_t)op << 21 | sets_flags << 20 | fields, 4);
    }
    compare(arm, "-march=armv6");
}

Test(binutils, vfp_immediates_agree)
{
    for (uint32_t i = 0; i < 512; i++) {
        uint32_t width = 32U << i / 256;
        uint32_t imm8 = 0;
        cr_assert(keel_arm_float_imm(float_bits(float_value(i), width), width, &imm8));
        say("echo 'vmov.f%u %c0, #%.7f'\n", width, width == 32 ? 's' : 'd', float_value(i));
        expect(0xeeb00a00 | width / 64 << 8 | imm8 >> 4 << 16 | (imm8 & 15), 4);
    }
    compare(arm, "-march=armv7-a -mfpu=vfpv3");
}

Test(binutils, aarch64_operands_agree)
{
    for (uint32_t i = 0; i < 2 << 13; i++) {
        uint32_t width = 32U << i % 2;
        uint32_t sf = i % 2 << 31;
        char bank = sf ? 'x' : 'w';
        uint64_t mask = bitmask_value(i / 2, width);
        uint32_t fields = 0;
        if (keel_aarch64_bitmask(mask, width, &fields)) {
            say("echo 'and %c0, %c0, #0x%" PRIx64 "'\n", bank, bank, mask);
            expect(sf | 0x12000000 | fields << 10, 4);
        }
        int64_t addend = ((int64_t)i - 8192) * (i % 3 ? 1 : 4096);
        bool inverse = false;
        if (i % 5 == 0 && keel_aarch64_add_or_sub_imm((uint64_t)addend, width, &fields, &inverse)) {
            say("echo 'add %c0, %c0, #%" PRId64 "'\n", bank, bank, addend);
            expect(sf | (uint32_t)inverse << 30 | 0x11000000 | fields << 10, 4);
        }
        if (i < 512) {
            double number = float_value(i / 2);
            cr_assert(keel_aarch64_float_imm(float_bits(number, width), width, &fields));
            say("echo 'fmov %c0, #%.7f'\n", sf ? 'd' : 's', number);
            expect(0x1e201000 | i % 2 << 22 | fields << 13, 4);
        }
    }
    compare(aarch64, "");
}

static void expect_words(const uint32_t *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        expect(words[i], 4);
}

Test(binutils, what_keel_imm_prints_for_arm_assembles_to_the_load)
{
    rng r = {6};
    for (int has_movw = 0; has_movw < 2; has_movw++) {
        say("'%s' imm --target arm --features %s", KEEL_PROGRAM, has_movw ? "movw" : "none");
        for (int i = 0; i < LOADS; i++) {
            uint32_t value = arm_sample(&r);
            uint32_t words[KEEL_ARM_MAX_LOAD];
            say(" %u", value);
            expect_words(words, keel_arm_load_imm(value, has_movw, 0, words));
        }
        say(" | cut -f3\n");
    }
    compare(arm, "-march=armv7-a");
}

Test(binutils, what_keel_imm_prints_for_aarch64_assembles_to_the_load)
{
    rng r = {7};
    say("'%s' imm --target aarch64", KEEL_PROGRAM);
    for (int i = 0; i < LOADS; i++) {
        uint64_t value = wide_sample(&r);
        uint32_t words[KEEL_AARCH64_MAX_LOAD];
        say(" %" PRIu64, value);
        expect_words(words, keel_aarch64_load_imm(value, 64, 0, words));
    }
    say(" | cut -f3\n");
    compare(aarch64, "");
}

Test(binutils, what_keel_imm_prints_for_mips_assembles_to_the_load)
{
    rng r = {9};
    for (uint32_t width = 32; width <= 64; width += 32) {
        say("'%s' imm --target mips%sel", KEEL_PROGRAM, width == 64 ? "64" : "");
        for (int i = 0; i < LOADS; i++) {
            uint64_t value = wide_sample(&r) & low_bits(width);
            uint32_t words[KEEL_MIPS_MAX_LOAD];
            uint32_t count = keel_mips_load_imm(value, width, 2, words);
            say(" %" PRIu64, value);
            for (uint32_t at = 0; at < count; at++)
                expect(words[at], 4);
        }
        say(" | cut -f3\n");
    }
    compare("mipsel-linux-gnu", "-64 -mips64r2 --no-pad-sections");
}

Test(binutils, what_keel_imm_prints_for_sparc_assembles_to_the_load)
{
    rng r = {8};
    for (uint32_t width = 32; width <= 64; width += 32) {
        say("'%s' imm --target sparc%u", KEEL_PROGRAM, width);
        for (int i = 0; i < LOADS; i++) {
            uint64_t value = wide_sample(&r) & low_bits(width);
            uint32_t words[KEEL_SPARC_MAX_LOAD];
            uint32_t count = keel_sparc_load_imm(value, width, 1, 5, words);
            say(" %" PRIu64, value);
            for (uint32_t at = 0; at < count; at++)
                expect(__builtin_bswap32(words[at]), 4);
        }
        say(" | cut -f3\n");
    }
    compare("sparc64-linux-gnu", "");
}

Test(binutils, x86_loads_agree_for_every_register)
{
    static const char *const names[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    static const int64_t values[] = {0, 0x89abcdef, -0x12345678, 0x123456789abcdef};
    for (uint32_t rd = 0; rd < 16; rd++) {
        char narrow[8];
        char wide[8];
        if (rd < 8) {
            snprintf(narrow, sizeof narrow, "e%s", names[rd]);
            snprintf(wide, sizeof wide, "r%s", names[rd]);
        } else {
            snprintf(narrow, sizeof narrow, "r%ud", rd);
            snprintf(wide, sizeof wide, "r%u", rd);
        }
        say("echo '{load} xor %%%s, %%%s'\n", narrow, narrow);
        for (size_t i = 0; i < KEEL_COUNT(values); i++) {
            uint8_t bytes[KEEL_X86_MAX_LOAD];
            uint32_t size = keel_x86_load_imm((uint64_t)values[i], 64, false, rd, bytes);
            if (i > 0)
                say("echo 'mov $%" PRId64 ", %%%s'\n", values[i], i == 1 ? narrow : wide);
            for (uint32_t at = 0; at < size; at++)
                expect(bytes[at], 1);
        }
    }
    compare("x86_64-linux-gnu", "");
}
