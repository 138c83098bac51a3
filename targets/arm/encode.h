/* The A32 instruction formats that more than one emitter needs.
 *
 * An opcode is an instruction with zeros for its operands, in its single-precision form. Its
 * condition is kept as the difference from "always", so that zeros there mean no condition. Each
 * function that takes `p` writes there, and returns the byte after. */
#ifndef KEEL_ARM_ENCODE_H
#define KEEL_ARM_ENCODE_H

#include "conditions.h"
#include "machine.h"

#include <keel/imm_arm.h>

/* clang-format off */
enum {
    R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, R10, R11, IP, SP, LR, PC,
    /* A float has a d register to itself, and an f32 is its lower half: D1 stands for s2 too. */
    D0, D1, D2, D3, D4, D5, D6, D7, D8, D15 = D0 + 15,
    /* The upper halves in which C passes arguments. */
    S1, S3, S5, S7, S9, S11, S13, S15,

    UPPER_HALF = S1 - D0, /* from any d register to its own */
    SCRATCH = IP,         /* lr is no second one: a function with no frame has its return there */
    FLOAT_SCRATCH = D7,
};
/* clang-format on */

typedef uint32_t a32_word;

/* Data processing is cond 00 I opcode S Rn Rd operand. Without I, the operand is imm5 type 0 Rm,
 * or Rs 0 type 1 Rm. */
enum {
    HAS_IMM = 1 << 25,
    ALU_SHIFT = 21,
    SETS_FLAGS = 1 << 20,

    OP_AND = KEEL_ARM_AND << ALU_SHIFT,
    OP_EOR = KEEL_ARM_EOR << ALU_SHIFT,
    OP_SUB = KEEL_ARM_SUB << ALU_SHIFT,
    OP_RSB = KEEL_ARM_RSB << ALU_SHIFT,
    OP_ADD = KEEL_ARM_ADD << ALU_SHIFT,
    OP_ADC = KEEL_ARM_ADC << ALU_SHIFT,
    OP_SBC = KEEL_ARM_SBC << ALU_SHIFT,
    OP_TST = KEEL_ARM_TST << ALU_SHIFT | SETS_FLAGS,
    OP_CMP = KEEL_ARM_CMP << ALU_SHIFT | SETS_FLAGS,
    OP_CMN = KEEL_ARM_CMN << ALU_SHIFT | SETS_FLAGS,
    OP_ORR = KEEL_ARM_ORR << ALU_SHIFT,
    OP_MOV = KEEL_ARM_MOV << ALU_SHIFT,
    OP_BIC = KEEL_ARM_BIC << ALU_SHIFT,
    OP_MVN = KEEL_ARM_MVN << ALU_SHIFT,

    OP_MOVW = 0x03000000,
    OP_MOVT = 0x03400000,
    OP_B = 0x0a000000, /* cond 101 L imm24 */
    OP_UDF = 0x07f000f0,

    OP_PUSH = 0x092d0000, /* these two end in a bit for each register */
    OP_POP = 0x08bd0000,
    OP_VPUSH = 0x0d2d0b00, /* and these in Vd 1011 imm8: the first register, and the words */
    OP_VPOP = 0x0cbd0b00,
};

/* The bits that all loads and stores share, and those of words: cond 01 R P U B W L Rn Rt offset.
 */
enum {
    ADDS_OFFSET = 1 << 23,
    WRITES_BACK = 1 << 21,
    IS_LOAD = 1 << 20,

    OP_STR = 0x05000000,
    OP_LDR = OP_STR | IS_LOAD,
    HAS_INDEX = 1 << 25, /* the offset is a shifted register, and not imm12 */
};

/* A VFP register is four bits in the place of an integer one, and a fifth for an upper half. */
enum {
    IS_DOUBLE = 1 << 8,

    OP_VSTR = 0x0d000a00, /* cond 1101 U D 0 L Rn Vd 101 sz imm8 */
    OP_VLDR = OP_VSTR | IS_LOAD,
    OP_VMOV = 0x0eb00a40,
    OP_VCMP = 0x0eb40a40,
    OP_VMOV_SINGLE = 0x0e000a10, /* cond 1110 000 op Vn Rt 1010 N 001 0000 */
    OP_VMOV_PAIR = 0x0c400b10,   /* cond 1100 010 op Rt2 Rt 1011 00 M 1 Vm */
    TO_CORE = 1 << 20,           /* the op of those two */
};

