/* The interpreter's handlers for operations, tests and accesses. They are macros that expand inside
 * run() in interp.c, and use its variables, its trap() and its LANDING. */
#ifndef KEEL_IR_INTERP_HANDLERS_H
#define KEEL_IR_INTERP_HANDLERS_H

#include "ir/eval.h"
#include "ir/interp_format.h"
#include "ir/interp_guard.h"

enum {
    WORD_SIZE = sizeof(void *),
    SMALLEST_PAGE = 4096,
};

typedef uint8_t any_u8;
typedef uint16_t any_u16 __attribute__((aligned(1), may_alias));
typedef uint32_t any_u32 __attribute__((aligned(1), may_alias));
typedef uint64_t any_u64 __attribute__((aligned(1), may_alias));

/* Macros and not functions, since a guarded access must call nothing. */
#define PEEK(at, size)                         \
    ((size) == 1   ? *(volatile any_u8 *)(at)  \
     : (size) == 2 ? *(volatile any_u16 *)(at) \
     : (size) == 4 ? *(volatile any_u32 *)(at) \
                   : *(volatile any_u64 *)(at))
#define POKE(at, size, value)                                      \
    ((size) == 1   ? *(volatile any_u8 *)(at) = (uint8_t)(value)   \
     : (size) == 2 ? *(volatile any_u16 *)(at) = (uint16_t)(value) \
     : (size) == 4 ? *(volatile any_u32 *)(at) = (uint32_t)(value) \
                   : (*(volatile any_u64 *)(at) = (value)))

