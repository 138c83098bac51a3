/* A hash table from names to numbers. It keeps its own copy of each name. */
#ifndef KEEL_TEXT_TABLE_H
#define KEEL_TEXT_TABLE_H

#include <keel/alloc.h>

typedef KEEL_ARRAY(char) keel_chars;

typedef struct keel_table_entry {
    /* A short name's bytes. For a long one, its hash and above that its start in `names`. */
    uint64_t key;
    uint32_t size; /* the name's length plus 1; 0 in a free entry */
    uint32_t number;
} keel_table_entry;

/* All zeros, but for the allocator, is empty. It must not move. */
typedef struct keel_name_table {
    const keel_allocator *allocator;
    keel_table_entry *entries;
    uint32_t count;
    uint32_t capacity; /* a power of two */
    keel_chars names;
} keel_name_table;

/* The name's number, which is 0 until the caller sets it. The pointer lasts until the next call.
 * NULL when memory runs out. */
uint32_t *keel_table_number(keel_name_table *table, const char *name, uint32_t length);

/* Empties the table, in a time that does not grow with what it has ever held. */
void keel_table_clear(keel_name_table *table);
void keel_table_release(keel_name_table *table);

#endif
