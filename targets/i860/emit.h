/* What the i860's emitters share: its registers as Keel numbers them, and short sequences. */
#ifndef KEEL_I860_EMIT_H
#define KEEL_I860_EMIT_H

#include "encode.h"
#include "machine.h"

#include <keel/c_abi.h>
#include <keel/port_parts.h>

/* clang-format off */
enum {
    ZERO, LINK, SP, FP, R4, R12 = 12, R15 = 15, R16, R27 = 27, R28, R29, R30, R31,
    /* A float has a pair to itself, and an f32 is the even register: F8 stands for f8 and f9. */
    F0, F2, F4, F6, F8, F10, F12, F14, F16, F18, F20, F22, F24, F26, F28, F30,
    UPPER_HALF = 16, /* from a pair to its odd register, in which C may pass an f32 */

    ARG_POINTER = R28, /* the emitters' second scratch, but for a call, where it leads to arguments */
    SCRATCH = R30,     /* these two are shared code's */
    FLOAT_SCRATCH = F30,
    OWN_SCRATCH = R31, /* and these the emitters' */
    FLOAT_X = F24,
    FLOAT_Y = F26,
    FLOAT_Z = F28,
};
/* clang-format on */

typedef enum i860_fixup {
    FIXUP_BRANCH,   /* bc, bnc or their delayed forms, without the slot */
    FIXUP_JUMP,     /* br, and its slot */
    FIXUP_EQUALITY, /* xor and a branch on CC, or when near, the bte or btne that `detail` is */
    FIXUP_FAR,      /* as I860_RELOC_FAR, or when near, ld.c and the last instruction */
    FIXUP_ENTRY,    /* of a jump table */
    FIXUP_KINDS
} i860_fixup;

#define OP_LD_L (OP(LD_SL) | IS_LONG)
#define OP_ST_L (OP(ST_SL) | IS_LONG)

#define I860(name) keel_i860_##name
KEEL_DECLARE_HOOKS(I860)
keel_hook_resolve keel_i860_resolve;
keel_hook_fill_with_nops keel_i860_fill_with_nops;
keel_hook_atomic keel_i860_atomic;

extern const keel_fixup_kind keel_i860_fixup_kinds[FIXUP_KINDS];
extern const keel_c_abi keel_i860_c_abi;
extern const keel_delay_slots keel_i860_delay_slots;

keel_rule keel_i860_integer_rule(keel_op op);
keel_rule keel_i860_float_rule(keel_op op, keel_type type);
keel_rule keel_i860_memory_rule(keel_op op, keel_type type);

/* The number that an instruction has for a register of either class. */
KEEL_INLINE uint32_t number_of(keel_reg reg)
{
    return reg < F0 ? reg : (uint32_t)(reg - F0) % UPPER_HALF * 2U + (reg >= F0 + UPPER_HALF);
}

KEEL_INLINE keel_reg upper_half(keel_reg pair)
{
    return (keel_reg)(pair + UPPER_HALF);
}

KEEL_INLINE uint8_t *put(uint8_t *p, i860_word word)
{
    return keel_put_word(p, KEEL_LITTLE_ENDIAN, word);
}

KEEL_INLINE uint8_t *put_regs(uint8_t *p, i860_major major, keel_reg src1, keel_reg src2,
                              keel_reg dest)
{
    return put(p, reg_form(OP(major), src1, src2, number_of(dest)));
}

KEEL_INLINE uint8_t *put_imm(uint8_t *p, i860_major major, int64_t imm, keel_reg src2,
                             keel_reg dest)
{
    return put(p, imm_form(OP(major), imm, src2, dest));
}

KEEL_INLINE uint8_t *put_float(uint8_t *p, uint32_t op, keel_reg src1, keel_reg src2, keel_reg dest)
{
    return put(p, reg_form(FLOAT_OP(op), number_of(src1), number_of(src2), number_of(dest)));
}

KEEL_INLINE uint8_t *to_float(uint8_t *p, keel_reg from, keel_reg to)
{
    return put_regs(p, IXFR, from, ZERO, to);
}

