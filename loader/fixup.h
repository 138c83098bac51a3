/* Making the segments of an image right for their addresses, in the target's words. */
#ifndef KEEL_LOADER_FIXUP_H
#define KEEL_LOADER_FIXUP_H

#include "contents.h"

/* Where a segment is. The two are the same number only in the host's own space. */
typedef struct image_segment {
    keel_addr address;
    uint8_t *bytes;
    uint64_t size; /* only of a loaded image */
} image_segment;

typedef enum image_reloc_choice {
    ALL_RELOCS,
    ABSOLUTE_RELOCS, /* the others still hold when the whole image moves */
} image_reloc_choice;

/* NULL if the machine has no kind of this name. */
const keel_reloc_kind *keel_image_reloc_kind(const keel_machine *machine, const char *name);

/* Whether moving the image changes any object in a segment. */
bool keel_image_has_absolute_relocs(const image_contents *contents, const keel_machine *machine,
                                    image_segment_id segment);

keel_status keel_image_apply_relocs(const image_contents *contents, const keel_machine *machine,
                                    const image_segment segments[SEGMENT_COUNT],
                                    image_reloc_choice choice, keel_error *error);

/* Copies cells of the IO segment to the host slots of one segment, which is at `words`. */
void keel_image_fill_host_slots(const image_contents *contents, image_segment_id segment,
                                uint8_t *words, const uint8_t *cells);

#endif
