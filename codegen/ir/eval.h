/* The arithmetic of every operation, over bits: the one definition of what keel/op.h promises.
 *
 * Only the low 32 bits of a 32-bit operand are read, and a 32-bit result is zero-extended. Called
 * with a constant operation and type, each function folds to the few instructions of that case. */
#ifndef KEEL_IR_EVAL_H
#define KEEL_IR_EVAL_H

#include <keel/bits.h>
#include <keel/op.h>

/* The type that does the arithmetic of `type`. All functions below take one of these four. */
KEEL_INLINE keel_type keel_eval_type(keel_type type, uint32_t word_size)
{
    if (type < KEEL_PTR)
        return type;
    return word_size == 8 ? KEEL_I64 : KEEL_I32;
}

KEEL_INLINE uint32_t keel_eval_width(keel_type type)
{
    return type == KEEL_I32 || type == KEEL_F32 ? 32 : 64;
}

KEEL_INLINE uint64_t keel_eval_unsigned(keel_type type, uint64_t bits)
{
    return keel_eval_width(type) == 32 ? (uint32_t)bits : bits;
}

KEEL_INLINE int64_t keel_eval_signed(keel_type type, uint64_t bits)
{
    return keel_eval_width(type) == 32 ? (int32_t)bits : (int64_t)bits;
}

KEEL_INLINE uint64_t keel_eval_sign_bit(keel_type type)
{
    return KEEL_BIT(keel_eval_width(type) - 1);
}

/* ---- Floats. No NaN's bits ever come from the FPU, which may have other rules for them. ---- */

KEEL_INLINE float keel_eval_f32(uint64_t bits)
{
    uint32_t narrow = (uint32_t)bits;
    float value;
    memcpy(&value, &narrow, sizeof value);
    return value;
}

