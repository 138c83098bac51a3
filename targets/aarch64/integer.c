/* Integer operations. An i32 has zeros in the upper half of its register. */
#include "emit.h"

enum {
    OP_ORN = 0x2a200000,

    /* sf 00 11011 000 Rm o0 Ra Rn Rd */
    OP_MSUB = 0x1b008000,

    /* sf 0 0 11010110 Rm opcode Rn Rd */
    OP_UDIV = 0x1ac00800,
    OP_SDIV = 0x1ac00c00,
    OP_LSLV = 0x1ac02000,
    OP_LSRV = 0x1ac02400,
    OP_ASRV = 0x1ac02800,
    OP_RORV = 0x1ac02c00,

    /* sf 1 0 11010110 00000 opcode Rn Rd */
    OP_RBIT = 0x5ac00000,
    OP_REV_32 = 0x5ac00800,
    OP_REV_64 = 0x5ac00c00,
    OP_CLZ = 0x5ac01000,

    /* sf opc 100110 N immr imms Rn Rd */
    OP_SBFM = 0x13000000,
    OP_UBFM = 0x53000000,
    OP_EXTR = 0x13800000, /* sf 00 100111 N 0 Rm imms Rn Rd */

    OP_CNT_8B = 0x0e205800,
    OP_ADDV_8B = 0x0e31b800,

    OP_LDR_LITERAL = 0x58000000, /* 01 011 0 00 imm19 Rt */
};

void keel_aarch64_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    if (keel_type_is_float(type))
        keel_aarch64_float_constant(b, type, rd, bits);
    else
        keel_buffer_advance(b, load_imm(b->cursor, sf_of(type), rd, bits));
}

void keel_aarch64_patchable_word(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    uint8_t *p = b->cursor;
    if (form == KEEL_WORD_POOL) {
        keel_buffer_pooled_site(b, p, FIXUP_LITERAL, OP_LDR_LITERAL | rd, bits);
        keel_buffer_advance(b, p + 4);
        return;
    }
    keel_buffer_site(b, p, AARCH64_RELOC_WORD);
    for (uint32_t half = 0; half < 4; half++)
        p = put(p, SF | (half ? OP_MOVK : OP_MOVZ) | half << 21 | rd);
    set_word(b->cursor, bits);
    keel_buffer_advance(b, p);
}

void keel_aarch64_unary(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    keel_buffer_advance(b, two_regs(b->cursor, opcode_of(encoding), rd, ra));
}

void keel_aarch64_binary(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    keel_buffer_advance(b, three_regs(b->cursor, opcode_of(encoding), rd, ra, rb));
}

/* mov, neg and mvn are orr, sub and orn with zero for their first operand. */
static void from_zero(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    keel_aarch64_binary(b, encoding, rd, ZR, ra);
}

static void move(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    three_regs(b->cursor, opcode_of(encoding), rd, ZR, ra);
    keel_buffer_advance(b, b->cursor + KEEL_CHOOSE(rd == ra, 0, 4));
}

/* ---- Immediates ---- */

uint8_t *keel_aarch64_add(uint8_t *p, a64_word flags, keel_reg rd, keel_reg rn, int64_t value)
{
    const uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    if (KEEL_UNLIKELY(size >> 24))
        return add_extended(load_imm(p, flags, OWN_SCRATCH, value), flags, rd, rn, OWN_SCRATCH,
                            flags ? EXTEND_UXTX : EXTEND_UXTW, 0);

    /* Each of its two 12-bit halves takes one instruction. */
    const a64_word opcode = flags | OP_ADD_IMM | (value < 0 ? IS_SUB : 0);
    const uint32_t low = size & 0xfffU;
    if (KEEL_UNLIKELY(size != low)) {
        p = two_regs(p, opcode | 1U << 22 | (uint32_t)size >> 12 << 10, rd, rn);
        rn = rd;
    }
    return low || rd != rn ? two_regs(p, opcode | low << 10, rd, rn) : p;
}

static void add_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    const a64_word opcode = opcode_of(encoding);
    const int64_t value = opcode & IS_SUB ? (int64_t)(0 - (uint64_t)imm) : imm;
    keel_buffer_advance(b, keel_aarch64_add(b->cursor, opcode & SF, rd, ra, value));
}

uint8_t *keel_aarch64_logic(uint8_t *p, a64_word opcode, keel_reg rd, keel_reg rn, int64_t value)
{
    const a64_word sf_opc = opcode & (SF | 3U << 29);
    uint32_t n_immr_imms = 0;
    if (keel_aarch64_bitmask((uint64_t)value, width_of(opcode), &n_immr_imms))
        return two_regs(p, sf_opc | OP_LOGIC_IMM | n_immr_imms << 10, rd, rn);
    return with_loaded(p, opcode, rd, rn, value);
}

static void logic_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    keel_buffer_advance(b, keel_aarch64_logic(b->cursor, opcode_of(encoding), rd, ra, imm));
}

static void multiply_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    keel_buffer_advance(b, with_loaded(b->cursor, opcode_of(encoding), rd, ra, imm));
}

/* ---- Shifts ---- */

KEEL_INLINE a64_word bit_field(a64_word sf, a64_word opcode, uint32_t immr, uint32_t imms)
{
    const uint32_t last = width_of(sf) - 1;
    return sf_twice(sf) | opcode | (immr & last) << 16 | (imms & last) << 10;
}

static void shift_left_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    const uint32_t count = (uint32_t)imm;
    const a64_word lsl = bit_field(opcode_of(encoding), OP_UBFM, 0 - count, ~count);
    keel_buffer_advance(b, two_regs(b->cursor, lsl, rd, ra));
}

