/* Moving the pointers that a bitmap marks, in place or while copying. */
#include "bulk.h"

image_moves keel_image_moves(const image_contents *contents, const image_move *items, size_t count)
{
    return (image_moves){
        .items = items,
        .count = count,
        .word_size = (size_t)contents->header.word_size,
        .byte_order = image_byte_order(contents),
    };
}

static bool has_host_words(const image_moves *moves)
{
    return moves->word_size == sizeof(uintptr_t) && moves->byte_order == KEEL_HOST_ORDER;
}

/* Inlined with constants for the last two, so that each slot is one load and one store. */
KEEL_INLINE void move_words(const image_moves *moves, const image_section *bitmap, uint8_t *words,
                            size_t offset, size_t size, size_t word_size, keel_byte_order order)
{
    size_t end = (offset + size) / word_size;
    for (size_t first = offset / word_size; first < end; first = (first | 63) + 1) {
        uint64_t slots = image_bits_from(bitmap, first, end);
        KEEL_EACH_BIT(bit, slots) {
            uint8_t *slot = words + (first + bit) * word_size;
            uint64_t pointer = keel_read(slot, word_size, order);
            uint64_t moved = keel_image_moved(moves, pointer);
            if (moved != pointer)
                keel_write(slot, word_size, order, moved);
        }
    }
}

void keel_image_move_pointers(const image_moves *moves, const image_section *bitmap, uint8_t *words,
                              size_t offset, size_t size)
{
    if (has_host_words(moves))
        move_words(moves, bitmap, words, offset, size, sizeof(uintptr_t), KEEL_HOST_ORDER);
    else
        move_words(moves, bitmap, words, offset, size, moves->word_size, moves->byte_order);
}

static void copy_then_move(const image_moves *moves, const image_section *bitmap, uint8_t *words,
                           const uint8_t *source, size_t start, size_t end)
{
    memcpy(words + start, source + start, end - start);
    if (moves->count > 0)
        keel_image_move_pointers(moves, bitmap, words, start, end - start);
}

void keel_image_copy_moved(const image_moves *moves, const image_section *bitmap, uint8_t *words,
                           const uint8_t *source, size_t offset, size_t size)
{
    /* The bulk loop takes the words of whole bytes of the bitmap. */
    size_t group = 8 * moves->word_size;
    size_t end = offset + size;
    size_t first = (offset + group - 1) / group;
    size_t limit = end / group < bitmap->size ? end / group : bitmap->size;
    if (moves->count > 0 && first < limit && has_host_words(moves)) {
        copy_then_move(moves, bitmap, words, source, offset, first * group);
        keel_image_bulk_loops()->copy_moved(words + first * group, source + first * group,
                                            bitmap->bytes + first, limit - first, moves);
        offset = limit * group;
    }
    copy_then_move(moves, bitmap, words, source, offset, end);
}
