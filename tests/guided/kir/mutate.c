/* Changes a text by whole words and lines, which get past the lexer and so reach the builder. */
#include "fuzz/random.h"
#include "guided/fuzzer.h"

#include <keel/op.h>

#include <ctype.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

enum {
    LONGEST_COPY = 200,
    TRIES = 30, /* at finding a word of the same kind */
};

typedef struct stretch {
    uint32_t start;
    uint32_t length;
} stretch;

static bool is_in_line(uint8_t c)
{
    return c != '\n';
}

static bool is_in_word(uint8_t c)
{
    return !strchr(" ,:()[]\n", c);
}

static stretch pick(rng *r, const uint8_t *data, size_t size, bool (*belongs)(uint8_t c))
{
    uint32_t start = below(r, (uint32_t)size);
    uint32_t end = start;
    while (start > 0 && belongs(data[start - 1]))
        start--;
    while (end < size && belongs(data[end]))
        end++;
    return (stretch){start, end - start};
}

static size_t replace(uint8_t *data, size_t size, size_t capacity, stretch old, const void *bytes,
                      size_t length)
{
    uint8_t copy[LONGEST_COPY];
    if (length > sizeof copy || size - old.length + length > capacity)
        return size;
    memcpy(copy, bytes, length);
    memmove(data + old.start + length, data + old.start + old.length,
            size - old.start - old.length);
    memcpy(data + old.start, copy, length);
    return size - old.length + length;
}

/* Drops a line, or copies one to another place. */
static size_t change_line(rng *r, uint8_t *data, size_t size, size_t capacity)
{
    stretch line = pick(r, data, size, is_in_line);
    line.length += line.start + line.length < size;
    if (one_in(r, 2))
        return replace(data, size, capacity, line, "", 0);
    const stretch place = {pick(r, data, size, is_in_line).start, 0};
    return replace(data, size, capacity, place, data + line.start, line.length);
}

static const char *some_word(rng *r, uint8_t like)
{
    static const char *const constants[] = {"0",     "1",          "-1",         "31",
                                            "64",    "4095",       "-32769",     "0x7fffffff",
                                            "65536", "0x80000000", "0x100000000"};
    static const char *const types[] = {"i32", "i64", "f32", "f64", "ptr", "ref", "par", "u8"};
    if (isdigit(like) || like == '-')
        return ONE_OF(r, constants);
    if (one_in(r, 3))
        return ONE_OF(r, types);
    return one_in(r, 3) ? keel_conds[below(r, KEEL_COND_END)].name
                        : keel_ops[below(r, KEEL_OP_FIRST_RAW)].name;
}

static size_t change_word(rng *r, uint8_t *data, size_t size, size_t capacity)
{
    const stretch old = pick(r, data, size, is_in_word);
    if (old.length == 0)
        return size;
    const bool has_sigil = strchr("%$&@", data[old.start]);
    if (one_in(r, has_sigil ? 6 : 2)) {
        const char *word = some_word(r, has_sigil ? '0' : data[old.start]);
        return replace(data, size, capacity, old, word, strlen(word));
    }
    stretch other = old;
    for (uint32_t i = 0; i < TRIES; i++) {
        other = pick(r, data, size, is_in_word);
        if (other.length > 0 && data[other.start] == data[old.start])
            break;
    }
    return replace(data, size, capacity, old, data + other.start, other.length);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    rng r = {seed};
    if (size == 0 || one_in(&r, 4))
        return LLVMFuzzerMutate(data, size, capacity);
    return one_in(&r, 3) ? change_line(&r, data, size, capacity)
                         : change_word(&r, data, size, capacity);
}
