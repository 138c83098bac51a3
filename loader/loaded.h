/* A loaded image, and the steps that put one into a space. */
#ifndef KEEL_LOADER_LOADED_H
#define KEEL_LOADER_LOADED_H

#include "fixup.h"

#include <keel/file.h>

struct keel_image {
    const keel_allocator *allocator;
    keel_space *space;
    keel_file file;      /* open only while there is something left to map */
    const uint8_t *view; /* of the whole file; the tables are read in place */
    image_contents contents;
    keel_range reservation; /* what to unmap; empty until there is one */
    keel_addr address;      /* in the reservation */
    image_segment segments[SEGMENT_COUNT];
    keel_placement *placements;
    keel_section *side_tables;
};

/* These four are all that know how bytes get from the file into the space. A space that is not
 * native needs them to copy, as keel_image_put_run does for what it cannot map. */

/* Finds the image its addresses. */
keel_status keel_image_reserve(keel_image *image, keel_image_position position, keel_error *error);

/* Fills a segment from the file, and gives it its final access unless `writable`. */
keel_status keel_image_put_segment(keel_image *image, image_segment_id id, bool writable,
                                   keel_error *error);

/* Gives its final access to a segment that was put as writable. */
keel_status keel_image_seal_segment(const keel_image *image, image_segment_id id,
                                    keel_error *error);

/* Fills a run of the block at `block`. It spends one of `*mappings` if it maps. */
keel_status keel_image_put_run(const keel_image *image, const image_run *run, keel_addr block,
                               uint32_t *mappings, keel_error *error);

#endif
