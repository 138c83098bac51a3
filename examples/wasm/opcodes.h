/* The instructions, and for those that are one Keel operation, which one. */
#ifndef WASM_OPCODES_H
#define WASM_OPCODES_H

#include "reader.h"

typedef enum wasm_opcode {
    WASM_UNREACHABLE = 0x00,
    WASM_NOP = 0x01,
    WASM_BLOCK = 0x02,
    WASM_LOOP = 0x03,
    WASM_IF = 0x04,
    WASM_ELSE = 0x05,
    WASM_END = 0x0b,
    WASM_BR = 0x0c,
    WASM_BR_IF = 0x0d,
    WASM_BR_TABLE = 0x0e,
    WASM_RETURN = 0x0f,
    WASM_CALL = 0x10,
    WASM_CALL_INDIRECT = 0x11,
    WASM_DROP = 0x1a,
    WASM_SELECT = 0x1b,
    WASM_SELECT_TYPED = 0x1c,
    WASM_LOCAL_GET = 0x20,
    WASM_LOCAL_SET = 0x21,
    WASM_LOCAL_TEE = 0x22,
    WASM_GLOBAL_GET = 0x23,
    WASM_GLOBAL_SET = 0x24,
    WASM_TABLE_GET = 0x25,
    WASM_TABLE_SET = 0x26,
    WASM_MEMORY_SIZE = 0x3f,
    WASM_MEMORY_GROW = 0x40,
    WASM_I32_CONST = 0x41,
    WASM_I64_CONST = 0x42,
    WASM_F32_CONST = 0x43,
    WASM_F64_CONST = 0x44,
    WASM_I32_EQZ = 0x45,
    WASM_I64_EQZ = 0x50,
    WASM_REF_NULL = 0xd0,
    WASM_REF_IS_NULL = 0xd1,
    WASM_REF_FUNC = 0xd2,
    WASM_PREFIX = 0xfc, /* a wasm_prefixed follows */
    WASM_SIMD_PREFIX = 0xfd,
} wasm_opcode;

typedef enum wasm_prefixed {
    WASM_MEMORY_INIT = 8, /* those below it are the saturating conversions */
    WASM_DATA_DROP,
    WASM_MEMORY_COPY,
    WASM_MEMORY_FILL,
    WASM_TABLE_INIT,
    WASM_ELEM_DROP,
    WASM_TABLE_COPY,
    WASM_TABLE_GROW,
    WASM_TABLE_SIZE,
    WASM_TABLE_FILL,
} wasm_prefixed;

/* The block type with no parameters and no results. */
enum {
    WASM_EMPTY_BLOCK = 0x40
};

/* clang-format off */

/* X(opcode, Keel's operation, the value's type, log2 of the size in memory) */
#define WASM_LOADS(X)                                                             \
    X(0x28, LOAD, I32, 2)     X(0x29, LOAD, I64, 3)                               \
    X(0x2a, LOAD, F32, 2)     X(0x2b, LOAD, F64, 3)                               \
    X(0x2c, LOAD_S8, I32, 0)  X(0x2d, LOAD_U8, I32, 0)                            \
    X(0x2e, LOAD_S16, I32, 1) X(0x2f, LOAD_U16, I32, 1)                           \
    X(0x30, LOAD_S8, I64, 0)  X(0x31, LOAD_U8, I64, 0)                            \
    X(0x32, LOAD_S16, I64, 1) X(0x33, LOAD_U16, I64, 1)                           \
    X(0x34, LOAD_S32, I64, 2) X(0x35, LOAD_U32, I64, 2)

#define WASM_STORES(X)                                                            \
    X(0x36, STORE, I32, 2)    X(0x37, STORE, I64, 3)                              \
    X(0x38, STORE, F32, 2)    X(0x39, STORE, F64, 3)                              \
    X(0x3a, STORE8, I32, 0)   X(0x3b, STORE16, I32, 1)                            \
    X(0x3c, STORE8, I64, 0)   X(0x3d, STORE16, I64, 1)  X(0x3e, STORE32, I64, 2)

/* X(opcode, Keel's condition or operation, the operands' type). The two integer types have the same
 * instructions in the same order, and so have the two float types. */
#define WASM_INTEGER_COMPARES(X, at, T)                                           \
    X((at) + 0, EQ, T)  X((at) + 1, NE, T)                                        \
    X((at) + 2, LT, T)  X((at) + 3, ULT, T) X((at) + 4, GT, T) X((at) + 5, UGT, T) \
    X((at) + 6, LE, T)  X((at) + 7, ULE, T) X((at) + 8, GE, T) X((at) + 9, UGE, T)

#define WASM_FLOAT_COMPARES(X, at, T)                                             \
    X((at) + 0, EQ, T)  X((at) + 1, NE, T)  X((at) + 2, LT, T)                    \
    X((at) + 3, GT, T)  X((at) + 4, LE, T)  X((at) + 5, GE, T)

