/* The registers and the instruction formats. Each function that takes `p` writes there, and returns
 * the byte after. */
#ifndef KEEL_RISCV64_ENCODE_H
#define KEEL_RISCV64_ENCODE_H

#include "machine.h"
#include "opcodes.h"

/* These are DWARF's numbers too. */
/* clang-format off */
enum {
    ZERO, RA, SP, GP, TP, T0, T1, T2, S0, S1, A0, A1, A2, A3, A4, A5, A6, A7,
    S2, S3, S4, S5, S6, S7, S8, S9, S10, S11, T3, T4, T5, T6,
    FT0 = FIRST_FLOAT, FT1, FT2, FT3, FT4, FT5, FT6, FT7, FS0, FS1, FA0, FA1, FA2, FA3, FA4, FA5,
    FA6, FA7, FS2, FS3, FS4, FS5, FS6, FS7, FS8, FS9, FS10, FS11, FT8, FT9, FT10, FT11,

    /* Shared code's. An emitter may change one, but may also be given it as an operand. */
    SCRATCH = T5,
    FLOAT_SCRATCH = FT10,
    /* Never operands. */
    OWN_SCRATCH = T6,
    OWN_FLOAT_SCRATCH = FT11,
};
/* clang-format on */

/* s0 to s11, and fs0 to fs11. */
#define PRESERVED UINT64_C(0x0ffc03000ffc0300)

/* ---- Immediates, each in its place in an instruction ---- */

KEEL_INLINE uint32_t i_imm(int64_t imm)
{
    return keel_pack((uint32_t)imm, 20, 12);
}

/* imm[11:5] ... imm[4:0] */
KEEL_INLINE uint32_t s_imm(int32_t imm)
{
    return keel_pack((uint32_t)imm >> 5, 25, 7) | keel_pack((uint32_t)imm, 7, 5);
}

/* imm[12|10:5] ... imm[4:1|11] */
KEEL_INLINE uint32_t b_imm(int32_t distance)
{
    const uint32_t imm = (uint32_t)distance;
    return keel_pack(imm >> 12, 31, 1) | keel_pack(imm >> 5, 25, 6) | keel_pack(imm >> 1, 8, 4) |
           keel_pack(imm >> 11, 7, 1);
}

/* imm[20|10:1|11|19:12] */
KEEL_INLINE uint32_t j_imm(int32_t distance)
{
    const uint32_t imm = (uint32_t)distance;
    return keel_pack(imm >> 20, 31, 1) | keel_pack(imm >> 1, 21, 10) | keel_pack(imm >> 11, 20, 1) |
           keel_pack(imm >> 12, 12, 8);
}

/* What of `value` a signed 12 bits cannot add. */
KEEL_INLINE uint32_t u_imm(uint32_t value)
{
    return keel_high_part(value, 12) << 12;
}

KEEL_INLINE int32_t s_imm_of(uint32_t word)
{
    return keel_unpack_signed(word, 25, 7) * 32 + (int32_t)keel_unpack(word, 7, 5);
}

/* ---- Instructions ---- */

/* Every format has its registers here, and ZERO stands for one that it lacks. */
KEEL_INLINE uint32_t r_type(uint32_t opcode, uint32_t rd, uint32_t rs1, uint32_t rs2)
{
    return keel_pack(opcode >> 15, 20, 12) | keel_pack(rs2, 20, 5) | keel_pack(rs1, 15, 5) |
           keel_pack(rd, 7, 5) | (opcode & (FUNCT3 | MAJOR));
}

KEEL_INLINE uint32_t i_type(uint32_t opcode, uint32_t rd, uint32_t rs1, int64_t imm)
{
    return r_type(opcode, rd, rs1, ZERO) | i_imm(imm);
}

KEEL_INLINE uint32_t b_type(uint32_t opcode, uint32_t rs1, uint32_t rs2, int32_t distance)
{
    return r_type(opcode, ZERO, rs1, rs2) | b_imm(distance);
}

KEEL_INLINE uint8_t *put(uint8_t *p, uint32_t instruction)
{
    return keel_put_word(p, ORDER, instruction);
}

KEEL_INLINE uint8_t *put_r(uint8_t *p, uint32_t opcode, uint32_t rd, uint32_t rs1, uint32_t rs2)
{
    return put(p, r_type(opcode, rd, rs1, rs2));
}

KEEL_INLINE uint8_t *put_i(uint8_t *p, uint32_t opcode, uint32_t rd, uint32_t rs1, int64_t imm)
{
    return put(p, i_type(opcode, rd, rs1, imm));
}

/* A load or a store. */
KEEL_INLINE uint8_t *put_access(uint8_t *p, uint32_t opcode, uint32_t reg, uint32_t base,
                                int32_t offset)
{
    return put(p, opcode & HAS_RS2 ? r_type(opcode, ZERO, base, reg) | s_imm(offset)
                                   : i_type(opcode, reg, base, offset));
}

/* Of an auipc and the I-type instruction after it. */
KEEL_INLINE void set_far_distance(uint8_t *site, uint32_t distance)
{
    keel_set_bits(site, ORDER, UINT32_MAX << 12, u_imm(distance));
    keel_set_bits(site + 4, ORDER, i_imm(-1), i_imm(distance));
}

#endif
