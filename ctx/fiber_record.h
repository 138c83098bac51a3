/* A fiber's record. It lies at the top of the fiber's stack, in the page that is used anyway. */
#ifndef KEEL_FIBER_RECORD_H
#define KEEL_FIBER_RECORD_H

#include "sanitizers.h"
#include "stack_record.h"

#include <keel/fiber.h>

#include <stdatomic.h>

enum {
    /* The stack that a switch and its bookkeeping may need. */
    KEEL_SWITCH_RESERVE = KEEL_HOST_SMALLEST_STACK + 1024
};

/* The keel_fiber_resume that a running fiber goes back to. */
typedef struct keel_resumer {
    keel_ctx *ctx;
    keel_fiber *fiber; /* NULL if it was not made in one */
    keel_status *status;
} keel_resumer;

/* A switch touches only what comes before `stack`, which fits one cache line. */
struct keel_fiber {
    _Atomic keel_fiber_state state;
    bool is_sanitized;
    bool catches_overflow;
    keel_ctx *ctx; /* unless it is running or has ended */
    keel_resumer resumer;
    uint8_t *base;

    keel_stack *stack;
    keel_fiber_entry *entry;
    void *arg;
    void *data;
    keel_anchor anchor;
    keel_track track;
    keel_track resumer_track;
};

/* Acquiring, so that a fiber that is seen to be suspended is also seen to be saved. */
KEEL_INLINE keel_fiber_state keel_fiber_state_of(const keel_fiber *fiber)
{
    return atomic_load_explicit(&fiber->state, memory_order_acquire);
}

/* Every fiber's keel_ctx_entry. */
void keel_fiber_run(void *fiber, void *first);

keel_status keel_fiber_listen_for_overflow(keel_error *error);

/* "cannot VERB a fiber that is running", or whatever it is. */
KEEL_COLD keel_status keel_fiber_refuse(const char *verb, keel_fiber_state state,
                                        keel_error *error);

#endif
