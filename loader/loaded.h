/* A loaded image, and the steps that put one into a space. */
#ifndef KEEL_LOADER_LOADED_H
#define KEEL_LOADER_LOADED_H

#include "fixup.h"
#include "move.h"

#include <pthread.h>

/* Pages that move as one. An image is one part, unless its mutable segment is apart. */
typedef struct image_part {
    keel_range own;         /* the addresses that the file gives it */
    keel_addr address;      /* in the reservation */
    keel_range reservation; /* what to unmap; empty until there is one */
} image_part;

typedef enum image_part_id {
    PART_MAIN,
    PART_APART,
    PART_COUNT
} image_part_id;

typedef struct loaded_block loaded_block;

struct keel_image {
    const keel_allocator *allocator;
    keel_space *space;
    bool trusted;
    keel_file file;       /* open only while there is something left to map from it */
    uint64_t file_offset; /* of the image */
    const uint8_t *view;  /* of the whole file */
    size_t view_size;
    uint8_t *kept; /* copies of the sections, at their offsets, if they cannot be mapped */
    image_contents contents; /* in the view or the copies */
    image_part parts[PART_COUNT];
    KEEL_ARRAY(image_move) moves; /* of each part, here or in an ancestor, not at its own address */
    image_segment segments[SEGMENT_COUNT];
    loaded_block *blocks; /* by name */
    keel_shelf shelf;
    const uint8_t *index; /* of the objects: the file's, or else the next */
    uint8_t *own_index;
    keel_image *self;          /* a query is const to its caller, yet may make the list */
    pthread_mutex_t list_lock; /* of the next two, which are NULL until they are needed */
    keel_placement *placements;
    keel_section *side_tables;
    keel_image *parent; /* NULL until the load has succeeded */
    keel_image *child;
    uint8_t *replaced; /* what the ancestors held before this image's changes */
    bool unloaded;     /* by the VM, so it goes when its child does */
};

static inline void *image_pointer(keel_addr address)
{
    return (void *)(uintptr_t)address;
}

static inline image_moves image_moves_of(const keel_image *image)
{
    return keel_image_moves(&image->contents, image->moves.items, image->moves.count);
}

static inline bool image_moves_pointers(const keel_image *image, image_segment_id id)
{
    return image->moves.count > 0 && id >= SEGMENT_IMMUTABLE &&
           image->contents.sections[image_pointers_of(id)].size > 0;
}

/* What a root or a link leads to. */
keel_addr keel_image_address_of(const keel_image *image, uint64_t segment, uint64_t offset);

/* blocks.c */

keel_status keel_image_list_blocks(keel_image *image, keel_error *error);

/* shelf.c */

keel_status keel_image_shelve_objects(keel_image *image, keel_error *error);

/* Makes sure of `placements`, and that all the tables of objects have been checked. */
keel_status keel_image_list_objects(const keel_image *image, keel_error *error);

/* snapshots.c */

keel_status keel_image_each_snapshot(const keel_image *image, keel_snapshot_visitor *visit,
                                     void *self, keel_error *error);

/* source.c */

typedef enum image_source_kind {
    SOURCE_FILE,
    SOURCE_OFFSET,
    SOURCE_APPENDED,
    SOURCE_MEMORY,
} image_source_kind;

typedef struct image_source {
    image_source_kind kind;
    const char *path;
    uint64_t offset;
    const uint8_t *bytes;
    size_t size;
} image_source;

/* Finds and parses the image, and verifies all but its data segments. The file stays open only if
 * it can be mapped from. */
keel_status keel_image_open(keel_image *image, const image_source *source, keel_error *error);

/* Once the segments are in place, lets go of all that later calls do not need. */
void keel_image_finish_reading(keel_image *image);

void keel_image_close(keel_image *image);

static inline bool image_can_map(const keel_image *image)
{
    return image->file.descriptor >= 0;
}

/* reserve.c */

/* Finds the parts and the segments their addresses, and lists the moves. */
keel_status keel_image_reserve(keel_image *image, const keel_image_options *options,
                               keel_error *error);

/* map.c: all that knows how bytes get from the file into the space. */

/* Fills a segment, verifies it and moves its pointers if it is data, and gives it its final access
 * unless `writable`. */
keel_status keel_image_put_segment(const keel_image *image, image_segment_id id, bool writable,
                                   keel_error *error);

/* Gives its final access to a segment that was put as writable. */
keel_status keel_image_seal_segment(const keel_image *image, image_segment_id id,
                                    keel_error *error);

/* Makes the code writable in place of executable, after it was put as not writable. */
keel_status keel_image_unseal_code(const keel_image *image, keel_error *error);

/* Fills a run of the block at `block`. It spends one of `*mappings` if it maps. */
keel_status keel_image_put_run(const keel_image *image, const image_run *run, keel_addr block,
                               uint32_t *mappings, keel_error *error);

/* family.c */

/* Checks that `parent`, which may be NULL, is the one that the image was saved on. */
keel_status keel_image_check_parent(const keel_image *image, const keel_image *parent,
                                    keel_error *error);

/* Makes the image's changes to its ancestors, or none if it fails. */
keel_status keel_image_join_parent(keel_image *image, keel_image *parent, keel_error *error);

/* Undoes them. */
void keel_image_leave_parent(keel_image *image);

/* What the mutable segment of `ancestor`, which has one and may be the image itself, held when the
 * image had just been loaded. NULL when memory runs out. */
uint8_t *keel_image_replay(const keel_image *image, const keel_image *ancestor,
                           const keel_allocator *allocator);

#endif
