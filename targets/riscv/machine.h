/* RV64GC, its optional extensions and its relocations. */
#ifndef KEEL_RISCV64_MACHINE_H
#define KEEL_RISCV64_MACHINE_H

#include <keel/fields.h>
#include <keel/machine.h>

#define ORDER KEEL_LITTLE_ENDIAN

enum {
    WORD = 8,
    STACK_ALIGNMENT = 16,
    FIRST_FLOAT = 32,
    BRANCH_REACH = (1 << 20) - 16, /* a jal's, which may come second */
};

enum {
    ZBA = 1 << 0,
    ZBB = 1 << 1,
};

/* A kind's number is saved in images, so new ones go at the end. */
enum {
    RELOC_CALL, /* a jal */
    RELOC_FAR,  /* an auipc, and an I-type instruction that adds the rest */
    RELOC_COUNT
};

extern const keel_machine keel_machine_riscv64;

#endif
