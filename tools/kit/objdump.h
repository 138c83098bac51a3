/* Disassembling with the target's binutils. */
#ifndef KEEL_KIT_OBJDUMP_H
#define KEEL_KIT_OBJDUMP_H

#include <keel/disassemble.h>

/* Makes `d` understand these bytes, at this offset, until the next call. `prefix` is that of the
 * programs' names, such as "riscv64-linux-gnu-". False if it is NULL, or they cannot be run. */
bool objdump_open(keel_disassembler *d, const char *prefix, const uint8_t *bytes, uint32_t size,
                  uint32_t offset);

#endif
