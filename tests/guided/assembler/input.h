/* The fuzzer's bytes, and the two things that are made of them. */
#ifndef TESTS_GUIDED_ASSEMBLER_INPUT_H
#define TESTS_GUIDED_ASSEMBLER_INPUT_H

#include "guided/insist.h"

#include <keel/asm_vm.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct input {
    const uint8_t *next;
    const uint8_t *end;
} input;

/* 0 past the end. */
static inline uint8_t next_byte(input *in)
{
    return in->next < in->end ? *in->next++ : 0;
}

/* A few bits, anywhere in the word, and perhaps just below that: the edges of every encoding. */
static inline int64_t next_number(input *in)
{
    const uint8_t form = next_byte(in);
    uint64_t bits = (uint64_t)(int8_t)next_byte(in);
    for (uint32_t i = 0; form & 0x80 && i < 3; i++)
        bits = bits << 8 | next_byte(in);
    return (int64_t)((bits << form % 64) - (form >> 6 & 1));
}

/* Makes any calls with any arguments, most of them sound. */
void make_calls(keel_asm *a, input in);

/* Assembles and runs a sound function, and compares it with the interpreter. */
void check_meaning(input in);

#endif
