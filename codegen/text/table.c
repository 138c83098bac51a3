/* The table of names: open addressing, never more than half full. */
#include "text/table.h"

#include <keel/bits.h>

#include <string.h>

enum {
    FIRST_CAPACITY = 32,
    SPARSEST_KEPT = 32, /* entries for each name: an emptier table is not worth clearing */
};

/* It starts from the table's address, so that a text cannot be written to collide. No output
 * depends on it. */
KEEL_INLINE uint64_t mix(const keel_name_table *table, uint64_t bits)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (uintptr_t)table) * odd;
    return (bits ^ bits >> 32) * odd;
}

KEEL_INLINE bool is_short(uint32_t length)
{
    return length <= sizeof(uint64_t);
}

/* With the length, it tells a short name from every other. */
KEEL_INLINE uint64_t short_key(const char *name, uint32_t length)
{
    const uint8_t *bytes = (const uint8_t *)name;
    if (length >= 4)
        return (uint64_t)keel_read_le32(bytes + length - 4) << 32 | keel_read_le32(bytes);
    return length ? (uint32_t)(bytes[0] << 16 | bytes[length / 2] << 8 | bytes[length - 1]) : 0;
}

static uint32_t long_hash(const keel_name_table *table, const char *name, uint32_t length)
{
    uint64_t hash = short_key(name + length - sizeof hash, sizeof hash);
    for (uint32_t i = 0; length - i > sizeof hash; i += sizeof hash)
        hash = mix(table, hash) + short_key(name + i, sizeof hash);
    return (uint32_t)(mix(table, hash) >> 32);
}

/* Where the search for an entry starts, in any number of bits. */
KEEL_INLINE uint32_t home_of(const keel_name_table *table, const keel_table_entry *entry)
{
    return (uint32_t)(is_short(entry->size - 1) ? mix(table, entry->key) >> 32 : entry->key);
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
        if (!table->entries[i].size)
            continue;
        uint32_t at = home_of(table, &table->entries[i]);
        while (entries[at & (capacity - 1)].size)
            at++;
        entries[at & (capacity - 1)] = table->entries[i];
    }
    keel_release(table->allocator, table->entries);
    table->entries = entries;
    table->capacity = capacity;
    return true;
}

/* The name's entry, or else the free one that it would take. `wanted` has no start yet. */
KEEL_INLINE keel_table_entry *find(const keel_name_table *table, const keel_table_entry *wanted,
                                   const char *name)
{
    const uint32_t length = wanted->size - 1;
    for (uint32_t at = home_of(table, wanted);; at++) {
        keel_table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (entry->size == 0)
            return entry;
        if (entry->size == wanted->size &&
            (is_short(length)
                 ? entry->key == wanted->key
                 : (uint32_t)entry->key == wanted->key &&
                       memcmp(table->names.items + (entry->key >> 32), name, length) == 0))
            return entry;
    }
}

uint32_t *keel_table_number(keel_name_table *table, const char *name, uint32_t length)
{
    if (table->count >= table->capacity / 2 && !grow(table))
        return NULL;
    keel_table_entry wanted = {.key = is_short(length) ? short_key(name, length)
                                                       : long_hash(table, name, length),
                               .size = length + 1};
    keel_table_entry *entry = find(table, &wanted, name);
    if (entry->size)
        return &entry->number;

    if (!is_short(length)) {
        if (!KEEL_RESERVE(table->allocator, table->names, length))
            return NULL;
        wanted.key |= (uint64_t)table->names.count << 32;
        memcpy(table->names.items + table->names.count, name, length);
        table->names.count += length;
    }
    *entry = wanted;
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
