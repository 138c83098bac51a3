/* What the programs share: their one argument, their input, random numbers and a checksum. Each
 * prints the same on every machine, so nothing here depends on the word size or the C library. */
#ifndef PROGRAMS_DRIVER_H
#define PROGRAMS_DRIVER_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", what);
    exit(EXIT_FAILURE);
}

/* Zeroed, and never NULL. */
static inline void *allocate(size_t size)
{
    void *block = calloc(size, 1);
    require(block != NULL, "allocate memory");
    return block;
}

/* How much work to do: 1 suits a test, and no argument gives the size for a benchmark. */
static inline int work_size(int argc, char **argv, int for_benchmark)
{
    if (argc < 2)
        return for_benchmark;
    char *end = NULL;
    const long size = strtol(argv[1], &end, 10);
    require(*end == '\0' && size >= 1 && size <= 10000, "read a work size from 1 to 10000");
    return (int)size;
}

typedef struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} buffer;

/* Returns room for `extra` bytes past the end. */
static inline uint8_t *buffer_reserve(buffer *b, size_t extra)
{
    if (b->size + extra > b->capacity) {
        b->capacity = 2 * (b->size + extra);
        uint8_t *grown = realloc(b->bytes, b->capacity);
        require(grown != NULL, "grow a buffer");
        b->bytes = grown;
    }
    return b->bytes + b->size;
}

/* All of standard input, with a zero byte after it. */
static inline buffer read_input(void)
{
    const size_t chunk = 65536;
    buffer input = {0};
    size_t got = 0;
    do {
        got = fread(buffer_reserve(&input, chunk), 1, chunk, stdin);
        input.size += got;
    } while (got > 0);
    require(input.size > 0, "read standard input");
    input.bytes[input.size] = 0;
    return input;
}

/* Marsaglia's xorshift. The state is never zero. */
static inline uint32_t next_random(uint32_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return *state;
}

/* Continues `sum` over more bytes, in the manner of FNV-1a. */
static inline uint32_t checksum(uint32_t sum, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ bytes[i]) * 16777619U + 1;
    return sum;
}

#endif
