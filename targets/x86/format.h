/* The fields of an x86 instruction, and the tables that both widths share. An instruction of i386
 * is one of x86-64 that needs no REX. */
#ifndef KEEL_X86_FORMAT_H
#define KEEL_X86_FORMAT_H

#include "machine.h"

#include <keel/port_parts.h>

/* i386 has the first eight of each class, and its eax is RAX here. */
/* clang-format off */
enum {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM14 = XMM0 + 14, XMM15,
    ST0, /* the top of the x87's stack */
};

/* Flipping the low bit negates a condition code. */
typedef enum x86_cc {
    CC_O, CC_NO, CC_B, CC_AE, CC_E, CC_NE, CC_BE, CC_A,
    CC_P = 10, CC_NP, CC_L, CC_GE, CC_LE, CC_G,
} x86_cc;
/* clang-format on */

/* All of an instruction that comes before ModRM: an opcode byte, and these. */
typedef uint32_t x86_code;
enum {
    MAP_0F = 1 << 8,
    MAP_0F38 = 2 << 8,
    MAP_0F3A = 3 << 8,
    REX_W = 1 << 10, /* where it is in an index of keel_x86_pairs */
    PREFIX_66 = 1 << 11,
    PREFIX_F3 = 2 << 11,
    PREFIX_F2 = 3 << 11,
    BYTE_REG = 1 << 13, /* ModRM's reg is a byte, and spl, bpl, sil and dil need a REX */
    BYTE_RM = 1 << 14,
    DIGIT_SHIFT = 16, /* the manual's /digit, or an immediate: three bits that a rule carries */
};

#define DIGIT(digit) ((x86_code)(digit) << DIGIT_SHIFT)

enum {
    OP_PUSH = 0x50,
    OP_POP = 0x58,
    OP_MOVSXD = 0x63,
    OP_IMUL_IMM = 0x69,
    OP_JCC_SHORT = 0x70,
    OP_ALU_IMM = 0x81,
    OP_ALU_IMM8 = 0x83,
    OP_TEST = 0x85,
    OP_STORE = 0x89,
    OP_MOV = 0x8b,
    OP_LEA = 0x8d,
    OP_MOV_IMM = 0xb8,
    OP_RET = 0xc3,
    OP_RET_POPPING = 0xc2,
    OP_STORE_IMM = 0xc7,
    OP_CALL = 0xe8,
    OP_JMP = 0xe9,
    OP_JMP_SHORT = 0xeb,
    OP_UNARY = 0xf7,
    OP_INDIRECT = 0xff,
    OP_UD2 = MAP_0F | 0x0b,
    OP_IMUL = MAP_0F | 0xaf,
    OP_MOVZX8 = MAP_0F | 0xb6,
    OP_MOVS = MAP_0F | 0x10,
    OP_MOVS_STORE = MAP_0F | 0x11,
    OP_MOVAPS = MAP_0F | 0x28,
    OP_MOVD_FROM_XMM = PREFIX_66 | MAP_0F | 0x7e,
};

/* The /digit of an ALU operation with an immediate, and bits 3 to 5 of its other opcodes. */
typedef enum x86_alu {
    ALU_ADD = 0,
    ALU_OR = 1,
    ALU_ADC = 2,
    ALU_SBB = 3,
    ALU_AND = 4,
    ALU_SUB = 5,
    ALU_XOR = 6,
    ALU_CMP = 7,
} x86_alu;

typedef enum x86_fixup {
    FIXUP_BRANCH, /* `detail` is the short form's opcode, here and for a jump */
    FIXUP_JUMP,
    FIXUP_REL32,  /* four bytes that end an instruction */
    FIXUP_ENTRY,  /* entry `detail` of a jump table: the distance from the table's start */
    FIXUP_POPPED, /* a pop, and a lea or a load whose offset counts from the pop */
    FIXUP_KINDS
} x86_fixup;

/* The bytes that depend on the registers are looked up, at a third of the cost of working them out.
 * tables.c makes the tables. */

/* For an instruction on two registers. REX is 0100 W R X B, and ModRM is mod reg rm. */
typedef struct x86_pair {
    uint8_t rex;
    uint8_t rex_size; /* 0 if it says nothing */
    uint8_t modrm;
    uint8_t size;   /* of `whole` */
    uint32_t whole; /* all of an instruction with a one-byte opcode, which is left 0 */
} x86_pair;

/* For a memory operand, by its index and its base. SIB is scale index base. */
typedef struct x86_operand {
    uint16_t modrm_sib; /* with mod, reg and scale 0 */
    uint8_t size;       /* of those: 1 if there is no SIB */
    uint8_t rex_xb;
    int32_t needs_offset; /* 1 if even 0 must be written out */
} x86_operand;

extern const x86_pair keel_x86_pairs[2 * 32 * 32] __attribute__((visibility("hidden")));
/* A whole mov or movaps, with its size in the top byte: 0 if the registers are the same. */
extern const uint64_t keel_x86_moves[2 * 32 * 32] __attribute__((visibility("hidden")));
extern const x86_operand keel_x86_operands[32 * 16] __attribute__((visibility("hidden")));

/* resolve.c */
extern const keel_fixup_kind keel_x86_fixup_kinds[];
void keel_x86_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short);
void keel_x86_fill_with_nops(uint8_t *at, uint32_t size);

#endif