#define WASM_COMPARES(X)                                                          \
    WASM_INTEGER_COMPARES(X, 0x46, I32) WASM_INTEGER_COMPARES(X, 0x51, I64)       \
    WASM_FLOAT_COMPARES(X, 0x5b, F32)   WASM_FLOAT_COMPARES(X, 0x61, F64)

#define WASM_INTEGER_BINARIES(X, at, T)                                           \
    X((at) + 0, ADD, T)   X((at) + 1, SUB, T)   X((at) + 2, MUL, T)               \
    X((at) + 3, SDIV, T)  X((at) + 4, UDIV, T)  X((at) + 5, SREM, T)              \
    X((at) + 6, UREM, T)  X((at) + 7, AND, T)   X((at) + 8, OR, T)                \
    X((at) + 9, XOR, T)   X((at) + 10, SHL, T)  X((at) + 11, SSHR, T)             \
    X((at) + 12, USHR, T) X((at) + 13, ROTL, T) X((at) + 14, ROTR, T)

#define WASM_FLOAT_BINARIES(X, at, T)                                             \
    X((at) + 0, ADD, T)   X((at) + 1, SUB, T)   X((at) + 2, MUL, T)               \
    X((at) + 3, FDIV, T)  X((at) + 4, FMIN, T)  X((at) + 5, FMAX, T)              \
    X((at) + 6, COPYSIGN, T)

#define WASM_BINARIES(X)                                                          \
    WASM_INTEGER_BINARIES(X, 0x6a, I32) WASM_INTEGER_BINARIES(X, 0x7c, I64)       \
    WASM_FLOAT_BINARIES(X, 0x92, F32)   WASM_FLOAT_BINARIES(X, 0xa0, F64)

#define WASM_INTEGER_UNARIES(X, at, T)                                            \
    X((at) + 0, CLZ, T)   X((at) + 1, CTZ, T)   X((at) + 2, POPCNT, T)

#define WASM_FLOAT_UNARIES(X, at, T)                                              \
    X((at) + 0, ABS, T)   X((at) + 1, NEG, T)   X((at) + 2, CEIL, T)              \
    X((at) + 3, FLOOR, T) X((at) + 4, TRUNC, T) X((at) + 5, NEAREST, T)           \
    X((at) + 6, SQRT, T)

#define WASM_UNARIES(X)                                                           \
    WASM_INTEGER_UNARIES(X, 0x67, I32) WASM_INTEGER_UNARIES(X, 0x79, I64)         \
    WASM_FLOAT_UNARIES(X, 0x8b, F32)   WASM_FLOAT_UNARIES(X, 0x99, F64)           \
    X(0xa7, WRAP, I64)                                                            \
    X(0xa8, TO_S32, F32)   X(0xa9, TO_U32, F32)                                   \
    X(0xaa, TO_S32, F64)   X(0xab, TO_U32, F64)                                   \
    X(0xac, S_TO_I64, I32) X(0xad, U_TO_I64, I32)                                 \
    X(0xae, TO_S64, F32)   X(0xaf, TO_U64, F32)                                   \
    X(0xb0, TO_S64, F64)   X(0xb1, TO_U64, F64)                                   \
    X(0xb2, S_TO_F32, I32) X(0xb3, U_TO_F32, I32)                                 \
    X(0xb4, S_TO_F32, I64) X(0xb5, U_TO_F32, I64) X(0xb6, DEMOTE, F64)            \
    X(0xb7, S_TO_F64, I32) X(0xb8, U_TO_F64, I32)                                 \
    X(0xb9, S_TO_F64, I64) X(0xba, U_TO_F64, I64) X(0xbb, PROMOTE, F32)           \
    X(0xbc, BITCAST, F32)  X(0xbd, BITCAST, F64)                                  \
    X(0xbe, BITCAST, I32)  X(0xbf, BITCAST, I64)                                  \
    X(0xc0, SEXT8, I32)    X(0xc1, SEXT16, I32)                                   \
    X(0xc2, SEXT8, I64)    X(0xc3, SEXT16, I64)   X(0xc4, SEXT32, I64)

/* After WASM_PREFIX. */
#define WASM_SATURATING(X)                                                        \
    X(0, TO_S32_SAT, F32) X(1, TO_U32_SAT, F32)                                   \
    X(2, TO_S32_SAT, F64) X(3, TO_U32_SAT, F64)                                   \
    X(4, TO_S64_SAT, F32) X(5, TO_U64_SAT, F32)                                   \
    X(6, TO_S64_SAT, F64) X(7, TO_U64_SAT, F64)

/* clang-format on */

/* WASM_CASES(WASM_LOADS) is the `case` labels of all the loads. */
#define WASM_CASE(opcode, ...) case (opcode):
#define WASM_CASES(list) list(WASM_CASE)

/* Checks that the instructions up to the matching `end` are well formed, and no more. Decoding
 * comes before validation, so this is asked before an expression is called invalid. */
void wasm_skim_expression(wasm_reader in);

/* Rejects the opcode that the reader has just taken. */
_Noreturn void wasm_reject_opcode(wasm_reader in);

#endif
