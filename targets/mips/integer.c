/* Integer operations. None traps: not a sum that overflows, nor a division by zero. */
#include "emit.h"

enum {
    OP_MUL = SPECIAL2 << MAJOR_SHIFT | 0x02,
    OP_CLZ = SPECIAL2 << MAJOR_SHIFT | 0x20,
    OP_DCLZ = SPECIAL2 << MAJOR_SHIFT | 0x24,

    /* SPECIAL3 0 rt rd opcode function */
    OP_WSBH = OP_EXT | 0x02 << SA_SHIFT | 0x20,
    OP_SEB = OP_EXT | 0x10 << SA_SHIFT | 0x20,
    OP_SEH = OP_EXT | 0x18 << SA_SHIFT | 0x20,
    OP_DSBH = OP_EXT | 0x02 << SA_SHIFT | 0x24,
    OP_DSHD = OP_EXT | 0x05 << SA_SHIFT | 0x24,

    WIDE_PRODUCT = 4,         /* makes dmult, ddiv and ddivu */
    TAKES_HI = 1 << SA_SHIFT, /* in the encoding of those and their 32-bit forms */
};

static void binary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put_r(b->cursor, opcode, rd, ra, rb));
}

/* With zeros for rs, which makes a negation of a subtraction and a `not` of a nor. */
static void unary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    binary(b, opcode, rd, ZERO, ra);
}

static void move(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)opcode, (void)unused;
    keel_buffer_advance(b, put_move(b->cursor, rd, ra));
}

/* ---- Immediates ---- */

KEEL_INLINE uint8_t *with_loaded(uint8_t *p, mips_word opcode, keel_reg rd, keel_reg rs,
                                 int64_t value)
{
    return put_r(load_imm(p, OWN_SCRATCH, value), opcode, rd, rs, OWN_SCRATCH);
}

KEEL_INLINE uint8_t *add(uint8_t *p, bool is_wide, keel_reg rd, keel_reg rs, int64_t value)
{
    if (KEEL_LIKELY(fits_imm16(ADDIU, value)))
        return put_i(p, is_wide ? DADDIU : ADDIU, rd, rs, value);
    return with_loaded(p, is_wide ? OP_DADDU : OP_ADDU, rd, rs, value);
}

uint8_t *MIPS(add)(uint8_t *p, bool is_wide, keel_reg rd, keel_reg rs, int64_t value)
{
    return value ? add(p, is_wide, rd, rs, value) : put_move(p, rd, rs);
}

static void add_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    keel_buffer_advance(b, add(b->cursor, IS_WIDE && opcode == OP_DADDU, rd, ra, imm));
}

static void subtract_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    const bool is_wide = IS_WIDE && opcode == OP_DSUBU;
    const int64_t negated = extended(0 - (uint64_t)imm, is_wide ? 64 : 32);
    keel_buffer_advance(b, add(b->cursor, is_wide, rd, ra, negated));
}

uint8_t *MIPS(mask)(uint8_t *p, keel_reg rd, keel_reg rs, int64_t value)
{
    const uint64_t above = (uint64_t)value + 1;
    if (fits_imm16(ANDI, value))
        return put_i(p, ANDI, rd, rs, value);
    if (value > 0 && !((uint64_t)value & above))
        return put_low_bits(p, rd, rs, keel_lowest_bit(above));
    return with_loaded(p, OP_AND, rd, rs, value);
}

static void and_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    (void)opcode;
    keel_buffer_advance(b, MIPS(mask)(b->cursor, rd, ra, imm));
}

/* An or or an xor. */
static void logical_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    uint8_t *p = b->cursor;
    if (fits_imm16(ORI, imm))
        p = put_i(p, opcode == OP_OR ? ORI : XORI, rd, ra, imm);
    else if (imm == -1 && opcode == OP_XOR)
        p = put_r(p, OP_NOR, rd, ZERO, ra);
    else
        p = with_loaded(p, opcode, rd, ra, imm);
    keel_buffer_advance(b, p);
}

/* ---- Shifts, whose encoding is that of the form with a constant count ---- */

KEEL_INLINE bool is_wide_shift(mips_word opcode)
{
    return IS_WIDE && (opcode & OP_DSLL);
}

/* The form with a register has its count in rs, and the mark of a rotation in sa. */
static void shift(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const mips_word function = (is_wide_shift(opcode) ? 0x14 : 0x04) | (opcode & 3);
    binary(b, function | opcode >> RS_SHIFT << SA_SHIFT, rd, rb, ra);
}

static void shift_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint32_t count = (uint32_t)imm & (is_wide_shift(opcode) ? 63 : 31);
    keel_buffer_advance(b, put_shift(b->cursor, opcode, rd, ra, count));
}

static void rotate_back(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    b->cursor = put_r(b->cursor, IS_WIDE ? OP_DSUBU : OP_SUBU, OWN_SCRATCH, ZERO, rb);
    shift(b, opcode, rd, ra, OWN_SCRATCH);
}

static void rotate_back_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    shift_imm(b, opcode, rd, ra, 0 - (uint32_t)imm);
}

/* ---- Products and quotients. Nothing stays in hi and lo, which even mul spoils. ---- */

