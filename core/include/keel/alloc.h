/* The embedder's allocator, and the growing arrays that Keel keeps its data in. The calls are
 * as thread-safe as the allocator, and an array is for one thread at a time. */
#ifndef KEEL_ALLOC_H
#define KEEL_ALLOC_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

/* Wherever one is asked for, NULL means malloc. It must outlive what it allocates. */
typedef struct keel_allocator {
    /* As realloc, but a size of 0 frees. On failure it returns NULL and keeps the block. */
    void *(*resize)(void *self, void *block, size_t size);
    void *self;
} keel_allocator;

/* Returns zeroed memory, or NULL. keel_release frees it with the same allocator, and accepts NULL.
 */
KEEL_API void *keel_allocate(const keel_allocator *allocator, size_t size);
KEEL_API void keel_release(const keel_allocator *allocator, void *block);

/* An array that grows geometrically. All zeros is empty; setting `count` to 0 keeps the memory. */
#define KEEL_ARRAY(type)   \
    struct {               \
        type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

typedef KEEL_ARRAY(uint8_t) keel_bytes;

/* Makes room for `extra` more items. False when memory runs out, with the array unchanged. */
#define KEEL_RESERVE(allocator, array, extra)                                          \
    (KEEL_LIKELY((uint64_t)(array).count + (extra) <= (array).capacity) ||             \
     keel_grow((allocator), &(array).items, &(array).capacity, sizeof(*(array).items), \
               (uint64_t)(array).count + (extra)))

/* Appends one item. False when memory runs out. */
#define KEEL_PUSH(allocator, array, ...) \
    (KEEL_RESERVE(allocator, array, 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

/* The slow half of KEEL_RESERVE. `items` is the address of the array's pointer. */
KEEL_API KEEL_COLD bool keel_grow(const keel_allocator *allocator, void *items, uint32_t *capacity,
                                  size_t item_size, uint64_t needed);

KEEL_END_DECLS

#endif
