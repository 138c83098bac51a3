/* Division and conversions, which a 32-bit machine does by way of floats, against the C compiler's.
 * The operands crowd where an estimate or a second rounding would go wrong. */
#include "fuzz/random.h"
#include "port.h"

#include <criterion/criterion.h>
#include <keel/code.h>
#include <keel/ir.h>
#include <keel/targets.h>

#include <inttypes.h>

enum {
    TRIALS = 40000
};

typedef uint64_t binary(uint64_t a, uint64_t b);

static keel_heap *heap;

static void open_heap(void)
{
    heap = keel_heap_new(keel_host_space(), NULL, NULL);
    cr_assert_not_null(heap);
}

static void close_heap(void)
{
    keel_heap_free(heap);
}

TestSuite(wide, .init = open_heap, .fini = close_heap);

static keel_value from_bits(keel_fn *fn, keel_type type, keel_value bits)
{
    if (type == KEEL_I32 || type == KEEL_F32)
        bits = keel_unary(fn, KEEL_OP_WRAP, bits);
    return keel_type_is_float(type) ? keel_unary(fn, KEEL_OP_BITCAST, bits) : bits;
}

static keel_symbol define(keel_compiler *compiler, keel_op op, keel_type type)
{
    const keel_symbol f =
        keel_declare(compiler, "f", keel_sig_parse(compiler, "(i64, i64) -> i64"));
    keel_fn *fn = keel_fn_begin(compiler, f);
    const keel_value a = from_bits(fn, type, keel_param(fn, 0));
    keel_value result = keel_family_of(op) == KEEL_FAMILY_UNARY
                            ? keel_unary(fn, op, a)
                            : keel_binary(fn, op, a, from_bits(fn, type, keel_param(fn, 1)));
    if (keel_type_is_float(keel_type_of(result)))
        result = keel_unary(fn, KEEL_OP_BITCAST, result);
    result = keel_unary(fn, KEEL_OP_U_TO_I64, result);
    keel_ret(fn, &result, 1);
    keel_fn_end(fn);
    return f;
}

/* With no features, so that no optional instruction does the work. */
static binary *compiled(keel_op op, keel_type type)
{
    require_port();
    keel_compiler *compiler =
        keel_compiler_new(&(keel_compiler_options){.target = keel_target_host()}, NULL);
    const keel_symbol f = define(compiler, op, type);
    const keel_object *object = keel_compiler_finish(compiler);
    cr_assert_not_null(object, "%s", keel_compiler_error(compiler)->message);
    const keel_code *code = keel_heap_place(heap, object, NULL, 0, NULL);
    cr_assert_not_null(code);
    keel_compiler_free(compiler);
    return (binary *)keel_code_pointer(code, f);
}

static void check(keel_op op, binary *f, uint64_t a, uint64_t b, uint64_t expected)
{
    const uint64_t got = f(a, b);
    if (got != expected)
        cr_assert_fail("%s %#" PRIx64 ", %#" PRIx64 ": got %#" PRIx64 ", expected %#" PRIx64,
                       keel_ops[op].name, a, b, got, expected);
}

/* Of any length, and often with long runs of ones or zeros. */
static uint64_t any_size(rng *r, uint32_t width)
{
    uint64_t bits = random_bits(r);
    if (one_in(r, 2)) {
        const uint64_t run = UINT64_MAX >> below(r, 64);
        bits = one_in(r, 2) ? bits | run : bits & ~run;
    }
    return bits >> (64 - width + below(r, width));
}

