/* Exact distances in code, made up with the port's no-ops. */
#ifndef KEEL_TESTS_ASM_PADDING_H
#define KEEL_TESTS_ASM_PADDING_H

#include "support.h"

keel_buffer *buffer(void);

/* The bytes of the open function, before any branch has shrunk. */
int32_t here(void);

/* `bytes` is a multiple of instruction_unit(). Islands that fall due come on top of it. */
void pad(uint32_t bytes);

/* The same where control passes. An emulator takes long over a long run of no-ops, so a branch goes
 * round that. It is a conditional one, which gives an island no dead end to take. */
void pad_the_path(uint32_t bytes);

/* The size that every instruction is a multiple of. It needs an empty assembler. */
uint32_t instruction_unit(void);

/* The kind of the open function's latest fixup, or NULL. */
const keel_fixup_kind *latest_fixup_kind(void);

#endif
