/* Integer operations, on words, on sparc64's i32s and on the halves of sparc32's i64s. */
#include "emit.h"

enum {
    OP_UMUL = ARITHMETIC(0x0a),
    OP_UDIVX = ARITHMETIC(0x0d),
    OP_UDIV = ARITHMETIC(0x0e),
    OP_SDIV = ARITHMETIC(0x0f),
    OP_SDIVX = ARITHMETIC(0x2d),
    OP_WR = ARITHMETIC(0x30),

    Y_DELAY = 3, /* the instructions that may pass on V8 before a write to %y takes effect */

    /* In an encoding, where rd would be: the result is an i32 that needs tidying. */
    IS_NARROW = IS_64 << 25,
};

KEEL_INLINE void finish(keel_buffer *b, uint8_t *p, uint32_t encoding, keel_reg rd)
{
    keel_buffer_advance(b, encoding & IS_NARROW ? tidy(b, p, rd) : p);
}

KEEL_INLINE void operate(keel_buffer *b, uint8_t *p, uint32_t encoding, keel_reg rd, keel_reg ra,
                         uint32_t operand)
{
    finish(b, put3(p, encoding & ~(uint32_t)IS_NARROW, rd, ra, operand), encoding, rd);
}

static void binary(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    operate(b, b->cursor, encoding, rd, ra, rb);
}

static void with_zero(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    binary(b, encoding, rd, ra, G0);
}

static void from_zero(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    binary(b, encoding, rd, G0, ra);
}

static void move(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)encoding;
    (void)unused;
    put(b->cursor, mov(rd, ra));
    keel_buffer_advance(b, b->cursor + KEEL_CHOOSE(rd == ra, 0, 4));
}

static void wrap(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg unused)
{
    if (IS_64 && !b->i32s_may_be_loose)
        with_zero(b, encoding, rd, ra, unused);
    else
        move(b, encoding, rd, ra, unused);
}

/* ---- Immediates ---- */

KEEL_INLINE uint32_t width_in(uint32_t encoding)
{
    return IS_64 && !(encoding & IS_NARROW) ? 64 : 32;
}

static void any_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    uint8_t *p = b->cursor;
    const uint32_t operand = operand_for(&p, width_in(encoding), imm);
    operate(b, p, encoding, rd, ra, operand);
}

/* The inverse operation may take a value that is quicker to load. */
static void wide_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint32_t width = width_in(encoding);
    keel_sparc_op op = (keel_sparc_op)(encoding >> 19 & 7);
    uint64_t inverse = (uint64_t)imm;
    uint32_t field = 0;
    keel_sparc_invert(&op, &inverse);
    if (keel_sparc_simm13(inverse, width, &field) ||
        (keel_sparc_imm22(inverse, width, &field) &&
         !keel_sparc_imm22((uint64_t)imm, width, &field)))
        any_imm(b, ARITHMETIC(op) | (encoding & IS_NARROW), rd, ra, (int64_t)inverse);
    else
        any_imm(b, encoding, rd, ra, imm);
}

static void binary_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    if (KEEL_LIKELY(keel_fits_signed(imm, 13)))
        operate(b, b->cursor, encoding, rd, ra, simm13(imm));
    else
        wide_imm(b, encoding, rd, ra, imm);
}

/* Tidy operands make a tidy result, but a loaded value need not be one. */
static void logic(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    binary(b, encoding & ~(uint32_t)IS_NARROW, rd, ra, rb);
}

static void logic_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    if (KEEL_LIKELY(keel_fits_signed(imm, 13)))
        operate(b, b->cursor, encoding & ~(uint32_t)IS_NARROW, rd, ra, simm13(imm));
    else
        wide_imm(b, encoding, rd, ra, imm);
}

/* ---- Shifts. The machine wraps the count. ---- */

KEEL_INLINE uint32_t count_of(uint32_t encoding, int64_t imm)
{
    return HAS_IMM | ((uint32_t)imm & (encoding & SHIFTS_64 ? 63 : 31));
}

static void shift_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    operate(b, b->cursor, encoding, rd, ra, count_of(encoding, imm));
}

