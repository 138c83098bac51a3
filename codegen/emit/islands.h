/* What the parts that place islands share: the pool, the veneers and the deadlines of both. */
#ifndef KEEL_EMIT_ISLANDS_H
#define KEEL_EMIT_ISLANDS_H

#include "emit/buffer.h"

#include <keel/inspect.h>

/* A deadline that never comes. */
#define KEEL_NEVER ((uint32_t)INT32_MAX)

KEEL_INLINE bool keel_buffer_failed(const keel_buffer *b)
{
    return b->error->status != KEEL_OK;
}

/* Makes room for an operation, and leaves `limit` to be set. False if the buffer has failed. */
bool keel_buffer_grow(keel_buffer *b);

/* ---- constants.c ---- */

/* The offset from which the pool cannot wait for another operation. */
KEEL_INLINE uint32_t keel_pool_due(const keel_deadlines *deadlines)
{
    /* That operation and its constants, the jump over the island, and padding. */
    const uint32_t margin = KEEL_OP_BYTES + 8 * KEEL_OP_RECORDS + 32;
    const uint32_t needed = deadlines->pool_bytes + margin;
    return deadlines->pool_latest > needed ? deadlines->pool_latest - needed : 0;
}

void keel_buffer_place_pool(keel_buffer *b);

/* ---- veneers.c ---- */

/* The branches that are not yet sure to reach. */
typedef struct keel_risks {
    uint32_t reach; /* the target's branch_reach */
    uint32_t count;
    uint32_t latest; /* the last offset that all of them reach, and any from `from` on */
} keel_risks;

KEEL_INLINE keel_risks keel_no_risks(const keel_target *target, uint32_t from)
{
    return (keel_risks){target->branch_reach, 0, from + target->branch_reach};
}

/* Counts record `index`, at `offset`, unless its `reach` is given as 0. `first` moves over those at
 * the start that are not at risk, so that the next look need not. */
KEEL_INLINE void keel_weigh(keel_risks *risks, uint32_t offset, uint32_t reach, uint32_t index,
                            uint32_t *first)
{
    if (!reach) {
        *first += *first == index;
        return;
    }
    risks->count++;
    if (offset + reach < risks->latest)
        risks->latest = offset + reach;
}

/* Whether a branch at `from` may miss `to`, which is KEEL_UNBOUND while it is not known. */
KEEL_INLINE bool keel_is_at_risk(uint32_t from, uint32_t to, uint32_t reach)
{
    return reach && (to > from ? to - from : from - to) > reach;
}

/* How much more code, of any kind, can follow `end` before the risks are looked at again. 0 if they
 * need their veneers now. */
uint32_t keel_risks_can_wait(const keel_risks *risks, uint64_t end);

/* The next look after `offset`, where no branch is at risk. */
uint32_t keel_next_look(const keel_target *target, uint32_t offset);

keel_risks keel_buffer_risks(keel_buffer *b);

/* Serves the calls, and the fixups below `end`: the jump over the island is not among those. */
void keel_buffer_place_veneers(keel_buffer *b, uint32_t end);

enum {
    KEEL_RECENT_VENEERS = 128
};

/* The veneers of one island, as far as a small cache keeps them for sharing. It starts zeroed. */
typedef struct keel_veneers {
    struct {
        uint32_t destination;
        keel_label label;
    } recent[KEEL_RECENT_VENEERS];
} keel_veneers;

/* Adds to `detours` a veneer for the relocation with this index. */
void keel_buffer_detour(keel_buffer *b, keel_veneers *veneers, uint32_t reloc, keel_symbol callee);

#endif
