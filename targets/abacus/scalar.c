/* The rules of the scalar unit, and its constants and addresses. An encoding is an opcode, and
 * above that the x field. */
#include "emit.h"

enum {
    X_SHIFT = 8,
    X_MASK = 511,
};

static abacus_opcode opcode_in(uint32_t encoding)
{
    return (abacus_opcode)(encoding % HAS_IMM);
}

static void emit_encoded(keel_buffer *b, uint32_t encoding, abacus_insn insn)
{
    emit(b, with_x(insn, encoding >> X_SHIFT & X_MASK));
}

static void binary(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    emit_encoded(b, encoding, on_regs(opcode_in(encoding), rd, ra, rb));
}

static void immediate(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, int64_t imm)
{
    emit_encoded(b, encoding, on_imm(opcode_in(encoding), rd, ra, imm));
}

static void unary(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)rb;
    if (opcode_in(encoding) == AB_SUB)
        binary(b, encoding, rd, ZERO, ra);
    else if (opcode_in(encoding) == AB_XOR)
        immediate(b, encoding, rd, ra, -1);
    else
        binary(b, encoding, rd, ra, ZERO);
}

static void copy(keel_buffer *b, uint32_t encoding, keel_reg rd, keel_reg ra, keel_reg rb)
{
    (void)encoding, (void)rb;
    if (rd != ra)
        emit(b, move_of(rd, ra));
}

static void transfer(keel_buffer *b, uint32_t encoding, keel_reg reg, keel_address at)
{
    const keel_reg base = base_of(b, at);
    if (encoding & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, b->cursor, KEEL_TRAP_MEMORY);
    immediate(b, encoding, reg, base, at.offset);
}

#define BINARY(code) ((keel_rule){.regs = binary, .encoding = (code)})
#define EITHER(code) ((keel_rule){.regs = binary, .imm = immediate, .encoding = (code)})
#define UNARY(code) ((keel_rule){.regs = unary, .encoding = (code)})
#define ACCESS(code) ((keel_rule){.access = transfer, .encoding = (code)})
#define DOUBLE (X_DOUBLE << X_SHIFT)

/* clang-format off */
static keel_rule integer_rule(keel_op op)
{
    switch (op) {
    case KEEL_OP_ADD:      return EITHER(AB_ADD);
    case KEEL_OP_SUB:      return EITHER(AB_SUB);
    case KEEL_OP_MUL:      return EITHER(AB_MUL);
    case KEEL_OP_MUL_HIGH: return EITHER(AB_MULH);
    case KEEL_OP_RAW_SDIV: return EITHER(AB_DIV);
    case KEEL_OP_RAW_UDIV: return EITHER(AB_DIVU);
    case KEEL_OP_AND:      return EITHER(AB_AND);
    case KEEL_OP_OR:       return EITHER(AB_OR);
    case KEEL_OP_XOR:      return EITHER(AB_XOR);
    case KEEL_OP_SHL:      return EITHER(AB_SHL);
    case KEEL_OP_USHR:     return EITHER(AB_SHR);
    case KEEL_OP_SSHR:     return EITHER(AB_SAR);
    case KEEL_OP_NEG:      return UNARY(AB_SUB);
    case KEEL_OP_NOT:      return UNARY(AB_XOR);
    case KEEL_OP_S_TO_F32: return UNARY(AB_ITOF);
    case KEEL_OP_U_TO_F32: return UNARY(AB_UTOF);
    case KEEL_OP_S_TO_F64: return UNARY(AB_ITOF | DOUBLE);
    case KEEL_OP_U_TO_F64: return UNARY(AB_UTOF | DOUBLE);
    case KEEL_OP_BITCAST:  return UNARY(AB_FJOIN);
    case KEEL_OP_JOIN_F64: return BINARY(AB_FJOIN);
    case KEEL_OP_LOAD:     return ACCESS(AB_LDW);
    case KEEL_OP_LOAD_U8:  return ACCESS(AB_LDBU);
    case KEEL_OP_LOAD_S8:  return ACCESS(AB_LDB);
    case KEEL_OP_LOAD_U16: return ACCESS(AB_LDHU);
    case KEEL_OP_LOAD_S16: return ACCESS(AB_LDH);
    case KEEL_OP_STORE:    return ACCESS(AB_STW);
    case KEEL_OP_STORE8:   return ACCESS(AB_STB);
    case KEEL_OP_STORE16:  return ACCESS(AB_STH);
    default:               return (keel_rule){0};
    }
}

