/* The operations, which the IR and the portable assembler share. Each has one meaning on every
 * target, and this table is where the builder, the verifier and the text form learn of it.
 *
 * The tables and their strings are static and constant, so every call is thread-safe and none
 * fails.
 */
#ifndef KEEL_OP_H
#define KEEL_OP_H

#include <keel/type.h>

KEEL_BEGIN_DECLS

/* Integers wrap, and so do shift counts. Floats round to nearest. An operation that makes a NaN
 * makes a quiet one, with the default payload unless an operand was a NaN with another; neg, abs
 * and copysign touch only the sign bit.
 *
 * X(NAME, text, shape, operand types, result type). SAME is the operands' type. */
#define KEEL_OPS(X) KEEL_IR_OPS(X) KEEL_RAW_OPS(X) KEEL_HALF_OPS(X)
#define KEEL_IR_OPS(X)                                                                       \
    X(ADD, "add", COMMUTATIVE, NUMBER, SAME)                                                 \
    X(SUB, "sub", BINARY, NUMBER, SAME)                                                      \
    X(MUL, "mul", COMMUTATIVE, NUMBER, SAME)                                                 \
    X(AND, "and", COMMUTATIVE, INTEGER, SAME)                                                \
    X(OR, "or", COMMUTATIVE, INTEGER, SAME)                                                  \
    X(XOR, "xor", COMMUTATIVE, INTEGER, SAME)                                                \
    X(SHL, "shl", BINARY, INTEGER, SAME)                                                     \
    X(USHR, "ushr", BINARY, INTEGER, SAME)                                                   \
    X(SSHR, "sshr", BINARY, INTEGER, SAME)                                                   \
    X(ROTL, "rotl", BINARY, INTEGER, SAME)                                                   \
    X(ROTR, "rotr", BINARY, INTEGER, SAME)                                                   \
    /* A zero divisor traps. sdiv of the least value by -1 traps too, and srem gives 0. */   \
    X(SDIV, "sdiv", BINARY, INTEGER, SAME)                                                   \
    X(UDIV, "udiv", BINARY, INTEGER, SAME)                                                   \
    X(SREM, "srem", BINARY, INTEGER, SAME)                                                   \
    X(UREM, "urem", BINARY, INTEGER, SAME)                                                   \
    X(FDIV, "fdiv", BINARY, FLOAT, SAME)                                                     \
    /* A NaN operand gives a NaN, and -0 is less than +0. */                                 \
    X(FMIN, "fmin", BINARY, FLOAT, SAME)                                                     \
    X(FMAX, "fmax", BINARY, FLOAT, SAME)                                                     \
    X(COPYSIGN, "copysign", BINARY, FLOAT, SAME)                                             \
    X(COPY, "copy", UNARY, ANY, SAME)                                                        \
    X(NEG, "neg", UNARY, NUMBER, SAME)                                                       \
    X(NOT, "not", UNARY, INTEGER, SAME)                                                      \
    /* clz and ctz of zero give the width. */                                                \
    X(CLZ, "clz", UNARY, INTEGER, SAME)                                                      \
    X(CTZ, "ctz", UNARY, INTEGER, SAME)                                                      \
    X(POPCNT, "popcnt", UNARY, INTEGER, SAME)                                                \
    X(BSWAP, "bswap", UNARY, INTEGER, SAME)                                                  \
    /* The low 8, 16 or 32 bits, sign-extended. */                                           \
    X(SEXT8, "sext8", UNARY, INTEGER, SAME)                                                  \
    X(SEXT16, "sext16", UNARY, INTEGER, SAME)                                                \
    X(SEXT32, "sext32", UNARY, I64, SAME)                                                    \
    X(ABS, "abs", UNARY, FLOAT, SAME)                                                        \
    X(SQRT, "sqrt", UNARY, FLOAT, SAME)                                                      \
    X(CEIL, "ceil", UNARY, FLOAT, SAME)                                                      \
    X(FLOOR, "floor", UNARY, FLOAT, SAME)                                                    \
    X(TRUNC, "trunc", UNARY, FLOAT, SAME)                                                    \
    X(NEAREST, "nearest", UNARY, FLOAT, SAME)                                                \
    /* Between integers. A narrower result keeps the low bits; s and u say how to widen. */  \
    X(WRAP, "wrap", UNARY, INTEGER, I32)                                                     \
    X(S_TO_I64, "s_to_i64", UNARY, INTEGER, I64)                                             \
    X(U_TO_I64, "u_to_i64", UNARY, INTEGER, I64)                                             \
    X(S_TO_PTR, "s_to_ptr", UNARY, INTEGER, PTR)                                             \
    X(U_TO_PTR, "u_to_ptr", UNARY, INTEGER, PTR)                                             \
    X(S_TO_F32, "s_to_f32", UNARY, INTEGER, F32)                                             \
    X(U_TO_F32, "u_to_f32", UNARY, INTEGER, F32)                                             \
    X(S_TO_F64, "s_to_f64", UNARY, INTEGER, F64)                                             \
    X(U_TO_F64, "u_to_f64", UNARY, INTEGER, F64)                                             \
    X(PROMOTE, "promote", UNARY, F32, F64)                                                   \
    X(DEMOTE, "demote", UNARY, F64, F32)                                                     \
    /* Towards zero. A NaN traps, and so does a result that does not fit. */                 \
    X(TO_S32, "to_s32", UNARY, FLOAT, I32)                                                   \
    X(TO_U32, "to_u32", UNARY, FLOAT, I32)                                                   \
    X(TO_S64, "to_s64", UNARY, FLOAT, I64)                                                   \
    X(TO_U64, "to_u64", UNARY, FLOAT, I64)                                                   \
    /* The same, but a NaN gives 0, and a result that does not fit the nearest that does. */ \
    X(TO_S32_SAT, "to_s32_sat", UNARY, FLOAT, I32)                                           \
    X(TO_U32_SAT, "to_u32_sat", UNARY, FLOAT, I32)                                           \
    X(TO_S64_SAT, "to_s64_sat", UNARY, FLOAT, I64)                                           \
    X(TO_U64_SAT, "to_u64_sat", UNARY, FLOAT, I64)                                           \
    /* The same bits as the twin type: i32 and f32, i64 and f64, ptr and ref. */             \
    X(BITCAST, "bitcast", UNARY, ANY, TWIN)                                                  \
    /* The type is that of the value loaded or stored. */                                    \
    X(LOAD, "load", LOAD, ANY, SAME)                                                         \
    X(LOAD_U8, "load_u8", LOAD, INTEGER, SAME)                                               \
    X(LOAD_S8, "load_s8", LOAD, INTEGER, SAME)                                               \
    X(LOAD_U16, "load_u16", LOAD, INTEGER, SAME)                                             \
    X(LOAD_S16, "load_s16", LOAD, INTEGER, SAME)                                             \
    X(LOAD_U32, "load_u32", LOAD, I64, SAME)                                                 \
    X(LOAD_S32, "load_s32", LOAD, I64, SAME)                                                 \
    X(STORE, "store", STORE, ANY, VOID)                                                      \
    X(STORE8, "store8", STORE, INTEGER, VOID)                                                \
    X(STORE16, "store16", STORE, INTEGER, VOID)                                              \
    X(STORE32, "store32", STORE, I64, VOID)

