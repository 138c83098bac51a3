/* The x86-64 instruction format: prefix, REX or VEX, opcode, ModRM, SIB, displacement, immediate.
 *
 * Each function writes at `p` and returns the byte after. An optional byte is always written and
 * then kept or not, because a branch on it would often be mispredicted. */
#ifndef KEEL_X86_ENCODE_H
#define KEEL_X86_ENCODE_H

#include "machine.h"

#include <keel/port.h>

/* clang-format off */
enum {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM14 = XMM0 + 14, XMM15,

    SCRATCH = R11,
    FLOAT_SCRATCH = XMM14,     /* shared code's */
    OWN_FLOAT_SCRATCH = XMM15, /* the emitters' */
};

/* Flipping the low bit negates a condition code. */
typedef enum x86_cc {
    CC_B = 2, CC_AE, CC_E, CC_NE, CC_BE, CC_A, CC_P = 10, CC_NP, CC_L, CC_GE, CC_LE, CC_G,
} x86_cc;
/* clang-format on */

/* All of an instruction that comes before ModRM: an opcode byte, and these. */
typedef uint32_t x86_code;
enum {
    MAP_0F = 1 << 8,
    MAP_0F38 = 2 << 8,
    MAP_0F3A = 3 << 8,
    PREFIX_66 = 1 << 10,
    PREFIX_F3 = 2 << 10,
    PREFIX_F2 = 3 << 10,
    REX_W = 1 << 12,
    BYTE_REG = 1 << 13, /* ModRM's reg is a byte, and spl, bpl, sil and dil need a REX */
    BYTE_RM = 1 << 14,
    DIGIT_SHIFT = 16, /* the manual's /digit, or an immediate: three bits that a rule carries */
};

#define DIGIT(digit) ((x86_code)(digit) << DIGIT_SHIFT)

enum {
    OP_MOVSXD = 0x63,
    OP_JCC_SHORT = 0x70,
    OP_ALU_IMM = 0x81,
    OP_ALU_IMM8 = 0x83,
    OP_TEST = 0x85,
    OP_STORE = 0x89,
    OP_MOV = 0x8b,
    OP_LEA = 0x8d,
    OP_MOV_IMM = 0xb8,
    OP_STORE_IMM = 0xc7,
    OP_UNARY = 0xf7,
    OP_INDIRECT = 0xff,
    OP_MOVZX8 = MAP_0F | 0xb6,
    OP_MOVAPS = MAP_0F | 0x28,
    OP_MOVD_FROM_XMM = PREFIX_66 | MAP_0F | 0x7e,
};

/* The /digit of an ALU operation with an immediate, and bits 3 to 5 of its other opcodes. */
typedef enum x86_alu {
    ALU_ADD = 0,
    ALU_OR = 1,
    ALU_AND = 4,
    ALU_SUB = 5,
    ALU_XOR = 6,
    ALU_CMP = 7,
} x86_alu;

typedef enum x86_fixup {
    FIXUP_BRANCH, /* `detail` is the short form's opcode, here and for a jump */
    FIXUP_JUMP,
    FIXUP_REL32, /* four bytes that end an instruction */
    FIXUP_ENTRY, /* entry `detail` of a jump table: the distance from the table's start */
} x86_fixup;

KEEL_INLINE keel_reg digit_of(x86_code code)
{
    return code >> DIGIT_SHIFT & 7U;
}

KEEL_INLINE x86_code width_of(keel_type type)
{
    return type == KEEL_I64 ? REX_W : 0;
}

KEEL_INLINE uint8_t *put8(uint8_t *p, uint64_t value)
{
    *p = (uint8_t)value;
    return p + 1;
}

KEEL_INLINE uint8_t *put8_if(uint8_t *p, bool wanted, uint32_t value)
{
    *p = (uint8_t)value;
    return p + wanted;
}

/* Keeps the low `size` bytes. */
KEEL_INLINE uint8_t *put_imm(uint8_t *p, int64_t value, uint32_t size)
{
    keel_write(p, 8, KEEL_LITTLE_ENDIAN, (uint64_t)value);
    return p + size;
}

/* REX is 0100 W R X B. */
KEEL_INLINE uint8_t *opcode(uint8_t *p, x86_code code, keel_reg reg, keel_reg index, keel_reg rm)
{
    const uint32_t prefix = code >> 10 & 3U;
    const uint32_t map = code >> 8 & 3U;
    const uint32_t wrxb =
        (code & REX_W) >> 9 | (reg & 8U) >> 1 | (index & 8U) >> 2 | (rm & 8U) >> 3;
    const uint32_t high_byte = (code >> 11 & reg & 4U) | (code >> 12 & rm & 4U);
    p = put8_if(p, prefix != 0, 0xf2f36600U >> 8 * prefix);
    p = put8_if(p, (wrxb | high_byte) != 0, 0x40 | wrxb);
    p = put8_if(p, map != 0, 0x0f);
    if (KEEL_UNLIKELY(map > 1))
        p = put8(p, map == 2 ? 0x38 : 0x3a);
    return put8(p, code);
}

/* VEX is C5, R vvvv L pp; or C4, R X B mmmmm, W vvvv L pp. R, X, B and vvvv are inverted. */
KEEL_INLINE uint8_t *vex_opcode(uint8_t *p, x86_code code, keel_reg reg, keel_reg vvvv,
                                keel_reg index, keel_reg rm)
{
    const uint32_t rxb_map =
        (((reg & 8U) << 4 | (index & 8U) << 3 | (rm & 8U) << 2) ^ 0xe0) | (code >> 8 & 3U);
    const uint32_t w_vvvv_pp = (code & REX_W) >> 5 | (~vvvv & 15U) << 3 | (code >> 10 & 3U);
    if ((rxb_map & 0x7f) == 0x61 && !(code & REX_W))
        p = put8(put8(p, 0xc5), (rxb_map & 0x80) | w_vvvv_pp);
    else
        p = put8(put8(put8(p, 0xc4), rxb_map), w_vvvv_pp);
    return put8(p, code);
}

