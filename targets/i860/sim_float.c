/* The simulator's floating-point unit, in scalar mode. It gives IEEE 754's answer for every
 * operand, as the chip does with the help of its system's trap handler. */
#include "cpu.h"

#include <fenv.h>
#include <math.h>

#define DEFAULT_NAN UINT64_C(0x7ff8000000000000)
#define F32_EXPONENT UINT32_C(0x7f800000)
#define NARROWING (52 - 23) /* the bits of fraction that a single lacks */

KEEL_INLINE uint64_t get(const i860_cpu *cpu, uint32_t reg, bool is_double)
{
    return is_double ? keel_read(&cpu->f[reg], 8, KEEL_HOST_ORDER) : FLOAT_REG(cpu, reg);
}

KEEL_INLINE void set(i860_cpu *cpu, uint32_t reg, bool is_double, uint64_t bits)
{
    if (is_double)
        keel_write(&cpu->f[reg], 8, KEEL_HOST_ORDER, bits);
    else
        FLOAT_REG(cpu, reg) = (uint32_t)bits;
    cpu->f[0] = cpu->f[1] = 0;
}

typedef union f32_bits {
    uint32_t bits;
    float value;
} f32_bits;

typedef union f64_bits {
    uint64_t bits;
    double value;
} f64_bits;

KEEL_INLINE double number(uint64_t bits, bool is_double)
{
    return is_double ? (f64_bits){bits}.value : (double)(f32_bits){(uint32_t)bits}.value;
}

KEEL_INLINE uint64_t bits_of(double value, bool is_double)
{
    return is_double ? (f64_bits){.value = value}.bits : (f32_bits){.value = (float)value}.bits;
}

/* Hosts differ in their NaNs. This is the first operand that is one, made quiet, or the default. */
static KEEL_COLD uint64_t nan_result(i860_word word, uint64_t a, uint64_t b)
{
    const bool is_double = word & DOUBLE_SOURCES;
    uint64_t nan = isnan(number(a, is_double)) ? a : b;
    if (!isnan(number(nan, is_double)))
        nan = 0;
    nan = (is_double ? nan : nan >> 31 << 63 | nan << NARROWING) | DEFAULT_NAN;
    return word & DOUBLE_RESULT ? nan
                                : nan >> 63 << 31 | F32_EXPONENT | (nan >> NARROWING & 0x7fffff);
}

static double guess(double exact)
{
    return isnan(exact) ? exact : number(bits_of(exact, true) & GUESS_MASK, true);
}

/* What does not fit gives the least integer. */
static uint32_t to_integer(double whole)
{
    return whole >= -0x1p31 && whole < 0x1p31 ? (uint32_t)(int32_t)whole : UINT32_C(1) << 31;
}

/* A double has more than twice a single's bits, so rounding by way of one does no harm. */
KEEL_INLINE uint64_t calculate(i860_word word, uint64_t first, uint64_t second)
{
    const double a = number(first, word & DOUBLE_SOURCES);
    const double b = number(second, word & DOUBLE_SOURCES);
    double result = a;
    /* clang-format off */
    switch (word & FLOAT_OP_MASK) {
    case FADD:   result = a + b; break;
    case FSUB:   result = a - b; break;
    case FMUL:   result = a * b; break;
    case FRCP:   result = guess(1 / b); break;
    case FRSQR:  result = guess(b < 0 ? (double)NAN : 1 / sqrt(b)); break;
    case FIX:    return to_integer(nearbyint(a));
    case FTRUNC: return a > -0x1p31 && a < 0x1p31 ? (uint32_t)(int32_t)a : to_integer(trunc(a));
    default:     break;
    }
    /* clang-format on */
    return KEEL_UNLIKELY(isnan(result)) ? nan_result(word, first, second)
                                        : bits_of(result, word & DOUBLE_RESULT);
}

/* The volatiles keep the arithmetic between the two changes of mode. */
static KEEL_COLD uint64_t calculate_in_mode(uint32_t fsr, i860_word word, uint64_t a, uint64_t b)
{
    static const int modes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    const volatile uint64_t operands[] = {a, b};
    const int old = fegetround();
    fesetround(modes[(fsr & FSR_ROUNDING) >> FSR_ROUNDING_SHIFT]);
    const volatile uint64_t result = calculate(word, operands[0], operands[1]);
    fesetround(old);
    return result;
}

/* The result of a compare is CC alone. Any other destination would get the pipeline's contents. */
static bool compare(i860_cpu *cpu, i860_word word, uint64_t first, uint64_t second)
{
    const double a = number(first, word & DOUBLE_SOURCES);
    const double b = number(second, word & DOUBLE_SOURCES);
    const uint32_t op = word & (FLOAT_OP_MASK | DOUBLE_RESULT);
    if (dest_of(word) > 1 || (op != PFEQ && (op & FLOAT_OP_MASK) != PFGT))
        return false;
    if (op == PFEQ)
        cpu->cc = a == b;
    else
        cpu->cc = op == PFGT ? a > b : !(a <= b);
    return true;
}

/* A bit for each pair of precisions that an operation has. */
static uint32_t precisions_of(uint32_t op)
{
    enum {
        SS = 1 << 0,
        SD = 1 << 1,
        DS = 1 << 2,
        BOTH_DOUBLE = 1 << 3,
    };
    static const uint8_t precisions[FLOAT_OP_MASK + 1] = {
        [FMUL] = SS | SD | BOTH_DOUBLE, [FRCP] = SS | SD | BOTH_DOUBLE,
        [FADD] = SS | SD | BOTH_DOUBLE, [FRSQR] = SS | SD | BOTH_DOUBLE,
        [FSUB] = SS | SD | BOTH_DOUBLE, [FAMOV] = SS | SD | DS | BOTH_DOUBLE,
        [FIX] = SD | BOTH_DOUBLE,       [FTRUNC] = SD | BOTH_DOUBLE,
        [FIADD] = SS | BOTH_DOUBLE,     [FISUB] = SS | BOTH_DOUBLE,
        [FMLOW] = BOTH_DOUBLE,          [FXFR] = SS,
    };
    return precisions[op];
}

bool keel_i860_execute_float(i860_cpu *cpu, i860_word word)
{
    const bool is_double = word & DOUBLE_SOURCES;
    const uint32_t op = word & FLOAT_OP_MASK;
    if (word & DUAL || has_odd_pair(word))
        return false;
    const uint64_t a = get(cpu, src1_of(word), is_double);
    const uint64_t b = get(cpu, src2_of(word), is_double);
    if (word & PIPELINED)
        return compare(cpu, word, a, b);
    if (!keel_has_bit(precisions_of(op), (word & DD) / DOUBLE_RESULT))
        return false;
    if (op == FXFR) {
        cpu->r[dest_of(word)] = (uint32_t)a;
        return true;
    }
    uint64_t result = 0;
    if (op == FIADD || op == FISUB)
        result = op == FIADD ? a + b : a - b;
    else if (op == FMLOW)
        result = a * b & FMLOW_MASK;
    else if (op == FAMOV && is_double == ((word & DOUBLE_RESULT) != 0))
        result = a;
    else if (KEEL_UNLIKELY(cpu->fsr & FSR_ROUNDING))
        result = calculate_in_mode(cpu->fsr, word, a, b);
    else
        result = calculate(word, a, b);
    set(cpu, dest_of(word), word & DOUBLE_RESULT, result);
    return true;
}
