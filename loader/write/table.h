/* A hash table from numbers that are not 0 to numbers. Nothing goes through it in order, so the
 * addresses that it holds cannot show in a file. */
#ifndef KEEL_LOADER_TABLE_H
#define KEEL_LOADER_TABLE_H

#include "writer.h"

KEEL_COLD bool keel_table_grow(keel_image_writer *writer, writer_table *table);

/* The entry of `key`, or the free one where it belongs. The table has entries. */
KEEL_INLINE table_entry *table_probe(const writer_table *table, uint64_t key)
{
    table_entry *entries = (table_entry *)(void *)table->entries.bytes;
    for (size_t i = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32);; i++) {
        table_entry *entry = &entries[i & (table->capacity - 1)];
        if (entry->key == key || entry->key == 0)
            return entry;
    }
}

/* 0 if there is none. */
KEEL_INLINE uint64_t table_get(const writer_table *table, uint64_t key)
{
    return table->count > 0 ? table_probe(table, key)->value : 0;
}

static inline bool table_put(keel_image_writer *writer, writer_table *table, uint64_t key,
                             uint64_t value)
{
    if (2 * table->count >= table->capacity && !keel_table_grow(writer, table))
        return false;
    table_entry *entry = table_probe(table, key);
    table->count += entry->key == 0;
    *entry = (table_entry){key, value};
    return true;
}

static inline void table_free(const keel_allocator *allocator, const writer_table *table)
{
    keel_image_buffer_free(allocator, &table->entries);
}

#endif
