/* The embedder's allocator, and growing arrays. */
#include <keel/alloc.h>

#include <criterion/criterion.h>

#include <stdlib.h>
#include <string.h>

typedef struct ledger {
    int live;
    int requests;
    bool exhausted;
} ledger;

static void *resize(void *self, void *block, size_t size)
{
    ledger *l = self;
    if (size == 0) {
        l->live--;
        free(block);
        return NULL;
    }
    if (l->exhausted)
        return NULL;
    l->requests++;
    if (block)
        return realloc(block, size);
    l->live++;
    return memset(malloc(size), 0xa5, size);
}

Test(alloc, memory_is_zeroed_and_goes_back_to_its_allocator)
{
    ledger l = {0};
    const keel_allocator allocator = {resize, &l};
    uint8_t *bytes = keel_allocate(&allocator, 100);
    void *empty = keel_allocate(&allocator, 0);
    cr_assert(bytes && empty);
    cr_assert_eq(memcmp(bytes, (uint8_t[100]){0}, 100), 0);
    keel_release(&allocator, bytes);
    keel_release(&allocator, empty);
    keel_release(&allocator, NULL);
    cr_assert_eq(l.live, 0);
}

Test(alloc, array_grows_geometrically_and_keeps_its_items)
{
    ledger l = {0};
    const keel_allocator allocator = {resize, &l};
    KEEL_ARRAY(uint32_t) array = {0};
    bool pushed = true;
    for (uint32_t i = 0; i < 10000; i++)
        pushed &= KEEL_PUSH(&allocator, array, i * i);
    cr_assert(pushed);
    for (uint32_t i = 0; i < array.count; i++)
        cr_assert_eq(array.items[i], i * i);
    cr_assert_leq(l.requests, 14);
    cr_assert_leq(array.capacity, array.count + array.count / 3);
    keel_release(&allocator, array.items);
}

Test(alloc, failed_growth_leaves_the_array_unchanged)
{
    ledger l = {0};
    const keel_allocator allocator = {resize, &l};
    KEEL_ARRAY(uint64_t) array = {0};
    cr_assert(KEEL_PUSH(&allocator, array, 7));
    const uint32_t capacity = array.capacity;

    cr_assert_not(KEEL_RESERVE(&allocator, array, UINT32_MAX));
    l.exhausted = true;
    cr_assert_not(KEEL_RESERVE(&allocator, array, capacity));
    cr_assert(array.count == 1 && array.capacity == capacity && array.items[0] == 7);
    keel_release(&allocator, array.items);
}
