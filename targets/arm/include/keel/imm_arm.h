/*
 * ARM's (A32) immediates: which values fit, their fields, and the shortest way to load the rest.
 *
 * A function that returns false leaves its results alone.
 *
 * None of these keeps state or allocates, so all are thread-safe.
 */
#ifndef KEEL_IMM_ARM_H
#define KEEL_IMM_ARM_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_ARM_MAX_LOAD = 4
};

/* The data-processing operations, numbered as in bits 21 to 24 of an instruction. */
typedef enum keel_arm_op {
    KEEL_ARM_AND,
    KEEL_ARM_EOR,
    KEEL_ARM_SUB,
    KEEL_ARM_RSB,
    KEEL_ARM_ADD,
    KEEL_ARM_ADC,
    KEEL_ARM_SBC,
    KEEL_ARM_RSC,
    KEEL_ARM_TST,
    KEEL_ARM_TEQ,
    KEEL_ARM_CMP,
    KEEL_ARM_CMN,
    KEEL_ARM_ORR,
    KEEL_ARM_MOV,
    KEEL_ARM_BIC,
    KEEL_ARM_MVN,
} keel_arm_op;

/* A byte rotated right by an even count, as rot:imm8 with the smallest rotation. */
KEEL_API bool keel_arm_rotated_imm(uint32_t value, uint32_t *rot_imm8);

/*
 * The operand of `*op`. Where only the inverse operation's fits, `*op` becomes that: mov and mvn,
 * and and bic, add and sub, adc and sbc, cmp and cmn. The result and the flags are the same either
 * way, but for the carry that a logical operation takes from its operand.
 */
KEEL_API bool keel_arm_alu_imm(uint32_t value, keel_arm_op *op, uint32_t *rot_imm8);

/* The operand of vmov, given the bits of a float (`width` 32) or double (64). Zero does not fit. */
KEEL_API bool keel_arm_float_imm(uint64_t bits, uint32_t width, uint32_t *imm8);

/*
 * Writes the shortest sequence that loads `value` into register `rd`, from 0 to 14, and returns its
 * length. It is mov or mvn and then orr or bic, or with `has_movw` at most movw and movt. The
 * instructions are unconditional, and keep the flags.
 */
KEEL_API uint32_t keel_arm_load_imm(uint32_t value, bool has_movw, uint32_t rd,
                                    uint32_t words[KEEL_ARM_MAX_LOAD]);

KEEL_END_DECLS

#endif
