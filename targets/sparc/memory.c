/* Loads, stores and addresses. An instruction adds two registers, or one and a simm13, so the rest
 * of an address is worked out in OWN_SCRATCH. */
#include "emit.h"

enum {
    OP_LDUB = MEMORY(0x01),
    OP_LDUH = MEMORY(0x02),
    OP_STB = MEMORY(0x05),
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

KEEL_INLINE uint8_t *access_anywhere(uint8_t *p, sparc_word opcode, uint32_t rd, keel_address at)
{
    const terms sum = terms_of(&p, at, offset_of(at));
    return put3(p, opcode, rd, sum.rs1, sum.operand);
}

uint8_t *SPARC(access)(uint8_t *p, sparc_word opcode, uint32_t rd, keel_address at)
{
    return access_anywhere(p, opcode, rd, at);
}

void SPARC(address)(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    uint8_t *p = b->cursor;
    at.narrow_index &= type != KEEL_I32;
    const terms sum = terms_of(&p, at, offset_of(at) - (rd == SP ? SP_OFFSET : 0));
    p = put3(p, OP_ADD, rd, sum.rs1, sum.operand);
    keel_buffer_advance(b, type == KEEL_I32 ? tidy(b, p, rd) : p);
}

/* KEEL_MAY_TRAP may stay in an opcode, as that bit is set in every access. */
KEEL_INLINE void finish(keel_buffer *b, uint32_t encoding, uint8_t *end)
{
    if (encoding & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, end - 4, KEEL_TRAP_MEMORY);
    keel_buffer_advance(b, end);
}

static void transfer(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    finish(b, encoding, access_anywhere(b->cursor, encoding, reg, at));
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

static void store(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    if (KEEL_LIKELY(reg != SCRATCH || at.index == KEEL_NO_REG)) {
        transfer(b, encoding, reg, at);
        return;
    }
    uint8_t *p = put3(b->cursor, IS_64 ? OP_STX : OP_STW, SCRATCH, SP, simm13(CROSSING));
    const terms sum = terms_without_scratch(&p, at);
    p = put3(p, OP_LOAD_WORD, SCRATCH, SP, simm13(CROSSING));
    finish(b, encoding, put3(p, encoding, SCRATCH, sum.rs1, sum.operand));
}

static void store_imm(keel_buffer *b, uint32_t encoding, int64_t imm, keel_address at)
{
    uint8_t *p = b->cursor;
    const terms sum = terms_without_scratch(&p, at);
    if (imm)
        p = SPARC(load_wide)(p, SCRATCH, G0, (encoding & ~KEEL_MAY_TRAP) == OP_STX ? 64 : 32, imm);
    finish(b, encoding, put3(p, encoding, imm ? SCRATCH : G0, sum.rs1, sum.operand));
}

/* ---- Floats ---- */

/* C on sparc32 passes floats in integer registers, and aligns a double on the stack only as a word.
 * Of a double in the last of those registers, the second word stays on the stack. */
static KEEL_COLD void transfer_words(keel_buffer *b, uint32_t encoding, keel_reg reg,
                                     keel_address at)
{
    const bool is_integer = reg < D0;
    const sparc_word opcode = (is_integer ? OP_LDUW : OP_LDF) | (encoding & IS_STORE);
    const uint32_t first = is_integer ? reg : double_of(reg);
    uint8_t *p = SPARC(access)(b->cursor, opcode, first, at);
    at.offset += WORD;
    if ((encoding & IS_DOUBLE) && reg != O5 && reg != I5)
        p = SPARC(access)(p, opcode, first + 1, at);
    keel_buffer_advance(b, p);
}

static void transfer_float(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    const bool is_double = encoding & IS_DOUBLE;
    if (!IS_64 && (reg < D0 || (is_double && at.base == SP && (at.offset & WORD))))
        transfer_words(b, encoding, reg, at);
    else
        transfer(b, encoding, (keel_reg)(is_double ? double_of(reg) : single_of(reg)), at);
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

keel_rule SPARC(memory_rule)(keel_op op, keel_type type)
{
    const sparc_word opcode = opcode_of(op, type);
    if (opcode & IS_FLOAT)
        return (keel_rule){.access = transfer_float, .encoding = opcode};
    if (opcode & IS_STORE)
        return (keel_rule){.access = store, .store_imm = store_imm, .encoding = opcode};
    return (keel_rule){.access = transfer, .encoding = opcode};
}
