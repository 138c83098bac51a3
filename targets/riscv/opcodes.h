/* The instructions that the port writes, for both the emitters and the disassembler. None is
 * compressed. */
#ifndef KEEL_RISCV64_OPCODES_H
#define KEEL_RISCV64_OPCODES_H

/* X(NAME, text, major opcode, funct3, the top 12 bits). The text has these fields:
 *
 *     %d %s %t   rd, rs1, rs2        %i %o %u   an I-, S- or U-type immediate   %w   IS_NARROW
 *     %D %S %T   the same, floats    %b %j      a B- or J-type distance         %f   IS_DOUBLE
 *     %h         a shift's count     %r         the rounding mode               %a   IS_WIDE_ATOMIC
 *     %p %q      the accesses before and after a fence */
/* clang-format off */
#define OPCODES(X)                                               \
    X(LUI,       "lui %d, %u",                   0x37, 0, 0x000) \
    X(AUIPC,     "auipc %d, %u",                 0x17, 0, 0x000) \
    X(JAL,       "jal %d, %j",                   0x6f, 0, 0x000) \
    X(JALR,      "jalr %d, %i(%s)",              0x67, 0, 0x000) \
    X(BEQ,       "beq %s, %t, %b",               0x63, 0, 0x000) \
    X(BNE,       "bne %s, %t, %b",               0x63, 1, 0x000) \
    X(BLT,       "blt %s, %t, %b",               0x63, 4, 0x000) \
    X(BGE,       "bge %s, %t, %b",               0x63, 5, 0x000) \
    X(BLTU,      "bltu %s, %t, %b",              0x63, 6, 0x000) \
    X(BGEU,      "bgeu %s, %t, %b",              0x63, 7, 0x000) \
    X(LB,        "lb %d, %i(%s)",                0x03, 0, 0x000) \
    X(LH,        "lh %d, %i(%s)",                0x03, 1, 0x000) \
    X(LW,        "lw %d, %i(%s)",                0x03, 2, 0x000) \
    X(LD,        "ld %d, %i(%s)",                0x03, 3, 0x000) \
    X(LBU,       "lbu %d, %i(%s)",               0x03, 4, 0x000) \
    X(LHU,       "lhu %d, %i(%s)",               0x03, 5, 0x000) \
    X(LWU,       "lwu %d, %i(%s)",               0x03, 6, 0x000) \
    X(SB,        "sb %t, %o(%s)",                0x23, 0, 0x000) \
    X(SH,        "sh %t, %o(%s)",                0x23, 1, 0x000) \
    X(SW,        "sw %t, %o(%s)",                0x23, 2, 0x000) \
    X(SD,        "sd %t, %o(%s)",                0x23, 3, 0x000) \
    X(ADDI,      "addi%w %d, %s, %i",            0x13, 0, 0x000) \
    X(SLTI,      "slti %d, %s, %i",              0x13, 2, 0x000) \
    X(SLTIU,     "sltiu %d, %s, %i",             0x13, 3, 0x000) \
    X(XORI,      "xori %d, %s, %i",              0x13, 4, 0x000) \
    X(ORI,       "ori %d, %s, %i",               0x13, 6, 0x000) \
    X(ANDI,      "andi %d, %s, %i",              0x13, 7, 0x000) \
    X(SLLI,      "slli%w %d, %s, %h",            0x13, 1, 0x000) \
    X(SRLI,      "srli%w %d, %s, %h",            0x13, 5, 0x000) \
    X(SRAI,      "srai%w %d, %s, %h",            0x13, 5, 0x400) \
    X(ADD,       "add%w %d, %s, %t",             0x33, 0, 0x000) \
    X(SUB,       "sub%w %d, %s, %t",             0x33, 0, 0x400) \
    X(SLL,       "sll%w %d, %s, %t",             0x33, 1, 0x000) \
    X(SLT,       "slt %d, %s, %t",               0x33, 2, 0x000) \
    X(SLTU,      "sltu %d, %s, %t",              0x33, 3, 0x000) \
    X(XOR,       "xor %d, %s, %t",               0x33, 4, 0x000) \
    X(SRL,       "srl%w %d, %s, %t",             0x33, 5, 0x000) \
    X(SRA,       "sra%w %d, %s, %t",             0x33, 5, 0x400) \
    X(OR,        "or %d, %s, %t",                0x33, 6, 0x000) \
    X(AND,       "and %d, %s, %t",               0x33, 7, 0x000) \
    X(FENCE,     "fence %p, %q",                 0x0f, 0, 0x000) \
    X(UNIMP,     "unimp",                        0x73, 1, 0xc00) \
    /* M */                                                      \
    X(MUL,       "mul%w %d, %s, %t",             0x33, 0, 0x020) \
    X(MULH,      "mulh %d, %s, %t",              0x33, 1, 0x020) \
    X(DIV,       "div%w %d, %s, %t",             0x33, 4, 0x020) \
    X(DIVU,      "divu%w %d, %s, %t",            0x33, 5, 0x020) \
    X(REM,       "rem%w %d, %s, %t",             0x33, 6, 0x020) \
    X(REMU,      "remu%w %d, %s, %t",            0x33, 7, 0x020) \
    /* A, in its sequentially consistent forms */                \
    X(LR,        "lr.%a.aqrl %d, (%s)",          0x2f, 2, 0x160) \
    X(SC,        "sc.%a.rl %d, %t, (%s)",        0x2f, 2, 0x1a0) \
    X(AMOSWAP,   "amoswap.%a.aqrl %d, %t, (%s)", 0x2f, 2, 0x0e0) \
    X(AMOADD,    "amoadd.%a.aqrl %d, %t, (%s)",  0x2f, 2, 0x060) \
    X(AMOXOR,    "amoxor.%a.aqrl %d, %t, (%s)",  0x2f, 2, 0x260) \
    X(AMOAND,    "amoand.%a.aqrl %d, %t, (%s)",  0x2f, 2, 0x660) \
    X(AMOOR,     "amoor.%a.aqrl %d, %t, (%s)",   0x2f, 2, 0x460) \
    /* F and D */                                                \
    X(FLW,       "flw %D, %i(%s)",               0x07, 2, 0x000) \
    X(FLD,       "fld %D, %i(%s)",               0x07, 3, 0x000) \
    X(FSW,       "fsw %T, %o(%s)",               0x27, 2, 0x000) \
    X(FSD,       "fsd %T, %o(%s)",               0x27, 3, 0x000) \
    X(FADD,      "fadd.%f %D, %S, %T",           0x53, 7, 0x000) \
    X(FSUB,      "fsub.%f %D, %S, %T",           0x53, 7, 0x080) \
    X(FMUL,      "fmul.%f %D, %S, %T",           0x53, 7, 0x100) \
    X(FDIV,      "fdiv.%f %D, %S, %T",           0x53, 7, 0x180) \
    X(FSQRT,     "fsqrt.%f %D, %S",              0x53, 7, 0x580) \
    X(FSGNJ,     "fsgnj.%f %D, %S, %T",          0x53, 0, 0x200) \
    X(FSGNJN,    "fsgnjn.%f %D, %S, %T",         0x53, 1, 0x200) \
    X(FSGNJX,    "fsgnjx.%f %D, %S, %T",         0x53, 2, 0x200) \
    X(FMIN,      "fmin.%f %D, %S, %T",           0x53, 0, 0x280) \
    X(FMAX,      "fmax.%f %D, %S, %T",           0x53, 1, 0x280) \
    X(FLE,       "fle.%f %d, %S, %T",            0x53, 0, 0xa00) \
    X(FLT,       "flt.%f %d, %S, %T",            0x53, 1, 0xa00) \
    X(FEQ,       "feq.%f %d, %S, %T",            0x53, 2, 0xa00) \
    X(FCVT_W_F,  "fcvt.w.%f %d, %S, %r",         0x53, 0, 0xc00) \
    X(FCVT_WU_F, "fcvt.wu.%f %d, %S, %r",        0x53, 0, 0xc01) \
    X(FCVT_L_F,  "fcvt.l.%f %d, %S, %r",         0x53, 0, 0xc02) \
    X(FCVT_LU_F, "fcvt.lu.%f %d, %S, %r",        0x53, 0, 0xc03) \
    X(FCVT_S_W,  "fcvt.s.w %D, %s",              0x53, 7, 0xd00) \
    X(FCVT_S_WU, "fcvt.s.wu %D, %s",             0x53, 7, 0xd01) \
    X(FCVT_D_W,  "fcvt.d.w %D, %s",              0x53, 0, 0xd20) \
    X(FCVT_D_WU, "fcvt.d.wu %D, %s",             0x53, 0, 0xd21) \
    X(FCVT_F_L,  "fcvt.%f.l %D, %s",             0x53, 7, 0xd02) \
    X(FCVT_F_LU, "fcvt.%f.lu %D, %s",            0x53, 7, 0xd03) \
    X(FCVT_S_D,  "fcvt.s.d %D, %S",              0x53, 7, 0x401) \
    X(FCVT_D_S,  "fcvt.d.s %D, %S",              0x53, 0, 0x420) \
    X(FMV_X_W,   "fmv.x.w %d, %S",               0x53, 0, 0xe00) \
    X(FMV_X_D,   "fmv.x.d %d, %S",               0x53, 0, 0xe20) \
    X(FMV_W_X,   "fmv.w.x %D, %s",               0x53, 0, 0xf00) \
    X(FMV_D_X,   "fmv.d.x %D, %s",               0x53, 0, 0xf20) \
    /* Zba. Each funct3 is twice the shift. */                   \
    X(SH1ADD,    "sh1add %d, %s, %t",            0x33, 2, 0x200) \
    X(SH2ADD,    "sh2add %d, %s, %t",            0x33, 4, 0x200) \
    X(SH3ADD,    "sh3add %d, %s, %t",            0x33, 6, 0x200) \
    X(ADD_UW,    "add.uw %d, %s, %t",            0x3b, 0, 0x080) \
    X(SH1ADD_UW, "sh1add.uw %d, %s, %t",         0x3b, 2, 0x200) \
    X(SH2ADD_UW, "sh2add.uw %d, %s, %t",         0x3b, 4, 0x200) \
    X(SH3ADD_UW, "sh3add.uw %d, %s, %t",         0x3b, 6, 0x200) \
    /* Zbb */                                                    \
    X(ROL,       "rol%w %d, %s, %t",             0x33, 1, 0x600) \
    X(ROR,       "ror%w %d, %s, %t",             0x33, 5, 0x600) \
    X(RORI,      "rori%w %d, %s, %h",            0x13, 5, 0x600) \
    X(CLZ,       "clz%w %d, %s",                 0x13, 1, 0x600) \
    X(CTZ,       "ctz%w %d, %s",                 0x13, 1, 0x601) \
    X(CPOP,      "cpop%w %d, %s",                0x13, 1, 0x602) \
    X(SEXT_B,    "sext.b %d, %s",                0x13, 1, 0x604) \
    X(SEXT_H,    "sext.h %d, %s",                0x13, 1, 0x605) \
    X(ZEXT_H,    "zext.h %d, %s",                0x3b, 4, 0x080) \
    X(REV8,      "rev8 %d, %s",                  0x13, 5, 0x6b8)

/* An opcode is those fields with no gap for rs1, so it fits both an int and a rule's encoding. */
#define OPCODE(name, text, major, funct3, top) name = (top) << 15 | (funct3) << 12 | (major),
enum {
    OPCODES(OPCODE)
};
/* clang-format on */

/* The bits in which related opcodes differ. */
enum {
    IS_FLOAT_ACCESS = 1 << 2,
    IS_NARROW = 1 << 3, /* it works on 32 bits, and sign-extends the result */
    HAS_RS2 = 1 << 5,   /* in place of an immediate; or it stores, and does not load */
    IS_OPPOSITE = 1 << 12,
    IS_WIDE_ATOMIC = 1 << 12,
    IS_DOUBLE = 1 << 20,
    MAJOR = 0x7f,
    FUNCT3 = 7 << 12,
};

/* Rounding modes, as a funct3. Arithmetic takes the current one, as C's does. */
enum {
    RNE = 0 << 12,
    RTZ = 1 << 12,
    RDN = 2 << 12,
    RUP = 3 << 12,
};

#endif
