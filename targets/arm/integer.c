/* Integer operations, on words and on the halves of 64-bit values. */
#include "emit.h"

enum {
    /* The type of a shifted operand. */
    LSL = 0 << 5,
    LSR = 1 << 5,
    ASR = 2 << 5,
    ROR = 3 << 5,
    BY_REGISTER = 1 << 4,

    /* cond opcode Rd Ra Rm opcode Rn, where umull has RdHi and RdLo for Rd and Ra */
    OP_MUL = 0x00000090,
    OP_UMULL = 0x00800090,
    OP_SDIV = 0x0710f010,
    OP_UDIV = 0x0730f010,

    /* cond opcode 1111 Rd opcode Rm */
    OP_CLZ = 0x016f0f10,
    OP_REV = 0x06bf0f30,
    OP_RBIT = 0x06ff0f30,
    OP_SXTB = 0x06af0070,
    OP_SXTH = 0x06bf0070,
    OP_UXTH = 0x06ff0070,

    OP_UBFX = 0x07e00050, /* cond 0111 111 width-1 Rd lsb 101 Rn */
};

static void unary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, put_rn_rd(b->cursor, opcode, rd, 0, ra));
}

static void binary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put_rn_rd(b->cursor, opcode, rd, ra, rb));
}

static void move(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    put_rn_rd(b->cursor, opcode, rd, 0, ra);
    keel_buffer_advance(b, b->cursor + KEEL_CHOOSE(rd == ra, 0, 4));
}

static void negate(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    binary(b, opcode, rd, ra, 0);
}

/* ---- Immediates ---- */

KEEL_INLINE uint32_t lowest_piece(uint32_t bits)
{
    return bits & 0xffU << lowest_pair(bits);
}

/* Two instructions with immediates are never worse than a load and an operation. `bits` is not 0.
 */
KEEL_INLINE bool has_two_pieces(uint32_t bits)
{
    const uint32_t rest = bits ^ lowest_piece(bits);
    return rest && rest == lowest_piece(rest);
}

uint8_t *keel_arm_in_pieces(uint8_t *p, a32_word opcode, keel_reg rd, keel_reg rn, uint32_t bits)
{
    for (; bits; rn = rd) {
        const uint32_t piece = lowest_piece(bits);
        p = put_rn_rd(p, opcode | HAS_IMM, rd, rn, rotated(piece));
        bits ^= piece;
    }
    return p;
}

uint8_t *keel_arm_add(uint8_t *p, keel_reg rd, keel_reg rn, int32_t value)
{
    if (value == 0 && rd != rn)
        return put_rn_rd(p, OP_MOV, rd, 0, rn);
    return keel_arm_in_pieces(p, value < 0 ? OP_SUB : OP_ADD, rd, rn, magnitude(value));
}

/* One instruction, the operation or its inverse. NULL if the value fits neither. */
KEEL_INLINE uint8_t *with_operand(uint8_t *p, a32_word opcode, keel_reg rd, keel_reg rn,
                                  uint32_t value)
{
    uint32_t operand = 0;
    if (KEEL_UNLIKELY(!rotated_imm(value, &operand))) {
        /* The inverse of a small value has too many ones. */
        keel_arm_op op = opcode >> ALU_SHIFT;
        if (value <= UINT16_MAX || !keel_arm_alu_imm(value, &op, &operand))
            return NULL;
        opcode = (a32_word)op << ALU_SHIFT | (opcode & SETS_FLAGS);
    }
    return put_rn_rd(p, opcode | HAS_IMM, rd, rn, operand);
}

static uint8_t *with_loaded(keel_buffer *b, uint8_t *p, a32_word opcode, keel_reg rd, keel_reg rn,
                            uint32_t value)
{
    return put_rn_rd(keel_arm_load_word(b, p, SCRATCH, value), opcode, rd, rn, SCRATCH);
}

uint8_t *keel_arm_with_value(keel_buffer *b, uint8_t *p, a32_word opcode, keel_reg rd, keel_reg rn,
                             uint32_t value)
{
    uint8_t *end = with_operand(p, opcode, rd, rn, value);
    return end ? end : with_loaded(b, p, opcode, rd, rn, value);
}

