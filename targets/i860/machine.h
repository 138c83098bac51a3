/* The i860 machine and its relocations. It is the XR, with little-endian data. */
#ifndef KEEL_I860_MACHINE_H
#define KEEL_I860_MACHINE_H

#include <keel/fields.h>
#include <keel/machine.h>

typedef enum i860_reloc {
    I860_RELOC_BRANCH, /* br or call */
    I860_RELOC_FAR,  /* ld.c fir; orh; an add of the two; and an add or a load with the low half */
    I860_RELOC_WORD, /* a patchable word: orh and or */
    I860_RELOC_COUNT
} i860_reloc;

enum {
    /* Either way. It spares a word for a test before the branch, and one for a slot's filling. */
    I860_BRANCH_REACH = (1 << 27) - 16,
    OFF26_MASK = (1 << 26) - 1,
};

extern const keel_machine keel_machine_i860;

KEEL_INLINE void set_field(uint8_t *site, uint32_t mask, uint32_t bits)
{
    keel_set_bits(site, KEEL_LITTLE_ENDIAN, mask, bits);
}

/* These two take the distance from `site`, modulo 2^32. */
KEEL_INLINE void set_off26_distance(uint8_t *site, uint32_t bytes)
{
    set_field(site, OFF26_MASK, (bytes - 4) >> 2);
}

/* The last instruction extends the low half's sign. If it is ld.l, its bit 0 is set, and stays. */
KEEL_INLINE void set_far_distance(uint8_t *site, uint32_t bytes)
{
    const bool loads = site[15] < 0x80;
    set_field(site + 4, 0xffff, keel_high_part(bytes, 16));
    set_field(site + 12, loads ? 0xfffc : 0xffff, bytes);
}

KEEL_INLINE void set_halves(uint8_t *site, uint32_t word)
{
    set_field(site, 0xffff, word >> 16);
    set_field(site + 4, 0xffff, word);
}

#endif
