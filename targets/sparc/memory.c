/* Loads, stores and addresses. An instruction adds two registers, or one and a simm13, so the rest
 * of an address is worked out in OWN_SCRATCH. */
#include "emit.h"

enum {
    OP_LDUH = MEMORY(0x02),
    OP_STH = MEMORY(0x06),
    OP_LDSB = MEMORY(0x09),
    OP_LDSH = MEMORY(0x0a),
};

/* An address as an instruction takes it. */
typedef struct terms {
    keel_reg rs1;
    uint32_t operand;
} terms;

KEEL_INLINE keel_reg scale_index(uint8_t **p, keel_address at)
{
    keel_reg index = at.index;
    if (IS_64 && at.narrow_index) {
        *p = put3(*p, OP_SRL, OWN_SCRATCH, index, G0);
        index = OWN_SCRATCH;
    }
    if (at.shift) {
        *p = put3(*p, OP_SLL | SHIFTS_WORD, OWN_SCRATCH, index, HAS_IMM | at.shift);
        index = OWN_SCRATCH;
    }
    return index;
}

/* An index with a wide offset takes SCRATCH too. */
KEEL_INLINE terms terms_of(uint8_t **p, keel_address at, int64_t offset)
{
    keel_reg base = at.base;
    keel_reg spare = OWN_SCRATCH;
    if (at.index != KEEL_NO_REG) {
        const keel_reg index = scale_index(p, at);
        if (!offset)
            return (terms){base, index};
        *p = put3(*p, OP_ADD, OWN_SCRATCH, base, index);
        base = OWN_SCRATCH;
        spare = SCRATCH;
    }
    if (KEEL_LIKELY(keel_fits_signed(offset, 13)))
        return (terms){base, simm13(offset)};
    *p = SPARC(load_wide)(*p, spare, G0, SPARC_BITS, offset);
    return (terms){base, spare};
}

KEEL_INLINE int64_t offset_of(keel_address at)
{
    return (int64_t)at.offset + KEEL_CHOOSE(at.base == SP, SP_OFFSET, 0);
}

uint8_t *SPARC(access)(uint8_t *p, sparc_word opcode, uint32_t rd, keel_address at)
{
    const terms sum = terms_of(&p, at, offset_of(at));
    return put3(p, opcode, rd, sum.rs1, sum.operand);
}

void SPARC(address)(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    uint8_t *p = b->cursor;
    at.narrow_index &= type != KEEL_I32;
    const terms sum = terms_of(&p, at, offset_of(at) - (rd == SP ? SP_OFFSET : 0));
    p = put3(p, OP_ADD, rd, sum.rs1, sum.operand);
    keel_buffer_advance(b, type == KEEL_I32 ? tidy(b, p, rd) : p);
}

/* V9 swaps bytes through another address space, whose number takes the place of an immediate. */
static uint8_t *access_swapped(uint8_t *p, sparc_word opcode, uint32_t rd, terms sum)
{
    if (sum.operand > simm13(0)) {
        p = put3(p, OP_ADD, OWN_SCRATCH, sum.rs1, sum.operand);
        sum = (terms){OWN_SCRATCH, G0};
    }
    return put3(p, opcode | IN_OTHER_SPACE, rd, sum.rs1, ASI_PRIMARY_LITTLE | (sum.operand & 31));
}

static void access_anywhere(keel_buffer *b, uint8_t *p, uint32_t encoding, uint32_t rd, terms sum)
{
    const bool is_there = sum.rs1 == OWN_SCRATCH && (sum.operand == G0 || sum.operand == simm13(0));
    keel_buffer_advance(b, is_there ? p : put3(p, OP_ADD, OWN_SCRATCH, sum.rs1, sum.operand));
    SPARC(access_unaligned)(b, encoding, rd);
}

KEEL_INLINE void finish(keel_buffer *b, uint8_t *p, uint32_t encoding, uint32_t rd, terms sum)
{
    if (encoding & KEEL_UNALIGNED) {
        access_anywhere(b, p, encoding, rd, sum);
        return;
    }
    p = encoding & KEEL_SWAPPED ? access_swapped(p, opcode_in(encoding), rd, sum)
                                : put3(p, opcode_in(encoding), rd, sum.rs1, sum.operand);
    keel_buffer_advance(b, note_access(b, p, encoding));
}

KEEL_INLINE void transfer(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    uint8_t *p = b->cursor;
    const terms sum = terms_of(&p, at, offset_of(at));
    finish(b, p, encoding, reg, sum);
}

static void load(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    transfer(b, encoding, reg, at);
}

