/* Entering functions, and the calls that they make. */
#include "port.h"
#include "support.h"

#include <keel/ir.h>
#include <keel/stack.h>
#include <keel/targets.h>

#include <stdio.h>

TestSuite(invoke, .init = open_heap, .fini = close_heap, .timeout = 120);

TIER_TEST(invoke, values_travel_as_their_bits_zero_extended)
{
    keel_code *code = load(
        tier, "export func @f keel (%a: i32, %b: f32, %c: f64) -> (f64, i32, f32, i64, i32) {\n"
              "    %n = neg %a\n"
              "    ret %c, %n, %b, -1, -2\n"
              "}");
    const uint64_t signalling = 0x7F800001;
    uint64_t results[6] = {[5] = 99};
    keel_invocation call = {.function = keel_code_find(code, "f"),
                            .args = ARGS(1, signalling, 0x4000000000000000),
                            .results = results,
                            .cause = 5,
                            .trap_pc = 5};
    cr_assert_eq(keel_invoke(heap, &call, NULL), KEEL_OK);
    cr_assert_arr_eq(results,
                     ARGS(0x4000000000000000, 0xFFFFFFFF, signalling, UINT64_MAX, 0xFFFFFFFE, 99),
                     sizeof results);
    cr_assert(call.cause == KEEL_TRAP_NONE && call.trap_pc == 0);
}

TIER_TEST(invoke, a_thousand_arguments_come_back_reversed)
{
    enum {
        COUNT = 1000
    };
    static char text[COUNT * 40];
    char *at = text + sprintf(text, "export func @f keel (");
    for (int i = 0; i < COUNT; i++)
        at += sprintf(at, "%s%%a%d: i64", i ? ", " : "", i);
    for (int i = 0; i < COUNT; i++)
        at += sprintf(at, "%si64", i ? ", " : ") -> (");
    for (int i = 0; i < COUNT; i++)
        at += sprintf(at, "%s%%a%d", i ? ", " : ") { ret ", COUNT - 1 - i);
    sprintf(at, " }");

    static uint64_t values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        values[i] = i;
    keel_invocation call = {.function = keel_code_find(load(tier, text), "f"), .args = values};
    call.results = values;
    cr_assert_eq(keel_invoke(heap, &call, NULL), KEEL_OK);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_eq(values[i], COUNT - 1 - i);
}

TIER_TEST(invoke, only_the_start_of_an_exported_function_can_be_invoked)
{
    keel_code *code = load(tier, "func @hidden() { ret }\n"
                                 "export func @shown() -> i32 { ret 1 }");
    keel_error error = {0};
    keel_invocation call = {.function = keel_code_find(code, "hidden")};
    cr_assert_eq(keel_invoke(heap, &call, &error), KEEL_INVALID);
    cr_assert_str_eq(error.message, "hidden: cannot be invoked, since it is not exported");
    call.function = keel_code_find(code, "shown") + 1;
    cr_assert_eq(keel_invoke(heap, &call, NULL), KEEL_INVALID);
    call.function = 0;
    cr_assert_eq(keel_invoke(heap, &call, NULL), KEEL_INVALID);
}

TIER_TEST(invoke, pins_are_shared_with_keel_callees_and_kept_across_c_ones)
{
    keel_code *code = load(tier, "pins 2\n"
                                 "func @bump keel () {\n"
                                 "    $pin1 = add $pin1, $pin0\n"
                                 "    ret\n"
                                 "}\n"
                                 "func @spoil() {\n"
                                 "    $pin0 = 0\n"
                                 "    ret\n"
                                 "}\n"
                                 "export func @f keel () {\n"
                                 "    call @bump()\n"
                                 "    call @spoil()\n"
                                 "    tail_call @bump()\n"
                                 "}");
    uint64_t pins[2] = {5, 100};
    keel_invocation call = {.function = keel_code_find(code, "f")};
    call.pins = pins;
    cr_assert_eq(keel_invoke(heap, &call, NULL), KEEL_OK);
    cr_assert(pins[0] == 5 && pins[1] == 110);
}