typedef enum __attribute__((packed)) arm_fixup {
    FIXUP_BRANCH,
    FIXUP_FAR_BYTES, /* a far address, or when near an adr to the register in `detail` */
    FIXUP_FAR_HALVES,
    FIXUP_LDR, /* from the pool */
    FIXUP_VLDR,
    FIXUP_ENTRY, /* entry `detail` of a jump table: the distance from the table's second entry */
    FIXUP_KINDS
} arm_fixup;

KEEL_INLINE a32_word only_if(arm_cond cond)
{
    return (a32_word)(cond ^ COND_ALWAYS) << 28;
}

KEEL_INLINE a32_word size_of(keel_type type)
{
    return type == KEEL_F64 ? IS_DOUBLE : 0;
}

KEEL_INLINE uint32_t magnitude(int32_t value)
{
    return value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
}

/* From our form of a word to the processor's, or back. */
KEEL_INLINE uint32_t with_condition(a32_word word)
{
    return word ^ (a32_word)COND_ALWAYS << 28;
}

KEEL_INLINE uint8_t *put(uint8_t *p, a32_word word)
{
    return keel_put_word(p, KEEL_LITTLE_ENDIAN, with_condition(word));
}

/* Most formats end in Rn Rd and 12 bits, which in turn end in Rm. These are integer registers. */
KEEL_INLINE uint8_t *put_rn_rd(uint8_t *p, a32_word opcode, uint32_t rd, uint32_t rn, uint32_t rest)
{
    return put(p, opcode | rn << 16 | rd << 12 | rest);
}

/* The same with d registers, or their lower halves. Where there is no Vn, it is D0. */
KEEL_INLINE uint8_t *put_vfp(uint8_t *p, a32_word opcode, keel_reg vd, keel_reg vn, keel_reg vm)
{
    return put_rn_rd(p, opcode, vd & 15U, vn & 15U, vm & 15U);
}

/* Moves a single to or from `rt`. */
KEEL_INLINE uint8_t *move_single(uint8_t *p, a32_word direction, keel_reg rt, keel_reg single)
{
    return put_rn_rd(p, OP_VMOV_SINGLE | direction, rt, single & 15U, single >= S1 ? 1 << 7 : 0);
}

KEEL_INLINE uint8_t *move_pair(uint8_t *p, a32_word direction, keel_reg low, keel_reg high,
                               keel_reg vm)
{
    return put_rn_rd(p, OP_VMOV_PAIR | direction, low, high, vm & 15U);
}

/* The operand rm, lsl count. */
KEEL_INLINE uint32_t shifted_left(keel_reg rm, uint32_t count)
{
    return count << 7 | rm;
}

/* Applies an add, sub, orr, eor or bic once for each byte that `bits` need, which is never if they
 * are 0. It takes no other register. */
uint8_t *keel_arm_in_pieces(uint8_t *p, a32_word opcode, keel_reg rd, keel_reg rn, uint32_t bits);

/* rd = rn + value, with no other register. Where rd is sp, it moves only towards its end. */
uint8_t *keel_arm_add(uint8_t *p, keel_reg rd, keel_reg rn, int32_t value);

/* Data processing with any value: as an immediate, by the inverse operation, or from SCRATCH. */
uint8_t *keel_arm_with_value(keel_buffer *b, uint8_t *p, a32_word opcode, keel_reg rd, keel_reg rn,
                             uint32_t value);

/* rd = value, which keeps the flags. */
uint8_t *keel_arm_load_word(keel_buffer *b, uint8_t *p, keel_reg rd, uint32_t value);

/* rd = pc + a distance yet to be set, or with `loads` the word there. The form is that of
 * ARM_RELOC_FAR_HALVES or ARM_RELOC_FAR_BYTES. */
uint8_t *keel_arm_far_address(uint8_t *p, bool in_halves, keel_reg rd, bool loads);

/* Any address, with the help of SCRATCH. The access itself is the last instruction. */
uint8_t *keel_arm_access(uint8_t *p, a32_word opcode, keel_reg rt, keel_address at);

/* A branch within an operation. */
KEEL_INLINE uint8_t *branch_within(uint8_t *p, arm_cond cond, const uint8_t *target)
{
    put(p, only_if(cond) | OP_B);
    set_imm24_distance(p, (uint32_t)(target - p));
    return p + 4;
}

KEEL_INLINE uint8_t *branch_to(keel_buffer *b, uint8_t *p, arm_cond cond, keel_label target)
{
    keel_buffer_fixup(b, p, FIXUP_BRANCH, 0, target);
    return put(p, only_if(cond) | OP_B);
}

#endif
