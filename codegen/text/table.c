/* The table of names: open addressing, never more than half full. */
#include "text/table.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 64
};

static uint32_t hash_of(const char *name, uint32_t length)
{
    uint64_t hash = length;
    for (uint32_t i = 0; i < length; i++) {
        hash = (hash + (uint8_t)name[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return (uint32_t)hash | UINT32_C(1) << 31;
}

static bool grow(keel_name_table *table)
{
    uint32_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    size_t size = 0;
    if (!capacity || __builtin_mul_overflow(capacity, sizeof(keel_table_entry), &size))
        return false;
    keel_table_entry *entries = keel_allocate(table->allocator, size);
    if (!entries)
        return false;
    for (uint32_t i = 0; i < table->capacity; i++) {
        if (!table->entries[i].hash)
            continue;
        uint32_t at = table->entries[i].hash;
        while (entries[at & (capacity - 1)].hash)
            at++;
        entries[at & (capacity - 1)] = table->entries[i];
    }
    keel_release(table->allocator, table->entries);
    table->entries = entries;
    table->capacity = capacity;
    return true;
}

uint32_t *keel_table_number(keel_name_table *table, const char *name, uint32_t length)
{
    if (table->count >= table->capacity / 2 && !grow(table))
        return NULL;
    uint32_t hash = hash_of(name, length);
    keel_table_entry *entry = NULL;
    for (uint32_t at = hash; (entry = &table->entries[at & (table->capacity - 1)])->hash; at++)
        if (entry->hash == hash && entry->length == length &&
            memcmp(table->names.items + entry->start, name, length) == 0)
            return &entry->number;

    /* The spare byte gives even an empty name an address. */
    if (!KEEL_RESERVE(table->allocator, table->names, (uint64_t)length + 1))
        return NULL;
    *entry = (keel_table_entry){.hash = hash, .start = table->names.count, .length = length};
    memcpy(table->names.items + entry->start, name, length);
    table->names.count += length;
    table->count++;
    return &entry->number;
}

void keel_table_clear(keel_name_table *table)
{
    keel_release(table->allocator, table->entries);
    keel_release(table->allocator, table->names.items);
    *table = (keel_name_table){.allocator = table->allocator};
}