/* As terms_of, for a store of SCRATCH. */
KEEL_INLINE terms terms_without_scratch(uint8_t **p, keel_address at)
{
    const terms sum = terms_of(p, at, offset_of(at));
    if (KEEL_LIKELY(sum.operand != SCRATCH))
        return sum;
    *p = put3(*p, OP_ADD, OWN_SCRATCH, sum.rs1, SCRATCH);
    return (terms){OWN_SCRATCH, G0};
}

static KEEL_COLD void store_scratch_indexed(keel_buffer *b, uint32_t encoding, keel_address at)
{
    uint8_t *p = put3(b->cursor, OP_STORE_WORD, SCRATCH, SP, simm13(CROSSING));
    const terms sum = terms_without_scratch(&p, at);
    finish(b, put3(p, OP_LOAD_WORD, SCRATCH, SP, simm13(CROSSING)), encoding, SCRATCH, sum);
}

static void store(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    if (KEEL_UNLIKELY(reg == SCRATCH) && at.index != KEEL_NO_REG)
        store_scratch_indexed(b, encoding, at);
    else
        transfer(b, encoding, reg, at);
}

static uint8_t *load_stored(uint8_t *p, uint32_t encoding, int64_t imm)
{
    return SPARC(load_wide)(p, SCRATCH, G0, opcode_in(encoding) == OP_STX ? 64 : 32, imm);
}

static void store_imm(keel_buffer *b, uint32_t encoding, int64_t imm, keel_address at)
{
    if (imm == 0) {
        store(b, encoding, G0, at);
    } else {
        uint8_t *p = b->cursor;
        const terms sum = terms_without_scratch(&p, at);
        finish(b, load_stored(p, encoding, imm), encoding, SCRATCH, sum);
    }
}

/* ---- Floats ---- */

/* C on sparc32 aligns a double on the stack only as a word. */
static void transfer_float(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    if (!(encoding & IS_DOUBLE)) {
        transfer(b, encoding, (keel_reg)single_of(reg), at);
    } else if (IS_64 || at.base != SP || (encoding & KEEL_UNALIGNED) || !(at.offset & WORD)) {
        transfer(b, encoding, (keel_reg)double_of(reg), at);
    } else {
        for (uint32_t half = 0; half < 2; half++, at.offset += WORD)
            transfer(b, encoding ^ IS_DOUBLE, (keel_reg)(double_of(reg) + half), at);
    }
}

/* ---- The rules ---- */

static sparc_word opcode_of(keel_op op, keel_type type)
{
    static const sparc_word loads[] = {
        [KEEL_I32] = OP_LOAD_I32, [KEEL_I64] = OP_LDX, [KEEL_F32] = OP_LDF, [KEEL_F64] = OP_LDDF};
    static const sparc_word stores[] = {
        [KEEL_I32] = OP_STW, [KEEL_I64] = OP_STX, [KEEL_F32] = OP_STF, [KEEL_F64] = OP_STDF};
    /* clang-format off */
    switch (op) {
    case KEEL_OP_LOAD_U8:  return OP_LDUB;
    case KEEL_OP_LOAD_S8:  return OP_LDSB;
    case KEEL_OP_LOAD_U16: return OP_LDUH;
    case KEEL_OP_LOAD_S16: return OP_LDSH;
    case KEEL_OP_LOAD_U32: return OP_LDUW;
    case KEEL_OP_LOAD_S32: return OP_LDSW;
    case KEEL_OP_STORE8:   return OP_STB;
    case KEEL_OP_STORE16:  return OP_STH;
    case KEEL_OP_STORE32:  return OP_STW;
    case KEEL_OP_STORE:    return stores[type];
    default:               return loads[type];
    }
    /* clang-format on */
}

/* V8 cannot swap bytes in an access, and two bytes are no slower apart than after a test. */
static uint32_t oddities_taken(keel_op op, keel_type type, keel_features features)
{
    const uint32_t size = keel_access_size(op, type, WORD);
    if (!is_v9(features) || size == 1)
        return 0;
    return KEEL_SWAPPED | (size >= 4 ? KEEL_UNALIGNED : 0);
}

keel_rule SPARC(memory_rule)(keel_op op, keel_type type, keel_features features)
{
    const sparc_word opcode = opcode_of(op, type);
    return (keel_rule){
        .access = opcode & IS_FLOAT   ? transfer_float
                  : opcode & IS_STORE ? store
                                      : load,
        .store_imm = (opcode & (IS_STORE | IS_FLOAT)) == IS_STORE ? store_imm : NULL,
        .takes = oddities_taken(op, type, features),
        .encoding = opcode & OP3_MASK,
    };
}
