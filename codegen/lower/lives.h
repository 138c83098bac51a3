/* Finds which of the refs that have no bit in the live sets (ir/uses.h) outlast each call. */
#ifndef KEEL_LOWER_LIVES_H
#define KEEL_LOWER_LIVES_H

#include "ir/uses.h"

enum {
    KEEL_BATCH = 64 /* the refs are numbered, and taken this many at a time */
};

/* Those of one batch that outlast one call. */
typedef struct keel_survivors {
    keel_live bits;
    uint32_t first; /* the number that bit 0 stands for */
    uint32_t next;  /* the call's next batch, which has higher numbers; or 0 */
} keel_survivors;

typedef struct keel_lives {
    KEEL_ARRAY(uint32_t) numbers; /* by name: its number plus 1, or 0 if it is of no interest */
    KEEL_ARRAY(uint32_t) of_call; /* by instruction: its first in `survivors`, or 0 */
    KEEL_ARRAY(keel_survivors) survivors;
    uint32_t first_known; /* the refs with lower numbers cost too much, and are taken to live */
} keel_lives;

/* Leaves every name without a number. These two are false when memory runs out. */
bool keel_lives_start(keel_lives *lives, const keel_fn *fn);

/* Once the refs have their numbers, which are below `count`. */
bool keel_lives_find(keel_lives *lives, const keel_fn *fn, uint32_t count);

void keel_lives_release(keel_lives *lives, const keel_allocator *allocator);

#endif
