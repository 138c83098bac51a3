/* Integer operations. */
#include "emit.h"

void PORT(binary)(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put_r(b->cursor, opcode, rd, ra, rb));
}

void PORT(unary)(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    PORT(binary)(b, opcode, rd, ra, ZERO);
}

/* ---- With an immediate ---- */

static bool is_low_mask(int64_t imm)
{
    return imm > 0 && ((uint64_t)imm & ((uint64_t)imm + 1)) == 0;
}

static uint8_t *keep_low_bits(const keel_buffer *b, uint8_t *p, keel_reg rd, keel_reg ra,
                              uint32_t count)
{
    if (count == 16 && b->features & ZBB)
        return put_r(p, ZEXT_H, rd, ra, ZERO);
    if (count == 32 && b->features & ZBA)
        return put_r(p, ADD_UW, rd, ra, ZERO);
    return put_i(put_i(p, SLLI, rd, ra, 64 - count), SRLI, rd, rd, 64 - count);
}

uint8_t *PORT(with_imm)(keel_buffer *b, uint8_t *p, uint32_t opcode, keel_reg rd, keel_reg ra,
                        int64_t imm)
{
    const uint32_t immediate_form = opcode ^ HAS_RS2;
    if (KEEL_LIKELY(keel_riscv64_imm12(imm)))
        return put_i(p, immediate_form, rd, ra, imm);
    if (opcode == AND && is_low_mask(imm))
        return keep_low_bits(b, p, rd, ra, keel_count_bits((uint64_t)imm));
    if ((opcode | IS_NARROW) == (ADD | IS_NARROW) && keel_riscv64_imm12(imm - imm / 2))
        return put_i(put_i(p, ADDI, rd, ra, imm / 2), immediate_form, rd, rd, imm - imm / 2);
    return put_r(PORT(load)(b, p, OWN_SCRATCH, imm), opcode, rd, ra, OWN_SCRATCH);
}

static void binary_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    keel_buffer_advance(b, PORT(with_imm)(b, b->cursor, opcode, rd, ra, imm));
}

static void subtract_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    binary_imm(b, ADD | (opcode & IS_NARROW), rd, ra, (int64_t)(0 - (uint64_t)imm));
}

static void shift_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    const int64_t count = imm & (opcode & IS_NARROW ? 31 : 63);
    keel_buffer_advance(b, put_i(b->cursor, opcode ^ HAS_RS2, rd, ra, count));
}

static void rotate_left_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    shift_imm(b, ROR | (opcode & IS_NARROW), rd, ra, -(imm & 63));
}

/* ---- With one operand ---- */

static void copy(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    if (rd != ra)
        PORT(unary)(b, opcode, rd, ra, rb);
}

static void negate(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    PORT(binary)(b, opcode, rd, ZERO, ra);
}

static void invert(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    binary_imm(b, opcode, rd, ra, -1);
}

static void zero_extend(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    binary_imm(b, opcode, rd, ra, UINT32_MAX);
}

/* rev8 has no narrow form. */
static void swap_bytes(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    uint8_t *p = put_r(b->cursor, REV8, rd, ra, ZERO);
    keel_buffer_advance(b, opcode & IS_NARROW ? put_i(p, SRAI, rd, rd, 32) : p);
}

/* clang-format off */
static const struct {
    keel_emit_regs *regs;
    keel_emit_imm *imm;
    uint32_t opcode;
    uint8_t on_i32; /* what is added to the opcode */
    uint8_t needs;  /* a feature */
} rules[KEEL_OP_COUNT] = {
    [KEEL_OP_ADD]      = {PORT(binary), binary_imm,      ADD,    IS_NARROW, 0},
    [KEEL_OP_SUB]      = {PORT(binary), subtract_imm,    SUB,    IS_NARROW, 0},
    [KEEL_OP_MUL]      = {PORT(binary), NULL,            MUL,    IS_NARROW, 0},
    [KEEL_OP_AND]      = {PORT(binary), binary_imm,      AND,    0,         0},
    [KEEL_OP_OR]       = {PORT(binary), binary_imm,      OR,     0,         0},
    [KEEL_OP_XOR]      = {PORT(binary), binary_imm,      XOR,    0,         0},
    [KEEL_OP_SHL]      = {PORT(binary), shift_imm,       SLL,    IS_NARROW, 0},
    [KEEL_OP_USHR]     = {PORT(binary), shift_imm,       SRL,    IS_NARROW, 0},
    [KEEL_OP_SSHR]     = {PORT(binary), shift_imm,       SRA,    IS_NARROW, 0},
    [KEEL_OP_ROTL]     = {PORT(binary), rotate_left_imm, ROL,    IS_NARROW, ZBB},
    [KEEL_OP_ROTR]     = {PORT(binary), shift_imm,       ROR,    IS_NARROW, ZBB},
    [KEEL_OP_RAW_SDIV] = {PORT(binary), NULL,            DIV,    IS_NARROW, 0},
    [KEEL_OP_RAW_UDIV] = {PORT(binary), NULL,            DIVU,   IS_NARROW, 0},
    [KEEL_OP_RAW_SREM] = {PORT(binary), NULL,            REM,    IS_NARROW, 0},
    [KEEL_OP_RAW_UREM] = {PORT(binary), NULL,            REMU,   IS_NARROW, 0},
    [KEEL_OP_COPY]     = {copy,         NULL,            ADDI,   0,         0},
    [KEEL_OP_NEG]      = {negate,       NULL,            SUB,    IS_NARROW, 0},
    [KEEL_OP_NOT]      = {invert,       NULL,            XOR,    0,         0},
    [KEEL_OP_CLZ]      = {PORT(unary),  NULL,            CLZ,    IS_NARROW, ZBB},
    [KEEL_OP_CTZ]      = {PORT(unary),  NULL,            CTZ,    IS_NARROW, ZBB},
    [KEEL_OP_POPCNT]   = {PORT(unary),  NULL,            CPOP,   IS_NARROW, ZBB},
    [KEEL_OP_BSWAP]    = {swap_bytes,   NULL,            REV8,   IS_NARROW, ZBB},
    [KEEL_OP_SEXT8]    = {PORT(unary),  NULL,            SEXT_B, 0,         ZBB},
    [KEEL_OP_SEXT16]   = {PORT(unary),  NULL,            SEXT_H, 0,         ZBB},
    [KEEL_OP_SEXT32]   = {PORT(unary),  NULL,  ADDI | IS_NARROW, 0,         0},
    [KEEL_OP_WRAP]     = {PORT(unary),  NULL,  ADDI | IS_NARROW, 0,         0},
    [KEEL_OP_S_TO_I64] = {copy,         NULL,            ADDI,   0,         0},
    [KEEL_OP_U_TO_I64] = {zero_extend,  NULL,            AND,    0,         0},
};
/* clang-format on */

keel_rule PORT(integer_rule)(keel_op op, keel_type type, keel_features features)
{
    if (keel_type_is_float(keel_ops[op].results[type]))
        return PORT(to_float_rule)(op, type);
    if (op == KEEL_OP_U_TO_I64 && type == KEEL_I64)
        op = KEEL_OP_COPY;
    if (rules[op].needs & ~features)
        return (keel_rule){0};
    return (keel_rule){.regs = rules[op].regs,
                       .imm = rules[op].imm,
                       .encoding = rules[op].opcode | (type == KEEL_I32 ? rules[op].on_i32 : 0U)};
}