/* An add, sub, and, orr or eor with a value that fits no operand. */
static uint8_t *with_wide(keel_buffer *b, a32_word opcode, keel_reg rd, keel_reg rn, uint32_t value)
{
    uint8_t *p = b->cursor;
    if (opcode == OP_AND) {
        if (value == UINT16_MAX)
            return put_rn_rd(p, OP_UXTH, rd, 0, rn);
        if (!(value & (value + 1)) && (b->features & ARM_MOVW))
            return put_rn_rd(p, OP_UBFX, rd, keel_lowest_bit(value + 1) - 1, rn);
        if (has_two_pieces(~value))
            return keel_arm_in_pieces(p, OP_BIC, rd, rn, ~value);
    } else if (has_two_pieces(value)) {
        return keel_arm_in_pieces(p, opcode, rd, rn, value);
    } else if ((opcode == OP_ADD || opcode == OP_SUB) && has_two_pieces(0 - value)) {
        return keel_arm_in_pieces(p, opcode ^ OP_ADD ^ OP_SUB, rd, rn, 0 - value);
    }
    return with_loaded(b, p, opcode, rd, rn, value);
}

static void binary_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    uint8_t *end = with_operand(b->cursor, opcode, rd, ra, (uint32_t)imm);
    keel_buffer_advance(b, KEEL_LIKELY(end) ? end : with_wide(b, opcode, rd, ra, (uint32_t)imm));
}

static void xor_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    if (imm == -1)
        unary(b, OP_MVN, rd, ra, ra);
    else
        binary_imm(b, opcode, rd, ra, imm);
}

/* What makes or takes a carry cannot be done in pieces. */
static void carrying_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    keel_buffer_advance(b, keel_arm_with_value(b, b->cursor, opcode, rd, ra, (uint32_t)imm));
}

/* ---- Shifts, whose encoding is their type ---- */

static uint8_t *shift_by(uint8_t *p, uint32_t type, keel_reg rd, keel_reg rm, uint32_t rs)
{
    return put_rn_rd(p, OP_MOV, rd, 0, rs << 8 | type | BY_REGISTER | rm);
}

/* The machine takes a whole byte as the count. */
static void shift(keel_buffer *b, uint32_t type, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = put_rn_rd(b->cursor, OP_AND | HAS_IMM, SCRATCH, rb, 31);
    keel_buffer_advance(b, shift_by(p, type, rd, ra, SCRATCH));
}

static void rotate(keel_buffer *b, uint32_t type, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, shift_by(b->cursor, type, rd, ra, rb));
}

static void rotate_back(keel_buffer *b, uint32_t type, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = put_rn_rd(b->cursor, OP_RSB | HAS_IMM, SCRATCH, rb, 0);
    keel_buffer_advance(b, shift_by(p, type, rd, ra, SCRATCH));
}

/* A count of 0 has another meaning for every type but lsl. */
static void shift_imm(keel_buffer *b, uint32_t type, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint32_t count = (uint32_t)imm & 31;
    unary(b, OP_MOV | (count ? count << 7 | type : LSL), rd, ra, ra);
}

static void rotate_back_imm(keel_buffer *b, uint32_t type, keel_reg rd, keel_reg ra, int64_t imm)
{
    shift_imm(b, type, rd, ra, 0 - (uint32_t)imm);
}

/* ---- Products and quotients ---- */

static void multiply(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put_rn_rd(b->cursor, opcode, 0, rd, (uint32_t)rb << 8 | ra));
}

KEEL_INLINE bool is_power_of_two(uint32_t value)
{
    return value && !(value & (value - 1));
}

/* A factor within 1 of a power of two is one instruction with a shifted operand. */
static void multiply_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint32_t factor = (uint32_t)imm;
    if (is_power_of_two(factor)) {
        shift_imm(b, LSL, rd, ra, keel_lowest_bit(factor));
    } else if (is_power_of_two(factor - 1)) {
        binary(b, OP_ADD | shifted_left(0, keel_lowest_bit(factor - 1)), rd, ra, ra);
    } else if (is_power_of_two(factor + 1)) {
        binary(b, OP_RSB | shifted_left(0, keel_lowest_bit(factor + 1)), rd, ra, ra);
    } else {
        b->cursor = keel_arm_load_word(b, b->cursor, SCRATCH, factor);
        multiply(b, opcode, rd, ra, SCRATCH);
    }
}

