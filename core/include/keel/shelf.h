/* Placed code as plain records, which is how a code heap is saved in an image and comes back from
 * one. A program passes these between keel/saving.h and keel/image.h, and need not look inside. */
#ifndef KEEL_SHELF_H
#define KEEL_SHELF_H

#include <keel/object.h>

KEEL_BEGIN_DECLS

/* Imports, and the host's view of their cells. */
typedef struct keel_cells {
    const keel_import *imports;
    const uint8_t *words;
    uint32_t count;
} keel_cells;

/* An object as it is now. It lasts only as long as the visit that shows it. */
typedef struct keel_snapshot {
    const char *name;
    const keel_object *object; /* its bytes are the placed ones, with the sites' present words */
    keel_addr address;
    const uint8_t *cells; /* the host's view of its own */
    keel_cells known;     /* these name the host's functions that its sites may lead to */
} keel_snapshot;

typedef void keel_snapshot_visitor(void *self, const keel_snapshot *snapshot);

/* Many placed objects, each of which is described only when it is asked for. They are numbered from
 * 0. The hooks are thread-safe, and all but `each` are safe in a signal handler. */
typedef struct keel_shelf keel_shelf;
struct keel_shelf {
    size_t count;
    keel_range machine_code;
    keel_range machine_pages; /* hold it and nothing else, and are aligned to 64 KiB */
    keel_range interpreted_code;
    keel_range cells; /* of all the imports */
    bool is_patched;  /* a heap sets this before it first changes any */

    /* The number of the last object that starts at or before an address; `count` if none does. */
    size_t (*find)(const keel_shelf *shelf, keel_addr address);
    /* False if the object's description is damaged. It leaves `sections` NULL. */
    bool (*describe)(const keel_shelf *shelf, size_t object, keel_placement *placement);
    /* One of the sections of an object that has been described. Empty if it is damaged. */
    keel_section (*section)(const keel_shelf *shelf, size_t object, uint32_t index);
    /* Shows every object, in order. */
    keel_status (*each)(const keel_shelf *shelf, keel_snapshot_visitor *visit, void *self,
                        keel_error *error);
};

KEEL_END_DECLS

#endif
