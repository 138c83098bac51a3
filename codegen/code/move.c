/* Moves code within the VM's memory. All that can fail comes first, and changes nothing. */
#include "code/linkage.h"
#include "code/rack.h"
#include "code/sites.h"
#include "code/walk.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct moving {
    keel_heap *heap;
    keel_move *moves;
    size_t count;
    uint8_t *staged; /* each code's new bytes and cells, in the order of `moves` */
    keel_error *error;
    bool leads_to_moved; /* some site of the code that is being checked does */
} moving;

/* ---- Addresses ---- */

/* The move of the code that held `address`, or NULL. */
static const keel_move *move_of(const keel_move *moves, size_t count, keel_addr address)
{
    if (count == 0)
        return NULL;
    for (; count > 1; count -= count / 2)
        moves += moves[count / 2].from <= address ? count / 2 : 0;
    return address == moves->from || address - moves->from < moves->code->size ? moves : NULL;
}

keel_addr keel_moved_address(const keel_move *moves, size_t count, keel_addr address)
{
    const keel_move *move = move_of(moves, count, address);
    return move ? move->to + (address - move->from) : address;
}

void keel_move_catcher(const keel_move *moves, size_t count, keel_catcher *catcher)
{
    catcher->pc = (uintptr_t)keel_moved_address(moves, count, catcher->pc);
    if (keel_host_machine()->windows.saved_bytes)
        catcher->link = (uintptr_t)keel_moved_address(moves, count, catcher->link);
}

/* How far the code goes. */
static keel_addr distance_of(const moving *m, const keel_code *code)
{
    const keel_move *move = move_of(m->moves, m->count, code->address);
    return move && move->code == code ? move->to - move->from : 0;
}

static keel_addr translate(keel_addr address, void *state)
{
    const moving *m = state;
    return keel_moved_address(m->moves, m->count, address);
}

/* ---- Checking the places ---- */

static int order_of(keel_addr a, keel_addr b)
{
    return (a > b) - (a < b);
}

static int by_old_address(const void *a, const void *b)
{
    return order_of(((const keel_move *)a)->from, ((const keel_move *)b)->from);
}

static int by_new_address(const void *a, const void *b)
{
    return order_of(((const keel_move *)a)->to, ((const keel_move *)b)->to);
}

static keel_status refuse_place(const moving *m, const keel_move *move)
{
    return keel_fail(m->error, KEEL_INVALID, "the code for 0x%" PRIx64 " would overlap other code",
                     move->to);
}

static keel_status check_move(const moving *m, keel_move *move)
{
    const keel_code *code = move->code;
    if (!code || code->heap != m->heap || !code->body.chunk->is_borrowed || !code->alignment)
        return keel_fail(m->error, KEEL_INVALID,
                         "only code that keel_heap_place_at gave this heap can move");
    move->from = code->address;
    return keel_check_place(move->block, move->to, keel_code_footprint(code), m->error);
}

/* Whether all that is at the new place is leaving. */
static bool is_vacated(const moving *m, const keel_move *move)
{
    keel_pool *pool = move->code->body.chunk->pool;
    const keel_addr end = move->to + keel_code_footprint(move->code).size;
    for (const keel_chunk *chunk = keel_pool_chunk_from(pool, move->to);
         chunk && chunk->region.start < end;
         chunk = keel_pool_chunk_from(pool, chunk->region.end)) {
        const keel_move *leaving = move_of(m->moves, m->count, chunk->region.start);
        if (!leaving || leaving->code->body.chunk != chunk)
            return false;
    }
    return true;
}

static keel_status check_places(const moving *m)
{
    keel_move *moves = m->moves;
    for (size_t i = 0; i < m->count; i++) {
        if (check_move(m, &moves[i]) != KEEL_OK)
            return KEEL_INVALID;
    }
    qsort(moves, m->count, sizeof *moves, by_new_address);
    for (size_t i = 1; i < m->count; i++) {
        if (moves[i].to - moves[i - 1].to < keel_code_footprint(moves[i - 1].code).size)
            return refuse_place(m, &moves[i]);
    }
    qsort(moves, m->count, sizeof *moves, by_old_address);
    for (size_t i = 0; i < m->count; i++) {
        if (i > 0 && moves[i].code == moves[i - 1].code)
            return keel_fail(m->error, KEEL_INVALID, "the code at 0x%" PRIx64 " is listed twice",
                             moves[i].from);
        if (!is_vacated(m, &moves[i]))
            return refuse_place(m, &moves[i]);
    }
    return KEEL_OK;
}

