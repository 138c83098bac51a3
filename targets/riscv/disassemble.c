/* Spells the instructions of opcodes.h as GNU as reads them, with no aliases. */
#include "encode.h"

#include <keel/spelling.h>

#include <inttypes.h>
#include <stdio.h>

keel_decoder keel_riscv_disassemble;

/* clang-format off */
static const char names[][5] = {
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
    "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
    "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2", "fa3",
    "fa4", "fa5", "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11",
    "ft8", "ft9", "ft10", "ft11",
};

/* The fields that choose one of some words. */
static const struct {
    char letter;
    uint8_t lowest, size;
    const char (*words)[5];
} choices[] = {
    {'d', 7, 5, names},       {'s', 15, 5, names},       {'t', 20, 5, names},
    {'D', 7, 5, names + FT0}, {'S', 15, 5, names + FT0}, {'T', 20, 5, names + FT0},
    {'w', 3, 1, (const char[][5]){"", "w"}},
    {'f', 25, 1, (const char[][5]){"s", "d"}},
    {'a', 12, 1, (const char[][5]){"w", "d"}},
    {'r', 12, 2, (const char[][5]){"rne", "rtz", "rdn", "rup"}},
    {'p', 24, 2, (const char[][5]){"0", "w", "r", "rw"}},
    {'q', 20, 2, (const char[][5]){"0", "w", "r", "rw"}},
};

#define PATTERN(name, text, major, funct3, top) {name, text},
static const struct {
    uint32_t opcode;
    const char *text;
} patterns[] = {OPCODES(PATTERN)};
/* clang-format on */

/* Undoes b_imm or j_imm, whose sign is bit `top`. */
static int32_t distance_of(uint32_t word, uint32_t (*place)(int32_t), uint32_t top)
{
    uint32_t distance = 0;
    for (uint32_t bit = 1; bit <= top; bit++)
        distance |= word & place(1 << bit) ? 1U << bit : 0;
    return keel_unpack_signed(distance, 0, top + 1);
}

/* Writes a field's text, and returns its bits. */
static uint32_t spell_field(char *to, size_t room, char letter, uint32_t word, keel_addr address)
{
    for (size_t i = 0; i < KEEL_COUNT(choices); i++) {
        if (choices[i].letter == letter) {
            const uint32_t choice = keel_unpack(word, choices[i].lowest, choices[i].size);
            snprintf(to, room, "%s", choices[i].words[choice]);
            return keel_pack(UINT32_MAX, choices[i].lowest, choices[i].size);
        }
    }
    if (letter == 'b' || letter == 'j') {
        uint32_t (*place)(int32_t) = letter == 'b' ? b_imm : j_imm;
        const int64_t distance = distance_of(word, place, letter == 'b' ? 12 : 20);
        snprintf(to, room, "0x%" PRIx64, address + (uint64_t)distance);
        return place(-1);
    }
    if (letter == 'u') {
        snprintf(to, room, "0x%" PRIx32, word >> 12);
        return UINT32_MAX << 12;
    }
    const int64_t longest_shift = word & IS_NARROW ? 31 : 63;
    const uint32_t bits = letter == 'o' ? s_imm(-1) : i_imm(letter == 'h' ? longest_shift : -1);
    snprintf(to, room, "%" PRId32,
             letter == 'o' ? s_imm_of(word) : keel_unpack_signed(word & bits, 20, 12));
    return bits;
}

/* Returns the bits of all of the pattern's fields. */
static uint32_t spell(char line[KEEL_SPELLING_BYTES], const char *pattern, uint32_t word,
                      keel_addr address)
{
    uint32_t fields = 0;
    size_t length = 0;
    for (; *pattern; pattern++) {
        if (*pattern != '%') {
            line[length++] = *pattern;
            continue;
        }
        pattern++;
        fields |= spell_field(line + length, KEEL_SPELLING_BYTES - length, *pattern, word, address);
        length += strlen(line + length);
    }
    line[length] = '\0';
    return fields;
}

uint32_t keel_riscv_disassemble(const uint8_t *bytes, size_t size, keel_addr address, char *text,
                                size_t room)
{
    const uint32_t word = size >= 4 ? keel_get_word(bytes, ORDER) : 0;
    for (size_t i = 0; i < KEEL_COUNT(patterns); i++) {
        char line[KEEL_SPELLING_BYTES];
        const uint32_t differences = word ^ r_type(patterns[i].opcode, ZERO, ZERO, ZERO);
        if (differences & (MAJOR ^ IS_NARROW) ||
            differences & ~spell(line, patterns[i].text, word, address))
            continue;
        snprintf(text, room, "%s", line);
        return 4;
    }
    return 0;
}
