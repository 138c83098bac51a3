/* Bytes that are written in order, and may be many. */
#ifndef KEEL_LOADER_BUFFER_H
#define KEEL_LOADER_BUFFER_H

#include <keel/alloc.h>

/* Unlike a KEEL_ARRAY, it can pass 4 GiB, and gets huge pages. All zeros is empty. */
typedef struct image_buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    uint64_t alignment; /* the largest that anything in it has asked for */
} image_buffer;

/* Makes room for `extra` more bytes. False when memory runs out, with the buffer unchanged. */
KEEL_COLD bool keel_image_buffer_grow(const keel_allocator *allocator, image_buffer *buffer,
                                      size_t extra);

void keel_image_buffer_free(const keel_allocator *allocator, const image_buffer *buffer);

#endif
