/* The instructions of Keel's model of Abacus. None of this encoding is the chip's: see
 * docs/abacus.md.
 *
 *     31      23 22   18 17   13 12    8  7  6      0
 *     [   x     |   b   |   a   |   d   | i | opcode ]   and if i is set, a word that stands for b
 */
#ifndef KEEL_ABACUS_ENCODE_H
#define KEEL_ABACUS_ENCODE_H

#include <keel/bits.h>

/* X(NAME, mnemonic, operands, cycles). In the operands these letters stand for fields:
 *
 *     d a b   scalar registers; b may be the immediate     l   the pc plus the immediate
 *     e f g   the same fields as float registers           k   the immediate
 *     p q r   and as registers of the array                s   x as a register of the array
 *
 * A mnemonic that ends in ? takes the condition in x, and one in # its precision. */
#define ABACUS_FORMS(X)                    \
    X(TRAP, "trap", "", 0)                 \
    X(NOP, "nop", "", 2)                   \
    X(ADD, "add", "d, a, b", 2)            \
    X(SUB, "sub", "d, a, b", 2)            \
    X(MUL, "mul", "d, a, b", 8)            \
    X(MULH, "mulh", "d, a, b", 8)          \
    X(DIV, "div", "d, a, b", 32)           \
    X(DIVU, "divu", "d, a, b", 32)         \
    X(AND, "and", "d, a, b", 2)            \
    X(OR, "or", "d, a, b", 2)              \
    X(XOR, "xor", "d, a, b", 2)            \
    X(SHL, "shl", "d, a, b", 2)            \
    X(SHR, "shr", "d, a, b", 2)            \
    X(SAR, "sar", "d, a, b", 2)            \
    X(SET, "set?", "d, a, b", 2)           \
    X(ADR, "adr", "d, l", 2)               \
    X(BZ, "bz", "a, l", 2)                 \
    X(BNZ, "bnz", "a, l", 2)               \
    X(JMP, "jmp", "a", 2)                  \
    X(JSR, "jsr", "l", 2)                  \
    X(JSRI, "jsri", "a", 2)                \
    X(RTS, "rts", "", 2)                   \
    X(LDBU, "ldbu", "d, k(a)", 2)          \
    X(LDB, "ldb", "d, k(a)", 2)            \
    X(LDHU, "ldhu", "d, k(a)", 2)          \
    X(LDH, "ldh", "d, k(a)", 2)            \
    X(LDW, "ldw", "d, k(a)", 2)            \
    X(FLD, "fld#", "e, k(a)", 2)           \
    X(STB, "stb", "k(a), d", 2)            \
    X(STH, "sth", "k(a), d", 2)            \
    X(STW, "stw", "k(a), d", 2)            \
    X(FST, "fst#", "k(a), e", 2)           \
    X(CAS, "cas", "d, (a), b", 4)          \
    X(FMOV, "fmov", "e, f", 2)             \
    X(FADD, "fadd#", "e, f, g", 8)         \
    X(FSUB, "fsub#", "e, f, g", 8)         \
    X(FMUL, "fmul#", "e, f, g", 8)         \
    X(FDIV, "fdiv#", "e, f, g", 32)        \
    X(FSQRT, "fsqrt#", "e, f", 32)         \
    X(FCVT, "fcvt#", "e, f", 8)            \
    X(ITOF, "itof#", "e, a", 8)            \
    X(UTOF, "utof#", "e, a", 8)            \
    X(FJOIN, "fjoin", "e, a, b", 2)        \
    X(FTOI, "ftoi#", "d, f", 8)            \
    X(FLOW, "flow", "d, f", 2)             \
    X(FHIGH, "fhigh", "d, f", 2)           \
    X(FSET, "fset?#", "d, f, g", 8)        \
    X(GET_COPY, "load", "d, PMAR_MEM", 2)  \
    X(PUT_COPY, "store", "PMAR_MEM, a", 2) \
    X(LOAD_PMAR, "load-pmar", "a", 1)      \
    X(POINT_PMAR, "load-pmar", "k(a)", 1)  \
    X(ADD_PMAR, "add-pmar", "k", 1)        \
    X(LOAD, "load", "p, PMAR[k]", 40)      \
    X(STORE, "store", "PMAR[k], p", 40)    \
    X(LOAD_AT, "load", "p, k(a)", 40)      \
    X(STORE_AT, "store", "k(a), p", 40)    \
    X(PMOV, "pmov", "p, q", 1)             \
    X(PADD, "padd", "p, q, r", 4)          \
    X(PSUB, "psub", "p, q, r", 4)          \
    X(PMUL, "pmul", "p, q, r", 64)         \
    X(PAND, "pand", "p, q, r", 1)          \
    X(POR, "por", "p, q, r", 1)            \
    X(PXOR, "pxor", "p, q, r", 1)          \
    X(PSHL, "pshl", "p, q, r", 4)          \
    X(PSHR, "pshr", "p, q, r", 4)          \
    X(PSAR, "psar", "p, q, r", 4)          \
    X(PMIN, "pmin", "p, q, r", 8)          \
    X(PMAX, "pmax", "p, q, r", 8)          \
    X(PNEG, "pneg", "p, q", 4)             \
    X(PNOT, "pnot", "p, q", 1)             \
    X(PABS, "pabs", "p, q", 8)             \
    X(PSET, "pset?", "p, q, r", 4)         \
    X(PSEL, "psel", "p, q, r, s", 4)       \
    X(SPLAT, "splat", "p, b", 4)           \
    X(NORTH, "north", "p, q", 4)           \
    X(SOUTH, "south", "p, q", 4)           \
    X(WEST, "west", "p, q", 4)             \
    X(EAST, "east", "p, q", 4)             \
    X(RSUM, "rsum", "d, q", 48)            \
    X(RMIN, "rmin", "d, q", 48)            \
    X(RMAX, "rmax", "d, q", 48)            \
    X(RAND, "rand", "d, q", 16)            \
    X(ROR, "ror", "d, q", 16)              \
    X(GET_END, "load", "d, PMAR_END", 2)   \
    X(PUT_END, "store", "PMAR_END, a", 2)

