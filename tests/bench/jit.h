/* Keel's and the peer's ways to turn a stream into a function, behind one interface. */
#ifndef BENCH_JIT_H
#define BENCH_JIT_H

#include "stream.h"

#include <keel/code.h>
#include <keel/compiler.h>

KEEL_BEGIN_DECLS

/* What an assembler makes. The stream's registers are the arguments, and it returns the first. */
typedef uint64_t assembled_function(uint64_t r0, uint64_t r1, uint64_t r2, uint64_t r3, uint64_t r4,
                                    uint64_t *memory);

enum {
    ASSEMBLED_REGISTERS = 5
};

/* What a compiler makes. It loads the stream's registers from the first words of memory, and
 * returns their sum, so that all are live throughout. */
typedef uint64_t compiled_function(uint64_t *memory);

/* It holds one function at a time, and keeps its buffers from one to the next. */
typedef struct jit jit;
struct jit {
    const char *name;
    keel_c_function *(*compile)(jit *self, const stream *s);
    void (*release)(jit *self); /* the function */
    void (*close)(jit *self);
};

/* These take moves, adds, ands, shifts, loads, stores and branches. */
jit *open_keel_assembler(void);
jit *open_asmjit_assembler(void);

/* These take all but branches. */
jit *open_keel_compiler(keel_tier tier);
jit *open_asmjit_compiler(void);
jit *open_gcc(void);

KEEL_END_DECLS

#endif
