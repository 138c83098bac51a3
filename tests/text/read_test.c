/* The reader's errors, the forms of a file that it takes, and its speed. */
#include "reprint.h"
#include "scaling.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

#define BODY(lines) "func @f(%a: i32, %x: f64) -> i32 {\n" lines "\n}\n"
#define F BODY("ret %a")

Test(read, an_error_names_its_place_and_its_cause)
{
    static const struct {
        const char *source;
        const char *place;
        const char *cause;
    } cases[] = {
        {"hello", "1:1", "expected 'func', 'export func', 'import' or 'expect', found 'hello'"},
        {"\xff\xfe"
         "f",
         "1:1", "UTF-16"},
        {"func f() { ret }", "1:6", "expected a name such as @f"},
        {"func @\"f() { ret }", "1:6", "no closing quote"},
        {"func @\"\\x00\"() { ret }", "1:6", "the escapes are"},
        {"func @f(i33) { ret }", "1:9", "expected a type"},
        {"func @f() -> (i32, i32) { ret 1, 2 }", "1:8", "result"},
        {"func @f() {\n ret\nfunc @g() { ret }", "1:11", "the body of @f has no closing '}'"},
        {F F, "4:6", "@f is already declared"},
        {F "pins 1", "4:1", "'pins' must come first"},
        {"pins 5", "1:1", "pin"},
        {BODY("  %b = frob %a"), "2:8", "there is no instruction 'frob'"},
        {BODY("ret %a # why"), "2:8", "unexpected '#'"},
        {BODY("ret\xc2\xa0%a"), "2:4", "unexpected byte 0xc2"},
        {"func @f() { ; }\n ret ; }\n}\nfunc @g() {\r\n\r ret\n}\nfrob", "8:1", "expected 'func'"},
        {"import @\"}\"()\nfunc @f() {\n call @\"}\"()\n ret\n} frob", "5:3",
         "the end of the line"},
        {BODY("ret %b"), "2:5", "%b is not defined above this line"},
        {BODY("ret %a %a"), "2:8", "expected the end of the line, found '%a'"},
        {BODY("ret %a, %a"), "2:5", "the function has 1 result, but this gives 2"},
        {BODY("ret 1.5"), "2:5", "'1.5' is not a constant of type i32"},
        {BODY("%a = add %a, 1"), "2:1", "%a is already defined on line 1"},
        {BODY("%b = add %a,"), "2:13", "expected an operand, found the end of the line"},
        {BODY("%b = add %a, %x"), "2:6", "f: add: operand 2 is f64, expected i32"},
        {BODY("%b = add 1, 2"), "2:10", "write one, as in 1:i32"},
        {BODY("%b = raw_sdiv %a, %a"), "2:6", "raw_sdiv"},
        {BODY("%b, %c = neg %a"), "2:10", "this gives 1 value, not 2"},
        {BODY("var $v: i64\n$v = %a"), "3:1", "$v is i64, but is given i32"},
        {BODY("$pin1 = 0"), "2:1", "$pin1 needs 'pins 2' at the top of the file"},
        {BODY("%b = load [0]"), "2:6", "a load needs its result's type"},
        {BODY("%b: i32 = load [0 + %a*3]"), "2:24", "scaled by 1, 2, 4 or 8"},
        {BODY("store [0], %a aligned"), "2:15",
         "expected may_trap, unaligned, little, big or volatile"},
        {BODY("slot &s: 8 align 3"), "2:1", "align"},
        {BODY("jump out"), "2:6", "this function has no label 'out'"},
        {BODY("l:\nl:"), "3:1", "l is already defined on line 2"},
        {BODY("trap 0"), "2:6", "never 0"},
        {BODY("%b = neg %a"), "3:1", "f: "},
        {BODY("call @g()"), "2:6", "@g is neither a function of this file nor an import"},
        {BODY("call @f(1)"), "2:6", "@f takes 2 arguments, but this gives 1"},
        {BODY("call @f(1, 2\nret 1") "import @d", "3:1", "expected ',' or ')', found 'ret'"},
        {BODY("call %a()"), "2:10", "expected 'as' and the callee's signature"},
        {BODY("call @d()") "import @d", "2:6", "@d is data, not a function"},
        {BODY(
             "%k = 1:i32\njump_if %a, out\n%b = neg %a\n%j = 2:i32\nout:\n%c = add %k, %j\nret %b"),
         "8:5", "%b is made on line 4, but a path reaches this use without making it"},
        {F "expect @f(1) -> 1", "4:8", "@f takes 2 arguments, but this gives 1"},
        {F "expect @f(1, 2)", "4:8", "@f has 1 result, but this gives 0"},
        {F "expect @f(1, 2) -> any_nan", "4:20", "'any_nan' is not a constant of type i32"},
        {F "expect @f(1, 2) traps badly", "4:23", "expected a trap's cause"},
        {F "expect @f(1, 2 -> 1\nimport @d", "4:8", "never closed"},
        {"import @g({i32, i33})", "1:11", "expected a type"},
        {"import @g({i32)", "1:11", "expected ',' or '}'"},
        {"import @g() -> %r: i32", "1:16", "only a parameter or a struct result has a name"},
        {"func @f()", "1:10", "f: declared but never defined"},
        {"func @f()\nfunc @f()", "2:6", "@f is already declared"},
        {"func @f()\n" F, "2:6", "@f is declared with another signature"},
        {"import @g() subprim by_hand", "1:21", "expected by_register, by_link or by_stub"},
        {BODY("cold 1:"), "2:6", "expected a label"},
        {BODY("slot &s: 8"), "2:11", "expected 'align' or 'refs'"},
        {BODY("%b = checked or %a, 1, l"), "2:14", "expected add, sub or mul"},
        {BODY("fence relaxed"), "2:7", "expected acquire, release or seq_cst"},
        {BODY("%b = atomic_load [0] relaxed"), "2:18", "the result needs its type"},
        {BODY("atomic_store [0], %a"), "2:21", "expected relaxed, acquire, release or seq_cst"},
        {BODY("%b = atomic_add [0 + %a], %a"), "2:17", "this address takes no index"},
        {BODY("%b = patchable word 0"), "2:21", "expected live or stopped"},
        {BODY("patchable_call 0() as ()"), "2:16", "takes no 'as'"},
        {BODY("header [1, 256]"), "2:12", "a byte is at most 255"},
        {BODY("derive %a, %a"), "2:8", "expected a name such as $x"},
        {BODY("poll [0], @f(1, 2)"), "2:11", "expected 'call' or 'call_out'"},
        {BODY("guard %a, [], call @f(1)"), "2:15", "a context and a constant id"},
        {BODY("guard %a, [], call @h(0, %a)") "import @h(ptr, i32, ptr) -> i32", "2:15",
         "a context and a constant id"},
        {BODY("guard %a, [], call @h(0, 1)") "import @h(ptr, i32, ptr)", "2:1",
         "f: guard: the handler's results are not this function's"},
        {BODY("%b = checked add %a, 1, l\nl:\nret %b"), "4:5", "a path reaches this use"},
        {"import @g()\nexpect @g()", "2:8", "@g is an import"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        keel_error error;
        cr_assert_null(reprint(cases[i].source, &error), "%s", cases[i].source);
        char place[32];
        snprintf(place, sizeof place, "t.kir:%s: ", cases[i].place);
        cr_expect(strstr(error.message, place) == error.message &&
                      strstr(error.message, cases[i].cause),
                  "got \"%s\", expected \"%s%s\"", error.message, place, cases[i].cause);
    }
}

Test(read, line_ends_blanks_and_a_byte_order_mark_change_nothing)
{
    static const char plain[] = "export func @f(%0: i32) -> i32 {\n    ret %0\n}\n\n"
                                "expect @f(1) -> 1\n";
    static const char *const forms[] = {
        "func @f(%a: i32) -> i32 { ; why\r\n  ret %a\r\n}\r\nexpect @f(1) -> 1\r\n",
        "func @f(%a: i32) -> i32 { ; why\r  ret %a\r}\rexpect @f(1) -> 1\r",
        "\xef\xbb\xbf\n\nfunc\t@f(%a:\ti32)->i32{\t\n\tret\t%a }\nexpect @f(\n1\n)->(1) ; \xc3\xa9",
        "expect @f(1) -> 1\nfunc @\"f\"(%a: i32) -> (i32) { ret %a }",
    };
    for (size_t i = 0; i < KEEL_COUNT(forms); i++)
        assert_prints(forms[i], plain);
}

Test(read, a_place_is_the_same_with_any_line_end)
{
    static const char *const forms[] = {"\n\n ?", "\r\n\r\n ?", "\xef\xbb\xbf\r\r\t?"};
    for (size_t i = 0; i < KEEL_COUNT(forms); i++) {
        keel_error error;
        cr_assert_null(reprint(forms[i], &error));
        cr_expect_str_eq(error.message, "t.kir:3:2: unexpected '?'");
    }
}

Test(read, an_empty_file_has_no_symbols)
{
    keel_text_options options = {.compiler.tier = KEEL_TIER_INTERP};
    keel_text *text = keel_text_read(NULL, 0, &options, NULL);
    cr_assert_not_null(text);
    cr_assert_eq(text->symbol_count, 0);
    keel_text_free(text);
}

/* Some hosts have no room for such a text, and its length alone must be enough. */
Test(read, a_text_past_the_limit_is_refused_unread)
{
    keel_text_options options = {.compiler.tier = KEEL_TIER_INTERP};
    const char bytes[] = "";
    keel_error error;
    cr_assert_null(keel_text_read(bytes, (size_t)KEEL_MAX_TEXT_SIZE + 1, &options, &error));
    cr_assert_eq(error.status, KEEL_LIMIT);
}

Test(read, nan_patterns_match_quiet_nans_of_either_sign)
{
    static const char source[] = "func @f keel () -> (f32, f32, f32) { ret 0, 0, 0 }\n"
                                 "expect @f() -> (any_nan, default_nan, _)";
    static const struct {
        uint32_t bits;
        bool matches[3];
    } cases[] = {{0x7fc00000, {true, true, true}},
                 {0xffc00000, {true, true, true}},
                 {0xffc00001, {true, false, true}},
                 {0x7f800001, {false, false, true}},
                 {0x7f800000, {false, false, true}}};
    keel_text_options options = {.compiler.tier = KEEL_TIER_INTERP};
    keel_text *text = keel_text_read(source, strlen(source), &options, NULL);
    cr_assert_not_null(text);
    for (size_t i = 0; i < KEEL_COUNT(cases); i++)
        for (size_t j = 0; j < 3; j++)
            cr_expect_eq(keel_pattern_matches(text->expectations[0].results[j], cases[i].bits),
                         cases[i].matches[j], "case %zu, pattern %zu", i, j);
    keel_text_free(text);
}

/* One large function, with as many small ones after it. */
static void read_many_names(uint32_t count)
{
    char *source = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&source, &size);
    fputs("func @large(%0: i32) -> i32 {\n", out);
    for (uint32_t i = 0; i < count; i++)
        fprintf(out, "l%u: %%%u = call @f%u(%%%u)\njump_if %%0, l%u\n", i, i + 1, i, i, i / 2);
    fprintf(out, "ret %%%u\n}\n", count);
    for (uint32_t i = 0; i < count; i++)
        fprintf(out, "func @f%u(%%a: i32) -> i32 { ret %%a }\n", i);
    fclose(out);

    keel_error error;
    char *printed = reprint(source, &error);
    cr_assert_not_null(printed, "%s", error.message);
    cr_assert_not_null(strstr(printed, "%1000 = call @f999(%999)"));
    free(printed);
    free(source);
}

Test(read, a_hundred_thousand_names_take_linear_time)
{
    assert_near_linear(read_many_names, 100000);
}
