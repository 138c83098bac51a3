/* The operations on parallel values, which the builder, the text form and ports share. As in
 * keel/op.h, all is constant. */
#ifndef KEEL_PAR_OP_H
#define KEEL_PAR_OP_H

#include <keel/op.h>

KEEL_BEGIN_DECLS

/* X(NAME, text, operand count). Saved images hold these numbers, so a new one goes last. */
#define KEEL_PAR_OPS(X)                                                                     \
    /* Lane by lane. Sums wrap, and so do shift counts. min, max and abs are signed. */     \
    X(ADD, "add", 2)                                                                        \
    X(SUB, "sub", 2)                                                                        \
    X(MUL, "mul", 2)                                                                        \
    X(AND, "and", 2)                                                                        \
    X(OR, "or", 2)                                                                          \
    X(XOR, "xor", 2)                                                                        \
    X(SHL, "shl", 2)                                                                        \
    X(USHR, "ushr", 2)                                                                      \
    X(SSHR, "sshr", 2)                                                                      \
    X(MIN, "min", 2)                                                                        \
    X(MAX, "max", 2)                                                                        \
    X(NEG, "neg", 1)                                                                        \
    X(NOT, "not", 1)                                                                        \
    X(ABS, "abs", 1)                                                                        \
    /* All ones in the lanes where it holds, and else 0. */                                 \
    KEEL_CONDS(X##_COND)                                                                    \
    X(SELECT, "select", 3) /* b in the lanes where a is not 0, and c in the others */       \
    X(SPLAT, "splat", 1)   /* the low 16 bits of an i32, in every lane */                   \
    /* Each lane gets what its neighbour on that side has, or 0 at the edge of the mesh. */ \
    X(NORTH, "north", 1)                                                                    \
    X(SOUTH, "south", 1)                                                                    \
    X(WEST, "west", 1)                                                                      \
    X(EAST, "east", 1)                                                                      \
    /* An i32 from all of the lanes, each sign-extended. */                                 \
    X(SUM, "reduce_add", 1)                                                                 \
    X(LEAST, "reduce_min", 1)                                                               \
    X(MOST, "reduce_max", 1)                                                                \
    X(ALL, "reduce_and", 1)                                                                 \
    X(ANY, "reduce_or", 1)

#define KEEL_PAR_NAME(name, text, operands) KEEL_PAR_##name,
#define KEEL_PAR_NAME_COND KEEL_PAR_NAME
typedef enum __attribute__((packed)) keel_par_op {
    KEEL_PAR_OPS(KEEL_PAR_NAME) KEEL_PAR_OP_COUNT
} keel_par_op;
#undef KEEL_PAR_NAME
#undef KEEL_PAR_NAME_COND

typedef struct keel_par_op_info {
    const char *name;
    uint8_t operand_count;
} keel_par_op_info;

KEEL_API extern const keel_par_op_info keel_par_ops[KEEL_PAR_OP_COUNT];

/* If so, its keel_cond is op - KEEL_PAR_EQ. */
KEEL_INLINE bool keel_par_compares(keel_par_op op)
{
    return op >= KEEL_PAR_EQ && op <= KEEL_PAR_ANY_BITS;
}

KEEL_INLINE bool keel_par_reduces(keel_par_op op)
{
    return op >= KEEL_PAR_SUM && op <= KEEL_PAR_ANY;
}

KEEL_END_DECLS

#endif
