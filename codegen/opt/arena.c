/* An arena of chunks that double in size. */
#include "opt/arena.h"

#include <keel/bits.h>

enum {
    FIRST_CHUNK = 16 << 10,
    CACHE_LINE = 64,
};

struct opt_chunk {
    opt_chunk *older;
    uint8_t bytes[];
};

static void rewind_chunk(opt_arena *arena)
{
    arena->used = arena->chunks ? (0 - (uintptr_t)arena->chunks->bytes) % CACHE_LINE : 0;
}

static bool add_chunk(opt_arena *arena, const keel_allocator *allocator, uint64_t bytes)
{
    const uint64_t size = bytes + arena->size + FIRST_CHUNK;
    opt_chunk *chunk =
        size < SIZE_MAX / 2 ? keel_allocate(allocator, sizeof *chunk + (size_t)size) : NULL;
    if (!chunk)
        return false;
    chunk->older = arena->chunks;
    *arena = (opt_arena){.chunks = chunk, .size = (size_t)size};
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
    return taken;
}

void keel_arena_clear(opt_arena *arena, const keel_allocator *allocator)
{
    while (arena->chunks && arena->chunks->older) {
        opt_chunk *older = arena->chunks->older;
        arena->chunks->older = older->older;
        keel_release(allocator, older);
    }
    rewind_chunk(arena);
}

void keel_arena_release(opt_arena *arena, const keel_allocator *allocator)
{
    keel_arena_clear(arena, allocator);
    keel_release(allocator, arena->chunks);
}