KEEL_INLINE uint8_t *from_float(uint8_t *p, keel_reg from, keel_reg to)
{
    return put_float(p, FXFR, from, F0, to);
}

/* Of either class. It keeps CC, and every bit of a float. */
KEEL_INLINE i860_word move_word(keel_reg from, keel_reg to)
{
    return to < F0 ? reg_form(OP(SHL), ZERO, from, to)
                   : reg_form(FLOAT_OP(FIADD | DD), number_of(from), 0, number_of(to));
}

KEEL_INLINE uint8_t *put_move(uint8_t *p, keel_reg from, keel_reg to)
{
    return from == to ? p : put(p, move_word(from, to));
}

KEEL_INLINE i860_word calli_word(keel_reg callee)
{
    return reg_form(OP(ESCAPE) | CALLI, callee, 0, 0);
}

KEEL_INLINE bool stores_integer(i860_word opcode)
{
    return major_of(opcode) == ST_B || major_of(opcode) == ST_SL;
}

/* A load or a store, with a displacement that fits it. */
KEEL_INLINE i860_word access_word(i860_word opcode, keel_reg reg, keel_reg base, int32_t offset)
{
    return stores_integer(opcode) ? split_form(opcode, reg, base, offset)
                                  : imm_form(opcode, offset, base, number_of(reg));
}

KEEL_INLINE bool fits_simm(int64_t value)
{
    return keel_fits_signed(value, 16);
}

/* This and all that follow may change CC. */
KEEL_INLINE uint8_t *load_imm(uint8_t *p, keel_reg rd, uint32_t value)
{
    if (fits_simm((int32_t)value))
        return put_imm(p, ADDU, value, ZERO, rd);
    if (value <= UINT16_MAX)
        return put_imm(p, OR, value, ZERO, rd);
    p = put_imm(p, ORH, value >> 16, ZERO, rd);
    return value & UINT16_MAX ? put_imm(p, OR, value, rd, rd) : p;
}

/* A register that has the value: r0, or else `spare`. */
KEEL_INLINE keel_reg holder_of(uint8_t **p, keel_reg spare, uint32_t value)
{
    if (value)
        *p = load_imm(*p, spare, value);
    return value ? spare : ZERO;
}

/* rd = ra + value. It may change ARG_POINTER. */
KEEL_INLINE uint8_t *add_imm(uint8_t *p, int64_t value, keel_reg ra, keel_reg rd)
{
    if ((int32_t)value == 0)
        return put_move(p, ra, rd);
    if (fits_simm((int32_t)value))
        return put_imm(p, ADDU, value, ra, rd);
    return put_regs(load_imm(p, ARG_POINTER, (uint32_t)value), ADDU, ARG_POINTER, ra, rd);
}

/* A load or a store at any address. It may change OWN_SCRATCH and ARG_POINTER. */
uint8_t *keel_i860_access(uint8_t *p, i860_word opcode, keel_reg reg, keel_address at);

/* The pair gets these bits. It may change OWN_SCRATCH. */
uint8_t *keel_i860_load_double(uint8_t *p, keel_reg pair, uint64_t bits);

/* The pair gets the integer's value, exactly. It may change OWN_SCRATCH and FLOAT_Z. */
uint8_t *keel_i860_convert(uint8_t *p, bool is_signed, keel_reg from, keel_reg pair);

/* A branch that is one word with no slot, or whose slot comes next. */
KEEL_INLINE uint8_t *branch_to(keel_buffer *b, uint8_t *p, i860_major major, keel_label target)
{
    keel_buffer_fixup(b, p, FIXUP_BRANCH, 0, target);
    return put(p, OP(major));
}

/* Ends an operation that branches within itself, without a label. */
KEEL_INLINE void finish_with_fence(keel_buffer *b, uint8_t *p)
{
    keel_buffer_fence(b, p);
    keel_buffer_advance(b, p);
}

#endif
