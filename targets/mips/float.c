/* Floating point. o32 code must run whether a double is one register (FR=1) or a pair (FR=0). So it
 * names no odd register, reaches an upper half by mfhc1 and mthc1, and converts no 64-bit integer.
 */
#include "emit.h"

enum {
    OP_TRUNC_L = OP_COP1 | 0x09,
    OP_TRUNC_W = OP_COP1 | 0x0d,
    OP_CVT_S = OP_COP1 | 0x20,
    OP_CVT_D = OP_COP1 | 0x21,

    FMT_MASK = 31 << RS_SHIFT,
};

static uint8_t *set_from_imm(uint8_t *p, mips_word across, keel_reg fd, int64_t bits)
{
    const keel_reg holder = holder_of(&p, OWN_SCRATCH, bits);
    return put_across(p, across | TO_FLOAT, holder, fd);
}

/* mtc1 leaves the upper half unpredictable, so it comes first. */
void MIPS(float_constant)(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    const bool is_whole = IS_WIDE && type == KEEL_F64;
    uint8_t *p = is_whole ? set_from_imm(b->cursor, OP_DMFC1, rd, bits)
                          : set_from_imm(b->cursor, OP_MFC1, rd, (int32_t)bits);
    if (type == KEEL_F64 && !is_whole)
        p = set_from_imm(p, OP_MFHC1, rd, bits >> 32);
    keel_buffer_advance(b, p);
}

static void binary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put_float(b->cursor, opcode, rd, ra, rb));
}

static void unary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    binary(b, opcode, rd, ra, ZERO);
}

static void move(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    if (rd != ra)
        unary(b, opcode, rd, ra, unused);
}

/* ---- Signs. neg.fmt and abs.fmt are arithmetic, and may replace a NaN, so these work on the word
 * that has the sign. Their encoding is the instruction that reads it. ---- */

/* rd = ra, with OWN_SCRATCH for that word. */
static void replace_sign_word(keel_buffer *b, uint8_t *p, mips_word across, keel_reg rd,
                              keel_reg ra)
{
    if (across == OP_MFHC1 && rd != ra)
        p = put_float(p, OP_FMOV | FMT_D, rd, ra, ZERO);
    keel_buffer_advance(b, put_across(p, across | TO_FLOAT, OWN_SCRATCH, rd));
}

static void negate(keel_buffer *b, uint32_t across, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = load_imm(put_across(b->cursor, across, OWN_SCRATCH, ra), SCRATCH, INT32_MIN);
    replace_sign_word(b, put_r(p, OP_XOR, OWN_SCRATCH, OWN_SCRATCH, SCRATCH), across, rd, ra);
}

static void absolute(keel_buffer *b, uint32_t across, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = put_across(b->cursor, across, OWN_SCRATCH, ra);
    replace_sign_word(b, put_low_bits(p, OWN_SCRATCH, OWN_SCRATCH, 31), across, rd, ra);
}

static void copy_sign(keel_buffer *b, uint32_t across, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = put_across(put_across(b->cursor, across, SCRATCH, ra), across, OWN_SCRATCH, rb);
    replace_sign_word(b, put(p, r_type(OP_INS, 30, SCRATCH, OWN_SCRATCH)), across, rd, ra);
}

/* ---- Between floats and integers. The FPU converts within its own registers. ---- */

static void bits_out(keel_buffer *b, uint32_t across, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, put_across(b->cursor, across, rd, ra));
}

static void bits_in(keel_buffer *b, uint32_t across, keel_reg rd, keel_reg ra, keel_reg unused)
{
    bits_out(b, across | TO_FLOAT, ra, rd, unused);
}

static void join(keel_buffer *b, uint32_t upper, keel_reg rd, keel_reg low, keel_reg high)
{
    b->cursor = put_across(b->cursor, OP_MFC1 | TO_FLOAT, low, rd);
    bits_in(b, upper, rd, high, high);
}

static void to_integer(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    const bool is_wide = (opcode & ~(uint32_t)FMT_MASK) == OP_TRUNC_L;
    b->cursor = put_float(b->cursor, opcode, FLOAT_SCRATCH, ra, ZERO);
    bits_out(b, is_wide ? OP_DMFC1 : OP_MFC1, rd, FLOAT_SCRATCH, unused);
}

static void from_integer(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    const mips_word across = (opcode & FMT_MASK) == FMT_L ? OP_DMFC1 : OP_MFC1;
    b->cursor = put_across(b->cursor, across | TO_FLOAT, ra, rd);
    unary(b, opcode, rd, rd, unused);
}

/* ---- The rules ---- */

keel_rule MIPS(float_rule)(keel_op op, keel_type type)
{
    const mips_word format = format_of(type);
    const mips_word sign_word = type == KEEL_F64 ? OP_MFHC1 : OP_MFC1;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:         return plain(binary, format | OP_FADD);
    case KEEL_OP_SUB:         return plain(binary, format | OP_FSUB);
    case KEEL_OP_MUL:         return plain(binary, format | OP_FMUL);
    case KEEL_OP_FDIV:        return plain(binary, format | OP_FDIV);
    case KEEL_OP_SQRT:        return plain(unary, format | OP_FSQRT);
    case KEEL_OP_COPY:        return plain(move, format | OP_FMOV);
    case KEEL_OP_NEG:         return plain(negate, sign_word);
    case KEEL_OP_ABS:         return plain(absolute, sign_word);
    case KEEL_OP_COPYSIGN:    return plain(copy_sign, sign_word);
    case KEEL_OP_PROMOTE:     return plain(unary, format | OP_CVT_D);
    case KEEL_OP_DEMOTE:      return plain(unary, format | OP_CVT_S);
    case KEEL_OP_RAW_TO_S32:  return plain(to_integer, format | OP_TRUNC_W);
    case KEEL_OP_RAW_TO_S64:  return plain(to_integer, format | OP_TRUNC_L);
    case KEEL_OP_BITCAST:     return plain(bits_out, type == KEEL_F64 ? OP_DMFC1 : OP_MFC1);
    case KEEL_OP_LOW_OF_F64:  return plain(bits_out, OP_MFC1);
    case KEEL_OP_HIGH_OF_F64: return plain(bits_out, OP_MFHC1);
    default:                  return (keel_rule){0};
    }
    /* clang-format on */
}

keel_rule MIPS(to_float_rule)(keel_op op, keel_type type)
{
    const mips_word format = is_wide_type(type) ? FMT_L : FMT_W;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_S_TO_F32: return plain(from_integer, format | OP_CVT_S);
    case KEEL_OP_S_TO_F64: return plain(from_integer, format | OP_CVT_D);
    case KEEL_OP_BITCAST:  return plain(bits_in, is_wide_type(type) ? OP_DMFC1 : OP_MFC1);
    case KEEL_OP_JOIN_F64: return plain(join, OP_MFHC1);
    default:               return (keel_rule){0};
    }
    /* clang-format on */
}
