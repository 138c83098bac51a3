/* The state of a simulated i860. */
#ifndef KEEL_I860_CPU_H
#define KEEL_I860_CPU_H

#include "encode.h"

#include <keel/sim_engine.h>

enum {
    FSR_ROUNDING_SHIFT = 2,
    FSR_ROUNDING = 3 << FSR_ROUNDING_SHIFT,
};

/* All of it is words, so a register's id is its index. */
typedef struct i860_cpu {
    uint32_t r[32];
    _Alignas(8) uint32_t f[32]; /* each pair is a double as the host has it: see FLOAT_REG */
    uint32_t pc;
    uint32_t cc, lcc, sc; /* of psr */
    uint32_t of;          /* of epsr */
    uint32_t fsr;

    uint32_t is_in_slot; /* then control goes on at `next` */
    uint32_t next;
} i860_cpu;

#define FLOAT_INDEX(number) ((number) ^ (KEEL_HOST_ORDER == KEEL_BIG_ENDIAN))
#define FLOAT_REG(cpu, number) ((cpu)->f[FLOAT_INDEX(number)])

/* What is kept of a product by fmlow, and of an exact double by frcp and frsqr: 8 bits of fraction.
 * The chip's table is not published, so a guess has only its accuracy. */
#define FMLOW_MASK (KEEL_BIT(53) - 1)
#define GUESS_MASK (UINT64_MAX << 44)

/* Whether a word of the floating-point unit names a double by an odd register. */
KEEL_INLINE bool has_odd_pair(i860_word word)
{
    return (word & DOUBLE_SOURCES && (src1_of(word) | src2_of(word)) % 2) ||
           (word & DOUBLE_RESULT && dest_of(word) % 2 && !(word & PIPELINED));
}

/* Executes a word whose major opcode is FLOAT. False if it is not modelled. */
bool keel_i860_execute_float(i860_cpu *cpu, i860_word word);

/* As keel_engine's `run`. With traces, it stops as at its limit after any branch that is taken. */
void keel_i860_interpret(keel_sim_core *core, uint64_t limit, bool has_traces, keel_stop *stop);

#endif
