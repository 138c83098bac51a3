/* A pool hands out runs of granules from large chunks, and finds a run's owner from an address.
 *
 * It is next-fit over a bitmap, so free neighbours are one run at once, and an address comes round
 * again only after the rest of its chunk. All of its records are outside the chunks' memory, since
 * a store near code that has just run is slow. The caller's lock covers all but the last calls.
 */
#ifndef KEEL_CODE_POOL_H
#define KEEL_CODE_POOL_H

#include "code/grace.h"
#include "code/index.h"

#include <keel/alloc.h>
#include <keel/code.h>

enum {
    KEEL_GRANULE_SHIFT = 6, /* a cache line, so that no two objects share one */
    KEEL_GRANULE = 1 << KEEL_GRANULE_SHIFT,
    /* An owner is noted at its run's first granule and at each multiple of this within the run. */
    KEEL_OWNER_STRIDE = 64,
};

typedef struct keel_pool keel_pool;

typedef struct keel_chunk {
    keel_retired retired;
    keel_region region;
    keel_pool *pool;
    keel_code_block block; /* of host memory too, where `owner` is the allocation */
    bool solitary;         /* it is a single granule, however large */
    bool is_borrowed;      /* its region is a part of `block`, which someone else owns */
    struct keel_chunk *next_shared;
    _Atomic(struct keel_rack *) rack; /* which knows its owners instead, if it is a shelf's code */
    uint32_t granules;
    uint32_t used;
    uint32_t refused; /* a search found no run this long... */
    uint32_t freed;   /* ...and this many granules have come back since */
    uint64_t *taken;  /* a bit for each granule */
    _Atomic(keel_code *) owners[];
} keel_chunk;

typedef struct keel_run {
    keel_chunk *chunk;
    uint32_t first;
    uint32_t count;
} keel_run;

/* Set the first three members, and zero the rest. */
struct keel_pool {
    keel_space *space; /* to map executable memory in; NULL to allocate plain memory on the host */
    const keel_allocator *allocator;
    keel_grace *grace;
    keel_index chunks;
    keel_chunk *shared; /* the chunks that are not solitary, oldest first */
    uint64_t shared_bytes;
    keel_chunk *current; /* its granules from `cursor` up to `limit` are free */
    uint32_t cursor;
    uint32_t limit;
};

/* Gets the first chunk, if there is none. */
keel_status keel_pool_prepare(keel_pool *pool, keel_error *error);

/* `size` is not 0. On failure the run has no chunk. */
keel_run keel_pool_take(keel_pool *pool, uint64_t size, keel_error *error);

/* A run that stands for a part of a block that someone else owns. */
keel_status keel_pool_borrow(keel_pool *pool, const keel_code_block *block, keel_range part,
                             keel_run *run, keel_error *error);

/* The first chunk that ends after `address`, or NULL. */
keel_chunk *keel_pool_chunk_from(keel_pool *pool, keel_addr address);

/* The run has no owner. */
void keel_pool_give_back(keel_run run);

/* Frees every chunk, whatever is in it. Nobody is reading. */
void keel_pool_destroy(keel_pool *pool);

KEEL_INLINE size_t keel_run_offset(const keel_run *run)
{
    return (size_t)run->first << KEEL_GRANULE_SHIFT;
}

/* Lets keel_pool_owner_near find `owner`, complete by now, from the run's addresses. NULL undoes
 * it. */
KEEL_INLINE void keel_run_set_owner(const keel_run *run, keel_code *owner)
{
    keel_chunk *chunk = run->chunk;
    uint32_t end = run->first + run->count;
    for (uint32_t at = run->first; at < end; at = (at | (KEEL_OWNER_STRIDE - 1)) + 1)
        atomic_store_explicit(&chunk->owners[at], owner, memory_order_release);
}

/* The owner of the run that holds `address`; otherwise NULL or the owner of a run before it. The
 * caller has entered the pool's grace. */
keel_code *keel_pool_owner_near(keel_pool *pool, keel_addr address);

#endif
