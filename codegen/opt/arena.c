/* An arena of chunks that double in size. */
#include "opt/arena.h"

#include <keel/bits.h>

enum {
    FIRST_CHUNK = 16 << 10
};

struct opt_chunk {
    opt_chunk *older;
    uint64_t words[];
};

static bool add_chunk(opt_arena *arena, const keel_allocator *allocator, uint64_t bytes)
{
    const uint64_t size = bytes + arena->size + FIRST_CHUNK;
    opt_chunk *chunk =
        size < SIZE_MAX / 2 ? keel_allocate(allocator, sizeof *chunk + (size_t)size) : NULL;
    if (!chunk)
        return false;
    chunk->older = arena->chunks;
    *arena = (opt_arena){chunk, (size_t)size, 0};
    return true;
}

void *keel_arena_take(opt_arena *arena, const keel_allocator *allocator, uint64_t bytes)
{
    bytes = keel_align_up(bytes, sizeof(uint64_t));
    if (bytes >= arena->size - arena->used && !add_chunk(arena, allocator, bytes))
        return NULL;
    void *taken = arena->chunks->words + arena->used / sizeof(uint64_t);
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
    arena->used = 0;
}

void keel_arena_release(opt_arena *arena, const keel_allocator *allocator)
{
    keel_arena_clear(arena, allocator);
    keel_release(allocator, arena->chunks);
}