static void through_hi_or_lo(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                             keel_reg rb)
{
    uint8_t *p = put_r(b->cursor, encoding & ~(uint32_t)TAKES_HI, ZERO, ra, rb);
    keel_buffer_advance(b, put_r(p, encoding & TAKES_HI ? OP_MFHI : OP_MFLO, rd, ZERO, ZERO));
}

static void multiply_imm(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, int64_t imm)
{
    const bool is_wide = IS_WIDE && opcode != OP_MUL;
    if (imm > 0 && !(imm & (imm - 1))) {
        shift_imm(b, is_wide ? OP_DSLL : OP_SLL, rd, ra, keel_lowest_bit((uint64_t)imm));
        return;
    }
    b->cursor = load_imm(b->cursor, OWN_SCRATCH, imm);
    (is_wide ? through_hi_or_lo : binary)(b, opcode, rd, ra, OWN_SCRATCH);
}

/* ---- Bits and bytes ---- */

/* The destination is named twice. */
static void count_leading_zeros(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra,
                                keel_reg unused)
{
    (void)unused;
    binary(b, opcode, rd, ra, rd);
}

/* The bytes of each halfword, and then the halfwords. */
static void swap_bytes(keel_buffer *b, uint32_t is_wide, keel_reg rd, keel_reg ra, keel_reg unused)
{
    b->cursor = put_r(b->cursor, is_wide ? OP_DSBH : OP_WSBH, rd, ZERO, ra);
    unary(b, is_wide ? OP_DSHD : OP_ROTR | 16 << SA_SHIFT, rd, rd, unused);
}

/* seb and seh are unpredictable unless their operand is a proper i32. */
static void extend_wide(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    b->cursor = put_shift(b->cursor, OP_SLL, rd, ra, 0);
    unary(b, opcode, rd, rd, unused);
}

static void low_bits(keel_buffer *b, uint32_t size, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, put_low_bits(b->cursor, rd, ra, size));
}

/* ---- The rules ---- */

static keel_rule both(keel_emit_regs *regs, keel_emit_imm *imm, uint32_t encoding)
{
    return (keel_rule){.regs = regs, .imm = imm, .encoding = encoding};
}

keel_rule MIPS(integer_rule)(keel_op op, keel_type type)
{
    const bool wide = is_wide_type(type);
    const mips_word shifts = wide ? OP_DSLL : OP_SLL;
    const mips_word product = wide ? WIDE_PRODUCT : 0;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:      return both(binary, add_imm, wide ? OP_DADDU : OP_ADDU);
    case KEEL_OP_SUB:      return both(binary, subtract_imm, wide ? OP_DSUBU : OP_SUBU);
    case KEEL_OP_AND:      return both(binary, and_imm, OP_AND);
    case KEEL_OP_OR:       return both(binary, logical_imm, OP_OR);
    case KEEL_OP_XOR:      return both(binary, logical_imm, OP_XOR);
    case KEEL_OP_SHL:      return both(shift, shift_imm, shifts);
    case KEEL_OP_USHR:     return both(shift, shift_imm, shifts | OP_SRL);
    case KEEL_OP_SSHR:     return both(shift, shift_imm, shifts | OP_SRA);
    case KEEL_OP_ROTR:     return both(shift, shift_imm, shifts | OP_ROTR);
    case KEEL_OP_ROTL:     return both(rotate_back, rotate_back_imm, shifts | OP_ROTR);
    case KEEL_OP_MUL:      return wide ? both(through_hi_or_lo, multiply_imm, product | OP_MULT)
                                       : both(binary, multiply_imm, OP_MUL);
    case KEEL_OP_MUL_HIGH: return plain(through_hi_or_lo, OP_MULTU | TAKES_HI);
    case KEEL_OP_RAW_SDIV: return plain(through_hi_or_lo, product | OP_DIV);
    case KEEL_OP_RAW_UDIV: return plain(through_hi_or_lo, product | OP_DIVU);
    case KEEL_OP_RAW_SREM: return plain(through_hi_or_lo, product | OP_DIV | TAKES_HI);
    case KEEL_OP_RAW_UREM: return plain(through_hi_or_lo, product | OP_DIVU | TAKES_HI);
    case KEEL_OP_COPY:
    case KEEL_OP_S_TO_I64: return plain(move, 0);
    case KEEL_OP_U_TO_I64: return plain(low_bits, 32);
    case KEEL_OP_WRAP:
    case KEEL_OP_SEXT32:   return plain(IS_WIDE ? unary : move, OP_SLL);
    case KEEL_OP_NEG:      return plain(unary, wide ? OP_DSUBU : OP_SUBU);
    case KEEL_OP_NOT:      return plain(unary, OP_NOR);
    case KEEL_OP_CLZ:      return plain(count_leading_zeros, wide ? OP_DCLZ : OP_CLZ);
    case KEEL_OP_BSWAP:    return plain(swap_bytes, wide);
    case KEEL_OP_SEXT8:    return plain(wide ? extend_wide : unary, OP_SEB);
    case KEEL_OP_SEXT16:   return plain(wide ? extend_wide : unary, OP_SEH);
    default:               return MIPS(to_float_rule)(op, type);
    }
    /* clang-format on */
}
