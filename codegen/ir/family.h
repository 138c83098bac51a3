/* The families of operations: one call of the builder, or of the assembler, takes each. */
#ifndef KEEL_IR_FAMILY_H
#define KEEL_IR_FAMILY_H

#include <keel/op.h>

typedef enum keel_family {
    KEEL_FAMILY_UNARY,
    KEEL_FAMILY_BINARY,
    KEEL_FAMILY_LOAD,
    KEEL_FAMILY_STORE,
    KEEL_FAMILY_COUNT
} keel_family;

KEEL_INLINE keel_family keel_family_of(keel_op op)
{
    static const keel_family families[] = {
        [KEEL_SHAPE_UNARY] = KEEL_FAMILY_UNARY,        [KEEL_SHAPE_BINARY] = KEEL_FAMILY_BINARY,
        [KEEL_SHAPE_COMMUTATIVE] = KEEL_FAMILY_BINARY, [KEEL_SHAPE_LOAD] = KEEL_FAMILY_LOAD,
        [KEEL_SHAPE_STORE] = KEEL_FAMILY_STORE,
    };
    return families[keel_ops[op].shape];
}

#endif
