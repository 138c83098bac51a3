/* Placing objects in the code heap, adopting those placed by others, and freeing both. */
#include "code/heap.h"

#include "code/fork.h"
#include "code/linkage.h"
#include "code/rack.h"
#include "code/sites.h"

#include <inttypes.h>

enum {
    SMALL_RECORD = 6 * KEEL_GRANULE /* enough for the tables of one plain function */
};

keel_heap *keel_heap_new(keel_space *space, const keel_allocator *allocator, keel_error *error)
{
    keel_heap *heap = keel_allocate(allocator, sizeof *heap);
    if (heap) {
        *heap = (keel_heap){
            .space = space,
            .allocator = allocator,
            .self = heap,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .machine_code = {.space = space, .allocator = allocator, .grace = &heap->grace},
            .interpreted_code = {.allocator = allocator, .grace = &heap->grace},
            .records = {.allocator = allocator, .grace = &heap->grace},
        };
        if (keel_fork_enrol(heap))
            return heap;
    }
    keel_release(allocator, heap);
    keel_fail(error, KEEL_NO_MEMORY, "out of memory for a code heap");
    return NULL;
}

void keel_heap_free(keel_heap *heap)
{
    if (!heap)
        return;
    if (heap->watcher) {
        const bool is_locked = keel_heap_lock(heap);
        heap->watcher->release(heap->watcher);
        keel_heap_unlock(heap, is_locked);
    }
    keel_fork_withdraw(heap);
    if (heap->listener)
        keel_fault_unlisten(heap->listener, heap);
    keel_memo_close(heap);
    keel_heap_free_racks(heap);
    keel_grace_drain(&heap->grace);
    keel_pool_destroy(&heap->machine_code);
    keel_pool_destroy(&heap->interpreted_code);
    keel_pool_destroy(&heap->records);
    pthread_mutex_destroy(&heap->lock);
    keel_release(heap->allocator, heap);
}

/* ---- With the lock held ---- */

static void dispose_of_record(keel_retired *retired)
{
    keel_code *code = (keel_code *)retired;
    if (!code->heap->spare && code->record.count == SMALL_RECORD / KEEL_GRANULE)
        code->heap->spare = code;
    else
        keel_pool_give_back(code->record);
}

/* A record with no tables and no address yet, and `extra` bytes after it. On
 * failure the body goes back to its pool. */
KEEL_INLINE keel_code *new_record(keel_heap *heap, keel_run body, uint64_t extra, keel_error *error)
{
    const uint64_t size = sizeof(keel_code) + extra;
    keel_code *code = heap->spare;
    if (code && size <= SMALL_RECORD) {
        heap->spare = NULL;
    } else {
        const keel_run run =
            keel_pool_take(&heap->records, size < SMALL_RECORD ? SMALL_RECORD : size, error);
        if (!run.chunk) {
            keel_pool_give_back(body);
            return NULL;
        }
        code = (keel_code *)(run.chunk->block.writable + keel_run_offset(&run));
        code->retired.dispose = dispose_of_record;
        code->heap = heap;
        code->record = run;
    }
    code->body = body;
    code->linkage = NULL;
    code->link = NULL;
    code->watched = NULL;
    memset(code->table_sizes, 0, sizeof code->table_sizes);
    return code;
}

KEEL_INLINE void discard(keel_code *code)
{
    /* A lookup that is under way may read the record, but never the body. */
    keel_pool_give_back(code->body);
    keel_grace_retire(&code->heap->grace, &code->retired);
}

KEEL_INLINE uint64_t table_bytes(const keel_object *object, bool *has_others)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < object->section_count; i++) {
        if (KEEL_LIKELY(keel_table_of(&object->sections[i]) < KEEL_TABLE_COUNT))
            total += object->sections[i].size;
        else
            *has_others = true;
    }
    return total;
}

/* Lets the rest of the heap find a record that is complete. */
KEEL_INLINE keel_code *publish(keel_code *code)
{
    if (KEEL_UNLIKELY(code->linkage || code->table_sizes[KEEL_TABLE_SITE_USES]))
        keel_list_as_linked(code);
    keel_run_set_owner(&code->body, code);
    return code;
}

