/* The two SPARC machines, their optional feature, their register windows and their relocations. */
#ifndef KEEL_SPARC_MACHINE_H
#define KEEL_SPARC_MACHINE_H

#include <keel/fields.h>
#include <keel/machine.h>

/* Of sparc32. The baseline is V8 with an FPU. */
typedef enum sparc_feature {
    SPARC_V8PLUS = 1 << 0, /* V9's instructions: compare-and-swap, conditional moves, reading pc */
} sparc_feature;

/* A pair is a sethi, and an instruction that takes the low 10 bits as its immediate. */
typedef enum sparc_reloc {
    SPARC_RELOC_CALL,
    SPARC_RELOC_FAR,  /* a pair that makes the distance from the instruction before it */
    SPARC_RELOC_WORD, /* a pair that makes a patchable word, on sparc32 */
    SPARC_RELOC_COUNT
} sparc_reloc;

enum {
    SPARC64_STACK_BIAS = 2047, /* what %sp and %fp lack of the addresses that they stand for */
    SPARC_WINDOW_WORDS = 16,   /* at sp: the locals, and then the ins */
    SPARC_RETURN_SKIP = 8,     /* a link register has the address of the call */

    /* The bottom of every frame: the window, and the homes of the arguments that go in registers.
     * V8's has a word between them for a struct's address, and leaves out the last home. */
    SPARC64_RESERVED_BYTES = 176,
    SPARC32_RESERVED_BYTES = 88,
};

extern const keel_machine keel_machine_sparc64;
extern const keel_machine keel_machine_sparc32;

KEEL_INLINE uint32_t word_at(const uint8_t *site)
{
    return keel_get_word(site, KEEL_BIG_ENDIAN);
}

KEEL_INLINE uint8_t *put(uint8_t *p, uint32_t word)
{
    return keel_put_word(p, KEEL_BIG_ENDIAN, word);
}

KEEL_INLINE void set_field(uint8_t *site, uint32_t mask, uint32_t bits)
{
    keel_set_bits(site, KEEL_BIG_ENDIAN, mask, bits);
}

KEEL_INLINE void set_call_distance(uint8_t *site, uint32_t bytes)
{
    set_field(site, 0x3fffffff, bytes >> 2);
}

KEEL_INLINE void set_word_pair(uint8_t *site, uint32_t word)
{
    set_field(site, 0x3fffff, word >> 10);
    set_field(site + 4, 0x1fff, word & 0x3ff);
}

/* The pair ends in an xor, whose negative immediate turns a complement into a negative value of any
 * width. `bytes` counts from `site`. */
KEEL_INLINE void set_far_pair(uint8_t *site, int32_t bytes)
{
    const uint32_t distance = (uint32_t)bytes + 4;
    const uint32_t sign = 0 - (distance >> 31);
    set_field(site, 0x3fffff, (distance ^ sign) >> 10);
    set_field(site + 4, 0x1fff, (distance & 0x3ff) | sign << 10);
}

#endif