static keel_rule float_rule(keel_op op, uint32_t precision)
{
    switch (op) {
    case KEEL_OP_ADD:         return BINARY(AB_FADD | precision);
    case KEEL_OP_SUB:         return BINARY(AB_FSUB | precision);
    case KEEL_OP_MUL:         return BINARY(AB_FMUL | precision);
    case KEEL_OP_FDIV:        return BINARY(AB_FDIV | precision);
    case KEEL_OP_SQRT:        return UNARY(AB_FSQRT | precision);
    case KEEL_OP_RAW_TO_S32:  return UNARY(AB_FTOI | precision);
    case KEEL_OP_PROMOTE:     return UNARY(AB_FCVT | DOUBLE);
    case KEEL_OP_DEMOTE:      return UNARY(AB_FCVT);
    case KEEL_OP_BITCAST:
    case KEEL_OP_LOW_OF_F64:  return UNARY(AB_FLOW);
    case KEEL_OP_HIGH_OF_F64: return UNARY(AB_FHIGH);
    case KEEL_OP_LOAD:        return ACCESS(AB_FLD | precision);
    case KEEL_OP_STORE:       return ACCESS(AB_FST | precision);
    default:                  return (keel_rule){0};
    }
}
/* clang-format on */

keel_rule keel_abacus_rule(keel_op op, keel_type type, keel_features features)
{
    (void)features;
    if (op == KEEL_OP_COPY || op == KEEL_OP_WRAP)
        return (keel_rule){.regs = copy};
    if (type == KEEL_PAR)
        return (keel_rule){.access = keel_abacus_access_plane, .encoding = op == KEEL_OP_STORE};
    return type == KEEL_I32 ? integer_rule(op) : float_rule(op, type == KEEL_F64 ? DOUBLE : 0);
}

void keel_abacus_constant(keel_buffer *b, keel_type type, keel_reg rd, int64_t bits)
{
    if (keel_type_is_float(type)) {
        emit(b, on_imm(AB_OR, OWN_SCRATCH, ZERO, bits));
        emit(b, on_imm(AB_FJOIN, rd, OWN_SCRATCH, type == KEEL_F64 ? bits >> 32 : 0));
    } else {
        emit(b, on_imm(type == KEEL_PAR ? AB_SPLAT : AB_OR, rd, ZERO, bits));
    }
}

void keel_abacus_address(keel_buffer *b, keel_type type, keel_reg rd, keel_address at)
{
    (void)type;
    const keel_reg base = base_of(b, at);
    emit(b, on_imm(AB_ADD, rd, base, at.offset));
}

void keel_abacus_symbol_address(keel_buffer *b, keel_reg rd, keel_callee symbol)
{
    keel_buffer_reloc(b, b->cursor, ABACUS_RELOC_DISTANCE, symbol.symbol);
    emit(b, on_imm(AB_ADR, rd, ZERO, 0));
    if (symbol.imported)
        emit(b, on_imm(AB_LDW, rd, rd, 0));
}

void keel_abacus_label_address(keel_buffer *b, keel_reg rd, keel_label label)
{
    emit_to_label(b, on_imm(AB_ADR, rd, ZERO, 0), label);
}

void keel_abacus_patchable_word(keel_buffer *b, keel_reg rd, keel_word_form form, uint64_t bits)
{
    if (form != KEEL_WORD_POOL) {
        keel_buffer_site(b, b->cursor, ABACUS_RELOC_WORD);
        emit(b, on_imm(AB_OR, rd, ZERO, (int64_t)bits));
        return;
    }
    keel_buffer_pooled_site(b, b->cursor, FIXUP_DISTANCE, 0, bits);
    uint8_t *p = encode(b->cursor, on_imm(AB_ADR, rd, ZERO, 0));
    keel_buffer_advance(b, encode(p, on_imm(AB_LDW, rd, rd, 0)));
}