static void check_division(keel_type type, uint32_t width)
{
    binary *const sdiv = compiled(KEEL_OP_SDIV, type);
    binary *const udiv = compiled(KEEL_OP_UDIV, type);
    binary *const srem = compiled(KEEL_OP_SREM, type);
    binary *const urem = compiled(KEEL_OP_UREM, type);
    const uint64_t mask = UINT64_MAX >> (64 - width);
    rng r = {width};
    for (uint32_t i = 0; i < TRIALS; i++) {
        uint64_t a = any_size(&r, width);
        uint64_t b = any_size(&r, width);
        b += !b;
        if (one_in(&r, 2))
            a = (a / b * b + below(&r, 3) - 1) & mask;
        check(KEEL_OP_UDIV, udiv, a, b, a / b);
        check(KEEL_OP_UREM, urem, a, b, a % b);

        a = one_in(&r, 2) ? a : 0 - a;
        b = one_in(&r, 2) ? b : 0 - b;
        const int64_t x = width == 32 ? (int32_t)a : (int64_t)a;
        const int64_t y = width == 32 ? (int32_t)b : (int64_t)b;
        if (y != -1) {
            check(KEEL_OP_SDIV, sdiv, a, b, (uint64_t)(x / y) & mask);
            check(KEEL_OP_SREM, srem, a, b, (uint64_t)(x % y) & mask);
        }
    }
}

Test(wide, division_agrees_with_c_beside_every_multiple)
{
    check_division(KEEL_I32, 32);
    check_division(KEEL_I64, 64);
}

static uint64_t bits_of_float(float x)
{
    return keel_read(&x, sizeof x, KEEL_HOST_ORDER);
}

static uint64_t bits_of_double(double x)
{
    return keel_read(&x, sizeof x, KEEL_HOST_ORDER);
}

Test(wide, an_i64_is_rounded_once_on_its_way_to_a_float)
{
    binary *const s_to_f32 = compiled(KEEL_OP_S_TO_F32, KEEL_I64);
    binary *const u_to_f32 = compiled(KEEL_OP_U_TO_F32, KEEL_I64);
    binary *const s_to_f64 = compiled(KEEL_OP_S_TO_F64, KEEL_I64);
    binary *const u_to_f64 = compiled(KEEL_OP_U_TO_F64, KEEL_I64);
    rng r = {1};
    for (uint32_t i = 0; i < TRIALS; i++) {
        /* Halfway between two floats, and then a little to either side. */
        const uint32_t precision = one_in(&r, 2) ? 24 : 53;
        uint64_t a = (random_bits(&r) | KEEL_BIT(63)) >> (63 - precision) | 1U;
        a <<= below(&r, 64 - precision);
        a += any_size(&r, 12);
        a -= any_size(&r, 12);
        a = one_in(&r, 2) ? a : 0 - a;
        check(KEEL_OP_S_TO_F32, s_to_f32, a, 0, bits_of_float((float)(int64_t)a));
        check(KEEL_OP_U_TO_F32, u_to_f32, a, 0, bits_of_float((float)a));
        check(KEEL_OP_S_TO_F64, s_to_f64, a, 0, bits_of_double((double)(int64_t)a));
        check(KEEL_OP_U_TO_F64, u_to_f64, a, 0, bits_of_double((double)a));
    }
}

Test(wide, a_float_is_truncated_to_an_i64_as_c_does_it)
{
    binary *const to_s64 = compiled(KEEL_OP_TO_S64, KEEL_F64);
    binary *const to_u64 = compiled(KEEL_OP_TO_U64, KEEL_F64);
    rng r = {2};
    for (uint32_t i = 0; i < TRIALS; i++) {
        const double significand = (double)any_size(&r, 53);
        const double x = significand * 0x1p11 / (double)KEEL_BIT(below(&r, 40));
        check(KEEL_OP_TO_U64, to_u64, bits_of_double(x), 0, (uint64_t)x);
        const double y = one_in(&r, 2) ? x / 2 : -x / 2;
        check(KEEL_OP_TO_S64, to_s64, bits_of_double(y), 0, (uint64_t)(int64_t)y);
    }
}

Test(wide, a_routine_does_not_take_a_number_from_the_symbols_declared_after_its_use)
{
    for (size_t port = 0; keel_target_at(port); port++) {
        keel_compiler *compiler =
            keel_compiler_new(&(keel_compiler_options){.target = keel_target_at(port)}, NULL);
        cr_assert_eq(define(compiler, KEEL_OP_SDIV, KEEL_I64).index, 0);
        cr_assert_eq(define(compiler, KEEL_OP_UREM, KEEL_I64).index, 1);
        cr_assert_not_null(keel_compiler_finish(compiler));
        keel_compiler_free(compiler);
    }
}