/* What machines do, for the assembler alone: unspecified where the IR's form has an edge. */
#define KEEL_RAW_OPS(X)                            \
    X(RAW_SDIV, "raw_sdiv", BINARY, INTEGER, SAME) \
    X(RAW_UDIV, "raw_udiv", BINARY, INTEGER, SAME) \
    X(RAW_SREM, "raw_srem", BINARY, INTEGER, SAME) \
    X(RAW_UREM, "raw_urem", BINARY, INTEGER, SAME) \
    X(RAW_TO_S32, "raw_to_s32", UNARY, FLOAT, I32) \
    X(RAW_TO_S64, "raw_to_s64", UNARY, FLOAT, I64)

/* What a 32-bit machine does to the halves of 64-bit values, for the shared expansions alone. A
 * high add or subtract takes in the carry of the low one just before it: see keel/port.h. */
#define KEEL_HALF_OPS(X)                                                 \
    X(ADD_LOW, "add_low", COMMUTATIVE, I32, SAME)                        \
    X(SUB_LOW, "sub_low", BINARY, I32, SAME)                             \
    X(ADD_HIGH, "add_high", COMMUTATIVE, I32, SAME)                      \
    X(SUB_HIGH, "sub_high", BINARY, I32, SAME)                           \
    X(MUL_HIGH, "mul_high", COMMUTATIVE, I32, SAME) /* unsigned */       \
    X(JOIN_F64, "join_f64", BINARY, I32, F64)       /* low, then high */ \
    X(LOW_OF_F64, "low_of_f64", UNARY, F64, I32)                         \
    X(HIGH_OF_F64, "high_of_f64", UNARY, F64, I32)

