/*
 * SPARC's immediates: which values fit, their fields, and short ways to load the rest.
 *
 * `width` is 32 or 64. With 32 only the low half of the value counts, the instructions are V8's,
 * and on V9 they may leave anything in the high half. A function that returns false leaves its
 * results alone.
 *
 * None of these keeps state or allocates, so all are thread-safe.
 */
#ifndef KEEL_IMM_SPARC_H
#define KEEL_IMM_SPARC_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_SPARC_MAX_LOAD = 8, /* or 6 with a second register, and 2 for a width of 32 */
};

/* The op3 of the operations that have an inverse. Those that set the condition codes add 0x10. */
typedef enum keel_sparc_op {
    KEEL_SPARC_ADD,
    KEEL_SPARC_AND,
    KEEL_SPARC_OR,
    KEEL_SPARC_XOR,
    KEEL_SPARC_SUB,
    KEEL_SPARC_ANDN,
    KEEL_SPARC_ORN,
    KEEL_SPARC_XNOR,
} keel_sparc_op;

/* The second operand of arithmetic, and the offset of a load or a store: from -4096 to 4095. */
KEEL_INLINE bool keel_sparc_simm13(uint64_t value, uint32_t width, uint32_t *simm13)
{
    if (((value + 4096) & UINT64_MAX >> (64 - width)) >= 8192)
        return false;
    *simm13 = (uint32_t)value & 0x1fff;
    return true;
}

/* The operand of sethi, which sets bits 10 to 31 and clears the others. */
KEEL_INLINE bool keel_sparc_imm22(uint64_t value, uint32_t width, uint32_t *imm22)
{
    if (value & UINT64_MAX >> (64 - width) & ~UINT64_C(0xfffffc00))
        return false;
    *imm22 = (uint32_t)value >> 10;
    return true;
}

/* Turns an operation and its second operand into the pair that gives the same result: add and sub
 * with the negated value, and the logical ones with its complement. So 4096 comes to fit a simm13,
 * and 0xffff an imm22. The carry of the two is not the same. */
KEEL_INLINE void keel_sparc_invert(keel_sparc_op *op, uint64_t *value)
{
    *value = *op == KEEL_SPARC_ADD || *op == KEEL_SPARC_SUB ? 0 - *value : ~*value;
    *op = (keel_sparc_op)(*op ^ KEEL_SPARC_SUB);
}

/*
 * Writes a sequence that loads `value` into register `rd`, from 1 to 31, and returns its length. It
 * may change the register `spare`, unless that is 0. The condition codes are kept. If one or two
 * instructions of sethi, or, xor and the shifts can load the value, it takes no more.
 */
KEEL_API uint32_t keel_sparc_load_imm(uint64_t value, uint32_t width, uint32_t rd, uint32_t spare,
                                      uint32_t words[KEEL_SPARC_MAX_LOAD]);

KEEL_END_DECLS

#endif
