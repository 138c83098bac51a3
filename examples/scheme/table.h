/* Tables for the compiler, keyed by address. They are in scratch memory, and NULL is an empty one.
 */
#ifndef SCHEME_TABLE_H
#define SCHEME_TABLE_H

#include "vm.h"

typedef struct table table;

/* NULL if the key has no value. */
void *look_up(const table *t, uintptr_t key);

void put(table **t, uintptr_t key, void *value);

/* Leaves `t` as it was, and shares most of it. */
table *extended(table *t, uintptr_t key, void *value);

#endif
