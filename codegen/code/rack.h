/* A rack is what a heap keeps of a shelf: room for the records of its objects, each of which is
 * filled in when it is first found. All but the first call need the heap's lock. */
#ifndef KEEL_CODE_RACK_H
#define KEEL_CODE_RACK_H

#include "code/heap.h"

#include <keel/saving.h>

typedef struct keel_rack_place keel_rack_place;

typedef struct keel_rack {
    keel_heap *heap;
    keel_shelf *shelf;
    keel_run machine_code; /* each has no chunk if the shelf has no such code */
    keel_run interpreted_code;
    keel_rack_place *places;
    struct keel_rack *next; /* the one that was adopted after it */
} keel_rack;

/* As keel_pool_owner_near, and as safe in a signal handler. */
keel_code *keel_rack_owner_near(keel_rack *rack, keel_addr address);

/* NULL if it has been freed, or is damaged. */
keel_code *keel_rack_code(keel_rack *rack, size_t object);

bool keel_rack_has_freed(const keel_rack *rack, size_t object);

/* These two take code of a rack. The first makes it writable. */
keel_status keel_rack_open(keel_rack *rack, keel_code *code, keel_error *error);
void keel_rack_forget(keel_code *code);

/* Before the heap's pools go. */
void keel_heap_free_racks(keel_heap *heap);

#endif
