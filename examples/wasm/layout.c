/* Gives each part of a module its place in the instance record. */
#include "layout.h"

#include <keel/bits.h>

bool wasm_has_entry(const wasm_module *module, uint32_t function)
{
    const wasm_entity *entity = wasm_entity_at(module, WASM_FUNCTION, function);
    return entity->is_referenced || entity->is_imported ||
           (module->has_start && module->start == function);
}

/* An offset that does not fit is harmless, since the record is then refused. */
static uint32_t take(uint64_t *size, uint64_t bytes)
{
    const uint64_t offset = *size;
    *size += bytes;
    return (uint32_t)offset;
}

static void place_entities(wasm_module *module, wasm_kind kind, uint64_t *size, uint32_t own_bytes,
                           uint32_t imported_bytes)
{
    for (uint32_t i = 0; i < module->entities[kind].count; i++) {
        wasm_entity *entity = &module->entities[kind].items[i];
        if (kind != WASM_FUNCTION || wasm_has_entry(module, i))
            entity->offset = take(size, entity->is_imported ? imported_bytes : own_bytes);
    }
}

static void place_extents(wasm_segments *segments, uint64_t *size, uint32_t word_size)
{
    for (uint32_t i = 0; i < segments->count; i++)
        segments->items[i].offset = take(size, WASM_SEGMENT_WORDS * word_size);
}

static void place_contents(wasm_segments *segments, uint64_t *size, uint64_t item_bytes)
{
    for (uint32_t i = 0; i < segments->count; i++) {
        wasm_segment *segment = &segments->items[i];
        if (segment->mode == WASM_PASSIVE)
            segment->contents_offset = take(size, segment->count * item_bytes);
    }
}

bool wasm_lay_out(wasm_module *module, uint32_t word_size, bool guards_memory)
{
    wasm_entity *memory =
        module->entities[WASM_MEMORY].count ? module->entities[WASM_MEMORY].items : NULL;
    if (memory)
        memory->offset =
            (memory->is_imported ? WASM_HEADER_MEMORY : WASM_HEADER_OWN_MEMORY) * word_size;

    /* The globals come first, where offsets are shortest. */
    uint64_t size = keel_align_up(WASM_HEADER_WORDS * word_size, WASM_GLOBAL_BYTES);
    place_entities(module, WASM_GLOBAL, &size, WASM_GLOBAL_BYTES, WASM_GLOBAL_BYTES);
    place_entities(module, WASM_TABLE, &size, WASM_EXTENT_WORDS * word_size, word_size);
    place_extents(&module->element_segments, &size, word_size);
    place_extents(&module->data_segments, &size, word_size);
    if (memory && !memory->is_imported && !guards_memory)
        module->bounds_offset = take(&size, (uint64_t)WASM_BOUND_COUNT * word_size);

    const uint32_t entry_bytes = WASM_ENTRY_WORDS * word_size;
    module->entries_offset = (uint32_t)size;
    place_entities(module, WASM_FUNCTION, &size, entry_bytes, entry_bytes);
    place_contents(&module->element_segments, &size, entry_bytes);

    module->bytes_offset = (uint32_t)size;
    place_contents(&module->data_segments, &size, 1);
    module->record_size = (uint32_t)size;
    return size <= INT32_MAX;
}
