/* The machines x86-64 and i386: their optional features and their relocations. */
#ifndef KEEL_X86_MACHINE_H
#define KEEL_X86_MACHINE_H

#include <keel/machine.h>

typedef enum x86_feature {
    X86_SSE41 = 1 << 0,
    X86_POPCNT = 1 << 1,
    X86_LZCNT = 1 << 2,
    X86_BMI1 = 1 << 3,
    X86_BMI2 = 1 << 4,
    X86_AVX = 1 << 5,
} x86_feature;

typedef enum x86_reloc {
    X86_RELOC_REL32, /* four bytes that end an instruction, and count from its end */
    X86_RELOC_MOV,   /* a whole mov whose immediate is as wide as a word */
    /* The rest are i386's, which has no address that counts from the pc. */
    X86_RELOC_ABS32,
    X86_RELOC_POPPED32, /* the offset in `pop reg; lea reg, [reg + offset]`, from the pop */
} x86_reloc;

enum {
    X86_POP_TO_OFFSET = 3 /* the bytes of that sequence before its offset */
};

extern const keel_machine keel_machine_x86_64;
extern const keel_machine keel_machine_i386;

#endif