KEEL_INLINE double keel_eval_f64(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

KEEL_INLINE uint64_t keel_eval_f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KEEL_INLINE uint64_t keel_eval_f64_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Exact for both types. */
KEEL_INLINE double keel_eval_real(keel_type type, uint64_t bits)
{
    return type == KEEL_F32 ? (double)keel_eval_f32(bits) : keel_eval_f64(bits);
}

KEEL_INLINE uint64_t keel_eval_real_bits(keel_type type, double value)
{
    return type == KEEL_F32 ? keel_eval_f32_bits((float)value) : keel_eval_f64_bits(value);
}

KEEL_INLINE bool keel_eval_is_nan(keel_type type, uint64_t bits)
{
    uint64_t infinity = type == KEEL_F32 ? 0x7F800000 : UINT64_C(0x7FF0000000000000);
    return (bits & (keel_eval_sign_bit(type) - 1)) > infinity;
}

KEEL_INLINE uint64_t keel_eval_default_nan(keel_type type)
{
    return type == KEEL_F32 ? 0x7FC00000 : UINT64_C(0x7FF8000000000000);
}

/* The NaN that an operation makes: its first NaN operand, made quiet, or else the default. */
KEEL_INLINE uint64_t keel_eval_nan(keel_type type, uint64_t a, uint64_t b)
{
    uint64_t operand = keel_eval_is_nan(type, b) ? b : 0;
    if (keel_eval_is_nan(type, a))
        operand = a;
    return keel_eval_unsigned(type, operand) | keel_eval_default_nan(type);
}

/* The sign and the top of the payload carry over. */
KEEL_INLINE uint64_t keel_eval_convert_nan(keel_type to, uint64_t a)
{
    uint64_t kept = to == KEEL_F64 ? (a >> 31 & 1) << 63 | (a & 0x7FFFFF) << 29
                                   : (a >> 63) << 31 | (a >> 29 & 0x7FFFFF);
    return kept | keel_eval_default_nan(to);
}

#define KEEL_EVAL_ARITHMETIC(operator)                                                 \
    (type == KEEL_F32 ? keel_eval_f32_bits(keel_eval_f32(a) operator keel_eval_f32(b)) \
                      : keel_eval_f64_bits(keel_eval_f64(a) operator keel_eval_f64(b)))

/* Any NaN will do where the result is one. */
KEEL_INLINE uint64_t keel_eval_float_number(keel_op op, keel_type type, uint64_t a, uint64_t b)
{
    double x = keel_eval_real(type, a);
    double y = keel_eval_real(type, b);
    switch (op) {
    case KEEL_OP_ADD:
        return KEEL_EVAL_ARITHMETIC(+);
    case KEEL_OP_SUB:
        return KEEL_EVAL_ARITHMETIC(-);
    case KEEL_OP_MUL:
        return KEEL_EVAL_ARITHMETIC(*);
    case KEEL_OP_FDIV:
        return KEEL_EVAL_ARITHMETIC(/);
    /* Equal operands differ at most in the sign of a zero. */
    case KEEL_OP_FMIN:
        if (x == y)
            return a | b;
        return x < y || keel_eval_is_nan(type, a) ? a : b;
    case KEEL_OP_FMAX:
        if (x == y)
            return a & b;
        return x > y || keel_eval_is_nan(type, a) ? a : b;
    /* A double has more than twice a float's digits, so rounding the root twice is harmless. */
    case KEEL_OP_SQRT:
        return x >= 0 ? keel_eval_real_bits(type, __builtin_sqrt(x)) : keel_eval_default_nan(type);
    case KEEL_OP_CEIL:
        return keel_eval_real_bits(type, __builtin_ceil(x));
    case KEEL_OP_FLOOR:
        return keel_eval_real_bits(type, __builtin_floor(x));
    case KEEL_OP_TRUNC:
        return keel_eval_real_bits(type, __builtin_trunc(x));
    default:
        return keel_eval_real_bits(type, __builtin_rint(x));
    }
}

#undef KEEL_EVAL_ARITHMETIC

/* The integer type that a float is converted to. Its `width` is 0 for any other operation. */
typedef struct keel_eval_range {
    uint32_t width;
    bool is_signed;
    bool saturates;
} keel_eval_range;

KEEL_INLINE keel_eval_range keel_eval_range_of(keel_op op)
{
    switch (op) {
    case KEEL_OP_TO_S32:
    case KEEL_OP_TO_S32_SAT:
        return (keel_eval_range){32, true, op == KEEL_OP_TO_S32_SAT};
    case KEEL_OP_TO_U32:
    case KEEL_OP_TO_U32_SAT:
        return (keel_eval_range){32, false, op == KEEL_OP_TO_U32_SAT};
    case KEEL_OP_TO_S64:
    case KEEL_OP_TO_S64_SAT:
        return (keel_eval_range){64, true, op == KEEL_OP_TO_S64_SAT};
    case KEEL_OP_TO_U64:
    case KEEL_OP_TO_U64_SAT:
        return (keel_eval_range){64, false, op == KEEL_OP_TO_U64_SAT};
    default:
        return (keel_eval_range){0, false, false};
    }
}

/* Whether `x`, cut towards zero, is in the range. A NaN is not. */
KEEL_INLINE bool keel_eval_fits(keel_eval_range range, double x)
{
    double half = range.width == 32 ? 0x1p31 : 0x1p63;
    if (!range.is_signed)
        return x > -1 && x < 2 * half;
    return (range.width == 32 ? x > -half - 1 : x >= -half) && x < half;
}

KEEL_INLINE uint64_t keel_eval_to_integer(keel_eval_range range, keel_type type, uint64_t a)
{
    double x = keel_eval_real(type, a);
    uint64_t ones = UINT64_MAX >> (64 - range.width);
    if (KEEL_LIKELY(keel_eval_fits(range, x)))
        return (range.is_signed || range.width == 32 ? (uint64_t)(int64_t)x : (uint64_t)x) & ones;
    if (keel_eval_is_nan(type, a))
        return 0;
    uint64_t greatest = range.is_signed ? ones >> 1 : ones;
    return x > 0 ? greatest : ~greatest & ones;
}

KEEL_INLINE uint64_t keel_eval_float(keel_op op, keel_type type, uint64_t a, uint64_t b)
{
    uint64_t sign = keel_eval_sign_bit(type);
    switch (op) {
    case KEEL_OP_NEG:
        return keel_eval_unsigned(type, a ^ sign);
    case KEEL_OP_ABS:
        return a & (sign - 1);
    case KEEL_OP_COPYSIGN:
        return (a & (sign - 1)) | (b & sign);
    case KEEL_OP_PROMOTE:
    case KEEL_OP_DEMOTE: {
        keel_type to = op == KEEL_OP_PROMOTE ? KEEL_F64 : KEEL_F32;
        return keel_eval_is_nan(type, a) ? keel_eval_convert_nan(to, a)
                                         : keel_eval_real_bits(to, keel_eval_real(type, a));
    }
    default:
        break;
    }
    keel_eval_range range = keel_eval_range_of(op);
    if (range.width > 0)
        return keel_eval_to_integer(range, type, a);
    uint64_t result = keel_eval_float_number(op, type, a, b);
    if (KEEL_UNLIKELY(keel_eval_is_nan(type, result)))
        return keel_eval_nan(type, a, b);
    return keel_eval_unsigned(type, result);
}

/* ---- Integers ---- */

KEEL_INLINE uint64_t keel_eval_rotate_left(keel_type type, uint64_t a, uint64_t count)
{
    if (type == KEEL_I32)
        return (uint32_t)a << (count & 31) | (uint32_t)a >> (-count & 31);
    return a << (count & 63) | a >> (-count & 63);
}

/* The operations whose result has the operands' type. Its upper bits are left to the caller. */
KEEL_INLINE uint64_t keel_eval_integer(keel_op op, keel_type type, uint64_t a, uint64_t b)
{
    uint32_t width = keel_eval_width(type);
    uint64_t ua = keel_eval_unsigned(type, a);
    uint64_t ub = keel_eval_unsigned(type, b);
    int64_t sa = keel_eval_signed(type, a);
    int64_t sb = keel_eval_signed(type, b);
    switch (op) {
    case KEEL_OP_ADD:
        return a + b;
    case KEEL_OP_SUB:
        return a - b;
    case KEEL_OP_MUL:
        return a * b;
    case KEEL_OP_AND:
        return a & b;
    case KEEL_OP_OR:
        return a | b;
    case KEEL_OP_XOR:
        return a ^ b;
    case KEEL_OP_SHL:
        return a << (b & (width - 1));
    case KEEL_OP_USHR:
        return ua >> (b & (width - 1));
    case KEEL_OP_SSHR:
        return (uint64_t)(sa >> (b & (width - 1)));
    case KEEL_OP_ROTL:
        return keel_eval_rotate_left(type, a, b);
    case KEEL_OP_ROTR:
        return keel_eval_rotate_left(type, a, -b);
    case KEEL_OP_SDIV:
        return (uint64_t)(width == 32 ? (int32_t)sa / (int32_t)sb : sa / sb);
    case KEEL_OP_UDIV:
        return ua / ub;
    case KEEL_OP_SREM:
        if (sb == -1)
            return 0;
        return (uint64_t)(width == 32 ? (int32_t)sa % (int32_t)sb : sa % sb);
    case KEEL_OP_UREM:
        return ua % ub;
    case KEEL_OP_NEG:
        return -a;
    case KEEL_OP_NOT:
        return ~a;
    case KEEL_OP_CLZ:
        return ua ? (uint32_t)__builtin_clzll(ua) - (64 - width) : width;
    case KEEL_OP_CTZ:
        return ua ? keel_lowest_bit(ua) : width;
    case KEEL_OP_POPCNT:
        return keel_count_bits(ua);
    case KEEL_OP_BSWAP:
        return __builtin_bswap64(a) >> (64 - width);
    case KEEL_OP_SEXT8:
        return (uint64_t)(int64_t)(int8_t)a;
    case KEEL_OP_SEXT16:
        return (uint64_t)(int64_t)(int16_t)a;
    default:
        return (uint64_t)(int64_t)(int32_t)a;
    }
}

/* ---- The operations of the IR: neither the raw forms nor, but for the last two, memory ---- */

/* Why the operation traps on these operands, or KEEL_TRAP_NONE. */
KEEL_INLINE keel_cause keel_eval_trap(keel_op op, keel_type type, uint64_t a, uint64_t b)
{
    if (op == KEEL_OP_SDIV || op == KEEL_OP_UDIV || op == KEEL_OP_SREM || op == KEEL_OP_UREM) {
        if (keel_eval_unsigned(type, b) == 0)
            return KEEL_TRAP_DIVIDE_BY_ZERO;
        bool overflows = op == KEEL_OP_SDIV && keel_eval_signed(type, b) == -1 &&
                         keel_eval_unsigned(type, a) == keel_eval_sign_bit(type);
        return overflows ? KEEL_TRAP_OVERFLOW : KEEL_TRAP_NONE;
    }
    keel_eval_range range = keel_eval_range_of(op);
    if (range.width == 0 || range.saturates || keel_eval_fits(range, keel_eval_real(type, a)))
        return KEEL_TRAP_NONE;
    return keel_eval_is_nan(type, a) ? KEEL_TRAP_INVALID_CONVERSION : KEEL_TRAP_OVERFLOW;
}

/* The result of an operation that does not trap. `b` is 0 for a unary one. */
KEEL_INLINE uint64_t keel_eval(keel_op op, keel_type type, uint32_t word_size, uint64_t a,
                               uint64_t b)
{
    uint64_t as_unsigned = keel_eval_unsigned(type, a);
    int64_t as_signed = keel_eval_signed(type, a);
    keel_type word = keel_eval_type(KEEL_PTR, word_size);
    switch (op) {
    case KEEL_OP_COPY:
    case KEEL_OP_BITCAST:
    case KEEL_OP_U_TO_I64:
        return as_unsigned;
    case KEEL_OP_WRAP:
        return (uint32_t)a;
    case KEEL_OP_S_TO_I64:
        return (uint64_t)as_signed;
    case KEEL_OP_S_TO_PTR:
        return keel_eval_unsigned(word, (uint64_t)as_signed);
    case KEEL_OP_U_TO_PTR:
        return keel_eval_unsigned(word, as_unsigned);
    case KEEL_OP_S_TO_F32:
        return keel_eval_f32_bits((float)as_signed);
    case KEEL_OP_U_TO_F32:
        return keel_eval_f32_bits((float)as_unsigned);
    case KEEL_OP_S_TO_F64:
        return keel_eval_f64_bits((double)as_signed);
    case KEEL_OP_U_TO_F64:
        return keel_eval_f64_bits((double)as_unsigned);
    default:
        return keel_type_is_float(type)
                   ? keel_eval_float(op, type, a, b)
                   : keel_eval_unsigned(type, keel_eval_integer(op, type, a, b));
    }
}

/* `a` is below `b`, as signed integers or as floats. With `or_equal`, it is not above. */
KEEL_INLINE bool keel_eval_less(keel_type type, bool or_equal, uint64_t a, uint64_t b)
{
    if (keel_type_is_float(type)) {
        double x = keel_eval_real(type, a);
        double y = keel_eval_real(type, b);
        return or_equal ? x <= y : x < y;
    }
    int64_t x = keel_eval_signed(type, a);
    int64_t y = keel_eval_signed(type, b);
    return or_equal ? x <= y : x < y;
}

/* The same as unsigned integers, or as floats where a NaN makes it true. */
KEEL_INLINE bool keel_eval_below(keel_type type, bool or_equal, uint64_t a, uint64_t b)
{
    if (keel_type_is_float(type))
        return !keel_eval_less(type, !or_equal, b, a);
    uint64_t x = keel_eval_unsigned(type, a);
    uint64_t y = keel_eval_unsigned(type, b);
    return or_equal ? x <= y : x < y;
}

KEEL_INLINE bool keel_eval_cond(keel_cond cond, keel_type type, uint64_t a, uint64_t b)
{
    switch (cond) {
    case KEEL_EQ:
    case KEEL_NE: {
        bool equal = keel_type_is_float(type) ? keel_eval_real(type, a) == keel_eval_real(type, b)
                                              : keel_eval_unsigned(type, a ^ b) == 0;
        return equal == (cond == KEEL_EQ);
    }
    case KEEL_LT:
    case KEEL_LE:
        return keel_eval_less(type, cond == KEEL_LE, a, b);
    case KEEL_GT:
    case KEEL_GE:
        return keel_eval_less(type, cond == KEEL_GE, b, a);
    case KEEL_ULT:
    case KEEL_ULE:
        return keel_eval_below(type, cond == KEEL_ULE, a, b);
    case KEEL_UGT:
    case KEEL_UGE:
        return keel_eval_below(type, cond == KEEL_UGE, b, a);
    default:
        return (keel_eval_unsigned(type, a & b) == 0) == (cond == KEEL_NO_BITS);
    }
}

/* One of KEEL_OVERFLOW_CONDS. */
KEEL_INLINE bool keel_eval_overflow(keel_cond cond, keel_type type, uint64_t a, uint64_t b)
{
    const int64_t x = keel_eval_signed(type, a);
    const int64_t y = keel_eval_signed(type, b);
    const keel_op op = keel_cond_op(cond);
    int64_t result = 0;
    const bool wraps = op == KEEL_OP_ADD   ? __builtin_add_overflow(x, y, &result)
                       : op == KEEL_OP_SUB ? __builtin_sub_overflow(x, y, &result)
                                           : __builtin_mul_overflow(x, y, &result);
    return (!wraps && result == keel_eval_signed(type, (uint64_t)result)) == keel_cond_fits(cond);
}

/* The value of a load that has read `raw`, zero-extended. */
KEEL_INLINE uint64_t keel_eval_loaded(keel_op op, keel_type type, uint64_t raw)
{
    switch (op) {
    case KEEL_OP_LOAD_S8:
        return keel_eval_unsigned(type, keel_eval_integer(KEEL_OP_SEXT8, type, raw, 0));
    case KEEL_OP_LOAD_S16:
        return keel_eval_unsigned(type, keel_eval_integer(KEEL_OP_SEXT16, type, raw, 0));
    case KEEL_OP_LOAD_S32:
        return keel_eval_integer(KEEL_OP_SEXT32, type, raw, 0);
    default:
        return raw;
    }
}

#endif
