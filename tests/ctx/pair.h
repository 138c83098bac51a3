/* The test's own thread and one partner, which take turns. */
#ifndef KEEL_TEST_PAIR_H
#define KEEL_TEST_PAIR_H

#include <keel/ctx.h>

#define NOINLINE __attribute__((noinline))

enum {
    PARTNER_STACK_SIZE = 256 * 1024
};

typedef struct pair {
    keel_ctx *main;
    keel_ctx *partner;
    uint8_t *stack;
} pair;

/* A helper that stores `from` in `slot`, and returns `value`. */
void *park(keel_ctx *from, void *slot, void *value);

/* Makes the partner, on a stack full of junk. Its entry gets the pair as its argument. */
void pair_start(pair *p, keel_ctx_entry *entry);

KEEL_INLINE void *resume(pair *p, void *value)
{
    return keel_ctx_switch(p->partner, park, &p->main, value);
}

KEEL_INLINE void *yield(pair *p, void *value)
{
    return keel_ctx_switch(p->main, park, &p->partner, value);
}

#endif
