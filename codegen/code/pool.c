/* The chunks of a pool: when one is added or released, and the search for a run in them. */
#include "code/pool.h"

#include "code/rack.h"

#include <inttypes.h>

enum {
    SMALLEST_CHUNK = 256 << 10,
    FIRST_PLAIN_CHUNK = 4 << 10, /* since a new page costs more than placing a function */
    LARGEST_CHUNK = 8 << 20,     /* an object of more than half of this has a solitary one */
    WORD_BITS = 64,
};

static keel_chunk *chunk_of(keel_region *region)
{
    return region ? (keel_chunk *)((char *)region - offsetof(keel_chunk, region)) : NULL;
}

static keel_chunk *first_chunk(keel_pool *pool)
{
    return chunk_of(pool->chunks.first[0]);
}

static keel_chunk *next_chunk(keel_chunk *chunk)
{
    return chunk_of(chunk->region.next[0]);
}

/* ---- The bitmap ---- */

/* Turns a run from free to taken, or back. */
KEEL_INLINE void flip(const keel_run *run)
{
    uint64_t *word = &run->chunk->taken[run->first / WORD_BITS];
    uint64_t mask = UINT64_MAX << run->first % WORD_BITS;
    uint32_t last = run->first % WORD_BITS + run->count - 1;
    for (; last >= WORD_BITS; last -= WORD_BITS) {
        *word++ ^= mask;
        mask = UINT64_MAX;
    }
    *word ^= mask & UINT64_MAX >> (WORD_BITS - 1 - last);
}

/* The first granule from `at` on that is taken, or free; else the end, which is at a whole word. */
static uint32_t scan(const keel_chunk *chunk, uint32_t at, bool taken)
{
    for (; at < chunk->granules; at = (at | (WORD_BITS - 1)) + 1) {
        uint64_t word = chunk->taken[at / WORD_BITS];
        uint64_t matches = (taken ? word : ~word) >> at % WORD_BITS;
        if (matches)
            return at + keel_lowest_bit(matches);
    }
    return chunk->granules;
}

/* Moves the pool's cursor to the first free run of at least `count` granules from `at` on. */
static bool seek(keel_chunk *chunk, uint32_t at, uint32_t count)
{
    while (at < chunk->granules) {
        uint32_t start = scan(chunk, at, false);
        at = scan(chunk, start, true);
        if (at - start >= count) {
            chunk->pool->current = chunk;
            chunk->pool->cursor = start;
            chunk->pool->limit = at;
            return true;
        }
    }
    return false;
}

/* Searches a whole chunk, if it is likely to repay that. One that is nearly full would give back
 * the address that has just run, and be searched again for every object. */
static bool sweep(keel_chunk *chunk, uint32_t count)
{
    if (chunk->granules - chunk->used < count + chunk->granules / 8 || count >= chunk->refused)
        return false;
    if (seek(chunk, 0, count))
        return true;
    chunk->refused = count;
    chunk->freed = 0;
    return false;
}

/* ---- Chunks ---- */

static keel_status out_of_memory(keel_error *error, uint64_t size)
{
    keel_fail(error, KEEL_NO_MEMORY, "out of memory for %" PRIu64 " bytes of the code heap", size);
    return KEEL_NO_MEMORY;
}

static keel_status map_block(const keel_pool *pool, uint64_t size, keel_code_block *block,
                             keel_error *error)
{
    if (size > PTRDIFF_MAX / 2)
        return out_of_memory(error, size);
    keel_space *space = pool->space;
    if (space)
        return space->map_code(space, (size_t)keel_align_up(size, space->page_size), block, error);

    uint8_t *memory = keel_allocate(pool->allocator, (size_t)size + KEEL_GRANULE);
    if (!memory)
        return out_of_memory(error, size);
    keel_addr start = keel_align_up((uintptr_t)memory, KEEL_GRANULE);
    *block = (keel_code_block){start, memory + (start - (uintptr_t)memory), (size_t)size, memory};
    return KEEL_OK;
}

static void unmap_block(const keel_pool *pool, const keel_code_block *block)
{
    if (pool->space)
        pool->space->unmap_code(pool->space, block);
    else
        keel_release(pool->allocator, block->owner);
}