#define KEEL_OP_NAME(name, text, shape, operands, result) KEEL_OP_##name,
typedef enum __attribute__((packed)) keel_op {
    KEEL_OPS(KEEL_OP_NAME) KEEL_OP_COUNT,
    KEEL_OP_FIRST_RAW = KEEL_OP_RAW_SDIV,
    KEEL_OP_FIRST_HALF = KEEL_OP_ADD_LOW,
} keel_op;
#undef KEEL_OP_NAME

typedef enum __attribute__((packed)) keel_shape {
    KEEL_SHAPE_UNARY,
    KEEL_SHAPE_BINARY,
    KEEL_SHAPE_COMMUTATIVE, /* binary too */
    KEEL_SHAPE_LOAD,
    KEEL_SHAPE_STORE,
} keel_shape;

typedef struct keel_op_info {
    const char *name;
    keel_shape shape;
    uint8_t types;                      /* a bit for each type that the operands may have */
    keel_type results[KEEL_TYPE_COUNT]; /* by the operands' type */
} keel_op_info;

KEEL_API extern const keel_op_info keel_ops[KEEL_OP_COUNT];

/* One call of the builder, or of the assembler, takes each family of operations. */
typedef enum keel_family {
    KEEL_FAMILY_UNARY,
    KEEL_FAMILY_BINARY,
    KEEL_FAMILY_LOAD,
    KEEL_FAMILY_STORE,
    KEEL_FAMILY_COUNT
} keel_family;

KEEL_INLINE keel_family keel_family_of(keel_op op)
{
    switch (keel_ops[op].shape) {
    case KEEL_SHAPE_UNARY:
        return KEEL_FAMILY_UNARY;
    case KEEL_SHAPE_LOAD:
        return KEEL_FAMILY_LOAD;
    case KEEL_SHAPE_STORE:
        return KEEL_FAMILY_STORE;
    default:
        return KEEL_FAMILY_BINARY;
    }
}

enum {
    KEEL_MAX_INDEX_SHIFT = 3
};

/* The bytes that a load or a store moves. */
KEEL_INLINE uint32_t keel_access_size(keel_op op, keel_type type, uint32_t word_size)
{
    switch (op) {
    case KEEL_OP_LOAD_U8:
    case KEEL_OP_LOAD_S8:
    case KEEL_OP_STORE8:
        return 1;
    case KEEL_OP_LOAD_U16:
    case KEEL_OP_LOAD_S16:
    case KEEL_OP_STORE16:
        return 2;
    case KEEL_OP_LOAD_U32:
    case KEEL_OP_LOAD_S32:
    case KEEL_OP_STORE32:
        return 4;
    default:
        return keel_type_size(type, word_size);
    }
}

/* The plain orders are signed for integers, and false for a NaN. The U forms are unsigned for
 * integers, and true for a NaN, as ne is. X(NAME, text, operand types). */
#define KEEL_CONDS(X)                              \
    X(EQ, "eq", ANY)                               \
    X(NE, "ne", ANY)                               \
    X(LT, "lt", NUMBER)                            \
    X(GE, "ge", NUMBER)                            \
    X(GT, "gt", NUMBER)                            \
    X(LE, "le", NUMBER)                            \
    X(ULT, "ult", NUMBER)                          \
    X(UGE, "uge", NUMBER)                          \
    X(UGT, "ugt", NUMBER)                          \
    X(ULE, "ule", NUMBER)                          \
    X(NO_BITS, "no_bits", WORD) /* (a & b) == 0 */ \
    X(ANY_BITS, "any_bits", WORD)

/* Whether a + b, a - b or a * b leaves the signed range of its type, and the opposites. An unsigned
 * a + b wraps if it is ult a, and a - b if a is ult b. */
