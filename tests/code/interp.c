/* What only the interpreter promises. The conformance kit checks the meaning of each operation. */
#include "support.h"

#include <keel/ir.h>
#include <keel/stack.h>
#include <keel/text.h>

#include <stdio.h>

TestSuite(interp, .init = open_heap, .fini = close_heap, .timeout = 120);

static uint64_t evaluate(const char *op, const char *type, const char *result, uint64_t a,
                         uint64_t b)
{
    char text[200];
    snprintf(text, sizeof text, "export func @f(%%a: %s, %%b: %s) -> %s {\n %%r = %s\n ret %%r\n}",
             type, type, result, op);
    return result_of(load(KEEL_TIER_INTERP, text), "f", ARGS(a, b));
}

Test(interp, a_nan_has_the_same_bits_whatever_the_hosts_fpu_makes)
{
    const uint64_t one = 0x3F800000;
    cr_assert_eq(evaluate("fdiv %a, %b", "f32", "f32", 0, 0), 0x7FC00000);
    cr_assert_eq(evaluate("sqrt %a", "f64", "f64", 0xBFF0000000000000, 0), 0x7FF8000000000000);
    cr_assert_eq(evaluate("add %a, %b", "f32", "f32", one, 0xFF800001), 0xFFC00001);
    cr_assert_eq(evaluate("fmin %a, %b", "f32", "f32", one, 0x7F800002), 0x7FC00002);
    cr_assert_eq(evaluate("floor %a", "f32", "f32", 0x7F800003, 0), 0x7FC00003);
    cr_assert_eq(evaluate("neg %a", "f32", "f32", 0x7F800001, 0), 0xFF800001);
    cr_assert_eq(evaluate("promote %a", "f32", "f64", 0xFF800001, 0), 0xFFF8000020000000);
    cr_assert_eq(evaluate("demote %a", "f64", "f32", 0x7FF0000000000001, 0), 0x7FC00000);
}

static void run_long_function(void *code)
{
    cr_assert_eq(result_of(code, "f", ARGS(0)), 200000);
}

Test(interp, a_huge_function_runs_in_a_small_frame)
{
    const keel_compiler_options options = {.tier = KEEL_TIER_INTERP};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    keel_symbol f = keel_declare(compiler, "f", keel_sig_parse(compiler, "(i64) -> i64"));
    keel_export(compiler, f);
    keel_fn *fn = keel_fn_begin(compiler, f);
    keel_value x = keel_param(fn, 0);
    for (int i = 0; i < 200000; i++)
        x = keel_sub(fn, keel_add(fn, x, x), keel_sub(fn, x, keel_i64(fn, 1)));
    keel_ret(fn, &x, 1);
    keel_fn_end(fn);
    keel_code *code = place(keel_compiler_finish(compiler));
    keel_compiler_free(compiler);

    keel_stack *stack = keel_stack_new(128 << 10, NULL, NULL);
    cr_assert_eq(keel_stack_call(stack, run_long_function, code, NULL), KEEL_OK);
    keel_stack_free(stack);
}

static void run_huge_slot(void *code)
{
    result_of(code, "f", NULL);
}

Test(interp, a_large_frame_does_not_step_over_the_stacks_guard)
{
    keel_code *code = load(KEEL_TIER_INTERP, "export func @f() {\n"
                                             "    slot &room: 1000000 align 8\n"
                                             "    store [&room], 1:i32\n"
                                             "    ret\n"
                                             "}");
    keel_stack *stack = keel_stack_new(128 << 10, NULL, NULL);
    cr_assert_eq(keel_stack_catch_overflow(stack, NULL), KEEL_OK);
    cr_assert_eq(keel_stack_call(stack, run_huge_slot, code, NULL), KEEL_LIMIT);
    keel_stack_free(stack);
}

Test(interp, its_bytes_run_wherever_they_are_copied)
{
    static const char text[] = "import @datum\n"
                               "func @twice(%x: i32) -> i32 {\n"
                               "    %y = add %x, %x\n"
                               "    ret %y\n"
                               "}\n"
                               "export func @f() -> i32 {\n"
                               "    %x: i32 = load [@datum]\n"
                               "    %y = call @twice(%x)\n"
                               "    %z = call @twice(%y) as (i32) -> i32\n"
                               "    ret %z\n"
                               "}";
    const keel_text_options options = {.compiler.tier = KEEL_TIER_INTERP};
    keel_text *read = keel_text_read(text, sizeof text - 1, &options, NULL);
    cr_assert_not_null(read);
    const keel_object *object = read->object;
    cr_assert_eq(object->reloc_count, 0);

    static const int32_t datum = 11;
    const void *const cells[] = {&datum};
    const keel_placement placement = {
        .address = (uintptr_t)memcpy(fenced_page(), object->bytes, object->size),
        .cells = (uintptr_t)cells,
        .size = object->size,
        .interpreted = true,
        .section_count = object->section_count,
        .sections = object->sections,
    };
    keel_code *code = keel_heap_adopt(heap, &placement, NULL);
    cr_assert_eq(result_of(code, "f", NULL), 44);
    keel_code_free(code);
    keel_text_free(read);
}
