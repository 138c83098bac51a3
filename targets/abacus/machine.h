/* The Abacus machine, its one feature and its relocations. */
#ifndef KEEL_ABACUS_MACHINE_H
#define KEEL_ABACUS_MACHINE_H

#include <keel/machine.h>

enum {
    ABACUS_PMAR_ARITHMETIC = 1 << 0 /* without it, the chip is the Abacus-1 */
};

/* Each is the immediate of an instruction. */
typedef enum abacus_reloc {
    ABACUS_RELOC_DISTANCE,
    ABACUS_RELOC_WORD,
    ABACUS_RELOC_COUNT
} abacus_reloc;

extern const keel_machine keel_machine_abacus;

#endif
