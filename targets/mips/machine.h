/* The three MIPS machines and their relocations. The baseline is Release 2 with an FPU. */
#ifndef KEEL_MIPS_MACHINE_H
#define KEEL_MIPS_MACHINE_H

#include <keel/fields.h>
#include <keel/machine.h>

typedef enum mips_reloc {
    MIPS_RELOC_BRANCH, /* b or bal */
    MIPS_RELOC_FAR,    /* nal; lui; an add of ra; and an add or a load with the low half */
    MIPS_RELOC_WORD,   /* a patchable word: lui and ori, then on 64 bits twice dsll and ori */
    MIPS_RELOC_COUNT
} mips_reloc;

enum {
    /* Either way. It leaves a word to spare, for a branch that skips its target's first. */
    MIPS_BRANCH_REACH = (1 << 17) - 8,
    LINK_AHEAD = 8, /* what a call leaves in ra, less its own address */
};

extern const keel_machine keel_machine_mipsel;
extern const keel_machine keel_machine_mips;
extern const keel_machine keel_machine_mips64el;

/* Where the 16-bit immediate of the instruction at a site starts. */
KEEL_INLINE size_t imm16_offset(keel_byte_order order)
{
    return order == KEEL_BIG_ENDIAN ? 2 : 0;
}

KEEL_INLINE void set_imm16(uint8_t *site, keel_byte_order order, uint64_t bits)
{
    keel_write(site + imm16_offset(order), 2, order, bits);
}

/* These two take the distance from `site`, modulo 2^32. */
KEEL_INLINE void set_branch_distance(uint8_t *site, keel_byte_order order, uint32_t bytes)
{
    set_imm16(site, order, (bytes - 4) >> 2);
}

KEEL_INLINE void set_far_distance(uint8_t *site, keel_byte_order order, uint32_t bytes)
{
    set_imm16(site + 4, order, keel_high_part(bytes - LINK_AHEAD, 16));
    set_imm16(site + 12, order, bytes - LINK_AHEAD);
}

/* Which instruction of a patchable word has its 16 bits number `index`, from the highest. */
KEEL_INLINE size_t piece_offset(size_t index)
{
    return index ? 8 * index - 4 : 0;
}

KEEL_INLINE void set_word(uint8_t *site, keel_byte_order order, size_t word_size, uint64_t word)
{
    for (size_t i = word_size / 2; i-- > 0; word >>= 16)
        set_imm16(site + piece_offset(i), order, word);
}

#endif
