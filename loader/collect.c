/* What a collector asks of a loaded image and its ancestors. */
#include "loaded.h"

keel_range keel_image_segment(const keel_image *image, keel_segment segment)
{
    const size_t id = (size_t)segment - KEEL_SEGMENT_CODE;
    if (id >= SEGMENT_COUNT)
        return (keel_range){0};
    return (keel_range){image->segments[id].address, image->segments[id].size};
}

keel_segment keel_image_segment_of(const keel_image *image, keel_addr address)
{
    for (; image; image = image->parent) {
        for (keel_segment segment = KEEL_SEGMENT_MUTABLE; segment != KEEL_SEGMENT_NONE; segment--) {
            if (image_holds(keel_image_segment(image, segment), address))
                return segment;
        }
    }
    return KEEL_SEGMENT_NONE;
}

void keel_image_each_slot(const keel_image *image, keel_slot_visitor *visit, void *self)
{
    for (; image; image = image->parent) {
        const image_segment *segment = &image->segments[SEGMENT_MUTABLE];
        size_t word_size = (size_t)image->contents.header.word_size;
        size_t end = (size_t)segment->size / word_size;
        for (size_t first = 0; first < end; first += 64) {
            KEEL_EACH_BIT(bit, image_slots_from(&image->contents, first, end))
                visit(self, segment->bytes + (first + bit) * word_size);
        }
    }
}
