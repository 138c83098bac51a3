/* Turns machine code into text with Capstone, where the build has it and it knows the target. */
#ifndef KEEL_TOOL_DISASSEMBLER_H
#define KEEL_TOOL_DISASSEMBLER_H

#include <keel/inspect.h>

typedef struct disassembler {
    size_t handle; /* 0 if there is none */
} disassembler;

typedef struct instruction {
    uint32_t size; /* 0 if the bytes are not understood */
    char text[200];
} instruction;

disassembler disassembler_open(const keel_target_info *target);
void disassembler_close(disassembler *d);

/* The first instruction of `size` bytes that are at `offset` in their object. */
instruction disassemble(const disassembler *d, const uint8_t *bytes, size_t size, uint32_t offset);

#endif
