/* Gathers stack maps, and writes them in the form that code/tables.h reads. */
#ifndef KEEL_EMIT_MAPS_H
#define KEEL_EMIT_MAPS_H

#include "emit/unit.h"

/* ---- Gathering a map, for a tier ---- */

typedef struct keel_map_builder {
    KEEL_ARRAY(keel_ref_run) runs;
    keel_unit *unit;
    uint32_t word_size;
} keel_map_builder;

KEEL_INLINE void keel_map_start(keel_map_builder *map, keel_unit *unit, uint32_t word_size)
{
    map->runs.count = 0;
    map->unit = unit;
    map->word_size = word_size;
}

/* Adds `count` words. Those that come in rising order, and adjoin, make one run. */
void keel_map_add(keel_map_builder *map, uint32_t offset, uint32_t count);

/* Adds the word at `offset` + n * `step` for each bit n. */
void keel_map_add_marked(keel_map_builder *map, uint32_t offset, uint32_t step, uint64_t bits);

KEEL_INLINE keel_stack_map keel_map_so_far(const keel_map_builder *map)
{
    return (keel_stack_map){.runs = map->runs.items, .run_count = map->runs.count};
}

/* ---- Encoding ---- */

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