/* Fills the body of a record that has its addresses and its tables. */
KEEL_INLINE keel_status write_body(keel_code *code, keel_space *space, const keel_object *object,
                                   const keel_binding *bindings, size_t binding_count,
                                   keel_error *error)
{
    const keel_code_block *block = &code->body.chunk->block;
    size_t offset = (size_t)(code->address - block->address);
    size_t end = offset + object->size;
    keel_status status =
        keel_object_place(object, block->writable + offset, code->address, code->cells, error);
    if (status == KEEL_OK && object->import_count > 0) {
        size_t cells = (size_t)(code->cells - block->address);
        end = cells + (size_t)object->import_count * space->machine->word_size;
        status = keel_space_link(space, object->imports, object->import_count, bindings,
                                 binding_count, block->writable + cells, error);
        if (status == KEEL_OK)
            keel_object_use_slots(object, block->writable + offset, block->writable + cells);
    }
    if (status == KEEL_OK && KEEL_UNLIKELY(code->table_sizes[KEEL_TABLE_SITE_USES]))
        status = keel_start_sites(code, block->writable + offset, error);
    if (status == KEEL_OK && keel_needs_flush(code))
        space->flush_code(space, block, offset, end - offset);
    return status;
}

KEEL_INLINE keel_space *space_for(const keel_heap *heap, const keel_object *object)
{
    return object->interpreted ? keel_host_space() : heap->space;
}

/* Puts the object at `address` in the body, which goes back to its pool on failure. */
KEEL_INLINE keel_code *place_in(keel_heap *heap, keel_run body, keel_addr address,
                                const keel_object *object, const keel_binding *bindings,
                                size_t binding_count, keel_error *error)
{
    bool has_linkage = object->reloc_count || object->import_count;
    const uint64_t tables = table_bytes(object, &has_linkage);
    const uint64_t linkage_bytes =
        has_linkage ? sizeof(keel_linkage) + keel_linkage_size(object) : 0;
    keel_code *code = new_record(heap, body, linkage_bytes + tables, error);
    if (!code)
        return NULL;
    keel_space *space = space_for(heap, object);
    code->address = address;
    code->cells = address + keel_cells_offset(object->size, space->machine);
    code->size = object->size;
    code->alignment = object->alignment ? object->alignment : 1;
    code->features = object->features;
    code->serial = ++heap->placings;
    code->interpreted = object->interpreted;
    if (has_linkage) {
        keel_linkage *linkage = (keel_linkage *)(code + 1);
        *linkage = keel_linkage_copy(object, linkage + 1);
        code->linkage = linkage;
    }
    keel_attach_tables(code, object->sections, object->section_count,
                       (uint8_t *)(code + 1) + linkage_bytes);
    if (write_body(code, space, object, bindings, binding_count, error) == KEEL_OK &&
        keel_code_arrives(code, error) == KEEL_OK)
        return publish(code);
    discard(code);
    return NULL;
}

static keel_code *place(keel_heap *heap, const keel_object *object, const keel_binding *bindings,
                        size_t binding_count, keel_error *error)
{
    const keel_footprint needs = keel_footprint_on(object, space_for(heap, object)->machine);
    const uint32_t alignment = needs.alignment > KEEL_GRANULE ? needs.alignment : KEEL_GRANULE;
    const keel_run body = keel_pool_take(keel_pool_for(heap, object->interpreted),
                                         alignment - KEEL_GRANULE + needs.size, error);
    if (!body.chunk)
        return NULL;
    const keel_addr start = body.chunk->block.address + keel_run_offset(&body);
    return place_in(heap, body, keel_align_up(start, alignment), object, bindings, binding_count,
                    error);
}

static keel_code *place_at(keel_heap *heap, const keel_object *object, const keel_code_block *block,
                           keel_addr address, const keel_binding *bindings, size_t binding_count,
                           keel_error *error)
{
    const keel_footprint needs = keel_footprint_on(object, space_for(heap, object)->machine);
    keel_run body;
    if (keel_check_place(block, address, needs, error) != KEEL_OK ||
        keel_pool_borrow(keel_pool_for(heap, object->interpreted), block,
                         (keel_range){address, needs.size}, &body, error) != KEEL_OK)
        return NULL;
    return place_in(heap, body, address, object, bindings, binding_count, error);
}

