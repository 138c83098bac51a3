/* The primitives for fixnums and flonums. */
#include "primitives.h"

#include <math.h>
#include <string.h>

/* ---- Text ---- */

/* 0 if it is none. */
static int radix_of(const call *c)
{
    const intptr_t radix = integer_of(optional(c, 1, fixnum(10)));
    return radix >= 2 && radix <= 36 ? (int)radix : 0;
}

static scm number_to_string(const call *c)
{
    char text[NUMBER_TEXT_SIZE];
    if (!radix_of(c) || (is(FLONUM, c->args[0]) && radix_of(c) != 10))
        return refuse_arguments(c, "unsupported radix:");
    format_number(c->args[0], radix_of(c), text);
    return decode_string(text, strlen(text));
}

static scm overflow(const call *c)
{
    return refuse_arguments(c, "fixnum overflow:");
}

static scm string_to_number(const call *c)
{
    if (!radix_of(c))
        return refuse_arguments(c, "unsupported radix:");
    const scm number = parse_number(encode_string(c->args[0]), radix_of(c));
    return number == FAILED ? overflow(c) : number;
}

/* ---- Arithmetic: the variant is the operator ---- */

static scm combine_reals(int op, double a, double b)
{
    return make_flonum(op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b);
}

static scm checked_fixnum(const call *c, intptr_t number)
{
    return fits_fixnum(number) ? fixnum(number) : overflow(c);
}

static scm division_by_zero(const call *c)
{
    return refuse_arguments(c, "division by zero:");
}

static scm divide_integers(const call *c, intptr_t a, intptr_t b)
{
    const int op = c->callee->variant;
    if (b == 0)
        return division_by_zero(c);
    const intptr_t remainder = a % b;
    if (op == 'm' && remainder != 0 && (remainder < 0) != (b < 0))
        return fixnum(remainder + b);
    if (op == 'm' || op == 'r')
        return fixnum(remainder);
    if (op == '/' && remainder != 0)
        return make_flonum((double)a / (double)b);
    return checked_fixnum(c, a / b);
}

static scm combine_integers(const call *c, intptr_t a, intptr_t b)
{
    intptr_t product = 0;
    switch (c->callee->variant) {
    case '+':
        return checked_fixnum(c, a + b);
    case '-':
        return checked_fixnum(c, a - b);
    case '*':
        return __builtin_mul_overflow(a, b, &product) ? overflow(c) : checked_fixnum(c, product);
    default:
        return divide_integers(c, a, b);
    }
}

static scm combine(const call *c, scm a, scm b)
{
    if (is(FIXNUM, a) && is(FIXNUM, b))
        return combine_integers(c, integer_of(a), integer_of(b));
    if (b == fixnum(0) && c->callee->variant == '/')
        return division_by_zero(c);
    return combine_reals(c->callee->variant, real_of(a), real_of(b));
}

static scm arithmetic(const call *c)
{
    const int op = c->callee->variant;
    if (c->count == 1 && op == '-' && is(FLONUM, c->args[0]))
        return make_flonum(-real_of(c->args[0]));
    if (c->count == 1 && (op == '-' || op == '/'))
        return combine(c, fixnum(op == '/'), c->args[0]);
    scm result = optional(c, 0, fixnum(op == '*'));
    for (size_t i = 1; i < c->count && result != FAILED; i++)
        result = combine(c, result, c->args[i]);
    return result;
}

static scm not_real(const call *c)
{
    return refuse_arguments(c, "the result is not real:");
}

static scm integer_power(const call *c, intptr_t base, intptr_t power)
{
    intptr_t result = 1;
    for (; power > 0; power /= 2)
        if ((power % 2 && __builtin_mul_overflow(result, base, &result)) ||
            (power > 1 && __builtin_mul_overflow(base, base, &base)))
            return overflow(c);
    return checked_fixnum(c, result);
}

static scm expt(const call *c)
{
    const scm base = c->args[0], power = c->args[1];
    if (power == fixnum(0))
        return fixnum(1);
    if (is(FIXNUM, base) && is(FIXNUM, power) && integer_of(power) > 0)
        return integer_power(c, integer_of(base), integer_of(power));
    if (real_of(base) < 0 && islessgreater(real_of(power), floor(real_of(power))))
        return not_real(c);
    return make_flonum(pow(real_of(base), real_of(power)));
}

static scm bitwise(const call *c)
{
    const int op = c->callee->variant;
    scm result = fixnum(op == '&' ? -1 : 0);
    for (size_t i = 0; i < c->count; i++)
        result = op == '&'   ? result & c->args[i]
                 : op == '|' ? result | c->args[i]
                             : result ^ c->args[i];
    return result;
}

/* ---- Comparison ---- */

/* A large fixnum may round to the very flonum that it differs from. */
static order compare_numbers(scm a, scm b)
{
    const order roughly = ORDER_OF(real_of(a), real_of(b));
    if (roughly != EQUAL || (is(FLONUM, a) && is(FLONUM, b)))
        return roughly;
    const intptr_t left = is(FIXNUM, a) ? integer_of(a) : (intptr_t)real_of(a);
    const intptr_t right = is(FIXNUM, b) ? integer_of(b) : (intptr_t)real_of(b);
    return ORDER_OF(left, right);
}

