/* The loops that pass over every byte of an image, for the widest vectors that the host has. */
#ifndef KEEL_LOADER_BULK_H
#define KEEL_LOADER_BULK_H

#include "move.h"

enum {
    /* The bytes to verify and then copy at a time. Copying fetches the next piece meanwhile, so
     * neither loop waits for memory. */
    BULK_PIECE = 64 << 10
};

/* Room for the state of a checksum that is taken a piece at a time. */
typedef struct image_sum {
    _Alignas(64) uint8_t state[1024];
} image_sum;

typedef struct image_bulk_loops {
    uint64_t (*checksum)(const void *bytes, size_t size);
    void (*begin_sum)(image_sum *sum);
    void (*add_to_sum)(image_sum *sum, const void *bytes, size_t size);
    uint64_t (*end_sum)(image_sum *sum);
    /* Copies eight of the host's words for each of the `count` bytes of a bitmap, and moves those
     * that it marks. */
    void (*copy_moved)(uint8_t *to, const uint8_t *from, const uint8_t *bitmap, size_t count,
                       const image_moves *moves);
} image_bulk_loops;

const image_bulk_loops *keel_image_bulk_loops(void);

extern const image_bulk_loops keel_image_plain_loops;
extern const image_bulk_loops keel_image_wide_loops; /* only for a processor that has them */

#endif
