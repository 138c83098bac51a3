/* Gathers and encodes stack maps, and keeps one copy of those that are equal. */
#include "emit/maps.h"

enum {
    FIRST_KNOWN_MAPS = 64
};

void keel_map_add(keel_map_builder *map, uint32_t offset, uint32_t count)
{
    keel_ref_run *runs = map->runs.items;
    const uint32_t last = map->runs.count - 1;
    if (map->runs.count && runs[last].offset + runs[last].count * map->word_size == offset)
        runs[last].count += count;
    else if (count && !KEEL_PUSH(map->unit->allocator, map->runs, (keel_ref_run){offset, count}))
        keel_unit_out_of_memory(map->unit);
}

void keel_map_add_marked(keel_map_builder *map, uint32_t offset, uint32_t step, uint64_t bits)
{
    while (bits) {
        /* The lowest bit, or where words adjoin, its whole run. */
        const uint64_t others =
            bits & (step == map->word_size ? bits + (bits & (0 - bits)) : bits - 1);
        keel_map_add(map, offset + keel_lowest_bit(bits) * step, keel_count_bits(bits ^ others));
        bits = others;
    }
}

/* ---- Encoding ---- */

/* 0 if the map has no small form. */
static uint32_t small_form(const keel_stack_map *map, uint32_t word_size)
{
    if (map->derived_count)
        return 0;
    const uint32_t shift = keel_lowest_bit(word_size);
    uint32_t first = KEEL_MAP_FIRST_LIMIT - 1;
    for (uint32_t i = 0; i < map->run_count; i++)
        if (map->runs[i].count && map->runs[i].offset >> shift < first)
            first = map->runs[i].offset >> shift;

    uint32_t bits = 0;
    for (uint32_t i = 0; i < map->run_count; i++) {
        const keel_ref_run run = map->runs[i];
        const uint32_t start = (run.offset >> shift) - first;
        if (!run.count)
            continue;
        if (run.offset & (word_size - 1) || (uint64_t)start + run.count > KEEL_MAP_BITS)
            return 0;
        bits |= ((UINT32_C(1) << run.count) - 1) << start;
    }
    if (!bits)
        return KEEL_MAP_EMPTY;
    return bits << KEEL_MAP_BITS_SHIFT | first << KEEL_MAP_FIRST_SHIFT |
           (word_size == 8 ? KEEL_MAP_IS_WIDE : 0) | KEEL_MAP_IS_SMALL;
}

/* Writes a pair for each stretch of runs that adjoin, and returns how many. */
static uint32_t write_runs(uint8_t *to, const keel_stack_map *map, uint32_t word_size)
{
    size_t written = 0;
    for (uint32_t i = 0; i < map->run_count;) {
        keel_ref_run run = map->runs[i++];
        while (i < map->run_count && map->runs[i].offset == run.offset + run.count * word_size)
            run.count += map->runs[i++].count;
        if (run.count)
            keel_write_pair(to + KEEL_PAIR_BYTES * written++, run.offset, run.count);
    }
    return (uint32_t)written;
}

bool keel_map_encode(const keel_allocator *allocator, keel_bytes *parts, uint32_t word_size,
                     const keel_stack_map *map, uint32_t *value)
{
    *value = small_form(map, word_size);
    if (*value)
        return true;
    const uint64_t most = (uint64_t)1 + map->run_count + map->derived_count;
    if (!KEEL_RESERVE(allocator, *parts, most * KEEL_PAIR_BYTES))
        return false;

    *value = parts->count;
    uint8_t *counts = parts->items + parts->count;
    const uint32_t run_count = write_runs(counts + KEEL_PAIR_BYTES, map, word_size);
    keel_write_pair(counts, run_count, map->derived_count);
    parts->count += KEEL_PAIR_BYTES * (1 + run_count);
    for (uint32_t i = 0; i < map->derived_count; i++, parts->count += KEEL_PAIR_BYTES)
        keel_write_pair(parts->items + parts->count, map->derived[i].offset, map->derived[i].base);
    return true;
}

/* ---- Sharing ---- */

static uint32_t size_of(const uint8_t *counts)
{
    return KEEL_PAIR_BYTES * (1 + keel_column(counts, 0) + keel_column(counts, 1));
}

/* The place in the hash table that has an equal map, or else is free. */
static uint32_t *place_of(const keel_unit *unit, uint32_t value)
{
    const uint8_t *parts = unit->tables[KEEL_TABLE_MAP_PARTS].items;
    const uint32_t size = size_of(parts + value);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < size / 4; i++)
        hash = (hash + keel_column(parts + value, i)) * UINT64_C(0x9e3779b97f4a7c15);

    for (uint32_t at = (uint32_t)(hash >> 32);; at++) {
        uint32_t *place = &unit->known_maps.items[at & (unit->known_maps.count - 1)];
        if (*place == KEEL_ABSENT ||
            (size_of(parts + *place) == size && memcmp(parts + *place, parts + value, size) == 0))
            return place;
    }
}

/* Doubles the hash table, and enters the maps below `end` afresh. */
static bool grow_known_maps(keel_unit *unit, uint32_t end)
{
    const uint32_t more = unit->known_maps.count ? unit->known_maps.count : FIRST_KNOWN_MAPS;
    if (!KEEL_RESERVE(unit->allocator, unit->known_maps, more)) {
        keel_unit_out_of_memory(unit);
        return false;
    }
    unit->known_maps.count += more;
    memset(unit->known_maps.items, 0xff, unit->known_maps.count * sizeof(uint32_t));
    for (uint32_t at = 0; at < end; at += size_of(unit->tables[KEEL_TABLE_MAP_PARTS].items + at))
        *place_of(unit, at) = at;
    return true;
}

uint32_t keel_unit_share_map(keel_unit *unit, uint32_t value)
{
    if (value & KEEL_MAP_IS_SMALL)
        return value;
    keel_unit_start_annotating(unit);
    if (2 * unit->known_map_count >= unit->known_maps.count && !grow_known_maps(unit, value))
        return KEEL_MAP_EMPTY;
    uint32_t *place = place_of(unit, value);
    if (*place == KEEL_ABSENT) {
        *place = value;
        unit->known_map_count++;
    } else {
        unit->tables[KEEL_TABLE_MAP_PARTS].count = value;
    }
    return *place;
}

uint32_t keel_unit_copy_map(keel_unit *unit, const keel_bytes *parts, uint32_t value)
{
    if (value & KEEL_MAP_IS_SMALL)
        return value;
    const uint32_t size = size_of(parts->items + value);
    uint8_t *copy = keel_unit_extend(unit, KEEL_TABLE_MAP_PARTS, size);
    if (!copy)
        return KEEL_MAP_EMPTY;
    memcpy(copy, parts->items + value, size);
    return keel_unit_share_map(unit, unit->tables[KEEL_TABLE_MAP_PARTS].count - size);
}