/* ---- Counting zeros ---- */

static void count_trailing_zeros(keel_buffer *b, uint32_t has_rbit, keel_reg rd, keel_reg ra,
                                 keel_reg unused)
{
    (void)unused;
    uint8_t *p = b->cursor;
    if (has_rbit) {
        p = put_rn_rd(put_rn_rd(p, OP_RBIT, rd, 0, ra), OP_CLZ, rd, 0, rd);
    } else {
        /* (a - 1) & ~a has a one for each of them. */
        p = put_rn_rd(p, OP_SUB | HAS_IMM, SCRATCH, ra, 1);
        p = put_rn_rd(p, OP_BIC, rd, SCRATCH, ra);
        p = put_rn_rd(put_rn_rd(p, OP_CLZ, rd, 0, rd), OP_RSB | HAS_IMM, rd, rd, 32);
    }
    keel_buffer_advance(b, p);
}

/* ---- The rules ---- */

static keel_rule both(keel_emit_regs *regs, keel_emit_imm *imm, uint32_t encoding)
{
    return (keel_rule){.regs = regs, .imm = imm, .encoding = encoding};
}

keel_rule keel_arm_integer_rule(keel_op op, keel_features features)
{
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:      return both(binary, binary_imm, OP_ADD);
    case KEEL_OP_SUB:      return both(binary, binary_imm, OP_SUB);
    case KEEL_OP_AND:      return both(binary, binary_imm, OP_AND);
    case KEEL_OP_OR:       return both(binary, binary_imm, OP_ORR);
    case KEEL_OP_XOR:      return both(binary, xor_imm, OP_EOR);
    case KEEL_OP_ADD_LOW:  return both(binary, carrying_imm, OP_ADD | SETS_FLAGS);
    case KEEL_OP_SUB_LOW:  return both(binary, carrying_imm, OP_SUB | SETS_FLAGS);
    case KEEL_OP_ADD_HIGH: return both(binary, carrying_imm, OP_ADC);
    case KEEL_OP_SUB_HIGH: return both(binary, carrying_imm, OP_SBC);
    case KEEL_OP_SHL:      return both(shift, shift_imm, LSL);
    case KEEL_OP_USHR:     return both(shift, shift_imm, LSR);
    case KEEL_OP_SSHR:     return both(shift, shift_imm, ASR);
    case KEEL_OP_ROTR:     return both(rotate, shift_imm, ROR);
    case KEEL_OP_ROTL:     return both(rotate_back, rotate_back_imm, ROR);
    case KEEL_OP_MUL:      return both(multiply, multiply_imm, OP_MUL);
    case KEEL_OP_MUL_HIGH: return plain(multiply, OP_UMULL | SCRATCH << 12);
    case KEEL_OP_RAW_SDIV: return rule_if(features & ARM_IDIV, multiply, OP_SDIV);
    case KEEL_OP_RAW_UDIV: return rule_if(features & ARM_IDIV, multiply, OP_UDIV);
    case KEEL_OP_COPY:
    case KEEL_OP_WRAP:     return plain(move, OP_MOV);
    case KEEL_OP_NEG:      return plain(negate, OP_RSB | HAS_IMM);
    case KEEL_OP_NOT:      return plain(unary, OP_MVN);
    case KEEL_OP_CLZ:      return plain(unary, OP_CLZ);
    case KEEL_OP_CTZ:      return plain(count_trailing_zeros, features & ARM_MOVW);
    case KEEL_OP_BSWAP:    return plain(unary, OP_REV);
    case KEEL_OP_SEXT8:    return plain(unary, OP_SXTB);
    case KEEL_OP_SEXT16:   return plain(unary, OP_SXTH);
    default:               return keel_arm_to_float_rule(op);
    }
    /* clang-format on */
}
