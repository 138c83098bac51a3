/* The fields of 32-bit instructions, for a port's encoders and relocations. None of these keeps
 * state or can fail. */
#ifndef KEEL_FIELDS_H
#define KEEL_FIELDS_H

#include <keel/bits.h>

/* The low `size` bits of `value`, moved up to bit `lowest`. `size` is from 1 to 32. */
KEEL_INLINE uint32_t keel_pack(uint32_t value, uint32_t lowest, uint32_t size)
{
    return (value & UINT32_MAX >> (32 - size)) << lowest;
}

KEEL_INLINE uint32_t keel_unpack(uint32_t word, uint32_t lowest, uint32_t size)
{
    return word >> lowest & UINT32_MAX >> (32 - size);
}

KEEL_INLINE int32_t keel_unpack_signed(uint32_t word, uint32_t lowest, uint32_t size)
{
    return (int32_t)(word << (32 - lowest - size)) >> (32 - size);
}

/* Rotates the low `size` bits of `value`, which has no others, to the right by less than `size`. */
KEEL_INLINE uint64_t keel_rotate_bits(uint64_t value, uint32_t count, uint32_t size)
{
    return (value >> count | value << ((size - count) & 63)) & UINT64_MAX >> (64 - size);
}

/* A value for two instructions, of which one adds a signed immediate of `low_bits`: it is the high
 * part, shifted up by that many bits, plus the low part. */
KEEL_INLINE int32_t keel_low_part(uint32_t value, uint32_t low_bits)
{
    return keel_unpack_signed(value, 0, low_bits);
}

KEEL_INLINE uint32_t keel_high_part(uint32_t value, uint32_t low_bits)
{
    return (value + (UINT32_C(1) << (low_bits - 1))) >> low_bits;
}

/* ---- Instructions in memory ---- */

KEEL_INLINE uint32_t keel_get_word(const uint8_t *p, keel_byte_order order)
{
    uint32_t word = 0;
    memcpy(&word, p, sizeof word);
    return order == KEEL_HOST_ORDER ? word : __builtin_bswap32(word);
}

/* Returns the byte after it. */
KEEL_INLINE uint8_t *keel_put_word(uint8_t *p, keel_byte_order order, uint32_t word)
{
    if (order != KEEL_HOST_ORDER)
        word = __builtin_bswap32(word);
    memcpy(p, &word, sizeof word);
    return p + sizeof word;
}

/* Gives the instruction at `site` those of `bits` that are in `mask`. */
KEEL_INLINE void keel_set_bits(uint8_t *site, keel_byte_order order, uint32_t mask, uint32_t bits)
{
    keel_put_word(site, order, (keel_get_word(site, order) & ~mask) | (bits & mask));
}

KEEL_INLINE void keel_fill_words(uint8_t *at, uint32_t size, keel_byte_order order, uint32_t word)
{
    for (const uint8_t *end = at + size; at < end;)
        at = keel_put_word(at, order, word);
}

#endif