static scm comparison(const call *c)
{
    return are_in_order(c, compare_numbers);
}

static scm has_sign(const call *c)
{
    return boolean(compare_numbers(c->args[0], fixnum(0)) == (order)c->callee->variant);
}

static scm has_parity(const call *c)
{
    return boolean((integer_of(c->args[0]) & 1) == c->callee->variant);
}

static scm extreme(const call *c)
{
    scm best = c->args[0];
    bool is_exact = true;
    for (size_t i = 0; i < c->count; i++) {
        is_exact &= is(FIXNUM, c->args[i]);
        if (compare_numbers(c->args[i], best) == (order)c->callee->variant ||
            isnan(real_of(c->args[i])))
            best = c->args[i];
    }
    return is_exact ? best : make_flonum(real_of(best));
}

/* ---- Exactness, and the C library's functions ---- */

static scm is_number(const call *c)
{
    return boolean(is(FIXNUM, c->args[0]) || is(FLONUM, c->args[0]));
}

static scm is_integer(const call *c)
{
    const scm x = c->args[0];
    return boolean(is_number(c) == TRUE && isfinite(real_of(x)) && real_of(x) == floor(real_of(x)));
}

static scm inexact(const call *c)
{
    return make_flonum(real_of(c->args[0]));
}

static scm exact(const call *c)
{
    const double real = real_of(c->args[0]);
    if (is(FIXNUM, c->args[0]))
        return c->args[0];
    if (is_integer(c) == FALSE)
        return refuse_arguments(c, "not an integer:");
    const bool is_small = real >= (double)LEAST_FIXNUM && real < -(double)LEAST_FIXNUM;
    return is_small ? fixnum((intptr_t)real) : overflow(c);
}

enum {
    FLOOR,
    CEILING,
    TRUNCATE,
    ROUND,
    SQRT,
    EXP,
    LOG,
    SIN,
    COS,
    TAN,
    ASIN,
    ACOS,
    ATAN,
};

static scm real_function(const call *c)
{
    static double (*const functions[])(double) = {floor, ceil, trunc, nearbyint, sqrt, exp, log,
                                                  sin,   cos,  tan,   asin,      acos, atan};
    const scm x = c->args[0];
    const int which = c->callee->variant;
    if (which <= ROUND && is(FIXNUM, x))
        return x;
    double result = functions[which](real_of(x));
    if (c->count == 2)
        result = which == ATAN ? atan2(real_of(x), real_of(c->args[1]))
                               : result / log(real_of(c->args[1]));
    if (isnan(result) && isfinite(real_of(x)))
        return not_real(c);
    if (which == SQRT && is(FIXNUM, x) && (intptr_t)result * (intptr_t)result == integer_of(x))
        return fixnum((intptr_t)result);
    return make_flonum(result);
}

const primitive number_primitives[] = {
    {"+", "n*", arithmetic, '+'},
    {"-", "nn*", arithmetic, '-'},
    {"*", "n*", arithmetic, '*'},
    {"/", "nn*", arithmetic, '/'},
    {"quotient", "ii", arithmetic, 'q'},
    {"remainder", "ii", arithmetic, 'r'},
    {"modulo", "ii", arithmetic, 'm'},
    {"expt", "nn", expt, 0},
    {"logand", "i*", bitwise, '&'},
    {"logior", "i*", bitwise, '|'},
    {"logxor", "i*", bitwise, '^'},
    {"=", "nn*", comparison, EQUAL},
    {"<", "nn*", comparison, LESS},
    {">", "nn*", comparison, GREATER},
    {"<=", "nn*", comparison, LESS | EQUAL},
    {">=", "nn*", comparison, GREATER | EQUAL},
    {"zero?", "n", has_sign, EQUAL},
    {"positive?", "n", has_sign, GREATER},
    {"negative?", "n", has_sign, LESS},
    {"even?", "i", has_parity, 0},
    {"odd?", "i", has_parity, 1},
    {"min", "nn*", extreme, LESS},
    {"max", "nn*", extreme, GREATER},
    {"number?", "x", is_number, 0},
    {"real?", "x", is_number, 0},
    {"integer?", "x", is_integer, 0},
    {"exact-integer?", "x", has_kind, FIXNUM},
    {"%flonum?", "x", has_kind, FLONUM},
    {"exact?", "n", has_kind, FIXNUM},
    {"inexact?", "n", has_kind, FLONUM},
    {"exact", "n", exact, 0},
    {"inexact->exact", "n", exact, 0},
    {"inexact", "n", inexact, 0},
    {"exact->inexact", "n", inexact, 0},
    {"floor", "n", real_function, FLOOR},
    {"ceiling", "n", real_function, CEILING},
    {"truncate", "n", real_function, TRUNCATE},
    {"round", "n", real_function, ROUND},
    {"sqrt", "n", real_function, SQRT},
    {"exp", "n", real_function, EXP},
    {"log", "n[n", real_function, LOG},
    {"sin", "n", real_function, SIN},
    {"cos", "n", real_function, COS},
    {"tan", "n", real_function, TAN},
    {"asin", "n", real_function, ASIN},
    {"acos", "n", real_function, ACOS},
    {"atan", "n[n", real_function, ATAN},
    {"number->string", "n[k", number_to_string, 0},
    {"string->number", "s[k", string_to_number, 0},
    {0},
};
