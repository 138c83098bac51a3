/* Adopting a shelf: its records are made on demand, and its code is copied on the first write. */
#include "code/rack.h"

#include <keel/vm.h>

typedef enum place_state {
    UNREAD,
    READY,
    FREED,
} place_state;

struct keel_rack_place {
    keel_code code;
    _Atomic(uint32_t) state; /* a place_state */
};

/* ---- Records ---- */

static bool describe(const keel_rack *rack, size_t object, keel_code *code)
{
    const keel_shelf *shelf = rack->shelf;
    keel_placement placement;
    if (!shelf->describe(shelf, object, &placement))
        return false;
    code->heap = rack->heap;
    code->body = placement.interpreted ? rack->interpreted_code : rack->machine_code;
    code->address = placement.address;
    code->cells = placement.cells;
    code->size = placement.size;
    code->interpreted = placement.interpreted;
    for (uint32_t i = 0; i < placement.section_count; i++) {
        const keel_section section = shelf->section(shelf, object, i);
        keel_attach_tables(code, &section, 1, NULL);
    }
    const keel_chunk *chunk = code->body.chunk;
    return chunk && code->address >= chunk->region.start &&
           code->address + code->size <= chunk->region.end &&
           keel_check_tables(code, NULL) == KEEL_OK;
}

/* A signal handler cannot wait for the thread that it interrupted, so any number may fill in one
 * record at once. They all have the same words, and each word is written by the first alone. */
static void fill(keel_code *to, const keel_code *from)
{
    typedef uintptr_t __attribute__((may_alias)) word;
    for (size_t i = 0; i < sizeof *to / sizeof(word); i++) {
        word zero = 0;
        const word value = ((const word *)from)[i];
        if (value)
            __atomic_compare_exchange_n((word *)to + i, &zero, value, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE);
    }
}

keel_code *keel_rack_code(keel_rack *rack, size_t object)
{
    keel_rack_place *place = &rack->places[object];
    uint32_t state = atomic_load_explicit(&place->state, memory_order_acquire);
    if (state == UNREAD) {
        keel_code code;
        memset(&code, 0, sizeof code);
        if (!describe(rack, object, &code))
            return NULL;
        fill(&place->code, &code);
        atomic_compare_exchange_strong(&place->state, &state, READY);
    }
    return state == FREED ? NULL : &place->code;
}

keel_code *keel_rack_owner_near(keel_rack *rack, keel_addr address)
{
    const size_t object = rack->shelf->find(rack->shelf, address);
    return object < rack->shelf->count ? keel_rack_code(rack, object) : NULL;
}

bool keel_rack_has_freed(const keel_rack *rack, size_t object)
{
    return rack->places[object].state == FREED;
}

void keel_rack_forget(keel_code *code)
{
    ((keel_rack_place *)code)->state = FREED;
}

/* ---- Writing ---- */

/* Interpreted code is data, which is private to the process once it is written. */
static keel_status open_interpreted(const keel_code *code, keel_error *error)
{
    const size_t lead = (size_t)(code->address % keel_vm_page_size());
    const keel_status status = keel_vm_protect((void *)(uintptr_t)(code->address - lead),
                                               lead + code->size, KEEL_ACCESS_WRITE, error);
    keel_code_block *block = &code->body.chunk->block;
    if (status == KEEL_OK)
        block->writable = (uint8_t *)(uintptr_t)block->address;
    return status;
}

static keel_status open_machine_code(const keel_rack *rack, keel_code_block *block,
                                     keel_error *error)
{
    keel_space *space = rack->heap->space;
    if (block->writable)
        return KEEL_OK;
    if (!space->own_code)
        return keel_fail(error, KEEL_UNSUPPORTED, "this space cannot change an image's code");
    const keel_range code = rack->shelf->machine_code;
    const keel_status status =
        space->own_code(space, rack->shelf->machine_pages, code, block, error);
    keel_watcher *watcher = rack->heap->watcher;
    if (status == KEEL_OK && watcher)
        watcher->is_copied(watcher, block, code);
    return status;
}

