/* The sequences that load a constant on SPARC. */
#include "format.h"

#include <keel/bits.h>

typedef struct sequence {
    uint32_t count;
    sparc_word words[KEEL_SPARC_MAX_LOAD];
} sequence;

static void append(sequence *s, sparc_word opcode, uint32_t rd, uint32_t operand)
{
    s->words[s->count++] = format3(opcode, rd, rd, operand);
}

/* Whether a sethi makes the high bits of the value, or of its complement. */
static bool is_word(int64_t value)
{
    return keel_fits_signed(value, 33);
}

KEEL_INLINE uint32_t load_word(int64_t value, uint32_t rd, sparc_word *words)
{
    const uint32_t low = (uint32_t)value & 0x3ff;
    if (keel_fits_signed(value, 13)) {
        words[0] = format3(OP_OR, rd, G0, simm13(value));
        return 1;
    }
    if (value < 0) {
        words[0] = sethi(rd, ~(uint32_t)value);
        words[1] = format3(OP_XOR, rd, rd, simm13((int64_t)low - 0x400));
        return 2;
    }
    words[0] = sethi(rd, (uint32_t)value);
    if (low)
        words[1] = format3(OP_OR, rd, rd, simm13(low));
    return low ? 2 : 1;
}

/* The quickest to load of the values with this low half. */
KEEL_INLINE int64_t any_with_low_half(uint32_t half)
{
    return keel_fits_signed((int32_t)half, 13) ? (int32_t)half : (int64_t)half;
}

static sequence of_word(int64_t value, uint32_t rd)
{
    sequence s;
    s.count = load_word(value, rd, s.words);
    return s;
}

/* What is left of a value with low zeros, in the form that is quickest to load. */
static int64_t shifted_down(int64_t value, uint32_t *count)
{
    *count = keel_lowest_bit((uint64_t)value);
    const uint64_t unsigned_rest = (uint64_t)value >> *count;
    if (keel_fits_signed(value >> *count, 13) || unsigned_rest >> 32)
        return value >> *count;
    const uint32_t room = (uint32_t)__builtin_clz((uint32_t)unsigned_rest);
    const uint32_t raised = room < *count ? room : *count;
    *count -= raised;
    return (int64_t)(unsigned_rest << raised);
}

/* Takes 13 bits at a time off the end, which are added back after a shift, until a word is left. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes three deep at most. */
static sequence in_steps(int64_t value, uint32_t rd)
{
    if (is_word(value))
        return of_word(value, rd);
    const int64_t low = (int64_t)((uint64_t)value << 51) >> 51;
    uint32_t count = 0;
    int64_t rest = shifted_down(value, &count);
    const bool adds = low && !is_word(rest);
    if (adds)
        rest = shifted_down((int64_t)((uint64_t)value - (uint64_t)low), &count);
    sequence s = in_steps(rest, rd);
    if (count)
        append(&s, OP_SLL | SHIFTS_64, rd, HAS_IMM | count);
    if (adds)
        append(&s, OP_ADD, rd, simm13(low));
    return s;
}

static sequence in_halves(uint64_t value, uint32_t rd, uint32_t spare)
{
    sequence s = of_word(any_with_low_half((uint32_t)(value >> 32)), rd);
    s.count += load_word((uint32_t)value, spare, s.words + s.count);
    append(&s, OP_SLL | SHIFTS_64, rd, HAS_IMM | 32);
    append(&s, OP_OR, rd, spare);
    return s;
}

/* A negative number, shifted right, is a mask or nearly one. */
static sequence from_ones(uint64_t value, uint32_t rd)
{
    const uint32_t zeros = (uint32_t)__builtin_clzll(value);
    sequence s = of_word((int64_t) ~(~value << zeros), rd);
    append(&s, OP_SRL | SHIFTS_64, rd, HAS_IMM | zeros);
    return s;
}

static sequence shorter(sequence a, sequence b)
{
    return b.count < a.count ? b : a;
}

static sequence of_wide(uint64_t value, uint32_t rd, uint32_t spare)
{
    sequence best = in_steps((int64_t)value, rd);
    if (is_word((int64_t) ~(~value << __builtin_clzll(value))))
        best = shorter(best, from_ones(value, rd));
    return spare ? shorter(best, in_halves(value, rd, spare)) : best;
}

uint32_t keel_sparc_load_imm(uint64_t value, uint32_t width, uint32_t rd, uint32_t spare,
                             uint32_t words[KEEL_SPARC_MAX_LOAD])
{
    if (width == 32)
        return load_word(any_with_low_half((uint32_t)value), rd, words);
    if (is_word((int64_t)value))
        return load_word((int64_t)value, rd, words);
    const sequence best = of_wide(value, rd, spare);
    memcpy(words, best.words, best.count * sizeof *words);
    return best.count;
}
