/* A table is a tree in which the bits of a key, from the lowest up, spell the way to its entry. So
 * it needs no balancing, and is never deeper than a word is wide. */
#include "table.h"

struct table {
    uintptr_t key;
    void *value;
    table *sides[2];
};

void *look_up(const table *t, uintptr_t key)
{
    for (uintptr_t way = key / ALIGNMENT; t && t->key != key; way /= 2)
        t = t->sides[way % 2];
    return t ? t->value : NULL;
}

static table *entry_for(table **t, uintptr_t key, bool copies_the_way)
{
    for (uintptr_t way = key / ALIGNMENT;; t = &(*t)->sides[way % 2], way /= 2) {
        if (!*t || copies_the_way) {
            table *made = scratch(1, sizeof *made);
            *made = *t ? **t : (table){.key = key};
            *t = made;
        }
        if ((*t)->key == key)
            return *t;
    }
}

void put(table **t, uintptr_t key, void *value)
{
    entry_for(t, key, false)->value = value;
}

table *extended(table *t, uintptr_t key, void *value)
{
    entry_for(&t, key, true)->value = value;
    return t;
}
