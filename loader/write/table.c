/* The growth of a writer's hash tables. */
#include "table.h"

enum {
    FIRST_CAPACITY = 64
};

bool keel_table_grow(keel_image_writer *writer, writer_table *table)
{
    writer_table grown = {.count = table->count,
                          .capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY};
    if (grown.capacity > PTRDIFF_MAX / sizeof(table_entry))
        return keel_writer_out_of_memory(writer);
    if (!keel_writer_append(writer, &grown.entries, NULL, grown.capacity * sizeof(table_entry)))
        return false;
    const table_entry *old = (const table_entry *)(void *)table->entries.bytes;
    for (size_t i = 0; i < table->capacity; i++) {
        if (old[i].key != 0)
            *table_probe(&grown, old[i].key) = old[i];
    }
    table_free(writer->allocator, table);
    *table = grown;
    return true;
}
