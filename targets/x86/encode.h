/* Writes instructions: prefix, REX or VEX, opcode, ModRM, SIB, displacement, immediate.
 *
 * Each function writes at `p` and returns the byte after. An optional byte is always written and
 * then kept or not, because a branch on it would often be mispredicted. */
#ifndef KEEL_X86_ENCODE_H
#define KEEL_X86_ENCODE_H

#include "width.h"

#include <keel/imm_x86.h>

KEEL_INLINE keel_reg digit_of(x86_code code)
{
    return code >> DIGIT_SHIFT & 7U;
}

/* The width and the one opcode byte of `code`, said so that the C compiler knows that is all. */
KEEL_INLINE x86_code simple(x86_code code)
{
    return code & (REX_W | 0xff);
}

/* Too wide to be an instruction's immediate. */
KEEL_INLINE bool is_wide(int64_t imm)
{
    return !IS_I386 && imm != (int32_t)imm;
}

/* The prefix that makes an SSE instruction work on one float. */
KEEL_INLINE x86_code scalar(keel_type type)
{
    return type == KEEL_F64 ? PREFIX_F2 : PREFIX_F3;
}

/* `type` is i32 or i64. */
KEEL_INLINE x86_code width_of(keel_type type)
{
    return (type & KEEL_I64) * (WORD_WIDE / KEEL_I64);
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

KEEL_INLINE size_t index_of_pair(x86_code code, size_t reg, size_t rm)
{
    return (code & REX_W) + (reg << 5) + rm;
}

KEEL_INLINE const x86_pair *pair_of(x86_code code, size_t reg, size_t rm)
{
    return &keel_x86_pairs[index_of_pair(code, reg, rm)];
}

KEEL_INLINE const x86_operand *operand_of(keel_address at)
{
    return &keel_x86_operands[((at.index & 31U) << 4) + at.base];
}

KEEL_INLINE uint8_t *opcode_with_rex(uint8_t *p, x86_code code, uint32_t rex, uint32_t rex_size)
{
    const uint32_t prefix = code >> 11 & 3U;
    const uint32_t map = code >> 8 & 3U;
    if (!__builtin_constant_p(prefix) || prefix)
        p = put8_if(p, prefix != 0, 0xf2f36600U >> 8 * prefix);
    p = put8(p, rex) - 1 + rex_size;
    if (!__builtin_constant_p(map) || map)
        p = put8_if(p, map != 0, 0x0f);
    if (KEEL_UNLIKELY(map > 1))
        p = put8(p, map == 2 ? 0x38 : 0x3a);
    return put8(p, code);
}

KEEL_INLINE uint32_t has_high_byte(x86_code code, keel_reg reg, keel_reg rm)
{
    return ((code / BYTE_REG & reg >> 2) | (code / BYTE_RM & rm >> 2)) & 1U;
}

KEEL_INLINE uint8_t *opcode(uint8_t *p, x86_code code, keel_reg reg, keel_reg rm)
{
    const x86_pair *pair = pair_of(code, reg, rm);
    return opcode_with_rex(p, code, pair->rex, pair->rex_size | has_high_byte(code, reg, rm));
}

KEEL_INLINE uint8_t *reg_reg(uint8_t *p, x86_code code, keel_reg reg, keel_reg rm)
{
    const x86_pair *pair = pair_of(code, reg, rm);
    const bool is_simple = (uint16_t)code == simple(code);
    if (!__builtin_constant_p(is_simple) || !is_simple)
        return put8(opcode(p, code, reg, rm), pair->modrm);
    uint8_t *end = p + pair->size;
    keel_write_le32(p, pair->whole);
    end[-2] = (uint8_t)code;
    return end;
}

/* mod is 0, 1 or 2 for an offset of 0, 1 or 4 bytes. */
KEEL_INLINE uint8_t *memory_operand(uint8_t *p, keel_reg reg, keel_address at)
{
    const x86_operand *operand = operand_of(at);
    const size_t mod =
        (size_t)((at.offset | operand->needs_offset) != 0) + ((uint32_t)at.offset + 128 > 255);
    keel_write(p, 2, KEEL_LITTLE_ENDIAN,
               operand->modrm_sib + (((mod << 3) + (reg & 7U)) << 3) + ((uint32_t)at.shift << 14));
    p += operand->size;
    keel_write_le32(p, (uint32_t)at.offset);
    return p + mod * mod;
}

KEEL_INLINE uint8_t *reg_mem(uint8_t *p, x86_code code, keel_reg reg, keel_address at)
{
    const uint32_t rex = pair_of(code, reg, 0)->rex | operand_of(at)->rex_xb;
    p = opcode_with_rex(p, code, rex, (rex + 0x3f) >> 7 | has_high_byte(code, reg, 0));
    return memory_operand(p, reg, at);
}

/* The four bytes that follow are the distance from the end of the instruction. On i386 they are
 * the address itself. */
KEEL_INLINE uint8_t *reg_rip(uint8_t *p, x86_code code, keel_reg reg)
{
    return put8(opcode(p, code, reg, 0), (reg & 7U) << 3 | RBP);
}

/* VEX is C5, R vvvv L pp; or C4, R X B mmmmm, W vvvv L pp. R, X, B and vvvv are inverted. */
KEEL_INLINE uint8_t *vex_opcode(uint8_t *p, x86_code code, uint32_t rex, keel_reg vvvv)
{
    const uint32_t rxb_map = (~rex & 7U) << 5 | (code >> 8 & 3U);
    const uint32_t w_vvvv_pp = (rex & 8U) << 4 | (~vvvv & 15U) << 3 | (code >> 11 & 3U);
    if ((rxb_map & 0x7f) == 0x61 && !(code & REX_W))
        p = put8(put8(p, 0xc5), (rxb_map & 0x80) | w_vvvv_pp);
    else
        p = put8(put8(put8(p, 0xc4), rxb_map), w_vvvv_pp);
    return put8(p, code);
}

KEEL_INLINE uint8_t *vex_reg_reg(uint8_t *p, x86_code code, keel_reg reg, keel_reg vvvv,
                                 keel_reg rm)
{
    const x86_pair *pair = pair_of(code, reg, rm);
    return put8(vex_opcode(p, code, pair->rex, vvvv), pair->modrm);
}

KEEL_INLINE uint8_t *vex_reg_mem(uint8_t *p, x86_code code, keel_reg reg, keel_reg vvvv,
                                 keel_address at)
{
    const uint32_t rex = pair_of(code, reg, 0)->rex | operand_of(at)->rex_xb;
    return memory_operand(vex_opcode(p, code, rex, vvvv), reg, at);
}

/* An instruction whose opcode ends in its register: push, pop, bswap, mov with an immediate. */
KEEL_INLINE uint8_t *with_reg(uint8_t *p, x86_code code, keel_reg reg)
{
    return opcode(p, code | (reg & 7U), 0, reg);
}

KEEL_INLINE uint8_t *push(uint8_t *p, keel_reg reg)
{
    return with_reg(p, OP_PUSH, reg);
}

KEEL_INLINE uint8_t *pop(uint8_t *p, keel_reg reg)
{
    return with_reg(p, OP_POP, reg);
}

/* Nothing, if the registers are the same. */
KEEL_INLINE uint8_t *copy(uint8_t *p, x86_code width, keel_reg rd, keel_reg ra)
{
    const uint64_t move = keel_x86_moves[index_of_pair(width, rd, ra)];
    return put_imm(p, (int64_t)move, 0) + (move >> 56);
}

KEEL_INLINE uint8_t *copy_float(uint8_t *p, keel_reg rd, keel_reg ra)
{
    return copy(p, 0, rd, ra);
}

/* i386 cannot name the low byte of esp, ebp, esi or edi. */
KEEL_INLINE bool has_low_byte(keel_reg reg)
{
    return !IS_I386 || reg < RSP;
}

/* The register through which the low byte of `reg` is read or written. */
KEEL_INLINE keel_reg byte_of(keel_reg reg)
{
    return has_low_byte(reg) ? reg : SCRATCH;
}

KEEL_INLINE uint8_t *copy_to_byte(uint8_t *p, keel_reg reg)
{
    return has_low_byte(reg) ? p : copy(p, 0, SCRATCH, reg);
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

KEEL_INLINE uint8_t *imul_imm(uint8_t *p, x86_code width, keel_reg rd, keel_reg ra, int32_t imm)
{
    const uint32_t is_small = imm == (int8_t)imm;
    p = reg_reg(p, (width & REX_W) | OP_IMUL_IMM | is_small << 1, rd, ra);
    return put_imm(p, imm, 4 - 3 * is_small);
}

KEEL_INLINE uint8_t *shortest_load(uint8_t *p, x86_code width, keel_reg rd, int64_t value,
                                   bool keep_flags)
{
    switch (keel_x86_choose_load((uint64_t)value, width & REX_W ? 64 : 32, keep_flags)) {
    case KEEL_X86_XOR:
        return reg_reg(p, alu_code(0, ALU_XOR), rd, rd);
    case KEEL_X86_MOV_32:
        return put_imm(with_reg(p, OP_MOV_IMM, rd), value, 4);
    case KEEL_X86_MOV_SIGNED:
        return put_imm(reg_reg(p, REX_W | OP_STORE_IMM, 0, rd), value, 4);
    default:
        return put_imm(with_reg(p, REX_W | OP_MOV_IMM, rd), value, 8);
    }
}

/* The shortest mov that loads `value`. It leaves the flags alone. */
KEEL_INLINE uint8_t *load_imm(uint8_t *p, x86_code width, keel_reg rd, int64_t value)
{
    return shortest_load(p, width, rd, value, true);
}

/* The next instruction is the access that `encoding` may ask to have noted. */
KEEL_INLINE void note_access(keel_buffer *b, const uint8_t *p, uint32_t encoding)
{
    if (encoding & KEEL_MAY_TRAP)
        keel_buffer_note(b, KEEL_NOTE_TRAP, p, KEEL_TRAP_MEMORY);
}

#endif
