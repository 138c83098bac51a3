/* The operands of machine instructions: registers, labels and addresses. */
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

/* base + (index << shift) + offset. The index is a ptr register or KEEL_NO_REG; shift is 0 to 3. */
typedef struct keel_address {
    int32_t offset;
    keel_reg base;
    keel_reg index;
    uint8_t shift;
    bool narrow_index; /* the index is the result of an i32 operation, taken as unsigned */
} keel_address;

KEEL_INLINE keel_address keel_at(keel_reg base, int32_t offset)
{
    const keel_address address = {offset, base, KEEL_NO_REG, 0, false};
    return address;
}

#endif
