/* The instruction formats, which are the same in every width and byte order.
 *
 *     immediate    major rs rt imm16
 *     register     major rs rt rd sa function
 *     float        COP1 fmt ft fs fd function
 *
 * An OP_ is an instruction with zeros for its operands, and a float one has no format yet. */
#ifndef KEEL_MIPS_FORMAT_H
#define KEEL_MIPS_FORMAT_H

#include <keel/bits.h>
#include <keel/imm_mips.h>

typedef uint32_t mips_word;

/* clang-format off */
typedef enum mips_major {
    SPECIAL = 0,  REGIMM = 1,   BEQ = 4,      BNE = 5,      BLEZ = 6,     BGTZ = 7,
    ADDIU = KEEL_MIPS_ADDIU,    SLTI,         SLTIU,        ANDI,         ORI,      XORI,    LUI,
    COP1 = 17,    BEQL = 20,    DADDIU = 25,  LDL = 26,     LDR = 27,
    SPECIAL2 = 28,              SPECIAL3 = 31,
    LB = 32,      LH,           LWL,          LW,           LBU,          LHU,      LWR,     LWU,
    SB = 40,      SH,           SWL,          SW,           SDL,          SDR,      SWR,
    LL = 48,      LWC1,         LLD = 52,     LDC1,         LD = 55,
    SC = 56,      SWC1,         SCD = 60,     SDC1,         SD = 63,
} mips_major;

enum {
    MAJOR_SHIFT = 26, RS_SHIFT = 21, RT_SHIFT = 16, RD_SHIFT = 11, SA_SHIFT = 6,
    IS_STORE = SB - LB, /* in a major opcode from lb up */

    OP_NOP = 0x00,
    OP_SLL = 0x00,    OP_SRL = 0x02,    OP_SRA = 0x03,    OP_ROTR = OP_SRL | 1 << RS_SHIFT,
    OP_DSLL = 0x38,   OP_DSRL = 0x3a,   OP_DSRA = 0x3b,
    OP_MOVF = 0x01,   OP_JR = 0x08,     OP_JALR = 0x09 | 31 << RD_SHIFT,
    OP_MOVZ = 0x0a,   OP_MOVN = 0x0b,   OP_SYNC = 0x0f,
    OP_MFHI = 0x10,   OP_MFLO = 0x12,   OP_MTLO = 0x13,
    OP_MULT = 0x18,   OP_MULTU = 0x19,  OP_DIV = 0x1a,    OP_DIVU = 0x1b,
    OP_DMULT = 0x1c,  OP_DDIVU = 0x1f,
    OP_ADDU = 0x21,   OP_SUBU = 0x23,   OP_DADDU = 0x2d,  OP_DSUBU = 0x2f,
    OP_AND = 0x24,    OP_OR = 0x25,     OP_XOR = 0x26,    OP_NOR = 0x27,
    OP_SLT = 0x2a,    OP_SLTU = 0x2b,

    /* The sa of these is the field's lowest bit. rd is its size less 1, or for ins its highest. */
    OP_EXT = SPECIAL3 << MAJOR_SHIFT,
    OP_DEXTM = OP_EXT | 1, OP_DEXT = OP_EXT | 3, OP_INS = OP_EXT | 4, OP_DINSU = OP_EXT | 6,

    OP_B = BEQ << MAJOR_SHIFT,
    OP_BLTZ = REGIMM << MAJOR_SHIFT,
    OP_BGEZ = OP_BLTZ | 1 << RT_SHIFT,
    LINKS = 16 << RT_SHIFT,
    OP_NAL = OP_BLTZ | LINKS, /* sets ra and goes nowhere, so no return is predicted for it */
    OP_BAL = OP_BGEZ | LINKS,
    IS_LIKELY = 2 << RT_SHIFT, /* of bltz, bgez, bc1f and bc1t */
    /* Release 2 reserves this, and Release 6 names it. It raises SIGILL on every system, where a
     * break or a teq raises SIGTRAP on some and SIGFPE on others. */
    OP_SIGRIE = OP_BLTZ | 0x17 << RT_SHIFT,

    /* With the integer register in rt, and the float one in fs. */
    OP_COP1 = COP1 << MAJOR_SHIFT,
    OP_MFC1 = OP_COP1,  OP_DMFC1 = OP_COP1 | 1 << RS_SHIFT,  OP_MFHC1 = OP_COP1 | 3 << RS_SHIFT,
    TO_FLOAT = 4 << RS_SHIFT, /* makes mtc1, dmtc1 and mthc1 of those */
    OP_BC1F = OP_COP1 | 8 << RS_SHIFT,
    IF_TRUE = 1 << RT_SHIFT,  /* makes bc1t, movt and movt.fmt */

    FMT_S = 16 << RS_SHIFT, FMT_D = 17 << RS_SHIFT, FMT_W = 20 << RS_SHIFT, FMT_L = 21 << RS_SHIFT,
    OP_FADD = OP_COP1, OP_FSUB, OP_FMUL, OP_FDIV, OP_FSQRT, OP_FMOV = OP_COP1 | 0x06,
    OP_FMOVF = OP_COP1 | 0x11, OP_FMOVZ = OP_COP1 | 0x12, OP_FMOVN = OP_COP1 | 0x13,
    OP_FCOMPARE = OP_COP1 | 0x30, /* with a condition in the low bits */
};
/* clang-format on */

KEEL_INLINE mips_word i_type(mips_major major, uint32_t rt, uint32_t rs, uint64_t imm)
{
    return (mips_word)major << MAJOR_SHIFT | rs << RS_SHIFT | rt << RT_SHIFT | (uint16_t)imm;
}

KEEL_INLINE mips_word r_type(mips_word opcode, uint32_t rd, uint32_t rs, uint32_t rt)
{
    return opcode | rs << RS_SHIFT | rt << RT_SHIFT | rd << RD_SHIFT;
}

/* A 64-bit shift has a second opcode, 4 higher, for the counts from 32 up. */
KEEL_INLINE mips_word shift_type(mips_word opcode, uint32_t rd, uint32_t rt, uint32_t count)
{
    return r_type(opcode | (count & 32) >> 3 | (count & 31) << SA_SHIFT, rd, 0, rt);
}

/* The bits as a register holds them. */
KEEL_INLINE int64_t extended(uint64_t value, uint32_t width)
{
    return width == 32 ? (int32_t)(uint32_t)value : (int64_t)value;
}

KEEL_INLINE bool fits_imm16(mips_major major, int64_t value)
{
    return major >= ANDI && major <= XORI ? (uint64_t)value <= UINT16_MAX
                                          : keel_fits_signed(value, 16);
}

/* Writes one or two instructions. */
KEEL_INLINE uint32_t load_int32(int32_t value, uint32_t rd, mips_word words[2])
{
    const uint32_t bits = (uint32_t)value;
    const bool is_signed = fits_imm16(ADDIU, value);
    const bool is_low = is_signed || bits <= UINT16_MAX;
    words[0] =
        is_low ? i_type(is_signed ? ADDIU : ORI, rd, 0, bits) : i_type(LUI, rd, 0, bits >> 16);
    words[1] = i_type(ORI, rd, rd, bits);
    return !is_low && (uint16_t)bits ? 2 : 1;
}

#endif
