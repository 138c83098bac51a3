/* Writes stack maps in the form that code/tables.h reads. */
#ifndef KEEL_EMIT_MAPS_H
#define KEEL_EMIT_MAPS_H

#include "emit/unit.h"

/* Gives the map's value for the table of maps. One that is not small is appended to `parts`. False
 * when memory runs out. */
bool keel_map_encode(const keel_allocator *allocator, keel_bytes *parts, uint32_t word_size,
                     const keel_stack_map *map, uint32_t *value);

/* `value` leads to the last map in the unit's parts. Drops that if an earlier one is equal, and
 * returns the value to use. */
uint32_t keel_unit_share_map(keel_unit *unit, uint32_t value);

/* The same for a map that is in other `parts`. */
uint32_t keel_unit_copy_map(keel_unit *unit, const keel_bytes *parts, uint32_t value);

#endif
