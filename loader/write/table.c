/* The growth of a writer's hash tables. */
#include "table.h"

enum {
    FIRST_CAPACITY = 64
};

bool keel_table_grow(keel_image_writer *writer, writer_table *table)
{
    writer_table grown = {.count = table->count,
                          .capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY};
    if (grown.capacity <= PTRDIFF_MAX / sizeof(table_entry))
        grown.entries = keel_allocate(writer->allocator, grown.capacity * sizeof(table_entry));
    if (!grown.entries)
        return keel_writer_out_of_memory(writer);
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].key != 0)
            *table_probe(&grown, table->entries[i].key) = table->entries[i];
    }
    keel_release(writer->allocator, table->entries);
    *table = grown;
    return true;
}
