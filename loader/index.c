/* The index of an image's objects, which a writer saves or a loader makes. */
#include "contents.h"

static void set_column(uint8_t *index, size_t row, size_t column, uint64_t value)
{
    keel_write(index + row * sizeof(image_index_row) + column, sizeof value, KEEL_LITTLE_ENDIAN,
               value);
}

/* Within a segment, objects lie in the order of their rows. */
void keel_image_index_objects(const image_section *objects, uint8_t *index)
{
    size_t rank = 0;
    for (image_segment_id segment = SEGMENT_CODE; segment <= SEGMENT_IMMUTABLE; segment++) {
        uint64_t side_tables = 0;
        for (size_t i = 0; i < objects->size / sizeof(image_object); i++) {
            image_object object;
            image_copy_record(&object, objects->bytes + i * sizeof object, sizeof object);
            if (object.segment == segment) {
                set_column(index, i, offsetof(image_index_row, first_side_table), side_tables);
                set_column(index, rank++, offsetof(image_index_row, by_address), i);
            }
            side_tables += object.side_table_count;
        }
    }
}
