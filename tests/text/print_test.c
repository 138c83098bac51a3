/* What the printer writes, and that it reads back. */
#include "reprint.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <keel/file.h>
#include <stdlib.h>

Test(print, every_form_prints_as_it_is_written)
{
    static const char source[] = "pins 2\n"
                                 "\n"
                                 "import @host(i32, f64) -> i64\n"
                                 "import @data\n"
                                 "\n"
                                 "export func @f keel (%0: i32, %1: ptr) -> (i64, f32) {\n"
                                 "    var $v0: i64\n"
                                 "    slot &s0: 24 align 8\n"
                                 "    check_stack [$pin1 - 8]\n"
                                 "    %2 = &s0\n"
                                 "    %3 = @data\n"
                                 "    $pin0 = %3\n"
                                 "    %4: f32 = load [%1 + %0*4 - 12] may_trap unaligned big\n"
                                 "    store8 [%2 + 3], -1:i32\n"
                                 "b1:\n"
                                 "    $v0 = call @host(%0, -nan(0x5))\n"
                                 "    %5 = call_out $pin0, @host(7, 1e+100)\n"
                                 "    %6, %7 = call %1(%0, 0) as keel (i32, ptr) -> (i64, f32)\n"
                                 "    $v0 = sub 1, $v0\n"
                                 "    %8 = ult %4, inf\n"
                                 "    %9 = select %8, %5, -5\n"
                                 "    trap_if %9, 17\n"
                                 "    jump_if lt $v0, %6, b1\n"
                                 "    jump_unless %1, b3\n"
                                 "    switch %0, [b1, b2, b3], b4\n"
                                 "b2:\n"
                                 "    tail_call @f(1, %1)\n"
                                 "b3:\n"
                                 "    trap unreachable\n"
                                 "b4:\n"
                                 "    ret $v0, %7\n"
                                 "}\n"
                                 "\n"
                                 "expect @f(1, -1) -> (_, any_nan)\n"
                                 "expect @f(2, 0) traps memory\n";
    assert_prints(source, source);
}

Test(print, every_form_for_a_runtime_prints_as_it_is_written)
{
    static const char source[] = "import @cons keel (ref) -> ref subprim by_stub\n"
                                 "\n"
                                 "export func @second keel (ptr, ref) -> ref\n"
                                 "\n"
                                 "func @f keel (%0: ptr, %1: ref) -> ref {\n"
                                 "    slot &s0: 3 refs\n"
                                 "    header [0, 255, 7]\n"
                                 "    entry @second, b1\n"
                                 "    position 4000000000\n"
                                 "    jump_if mul_overflows %0, 3, b2\n"
                                 "b1:\n"
                                 "    %2 = stack_pointer\n"
                                 "    %3 = patchable ref stopped -1\n"
                                 "    %4 = patchable code live 0\n"
                                 "    %5 = patchable_address @cons\n"
                                 "    %6 = compare_swap [%0], %1, %3\n"
                                 "    fence c_store\n"
                                 "    %7: i32 = load [%2] volatile\n"
                                 "    fence acquire\n"
                                 "    %8 = call_out %0, %5(%6) as keel (ref) -> ref\n"
                                 "    %9 = call_catching %4, @cons(%8)\n"
                                 "    ret %9\n"
                                 "cold b2:\n"
                                 "    throw %0\n"
                                 "}\n"
                                 "\n"
                                 "expect @second(0, 0) -> _\n";
    assert_prints(source, source);
}

Test(print, signatures_of_c_print_as_they_are_written)
{
    static const char source[] =
        "import @printf(ptr, ..., f64) -> i32\n"
        "\n"
        "func @f(%0: u8, %1: {f32[2], {i16}}, ..., %2: f64) -> %3: {i32, i8} {\n"
        "    %4 = call %1(%0, %1) as (bool, {ptr}) -> i16\n"
        "    call @f(%4, %1, %2, %3)\n"
        "    ret\n"
        "}\n";
    assert_prints(source, source);
}

Test(print, bodies_keep_their_order_if_the_numbers_of_sites_depend_on_it)
{
    static const char source[] = "func @a() -> ptr\n"
                                 "\n"
                                 "func @b() -> ptr\n"
                                 "\n"
                                 "func @b() -> ptr {\n"
                                 "    %0 = patchable word live 1\n"
                                 "    ret %0\n"
                                 "}\n"
                                 "\n"
                                 "func @a() -> ptr {\n"
                                 "    %0 = patchable word live 2\n"
                                 "    ret %0\n"
                                 "}\n";
    assert_prints(source, source);
}

Test(print, odd_names_are_quoted_and_equal_ones_are_numbered)
{
    static const char source[] = "import @\"\"\n"
                                 "import @a.b_1\n"
                                 "import @\"a b;\\\"\\\\\\x0a\\xc3\\xa9\"\n"
                                 "import @\"a.b_1#2\"\n"
                                 "\n"
                                 "func @a.b_1#2() -> ptr {\n"
                                 "    %0 = @a.b_1\n"
                                 "    %1 = call @a.b_1#2()\n"
                                 "    ret %1\n"
                                 "}\n";
    assert_prints(source, source);

    keel_text_options options = {.compiler.tier = KEEL_TIER_INTERP};
    keel_text *text = keel_text_read(source, strlen(source), &options, NULL);
    cr_assert_not_null(text);
    cr_expect_str_eq(text->symbols[2].name, "a b;\"\\\n\xc3\xa9");
    cr_expect_str_eq(text->symbols[4].name, "a.b_1");
    keel_text_free(text);
}

static void for_each_kit_file(void (*check)(const char *path, const char *source))
{
    glob_t files;
    cr_assert_eq(glob(KIT "/*/*.kir", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size_t size = 0;
        char *source = (char *)keel_file_read(files.gl_pathv[i], NULL, &size, NULL);
        cr_assert_not_null(source);
        check(files.gl_pathv[i], source);
        keel_release(NULL, source);
    }
    globfree(&files);
}

static void check_round_trip(const char *path, const char *source)
{
    keel_error error;
    char *printed = reprint(source, &error);
    cr_assert_not_null(printed, "%s: %s", path, error.message);
    assert_prints(printed, printed);
    free(printed);
}

Test(print, each_file_of_the_kit_prints_the_same_a_second_time)
{
    for_each_kit_file(check_round_trip);
}

static bool op_seen[KEEL_OP_FIRST_RAW];

static void note_ops(const char *path, const char *source)
{
    (void)path;
    for (size_t op = 0; op < KEEL_COUNT(op_seen); op++) {
        const char *name = keel_ops[op].name;
        for (const char *at = source; !op_seen[op] && (at = strstr(at + 1, name));)
            op_seen[op] =
                at[-1] == ' ' && at[strlen(name)] == ' ' && strchr("%[", at[strlen(name) + 1]);
    }
}

Test(print, the_kit_uses_every_operation)
{
    for_each_kit_file(note_ops);
    for (size_t op = 0; op < KEEL_COUNT(op_seen); op++)
        cr_expect(op_seen[op], "the kit has no case for %s", keel_ops[op].name);
}
