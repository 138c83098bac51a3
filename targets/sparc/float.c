/* Floating point. No instruction moves between integer and float registers, so values cross in
 * memory. */
#include "emit.h"

#define FPOP1(opf) (OP_FPOP1 | (opf) << 5)

enum {
    /* These take the size of their operands. */
    OP_FNEG = FPOP1(0x04),
    OP_FABS = FPOP1(0x08),
    OP_FSQRT = FPOP1(0x28),
    OP_FADD = FPOP1(0x40),
    OP_FSUB = FPOP1(0x44),
    OP_FMUL = FPOP1(0x48),
    OP_FDIV = FPOP1(0x4c),
    OP_FTOX = FPOP1(0x80),
    OP_FTOI = FPOP1(0xd0),

    /* And these the size of their result, two bits higher up. */
    OP_FXTO = FPOP1(0x80),
    OP_FITO = FPOP1(0xc0), /* with the size of its operand too, it converts between floats */
    RESULT_SHIFT = 2,
};

static void binary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, put3(b->cursor, opcode, float_of(opcode, rd), float_of(opcode, ra),
                                float_of(opcode, rb)));
}

static void unary(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, put3(b->cursor, opcode, float_of(opcode, rd), 0, float_of(opcode, ra)));
}

/* V8 moves and changes signs only as singles. A double has its sign in the first of its two. */
KEEL_INLINE uint8_t *put_on_sign(const keel_buffer *b, uint8_t *p, sparc_word opcode, keel_reg rd,
                                 keel_reg ra)
{
    if (has_v9(b) || (opcode & OF_SINGLES))
        return put3(p, opcode, float_of(opcode, rd), 0, float_of(opcode, ra));
    p = put3(p, opcode ^ OF_DOUBLES ^ OF_SINGLES, double_of(rd), 0, double_of(ra));
    return rd == ra ? p : put3(p, OP_FMOV | OF_SINGLES, double_of(rd) + 1, 0, double_of(ra) + 1);
}

static void on_sign(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, put_on_sign(b, b->cursor, opcode, rd, ra));
}

uint8_t *SPARC(move_float)(const keel_buffer *b, uint8_t *p, sparc_word size, keel_reg rd,
                           keel_reg ra)
{
    return rd == ra ? p : put_on_sign(b, p, OP_FMOV | size, rd, ra);
}

static void move(keel_buffer *b, uint32_t size, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, SPARC(move_float)(b, b->cursor, size, rd, ra));
}

KEEL_INLINE uint8_t *convert(uint8_t *p, sparc_word opcode, keel_reg rd, uint32_t from)
{
    return put3(p, opcode, float_of(opcode >> RESULT_SHIFT, rd), 0, from);
}

static void resize(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, convert(b->cursor, opcode, rd, float_of(opcode, ra)));
}

/* ---- Between floats and integers ---- */

static uint8_t *cross(uint8_t *p, sparc_word store, uint32_t from, sparc_word load, uint32_t to)
{
    return put3(put3(p, store, from, SP, simm13(CROSSING)), load, to, SP, simm13(CROSSING));
}

/* `from` is the number of a %f register. */
static uint8_t *take_bits(uint8_t *p, bool is_wide, keel_reg rd, uint32_t from)
{
    return is_wide ? cross(p, OP_STDF, from, OP_LDX, rd) : cross(p, OP_STF, from, OP_LOAD_I32, rd);
}

static void to_integer(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    const uint32_t result = double_of(FLOAT_SCRATCH);
    uint8_t *p = put3(b->cursor, opcode, result, 0, float_of(opcode, ra));
    keel_buffer_advance(b, take_bits(p, (opcode & OP_FTOI) != OP_FTOI, rd, result));
}

static void to_bits(keel_buffer *b, uint32_t size, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, take_bits(b->cursor, size == OF_DOUBLES, rd, float_of(size, ra)));
}

static void bits_of_half(keel_buffer *b, uint32_t half, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_buffer_advance(b, take_bits(b->cursor, false, rd, double_of(ra) + half));
}

/* These two convert with `opcode`, or with none keep the bits as they are. */
static void from_i32(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = cross(b->cursor, OP_STW, ra, OP_LDF, single_of(rd));
    keel_buffer_advance(b, opcode ? convert(p, opcode, rd, single_of(rd)) : p);
}

static void from_i64(keel_buffer *b, uint32_t opcode, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    uint8_t *p = cross(b->cursor, OP_STX, ra, OP_LDDF, double_of(rd));
    keel_buffer_advance(b, opcode ? convert(p, opcode, rd, double_of(rd)) : p);
}

static void join(keel_buffer *b, uint32_t store, keel_reg rd, keel_reg low, keel_reg high)
{
    uint8_t *p = put3(b->cursor, store, low, SP, simm13(CROSSING + 4));
    keel_buffer_advance(b, cross(p, store, high, OP_LDDF, double_of(rd)));
}

/* ---- The rules ---- */

keel_rule SPARC(float_rule)(keel_op op, keel_type type)
{
    const sparc_word size = size_of(type);
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:         return plain(binary, size | OP_FADD);
    case KEEL_OP_SUB:         return plain(binary, size | OP_FSUB);
    case KEEL_OP_MUL:         return plain(binary, size | OP_FMUL);
    case KEEL_OP_FDIV:        return plain(binary, size | OP_FDIV);
    case KEEL_OP_COPY:        return plain(move, size);
    case KEEL_OP_NEG:         return plain(on_sign, size | OP_FNEG);
    case KEEL_OP_ABS:         return plain(on_sign, size | OP_FABS);
    case KEEL_OP_SQRT:        return plain(unary, size | OP_FSQRT);
    case KEEL_OP_PROMOTE:     return plain(resize, size | OP_FITO | OF_DOUBLES << RESULT_SHIFT);
    case KEEL_OP_DEMOTE:      return plain(resize, size | OP_FITO | OF_SINGLES << RESULT_SHIFT);
    case KEEL_OP_RAW_TO_S32:  return plain(to_integer, size | OP_FTOI);
    case KEEL_OP_RAW_TO_S64:  return plain(to_integer, size | OP_FTOX);
    case KEEL_OP_BITCAST:     return plain(to_bits, size);
    case KEEL_OP_HIGH_OF_F64: return plain(bits_of_half, 0);
    case KEEL_OP_LOW_OF_F64:  return plain(bits_of_half, 1);
    default:                  return (keel_rule){0};
    }
    /* clang-format on */
}

keel_rule SPARC(to_float_rule)(keel_op op, keel_type type)
{
    keel_emit_regs *const emit = type == KEEL_I32 ? from_i32 : from_i64;
    const sparc_word opcode = type == KEEL_I32 ? OP_FITO : OP_FXTO;
    /* clang-format off */
    switch (op) {
    case KEEL_OP_S_TO_F32: return plain(emit, opcode | OF_SINGLES << RESULT_SHIFT);
    case KEEL_OP_S_TO_F64: return plain(emit, opcode | OF_DOUBLES << RESULT_SHIFT);
    case KEEL_OP_BITCAST:  return plain(emit, 0);
    case KEEL_OP_JOIN_F64: return plain(join, OP_STW);
    default:               return (keel_rule){0};
    }
    /* clang-format on */
}
