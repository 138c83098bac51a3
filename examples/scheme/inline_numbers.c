/* Inline code for arithmetic and comparison. */
#include "inliner.h"

/* A value that is made on several paths. */
typedef struct merge {
    keel_var result;
    keel_block done;
} merge;

static merge begin_merge(use *u, keel_type what)
{
    const keel_var result = keel_var_new(u->fn, what);
    return (merge){result, keel_block_new(u->fn)};
}

/* Ends one path, and starts the next. */
static void merge_and_start(use *u, merge m, keel_value result, keel_block next)
{
    keel_set(u->fn, m.result, result);
    keel_jump(u->fn, m.done);
    keel_block_start(u->fn, next);
}

static keel_value end_merge(use *u, merge m, keel_value result)
{
    merge_and_start(u, m, result, m.done);
    return keel_get(u->fn, m.result);
}

/* ---- Arithmetic: the variant is a keel_op ---- */

static keel_value fixnum_as_real(use *u, keel_value x)
{
    return keel_unary(u->fn, KEEL_OP_S_TO_F64, untagged(u, fixnum_or(u, x, failed(u))));
}

static keel_value as_real(use *u, keel_value x)
{
    if (type_in(x) != T_ANY)
        return type_in(x) == T_FLONUM ? x : fixnum_as_real(u, x);
    const merge m = begin_merge(u, KEEL_F64);
    const keel_block other = keel_cold_block_new(u->fn);
    check_kind(u->e, x, FLONUM, other);
    merge_and_start(u, m, convert(u->e, x, T_FLONUM), other);
    return end_merge(u, m, fixnum_as_real(u, x));
}

static keel_value combine_reals(use *u, keel_value a, keel_value b)
{
    a = as_real(u, a);
    return keel_binary(u->fn, (keel_op)u->variant, a, as_real(u, b));
}

static keel_value combine_fixnums(use *u, keel_value a, keel_value b, keel_block otherwise)
{
    a = fixnum_or(u, a, otherwise);
    b = fixnum_or(u, b, otherwise);
    if (u->variant == KEEL_OP_MUL)
        b = untagged(u, b);
    return keel_checked(u->fn, (keel_op)u->variant, a, b, failed(u));
}

static keel_value combine(use *u, keel_value a, keel_value b)
{
    if (type_in(a) == T_FLONUM || type_in(b) == T_FLONUM)
        return combine_reals(u, a, b);
    if (type_in(a) == T_FIXNUM && type_in(b) == T_FIXNUM)
        return combine_fixnums(u, a, b, failed(u));
    const merge m = begin_merge(u, KEEL_REF);
    const keel_block inexact = keel_cold_block_new(u->fn);
    merge_and_start(u, m, boxed(u->e, combine_fixnums(u, a, b, inexact)), inexact);
    return end_merge(u, m, boxed(u->e, combine_reals(u, a, b)));
}

static keel_value arithmetic(use *u)
{
    keel_value result = u->args[0];
    for (uint32_t i = 1; i < u->node->count; i++)
        result = combine(u, result, u->args[i]);
    return result;
}

/* Subtracting from zero would not make -0.0. */
static keel_value negate(use *u)
{
    return combine(u, u->args[0], word(u->e, (intptr_t)fixnum(-1)));
}

static void check_divisor(use *u)
{
    if (type_in(u->args[1]) != T_FLONUM)
        keel_jump_unless(u->fn, u->args[1], failed(u));
}

static keel_value divide(use *u)
{
    check_divisor(u);
    if (u->node->type == T_FLONUM)
        return combine_reals(u, u->args[0], u->args[1]);
    const merge m = begin_merge(u, KEEL_REF);
    const keel_block inexact = keel_block_new(u->fn);
    check_kind(u->e, u->args[0], FIXNUM, inexact);
    check_kind(u->e, u->args[1], FIXNUM, inexact);
    merge_and_start(u, m, call_in_c(u), inexact);
    return end_merge(u, m, boxed(u->e, combine_reals(u, u->args[0], u->args[1])));
}

/* Both operands keep their tags, which cancel in a quotient and stay in a remainder. */
static keel_value on_fixnums(use *u)
{
    const keel_value a = fixnum_or(u, u->args[0], failed(u));
    const keel_value b = fixnum_or(u, u->args[1], failed(u));
    if (u->variant == KEEL_OP_SDIV || u->variant == KEEL_OP_SREM)
        check_divisor(u);
    const keel_value result = keel_binary(u->fn, (keel_op)u->variant, a, b);
    return u->variant == KEEL_OP_SDIV ? keel_checked(u->fn, KEEL_OP_ADD, result, result, failed(u))
                                      : result;
}

static keel_value modulo(use *u)
{
    keel_fn *fn = u->fn;
    const keel_value remainder = on_fixnums(u), zero = word(u->e, 0);
    const keel_value divisor = fixnum_or(u, u->args[1], failed(u));
    const keel_value signs_differ =
        keel_compare(fn, KEEL_LT, keel_xor(fn, remainder, divisor), zero);
    const keel_value correction = keel_select(fn, remainder, divisor, zero);
    return keel_add(fn, remainder, keel_select(fn, signs_differ, correction, zero));
}

static keel_value to_inexact(use *u)
{
    return as_real(u, u->args[0]);
}

static keel_value square_root(use *u)
{
    if (type_in(u->args[0]) != T_FLONUM)
        return call_in_c(u);
    keel_branch(u->fn, KEEL_LT, u->args[0], keel_f64(u->fn, 0), failed(u));
    return keel_unary(u->fn, KEEL_OP_SQRT, u->args[0]);
}

