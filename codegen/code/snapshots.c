/* Showing all of a heap's code as it is now, so that it can be saved. */
#include "code/linkage.h"
#include "code/rack.h"
#include "code/sites.h"

#include <stdlib.h>

typedef struct listed_code {
    uint64_t serial;
    const keel_code *code;
} listed_code;

typedef struct showing {
    keel_heap *heap;
    keel_snapshot_visitor *visit;
    void *self;
    keel_error *error;
    const keel_rack *rack; /* that is being shown, and its next object */
    size_t object;
    KEEL_ARRAY(listed_code) placed;
    KEEL_ARRAY(keel_section) sections; /* room for one object's */
} showing;

static keel_status out_of_memory(const showing *s)
{
    return keel_fail(s->error, KEEL_NO_MEMORY, "out of memory for listing the heap's code");
}

static void show_unless_freed(void *self, const keel_snapshot *snapshot)
{
    showing *s = self;
    if (!keel_rack_has_freed(s->rack, s->object++))
        s->visit(s->self, snapshot);
}

static keel_status show_racks(showing *s)
{
    keel_status status = KEEL_OK;
    for (s->rack = s->heap->racks; s->rack && status == KEEL_OK; s->rack = s->rack->next) {
        s->object = 0;
        status = s->rack->shelf->each(s->rack->shelf, show_unless_freed, s, s->error);
    }
    return status;
}

static bool list_pool(showing *s, keel_pool *pool)
{
    for (const keel_chunk *chunk = keel_pool_chunk_from(pool, 0); chunk;
         chunk = keel_pool_chunk_from(pool, chunk->region.end)) {
        for (uint32_t at = 0; at < chunk->granules; at++) {
            const keel_code *code = chunk->owners[at];
            if (code && code->body.first == at && code->alignment && code->serial &&
                !KEEL_PUSH(s->heap->allocator, s->placed, (listed_code){code->serial, code}))
                return false;
        }
    }
    return true;
}

static int by_serial(const void *left, const void *right)
{
    const uint64_t a = ((const listed_code *)left)->serial;
    const uint64_t b = ((const listed_code *)right)->serial;
    return (a > b) - (a < b);
}

static keel_status show_code(showing *s, const keel_code *code)
{
    keel_object object = keel_code_outline(code);
    object.bytes = keel_code_readable(code, s->error);
    if (!object.bytes)
        return KEEL_INVALID;
    if (!KEEL_RESERVE(s->heap->allocator, s->sections, keel_most_sections(code)))
        return out_of_memory(s);
    object.sections = s->sections.items;
    object.section_count = keel_code_sections(code, s->sections.items);

    keel_snapshot snapshot = {.name = "",
                              .object = &object,
                              .address = code->address,
                              .cells = object.bytes + (code->cells - code->address)};
    snapshot.known = (keel_cells){object.imports, snapshot.cells, object.import_count};
    if (keel_row_count(code, KEEL_TABLE_FUNCTIONS) > 0)
        snapshot.name = keel_function_text(
            &(keel_function){code, keel_row(code, KEEL_TABLE_FUNCTIONS, 0)}, KEEL_FUNCTION_NAME);
    s->visit(s->self, &snapshot);
    return KEEL_OK;
}

static keel_status show_placed(showing *s)
{
    if (!list_pool(s, &s->heap->machine_code) || !list_pool(s, &s->heap->interpreted_code))
        return out_of_memory(s);
    if (s->placed.count > 0)
        qsort(s->placed.items, s->placed.count, sizeof(listed_code), by_serial);
    keel_status status = KEEL_OK;
    for (uint32_t i = 0; i < s->placed.count && status == KEEL_OK; i++)
        status = show_code(s, s->placed.items[i].code);
    return status;
}

keel_status keel_heap_each_snapshot(keel_heap *heap, keel_snapshot_visitor *visit, void *self,
                                    keel_error *error)
{
    showing s = {.heap = heap, .visit = visit, .self = self, .error = error};
    const bool is_locked = keel_heap_lock(heap);
    keel_status status = show_racks(&s);
    if (status == KEEL_OK)
        status = show_placed(&s);
    keel_heap_unlock(heap, is_locked);
    keel_release(heap->allocator, s.placed.items);
    keel_release(heap->allocator, s.sections.items);
    return status;
}
