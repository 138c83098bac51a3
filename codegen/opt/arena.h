/* Memory that lasts while one function is optimised, and is used again for the next. */
#ifndef KEEL_OPT_ARENA_H
#define KEEL_OPT_ARENA_H

#include <keel/alloc.h>

typedef struct opt_chunk opt_chunk;

/* All zeros is empty. */
typedef struct opt_arena {
    opt_chunk *chunks; /* the newest first */
    size_t size;       /* these two are the newest's */
    size_t used;
    uint64_t taken; /* since it was cleared */
    uint64_t most;
} opt_arena;

/* Memory that holds anything and starts a line of the cache, or NULL. */
void *keel_arena_take(opt_arena *arena, const keel_allocator *allocator, uint64_t bytes);

/* Forgets what was taken, and keeps the memory if it is in one piece. */
void keel_arena_clear(opt_arena *arena, const keel_allocator *allocator);
void keel_arena_release(opt_arena *arena, const keel_allocator *allocator);

#endif
