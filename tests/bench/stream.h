/* Random streams of operations on 64-bit registers, which Keel and its peer both compile, and what
 * they mean in plain C. */
#ifndef BENCH_STREAM_H
#define BENCH_STREAM_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

enum {
    STREAM_MAX_REGISTERS = 20,
    /* Loads read the first words of memory. Each store has a later word to itself, so that a wrong
     * value shows even if the register is soon overwritten. */
    STREAM_INPUT_WORDS = STREAM_MAX_REGISTERS,
    STREAM_MEMORY_WORDS = 4096
};

typedef enum __attribute__((packed)) step_kind {
    STEP_MOVE, /* d = b */
    STEP_ADD,  /* d = a + b, and so on */
    STEP_SUB,
    STEP_MUL,
    STEP_AND,
    STEP_OR,
    STEP_XOR,
    STEP_ADD_IMM, /* d = a + imm, and so on */
    STEP_SHL_IMM,
    STEP_SHR_IMM,
    STEP_LOAD,   /* d = the word at byte imm of memory */
    STEP_STORE,  /* the word at byte imm of memory = b */
    STEP_BRANCH, /* if a < b, signed, go to the next STEP_LABEL */
    /* The rest give the stream its structure, and do not count as operations. */
    STEP_LABEL,
    STEP_LOOP, /* run the steps up to the next STEP_END_LOOP imm times */
    STEP_END_LOOP,
} step_kind;

/* Register b is neither a nor d. */
typedef struct step {
    step_kind kind;
    uint8_t d, a, b;
    int32_t imm;
} step;

typedef struct stream {
    step *steps;
    uint32_t step_count;
    uint32_t register_count;
} stream;

typedef struct stream_recipe {
    const step_kind *kinds; /* drawn with equal odds */
    uint32_t kind_count;
    uint32_t register_count;
    uint32_t part_count;
    uint32_t part_operations;
    bool periodic; /* every part is the same as the first */
    int32_t trips; /* if not 0, each part is a loop */
} stream_recipe;

static inline uint32_t stream_operations(const stream_recipe *recipe)
{
    return recipe->part_count * recipe->part_operations;
}

stream stream_generate(const stream_recipe *recipe, uint64_t *random);
void stream_free(stream *s);

typedef struct stream_state {
    uint64_t registers[STREAM_MAX_REGISTERS];
    uint64_t memory[STREAM_MEMORY_WORDS];
} stream_state;

/* Random inputs, and the same values in the registers. */
void stream_start(stream_state *state, uint64_t *random);
void stream_evaluate(const stream *s, stream_state *state);

KEEL_END_DECLS

#endif
