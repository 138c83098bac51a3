/* The AArch64 machine and its relocations. The port needs nothing beyond Armv8.0. */
#ifndef KEEL_AARCH64_MACHINE_H
#define KEEL_AARCH64_MACHINE_H

#include <keel/fields.h>
#include <keel/machine.h>

typedef enum aarch64_reloc {
    AARCH64_RELOC_BRANCH, /* b or bl */
    /* An adr of the distance's low 16 bits, and a movz of its next 16, for the instruction after
     * them to add. Unlike adrp, the pair holds wherever in a page the code is placed. */
    AARCH64_RELOC_FAR,
    AARCH64_RELOC_WORD, /* a movz and three movk, from the lowest 16 bits up */
    AARCH64_RELOC_COUNT
} aarch64_reloc;

enum {
    AARCH64_BRANCH_REACH = (1 << 27) - 4 /* of b and bl, and of a b after another instruction */
};

extern const keel_machine keel_machine_aarch64;

/* The distance of an adr, which is 0 immlo 10000 immhi Rd. */
KEEL_INLINE uint32_t adr_distance(uint32_t bytes)
{
    return (bytes & 3U) << 29 | (bytes >> 2 & 0x7ffffU) << 5;
}

KEEL_INLINE void replace_bits(uint8_t *site, uint32_t mask, uint32_t bits)
{
    keel_set_bits(site, KEEL_LITTLE_ENDIAN, mask, bits);
}

KEEL_INLINE void set_branch_distance(uint8_t *site, int32_t bytes)
{
    replace_bits(site, 0x3ffffff, (uint32_t)bytes >> 2);
}

KEEL_INLINE void set_imm16(uint8_t *site, uint16_t value)
{
    replace_bits(site, 0xffff << 5, (uint32_t)value << 5);
}

KEEL_INLINE void set_far_distance(uint8_t *site, int32_t bytes)
{
    replace_bits(site, adr_distance(UINT32_MAX), adr_distance((uint16_t)bytes));
    set_imm16(site + 4, (uint16_t)((uint32_t)bytes >> 16));
}

KEEL_INLINE void set_word(uint8_t *site, uint64_t word)
{
    for (size_t i = 0; i < 4; i++)
        set_imm16(site + 4 * i, (uint16_t)(word >> 16 * i));
}

#endif
