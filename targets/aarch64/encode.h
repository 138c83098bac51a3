/* The A64 instruction formats that more than one emitter needs.
 *
 * An opcode is a whole instruction with zeros for its operands, in its 32-bit or single-precision
 * form. Each function that takes `p` writes there, and returns the byte after. */
#ifndef KEEL_AARCH64_ENCODE_H
#define KEEL_AARCH64_ENCODE_H

#include "../arm/conditions.h"
#include "machine.h"

#include <keel/imm_aarch64.h>
#include <keel/port_parts.h>

/* clang-format off */
enum {
    X0, X1, X2, X3, X4, X5, X6, X7, X15 = 15, X16, X17, X19 = 19, X25 = 25, X26, X27, X28, X29, LR,
    SP, ZR = SP, /* each instruction takes 31 as one or the other */
    V0, V1, V2, V3, V4, V5, V6, V7, V8, V15 = V0 + 15, V30 = V0 + 30, V31,

    SCRATCH = X16, /* these two are shared code's */
    FLOAT_SCRATCH = V30,
    OWN_SCRATCH = X17, /* and these the emitters' */
    OWN_FLOAT_SCRATCH = V31,
};
/* clang-format on */

typedef uint32_t a64_word;

#define SF (UINT32_C(1) << 31) /* the operands have 64 bits */

enum {
    IS_SUB = 1 << 30,
    SETS_FLAGS = 1 << 29,
    FTYPE_DOUBLE = 1 << 22,

    /* sf opc 0101x shift N Rm imm6 Rn Rd */
    OP_ADD = 0x0b000000,
    OP_SUB = OP_ADD | IS_SUB,
    OP_AND = 0x0a000000,
    OP_ORR = 0x2a000000,
    OP_EOR = 0x4a000000,
    OP_ANDS = 0x6a000000,

    OP_MUL = 0x1b000000 | ZR << 10, /* sf 00 11011 000 Rm o0 Ra Rn Rd */
    OP_ADD_EXTENDED = 0x0b200000,   /* sf op S 01011 00 1 Rm option imm3 Rn Rd */
    OP_ADD_IMM = 0x11000000,        /* sf op S 100010 sh imm12 Rn Rd */
    OP_LOGIC_IMM = 0x12000000,      /* sf opc 100100 N immr imms Rn Rd */
    OP_ADR = 0x10000000,
    OP_MOVZ = 0x52800000, /* sf 10 100101 hw imm16 Rd */
    OP_MOVK = 0x72800000,
    OP_MOVZ_HIGH = OP_MOVZ | 1 << 21, /* movz w, lsl 16 */
    OP_B = 0x14000000,
    OP_B_COND = 0x54000000, /* 0101010 0 imm19 0 cond */
    OP_CBZ = 0x34000000,    /* sf 011010 op imm19 Rt */
    IF_NOT_ZERO = 1 << 24,
    OP_BR = 0x561f0000, /* this needs SF, as do its kin blr and ret */
    OP_FMOV_TO_GENERAL = 0x1e260000,
    OP_FMOV_FROM_GENERAL = 0x1e270000,
};

/* The `option` of an extended register. */
typedef enum a64_extend {
    EXTEND_UXTW = 2,
    EXTEND_UXTX = 3,
    EXTEND_SXTW = 6,
} a64_extend;

/* A conditional branch's `detail` is its instruction. Its long form is the opposite branch, over a
 * `b`. */
typedef enum __attribute__((packed)) a64_fixup {
    FIXUP_B_COND,
    FIXUP_CBZ,
    FIXUP_TBZ,
    FIXUP_JUMP,
    FIXUP_ADDRESS, /* an adr, or the three instructions of a far address */
    FIXUP_LITERAL, /* `detail` loads from the pool */
    FIXUP_ENTRY,   /* entry `detail` of a jump table: the distance from the table's start */
    FIXUP_KINDS
} a64_fixup;

/* A rule's encoding leaves its top bit to KEEL_MAY_TRAP, and no opcode has its lowest set. */
KEEL_INLINE uint32_t encoding_of(a64_word opcode)
{
    return opcode >> 1;
}

KEEL_INLINE a64_word opcode_of(uint32_t encoding)
{
    return encoding << 1;
}

/* The sf of an integer type, or of the integer as wide as a float. */
KEEL_INLINE a64_word sf_of(keel_type type)
{
    return type == KEEL_I64 || type == KEEL_F64 ? SF : 0;
}

KEEL_INLINE a64_word ftype_of(keel_type type)
{
    return type == KEEL_F64 ? FTYPE_DOUBLE : 0;
}

/* For the formats that repeat sf in bit 22: as the N of a bit field, or the ftype of an fmov. */
KEEL_INLINE a64_word sf_twice(a64_word opcode)
{
    return (opcode & SF) | (opcode & SF) >> 9;
}

