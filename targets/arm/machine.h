/* The ARM machine, its optional features and its relocations. The baseline is ARMv6 with VFPv2. */
#ifndef KEEL_ARM_MACHINE_H
#define KEEL_ARM_MACHINE_H

#include "rotated_imm.h"

#include <keel/fields.h>
#include <keel/machine.h>

typedef enum arm_feature {
    ARM_MOVW = 1 << 0,  /* what ARMv6T2 added: movw, movt, rbit and the bit fields */
    ARM_IDIV = 1 << 1,  /* sdiv and udiv in ARM state */
    ARM_VFPV3 = 1 << 2, /* vmov of an immediate */
} arm_feature;

/* A word is split over instructions in one of two ways. Bytes: four data-processing operands, the
 * highest byte first. Halves: a movw and a movt. */
typedef enum arm_reloc {
    ARM_RELOC_BRANCH,     /* b or bl */
    ARM_RELOC_FAR_BYTES,  /* a distance, which the first of the four adds to pc */
    ARM_RELOC_FAR_HALVES, /* a distance, which the instruction after the two adds to pc */
    ARM_RELOC_WORD_BYTES, /* these two are patchable words */
    ARM_RELOC_WORD_HALVES,
    /* The ways to a subprimitive, as they are when it is in slot n. */
    ARM_RELOC_SUBPRIM_JUMP,        /* mov pc, #n */
    ARM_RELOC_SUBPRIM_BY_REGISTER, /* mov lr, #n; blx lr */
    ARM_RELOC_SUBPRIM_BY_LINK,     /* mov lr, pc; mov pc, #n */
    ARM_RELOC_SUBPRIM_BY_STUB,     /* bl to a mov pc, #n */
    ARM_RELOC_COUNT
} arm_reloc;

enum {
    PC_AHEAD = 8, /* what an instruction reads from pc, less its own address */
    ARM_BRANCH_REACH = (1 << 25) - PC_AHEAD, /* of b and bl, either way */
};

extern const keel_machine keel_machine_arm;

KEEL_INLINE void set_field(uint8_t *site, uint32_t mask, uint32_t bits)
{
    keel_set_bits(site, KEEL_LITTLE_ENDIAN, mask, bits);
}

static inline void set_bytes(uint8_t *site, uint32_t word)
{
    for (size_t i = 0; i < 4; i++)
        set_field(site + 4 * i, 0xfff, rotated(word & 0xff000000U >> 8 * i));
}

/* movw and movt are cond 0011 0x00 imm4 Rd imm12. */
static inline void set_halves(uint8_t *site, uint32_t word)
{
    for (size_t i = 0; i < 2; i++, word >>= 16)
        set_field(site + 4 * i, 0xf0fff, (word & 0xf000) << 4 | (word & 0xfff));
}

/* These three take the distance from `site`, modulo 2^32. */
KEEL_INLINE void set_imm24_distance(uint8_t *site, uint32_t bytes)
{
    set_field(site, 0xffffff, (bytes - PC_AHEAD) >> 2);
}

static inline void set_far_bytes(uint8_t *site, uint32_t bytes)
{
    set_bytes(site, bytes - PC_AHEAD);
}

static inline void set_far_halves(uint8_t *site, uint32_t bytes)
{
    set_halves(site, bytes - 8 - PC_AHEAD);
}

#endif
