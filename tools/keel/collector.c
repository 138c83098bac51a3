/* Copies objects along a ring, breadth first. */
#include "collector.h"

#include <keel/roots.h>

enum {
    LINK_OFFSET = 8,
    POISON = 0xdb,
    FORWARDED = 1, /* the link of an object that has moved: its contents say where to */
};

static uint32_t offset_of(uint32_t object)
{
    return object % COLLECTOR_RING_OBJECTS * COLLECTOR_OBJECT_SIZE;
}

static uint64_t contents_of(const collector *c, uint32_t object)
{
    return keel_read(c->ring + offset_of(object), sizeof(uint64_t), c->machine->byte_order);
}

static keel_addr link_of(const collector *c, uint32_t object)
{
    return keel_read(c->ring + offset_of(object) + LINK_OFFSET, c->machine->word_size,
                     c->machine->byte_order);
}

static void fill(const collector *c, uint32_t object, uint64_t contents, keel_addr link)
{
    uint8_t *bytes = c->ring + offset_of(object);
    keel_write(bytes, sizeof contents, c->machine->byte_order, contents);
    keel_write(bytes + LINK_OFFSET, c->machine->word_size, c->machine->byte_order, link);
}

keel_addr collector_allocate(collector *c, uint64_t contents, keel_addr link)
{
    fill(c, c->next, contents, link);
    return c->address + offset_of(c->next++);
}

/* No object's link is an odd address in the ring. */
static keel_addr move(keel_addr ref, void *user)
{
    collector *c = user;
    if (ref - c->address >= COLLECTOR_RING_SIZE)
        return ref;
    const uint32_t object = (uint32_t)(ref - c->address) / COLLECTOR_OBJECT_SIZE;
    if (ref != c->address + offset_of(object) ||
        (object - c->first) % COLLECTOR_RING_OBJECTS >= c->old_count) {
        c->has_failed = true;
        return ref;
    }
    if (link_of(c, object) != c->address + FORWARDED)
        fill(c, object, collector_allocate(c, contents_of(c, object), link_of(c, object)),
             c->address + FORWARDED);
    return contents_of(c, object);
}

bool collector_run(collector *c, keel_heap *heap, keel_anchor *anchor, keel_addr *extra)
{
    c->old_count = collector_count(c);
    c->has_failed = false;
    const uint32_t first_copy = c->next;
    *extra = move(*extra, c);
    if (keel_visit_stack(anchor, move, c, NULL) != KEEL_OK ||
        keel_visit_heap(heap, move, c, NULL) != KEEL_OK)
        c->has_failed = true;
    for (uint32_t copy = first_copy; copy != c->next; copy++)
        fill(c, copy, contents_of(c, copy), move(link_of(c, copy), c));
    for (; c->first != first_copy; c->first++)
        memset(c->ring + offset_of(c->first), POISON, COLLECTOR_OBJECT_SIZE);
    return !c->has_failed && collector_count(c) < COLLECTOR_RING_OBJECTS / 2;
}
