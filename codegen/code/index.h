/* Disjoint ranges of addresses in order: a skip list that is read without a lock.
 *
 * One writer changes it at a time. A region that it removes must outlive the readers (grace.h). */
#ifndef KEEL_CODE_INDEX_H
#define KEEL_CODE_INDEX_H

#include <keel/base.h>

#include <stdatomic.h>

enum {
    KEEL_INDEX_LEVELS = 8 /* each has a quarter of the regions of the one below */
};

typedef struct keel_region keel_region;
typedef _Atomic(keel_region *) keel_region_link;

struct keel_region {
    keel_addr start;
    keel_addr end;
    keel_region_link next[KEEL_INDEX_LEVELS];
};

/* All zeros is empty. */
typedef struct keel_index {
    keel_region_link first[KEEL_INDEX_LEVELS];
    uint64_t insertions;
} keel_index;

/* False if the region, which is not empty, overlaps another. */
bool keel_index_insert(keel_index *index, keel_region *region);
void keel_index_remove(keel_index *index, const keel_region *region);

/* For the writer: the first region that ends after `address`, or NULL. */
keel_region *keel_index_from(keel_index *index, keel_addr address);

/* The region that holds `address`, or NULL. */
KEEL_INLINE keel_region *keel_index_find(keel_index *index, keel_addr address)
{
    keel_region_link *links = index->first;
    for (uint32_t level = KEEL_INDEX_LEVELS; level-- > 0;) {
        keel_region *region = atomic_load_explicit(&links[level], memory_order_acquire);
        while (region && region->start <= address) {
            if (address < region->end)
                return region;
            links = region->next;
            region = atomic_load_explicit(&links[level], memory_order_acquire);
        }
    }
    return NULL;
}

#endif