/* ---- Stacks ---- */

/* The word that leads back to a frame, or 0. With register windows, the frame that left for C has
 * it in a window that the anchor has a copy from, and that C leaves at that frame's sp. */
static keel_addr return_word(const keel_machine_frame *frame, const keel_anchor *link)
{
    keel_space *space = link->innermost->heap->space;
    const keel_windows *windows = &space->machine->windows;
    if (frame->held_at || !frame->window || link->innermost->trap)
        return frame->held_at;
    const keel_addr word = link->exit_sp - windows->reserved_bytes + windows->link_offset;
    return keel_load_word(space, word) == link->exit_link ? word : 0;
}

static bool check_frame(const keel_machine_frame *frame, const keel_anchor *link, void *state)
{
    const moving *m = state;
    const keel_function *function = &frame->shape->function;
    if (!distance_of(m, function->code) || return_word(frame, link))
        return true;
    keel_fail(m->error, KEEL_INVALID,
              "%s: cannot move during its own call to C or its trap, which keeps its pc",
              keel_function_text(function, KEEL_FUNCTION_NAME));
    return false;
}

static bool accept_interpreted(const keel_interp_frame *frame, void *state)
{
    (void)frame;
    (void)state;
    return true;
}

static keel_status check_stack(moving *m, const keel_anchor *anchor)
{
    const keel_walk_end end =
        keel_walk_stack(anchor, (keel_walk_steps){check_frame, accept_interpreted, NULL}, m);
    if (end == KEEL_WALK_BROKEN)
        return keel_refuse_broken_walk(m->error);
    return end == KEEL_WALK_WHOLE ? KEEL_OK : KEEL_INVALID;
}

/* The walk has read the word already, and goes on by the old addresses. */
static bool move_machine_frame(const keel_machine_frame *frame, const keel_anchor *link,
                               void *state)
{
    const keel_addr distance = distance_of(state, frame->shape->function.code);
    const keel_addr word = distance ? return_word(frame, link) : 0;
    if (!word)
        return true;
    keel_space *space = link->innermost->heap->space;
    keel_store_word(space, word, keel_load_word(space, word) + distance);
    if (!frame->held_at)
        ((keel_anchor *)(uintptr_t)link)->exit_link += (uintptr_t)distance;
    return true;
}

static bool move_interpreted_frame(const keel_interp_frame *visited, void *state)
{
    keel_interp_frame *frame = (keel_interp_frame *)(uintptr_t)visited;
    const uintptr_t distance = (uintptr_t)distance_of(state, frame->code);
    frame->function = (const uint8_t *)((uintptr_t)frame->function + distance);
    frame->call = (const uint8_t *)((uintptr_t)frame->call + distance);
    return true;
}

/* ---- Other code ---- */

static keel_addr note_if_moved(keel_addr address, void *state)
{
    moving *m = state;
    m->leads_to_moved |= translate(address, m) != address;
    return address;
}

/* Replaces the address in each of the code's cells and code sites. */
static keel_status update_links(moving *m, keel_code *code, keel_ref_visitor *visit)
{
    const keel_machine *machine = keel_code_space(code)->machine;
    for (uint32_t i = 0; code->linkage && i < code->linkage->import_count; i++) {
        const keel_addr old = keel_import_address(code, i);
        const keel_addr address = visit(old, m);
        if (address == old)
            continue;
        const keel_range cell = {code->cells - code->address + (uint64_t)i * machine->word_size,
                                 machine->word_size};
        keel_write(keel_code_writable(code) + cell.start, machine->word_size, machine->byte_order,
                   address);
        keel_flush_change(code, cell, false);
    }
    return keel_update_sites(code, KEEL_SITE_CODE, visit, m, m->error);
}

/* Only adopted code can have a damaged table, or be out of the heap's reach. */
static keel_status check_links(moving *m)
{
    for (keel_code *code = m->heap->linked; code; code = code->next) {
        m->leads_to_moved = false;
        keel_status status = code->alignment ? KEEL_OK : update_links(m, code, note_if_moved);
        if (status == KEEL_OK && m->leads_to_moved)
            status = keel_code_open(code, m->error);
        if (status != KEEL_OK)
            return status;
    }
    return KEEL_OK;
}

