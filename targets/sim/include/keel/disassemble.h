/* Machine code as text: by the port's own disassembler, or by Capstone if the build has it.
 * Capstone is loaded when it is first needed. */
#ifndef KEEL_DISASSEMBLE_H
#define KEEL_DISASSEMBLE_H

#include <keel/op.h>

KEEL_BEGIN_DECLS

/* The caller's. One thread uses it at a time, and separate ones are independent. */
typedef struct keel_disassembler {
    uint32_t (*own)(const uint8_t *bytes, size_t size, keel_addr address, char *text, size_t room);
    size_t capstone;
} keel_disassembler;

typedef struct keel_instruction {
    uint32_t size; /* 0 if the bytes are not understood */
    char text[200];
} keel_instruction;

/* False if there is none for the target, or Capstone cannot be loaded: the result then understands
 * nothing. Close it either way. */
KEEL_API bool keel_disassembler_open(keel_disassembler *d, const keel_target *target);
KEEL_API void keel_disassembler_close(keel_disassembler *d);

/* The first instruction of `size` bytes that run at `address`. Any bytes will do. */
KEEL_API keel_instruction keel_disassemble(const keel_disassembler *d, const uint8_t *bytes,
                                           size_t size, keel_addr address);

KEEL_END_DECLS

#endif
