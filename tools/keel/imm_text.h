/* The instructions that load a constant into each ISA's first register, as an assembler reads them.
 * They are spelled here because a build may have no Capstone. */
#ifndef KEEL_TOOL_IMM_TEXT_H
#define KEEL_TOOL_IMM_TEXT_H

#include <keel/base.h>

typedef struct load {
    uint64_t value; /* with no bits beyond `width` */
    uint32_t width;
    bool has_movw;
} load;

/* Each prints the number of instructions, a tab, and the instructions. */
void print_x86_load(load l);
void print_arm_load(load l);
void print_aarch64_load(load l);
void print_mips_load(load l);
void print_sparc_load(load l);

#endif