keel_status keel_rack_open(keel_rack *rack, keel_code *code, keel_error *error)
{
    if (code->link)
        return KEEL_OK;
    const keel_status status = code->interpreted
                                   ? open_interpreted(code, error)
                                   : open_machine_code(rack, &code->body.chunk->block, error);
    if (status == KEEL_OK) {
        rack->shelf->is_patched = true;
        keel_list_as_linked(code);
    }
    return status;
}

/* ---- Coming and going ---- */

static keel_status borrow(keel_rack *rack, bool interpreted, keel_range range, keel_run *run,
                          keel_error *error)
{
    const keel_code_block unwritable = {.address = range.start, .size = (size_t)range.size};
    return range.size == 0 ? KEEL_OK
                           : keel_pool_borrow(keel_pool_for(rack->heap, interpreted), &unwritable,
                                              range, run, error);
}

static void release(keel_rack *rack)
{
    const keel_chunk *chunk = rack->machine_code.chunk;
    if (chunk && chunk->block.writable)
        rack->heap->space->unmap_code(rack->heap->space, &chunk->block);
    if (chunk)
        keel_pool_give_back(rack->machine_code);
    if (rack->interpreted_code.chunk)
        keel_pool_give_back(rack->interpreted_code);
    keel_release(rack->heap->allocator, rack->places);
    keel_release(rack->heap->allocator, rack);
}

void keel_heap_free_racks(keel_heap *heap)
{
    for (keel_rack *rack = heap->racks, *next; rack; rack = next) {
        next = rack->next;
        release(rack);
    }
}

static keel_status reserve(keel_rack *rack, keel_error *error)
{
    const keel_shelf *shelf = rack->shelf;
    if (shelf->count <= PTRDIFF_MAX / sizeof *rack->places)
        rack->places = keel_allocate(rack->heap->allocator, shelf->count * sizeof *rack->places);
    if (!rack->places)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory for the records of a shelf");
    const keel_status status = borrow(rack, false, shelf->machine_code, &rack->machine_code, error);
    if (status != KEEL_OK)
        return status;
    return borrow(rack, true, shelf->interpreted_code, &rack->interpreted_code, error);
}

static void retract(keel_rack *rack)
{
    for (size_t i = 0; i < rack->shelf->count; i++) {
        if (rack->places[i].state == READY) {
            keel_code_leaves(&rack->places[i].code);
            keel_unlist(&rack->places[i].code);
        }
    }
}

/* A watcher needs every record now. So does a collector, if an earlier heap changed the code. */
static keel_status announce(keel_rack *rack, keel_error *error)
{
    const bool is_patched = rack->shelf->is_patched;
    keel_status status = KEEL_OK;
    for (size_t i = 0;
         (is_patched || rack->heap->watcher) && i < rack->shelf->count && status == KEEL_OK; i++) {
        keel_code *code = keel_rack_code(rack, i);
        if (code && is_patched)
            status = keel_rack_open(rack, code, error);
        if (code && status == KEEL_OK)
            status = keel_code_arrives(code, error);
    }
    if (status != KEEL_OK)
        retract(rack);
    return status;
}

static keel_status adopt(keel_heap *heap, keel_shelf *shelf, keel_error *error)
{
    keel_rack *rack = keel_allocate(heap->allocator, sizeof *rack);
    if (!rack)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory for a shelf");
    *rack = (keel_rack){.heap = heap, .shelf = shelf};
    keel_status status = reserve(rack, error);
    if (status == KEEL_OK)
        status = announce(rack, error);
    if (status != KEEL_OK) {
        release(rack);
        return status;
    }
    /* Only from here on can a lookup reach the rack. */
    keel_rack **last = &heap->racks;
    while (*last)
        last = &(*last)->next;
    *last = rack;
    if (rack->machine_code.chunk)
        rack->machine_code.chunk->rack = rack;
    if (rack->interpreted_code.chunk)
        rack->interpreted_code.chunk->rack = rack;
    return KEEL_OK;
}

keel_status keel_heap_adopt_shelf(keel_heap *heap, keel_shelf *shelf, keel_error *error)
{
    const bool is_locked = keel_heap_lock(heap);
    const keel_status status = adopt(heap, shelf, error);
    keel_heap_unlock(heap, is_locked);
    return status;
}
