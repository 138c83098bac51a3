/* The growth of buffers. */
#include "buffer.h"

#include "format.h"

#include <keel/vm.h>

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 256,
    LARGEST_DOUBLED = 1 << 16, /* a larger buffer grows by a quarter, to waste less */
    LEAST_MAPPED = 4 * KEEL_HUGE_PAGE,
};

/* With small pages, faults would take a quarter of the time that a large image does. */
static bool is_mapped(const keel_allocator *allocator, size_t capacity)
{
    return !allocator && capacity >= LEAST_MAPPED;
}

static uint8_t *resize(const keel_allocator *allocator, const image_buffer *buffer, size_t capacity)
{
    if (allocator)
        return allocator->resize(allocator->self, buffer->bytes, capacity);
    if (!is_mapped(allocator, capacity))
        return realloc(buffer->bytes, capacity);
    if (is_mapped(allocator, buffer->capacity))
        return keel_vm_grow(buffer->bytes, buffer->capacity, capacity);
    uint8_t *bytes = keel_vm_grow(NULL, 0, capacity);
    if (bytes && buffer->bytes) {
        memcpy(bytes, buffer->bytes, buffer->size);
        free(buffer->bytes);
    }
    return bytes;
}

void keel_image_buffer_free(const keel_allocator *allocator, const image_buffer *buffer)
{
    if (is_mapped(allocator, buffer->capacity))
        keel_vm_unmap(buffer->bytes, buffer->capacity);
    else
        keel_release(allocator, buffer->bytes);
}

bool keel_image_buffer_grow(const keel_allocator *allocator, image_buffer *buffer, size_t extra)
{
    if (!image_within(buffer->size, extra, PTRDIFF_MAX / 2))
        return false;
    size_t capacity = buffer->capacity ? buffer->capacity : FIRST_CAPACITY;
    capacity += capacity <= LARGEST_DOUBLED ? capacity : capacity / 4;
    if (capacity < buffer->size + extra)
        capacity = buffer->size + extra;
    if (is_mapped(allocator, capacity))
        capacity = (size_t)keel_align_up(capacity, KEEL_HUGE_PAGE);
    uint8_t *bytes = resize(allocator, buffer, capacity);
    if (!bytes)
        return false;
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}
