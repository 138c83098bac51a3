/* The table of names: open addressing, never more than half full. */
#include "text/table.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 32,
    SPARSEST_KEPT = 32, /* entries for each name: an emptier table is not worth clearing */
};

/* It starts from the table's address, so that a text cannot be written to collide. No output
 * depends on it. */
KEEL_INLINE uint32_t hash_of(const keel_name_table *table, const char *name, uint32_t length)
{
    uint64_t hash = (uintptr_t)table;
    for (uint32_t i = 0; i < length; i++)
        hash = ((hash ^ hash >> 32) + (uint8_t)name[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(hash >> 32) | UINT32_C(1) << 31;
}

/* Most names are too short to pay for a call of memcmp. */
KEEL_INLINE bool are_same(const char *a, const char *b, uint32_t length)
{
    uint32_t i = 0;
    while (i < length && a[i] == b[i])
        i++;
    return i == length;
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
    uint32_t hash = hash_of(table, name, length);
    keel_table_entry *entry = NULL;
    for (uint32_t at = hash; (entry = &table->entries[at & (table->capacity - 1)])->hash; at++)
        if (entry->hash == hash && entry->length == length &&
            are_same(table->names.items + entry->start, name, length))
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
    if (table->count < table->capacity / SPARSEST_KEPT && table->capacity > FIRST_CAPACITY)
        keel_table_release(table);
    else if (table->count > 0)
        memset(table->entries, 0, table->capacity * sizeof *table->entries);
    table->count = table->names.count = 0;
}

void keel_table_release(keel_name_table *table)
{
    keel_release(table->allocator, table->entries);
    keel_release(table->allocator, table->names.items);
    *table = (keel_name_table){.allocator = table->allocator};
}
