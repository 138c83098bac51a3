/* The two loops that pass over every byte of an image, for the widest vectors that the host has. */
#ifndef KEEL_LOADER_BULK_H
#define KEEL_LOADER_BULK_H

#include "move.h"

typedef struct image_bulk_loops {
    uint64_t (*checksum)(const void *bytes, size_t size);
    /* Copies eight of the host's words for each of the `count` bytes of a bitmap, and moves those
     * that it marks. */
    void (*copy_moved)(uint8_t *to, const uint8_t *from, const uint8_t *bitmap, size_t count,
                       const image_moves *moves);
} image_bulk_loops;

const image_bulk_loops *keel_image_bulk_loops(void);

/* Only for a processor that has wide vectors. */
extern const image_bulk_loops keel_image_wide_loops;

#endif