static keel_code *adopt(keel_heap *heap, const keel_placement *placement, keel_error *error)
{
    const keel_range range = {placement->address, placement->size ? placement->size : 1};
    const keel_code_block unwritable = {.address = range.start, .size = (size_t)range.size};
    keel_run body;
    if (keel_pool_borrow(keel_pool_for(heap, placement->interpreted), &unwritable, range, &body,
                         error) != KEEL_OK)
        return NULL;
    keel_code *code = new_record(heap, body, 0, error);
    if (!code)
        return NULL;
    code->address = placement->address;
    code->cells = placement->cells;
    code->size = placement->size;
    code->alignment = 0;
    code->interpreted = placement->interpreted;
    keel_attach_tables(code, placement->sections, placement->section_count, NULL);
    if (keel_check_tables(code, error) == KEEL_OK && keel_code_arrives(code, error) == KEEL_OK)
        return publish(code);
    discard(code);
    return NULL;
}

/* ---- The calls. Each holds the lock throughout, so that a fork sees all of it or none. ---- */

/* Says why the object cannot run in the space. */
static KEEL_COLD void refuse(const keel_space *space, const keel_object *object, keel_error *error)
{
    const keel_machine *machine = space->machine;
    if (object->machine != machine) {
        keel_fail(error, KEEL_UNSUPPORTED, "code for %s cannot run on %s", object->machine->name,
                  machine->name);
        return;
    }
    uint32_t missing = keel_lowest_bit(object->features & ~space->features);
    keel_fail(error, KEEL_UNSUPPORTED, "the code may use %s, which this %s lacks",
              missing < machine->feature_count ? machine->feature_names[missing] : "a feature",
              machine->name);
}

KEEL_INLINE bool can_run(const keel_space *space, const keel_object *object, keel_error *error)
{
    if (KEEL_UNLIKELY(!object)) {
        keel_fail(error, KEEL_INVALID, "there is no object to place: compiling it failed");
        return false;
    }
    if (KEEL_UNLIKELY(!object->interpreted && (object->machine != space->machine ||
                                               (object->features & ~space->features)))) {
        refuse(space, object, error);
        return false;
    }
    return true;
}

keel_status keel_heap_prepare_code(keel_heap *heap, keel_error *error)
{
    const bool is_locked = keel_heap_lock(heap);
    const keel_status status = keel_pool_prepare(&heap->machine_code, error);
    keel_heap_unlock(heap, is_locked);
    return status;
}

keel_code *keel_heap_place(keel_heap *heap, const keel_object *object, const keel_binding *bindings,
                           size_t binding_count, keel_error *error)
{
    if (!can_run(heap->space, object, error))
        return NULL;
    const bool is_locked = keel_heap_lock(heap);
    keel_code *code = place(heap, object, bindings, binding_count, error);
    keel_heap_unlock(heap, is_locked);
    return code;
}

keel_code *keel_heap_place_at(keel_heap *heap, const keel_object *object,
                              const keel_code_block *block, keel_addr address,
                              const keel_binding *bindings, size_t binding_count, keel_error *error)
{
    if (!can_run(heap->space, object, error))
        return NULL;
    const bool is_locked = keel_heap_lock(heap);
    keel_code *code = place_at(heap, object, block, address, bindings, binding_count, error);
    keel_heap_unlock(heap, is_locked);
    return code;
}

keel_code *keel_heap_adopt(keel_heap *heap, const keel_placement *placement, keel_error *error)
{
    if (placement->address >= UINT64_MAX - placement->size) {
        keel_fail(error, KEEL_INVALID, "code at 0x%" PRIx64 " runs past the last address",
                  placement->address);
        return NULL;
    }
    const bool is_locked = keel_heap_lock(heap);
    keel_code *code = adopt(heap, placement, error);
    keel_heap_unlock(heap, is_locked);
    return code;
}

void keel_code_free(keel_code *code)
{
    if (!code)
        return;
    keel_heap *heap = code->heap;
    const bool is_locked = keel_heap_lock(heap);
    keel_code_leaves(code);
    keel_unlist(code);
    if (KEEL_UNLIKELY(code->body.chunk->rack)) {
        keel_rack_forget(code);
    } else {
        keel_run_set_owner(&code->body, NULL);
        discard(code);
    }
    keel_heap_unlock(heap, is_locked);
}
