/* A case that is a few assembled instructions, and is called with no stub, so that it needs no hook
 * but those that it names. */
#ifndef KEEL_KIT_PROBE_H
#define KEEL_KIT_PROBE_H

#include "trial.h"

#include <keel/asm_vm.h>

/* That of the function that is called. */
#define PROBE_SIGNATURE "(ptr, ptr) -> ptr"

enum {
    PROBE_MEMORY_SIZE = 4096
};

typedef struct probe {
    trial *t;
    keel_asm *a;
    keel_buffer *b;    /* the assembler's */
    keel_symbol entry; /* the function that is called */
    keel_reg x, y;     /* integer registers that a C function may change */
    keel_code *code;
    keel_addr memory; /* zeros, for the code to use */
    uint8_t *bytes;   /* the host's view of them */
    uint32_t word_size;
} probe;

/* Ends the probe before, and begins a case, with the function `entry` open. */
probe *probe_begin(trial *t, const char *suspect, const char *format, ...) KEEL_PRINTF(3, 4);

/* Starts again, with other features, or another target for the same machine. */
void probe_retarget(probe *p, const keel_target *target, keel_features features);

/* Completes the code, and gives it an address. False if the case has failed. */
bool probe_place(probe *p);

/* Calls `entry`, once it is placed. */
uint64_t probe_call(const probe *p, uint64_t first, uint64_t second);

/* Places the code if need be, calls it, and requires the low word of `expected`. */
bool probe_expect(probe *p, uint64_t first, uint64_t second, uint64_t expected);

/* The value of `size` bytes of the memory, in the target's order. */
uint64_t probe_read(const probe *p, uint32_t offset, uint32_t size);

/* The type that fills a register, as far as the assembler can tell; KEEL_VOID for a parallel one.
 */
keel_type probe_type_of(const trial *t, keel_reg reg);

/* The allocatable registers that have such a type. The floats count only if `with_floats`. */
keel_regs probe_registers(const trial *t, bool with_floats);

bool probe_has_floats(const trial *t);

/* Bits of the type that differ for each `n`, and are no NaN. */
uint64_t probe_pattern(const trial *t, keel_type type, uint32_t n);

#endif
