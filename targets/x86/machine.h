/* The x86-64 machine: its optional features and its relocations. */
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
    X86_RELOC_COUNT
} x86_reloc;

extern const keel_machine keel_machine_x86_64;

#endif
