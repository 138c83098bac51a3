/* Floating point. With FPSCR as Linux sets it, the hardware's NaNs follow the IR's rule. */
#include "emit.h"

enum {
    /* cond 1110 opc1 Vn Vd 101 sz N op M 0 Vm */
    OP_VMUL = 0x0e200a00,
    OP_VADD = 0x0e300a00,
    OP_VSUB = 0x0e300a40,
    OP_VDIV = 0x0e800a00,

    /* cond 1110 1D11 opc2 Vd 101 sz opc3 M 0 Vm */
    OP_VABS = 0x0eb00ac0,
    OP_VNEG = 0x0eb10a40,
    OP_VSQRT = 0x0eb10ac0,
    OP_VCVT_SIZE = 0x0eb70ac0, /* sz is the operand's */
    OP_VCVT_FROM_U32 = 0x0eb80a40,
    OP_VCVT_FROM_S32 = 0x0eb80ac0,
    OP_VCVT_TO_U32 = 0x0ebc0ac0, /* these two saturate, and make 0 of a NaN */
    OP_VCVT_TO_S32 = 0x0ebd0ac0,

    OP_VMOV_IMM = 0x0eb00a00, /* cond 1110 1D11 imm4H Vd 101 sz 0000 imm4L */
};

void keel_arm_float_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    const uint32_t size = keel_type_size(type, 4);
    const uint64_t value = type == KEEL_F32 ? (uint32_t)bits : (uint64_t)bits;
    uint8_t *p = b->cursor;
    uint32_t imm8 = 0;
    if ((b->features & ARM_VFPV3) && keel_arm_float_imm(value, 8 * size, &imm8)) {
        p = put_rn_rd(p, OP_VMOV_IMM | size_of(type), rd & 15U, imm8 >> 4, imm8 & 15);
    } else {
        keel_buffer_pooled(b, p, FIXUP_VLDR, 0, value, size);
        p = put_rn_rd(p, OP_VLDR | size_of(type), rd & 15U, PC, 0);
    }
    keel_buffer_advance(b, p);
}

static void binary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put_vfp(b->cursor, opcode, rd, ra, rb));
}

static void unary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    binary(b, opcode, rd, D0, ra);
}

static void move(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    if (rd != ra)
        unary(b, opcode, rd, ra, unused);
}

static void copy_sign(keel_buffer *b, uint32_t size, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = move_single(b->cursor, TO_CORE, SCRATCH, size ? rb + UPPER_HALF : rb);
    p = put_rn_rd(p, OP_CMP | HAS_IMM, 0, SCRATCH, 0);
    p = put_vfp(p, OP_VABS | size, rd, D0, ra);
    keel_buffer_advance(b, put_vfp(p, only_if(COND_LT) | OP_VNEG | size, rd, D0, rd));
}

/* ---- Between floats and integers. VFP converts within its own registers. ---- */

static void to_integer(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = put_vfp(b->cursor, opcode, FLOAT_SCRATCH, D0, ra);
    keel_buffer_advance(b, move_single(p, TO_CORE, rd, FLOAT_SCRATCH));
}

/* With no opcode, the bits are kept as they are. */
static void from_integer(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = move_single(b->cursor, 0, ra, rd);
    keel_buffer_advance(b, opcode ? put_vfp(p, opcode, rd, D0, rd) : p);
}

static void bits_of_half(keel_buffer *b, uint32_t half, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, move_single(b->cursor, TO_CORE, rd, (keel_reg)(ra + half)));
}

static void join(keel_buffer *b, uint32_t direction, keel_reg rd, keel_reg low, keel_reg high)
{
    keel_buffer_advance(b, move_pair(b->cursor, direction, low, high, rd));
}

/* ---- The rules ---- */

keel_rule keel_arm_float_rule(keel_op op, keel_type type)
{
    const a32_word size = size_of(type);
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:         return plain(binary, size | OP_VADD);
    case KEEL_OP_SUB:         return plain(binary, size | OP_VSUB);
    case KEEL_OP_MUL:         return plain(binary, size | OP_VMUL);
    case KEEL_OP_FDIV:        return plain(binary, size | OP_VDIV);
    case KEEL_OP_COPYSIGN:    return plain(copy_sign, size);
    case KEEL_OP_COPY:        return plain(move, size | OP_VMOV);
    case KEEL_OP_NEG:         return plain(unary, size | OP_VNEG);
    case KEEL_OP_ABS:         return plain(unary, size | OP_VABS);
    case KEEL_OP_SQRT:        return plain(unary, size | OP_VSQRT);
    case KEEL_OP_PROMOTE:
    case KEEL_OP_DEMOTE:      return plain(unary, size | OP_VCVT_SIZE);
    case KEEL_OP_RAW_TO_S32:
    case KEEL_OP_TO_S32_SAT:  return plain(to_integer, size | OP_VCVT_TO_S32);
    case KEEL_OP_TO_U32_SAT:  return plain(to_integer, size | OP_VCVT_TO_U32);
    case KEEL_OP_BITCAST:
    case KEEL_OP_LOW_OF_F64:  return plain(bits_of_half, 0);
    case KEEL_OP_HIGH_OF_F64: return plain(bits_of_half, UPPER_HALF);
    default:                  return (keel_rule){0};
    }
    /* clang-format on */
}

keel_rule keel_arm_to_float_rule(keel_op op)
{
    /* clang-format off */
    switch (op) {
    case KEEL_OP_S_TO_F32: return plain(from_integer, OP_VCVT_FROM_S32);
    case KEEL_OP_U_TO_F32: return plain(from_integer, OP_VCVT_FROM_U32);
    case KEEL_OP_S_TO_F64: return plain(from_integer, IS_DOUBLE | OP_VCVT_FROM_S32);
    case KEEL_OP_U_TO_F64: return plain(from_integer, IS_DOUBLE | OP_VCVT_FROM_U32);
    case KEEL_OP_BITCAST:  return plain(from_integer, 0);
    case KEEL_OP_JOIN_F64: return plain(join, 0);
    default:               return (keel_rule){0};
    }
    /* clang-format on */
}
