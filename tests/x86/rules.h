/* The text that each rule of the port should disassemble to. rules.c has the table. */
#ifndef KEEL_TESTS_X86_RULES_H
#define KEEL_TESTS_X86_RULES_H

#include "x86/width.h"

typedef enum form {
    REGS,      /* d = a op b, or d = op a */
    IMM,       /* d = a op imm */
    MEM,       /* d = a op [at] */
    ACCESS,    /* d is loaded from, or stored to, [at] */
    STORE_IMM, /* [at] = imm */
    TEST,      /* the flags for a cond b, or for a cond imm when there is no b */
    HOOK,      /* the port's hook of that name */
} form;

/* What is true of an operation and its operands. The lowest bits are the x86_features. */
typedef enum fact {
    I386 = 1 << 7,
    I32 = 1 << 8, /* the type */
    I64 = 1 << 9,
    FLOAT = 1 << 10,
    D_IS_A = 1 << 11,
    D_IS_B = 1 << 12,
    D_IS_THEN = 1 << 13,
    D_IS_RCX = 1 << 14,
    D_IN_ADDRESS = 1 << 15,    /* and it is not a */
    A_IS_PLAIN_BASE = 1 << 16, /* neither rbp nor r13 */
    B_IS_PLAIN_BASE = 1 << 17,
    B_IS_RCX = 1 << 18,
    B_IS_RAX_OR_RDX = 1 << 19,
    NO_B = 1 << 20,
    IMM_ZERO = 1 << 21,
    IMM_BYTE = 1 << 22, /* 0 to 0xff */
    IMM_FF = 1 << 23,
    IMM_FFFF = 1 << 24,
    IMM_FFFFFFFF = 1 << 25,
    IMM_WIDE = 1 << 26, /* no signed 32-bit number */
    NEGATED_IMM_WIDE = 1 << 27,
    IMM_3_5_OR_9 = 1 << 28,
    FLOAT_VALUE = 1 << 29, /* of a select */
    B_IS_RAX = 1 << 30,
    A_HAS_NO_BYTE = 1ULL << 31, /* i386's ebp, esi and edi */
    D_HAS_NO_BYTE = 1ULL << 32,
    D_IS_ST0 = 1ULL << 33,
    IMM_LOW_ZERO = 1ULL << 34, /* the halves of a float's bits */
    IMM_HIGH_ZERO = 1ULL << 35,
} fact;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are in reading order. */
typedef struct rule_text {
    form form;
    const char *names; /* "shl ushr=shr": operations or conditions, and their {op} if it differs */
    uint64_t when;     /* facts that must all hold */
    const char *text;
} rule_text;

/* The first row that fits is the one. The last has no names. */
extern const rule_text rule_texts[];

#endif
