/* Allocation through the embedder's allocator, and the growth of arrays. */
#include <keel/alloc.h>

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8,
    LARGEST_DOUBLED = 16 << 10, /* in bytes; a larger array grows by a third, to waste less */
};

void *keel_allocate(const keel_allocator *allocator, size_t size)
{
    /* A size of 0 would ask the allocator to free, and its NULL would read as failure. */
    if (size == 0)
        size = 1;
    if (!allocator)
        return calloc(1, size);
    void *block = allocator->resize(allocator->self, NULL, size);
    return block ? memset(block, 0, size) : NULL;
}

void keel_release(const keel_allocator *allocator, void *block)
{
    if (!allocator)
        free(block);
    else if (block)
        allocator->resize(allocator->self, block, 0);
}

bool keel_grow(const keel_allocator *allocator, void *items, uint32_t *capacity, size_t item_size,
               uint64_t needed)
{
    if (needed <= *capacity)
        return true;
    uint64_t most = PTRDIFF_MAX / item_size < UINT32_MAX ? PTRDIFF_MAX / item_size : UINT32_MAX;
    if (needed > most)
        return false;
    const uint64_t old = *capacity;
    const uint64_t step = old * item_size <= LARGEST_DOUBLED ? old : old / 3;
    uint64_t count = old ? old + step : FIRST_CAPACITY;
    if (count < needed)
        count = needed;
    if (count > most)
        count = most;

    /* The array's pointer is not a void *, so it is copied rather than aliased. */
    void *block;
    memcpy(&block, items, sizeof block);
    size_t size = (size_t)count * item_size;
    block = allocator ? allocator->resize(allocator->self, block, size) : realloc(block, size);
    if (!block)
        return false;
    memcpy(items, &block, sizeof block);
    *capacity = (uint32_t)count;
    return true;
}