/* An image has copies of its cells in its data and its sites, so they cannot follow. */
static keel_status check_shelves(moving *m)
{
    keel_space *space = m->heap->space;
    for (const keel_rack *rack = m->heap->racks; rack; rack = rack->next) {
        const keel_range cells = rack->shelf->cells;
        for (uint64_t at = 0; at < cells.size; at += space->machine->word_size) {
            const keel_addr address = keel_load_word(space, cells.start + at);
            if (translate(address, m) != address)
                return keel_fail(m->error, KEEL_UNSUPPORTED,
                                 "the code at 0x%" PRIx64 " cannot move, as an image imports it",
                                 address);
        }
    }
    return KEEL_OK;
}

/* ---- The code itself ---- */

static keel_status stage(moving *m)
{
    uint64_t total = 0;
    for (size_t i = 0; i < m->count; i++)
        total += keel_code_footprint(m->moves[i].code).size;
    m->staged = total <= PTRDIFF_MAX ? keel_allocate(m->heap->allocator, (size_t)total) : NULL;
    if (!m->staged) {
        keel_fail(m->error, KEEL_NO_MEMORY, "out of memory for moving code");
        return KEEL_NO_MEMORY;
    }

    uint8_t *to = m->staged;
    for (size_t i = 0; i < m->count; i++) {
        const keel_code *code = m->moves[i].code;
        const keel_status status = keel_code_relocate(code, to, m->moves[i].to, m->error);
        if (status != KEEL_OK)
            return status;
        const size_t size = (size_t)keel_code_footprint(code).size;
        const size_t cells = (size_t)(code->cells - code->address);
        memcpy(to + cells, keel_code_readable(code, NULL) + cells, size - cells);
        const keel_object outline = keel_code_outline(code);
        keel_object_use_slots(&outline, to, to + cells);
        to += size;
    }
    return KEEL_OK;
}

/* Returns the end of what it took from `staged`. */
static const uint8_t *settle(const keel_move *move, const uint8_t *staged)
{
    keel_code *code = move->code;
    keel_chunk *chunk = code->body.chunk;
    const uint64_t size = keel_code_footprint(code).size;
    code->cells += move->to - move->from;
    code->address = move->to;
    chunk->block = *move->block;
    chunk->region.start = move->to;
    chunk->region.end = move->to + size;
    keel_index_insert(&chunk->pool->chunks, &chunk->region);
    memcpy(keel_code_writable(code), staged, (size_t)size);
    keel_flush_change(code, (keel_range){0, size}, true);
    return staged + size;
}

static void commit(moving *m, keel_anchor *const *anchors, size_t anchor_count)
{
    const keel_walk_steps steps = {move_machine_frame, move_interpreted_frame, NULL};
    for (size_t i = 0; i < anchor_count; i++)
        keel_walk_stack(anchors[i], steps, m);
    for (size_t i = 0; i < m->count; i++) {
        keel_chunk *chunk = m->moves[i].code->body.chunk;
        keel_code_leaves(m->moves[i].code);
        keel_index_remove(&chunk->pool->chunks, &chunk->region);
    }
    const uint8_t *staged = m->staged;
    for (size_t i = 0; i < m->count; i++)
        staged = settle(&m->moves[i], staged);
    for (keel_code *code = m->heap->linked; code; code = code->next)
        update_links(m, code, translate);
    for (size_t i = 0; i < m->count; i++)
        keel_code_arrives(m->moves[i].code, NULL);
}

keel_status keel_heap_move(keel_heap *heap, keel_move *moves, size_t count,
                           keel_anchor *const *anchors, size_t anchor_count, keel_error *error)
{
    if (count == 0)
        return KEEL_OK;
    moving m = {.heap = heap, .moves = moves, .count = count, .error = error};
    const bool is_locked = keel_heap_lock(heap);
    keel_status status = check_places(&m);
    for (size_t i = 0; i < anchor_count && status == KEEL_OK; i++)
        status = check_stack(&m, anchors[i]);
    if (status == KEEL_OK)
        status = check_shelves(&m);
    if (status == KEEL_OK)
        status = check_links(&m);
    if (status == KEEL_OK)
        status = stage(&m);
    if (status == KEEL_OK)
        commit(&m, anchors, anchor_count);
    keel_heap_unlock(heap, is_locked);
    keel_release(heap->allocator, m.staged);
    return status;
}
