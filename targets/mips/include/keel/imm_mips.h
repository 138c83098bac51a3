/*
 * MIPS's immediates: which values fit, their fields, and a short way to load the rest.
 *
 * `width` is that of the operation, 32 or 64; with 32 only the low half of a value counts. A
 * function that returns false leaves its results alone.
 *
 * None of these keeps state or allocates, so all are thread-safe.
 */
#ifndef KEEL_IMM_MIPS_H
#define KEEL_IMM_MIPS_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_MIPS_MAX_LOAD = 6
};

/* The operations that take an immediate, numbered as in bits 26 to 31 of a 32-bit instruction. */
typedef enum keel_mips_op {
    KEEL_MIPS_SUBU = 0, /* which has no such form of its own */
    KEEL_MIPS_ADDIU = 9,
    KEEL_MIPS_SLTI,
    KEEL_MIPS_SLTIU,
    KEEL_MIPS_ANDI,
    KEEL_MIPS_ORI,
    KEEL_MIPS_XORI,
} keel_mips_op;

/*
 * The 16-bit operand of `*op`. The logical operations extend it with zeros, and the others, even
 * sltiu, with its sign. A subtraction becomes an addiu of the negated value.
 */
KEEL_API bool keel_mips_alu_imm(uint64_t value, uint32_t width, keel_mips_op *op, uint32_t *imm16);

/* The size of the field that ext or dext takes to do an `and` with `value`: a run of low ones. */
KEEL_API bool keel_mips_mask_imm(uint64_t value, uint32_t width, uint32_t *size);

/*
 * %hi and %lo: the operands of a lui, and of the add, load or store that completes it. Every 32-bit
 * value has them, as sums wrap. A 64-bit one must be from -0x80008000 to 0x7fff7fff.
 */
KEEL_API bool keel_mips_split_imm(uint64_t value, uint32_t width, uint32_t *high, uint32_t *low);

/*
 * Writes a sequence that loads `value` into register `rd`, from 1 to 31, and returns its length. It
 * needs no other register, and leaves a 32-bit value sign-extended. For such a value it is the
 * shortest.
 */
KEEL_API uint32_t keel_mips_load_imm(uint64_t value, uint32_t width, uint32_t rd,
                                     uint32_t words[KEEL_MIPS_MAX_LOAD]);

KEEL_END_DECLS

#endif
