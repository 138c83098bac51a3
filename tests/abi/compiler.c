/* The C convention, with generated code as the caller and the callee of the C compiler's. Each
 * shape is hard for some machine, and holds on all. */
#include "shape.h"

#include <keel/ir.h>

/* clang-format off */
#define FIVE_WORDS(X) X(0, i32) X(1, i32) X(2, i32) X(3, i32) X(4, i32)

/* On sparc32 these two lie across the last register and the stack. */
#define SPLIT_DOUBLE(X, Y) FIVE_WORDS(X) X(5, f64) X(6, f32) Y(7, f64)
#define SPLIT_PAIR(X, Y) FIVE_WORDS(X) X(5, i64) Y(6, i64)

/* There doubles start in odd registers, and at odd words of the stack. */
#define ODD_DOUBLES(X, Y) X(0, f32) X(1, f64) X(2, f64) X(3, f32) X(4, f64) X(5, i32) Y(6, f64)

/* On sparc64 each value uses up a register of both kinds. Floats stay in registers for longer than
 * integers do, and what is narrow lies at the end of its word of the stack. */
#define SHARED_SLOTS(X, Y)                                                                    \
    X(0, f32) X(1, i32) X(2, f64) X(3, i64) X(4, f32) X(5, i32) X(6, f64) X(7, i32) X(8, f32) \
    X(9, i64) X(10, f64) X(11, i32) X(12, f32) X(13, i32) X(14, f64) X(15, f32) X(16, f32)    \
    X(17, f64) X(18, i32) Y(19, f32)

/* Under o32 only leading floats go in float registers, and a pair starts at an even word. */
#define LEADING_FLOATS(X, Y) X(0, f32) X(1, f32) X(2, f32) X(3, f32) Y(4, f32)
#define SKIPPED_WORD(X, Y) X(0, f32) X(1, f64) X(2, i32) Y(3, i64)
#define FLOAT_THEN_WORD(X, Y) X(0, f64) X(1, i32) X(2, f32) Y(3, f64)
#define WORD_THEN_FLOAT(X, Y) X(0, i32) X(1, f64) X(2, f32) Y(3, i32)
#define LATE_PAIR(X, Y) X(0, i32) X(1, f32) X(2, i32) X(3, i64) Y(4, i32)

#define SHAPES(Z) Z(LEADING_FLOATS) Z(SKIPPED_WORD) Z(FLOAT_THEN_WORD) Z(WORD_THEN_FLOAT) Z(LATE_PAIR) \
    Z(SPLIT_DOUBLE) Z(SPLIT_PAIR) Z(ODD_DOUBLES) Z(SHARED_SLOTS)

#define DEFINE(list) DEFINE_IN_C(of_##list, list, )
#define ROW(list) IN_C(of_##list, list)

SHAPES(DEFINE)

static const in_c functions[] = {SHAPES(ROW)};
/* clang-format on */

ASM_TEST(compiler, arguments_go_where_the_c_compiler_has_them)
{
    for (size_t i = 0; i < KEEL_COUNT(functions); i++)
        check_with_c(&functions[i]);
}

/* ---- Where a convention extends an i32, the compiler relies on that ---- */

enum {
    ADDENDS = 10
};

#define TEN_I32S "(i32, i32, i32, i32, i32, i32, i32, i32, i32, i32)"

static int64_t sum(int32_t a, int32_t b, int32_t c, int32_t d, int32_t e, int32_t f, int32_t g,
                   int32_t h, int32_t i, int32_t j)
{
    return (int64_t)a + b + c + d + e + f + g + h + i + j;
}

/* Passes twice its parameter to `sum`, and returns that too. */
static void build_doubler(keel_fn *fn, keel_symbol import)
{
    const keel_value twice = keel_add(fn, keel_param(fn, 0), keel_param(fn, 0));
    keel_value args[ADDENDS], total;
    for (uint32_t i = 0; i < ADDENDS; i++)
        args[i] = twice;
    keel_call(fn, import, args, &total);
    keel_store(fn, keel_ptr(fn, (uintptr_t)&returned), 0, total);
    keel_ret(fn, &twice, 1);
}

ASM_TEST(compiler, an_i32_that_has_wrapped_reaches_c_with_its_sign)
{
    keel_compiler *compiler = new_compiler(KEEL_TIER_FAST);
    const keel_symbol f = keel_declare(compiler, "f", keel_sig_parse(compiler, "(i32) -> i32"));
    const keel_binding binding = {"sum", TEN_I32S " -> i64", (keel_c_function *)sum, 0};
    const keel_symbol import =
        keel_import_function(compiler, "sum", keel_sig_parse(compiler, binding.signature));
    keel_fn *fn = keel_fn_begin(compiler, f);
    build_doubler(fn, import);
    keel_fn_end(fn);

    int32_t (*doubler)(int32_t) =
        (int32_t(*)(int32_t))keel_code_pointer(place_compiled(compiler, &binding), f);
    const volatile int64_t twice = doubler(0x7fffffff);
    cr_assert_eq(twice, -2);
    cr_assert_eq(returned.i64, -2 * (int64_t)ADDENDS);
}
