/* Texts of hostile shapes are read and printed in linear time, or else refused. */
#include "caps.h"
#include "text/scaling.h"

#include <keel/text.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(shape, .init = cap_resources);

/* `item` is repeated between the other two, with its number in place of each '#'. */
typedef struct shape {
    const char *start;
    const char *item;
    const char *end;
    uint32_t count;
    const char *refusal; /* a part of the message, or NULL */
} shape;

static void (*write_text)(FILE *out, uint32_t count);
static const shape *current;

static void write_shape(FILE *out, uint32_t count)
{
    fputs(current->start, out);
    for (uint32_t i = 0; i < count; i++)
        for (const char *at = current->item; *at; at++)
            *at == '#' ? fprintf(out, "%u", i) : putc_unlocked(*at, out);
    fputs(current->end, out);
}

static void read_and_print(uint32_t count)
{
    char *source = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&source, &size);
    write_text(out, count);
    cr_assert_eq(fclose(out), 0);

    keel_error error = {0};
    keel_printer *printer = keel_printer_new(NULL, &error);
    const keel_text_options options = {
        .compiler = {.tier = KEEL_TIER_INTERP, .inspect = keel_printer_inspect, .user = printer}};
    keel_text *text = keel_text_read(source, size, &options, &error);
    if (text)
        keel_printer_text(printer, text->compiler, text->expectations, text->expectation_count,
                          &error);
    const char *refusal = current ? current->refusal : NULL;
    cr_assert(refusal ? strstr(error.message, refusal) != NULL : error.status == KEEL_OK,
              "%.40s: \"%s\"", source, error.message);
    keel_text_free(text);
    keel_printer_free(printer);
    free(source);
}

static void check_shapes(const shape *shapes, size_t count)
{
    write_text = write_shape;
    for (current = shapes; current < shapes + count; current++)
        assert_near_linear(read_and_print, current->count);
}

Test(shape, names_and_lines_may_have_any_length)
{
    static const shape shapes[] = {
        {"func @", "name", "() { ret }", 1 << 20, NULL},
        {"func @\"", "\\x01 ", "\"() { ret }", 1 << 19, NULL},
        {"func @f() {\n%", "name", " = 1:i32\nret }", 1 << 20, NULL},
        {"func @f() { ret } ;", " {\"}", "", 1 << 20, NULL},
        {"func @f() {\nl: switch 0, [", "l, ", "l], l }", 1 << 18, NULL},
        {"func @f() {", " l#:", " ret }", 1 << 17, NULL},
        {"func @", "name", "() { ret\n%x = neg 1:ref }", 1 << 20, "neg: operand 1 is ref"},
    };
    check_shapes(shapes, KEEL_COUNT(shapes));
}

Test(shape, many_of_one_thing_take_linear_time)
{
    static const shape shapes[] = {
        {"", "func @f#() {\r; }\rret\r}\r", "", 1 << 15, NULL},
        {"", "func @f#() {\n ret\n}\nexpect @f#()\n", "", 1 << 15, NULL},
        {"", "import @a_long_name_that_many_share#()\n", "", 1 << 16, NULL},
        {"func @f keel (", "i32, ", "i32) { ret }", 65534, NULL},
        {"func @f() {\nvar $v: i32\n", "%old# = $v\n$v = #\nl#: $v = add $v, %old#\n", "ret }",
         1 << 15, NULL},
    };
    check_shapes(shapes, KEEL_COUNT(shapes));
}

Test(shape, deep_nesting_and_long_constants_are_refused)
{
    static const shape shapes[] = {
        {"import @f(", "{", "", 1 << 21, "nested too deeply"},
        {"func @f() {\ncall @f", "(", "\n}", 1 << 21, "expected an operand"},
        {"func @f() {", "{", "", 1 << 21, "no closing '}'"},
        {"func @f() -> i32 { ret ", "1", " }", 1 << 21, "at most 255 characters"},
    };
    check_shapes(shapes, KEEL_COUNT(shapes));
}

/* A hash that only multiplies by the number of types gives both of these pairs one value. */
static void write_like_signatures(FILE *out, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        fprintf(out, "import @f%u(", i);
        for (uint32_t bit = 0; bit < 16; bit++)
            fputs(i >> bit & 1 ? "i32, i8, " : "ptr, f64, ", out);
        fputs("i32)\n", out);
    }
}

Test(shape, like_signatures_take_linear_time)
{
    write_text = write_like_signatures;
    assert_near_linear(read_and_print, 1 << 15);
}

static void write_large_then_small(FILE *out, uint32_t count)
{
    fputs("func @large() {\n", out);
    for (uint32_t i = 0; i < count; i++)
        fprintf(out, "l%u:\n", i);
    fputs("ret\n}\n", out);
    for (uint32_t i = 0; i < count; i++)
        fprintf(out, "func @f%u(%%x: i32) { ret }\n", i);
}

Test(shape, a_large_function_does_not_slow_those_after_it)
{
    write_text = write_large_then_small;
    assert_near_linear(read_and_print, 1 << 16);
}