KEEL_INLINE uint32_t width_of(a64_word opcode)
{
    return 32U << (opcode >> 31);
}

KEEL_INLINE uint8_t *put(uint8_t *p, a64_word word)
{
    return keel_put_word(p, KEEL_LITTLE_ENDIAN, word);
}

KEEL_INLINE uint8_t *two_regs(uint8_t *p, a64_word opcode, keel_reg rd, keel_reg rn)
{
    return put(p, opcode | keel_pack(rn, 5, 5) | keel_pack(rd, 0, 5));
}

KEEL_INLINE uint8_t *three_regs(uint8_t *p, a64_word opcode, keel_reg rd, keel_reg rn, keel_reg rm)
{
    return two_regs(p, opcode | keel_pack(rm, 16, 5), rd, rn);
}

KEEL_INLINE uint8_t *load_imm(uint8_t *p, a64_word sf, keel_reg rd, int64_t value)
{
    a64_word words[4];
    const uint32_t count = keel_aarch64_load_imm((uint64_t)value, width_of(sf), rd, words);
    for (uint32_t i = 0; i < count; i++)
        p = put(p, words[i]);
    return p;
}

/* An operation on registers, for a value that has no immediate form. */
KEEL_INLINE uint8_t *with_loaded(uint8_t *p, a64_word opcode, keel_reg rd, keel_reg rn,
                                 int64_t value)
{
    return three_regs(load_imm(p, opcode, OWN_SCRATCH, value), opcode, rd, rn, OWN_SCRATCH);
}

/* `flags` may have SF, IS_SUB and SETS_FLAGS. In this form rn may be sp, and so may rd. */
KEEL_INLINE uint8_t *add_extended(uint8_t *p, a64_word flags, keel_reg rd, keel_reg rn, keel_reg rm,
                                  a64_extend extend, uint32_t shift)
{
    return three_regs(p, flags | OP_ADD_EXTENDED | extend << 13 | shift << 10, rd, rn, rm);
}

/* rd = rn + value, where either may be sp. `flags` is SF or 0. */
uint8_t *keel_aarch64_add(uint8_t *p, a64_word flags, keel_reg rd, keel_reg rn, int64_t value);

/* and, orr, eor or ands, given in its register form. */
uint8_t *keel_aarch64_logic(uint8_t *p, a64_word opcode, keel_reg rd, keel_reg rn, int64_t value);

/* The two instructions of AARCH64_RELOC_FAR. The address is rd + OWN_SCRATCH, sign-extended. */
KEEL_INLINE uint8_t *start_far(uint8_t *p, keel_reg rd)
{
    return put(put(p, OP_ADR | rd), OP_MOVZ_HIGH | OWN_SCRATCH);
}

KEEL_INLINE uint8_t *far_address(uint8_t *p, keel_reg rd)
{
    return add_extended(start_far(p, rd), SF, rd, rd, OWN_SCRATCH, EXTEND_SXTW, 0);
}

KEEL_INLINE uint8_t *branch_to(keel_buffer *b, uint8_t *p, a64_fixup kind, a64_word branch,
                               keel_label target)
{
    keel_buffer_fixup(b, p, kind, branch, target);
    return p + 8;
}

/* A b.cond or a cbz within an operation. */
KEEL_INLINE uint8_t *branch_within(uint8_t *p, a64_word branch, const uint8_t *target)
{
    return put(p, branch | keel_pack((uint32_t)(target - p) >> 2, 5, 19));
}

/* ---- Loads and stores: size 111 V 0 x opc ---- */

enum {
    OP_STORE = 0x38000000,
    OP_LOAD = OP_STORE | 1 << 22,
    OP_LOAD_SIGNED_64 = OP_STORE | 2 << 22,
    OP_LOAD_SIGNED_32 = OP_STORE | 3 << 22,
    IS_VECTOR = 1 << 26,

    /* opc 101 V 0xx L imm7 Rt2 Rn Rt, where imm7 counts words */
    OP_STP_PUSH = 0x29800000 | (-2 & 0x7f) << 15,
    OP_LDP_POP = 0x28c00000 | 2 << 15,
    PAIR_OF_DOUBLES = 1 << 30 | IS_VECTOR,
};

#define LOG_SIZE(log) ((a64_word)(log) << 30)

/* size 111 V 00 opc 1 Rm option S 10 Rn Rt. A scaled index is shifted by the size. */
KEEL_INLINE uint8_t *access_indexed(uint8_t *p, a64_word opcode, keel_reg rt, keel_reg rn,
                                    keel_reg rm, a64_extend extend, bool is_scaled)
{
    return three_regs(p, opcode | 0x00200800 | extend << 13 | keel_pack(is_scaled, 12, 1), rt, rn,
                      rm);
}

/* Any address. The access itself is the last instruction. */
uint8_t *keel_aarch64_access(uint8_t *p, a64_word opcode, keel_reg rt, keel_address at);

#endif