/* The encoding is the shift that goes the same way. */
static void rotate_by(keel_buffer *b, uint8_t *p, uint32_t encoding, keel_reg rd, keel_reg ra,
                      const uint32_t counts[2])
{
    const sparc_word shift = encoding & ~(uint32_t)IS_NARROW;
    p = put3(p, shift ^ OP_SLL ^ OP_SRL, OWN_SCRATCH, ra, counts[1]);
    p = put3(p, shift, rd, ra, counts[0]);
    operate(b, p, OP_OR | (encoding & IS_NARROW), rd, rd, OWN_SCRATCH);
}

static void rotate(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = put3(b->cursor, OP_SUB, OWN_SCRATCH, G0, rb);
    rotate_by(b, p, encoding, rd, ra, (const uint32_t[]){rb, OWN_SCRATCH});
}

static void rotate_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint32_t counts[] = {count_of(encoding, imm), count_of(encoding, -(imm & 63))};
    rotate_by(b, b->cursor, encoding, rd, ra, counts);
}

/* The encoding is SHIFTS_64 or 0, and the number of bits to lose. */
static void extend(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = put3(b->cursor, OP_SLL, rd, ra, HAS_IMM | encoding);
    keel_buffer_advance(b, put3(p, OP_SRA, rd, rd, HAS_IMM | encoding));
}

/* ---- Byte order ---- */

/* V9 stores the value, and loads it as a little-endian one. */
static uint8_t *swap_in_memory(uint8_t *p, bool is_wide, keel_reg rd, keel_reg ra)
{
    p = put3(p, OP_ADD, OWN_SCRATCH, SP, simm13(CROSSING));
    p = put3(p, is_wide ? OP_STX : OP_STW, ra, OWN_SCRATCH, G0);
    return put3(p, (is_wide ? OP_LDX : OP_LDUW) | IN_OTHER_SPACE, rd, OWN_SCRATCH,
                ASI_PRIMARY_LITTLE | G0);
}

/* Turned by 8 bits either way, a word has two of its bytes in place. */
static uint8_t *swap_by_turning(uint8_t *p, keel_reg rd, keel_reg ra)
{
    p = SPARC(load_wide)(p, OWN_SCRATCH, G0, 32, 0x00ff00ff);
    p = put3(p, OP_AND, SCRATCH, ra, OWN_SCRATCH);
    p = put3(p, OP_ANDN, rd, ra, OWN_SCRATCH);
    p = put3(p, OP_SRL, OWN_SCRATCH, rd, simm13(24));
    p = put3(put3(p, OP_SLL, rd, rd, simm13(8)), OP_OR, rd, rd, OWN_SCRATCH);
    p = put3(put3(p, OP_SLL, OWN_SCRATCH, SCRATCH, simm13(24)), OP_OR, rd, rd, OWN_SCRATCH);
    return put3(put3(p, OP_SRL, SCRATCH, SCRATCH, simm13(8)), OP_OR, rd, rd, SCRATCH);
}

static void swap_bytes(keel_buffer *b, uint32_t narrow, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = has_v9(b) ? swap_in_memory(b->cursor, IS_64 && !narrow, rd, ra)
                           : swap_by_turning(b->cursor, rd, ra);
    finish(b, p, narrow, rd);
}

/* ---- Products and quotients ---- */

static void multiply_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint32_t narrow = encoding & IS_NARROW;
    if (imm > 0 && !(imm & (imm - 1)))
        shift_imm(b, OP_SLL | (narrow ? narrow : SHIFTS_WORD), rd, ra,
                  keel_lowest_bit((uint64_t)imm));
    else
        any_imm(b, encoding, rd, ra, imm);
}

static void multiply_high(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put3(put3(b->cursor, opcode, G0, ra, rb), OP_RD, rd, STATE_Y, 0));
}

/* V8 divides 64 bits, of which %y has the high half. */
static void divide_with_y(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = b->cursor;
    if (opcode == OP_SDIV)
        p = put3(p, OP_SRA, OWN_SCRATCH, ra, simm13(31));
    p = put3(p, OP_WR, STATE_Y, opcode == OP_SDIV ? OWN_SCRATCH : G0, G0);
    for (uint32_t i = 0; i < Y_DELAY && !has_v9(b); i++)
        p = put(p, NOP);
    keel_buffer_advance(b, put3(p, opcode, rd, ra, rb));
}

