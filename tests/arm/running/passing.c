/* The hard-float AAPCS, with generated code as the caller and the callee of the C compiler's code
 * in both instruction sets. */
#include "abi/shape.h"

/* clang-format off */
/* s1 is left over and taken, then s5, and d7 is the last double in a register. */
#define BACK_FILLED(X, Y) \
    X(0, f32) X(1, f64) X(2, f32) X(3, f32) X(4, f64) X(5, f64) X(6, f32) X(7, f64) X(8, f64) Y(9, f64)

/* Once a double has gone to the stack, s1 stays empty. */
#define NOT_BACK_FILLED(X, Y) \
    X(0, f32) X(1, f64) X(2, f64) X(3, f64) X(4, f64) X(5, f64) X(6, f64) X(7, f64) X(8, f64) Y(9, f32)

#define ALL_SINGLES(X, Y)                                                                     \
    X(0, f32) X(1, f32) X(2, f32) X(3, f32) X(4, f32) X(5, f32) X(6, f32) X(7, f32) X(8, f32) \
    X(9, f32) X(10, f32) X(11, f32) X(12, f32) X(13, f32) X(14, f32) X(15, f32) X(16, f32) Y(17, f64)

/* r1 stays empty, and the stack has a gap. */
#define EVEN_PAIR(X, Y) X(0, i32) X(1, i64) X(2, i32) X(3, i64) Y(4, i32)

/* The pair is not split between r3 and the stack, and nothing later takes r3. */
#define UNSPLIT_PAIR(X, Y) X(0, i32) X(1, i32) X(2, i32) X(3, i64) X(4, i32) X(5, f32) Y(6, i64)

/* The same when a float is on the stack already. */
#define LATE_PAIR(X, Y)                                                                       \
    X(0, f64) X(1, f64) X(2, f64) X(3, f64) X(4, f64) X(5, f64) X(6, f64) X(7, f64) X(8, f32) \
    X(9, i64) X(10, i32) X(11, i64) Y(12, i32)

#define SHAPES(Z) \
    Z(BACK_FILLED) Z(NOT_BACK_FILLED) Z(ALL_SINGLES) Z(EVEN_PAIR) Z(UNSPLIT_PAIR) Z(LATE_PAIR)

#define DEFINE(list)                                                \
    DEFINE_IN_C(arm_##list, list, __attribute__((target("arm")))) \
    DEFINE_IN_C(thumb_##list, list, __attribute__((target("thumb"))))
#define ROWS(list) IN_C(arm_##list, list) IN_C(thumb_##list, list)

SHAPES(DEFINE)

static const in_c functions[] = {SHAPES(ROWS)};
/* clang-format on */

ASM_TEST(passing, arguments_go_where_the_c_compiler_has_them_in_arm_and_thumb_code)
{
    for (size_t i = 0; i < KEEL_COUNT(functions); i++) {
        cr_assert_eq((uintptr_t)functions[i].callee % 2, i % 2);
        cr_assert_eq((uintptr_t)functions[i].caller % 2, i % 2);
        check_with_c(&functions[i]);
    }
}
