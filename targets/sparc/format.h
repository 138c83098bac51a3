/* SPARC's registers and instruction formats, which are the same for both widths.
 *
 * An opcode is a whole instruction with zeros for its operands, and for its top bit, which is set
 * in all of format 3. */
#ifndef KEEL_SPARC_FORMAT_H
#define KEEL_SPARC_FORMAT_H

#include <keel/imm_sparc.h>

typedef uint32_t sparc_word;

/* clang-format off */
enum {
    G0, G1, G2, G3, G4, G5,
    O0 = 8, O1, O2, O3, O4, O5, SP, O7,
    L0, L7 = L0 + 7,
    I0, I5 = I0 + 5, FP, I7,
};
/* clang-format on */

#define ARITHMETIC(op3) ((op3) << 19)
#define MEMORY(op3) (1 << 30 | (op3) << 19)

enum {
    IS_MEMORY = MEMORY(0),
    OP3_MASK = ARITHMETIC(0x3f),
    HAS_IMM = 1 << 13,
    SHIFTS_64 = 1 << 12,
    SETS_CC = ARITHMETIC(0x10),

    OP_ADD = ARITHMETIC(KEEL_SPARC_ADD),
    OP_AND = ARITHMETIC(KEEL_SPARC_AND),
    OP_OR = ARITHMETIC(KEEL_SPARC_OR),
    OP_XOR = ARITHMETIC(KEEL_SPARC_XOR),
    OP_SUB = ARITHMETIC(KEEL_SPARC_SUB),
    OP_ANDN = ARITHMETIC(KEEL_SPARC_ANDN),
    OP_XNOR = ARITHMETIC(KEEL_SPARC_XNOR),
    OP_ADDX = ARITHMETIC(0x08),
    OP_MULX = ARITHMETIC(0x09),
    OP_SMUL = ARITHMETIC(0x0b),
    OP_SUBX = ARITHMETIC(0x0c),
    OP_SLL = ARITHMETIC(0x25),
    OP_SRL = ARITHMETIC(0x26),
    OP_SRA = ARITHMETIC(0x27),
    OP_RD = ARITHMETIC(0x28),    /* rs1 is the state register */
    OP_MOVCC = ARITHMETIC(0x2c), /* 10 rd op3 cc2 cond i cc1 cc0, and rs2 or a simm11 */
    OP_JMPL = ARITHMETIC(0x38),
    OP_SAVE = ARITHMETIC(0x3c), /* these two add in the old window, and write in the new one */
    OP_RESTORE = ARITHMETIC(0x3d),
    STATE_Y = 0,

    /* Each of these both loads and stores. */
    OP_LDSTUB = MEMORY(0x0d),
    OP_SWAP = MEMORY(0x0f),
    OP_CASA = MEMORY(0x3c),
    OP_CASXA = MEMORY(0x3e),

    ILLTRAP = 0,
    NOP = 0x01000000,   /* sethi 0, %g0 */
    CALL = 0x40000000,  /* 01 disp30 */
    OP_BA = 0x10800000, /* 00 a 1000 010 disp22 */
    ANNULS = 1 << 29,   /* the delay slot, unless the branch is conditional and is taken */
};

/* Format 3: 1x rd op3 rs1 and 14 bits, which are rs2, or HAS_IMM and a simm13. */
KEEL_INLINE sparc_word format3(sparc_word opcode, uint32_t rd, uint32_t rs1, uint32_t operand)
{
    return UINT32_C(1) << 31 | opcode | rd << 25 | rs1 << 14 | operand;
}

KEEL_INLINE uint32_t simm13(int64_t value)
{
    return HAS_IMM | ((uint32_t)value & 0x1fff);
}

/* 00 rd 100 imm22, where imm22 is the top of `word`. */
KEEL_INLINE sparc_word sethi(uint32_t rd, uint32_t word)
{
    return NOP | rd << 25 | word >> 10;
}

#endif
