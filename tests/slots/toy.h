/* A machine with delay slots and little else, with a back end and a simulator. */
#ifndef KEEL_TESTS_TOY_H
#define KEEL_TESTS_TOY_H

#include "emit/buffer.h"

enum {
    TOY_REGS = 9,
    TOY_SCRATCH = TOY_REGS - 1,
    TOY_CELLS = 4,
    TOY_NOP = 0,
    TOY_RELOC_PAIR = 0, /* a relocation of two words */
    TOY_MOST_WORDS = 1024,
};

typedef enum toy_op {
    TOY_ADD = 1,       /* rd = ra + imm */
    TOY_MIX,           /* rd = 3 * ra + register imm */
    TOY_LOAD,          /* rd = cell imm */
    TOY_STORE,         /* cell imm = ra */
    TOY_BRANCH,        /* if ra > 0, go imm words on */
    TOY_BRANCH_LIKELY, /* the same, but its slot runs only then */
    TOY_HALT,
} toy_op;

KEEL_INLINE uint32_t toy_word(toy_op op, uint32_t rd, uint32_t ra, int32_t imm)
{
    return op << 24 | rd << 20 | ra << 16 | (uint16_t)imm;
}

/* One function, from its first instruction to its final words. */
typedef struct toy {
    keel_buffer buffer;
    keel_error error;
    bool fills;
    uint32_t size; /* in words, once it is finished */
    uint8_t code[4 * TOY_MOST_WORDS + 2 * KEEL_LAYOUT_SLACK];
} toy;

/* With `fills` false, every slot is a nop. */
void toy_open(toy *t, bool fills);
void toy_close(toy *t);

void toy_emit(toy *t, uint32_t word);
void toy_branch(toy *t, uint32_t ra, keel_label label);

/* Adds a halt, and resolves the labels. */
void toy_finish(toy *t);
uint32_t toy_word_at(const toy *t, uint32_t index);

/* A hash of the state at the halt, and at each instruction that has a note of a trap. */
uint64_t toy_run(const toy *t);

#endif
