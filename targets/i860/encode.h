/* The i860's instruction formats. Operands come in the order that its assembler writes them: the
 * sources, and then the destination. An immediate takes the place of the first source. */
#ifndef KEEL_I860_ENCODE_H
#define KEEL_I860_ENCODE_H

#include <keel/bits.h>

typedef uint32_t i860_word;

/* Bits 31 to 26. Where there are two forms, the odd number has the immediate. */
/* clang-format off */
typedef enum i860_major {
    LD_B = 0x00,  IXFR = 0x02,   ST_B = 0x03,    LD_SL = 0x04,  ST_SL = 0x07,
    FLD = 0x08,   FST = 0x0a,    LD_C = 0x0c,    FLUSH = 0x0d,  ST_C = 0x0e,  PST = 0x0f,
    BRI = 0x10,   TRAP = 0x11,   FLOAT = 0x12,   ESCAPE = 0x13, BTNE = 0x14,  BTE = 0x16,
    PFLD = 0x18,  BR = 0x1a,     CALL = 0x1b,    BC = 0x1c,     BC_T = 0x1d,  BNC = 0x1e,
    BNC_T = 0x1f, ADDU = 0x20,   SUBU = 0x22,    ADDS = 0x24,   SUBS = 0x26,
    SHL = 0x28,   SHR = 0x2a,    SHRD = 0x2c,    BLA = 0x2d,    SHRA = 0x2e,
    AND = 0x30,   ANDH = 0x33,   ANDNOT = 0x34,  ANDNOTH = 0x37,
    OR = 0x38,    ORH = 0x3b,    XOR = 0x3c,     XORH = 0x3f,
} i860_major;

/* The low bits under ESCAPE, and under FLOAT. */
enum {
    LOCK = 1,     CALLI = 2,    INTOVR = 4,   UNLOCK = 7,

    FMUL = 0x20,  FMLOW = 0x21, FRCP = 0x22,  FRSQR = 0x23,
    FADD = 0x30,  FSUB = 0x31,  FIX = 0x32,   FAMOV = 0x33, PFGT = 0x34, PFEQ = 0x35, FTRUNC = 0x3a,
    FXFR = 0x40,  FIADD = 0x49, FISUB = 0x4d,
};

typedef enum i860_control { FIR, PSR, DIRBASE, DB, FSR, EPSR } i860_control;
/* clang-format on */

enum {
    MAJOR_SHIFT = 26,
    SRC2_SHIFT = 21,
    DEST_SHIFT = 16,
    SRC1_SHIFT = 11,
    HAS_IMM = 1 << MAJOR_SHIFT,

    /* In a displacement's low bits, which its alignment leaves free. */
    IS_LONG = 1 << 0,    /* of an integer access */
    INCREMENTS = 1 << 0, /* and these of a float's, which is otherwise 8 bytes */
    IS_SINGLE = 1 << 1,
    IS_QUAD = 1 << 2,

    FLOAT_OP_MASK = 0x7f,
    DOUBLE_RESULT = 1 << 7, /* this also turns pfgt into pfle */
    DOUBLE_SOURCES = 1 << 8,
    DUAL = 1 << 9,
    PIPELINED = 1 << 10,
    DD = DOUBLE_SOURCES | DOUBLE_RESULT,
};

#define OP(major) ((i860_word)(major) << MAJOR_SHIFT)
#define FLOAT_OP(bits) (OP(FLOAT) | (bits))
#define NOP OP(SHL)

/* ---- Writing ---- */

/* opcode src2 dest src1, and 11 more bits of opcode. src1 may be a constant, for bte and btne. */
KEEL_INLINE i860_word reg_form(i860_word opcode, uint32_t src1, uint32_t src2, uint32_t dest)
{
    return opcode | src2 << SRC2_SHIFT | dest << DEST_SHIFT | src1 << SRC1_SHIFT;
}

/* opcode src2 dest immediate. A displacement is a multiple of its access's size. */
KEEL_INLINE i860_word imm_form(i860_word opcode, int64_t imm, uint32_t src2, uint32_t dest)
{
    return reg_form(opcode | HAS_IMM, 0, src2, dest) | (uint16_t)imm;
}

/* opcode src2 offset-high src1 offset-low: an integer store, or a branch that counts in words. */
KEEL_INLINE i860_word split_form(i860_word opcode, uint32_t src1, uint32_t src2, int32_t offset)
{
    return reg_form(opcode, src1, src2, (uint16_t)offset >> 11) | ((uint32_t)offset & 0x7ff);
}

/* opcode offset, in words from the next instruction. */
KEEL_INLINE i860_word branch_form(i860_word opcode, int32_t words)
{
    return opcode | ((uint32_t)words & ~OP(0x3f));
}

/* ---- Reading ---- */

KEEL_INLINE i860_major major_of(i860_word word)
{
    return (i860_major)(word >> MAJOR_SHIFT);
}

KEEL_INLINE uint32_t src1_of(i860_word word)
{
    return word >> SRC1_SHIFT & 31;
}

KEEL_INLINE uint32_t src2_of(i860_word word)
{
    return word >> SRC2_SHIFT & 31;
}

KEEL_INLINE uint32_t dest_of(i860_word word)
{
    return word >> DEST_SHIFT & 31;
}

KEEL_INLINE int32_t simm_of(i860_word word)
{
    return (int16_t)word;
}

KEEL_INLINE int32_t split_of(i860_word word)
{
    return (int16_t)(dest_of(word) << 11 | (word & 0x7ff));
}

KEEL_INLINE int32_t off26_of(i860_word word)
{
    return (int32_t)(word << 6) >> 6;
}

KEEL_INLINE uint32_t target_of(uint32_t branch_address, int32_t words)
{
    return branch_address + 4 + 4 * (uint32_t)words;
}

/* The bytes that a load or a store moves. */
KEEL_INLINE uint32_t access_size_of(i860_word word)
{
    if (major_of(word) < FLD)
        return major_of(word) < LD_SL ? 1 : 2U << (word & IS_LONG);
    if (word & IS_SINGLE)
        return 4;
    return word & IS_QUAD ? 16 : 8;
}

#endif
