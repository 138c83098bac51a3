/* The operands of machine instructions: registers, labels and addresses. They are plain values, so
 * the calls are thread-safe and cannot fail. */
#ifndef KEEL_OPERAND_H
#define KEEL_OPERAND_H

#include <keel/op.h>

/* A register, in the port's numbering, and a set of them. */
typedef uint8_t keel_reg;
typedef uint64_t keel_regs;

enum {
    KEEL_NO_REG = 63
};

typedef struct keel_label {
    uint32_t index;
} keel_label;

/* How a word that fits no immediate gets into a register, on a target that has a choice. */
typedef enum keel_word_form {
    KEEL_WORD_DEFAULT,
    KEEL_WORD_POOL,   /* a load from a constant pool */
    KEEL_WORD_HALVES, /* 16 bits in each instruction, as ARM's movw and movt */
    KEEL_WORD_BYTES,  /* 8 bits in each instruction */
    KEEL_WORD_FORMS
} keel_word_form;

/* base + (index << shift) + offset. The index is a ptr register or KEEL_NO_REG; shift is 0 to 3. */
typedef union keel_address {
    __extension__ struct {
        int32_t offset;
        keel_reg base;
        keel_reg index;
        uint8_t shift;
        bool narrow_index; /* the index is a tidy i32 (keel/asm.h), taken as unsigned */
    };
    uint64_t bits;
} keel_address;

/* Summing the fields, each times its own unit, takes GCC half the code that setting them does. */
KEEL_INLINE keel_address keel_at_index(keel_reg base, keel_reg index, uint8_t shift,
                                       bool narrow_index, int32_t offset)
{
    const keel_address units[] = {{{1, 0, 0, 0, false}},
                                  {{0, 1, 0, 0, false}},
                                  {{0, 0, 1, 0, false}},
                                  {{0, 0, 0, 1, false}},
                                  {{0, 0, 0, 0, true}}};
    keel_address address;
    address.bits = (uint32_t)offset * units[0].bits | base * units[1].bits | index * units[2].bits |
                   shift * units[3].bits | narrow_index * units[4].bits;
    return address;
}

KEEL_INLINE keel_address keel_at(keel_reg base, int32_t offset)
{
    return keel_at_index(base, KEEL_NO_REG, 0, false, offset);
}

/* Where a frame keeps its refs. Offsets are in bytes from its sp. */
typedef struct keel_ref_run {
    uint32_t offset;
    uint32_t count; /* of consecutive words */
} keel_ref_run;

typedef struct keel_derived_word {
    uint32_t offset;
    uint32_t base; /* the offset of the ref that it moves with, which is in a run */
} keel_derived_word;

typedef struct keel_stack_map {
    const keel_ref_run *runs;
    const keel_derived_word *derived;
    uint32_t run_count;
    uint32_t derived_count;
} keel_stack_map;

#endif