KEEL_INLINE uint64_t reverse_if(bool reversed, uint32_t size, uint64_t bits)
{
    return reversed ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

/* ---- The words of the instruction at `ip` ---- */

#define WORD(index) keel_interp_word(ip, index)
#define CELL(index) cells[WORD(index)]
#define CONSTANT(index) keel_read(ip + 4 * (index), 8, KEEL_LITTLE_ENDIAN)
#define TYPED_CELL(index) cells[WORD(KEEL_CALL_WORD_VALUES + (size_t)(index)) / 8]
#define HEADER(word) keel_interp_word(frame->function, KEEL_HEADER_##word)

/* NOLINTBEGIN(bugprone-macro-parentheses): these make statements, labels and designators. */
#define DISPATCH() goto *handlers[keel_read(ip, 2, KEEL_LITTLE_ENDIAN)]
#define NEXT(words)                \
    do {                           \
        ip += 4 * (size_t)(words); \
        DISPATCH();                \
    } while (0)
#define JUMP(index)                \
    do {                           \
        ip += 4 * (size_t)(index); \
        ip += (int32_t)WORD(0);    \
        DISPATCH();                \
    } while (0)

/* ---- Handlers, from the tables of keel/op.h ----
 *
 * FOR_<types>(X, H, name) expands X(H, name, type, the type whose handler serves it). Each handler
 * H is then made twice: as its code, and as its entry in the table. */

#if UINTPTR_MAX > UINT32_MAX
#define FOR_WORD_TYPE(X, H, name, type) X##_ALIAS(H, name, type, I64)
#else
#define FOR_WORD_TYPE(X, H, name, type) X##_ALIAS(H, name, type, I32)
#endif

#define FOR_I64(X, H, name) X(H, name, I64)
#define FOR_F32(X, H, name) X(H, name, F32)
#define FOR_F64(X, H, name) X(H, name, F64)
#define FOR_FLOAT(X, H, name) X(H, name, F32) X(H, name, F64)
#define FOR_INTEGER(X, H, name) X(H, name, I32) X(H, name, I64) FOR_WORD_TYPE(X, H, name, PTR)
#define FOR_WORD(X, H, name) FOR_INTEGER(X, H, name) FOR_WORD_TYPE(X, H, name, REF)
#define FOR_NUMBER(X, H, name) FOR_INTEGER(X, H, name) FOR_FLOAT(X, H, name)
#define FOR_ANY(X, H, name) FOR_WORD(X, H, name) FOR_FLOAT(X, H, name)

#define CODE(H, name, type) H##_CODE(name, type)
#define CODE_ALIAS(H, name, type, handler)
#define ENTRY(H, name, type) H##_ENTRIES(name, type, type)
#define ENTRY_ALIAS(H, name, type, handler) H##_ENTRIES(name, type, handler)
#define AT(verb, type, label) [KEEL_INTERP_OPCODE(verb, KEEL_##type)] = &&label,

/* Most float arithmetic makes no NaN, and then needs no bits in integer registers. The barrier has
 * the rest read their operands anew. */
#define TRY_AS_FLOATS(name, type, second, words)                                  \
    if (keel_type_is_float(KEEL_##type) &&                                        \
        (KEEL_OP_##name <= KEEL_OP_MUL || KEEL_OP_##name == KEEL_OP_FDIV)) {      \
        const uint64_t bits =                                                     \
            keel_eval_float_number(KEEL_OP_##name, KEEL_##type, CELL(2), second); \
        if (KEEL_LIKELY(!__builtin_isnan(keel_eval_real(KEEL_##type, bits)))) {   \
            CELL(1) = bits;                                                       \
            NEXT(words);                                                          \
        }                                                                         \
        __asm__ volatile("" ::: "memory");                                        \
    }

#define EVALUATE(label, name, type, second, words)                            \
    label : {                                                                 \
        TRY_AS_FLOATS(name, type, second, words)                              \
        uint64_t a = CELL(2);                                                 \
        uint64_t b = second;                                                  \
        keel_cause cause = keel_eval_trap(KEEL_OP_##name, KEEL_##type, a, b); \
        if (KEEL_UNLIKELY(cause != KEEL_TRAP_NONE))                           \
            return trap(activation, cause, ip);                               \
        CELL(1) = keel_eval(KEEL_OP_##name, KEEL_##type, WORD_SIZE, a, b);    \
        NEXT(words);                                                          \
    }

#define UNARY_CODE(name, type) EVALUATE(op_##name##_##type, name, type, 0, 3)
#define UNARY_ENTRIES(name, type, handler) \
    AT(KEEL_VERB_OP + KEEL_OP_##name, type, op_##name##_##handler)

#define BINARY_CODE(name, type)                          \
    EVALUATE(op_##name##_##type, name, type, CELL(3), 4) \
    EVALUATE(op_k_##name##_##type, name, type, CONSTANT(3), 5)
#define BINARY_ENTRIES(name, type, handler) \
    UNARY_ENTRIES(name, type, handler)      \
    AT(KEEL_VERB_OP_K + KEEL_OP_##name, type, op_k_##name##_##handler)

#define COMMUTATIVE_CODE BINARY_CODE
#define COMMUTATIVE_ENTRIES BINARY_ENTRIES

#define TEST(compare, branch, name, type, second, words)                 \
    compare:                                                             \
    CELL(1) = keel_eval_cond(KEEL_##name, KEEL_##type, CELL(2), second); \
    NEXT(words);                                                         \
    branch:                                                              \
    if (keel_eval_cond(KEEL_##name, KEEL_##type, CELL(2), second))       \
        JUMP(1);                                                         \
    NEXT(words);

#define COND_CODE(name, type)                                                     \
    TEST(compare_##name##_##type, branch_##name##_##type, name, type, CELL(3), 4) \
    TEST(compare_k_##name##_##type, branch_k_##name##_##type, name, type, CONSTANT(3), 5)
#define COND_ENTRIES(name, type, handler)                                     \
    AT(KEEL_VERB_COMPARE + KEEL_##name, type, compare_##name##_##handler)     \
    AT(KEEL_VERB_COMPARE_K + KEEL_##name, type, compare_k_##name##_##handler) \
    AT(KEEL_VERB_BRANCH + KEEL_##name, type, branch_##name##_##handler)       \
    AT(KEEL_VERB_BRANCH_K + KEEL_##name, type, branch_k_##name##_##handler)

#define ADDRESS() \
    ((uintptr_t)(CELL(2) + (CELL(3) << keel_interp_detail(ip))) + (uintptr_t)(int32_t)WORD(4))

/* The landing can read no variable, so the pc of a trap that may come is stored beforehand. */
#define PLAIN(access) access
#define GUARDED(access)                  \
    invocation->trap_pc = (uintptr_t)ip; \
    KEEL_GUARDED(access, LANDING)

#define LOAD(label, name, type, HOW, reversed)                                                    \
    label : {                                                                                     \
        const uint32_t size = keel_access_size(KEEL_OP_##name, KEEL_##type, sizeof(void *));      \
        uintptr_t at = ADDRESS();                                                                 \
        uint64_t raw;                                                                             \
        HOW(raw = PEEK(at, size));                                                                \
        CELL(1) = keel_eval_loaded(KEEL_OP_##name, KEEL_##type, reverse_if(reversed, size, raw)); \
        NEXT(5);                                                                                  \
    }

/* A host may split a store, so one that spans two pages first rewrites a byte of each. */
#define PLAIN_SPAN(at, size)
#define GUARDED_SPAN(at, size)                                                              \
    if (KEEL_UNLIKELY((at) % SMALLEST_PAGE > SMALLEST_PAGE - (size))) {                     \
        GUARDED(*(volatile any_u8 *)(at) |= 0; *(volatile any_u8 *)((at) + (size)-1) |= 0); \
    }

#define STORE(label, name, type, HOW, reversed)                                              \
    label : {                                                                                \
        const uint32_t size = keel_access_size(KEEL_OP_##name, KEEL_##type, sizeof(void *)); \
        uintptr_t at = ADDRESS();                                                            \
        uint64_t raw = reverse_if(reversed, size, CELL(1));                                  \
        HOW##_SPAN(at, size) HOW(POKE(at, size, raw));                                       \
        NEXT(5);                                                                             \
    }

#define ACCESS_CODE(ACCESS, name, type)                             \
    ACCESS(plain_##name##_##type, name, type, PLAIN, false)         \
    ACCESS(plain_reversed_##name##_##type, name, type, PLAIN, true) \
    ACCESS(guarded_##name##_##type, name, type, GUARDED, false)     \
    ACCESS(guarded_reversed_##name##_##type, name, type, GUARDED, true)

enum {
    MODE_SAME = KEEL_HOST_ORDER == KEEL_BIG_ENDIAN ? KEEL_MODE_BIG : KEEL_MODE_LITTLE,
    MODE_REVERSED = KEEL_MODE_LITTLE + KEEL_MODE_BIG - MODE_SAME,
};

#define ORDER_ENTRIES(name, type, mode, same, reversed)                         \
    AT(KEEL_ACCESS_VERB(KEEL_OP_##name, (mode) + KEEL_MODE_NATIVE), type, same) \
    AT(KEEL_ACCESS_VERB(KEEL_OP_##name, (mode) + MODE_SAME), type, same)        \
    AT(KEEL_ACCESS_VERB(KEEL_OP_##name, (mode) + MODE_REVERSED), type, reversed)

#define LOAD_CODE(name, type) ACCESS_CODE(LOAD, name, type)
#define STORE_CODE(name, type) ACCESS_CODE(STORE, name, type)
#define LOAD_ENTRIES(name, type, handler)                                                     \
    ORDER_ENTRIES(name, type, 0, plain_##name##_##handler, plain_reversed_##name##_##handler) \
    ORDER_ENTRIES(name, type, KEEL_MODE_GUARDED, guarded_##name##_##handler,                  \
                  guarded_reversed_##name##_##handler)
#define STORE_ENTRIES LOAD_ENTRIES

#define ATOMIC_CODE(type, word)                                                                 \
    atomic_load_##type : CELL(1) = __atomic_load_n((const word *)ADDRESS(), __ATOMIC_RELAXED);  \
    NEXT(5);                                                                                    \
    atomic_store_##type : __atomic_store_n((word *)ADDRESS(), (word)CELL(1), __ATOMIC_RELAXED); \
    NEXT(5);                                                                                    \
    compare_swap_##type:                                                                        \
    {                                                                                           \
        word found = (word)CELL(4);                                                             \
        __atomic_compare_exchange_n((word *)(uintptr_t)CELL(2), &found, (word)CELL(3), false,   \
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                        \
        CELL(1) = found;                                                                        \
        NEXT(5);                                                                                \
    }
#define ATOMIC_ENTRIES(type)                              \
    AT(KEEL_VERB_ATOMIC_LOAD, type, atomic_load_##type)   \
    AT(KEEL_VERB_ATOMIC_STORE, type, atomic_store_##type) \
    AT(KEEL_VERB_COMPARE_SWAP, type, compare_swap_##type)

#define OP_CODE(name, text, shape, types, result) FOR_##types(CODE, shape, name)
#define OP_ENTRIES(name, text, shape, types, result) FOR_##types(ENTRY, shape, name)
#define TEST_CODE(name, text, types) FOR_##types(CODE, COND, name)
#define TEST_ENTRIES(name, text, types) FOR_##types(ENTRY, COND, name)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