static void divide_extended(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const sparc_word extension = opcode == OP_SDIVX ? OP_SRA : OP_SRL;
    uint8_t *p = put3(put3(b->cursor, extension, OWN_SCRATCH, rb, G0), extension, rd, ra, G0);
    operate(b, p, opcode | IS_NARROW, rd, rd, OWN_SCRATCH);
}

/* ---- The rules ---- */

static keel_rule both(keel_emit_regs *regs, keel_emit_imm *imm, uint32_t encoding)
{
    return (keel_rule){.regs = regs, .imm = imm, .encoding = encoding};
}

static keel_rule division(keel_type type, sparc_word of_v8, sparc_word of_v9)
{
    if (!IS_64)
        return plain(divide_with_y, of_v8);
    return type == KEEL_I32 ? plain(divide_extended, of_v9) : both(binary, any_imm, of_v9);
}

keel_rule SPARC(integer_rule)(keel_op op, keel_type type)
{
    const uint32_t narrow = type == KEEL_I32 ? IS_NARROW : 0;
    const uint32_t wide = type == KEEL_I64 ? SHIFTS_64 : 0;
    const uint32_t bits = wide ? 64 : 32;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:      return both(binary, binary_imm, narrow | OP_ADD);
    case KEEL_OP_SUB:      return both(binary, binary_imm, narrow | OP_SUB);
    case KEEL_OP_AND:      return both(logic, logic_imm, narrow | OP_AND);
    case KEEL_OP_OR:       return both(logic, logic_imm, narrow | OP_OR);
    case KEEL_OP_XOR:      return both(logic, logic_imm, narrow | OP_XOR);
    case KEEL_OP_ADD_LOW:  return both(binary, any_imm, OP_ADD | SETS_CC);
    case KEEL_OP_SUB_LOW:  return both(binary, any_imm, OP_SUB | SETS_CC);
    case KEEL_OP_ADD_HIGH: return both(binary, any_imm, OP_ADDX);
    case KEEL_OP_SUB_HIGH: return both(binary, any_imm, OP_SUBX);
    case KEEL_OP_SHL:      return both(binary, shift_imm, narrow | wide | OP_SLL);
    case KEEL_OP_USHR:     return both(binary, shift_imm, narrow | wide | OP_SRL);
    case KEEL_OP_SSHR:     return both(binary, shift_imm, wide | OP_SRA);
    case KEEL_OP_ROTL:     return both(rotate, rotate_imm, narrow | wide | OP_SLL);
    case KEEL_OP_ROTR:     return both(rotate, rotate_imm, narrow | wide | OP_SRL);
    case KEEL_OP_MUL:      return both(binary, multiply_imm, narrow | (IS_64 ? OP_MULX : OP_SMUL));
    case KEEL_OP_MUL_HIGH: return plain(multiply_high, OP_UMUL);
    case KEEL_OP_RAW_SDIV: return division(type, OP_SDIV, OP_SDIVX);
    case KEEL_OP_RAW_UDIV: return division(type, OP_UDIV, OP_UDIVX);
    case KEEL_OP_COPY:     return plain(move, 0);
    case KEEL_OP_WRAP:     return plain(wrap, OP_SRA);
    case KEEL_OP_SEXT32:
    case KEEL_OP_S_TO_I64: return plain(with_zero, OP_SRA);
    case KEEL_OP_U_TO_I64: return plain(with_zero, OP_SRL);
    case KEEL_OP_NEG:      return plain(from_zero, narrow | OP_SUB);
    case KEEL_OP_NOT:      return plain(with_zero, OP_XNOR);
    case KEEL_OP_BSWAP:    return plain(swap_bytes, narrow);
    case KEEL_OP_SEXT8:    return plain(extend, wide | (bits - 8));
    case KEEL_OP_SEXT16:   return plain(extend, wide | (bits - 16));
    default:               return SPARC(to_float_rule)(op, type);
    }
    /* clang-format on */
}