static void dispose_of_chunk(keel_retired *retired)
{
    keel_chunk *chunk = (keel_chunk *)retired;
    keel_release(chunk->pool->allocator, chunk);
}

/* Makes a chunk of a block, or of the part of one that is borrowed. NULL on failure. */
static keel_chunk *add_chunk(keel_pool *pool, const keel_code_block *block,
                             const keel_range *borrowed, uint32_t granules, keel_status *status,
                             keel_error *error)
{
    const keel_range range = borrowed ? *borrowed : (keel_range){block->address, block->size};
    size_t bitmap_at = (size_t)keel_align_up(sizeof(keel_chunk) + granules * sizeof(keel_code *),
                                             sizeof(uint64_t));
    size_t size = bitmap_at + (size_t)keel_align_up(granules, WORD_BITS) / 8;
    keel_chunk *chunk = keel_allocate(pool->allocator, size);
    if (chunk) {
        chunk->retired.dispose = dispose_of_chunk;
        chunk->region.start = range.start;
        chunk->region.end = range.start + range.size;
        chunk->pool = pool;
        chunk->block = *block;
        chunk->solitary = granules == 1;
        chunk->is_borrowed = borrowed != NULL;
        chunk->granules = granules;
        chunk->refused = UINT32_MAX;
        chunk->taken = (uint64_t *)((char *)chunk + bitmap_at);
        if (keel_index_insert(&pool->chunks, &chunk->region))
            return chunk;
        *status = KEEL_INVALID;
        keel_fail(error, KEEL_INVALID, "the heap already has code at 0x%" PRIx64, range.start);
    } else {
        *status = out_of_memory(error, size);
    }
    keel_release(pool->allocator, chunk);
    if (!borrowed)
        unmap_block(pool, block);
    return NULL;
}

/* The pointer to a shared chunk, or for NULL the one after the last. */
static keel_chunk **link_to(keel_pool *pool, const keel_chunk *chunk)
{
    keel_chunk **link = &pool->shared;
    while (*link != chunk)
        link = &(*link)->next_shared;
    return link;
}

static keel_status add_solitary(keel_pool *pool, const keel_code_block *block,
                                const keel_range *borrowed, keel_run *run, keel_error *error)
{
    keel_status status = KEEL_OK;
    keel_chunk *chunk = add_chunk(pool, block, borrowed, 1, &status, error);
    if (chunk) {
        chunk->used = 1;
        *run = (keel_run){chunk, 0, 1};
    }
    return status;
}

/* A new chunk has room for the run twice, so that even a large object alternates between two
 * addresses. Chunks grow with the pool, which keeps them few. */
static keel_status grow(keel_pool *pool, uint32_t count, keel_error *error)
{
    uint32_t size = pool->space || pool->shared ? SMALLEST_CHUNK : FIRST_PLAIN_CHUNK;
    while (size < LARGEST_CHUNK &&
           (size < 2 * count * KEEL_GRANULE || size < pool->shared_bytes / 2))
        size *= 2;
    keel_code_block block = {0};
    keel_status status = map_block(pool, size, &block, error);
    keel_chunk *chunk = status == KEEL_OK
                            ? add_chunk(pool, &block, NULL, size / KEEL_GRANULE, &status, error)
                            : NULL;
    if (chunk) {
        *link_to(pool, NULL) = chunk;
        pool->shared_bytes += block.size;
        pool->current = chunk;
        pool->cursor = 0;
        pool->limit = chunk->granules;
    }
    return status;
}

/* The current chunk and one spare stay, so that a steady load makes no system call and takes no
 * page fault. */
static KEEL_COLD void release_unless_spare(keel_chunk *chunk)
{
    keel_pool *pool = chunk->pool;
    if (!chunk->solitary) {
        keel_chunk *spare = pool->shared;
        while (spare && (spare->used > 0 || spare == chunk || spare == pool->current))
            spare = spare->next_shared;
        if (!spare)
            return;
        if (spare->granules < chunk->granules)
            chunk = spare;
        *link_to(pool, chunk) = chunk->next_shared;
        pool->shared_bytes -= chunk->block.size;
    }
    keel_index_remove(&pool->chunks, &chunk->region);
    if (!chunk->is_borrowed)
        unmap_block(pool, &chunk->block);
    keel_grace_retire(pool->grace, &chunk->retired);
}

