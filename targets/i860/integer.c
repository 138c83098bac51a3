/* Operations on integers. The machine multiplies and divides them in its floating-point unit. */
#include "emit.h"

/* ---- The core's own ---- */

static void binary(keel_buffer *b, uint32_t major, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put_regs(b->cursor, major, ra, rb, rd));
}

static void add_constant(keel_buffer *b, uint32_t major, keel_reg rd, keel_reg ra, int64_t imm)
{
    keel_buffer_advance(b, add_imm(b->cursor, major == SUBU ? -imm : imm, ra, rd));
}

/* An or or a xor with each half that is not zero. `low` is the form for the low half. */
static uint8_t *apply_halves(uint8_t *p, i860_major low, uint32_t bits, keel_reg ra, keel_reg rd)
{
    if (bits >> 16) {
        p = put_imm(p, low + (ORH - OR), bits >> 16, ra, rd);
        ra = rd;
    }
    return bits & UINT16_MAX ? put_imm(p, low, bits, ra, rd) : put_move(p, ra, rd);
}

/* An and clears the other half, so a mask with bits in both is made of andnots. */
static void logical_constant(keel_buffer *b, uint32_t major, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint32_t bits = (uint32_t)imm;
    uint8_t *p = b->cursor;
    if (major != AND)
        p = apply_halves(p, major, bits, ra, rd);
    else if (bits <= UINT16_MAX)
        p = put_imm(p, AND, bits, ra, rd);
    else if (bits << 16 == 0)
        p = put_imm(p, ANDH, bits >> 16, ra, rd);
    else
        p = apply_halves(p, ANDNOT, ~bits, ra, rd);
    keel_buffer_advance(b, p);
}

/* The count is the first operand. */
static void shift(keel_buffer *b, uint32_t major, keel_reg rd, keel_reg ra, keel_reg rb)
{
    binary(b, major, rd, rb, ra);
}

static void shift_by_constant(keel_buffer *b, uint32_t major, keel_reg rd, keel_reg ra, int64_t imm)
{
    keel_buffer_advance(b, put_imm(b->cursor, major, imm & 31, ra, rd));
}

/* shrd takes its count from the last shr. */
static void rotate(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)encoding;
    keel_buffer_advance(b, put_regs(put_regs(b->cursor, SHR, rb, ZERO, ZERO), SHRD, ra, ra, rd));
}

static void rotate_by_constant(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                               int64_t imm)
{
    (void)encoding;
    uint8_t *p = put_imm(b->cursor, SHR, imm & 31, ZERO, ZERO);
    keel_buffer_advance(b, put_regs(p, SHRD, ra, ra, rd));
}

static void unary(keel_buffer *b, uint32_t op, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    uint8_t *p = b->cursor;
    if (op == KEEL_OP_NEG || op == KEEL_OP_NOT) {
        p = put_imm(p, SUBU, op == KEEL_OP_NOT ? -1 : 0, ra, rd);
    } else if (op == KEEL_OP_SEXT8 || op == KEEL_OP_SEXT16) {
        const int64_t spare = op == KEEL_OP_SEXT8 ? 24 : 16;
        p = put_imm(put_imm(p, SHL, spare, ra, rd), SHRA, spare, rd, rd);
    } else {
        p = put_move(p, ra, rd);
    }
    keel_buffer_advance(b, p);
}

/* ---- Products. Only the low 32 bits of what fmlow gives are relied on. ---- */

/* The first factor's pair takes the product. */
static uint8_t *multiply_pairs(uint8_t *p, keel_reg first, keel_reg second, keel_reg rd)
{
    return from_float(put_float(p, FMLOW | DD, first, second, first), first, rd);
}

static void multiply(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)encoding;
    uint8_t *p = to_float(to_float(b->cursor, ra, FLOAT_X), rb, FLOAT_Y);
    keel_buffer_advance(b, multiply_pairs(p, FLOAT_X, FLOAT_Y, rd));
}

static void multiply_by_constant(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                                 int64_t imm)
{
    const uint32_t factor = (uint32_t)imm;
    const uint32_t rest = factor & (factor - 1);
    uint8_t *p = b->cursor;
    if (keel_count_bits(factor) == 1) {
        shift_by_constant(b, SHL, rd, ra, keel_lowest_bit(factor));
    } else if (keel_count_bits(factor) == 2) {
        p = put_imm(p, SHL, keel_lowest_bit(rest), ra, OWN_SCRATCH);
        p = put_imm(p, SHL, keel_lowest_bit(factor), ra, rd);
        keel_buffer_advance(b, put_regs(p, ADDU, OWN_SCRATCH, rd, rd));
    } else {
        b->cursor = load_imm(p, OWN_SCRATCH, factor);
        multiply(b, encoding, rd, ra, OWN_SCRATCH);
    }
}

static uint8_t *half_to_float(uint8_t *p, keel_reg from, bool is_high, keel_reg pair)
{
    p = is_high ? put_imm(p, SHR, 16, from, OWN_SCRATCH)
                : put_imm(p, AND, UINT16_MAX, from, OWN_SCRATCH);
    return to_float(p, OWN_SCRATCH, pair);
}