/* ---- Comparison: the variant is a keel_cond ---- */

/* The second of `(zero? x)` is 0. */
static keel_value compared(use *u, uint32_t index)
{
    return index < u->node->count ? u->args[index] : word(u->e, 0);
}

/* Any other fixnum might change if it were converted, so C compares it. */
static keel_value exact_real_or(use *u, uint32_t index, keel_block otherwise)
{
    const keel_value x = compared(u, index);
    const node *n = index < u->node->count ? u->node->parts[index] : NULL;
    if (!n ||
        (n->kind == CONSTANT && n->type == T_FIXNUM && (intptr_t)n->datum == (int32_t)n->datum))
        return keel_f64(u->fn, n ? real_of(n->datum) : 0);
    check_kind(u->e, x, FLONUM, otherwise);
    return type_in(x) == T_FIXNUM ? keel_f64(u->fn, 0) : convert(u->e, x, T_FLONUM);
}

static void decide(use *u, keel_value a, keel_value b, keel_block then, keel_block otherwise)
{
    check_order(u, a, b, otherwise);
    keel_jump(u->fn, then);
}

static void compare_reals(use *u, keel_block then, keel_block otherwise)
{
    const keel_block mixed = keel_cold_block_new(u->fn);
    const keel_value a = exact_real_or(u, 0, mixed);
    decide(u, a, exact_real_or(u, 1, mixed), then, otherwise);
    keel_block_start(u->fn, mixed);
    check_differs(u->e, call_in_c(u), FALSE, otherwise);
    keel_jump(u->fn, then);
}

static void compare(use *u, keel_block otherwise)
{
    const type left = type_in(compared(u, 0)), right = type_in(compared(u, 1));
    const keel_block then = keel_block_new(u->fn);
    if (left != T_FLONUM && right != T_FLONUM) {
        const keel_block other = keel_cold_block_new(u->fn);
        const keel_value a = fixnum_or(u, compared(u, 0), other);
        decide(u, a, fixnum_or(u, compared(u, 1), other), then, otherwise);
        keel_block_start(u->fn, other);
    }
    if (left == T_FIXNUM && right == T_FIXNUM)
        keel_trap(u->fn, KEEL_TRAP_UNREACHABLE);
    else
        compare_reals(u, then, otherwise);
    keel_block_start(u->fn, then);
}

/* min and max. */
static keel_value extreme(use *u)
{
    const merge m = begin_merge(u, KEEL_REF);
    const keel_block inexact = keel_cold_block_new(u->fn);
    const keel_value a = fixnum_or(u, u->args[0], inexact);
    const keel_value b = fixnum_or(u, u->args[1], inexact);
    const keel_value best =
        keel_select(u->fn, keel_compare(u->fn, (keel_cond)u->variant, a, b), a, b);
    merge_and_start(u, m, boxed(u->e, best), inexact);
    return end_merge(u, m, call_in_c(u));
}

static void test_parity(use *u, keel_block otherwise)
{
    check_order(u, fixnum_or(u, u->args[0], failed(u)), keel_ptr(u->fn, fixnum(1)), otherwise);
}

const inliner number_inliners[] = {
    VALUE("+", 2, MANY, arithmetic, KEEL_OP_ADD, GIVES_NUMBER),
    VALUE("-", 2, MANY, arithmetic, KEEL_OP_SUB, GIVES_NUMBER),
    VALUE("*", 2, MANY, arithmetic, KEEL_OP_MUL, GIVES_NUMBER),
    VALUE("-", 1, 1, negate, KEEL_OP_MUL, GIVES_NUMBER),
    VALUE("/", 2, 2, divide, KEEL_OP_FDIV, GIVES_INEXACT),
    VALUE("quotient", 2, 2, on_fixnums, KEEL_OP_SDIV, GIVES_FIXNUM),
    VALUE("remainder", 2, 2, on_fixnums, KEEL_OP_SREM, GIVES_FIXNUM),
    VALUE("modulo", 2, 2, modulo, KEEL_OP_SREM, GIVES_FIXNUM),
    VALUE("logand", 2, 2, on_fixnums, KEEL_OP_AND, GIVES_FIXNUM),
    VALUE("logior", 2, 2, on_fixnums, KEEL_OP_OR, GIVES_FIXNUM),
    VALUE("logxor", 2, 2, on_fixnums, KEEL_OP_XOR, GIVES_FIXNUM),
    VALUE("inexact", 1, 1, to_inexact, 0, GIVES_FLONUM),
    VALUE("exact->inexact", 1, 1, to_inexact, 0, GIVES_FLONUM),
    VALUE("sqrt", 1, 1, square_root, 0, GIVES_INEXACT),
    VALUE("min", 2, 2, extreme, KEEL_LT, GIVES_NUMBER),
    VALUE("max", 2, 2, extreme, KEEL_GT, GIVES_NUMBER),
    TEST("=", 2, compare, KEEL_EQ),
    TEST("<", 2, compare, KEEL_LT),
    TEST(">", 2, compare, KEEL_GT),
    TEST("<=", 2, compare, KEEL_LE),
    TEST(">=", 2, compare, KEEL_GE),
    TEST("zero?", 1, compare, KEEL_EQ),
    TEST("negative?", 1, compare, KEEL_LT),
    TEST("positive?", 1, compare, KEEL_GT),
    TEST("even?", 1, test_parity, KEEL_NO_BITS),
    TEST("odd?", 1, test_parity, KEEL_ANY_BITS),
    {0},
};