static void shift_right_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                            int64_t imm)
{
    const a64_word opcode = opcode_of(encoding);
    const a64_word form = (opcode & ~SF) == OP_ASRV ? OP_SBFM : OP_UBFM;
    keel_buffer_advance(
        b, two_regs(b->cursor, bit_field(opcode, form, (uint32_t)imm, UINT32_MAX), rd, ra));
}

static void rotate_right_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                             int64_t imm)
{
    const a64_word ror = bit_field(opcode_of(encoding), OP_EXTR, 0, (uint32_t)imm);
    keel_buffer_advance(b, three_regs(b->cursor, ror, rd, ra, ra));
}

static void rotate_left_imm(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                            int64_t imm)
{
    rotate_right_imm(b, encoding, rd, ra, 0 - (uint32_t)imm);
}

static void rotate_left(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    uint8_t *p = three_regs(b->cursor, OP_SUB, OWN_SCRATCH, ZR, rb);
    keel_buffer_advance(b, three_regs(p, opcode_of(encoding), rd, ra, OWN_SCRATCH));
}

/* ---- What takes more than one instruction ---- */

static void take_remainder(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    const a64_word divide = opcode_of(encoding);
    uint8_t *p = three_regs(b->cursor, divide, OWN_SCRATCH, ra, rb);
    keel_buffer_advance(
        b, three_regs(p, (divide & SF) | OP_MSUB | keel_pack(ra, 10, 5), rd, OWN_SCRATCH, rb));
}

static void count_trailing_zeros(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra,
                                 keel_reg unused)
{
    (void)unused;
    const a64_word sf = opcode_of(encoding);
    keel_buffer_advance(b,
                        two_regs(two_regs(b->cursor, sf | OP_RBIT, rd, ra), sf | OP_CLZ, rd, rd));
}

/* Only the vector unit counts bits: those of each byte, and then it adds the bytes. */
static void count_ones(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg unused)
{
    (void)unused;
    const keel_reg v = OWN_FLOAT_SCRATCH;
    uint8_t *p = two_regs(b->cursor, sf_twice(opcode_of(encoding)) | OP_FMOV_FROM_GENERAL, v, ra);
    p = two_regs(two_regs(p, OP_CNT_8B, v, v), OP_ADDV_8B, v, v);
    keel_buffer_advance(b, two_regs(p, OP_FMOV_TO_GENERAL, rd, v));
}

/* ---- The rules ---- */

static keel_rule with_imm(keel_emit_imm *imm, a64_word opcode)
{
    return (keel_rule){.regs = keel_aarch64_binary, .imm = imm, .encoding = encoding_of(opcode)};
}

static keel_rule sign_extension(a64_word sf, uint32_t bits)
{
    return plain(keel_aarch64_unary, bit_field(sf, OP_SBFM, 0, bits - 1));
}

keel_rule keel_aarch64_integer_rule(keel_op op, keel_type type)
{
    const a64_word sf = sf_of(type);
    /* clang-format off */
    switch (op) {
    case KEEL_OP_ADD:      return with_imm(add_imm, sf | OP_ADD);
    case KEEL_OP_SUB:      return with_imm(add_imm, sf | OP_SUB);
    case KEEL_OP_AND:      return with_imm(logic_imm, sf | OP_AND);
    case KEEL_OP_OR:       return with_imm(logic_imm, sf | OP_ORR);
    case KEEL_OP_XOR:      return with_imm(logic_imm, sf | OP_EOR);
    case KEEL_OP_SHL:      return with_imm(shift_left_imm, sf | OP_LSLV);
    case KEEL_OP_USHR:     return with_imm(shift_right_imm, sf | OP_LSRV);
    case KEEL_OP_SSHR:     return with_imm(shift_right_imm, sf | OP_ASRV);
    case KEEL_OP_ROTR:     return with_imm(rotate_right_imm, sf | OP_RORV);
    case KEEL_OP_ROTL:     return (keel_rule){.regs = rotate_left, .imm = rotate_left_imm,
                                              .encoding = encoding_of(sf | OP_RORV)};
    case KEEL_OP_MUL:      return with_imm(multiply_imm, sf | OP_MUL);
    case KEEL_OP_RAW_SDIV: return plain(keel_aarch64_binary, sf | OP_SDIV);
    case KEEL_OP_RAW_UDIV: return plain(keel_aarch64_binary, sf | OP_UDIV);
    case KEEL_OP_RAW_SREM: return plain(take_remainder, sf | OP_SDIV);
    case KEEL_OP_RAW_UREM: return plain(take_remainder, sf | OP_UDIV);
    case KEEL_OP_COPY:     return plain(move, sf | OP_ORR);
    case KEEL_OP_NEG:      return plain(from_zero, sf | OP_SUB);
    case KEEL_OP_NOT:      return plain(from_zero, sf | OP_ORN);
    case KEEL_OP_CLZ:      return plain(keel_aarch64_unary, sf | OP_CLZ);
    case KEEL_OP_CTZ:      return plain(count_trailing_zeros, sf);
    case KEEL_OP_POPCNT:   return plain(count_ones, sf);
    case KEEL_OP_BSWAP:    return plain(keel_aarch64_unary, sf ? SF | OP_REV_64 : OP_REV_32);
    case KEEL_OP_SEXT8:    return sign_extension(sf, 8);
    case KEEL_OP_SEXT16:   return sign_extension(sf, 16);
    case KEEL_OP_SEXT32:
    case KEEL_OP_S_TO_I64: return sign_extension(SF, 32);
    case KEEL_OP_WRAP:
    case KEEL_OP_U_TO_I64: return plain(from_zero, OP_ORR);
    default:               return keel_aarch64_to_float_rule(op, type);
    }
    /* clang-format on */
}