#define KEEL_OVERFLOW_CONDS(X)                 \
    X(ADD_OVERFLOWS, "add_overflows", INTEGER) \
    X(ADD_FITS, "add_fits", INTEGER)           \
    X(SUB_OVERFLOWS, "sub_overflows", INTEGER) \
    X(SUB_FITS, "sub_fits", INTEGER)           \
    X(MUL_OVERFLOWS, "mul_overflows", INTEGER) \
    X(MUL_FITS, "mul_fits", INTEGER)

#define KEEL_COND_NAME(name, text, operands) KEEL_##name,
typedef enum __attribute__((packed)) keel_cond {
    KEEL_CONDS(KEEL_COND_NAME) KEEL_OVERFLOW_CONDS(KEEL_COND_NAME) KEEL_COND_END,
    KEEL_COND_COUNT = KEEL_ADD_OVERFLOWS, /* of the comparisons, which every port has */
} keel_cond;
#undef KEEL_COND_NAME

typedef struct keel_cond_info {
    const char *name;
    uint8_t types;
    keel_cond swapped;      /* the same test with the operands exchanged, if there is one */
    keel_cond opposites[2]; /* for integers, and for floats */
} keel_cond_info;

KEEL_API extern const keel_cond_info keel_conds[KEEL_COND_END];

KEEL_INLINE keel_cond keel_cond_negate(keel_cond cond, keel_type type)
{
    return keel_conds[cond].opposites[keel_type_is_float(type)];
}

/* Of an overflow condition: KEEL_OP_ADD, KEEL_OP_SUB or KEEL_OP_MUL, and whether it is the
 * opposite.
 */
KEEL_INLINE keel_op keel_cond_op(keel_cond cond)
{
    return (keel_op)(KEEL_OP_ADD + (cond - KEEL_ADD_OVERFLOWS) / 2);
}

KEEL_INLINE bool keel_cond_fits(keel_cond cond)
{
    return (cond - KEEL_ADD_OVERFLOWS) % 2 != 0;
}

/* The ways to change a word atomically. X(NAME, text). */
#define KEEL_RMWS(X)                \
    X(COMPARE_SWAP, "compare_swap") \
    X(SWAP, "atomic_swap")          \
    X(ADD, "atomic_add")            \
    X(AND, "atomic_and")            \
    X(OR, "atomic_or")              \
    X(XOR, "atomic_xor")

#define KEEL_RMW_NAME(name, text) KEEL_RMW_##name,
typedef enum __attribute__((packed)) keel_rmw {
    KEEL_RMWS(KEEL_RMW_NAME) KEEL_RMW_COUNT
} keel_rmw;
#undef KEEL_RMW_NAME

KEEL_API extern const char *const keel_rmw_names[KEEL_RMW_COUNT];

/* What a machine's fence keeps in order. */
typedef enum __attribute__((packed)) keel_barrier {
    KEEL_BARRIER_ACQUIRE, /* earlier loads, before all that follows */
    KEEL_BARRIER_RELEASE, /* all that is earlier, before later stores */
    KEEL_BARRIER_FULL,
    /* A sequentially consistent store as the target's C makes it, before a later load. */
    KEEL_BARRIER_C_STORE,
    KEEL_BARRIER_COUNT
} keel_barrier;

/* Why code trapped: one of these, or KEEL_TRAP_USER and above for a VM's own reasons. */
typedef uint32_t keel_cause;
enum {
    KEEL_TRAP_NONE,
    KEEL_TRAP_UNREACHABLE,
    KEEL_TRAP_MEMORY,
    KEEL_TRAP_DIVIDE_BY_ZERO,
    KEEL_TRAP_OVERFLOW,
    KEEL_TRAP_INVALID_CONVERSION,
    KEEL_TRAP_STACK_OVERFLOW,
    KEEL_TRAP_USER = 16,
};

/* "unreachable", "memory", "divide_by_zero" and so on; NULL for a cause that is not Keel's. */
KEEL_API const char *keel_cause_name(keel_cause cause);

/* A function of an object, or an import. Symbols are numbered from 0 as they are declared. */
typedef struct keel_symbol {
    uint32_t index;
} keel_symbol;

/* A back end. keel/targets.h lists them. */
typedef struct keel_target keel_target;

KEEL_END_DECLS

#endif
