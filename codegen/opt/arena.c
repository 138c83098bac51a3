/* An arena that grows by chunks, and comes to have one that is large enough. */
#include "opt/arena.h"

#include <keel/bits.h>

enum {
    SMALLEST_CHUNK = 16 << 10,
    CACHE_LINE = 64,
};

struct opt_chunk {
    opt_chunk *older;
    uint8_t bytes[];
};

static void rewind_chunk(opt_arena *arena)
{
    arena->used = (0 - (uintptr_t)arena->chunks->bytes) % CACHE_LINE;
}

/* The first chunk is for the most that was ever taken, and each has a quarter to spare. */
static bool add_chunk(opt_arena *arena, const keel_allocator *allocator, uint64_t bytes)
{
    const uint64_t size =
        bytes + (arena->chunks ? 0 : arena->most) + arena->most / 4 + SMALLEST_CHUNK;
    opt_chunk *chunk =
        size < SIZE_MAX / 2 ? keel_allocate(allocator, sizeof *chunk + (size_t)size) : NULL;
    if (!chunk)
        return false;
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->size = (size_t)size;
    rewind_chunk(arena);
    return true;
}

void *keel_arena_take(opt_arena *arena, const keel_allocator *allocator, uint64_t bytes)
{
    bytes = keel_align_up(bytes, CACHE_LINE);
    if (bytes >= arena->size - arena->used && !add_chunk(arena, allocator, bytes))
        return NULL;
    void *taken = arena->chunks->bytes + arena->used;
    arena->used += (size_t)bytes;
    arena->taken += bytes;
    arena->most = arena->taken > arena->most ? arena->taken : arena->most;
    return taken;
}

void keel_arena_clear(opt_arena *arena, const keel_allocator *allocator)
{
    arena->taken = 0;
    if (arena->chunks && !arena->chunks->older)
        rewind_chunk(arena);
    else
        keel_arena_release(arena, allocator);
}

void keel_arena_release(opt_arena *arena, const keel_allocator *allocator)
{
    while (arena->chunks) {
        opt_chunk *older = arena->chunks->older;
        keel_release(allocator, arena->chunks);
        arena->chunks = older;
    }
    arena->size = arena->used = 0;
}
