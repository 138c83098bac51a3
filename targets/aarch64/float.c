/* Floating point. With FPCR as Linux sets it, the hardware's NaNs follow the IR's rule. */
#include "emit.h"

enum {
    /* 000 11110 ftype 1 Rm opcode 10 Rn Rd */
    OP_FMUL = 0x1e200800,
    OP_FDIV = 0x1e201800,
    OP_FADD = 0x1e202800,
    OP_FSUB = 0x1e203800,
    OP_FMAX = 0x1e204800,
    OP_FMIN = 0x1e205800,

    /* 000 11110 ftype 1 opcode 10000 Rn Rd */
    OP_FMOV = 0x1e204000,
    OP_FABS = 0x1e20c000,
    OP_FNEG = 0x1e214000,
    OP_FSQRT = 0x1e21c000,
    OP_FCVT_TO_SINGLE = 0x1e224000,
    OP_FCVT_TO_DOUBLE = 0x1e22c000,
    OP_FRINTN = 0x1e244000,
    OP_FRINTP = 0x1e24c000,
    OP_FRINTM = 0x1e254000,
    OP_FRINTZ = 0x1e25c000,

    /* sf 00 11110 ftype 1 rmode opcode 000000 Rn Rd */
    OP_SCVTF = 0x1e220000,
    OP_UCVTF = 0x1e230000,
    OP_FCVTZS = 0x1e380000,
    OP_FCVTZU = 0x1e390000,

    OP_FMOV_IMM = 0x1e201000, /* 000 11110 ftype 1 imm8 100 00000 Rd */
    OP_MOVI_ZERO = 0x2f00e400,
    OP_LDR_LITERAL_DOUBLE = 0x5c000000, /* 01 011 1 00 imm19 Rt */
};

/* Bits that take more than two instructions to build are loaded from the pool. */
static uint8_t *through_integer(keel_buffer *b, a64_word sf, keel_reg rd, int64_t bits)
{
    uint8_t *start = b->cursor;
    uint8_t *built = load_imm(start, sf, OWN_SCRATCH, bits);
    uint8_t *p = two_regs(built, sf_twice(sf) | OP_FMOV_FROM_GENERAL, rd, OWN_SCRATCH);
    if (built - start <= 8)
        return p;
    keel_buffer_pooled(b, start, FIXUP_LITERAL, OP_LDR_LITERAL_DOUBLE | keel_pack(rd, 0, 5),
                       (uint64_t)bits, sizeof bits);
    return start + 4;
}

void keel_aarch64_float_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    const a64_word sf = sf_of(type);
    uint8_t *p = b->cursor;
    uint32_t imm8 = 0;
    if (bits == 0)
        p = put(p, OP_MOVI_ZERO | keel_pack(rd, 0, 5));
    else if (keel_aarch64_float_imm((uint64_t)bits, width_of(sf), &imm8))
        p = put(p, OP_FMOV_IMM | ftype_of(type) | imm8 << 13 | keel_pack(rd, 0, 5));
    else
        p = through_integer(b, sf, rd, bits);
    keel_buffer_advance(b, p);
}

static void move(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    if (rd != ra)
        keel_aarch64_unary(b, encoding, rd, ra, rb);
}

static keel_rule unary(a64_word opcode)
{
    return plain(keel_aarch64_unary, opcode);
}

keel_rule keel_aarch64_float_rule(keel_op op, keel_type type)
{
    const a64_word ftype = ftype_of(type);
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:        return plain(keel_aarch64_binary, ftype | OP_FADD);
    case KEEL_OP_SUB:        return plain(keel_aarch64_binary, ftype | OP_FSUB);
    case KEEL_OP_MUL:        return plain(keel_aarch64_binary, ftype | OP_FMUL);
    case KEEL_OP_FDIV:       return plain(keel_aarch64_binary, ftype | OP_FDIV);
    case KEEL_OP_FMIN:       return plain(keel_aarch64_binary, ftype | OP_FMIN);
    case KEEL_OP_FMAX:       return plain(keel_aarch64_binary, ftype | OP_FMAX);
    case KEEL_OP_COPY:       return plain(move, ftype | OP_FMOV);
    case KEEL_OP_NEG:        return unary(ftype | OP_FNEG);
    case KEEL_OP_ABS:        return unary(ftype | OP_FABS);
    case KEEL_OP_SQRT:       return unary(ftype | OP_FSQRT);
    case KEEL_OP_CEIL:       return unary(ftype | OP_FRINTP);
    case KEEL_OP_FLOOR:      return unary(ftype | OP_FRINTM);
    case KEEL_OP_TRUNC:      return unary(ftype | OP_FRINTZ);
    case KEEL_OP_NEAREST:    return unary(ftype | OP_FRINTN);
    case KEEL_OP_PROMOTE:    return unary(ftype | OP_FCVT_TO_DOUBLE);
    case KEEL_OP_DEMOTE:     return unary(ftype | OP_FCVT_TO_SINGLE);
    case KEEL_OP_RAW_TO_S32:
    case KEEL_OP_TO_S32_SAT: return unary(ftype | OP_FCVTZS);
    case KEEL_OP_RAW_TO_S64:
    case KEEL_OP_TO_S64_SAT: return unary(ftype | SF | OP_FCVTZS);
    case KEEL_OP_TO_U32_SAT: return unary(ftype | OP_FCVTZU);
    case KEEL_OP_TO_U64_SAT: return unary(ftype | SF | OP_FCVTZU);
    case KEEL_OP_BITCAST:    return unary(sf_twice(sf_of(type)) | OP_FMOV_TO_GENERAL);
    default:                 return (keel_rule){0};
    }
    /* clang-format on */
}

keel_rule keel_aarch64_to_float_rule(keel_op op, keel_type type)
{
    const a64_word sf = sf_of(type);
    /* clang-format off */
    switch (op) {
    case KEEL_OP_S_TO_F32: return unary(sf | OP_SCVTF);
    case KEEL_OP_U_TO_F32: return unary(sf | OP_UCVTF);
    case KEEL_OP_S_TO_F64: return unary(sf | FTYPE_DOUBLE | OP_SCVTF);
    case KEEL_OP_U_TO_F64: return unary(sf | FTYPE_DOUBLE | OP_UCVTF);
    case KEEL_OP_BITCAST:  return unary(sf_twice(sf) | OP_FMOV_FROM_GENERAL);
    default:               return (keel_rule){0};
    }
    /* clang-format on */
}
