/* Completes the displacements of a function that has been laid out, and pads it. */
#include "format.h"

enum {
    SHORT_SIZE = 2,
    LONGEST_NOP = 8,
};

const keel_fixup_kind keel_x86_fixup_kinds[] = {
    [FIXUP_BRANCH] = {6, SHORT_SIZE, INT8_MIN + SHORT_SIZE, INT8_MAX + SHORT_SIZE, 0},
    [FIXUP_JUMP] = {5, SHORT_SIZE, INT8_MIN + SHORT_SIZE, INT8_MAX + SHORT_SIZE, 0},
    [FIXUP_REL32] = {4, 4, 0, 0, 0},
    [FIXUP_ENTRY] = {4, 4, 0, 0, 0},
    [FIXUP_POPPED] = {X86_POP_TO_OFFSET + 4, X86_POP_TO_OFFSET + 4, 0, 0, 0},
};

void keel_x86_resolve(uint8_t *at, const keel_fixup *fixup, int32_t distance, bool is_short)
{
    const int32_t size = fixup->size;
    const bool counts_from_start = fixup->kind >= FIXUP_ENTRY;
    const int32_t bias = KEEL_UNLIKELY(counts_from_start) ? 4 * (int32_t)fixup->detail : -size;
    keel_write_le32(at + size - 4, (uint32_t)(distance + bias));
    /* The long form's short twin goes where the next bytes will cover it, which saves a branch. */
    keel_write(at + KEEL_CHOOSE(is_short, 0, size), SHORT_SIZE, KEEL_LITTLE_ENDIAN,
               fixup->detail | (uint32_t)(distance - SHORT_SIZE) << 8);
}

/* The manual's recommended no-ops, by length. */
void keel_x86_fill_with_nops(uint8_t *at, uint32_t size)
{
    static const uint8_t nops[LONGEST_NOP][LONGEST_NOP] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
    };
    while (size) {
        const uint32_t length = size < LONGEST_NOP ? size : LONGEST_NOP;
        memcpy(at, nops[length - 1], LONGEST_NOP);
        at += length;
        size -= length;
    }
}