/* ModRM is mod reg rm, and SIB is scale index base: both 2, 3 and 3 bits. */
KEEL_INLINE uint32_t octal(uint32_t high, uint32_t middle, uint32_t low)
{
    return high << 6 | (middle & 7U) << 3 | (low & 7U);
}

/* In a SIB, rsp stands for no index. */
KEEL_INLINE keel_reg index_of(keel_address at)
{
    return at.index == KEEL_NO_REG ? RSP : at.index;
}

/* A base of rsp or r12 needs a SIB, and one of rbp or r13 needs a displacement. */
KEEL_INLINE uint8_t *memory_operand(uint8_t *p, keel_reg reg, keel_address at)
{
    const bool has_sib = (at.index != KEEL_NO_REG) | ((at.base & 7U) == RSP);
    const uint32_t has_offset = (at.offset != 0) | ((at.base & 7U) == RBP);
    const uint32_t is_far = at.offset != (int8_t)at.offset;
    p = put8(p, octal(has_offset + is_far, reg, has_sib ? RSP : at.base));
    p = put8_if(p, has_sib, octal(at.shift, index_of(at), at.base));
    return put_imm(p, at.offset, has_offset + 3 * is_far);
}

KEEL_INLINE uint8_t *reg_reg(uint8_t *p, x86_code code, keel_reg reg, keel_reg rm)
{
    return put8(opcode(p, code, reg, 0, rm), octal(3, reg, rm));
}

KEEL_INLINE uint8_t *reg_mem(uint8_t *p, x86_code code, keel_reg reg, keel_address at)
{
    return memory_operand(opcode(p, code, reg, index_of(at), at.base), reg, at);
}

/* The four bytes that follow are the distance from the end of the instruction. */
KEEL_INLINE uint8_t *reg_rip(uint8_t *p, x86_code code, keel_reg reg)
{
    return put8(opcode(p, code, reg, 0, 0), octal(0, reg, RBP));
}

KEEL_INLINE uint8_t *reg_label(keel_buffer *b, uint8_t *p, x86_code code, keel_reg reg,
                               keel_label label)
{
    p = reg_rip(p, code, reg);
    keel_buffer_fixup(b, p, FIXUP_REL32, 0, label);
    return p + 4;
}

KEEL_INLINE uint8_t *vex_reg_reg(uint8_t *p, x86_code code, keel_reg reg, keel_reg vvvv,
                                 keel_reg rm)
{
    return put8(vex_opcode(p, code, reg, vvvv, 0, rm), octal(3, reg, rm));
}

/* An instruction whose opcode ends in its register: push, pop, bswap, mov with an immediate. */
KEEL_INLINE uint8_t *with_reg(uint8_t *p, x86_code code, keel_reg reg)
{
    return opcode(p, code | (reg & 7U), 0, 0, reg);
}

KEEL_INLINE uint8_t *push(uint8_t *p, keel_reg reg)
{
    return with_reg(p, 0x50, reg);
}

KEEL_INLINE uint8_t *pop(uint8_t *p, keel_reg reg)
{
    return with_reg(p, 0x58, reg);
}

/* Nothing, if the registers are the same. */
KEEL_INLINE uint8_t *copy_with(uint8_t *p, x86_code code, keel_reg rd, keel_reg ra)
{
    const ptrdiff_t size = reg_reg(p, code, rd, ra) - p;
    return p + (size & -(ptrdiff_t)(rd != ra));
}

KEEL_INLINE uint8_t *copy(uint8_t *p, x86_code width, keel_reg rd, keel_reg ra)
{
    return copy_with(p, (width & REX_W) | OP_MOV, rd, ra);
}

KEEL_INLINE uint8_t *copy_float(uint8_t *p, keel_reg rd, keel_reg ra)
{
    return copy_with(p, OP_MOVAPS, rd, ra);
}

KEEL_INLINE x86_code alu_code(x86_code width, uint32_t alu)
{
    return (width & REX_W) | (alu & 7U) << 3 | 3;
}

KEEL_INLINE uint8_t *alu_imm(uint8_t *p, x86_code width, uint32_t alu, keel_reg reg, int32_t imm)
{
    const uint32_t is_small = imm == (int8_t)imm;
    p = reg_reg(p, (width & REX_W) | OP_ALU_IMM | is_small << 1, alu & 7U, reg);
    return put_imm(p, imm, 4 - 3 * is_small);
}

/* The shortest mov that loads `value`. It leaves the flags alone. */
KEEL_INLINE uint8_t *load_imm(uint8_t *p, x86_code width, keel_reg rd, int64_t value)
{
    if (!(width & REX_W) || value == (uint32_t)value)
        return put_imm(with_reg(p, OP_MOV_IMM, rd), value, 4);
    if (value == (int32_t)value)
        return put_imm(reg_reg(p, REX_W | OP_STORE_IMM, 0, rd), value, 4);
    return put_imm(with_reg(p, REX_W | OP_MOV_IMM, rd), value, 8);
}

/* The next instruction is the access that `encoding` may ask to have noted. */
KEEL_INLINE void note_access(keel_buffer *b, const uint8_t *p, uint32_t encoding)
{
    keel_buffer_note_if(b, encoding & KEEL_MAY_TRAP, KEEL_NOTE_TRAP, p, KEEL_TRAP_MEMORY);
}

#endif
