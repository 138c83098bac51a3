/* Making the segments of an image right for their addresses, in the target's words. */
#ifndef KEEL_LOADER_FIXUP_H
#define KEEL_LOADER_FIXUP_H

#include "move.h"

/* Where a segment is. The two are the same number only in the host's own space. */
typedef struct image_segment {
    keel_addr address;
    uint8_t *bytes;
    uint64_t size; /* only of a loaded image */
} image_segment;

typedef enum image_reloc_choice {
    ALL_RELOCS,
    ABSOLUTE_RELOCS, /* the others still hold when the whole image moves */
    SUBPRIM_RELOCS,
} image_reloc_choice;

static inline keel_addr image_cell(const keel_machine *machine,
                                   const image_segment segments[SEGMENT_COUNT], uint64_t import)
{
    return keel_read(segments[SEGMENT_IO].bytes + import * machine->word_size, machine->word_size,
                     machine->byte_order);
}

/* NULL if the machine has no kind of this name. */
const keel_reloc_kind *keel_image_reloc_kind(const keel_machine *machine, const char *name);

/* Whether moving the image changes any object in a segment. */
bool keel_image_has_absolute_relocs(const image_contents *contents, const keel_machine *machine,
                                    image_segment_id segment);

/* A call of a subprimitive takes the shortest way to what its cell holds. */
keel_status keel_image_apply_relocs(const image_contents *contents, const keel_machine *machine,
                                    const image_segment segments[SEGMENT_COUNT],
                                    image_reloc_choice choice, keel_error *error);

/* Copies cells of the IO segment to the host slots of one segment, which is at `words`. */
void keel_image_fill_host_slots(const image_contents *contents, image_segment_id segment,
                                uint8_t *words, const uint8_t *cells);

/* sites.c. These write into the objects: every site's saved word, the pointers among those that
 * move, and the cells that sites copy. */
keel_status keel_image_write_sites(const image_contents *contents, const keel_machine *machine,
                                   const image_segment segments[SEGMENT_COUNT], keel_error *error);
keel_status keel_image_move_sites(const image_contents *contents, const keel_machine *machine,
                                  const image_segment segments[SEGMENT_COUNT],
                                  const image_moves *moves, keel_error *error);
keel_status keel_image_fill_host_sites(const image_contents *contents, const keel_machine *machine,
                                       const image_segment segments[SEGMENT_COUNT],
                                       keel_error *error);

#endif
