/* The loops of bulk.h, compiled once for each VECTOR_SIZE, in bytes. */
#include "bulk.h"

/* Compiled in, since loading one more shared library takes longer than verifying a small image. */
#define XXH_INLINE_ALL
#include <xxhash.h>

typedef uintptr_t word_vector __attribute__((vector_size(VECTOR_SIZE)));

enum {
    LANES = VECTOR_SIZE / sizeof(uintptr_t),
    GROUP_SIZE = 8 * sizeof(uintptr_t), /* the bytes that a byte of a bitmap stands for */
};

static uint64_t checksum(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

static XXH3_state_t *state_of(image_sum *sum)
{
    _Static_assert(sizeof(XXH3_state_t) <= sizeof *sum, "the state fits");
    return (void *)sum;
}

static void begin_sum(image_sum *sum)
{
    XXH3_INITSTATE(state_of(sum));
    XXH3_64bits_reset(state_of(sum));
}

static void add_to_sum(image_sum *sum, const void *bytes, size_t size)
{
    XXH3_64bits_update(state_of(sum), bytes, size);
}

static uint64_t end_sum(image_sum *sum)
{
    return XXH3_64bits_digest(state_of(sum));
}

/* keel_image_moved, for a vector at a time and with no branch on what the words hold. */
KEEL_INLINE void copy_groups(uint8_t *restrict to, const uint8_t *from, const uint8_t *bitmap,
                             size_t count, const image_move *restrict moves, size_t move_count)
{
    word_vector lane_bits = {0};
    for (size_t i = 0; i < LANES; i++)
        lane_bits[i] = (uintptr_t)1 << i;
    for (size_t group = 0; group < count; group++) {
        __builtin_prefetch((const void *)((uintptr_t)from + group * GROUP_SIZE + BULK_PIECE), 0, 2);
        word_vector bits = (word_vector){0} + bitmap[group];
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP_SIZE; i += VECTOR_SIZE, bits >>= (int)LANES) {
            word_vector words;
            word_vector distances = {0};
            memcpy(&words, from + group * GROUP_SIZE + i, VECTOR_SIZE);
            for (const image_move *move = moves; move < moves + move_count; move++) {
                word_vector offsets = words - (uintptr_t)move->from.start;
                distances |=
                    (word_vector)(offsets < (uintptr_t)move->from.size) & (uintptr_t)move->distance;
            }
            words += distances & (word_vector)((bits & lane_bits) == lane_bits);
            memcpy(to + group * GROUP_SIZE + i, &words, VECTOR_SIZE);
        }
    }
}

static void copy_moved(uint8_t *to, const uint8_t *from, const uint8_t *bitmap, size_t count,
                       const image_moves *moves)
{
    if (moves->count == 1)
        copy_groups(to, from, bitmap, count, moves->items, 1);
    else
        copy_groups(to, from, bitmap, count, moves->items, moves->count);
}

#define BULK_LOOPS                                           \
    {                                                        \
        checksum, begin_sum, add_to_sum, end_sum, copy_moved \
    }
