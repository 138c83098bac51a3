/* Adding regions to an index, and taking them out. */
#include "code/index.h"

#include <keel/bits.h>

/* At each level, the link that leads to the first region that ends after `address`. */
static void find_links(keel_index *index, keel_addr address,
                       keel_region_link *found[KEEL_INDEX_LEVELS])
{
    keel_region_link *links = index->first;
    for (uint32_t level = KEEL_INDEX_LEVELS; level-- > 0;) {
        for (keel_region *next = links[level]; next && next->end <= address; next = links[level])
            links = next->next;
        found[level] = &links[level];
    }
}

keel_region *keel_index_from(keel_index *index, keel_addr address)
{
    keel_region_link *links[KEEL_INDEX_LEVELS];
    find_links(index, address, links);
    return *links[0];
}

bool keel_index_insert(keel_index *index, keel_region *region)
{
    keel_region_link *links[KEEL_INDEX_LEVELS];
    find_links(index, region->start, links);
    const keel_region *after = *links[0];
    if (after && after->start < region->end)
        return false;

    /* From the bottom up, since a reader that meets the region at one level goes down from it. */
    uint32_t height = keel_lowest_bit(++index->insertions) / 2 + 1;
    for (uint32_t level = 0; level < height && level < KEEL_INDEX_LEVELS; level++) {
        region->next[level] = *links[level];
        *links[level] = region;
    }
    return true;
}

void keel_index_remove(keel_index *index, const keel_region *region)
{
    keel_region_link *links[KEEL_INDEX_LEVELS];
    find_links(index, region->start, links);
    for (uint32_t level = KEEL_INDEX_LEVELS; level-- > 0;) {
        if (*links[level] == region)
            *links[level] = region->next[level];
    }
}