#define ABACUS_OPCODE(name, mnemonic, operands, cycles) AB_##name,
typedef enum abacus_opcode {
    ABACUS_FORMS(ABACUS_OPCODE) AB_OPCODE_COUNT
} abacus_opcode;

enum {
    HAS_IMM = 1 << 7,
    X_CONDITION = 15, /* numbered as keel_cond is */
    X_DOUBLE = 16,
    PLANE_BYTES = 128, /* what one address of the PMAR holds */
};

/* An instruction's fields. */
typedef struct abacus_insn {
    abacus_opcode opcode;
    uint32_t d, a, b, x;
    bool has_imm;
    uint32_t imm;
} abacus_insn;

KEEL_INLINE uint32_t size_of(abacus_insn insn)
{
    return insn.has_imm ? 8 : 4;
}

KEEL_INLINE uint8_t *encode(uint8_t *p, abacus_insn insn)
{
    keel_write_le32(p, insn.x << 23 | insn.b << 18 | insn.a << 13 | insn.d << 8 |
                           (insn.has_imm ? HAS_IMM : 0U) | insn.opcode);
    if (insn.has_imm)
        keel_write_le32(p + 4, insn.imm);
    return p + size_of(insn);
}

/* The immediate is left to the caller, who must first see that it is there. */
KEEL_INLINE abacus_insn decode(uint32_t word)
{
    return (abacus_insn){.opcode = (abacus_opcode)(word % HAS_IMM),
                         .d = word >> 8 & 31,
                         .a = word >> 13 & 31,
                         .b = word >> 18 & 31,
                         .x = word >> 23,
                         .has_imm = word & HAS_IMM};
}

#endif
