/* The kit's collector, which moves every object each time and poisons the old places.
 *
 * An object has 16 bytes: an i64, and then a ref. Any other ref is left alone, as an immediate. */
#ifndef KEEL_TOOL_COLLECTOR_H
#define KEEL_TOOL_COLLECTOR_H

#include <keel/invoke.h>

enum {
    COLLECTOR_OBJECT_SIZE = 16,
    /* Objects go round this ring, so an old place stays poisoned for a long time. */
    COLLECTOR_RING_OBJECTS = 1 << 13,
    COLLECTOR_RING_SIZE = COLLECTOR_RING_OBJECTS * COLLECTOR_OBJECT_SIZE,
};

typedef struct collector {
    const keel_machine *machine;
    keel_addr address; /* of the ring, as the code under test sees it */
    uint8_t *ring;
    /* These count all the objects that there have been, and wrap round with the ring. */
    uint32_t first;
    uint32_t next;
    uint32_t old_count; /* while collecting: of the objects from `first` on that are to move */
    bool has_failed;
} collector;

/* The roots are the stack, the heap's code and `extra`. False if one of them is stale or is visited
 * twice, if the stack cannot be walked, or if half the ring is in use. */
bool collector_run(collector *c, keel_heap *heap, keel_anchor *anchor, keel_addr *extra);

KEEL_INLINE uint32_t collector_count(const collector *c)
{
    return c->next - c->first;
}

/* There is room for one after each run. */
keel_addr collector_allocate(collector *c, uint64_t contents, keel_addr link);

#endif