TIER_TEST(invoke, variables_start_at_zero_after_a_tail_call_too)
{
    keel_code *code = load(tier, "export func @f keel (%n: i64, %sum: i64) -> i64 {\n"
                                 "    var $x: i64\n"
                                 "    %next = add %sum, $x\n"
                                 "    $x = 7\n"
                                 "    jump_if eq %n, 0, done\n"
                                 "    %m = sub %n, 1\n"
                                 "    tail_call @f(%m, %next)\n"
                                 "done:\n"
                                 "    %result = add %next, $x\n"
                                 "    ret %result\n"
                                 "}");
    cr_assert_eq(result_of(code, "f", ARGS(10, 0)), 7);
}

static void count_down(void *code)
{
    cr_assert_eq(result_of(code, "narrow", ARGS(1000000, 0)), 3000000);
}

TIER_TEST(invoke, tail_calls_between_unlike_frames_take_no_stack)
{
    keel_code *code = load(tier, "export func @narrow keel (%n: i64, %sum: i64) -> i64 {\n"
                                 "    jump_if eq %n, 0, done\n"
                                 "    tail_call @wide(1, 0, 0, 0, 0, 0, 0, 0, 0, 2, %sum, %n)\n"
                                 "done:\n"
                                 "    ret %sum\n"
                                 "}\n"
                                 "func @wide keel (%a: i64, i64, i64, i64, i64, i64, i64, i64,"
                                 "                 i64, %b: i64, %sum: i64, %n: i64) -> i64 {\n"
                                 "    slot &room: 5000 align 16\n"
                                 "    store [&room + 4992], %a\n"
                                 "    %kept: i64 = load [&room + 4992]\n"
                                 "    %step = add %kept, %b\n"
                                 "    %more = add %sum, %step\n"
                                 "    %m = sub %n, 1\n"
                                 "    tail_call @narrow(%m, %more) as keel (i64, i64) -> i64\n"
                                 "}");
    keel_stack *stack = keel_stack_new(256 << 10, NULL, NULL);
    cr_assert_eq(keel_stack_call(stack, count_down, code, NULL), KEEL_OK);
    keel_stack_free(stack);
}

static double mix(int32_t a, float b, int64_t c, double d, const int32_t *e, int32_t f, int32_t g,
                  int32_t h, int32_t i)
{
    return a + (double)b + (double)c + d + *e + f + g + h * i;
}

static int32_t minus_one(void)
{
    return -1;
}

static float half(float x)
{
    return x / 2;
}

TIER_TEST(invoke, host_functions_take_and_give_every_type)
{
    static const int32_t datum = 1000;
    const keel_binding bindings[] = {
        BIND("mix", "(i32, f32, i64, f64, ptr, i32, i32, i32, i32) -> f64", mix),
        BIND("minus_one", "() -> i32", minus_one),
        BIND("half", "(f32) -> f32", half),
        {.name = "datum", .address = (uintptr_t)&datum},
    };
    keel_code *code =
        load_with(tier,
                  "import @mix(i32, f32, i64, f64, ptr, i32, i32, i32, i32) -> f64\n"
                  "import @minus_one() -> i32\n"
                  "import @half(f32) -> f32\n"
                  "import @datum\n"
                  "export func @f() -> i64 {\n"
                  "    %a = call @minus_one()\n"
                  "    %b = call @half(5.0) as (f32) -> f32\n"
                  "    %sum = call @mix(%a, %b, 0x100000000, 0.5, @datum, 1, 2, 3, 4)\n"
                  "    %whole = to_s64 %sum\n"
                  "    %wide = u_to_i64 %a\n"
                  "    %result = add %whole, %wide\n"
                  "    ret %result\n"
                  "}",
                  bindings, KEEL_COUNT(bindings));
    cr_assert_eq(result_of(code, "f", NULL), UINT64_C(0x100000000) + 1017 + 0xFFFFFFFF);
}

static const char caller_text[] = "pins 1\n"
                                  "export func @call keel (%f: ptr, %x: i32) -> (i32, ptr) {\n"
                                  "    $pin0 = 5\n"
                                  "    %q = call %f(%x) as keel (i32) -> i32\n"
                                  "    ret %q, $pin0\n"
                                  "}\n"
                                  "export func @tail keel (%f: ptr, %x: i32) -> i32 {\n"
                                  "    tail_call %f(%x) as keel (i32) -> i32\n"
                                  "}";

static const char callee_text[] = "pins 1\n"
                                  "export func @divide keel (%x: i32) -> i32 {\n"
                                  "    $pin0 = add $pin0, 1\n"
                                  "    %q = sdiv 100, %x\n"
                                  "    ret %q\n"
                                  "}\n"
                                  "export func @other keel () { ret }\n"
                                  "func @hidden keel (%x: i32) -> i32 { ret %x }";

