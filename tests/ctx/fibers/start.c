/* Starting a thread on a function of any signature. */
#include "support.h"

#include <keel/start.h>

#include <stdio.h>

TestSuite(start, .timeout = 60);

static _Alignas(16) uint8_t stack[STACK_SIZE];

typedef struct run {
    keel_ctx *main;
    void *result;
    size_t result_size;
} run;

static void *pass_context(keel_ctx *from, void *a0, void *a1)
{
    (void)a0;
    (void)a1;
    return from;
}

static void note_main(void *user, void *first)
{
    ((run *)user)->main = first;
}

static void keep_result(void *user, const void *result)
{
    run *r = user;
    memcpy(r->result, result, r->result_size);
    keel_ctx_abort(r->main, pass_context, NULL, NULL);
}

#define START(function, result)                                    \
    &(keel_start)                                                  \
    {                                                              \
        (void (*)(void))(function), note_main, keep_result, &(run) \
        {                                                          \
            NULL, &(result), sizeof(result)                        \
        }                                                          \
    }

static void run_to_its_end(keel_ctx *ctx)
{
    cr_assert_not_null(ctx);
    keel_ctx_switch(ctx, pass_context, NULL, NULL);
}

/* More of each class than any convention has registers for. */
static double weigh(int32_t a, double b, int64_t c, float d, const char *e, int32_t f, int64_t g,
                    double h, float i, double j, double k, double l, double m, double n, double o,
                    int32_t p, int32_t q, int64_t r, int32_t s, float t)
{
    const double values[] = {a, b, (double)c, (double)d, *e, f, (double)g, h, (double)i, j, k,
                             l, m, n,         o,         p,  q, (double)r, s, (double)t};
    double sum = 0;
    for (size_t at = 0; at < KEEL_COUNT(values); at++)
        sum += values[at] * (double)(at + 1);
    return sum;
}

#define MIXED_ARGUMENTS                                                                       \
    -1, 2.5, INT64_C(3) << 33, 4.25F, "5", 6, INT64_C(-7), 8.0, 9.5F, 10.0, 11.0, 12.0, 13.0, \
        14.0, 15.0, 16, 17, INT64_C(18) << 32, 19, 20.5F

Test(start, arguments_of_every_type_arrive_in_registers_and_on_the_stack)
{
#pragma GCC diagnostic ignored "-Wdouble-promotion"
    for (size_t skew = 0; skew < 16; skew++) {
        double result = 0;
        run_to_its_end(keel_ctx_make_call(stack + skew, sizeof stack - 2 * skew,
                                          START(weigh, result), NULL,
                                          "(i32, f64, i64, f32, ptr, i32, i64, f64, f32, f64, f64,"
                                          " f64, f64, f64, f64, i32, i32, i64, i32, f32) -> f64",
                                          MIXED_ARGUMENTS));
        cr_assert_eq(result, weigh(MIXED_ARGUMENTS));
    }
}

/* On ARM the i64 misses the last registers, and `last` must not take the one that is left. */
static int32_t last_of_many(double a, double b, double c, double d, double e, double f, double g,
                            double h, double i, int32_t j, int32_t k, int32_t l, int64_t m,
                            int32_t last)
{
    return a + b + c + d + e + f + g + h + i == 9 && j + k + l + m == 10 ? last : 0;
}

Test(start, word_after_a_pair_that_missed_the_registers_arrives)
{
    int32_t result = 0;
    run_to_its_end(keel_ctx_make_call(
        stack, sizeof stack, START(last_of_many, result), NULL,
        "(f64, f64, f64, f64, f64, f64, f64, f64, f64, i32, i32, i32, i64, i32) -> i32", 1.0, 1.0,
        1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1, 2, 3, INT64_C(4), 77));
    cr_assert_eq(result, 77);
}

static int32_t minus_seven(void)
{
    return -7;
}

static float halve(float x)
{
    return x / 2;
}

Test(start, narrow_results_arrive_with_their_own_type)
{
    int32_t integer = 0;
    float real = 0;
    run_to_its_end(
        keel_ctx_make_call(stack, sizeof stack, START(minus_seven, integer), NULL, "() -> i32"));
    run_to_its_end(
        keel_ctx_make_call(stack, sizeof stack, START(halve, real), NULL, "(f32) -> f32", 3.0));
    cr_assert(integer == -7 && real == 1.5F);
}

typedef struct triple {
    double x, y, z;
} triple;

static triple rotate(triple t, int8_t add)
{
    return (triple){t.y + add, t.z, t.x};
}

Test(start, structures_are_copied_when_the_thread_is_made)
{
    ffi_type *fields[] = {&ffi_type_double, &ffi_type_double, &ffi_type_double, NULL};
    ffi_type triple_type = {.type = FFI_TYPE_STRUCT, .elements = fields};
    ffi_type *types[] = {&triple_type, &ffi_type_sint8};
    ffi_cif cif;
    cr_assert_eq(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, 2, &triple_type, types), FFI_OK);
    triple argument = {1, 2, 3}, result = {0};
    int8_t add = -5;
    keel_ctx *ctx = keel_ctx_make_ffi_call(stack, sizeof stack, START(rotate, result), NULL, &cif,
                                           (void *[]){&argument, &add});
    memset(&argument, 0, sizeof argument);
    memset(&cif, 0, sizeof cif);
    memset(types, 0, sizeof types);
    run_to_its_end(ctx);
    cr_assert(result.x == -3 && result.y == 3 && result.z == 1);
}

Test(start, function_may_be_variadic)
{
    char text[32], *to = text;
    const char *format = "%d %.1f";
    int integer = 42, length = 0;
    double real = 2.5;
    ffi_type *types[] = {&ffi_type_pointer, &ffi_type_pointer, &ffi_type_sint, &ffi_type_double};
    ffi_cif cif;
    cr_assert_eq(ffi_prep_cif_var(&cif, FFI_DEFAULT_ABI, 2, 4, &ffi_type_sint, types), FFI_OK);
    run_to_its_end(keel_ctx_make_ffi_call(stack, sizeof stack, START(sprintf, length), NULL, &cif,
                                          (void *[]){&to, &format, &integer, &real}));
    cr_assert(length == 6 && strcmp(text, "42 2.5") == 0);
}

Test(start, bad_signature_or_small_stack_is_an_error)
{
    keel_error error;
    float result = 0;
    const keel_start *start = START(halve, result);
    cr_assert_null(keel_ctx_make_call(stack, sizeof stack, start, &error, "(f16)"));
    cr_assert_null(keel_ctx_make_call(stack, sizeof stack, start, &error, "keel ()"));
    EXPECT_ERROR(error, KEEL_INVALID, "a C function");
    cr_assert_null(keel_ctx_make_call(stack, sizeof stack, &(keel_start){0}, &error, "()"));
    for (size_t size = 0; size <= KEEL_HOST_SMALLEST_STACK; size += 3) {
        cr_assert_null(keel_ctx_make_call(stack + 1, size, start, &error, "(f32) -> f32", 1.0));
        EXPECT_ERROR(error, KEEL_LIMIT, "too small");
        cr_assert(stack[0] == 0 && stack[size + 1] == 0);
    }
}
