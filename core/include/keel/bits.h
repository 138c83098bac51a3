/* Bit sets, alignment, and integers in memory of a stated byte order. Nothing here keeps state or
 * can fail, so all is thread-safe. */
#ifndef KEEL_BITS_H
#define KEEL_BITS_H

#include <keel/base.h>

#include <string.h>

typedef enum keel_byte_order {
    KEEL_LITTLE_ENDIAN,
    KEEL_BIG_ENDIAN,
} keel_byte_order;

#define KEEL_HOST_ORDER \
    (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? KEEL_BIG_ENDIAN : KEEL_LITTLE_ENDIAN)

#define KEEL_BIT(index) (UINT64_C(1) << (index))

/* Runs the next statement with `index` at each set bit of `set`, lowest first. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name being declared. */
#define KEEL_EACH_BIT(index, set)                                         \
    for (uint64_t index##_rest = (set), index = 0;                        \
         index##_rest && ((index) = keel_lowest_bit(index##_rest), true); \
         index##_rest &= index##_rest - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

KEEL_INLINE bool keel_has_bit(uint64_t set, uint64_t index)
{
    return set >> index & 1U;
}

/* `set` is not empty. */
KEEL_INLINE uint32_t keel_lowest_bit(uint64_t set)
{
    return (uint32_t)__builtin_ctzll(set);
}

/* `?:` in arithmetic, for where GCC would make a branch even of KEEL_CHOOSE. */
KEEL_INLINE uint64_t keel_blend(bool condition, uint64_t then, uint64_t otherwise)
{
    return otherwise ^ ((then ^ otherwise) & (0 - (uint64_t)condition));
}

KEEL_INLINE uint32_t keel_count_bits(uint64_t set)
{
    return (uint32_t)__builtin_popcountll(set);
}

/* `alignment` is a power of two. */
KEEL_INLINE uint64_t keel_align_up(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

/* `bits` is from 1 to 63. */
KEEL_INLINE bool keel_fits_signed(int64_t value, uint32_t bits)
{
    return (uint64_t)value + KEEL_BIT(bits - 1) < KEEL_BIT(bits);
}

/* Reads an integer of 1 to 8 bytes at any alignment. */
KEEL_INLINE uint64_t keel_read(const void *from, size_t size, keel_byte_order order)
{
    uint64_t raw = 0;
    memcpy(&raw, from, size);
    if (order != KEEL_HOST_ORDER)
        raw = __builtin_bswap64(raw);
    return order == KEEL_BIG_ENDIAN ? raw >> (64 - 8 * size) : raw;
}

/* Writes the low 1 to 8 bytes of `value` at any alignment. */
KEEL_INLINE void keel_write(void *to, size_t size, keel_byte_order order, uint64_t value)
{
    uint64_t raw = order == KEEL_BIG_ENDIAN ? value << (64 - 8 * size) : value;
    if (order != KEEL_HOST_ORDER)
        raw = __builtin_bswap64(raw);
    memcpy(to, &raw, size);
}

/* Side tables and file headers are little-endian on every host and target. */
KEEL_INLINE uint32_t keel_read_le32(const void *from)
{
    return (uint32_t)keel_read(from, 4, KEEL_LITTLE_ENDIAN);
}

KEEL_INLINE void keel_write_le32(void *to, uint32_t value)
{
    keel_write(to, 4, KEEL_LITTLE_ENDIAN, value);
}

#endif
