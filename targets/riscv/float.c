/* Floating point. Every NaN that the machine makes is the default one. */
#include "emit.h"

/* A move, neg or abs is a sign injection from the operand itself. */
static void inject_sign(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    PORT(binary)(b, opcode, rd, ra, ra);
}

/* fmin and fmax pass over a NaN, so a sum stands in for them when there is one. */
static void extreme(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const uint32_t fmt = opcode & IS_DOUBLE;
    uint8_t *p =
        put_r(put_r(b->cursor, FEQ | fmt, OWN_SCRATCH, ra, ra), FEQ | fmt, SCRATCH, rb, rb);
    p = put(put_r(p, AND, OWN_SCRATCH, OWN_SCRATCH, SCRATCH), b_type(BNE, OWN_SCRATCH, ZERO, 12));
    p = put(put_r(p, FADD | fmt, rd, ra, rb), JAL | j_imm(8));
    keel_buffer_advance(b, put_r(p, opcode, rd, ra, rb));
}

/* Goes by way of an integer, if the exponent is small enough for a fraction. The fmin is a move
 * that quiets a NaN, and the last step keeps the sign of a zero. */
static void round_off(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    const uint32_t fmt = opcode & IS_DOUBLE;
    uint8_t *p = put_r(b->cursor, FMV_X_W | fmt, OWN_SCRATCH, ra, ZERO);
    p = put_i(put_r(p, FMIN | fmt, rd, ra, ra), SRLI, OWN_SCRATCH, OWN_SCRATCH, fmt ? 52 : 23);
    p = put_i(p, ANDI, OWN_SCRATCH, OWN_SCRATCH, fmt ? 0x7ff : 0xff);
    p = put_i(p, SLTIU, OWN_SCRATCH, OWN_SCRATCH, fmt ? 1023 + 52 : 127 + 23);
    p = put_r(put(p, b_type(BEQ, OWN_SCRATCH, ZERO, 16)), opcode, OWN_SCRATCH, rd, ZERO);
    p = put_r(p, FCVT_F_L | fmt, OWN_FLOAT_SCRATCH, OWN_SCRATCH, ZERO);
    keel_buffer_advance(b, put_r(p, FSGNJ | fmt, rd, OWN_FLOAT_SCRATCH, rd));
}

/* The machine saturates too, but takes a NaN for the greatest value. */
static void saturate(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    uint8_t *p = put_r(b->cursor, FEQ | (opcode & IS_DOUBLE), OWN_SCRATCH, ra, ra);
    p = put_r(put_r(p, opcode, rd, ra, ZERO), SUB, OWN_SCRATCH, ZERO, OWN_SCRATCH);
    keel_buffer_advance(b, put_r(p, AND, rd, rd, OWN_SCRATCH));
}

/* clang-format off */
static const struct {
    keel_emit_regs *regs;
    uint32_t opcode;
} rules[KEEL_OP_COUNT] = {
    [KEEL_OP_ADD]        = {PORT(binary), FADD},
    [KEEL_OP_SUB]        = {PORT(binary), FSUB},
    [KEEL_OP_MUL]        = {PORT(binary), FMUL},
    [KEEL_OP_FDIV]       = {PORT(binary), FDIV},
    [KEEL_OP_COPYSIGN]   = {PORT(binary), FSGNJ},
    [KEEL_OP_FMIN]       = {extreme,      FMIN},
    [KEEL_OP_FMAX]       = {extreme,      FMAX},
    [KEEL_OP_COPY]       = {inject_sign,  FSGNJ},
    [KEEL_OP_NEG]        = {inject_sign,  FSGNJN},
    [KEEL_OP_ABS]        = {inject_sign,  FSGNJX},
    [KEEL_OP_SQRT]       = {PORT(unary),  FSQRT},
    [KEEL_OP_CEIL]       = {round_off,    FCVT_L_F | RUP},
    [KEEL_OP_FLOOR]      = {round_off,    FCVT_L_F | RDN},
    [KEEL_OP_TRUNC]      = {round_off,    FCVT_L_F | RTZ},
    [KEEL_OP_NEAREST]    = {round_off,    FCVT_L_F | RNE},
    [KEEL_OP_PROMOTE]    = {PORT(unary),  FCVT_D_S},
    [KEEL_OP_DEMOTE]     = {PORT(unary),  FCVT_S_D},
    [KEEL_OP_BITCAST]    = {PORT(unary),  FMV_X_W},
    [KEEL_OP_RAW_TO_S32] = {PORT(unary),  FCVT_W_F | RTZ},
    [KEEL_OP_RAW_TO_S64] = {PORT(unary),  FCVT_L_F | RTZ},
    [KEEL_OP_TO_S32_SAT] = {saturate,     FCVT_W_F | RTZ},
    [KEEL_OP_TO_U32_SAT] = {saturate,     FCVT_WU_F | RTZ},
    [KEEL_OP_TO_S64_SAT] = {saturate,     FCVT_L_F | RTZ},
    [KEEL_OP_TO_U64_SAT] = {saturate,     FCVT_LU_F | RTZ},
};

/* From an i32, and from an i64. */
static const uint32_t conversions[KEEL_OP_COUNT][2] = {
    [KEEL_OP_S_TO_F32] = {FCVT_S_W,  FCVT_F_L},
    [KEEL_OP_U_TO_F32] = {FCVT_S_WU, FCVT_F_LU},
    [KEEL_OP_S_TO_F64] = {FCVT_D_W,  FCVT_F_L | IS_DOUBLE},
    [KEEL_OP_U_TO_F64] = {FCVT_D_WU, FCVT_F_LU | IS_DOUBLE},
    [KEEL_OP_BITCAST]  = {FMV_W_X,   FMV_D_X},
};
/* clang-format on */

keel_rule PORT(float_rule)(keel_op op, keel_type type)
{
    if (!rules[op].regs)
        return (keel_rule){0};
    const uint32_t fmt = double_if(type == KEEL_F64 && op != KEEL_OP_DEMOTE);
    return (keel_rule){.regs = rules[op].regs, .encoding = rules[op].opcode | fmt};
}

keel_rule PORT(to_float_rule)(keel_op op, keel_type type)
{
    const uint32_t opcode = conversions[op][type == KEEL_I64];
    return (keel_rule){.regs = opcode ? PORT(unary) : NULL, .encoding = opcode};
}
