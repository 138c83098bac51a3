/* Saving a code heap in an image, and having it back: the heap's side of keel/image.h.
 *
 *     keel_heap_each_snapshot(heap, keel_image_add_snapshot, writer, &error);
 *     keel_image_save(writer, "vm.img", &error);
 *
 *     keel_image *image = keel_image_load("vm.img", &options, &error);
 *     keel_heap_adopt_shelf(heap, keel_image_shelf(image), &error);
 *
 * Every call here is thread-safe. See docs/images.md. */
#ifndef KEEL_SAVING_H
#define KEEL_SAVING_H

#include <keel/code.h>
#include <keel/shelf.h>

KEEL_BEGIN_DECLS

/* Shows all the code that has not been freed: that of the shelves, and then what was placed, each
 * in the order that it came. It leaves out subprimitives, and what keel_heap_adopt registered. The
 * visitor must not use the heap. Fails with KEEL_NO_MEMORY, or KEEL_MALFORMED if a shelf is
 * damaged. */
KEEL_API keel_status keel_heap_each_snapshot(keel_heap *heap, keel_snapshot_visitor *visit,
                                             void *self, keel_error *error);

/* Registers all the objects of a shelf, in a time that does not depend on their number. They can
 * then be run, looked up, patched and freed like any other, but not moved. The first change to
 * machine code copies the shelf's into the heap's memory, at the addresses that it has.
 * keel_visit_heap leaves out objects that have not changed, whose refs lead into their image.
 *
 * A shelf is in one heap at a time, and must outlive it. KEEL_INVALID if the heap has other code at
 * those addresses, or KEEL_NO_MEMORY; one that has been patched may also fail as keel_code_patch
 * does. On any failure nothing has been adopted. */
KEEL_API keel_status keel_heap_adopt_shelf(keel_heap *heap, keel_shelf *shelf, keel_error *error);

/* The code that holds an address, which stays the heap's, or NULL. Safe in a signal handler. */
KEEL_API keel_code *keel_heap_code_at(keel_heap *heap, keel_addr address);

KEEL_END_DECLS

#endif
