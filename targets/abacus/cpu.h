/* The state of a simulated Abacus, and what the engine's files ask of one another. */
#ifndef KEEL_ABACUS_CPU_H
#define KEEL_ABACUS_CPU_H

#include "encode.h"

#include <keel/sim_engine.h>

enum {
    WORD_BITS = 16, /* the elements that make one word */
    WORDS = 64,
    BANK_SIZE = 16, /* of the float registers, and of the array's */
};

/* One bit in each of the 1,024 elements. Bit n of slice k is element k of word n. */
typedef struct abacus_plane {
    uint64_t slices[WORD_BITS];
} abacus_plane;

typedef struct abacus_cpu {
    uint32_t r[32];
    uint64_t f[BANK_SIZE]; /* a single is in the low half */
    abacus_plane p[BANK_SIZE];
    uint32_t pc;
    uint32_t pmar;
    uint32_t pmar_mem;
    uint32_t pmar_end; /* the first address past the PMAR stack, or 0 if it has no end */
    bool is_on_stack;  /* the PMAR is at the stack's top, and not pointed at some other plane */
} abacus_cpu;

KEEL_INLINE uint32_t second_operand(const abacus_cpu *cpu, const abacus_insn *insn)
{
    return insn->has_imm ? insn->imm : cpu->r[insn->b];
}

/* These three execute the instructions that cannot stop a run. */
void keel_abacus_compute(abacus_cpu *cpu, const abacus_insn *insn);
void keel_abacus_compute_float(abacus_cpu *cpu, const abacus_insn *insn);
void keel_abacus_broadcast(abacus_cpu *cpu, const abacus_insn *insn);

/* In memory a plane is its 64 words in order, each little-endian. */
abacus_plane keel_abacus_read_plane(const uint8_t *bytes);
void keel_abacus_write_plane(uint8_t *bytes, const abacus_plane *from);

/* As the member of keel_engine. */
void keel_abacus_write_switch(const keel_engine *engine, keel_addr address, keel_switch_code *code);

#endif
