/* The arithmetic of the simulated scalar unit. */
#include "cpu.h"

#include <math.h>

typedef enum ordering {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8,
} ordering;

#define ORDERING(a, b) ((a) < (b) ? LESS : (a) > (b) ? GREATER : (a) == (b) ? EQUAL : UNORDERED)

static bool accepts(uint32_t cond, ordering found)
{
    static const uint8_t accepted[X_CONDITION + 1] = {
        [KEEL_EQ] = EQUAL,
        [KEEL_NE] = LESS | GREATER | UNORDERED,
        [KEEL_LT] = LESS,
        [KEEL_GE] = GREATER | EQUAL,
        [KEEL_GT] = GREATER,
        [KEEL_LE] = LESS | EQUAL,
        [KEEL_ULT] = LESS | UNORDERED,
        [KEEL_UGE] = GREATER | EQUAL | UNORDERED,
        [KEEL_UGT] = GREATER | UNORDERED,
        [KEEL_ULE] = LESS | EQUAL | UNORDERED,
    };
    return accepted[cond] & found;
}

static bool holds(uint32_t cond, uint32_t a, uint32_t b)
{
    if (cond >= KEEL_NO_BITS)
        return !(a & b) == (cond == KEEL_NO_BITS);
    return accepts(cond, cond >= KEEL_ULT ? ORDERING(a, b) : ORDERING((int32_t)a, (int32_t)b));
}

/* clang-format off */
static uint32_t integer_result(const abacus_insn *insn, uint32_t a, uint32_t b)
{
    switch (insn->opcode) {
    case AB_ADD:  return a + b;
    case AB_SUB:  return a - b;
    case AB_MUL:  return a * b;
    case AB_MULH: return (uint32_t)((uint64_t)a * b >> 32);
    case AB_DIV:  return b ? (uint32_t)((int64_t)(int32_t)a / (int32_t)b) : 0;
    case AB_DIVU: return b ? a / b : 0;
    case AB_AND:  return a & b;
    case AB_OR:   return a | b;
    case AB_XOR:  return a ^ b;
    case AB_SHL:  return a << b % 32;
    case AB_SHR:  return a >> b % 32;
    case AB_SAR:  return (uint32_t)((int32_t)a >> b % 32);
    default:      return holds(insn->x & X_CONDITION, a, b);
    }
}
/* clang-format on */

void keel_abacus_compute(abacus_cpu *cpu, const abacus_insn *insn)
{
    cpu->r[insn->d] = integer_result(insn, cpu->r[insn->a], second_operand(cpu, insn));
}

typedef union float_bits {
    double wide;
    float narrow;
    uint64_t wide_bits;
    uint32_t narrow_bits;
} float_bits;

static double value_of(uint64_t bits, bool is_double)
{
    return is_double ? (float_bits){.wide_bits = bits}.wide
                     : (double)(float_bits){.narrow_bits = (uint32_t)bits}.narrow;
}

/* A double has over twice a single's bits, so rounding twice does no harm. There is one NaN. */
static uint64_t bits_of(double value, bool is_double)
{
    if (isnan(value))
        return is_double ? UINT64_C(0x7ff8) << 48 : UINT32_C(0x7fc0) << 16;
    return is_double ? (float_bits){.wide = value}.wide_bits
                     : (float_bits){.narrow = (float)value}.narrow_bits;
}

void keel_abacus_compute_float(abacus_cpu *cpu, const abacus_insn *insn)
{
    const bool wide = insn->x & X_DOUBLE;
    const uint64_t bits = cpu->f[insn->a % BANK_SIZE];
    const double a = value_of(bits, wide);
    const double b = value_of(cpu->f[insn->b % BANK_SIZE], wide);
    const uint32_t word = cpu->r[insn->a];
    uint64_t *f = &cpu->f[insn->d % BANK_SIZE];
    uint32_t *r = &cpu->r[insn->d];
    /* clang-format off */
    switch (insn->opcode) {
    case AB_FMOV:  *f = bits; break;
    case AB_FADD:  *f = bits_of(a + b, wide); break;
    case AB_FSUB:  *f = bits_of(a - b, wide); break;
    case AB_FMUL:  *f = bits_of(a * b, wide); break;
    case AB_FDIV:  *f = bits_of(a / b, wide); break;
    case AB_FSQRT: *f = bits_of(sqrt(a), wide); break;
    case AB_FCVT:  *f = bits_of(value_of(bits, !wide), wide); break;
    case AB_ITOF:  *f = bits_of((int32_t)word, wide); break;
    case AB_UTOF:  *f = bits_of(word, wide); break;
    case AB_FJOIN: *f = (uint64_t)second_operand(cpu, insn) << 32 | word; break;
    case AB_FTOI:  *r = (uint32_t)(fabs(a) < 0x1p31 ? (int32_t)a : INT32_MIN); break;
    case AB_FLOW:  *r = (uint32_t)bits; break;
    case AB_FHIGH: *r = (uint32_t)(bits >> 32); break;
    default:       *r = accepts(insn->x & X_CONDITION, ORDERING(a, b)); break;
    }
    /* clang-format on */
}
