/* Operations on floats. The machine has no division and no square root, so shared routines do them.
 */
#include "emit.h"

uint8_t *keel_i860_load_double(uint8_t *p, keel_reg pair, uint64_t bits)
{
    if (bits == 0)
        return put_move(p, F0, pair);
    const keel_reg low = holder_of(&p, OWN_SCRATCH, (uint32_t)bits);
    p = to_float(p, low, pair);
    const keel_reg high = holder_of(&p, OWN_SCRATCH, (uint32_t)(bits >> 32));
    return to_float(p, high, upper_half(pair));
}

/* Under the high word of 2^52, a low word counts in ones. A signed one is first raised by 2^31. */
uint8_t *keel_i860_convert(uint8_t *p, bool is_signed, keel_reg from, keel_reg pair)
{
    const uint64_t zero = UINT64_C(0x4330000000000000) | (uint64_t)is_signed << 31;
    p = to_float(keel_i860_load_double(p, FLOAT_Z, zero), OWN_SCRATCH, upper_half(pair));
    if (is_signed)
        p = put_imm(p, XORH, 0x8000, from, OWN_SCRATCH);
    p = to_float(p, is_signed ? OWN_SCRATCH : from, pair);
    return put_float(p, FSUB | DD, pair, FLOAT_Z, pair);
}

static void binary(keel_buffer *b, uint32_t op, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put_float(b->cursor, op, ra, rb, rd));
}

static void unary(keel_buffer *b, uint32_t op, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    binary(b, op, rd, ra, F0);
}

static void copy(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)encoding, (void)rb;
    keel_buffer_advance(b, put_move(b->cursor, ra, rd));
}

/* The encoding leads from the pair to the register that is read. */
static void take_word(keel_buffer *b, uint32_t half, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    keel_buffer_advance(b, from_float(b->cursor, (keel_reg)(ra + half), rd));
}

static void to_integer(keel_buffer *b, uint32_t sources, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    uint8_t *p = put_float(b->cursor, FTRUNC | DOUBLE_RESULT | sources, ra, F0, FLOAT_X);
    keel_buffer_advance(b, from_float(p, FLOAT_X, rd));
}

/* The encoding is the operation, with DOUBLE_SOURCES. Subtracting from 0 would not negate a zero.
 */
static void change_sign(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const keel_op op = (keel_op)(encoding & UINT8_MAX);
    const uint32_t half = encoding & DOUBLE_SOURCES ? UPPER_HALF : 0;
    uint8_t *p = from_float(b->cursor, (keel_reg)(ra + half), OWN_SCRATCH);
    p = put_imm(p, op == KEEL_OP_NEG ? XORH : ANDNOTH, 0x8000, OWN_SCRATCH, OWN_SCRATCH);
    if (op == KEEL_OP_COPYSIGN) {
        p = from_float(p, (keel_reg)(rb + half), ARG_POINTER);
        p = put_imm(p, ANDH, 0x8000, ARG_POINTER, ARG_POINTER);
        p = put_regs(p, OR, ARG_POINTER, OWN_SCRATCH, OWN_SCRATCH);
    }
    p = half ? put_move(p, ra, rd) : p;
    keel_buffer_advance(b, to_float(p, OWN_SCRATCH, (keel_reg)(rd + half)));
}

#define RULE(emitter, code) ((keel_rule){.regs = (emitter), .encoding = (code)})

keel_rule keel_i860_float_rule(keel_op op, keel_type type)
{
    const uint32_t both = type == KEEL_F64 ? DD : 0;
    const uint32_t sources = both & DOUBLE_SOURCES;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:         return RULE(binary, FADD | both);
    case KEEL_OP_SUB:         return RULE(binary, FSUB | both);
    case KEEL_OP_MUL:         return RULE(binary, FMUL | both);
    case KEEL_OP_COPY:        return RULE(copy, 0);
    case KEEL_OP_PROMOTE:     return RULE(unary, FAMOV | DOUBLE_RESULT);
    case KEEL_OP_DEMOTE:      return RULE(unary, FAMOV | DOUBLE_SOURCES);
    case KEEL_OP_RAW_TO_S32:  return RULE(to_integer, sources);
    case KEEL_OP_BITCAST:
    case KEEL_OP_LOW_OF_F64:  return RULE(take_word, 0);
    case KEEL_OP_HIGH_OF_F64: return RULE(take_word, UPPER_HALF);
    case KEEL_OP_NEG:
    case KEEL_OP_ABS:
    case KEEL_OP_COPYSIGN:    return RULE(change_sign, op | sources);
    default:                  return (keel_rule){0};
    }
    /* clang-format on */
}