void keel_pool_destroy(keel_pool *pool)
{
    for (keel_chunk *chunk = first_chunk(pool), *next; chunk; chunk = next) {
        next = next_chunk(chunk);
        if (!chunk->is_borrowed)
            unmap_block(pool, &chunk->block);
        dispose_of_chunk(&chunk->retired);
    }
}

/* ---- Runs ---- */

static keel_status find_room(keel_pool *pool, uint32_t count, keel_error *error)
{
    keel_chunk *current = pool->current;
    if (current && (seek(current, pool->cursor, count) || sweep(current, count)))
        return KEEL_OK;
    for (keel_chunk *chunk = pool->shared; chunk; chunk = chunk->next_shared) {
        if (sweep(chunk, count))
            return KEEL_OK;
    }
    return grow(pool, count, error);
}

KEEL_INLINE keel_run take_at_cursor(keel_pool *pool, uint32_t count)
{
    const keel_run taken = {pool->current, pool->cursor, count};
    pool->cursor += count;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): room at the cursor implies a chunk. */
    taken.chunk->used += count;
    flip(&taken);
    /* A store to a line that was once run has to take it from the instruction cache. Doing that to
     * the next free one now, which a prefetch would not, spares the next object the wait. */
    if (pool->space && pool->cursor < pool->limit)
        taken.chunk->block.writable[(size_t)pool->cursor * KEEL_GRANULE] = 0;
    return taken;
}

KEEL_INLINE uint64_t granules_for(uint64_t size)
{
    return (size + KEEL_GRANULE - 1) / KEEL_GRANULE;
}

static KEEL_COLD keel_run take_elsewhere(keel_pool *pool, uint64_t size, keel_error *error)
{
    keel_run run = {0};
    if (size > LARGEST_CHUNK / 2) {
        keel_code_block block = {0};
        if (map_block(pool, size, &block, error) == KEEL_OK)
            add_solitary(pool, &block, NULL, &run, error);
        return run;
    }
    uint32_t count = (uint32_t)granules_for(size);
    return find_room(pool, count, error) == KEEL_OK ? take_at_cursor(pool, count) : run;
}

keel_status keel_pool_prepare(keel_pool *pool, keel_error *error)
{
    return pool->current ? KEEL_OK : grow(pool, 1, error);
}

keel_run keel_pool_take(keel_pool *pool, uint64_t size, keel_error *error)
{
    uint64_t count = granules_for(size);
    if (KEEL_UNLIKELY(count > pool->limit - pool->cursor))
        return take_elsewhere(pool, size, error);
    return take_at_cursor(pool, (uint32_t)count);
}

keel_status keel_pool_borrow(keel_pool *pool, const keel_code_block *block, keel_range part,
                             keel_run *run, keel_error *error)
{
    return add_solitary(pool, block, &part, run, error);
}

keel_chunk *keel_pool_chunk_from(keel_pool *pool, keel_addr address)
{
    return chunk_of(keel_index_from(&pool->chunks, address));
}

void keel_pool_give_back(keel_run run)
{
    keel_chunk *chunk = run.chunk;
    flip(&run);
    chunk->used -= run.count;
    chunk->freed += run.count;
    if (chunk->freed >= chunk->granules / 16 || chunk->used == 0)
        chunk->refused = UINT32_MAX;
    if (KEEL_UNLIKELY(chunk->used == 0 && chunk != chunk->pool->current))
        release_unless_spare(chunk);
}

keel_code *keel_pool_owner_near(keel_pool *pool, keel_addr address)
{
    keel_chunk *chunk = chunk_of(keel_index_find(&pool->chunks, address));
    if (!chunk)
        return NULL;
    keel_rack *rack = atomic_load_explicit(&chunk->rack, memory_order_acquire);
    if (KEEL_UNLIKELY(rack))
        return keel_rack_owner_near(rack, address);
    size_t at = chunk->solitary ? 0 : (size_t)(address - chunk->region.start) / KEEL_GRANULE;
    for (;; at--) {
        keel_code *owner = atomic_load_explicit(&chunk->owners[at], memory_order_acquire);
        if (owner || at % KEEL_OWNER_STRIDE == 0)
            return owner;
    }
}