/* From the four products of 16-bit halves, the lowest first. No sum can carry. */
static void multiply_high(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    enum {
        A_LOW = FLOAT_X,
        B_LOW = FLOAT_Y,
        B_HIGH = FLOAT_Z,
        A_HIGH = FLOAT_SCRATCH, /* which first has the lowest product */
        SUM = ARG_POINTER,
        PART = OWN_SCRATCH,
    };
    (void)encoding;
    uint8_t *p = half_to_float(half_to_float(b->cursor, ra, false, A_LOW), rb, false, B_LOW);
    p = from_float(put_float(p, FMLOW | DD, A_LOW, B_LOW, A_HIGH), A_HIGH, SUM);
    p = half_to_float(half_to_float(p, ra, true, A_HIGH), rb, true, B_HIGH);
    p = multiply_pairs(put_imm(p, SHR, 16, SUM, SUM), B_LOW, A_HIGH, PART);
    p = put_imm(put_regs(p, ADDU, PART, SUM, SUM), SHR, 16, SUM, rd);
    p = multiply_pairs(put_imm(p, AND, UINT16_MAX, SUM, SUM), A_LOW, B_HIGH, PART);
    p = put_imm(put_regs(p, ADDU, PART, SUM, SUM), SHR, 16, SUM, SUM);
    p = multiply_pairs(put_regs(p, ADDU, SUM, rd, rd), A_HIGH, B_HIGH, PART);
    keel_buffer_advance(b, put_regs(p, ADDU, PART, rd, rd));
}

/* ---- Quotients ---- */

/* Each of Newton's rounds doubles the 7 good bits of the guess. The reciprocal is then raised by
 * 2^-40 of itself, which lifts an exact quotient over its whole number, and no other over the next.
 * ftrunc cannot give 2^31, so a divisor of 1 goes round it. */
static void divide(keel_buffer *b, uint32_t is_signed, keel_reg rd, keel_reg ra, keel_reg rb)
{
    enum {
        ROUNDS = 3,
        RECIPROCAL = FLOAT_Y,
        FACTOR = FLOAT_SCRATCH,
    };
    uint8_t *p = keel_i860_convert(b->cursor, is_signed, rb, FLOAT_X);
    p = put_float(p, FRCP | DD, F0, FLOAT_X, RECIPROCAL);
    p = keel_i860_load_double(p, FLOAT_Z, UINT64_C(0x4000000000000000));
    for (int round = 1; round <= ROUNDS; round++) {
        if (round == ROUNDS) /* from 2 to 2 + 2^-40 */
            p = to_float(load_imm(p, OWN_SCRATCH, 1 << 11), OWN_SCRATCH, FLOAT_Z);
        p = put_float(p, FMUL | DD, FLOAT_X, RECIPROCAL, FACTOR);
        p = put_float(p, FSUB | DD, FLOAT_Z, FACTOR, FACTOR);
        p = put_float(p, FMUL | DD, RECIPROCAL, FACTOR, RECIPROCAL);
    }
    keel_buffer_advance(b, p);

    p = keel_i860_convert(b->cursor, is_signed, ra, FLOAT_X);
    p = to_float(put_float(p, FMUL | DD, FLOAT_X, RECIPROCAL, FLOAT_X), ra, FLOAT_Y);
    p = put(p, split_form(OP(BTE) | HAS_IMM, 1, rb, 1));
    p = put_float(p, FTRUNC | DD, FLOAT_X, F0, FLOAT_Y);
    finish_with_fence(b, from_float(p, FLOAT_Y, rd));
}

/* ---- Into floats ---- */

static void into_float(keel_buffer *b, uint32_t op, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = b->cursor;
    if (op == KEEL_OP_BITCAST || op == KEEL_OP_JOIN_F64) {
        p = to_float(p, ra, rd);
        p = op == KEEL_OP_JOIN_F64 ? to_float(p, rb, upper_half(rd)) : p;
    } else {
        p = keel_i860_convert(p, op == KEEL_OP_S_TO_F32 || op == KEEL_OP_S_TO_F64, ra, rd);
        if (op == KEEL_OP_S_TO_F32 || op == KEEL_OP_U_TO_F32)
            p = put_float(p, FAMOV | DOUBLE_SOURCES, rd, F0, rd);
    }
    keel_buffer_advance(b, p);
}

#define RULE(on_regs, on_imm, code) \
    ((keel_rule){.regs = (on_regs), .imm = (on_imm), .encoding = (code)})

keel_rule keel_i860_integer_rule(keel_op op)
{
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:      return RULE(binary, add_constant, ADDU);
    case KEEL_OP_SUB:      return RULE(binary, add_constant, SUBU);
    case KEEL_OP_AND:      return RULE(binary, logical_constant, AND);
    case KEEL_OP_OR:       return RULE(binary, logical_constant, OR);
    case KEEL_OP_XOR:      return RULE(binary, logical_constant, XOR);
    case KEEL_OP_SHL:      return RULE(shift, shift_by_constant, SHL);
    case KEEL_OP_USHR:     return RULE(shift, shift_by_constant, SHR);
    case KEEL_OP_SSHR:     return RULE(shift, shift_by_constant, SHRA);
    case KEEL_OP_ROTR:     return RULE(rotate, rotate_by_constant, 0);
    case KEEL_OP_MUL:      return RULE(multiply, multiply_by_constant, 0);
    case KEEL_OP_MUL_HIGH: return RULE(multiply_high, NULL, 0);
    case KEEL_OP_RAW_SDIV: return RULE(divide, NULL, true);
    case KEEL_OP_RAW_UDIV: return RULE(divide, NULL, false);
    case KEEL_OP_COPY: case KEEL_OP_WRAP: case KEEL_OP_NEG: case KEEL_OP_NOT:
    case KEEL_OP_SEXT8: case KEEL_OP_SEXT16:
        return RULE(unary, NULL, op);
    case KEEL_OP_S_TO_F32: case KEEL_OP_U_TO_F32: case KEEL_OP_S_TO_F64: case KEEL_OP_U_TO_F64:
    case KEEL_OP_BITCAST: case KEEL_OP_JOIN_F64:
        return RULE(into_float, NULL, op);
    default:
        return (keel_rule){0};
    }
    /* clang-format on */
}