static void check_calls_across_objects(keel_tier from, keel_tier to)
{
    keel_code *caller = load(from, caller_text);
    keel_addr divide = keel_code_find(load(to, callee_text), "divide");
    uint64_t results[2] = {0};
    keel_invocation call = {.function = keel_code_find(caller, "call"), .args = ARGS(divide, 4)};
    call.results = results;
    cr_assert_eq(keel_invoke(heap, &call, NULL), KEEL_OK);
    cr_assert(results[0] == 25 && results[1] == 6);
    cr_assert_eq(result_of(caller, "tail", ARGS(divide, 5)), 20);

    call = trap_of(caller, "call", ARGS(divide, 0));
    cr_assert_eq(call.cause, KEEL_TRAP_DIVIDE_BY_ZERO);
    cr_assert_str_eq(name_at(call.trap_pc), "divide");
}

TIER_TEST(invoke, calls_pins_and_traps_cross_objects)
{
    check_calls_across_objects(tier, tier);
}

Test(invoke, the_interpreter_calls_exported_machine_code)
{
    check_calls_across_objects(KEEL_TIER_INTERP, KEEL_TIER_FAST);
}

static void expect_refusal(const keel_code *caller, keel_addr callee, const char *words)
{
    uint64_t results[2];
    keel_invocation call = {.function = keel_code_find(caller, "call"), .args = ARGS(callee, 1)};
    call.results = results;
    keel_error error = {0};
    cr_assert_eq(keel_invoke(heap, &call, &error), KEEL_INVALID);
    cr_assert(strstr(error.message, "call: ") && strstr(error.message, words), "%s", error.message);
}

Test(invoke, the_interpreter_refuses_a_call_that_it_cannot_make)
{
    keel_code *caller = load(KEEL_TIER_INTERP, caller_text);
    keel_code *interpreted = load(KEEL_TIER_INTERP, callee_text);
    keel_code *compiled = load(KEEL_TIER_FAST, callee_text);
    expect_refusal(caller, keel_code_find(interpreted, "other"), "another signature");
    expect_refusal(caller, keel_code_find(compiled, "other"), "another signature");
    expect_refusal(caller, keel_code_find(interpreted, "divide") + 4, "starts elsewhere");
    expect_refusal(caller, keel_code_find(compiled, "hidden"), "not interpreted, exported or C");
}

static void invoke_with_zeros(void *function)
{
    static const uint64_t zeros[KEEL_MAX_ARITY];
    keel_invoke(heap, &(keel_invocation){.function = *(keel_addr *)function, .args = zeros}, NULL);
}

Test(invoke, a_long_argument_list_does_not_step_over_the_stacks_guard)
{
    require_port();
    static keel_type params[KEEL_MAX_ARITY];
    for (size_t i = 0; i < KEEL_COUNT(params); i++)
        params[i] = KEEL_I64;
    keel_compiler *compiler =
        keel_compiler_new(&(keel_compiler_options){.target = keel_target_host()}, NULL);
    keel_signature signature = {.params = params, .param_count = KEEL_COUNT(params)};
    keel_symbol f = keel_declare(compiler, "f", keel_sig_of(compiler, &signature));
    keel_export(compiler, f);
    keel_fn *fn = keel_fn_begin(compiler, f);
    keel_ret(fn, NULL, 0);
    keel_fn_end(fn);
    keel_addr function = keel_code_address(place(keel_compiler_finish(compiler)), f);
    keel_compiler_free(compiler);

    /* Linux maps downwards, so the second stack lies under the first one's guard. */
    keel_stack *stack = keel_stack_new(64 << 10, NULL, NULL);
    keel_stack *under = keel_stack_new(1 << 20, NULL, NULL);
    uint8_t *bytes = memset(keel_stack_base(under), 1, keel_stack_size(under));
    cr_assert_eq(keel_stack_catch_overflow(stack, NULL), KEEL_OK);
    cr_assert_eq(keel_stack_call(stack, invoke_with_zeros, &function, NULL), KEEL_LIMIT);
    cr_assert_null(memchr(bytes, 0, keel_stack_size(under)));
    keel_stack_free(under);
    keel_stack_free(stack);
}
