/* Changing pointers to follow the ranges that they lead into. */
#ifndef KEEL_LOADER_MOVE_H
#define KEEL_LOADER_MOVE_H

#include "contents.h"

typedef struct image_move {
    keel_range from;
    uint64_t distance; /* modulo 2^64 */
} image_move;

/* The ranges do not overlap, and a pointer into none of them stays as it is. */
typedef struct image_moves {
    const image_move *items;
    size_t count;
    size_t word_size;
    keel_byte_order byte_order;
} image_moves;

/* For the words of this image. */
image_moves keel_image_moves(const image_contents *contents, const image_move *items, size_t count);

static inline uint64_t keel_image_moved(const image_moves *moves, uint64_t pointer)
{
    for (size_t i = 0; i < moves->count; i++) {
        if (image_holds(moves->items[i].from, pointer))
            return pointer + moves->items[i].distance;
    }
    return pointer;
}

/* In these two, `bitmap` marks the pointers of a segment at `words`, and only the `size` bytes at
 * `offset` are written. The offset is a whole number of words. */

/* Writes nothing but the pointers that change, so other pages stay shared. */
void keel_image_move_pointers(const image_moves *moves, const image_section *bitmap, uint8_t *words,
                              size_t offset, size_t size);

/* Copies from the segment at `source` as it goes. */
void keel_image_copy_moved(const image_moves *moves, const image_section *bitmap, uint8_t *words,
                           const uint8_t *source, size_t offset, size_t size);

#endif
