/* A pool's shelves. Each holds one warm stack that only one OS thread uses, since even an
 * uncontended lock costs more than all the rest of starting a thread.
 *
 * A fiber can move to another OS thread, so no function that uses these may be inlined into one. */
#ifndef KEEL_SHELVES_H
#define KEEL_SHELVES_H

#include "stack_record.h"

#include <stdatomic.h>

enum {
    KEEL_SHELF_BITS = 5
};

/* It belongs to the first thread that puts a stack on it. */
struct keel_stack_shelf {
    _Atomic(const void *) owner;
    _Atomic(keel_stack *) stack;
    uint8_t padding[KEEL_CACHE_LINE - 2 * sizeof(void *)];
};

KEEL_INLINE const void *keel_this_thread(void)
{
    return (const void *)&keel_stacks_in_call;
}

KEEL_INLINE keel_stack_shelf *keel_shelf_for_this_thread(keel_stack_shelf *shelves)
{
    return &shelves[keel_hash_page(keel_this_thread(), KEEL_SHELF_BITS)];
}

/* Returns what was on this thread's shelf, or `stack` itself if the thread has none. The ordering
 * is for a new thread that has the address, and so the shelf, of one that has ended. */
KEEL_INLINE keel_stack *keel_swap_with_shelf(keel_stack_shelf *shelves, keel_stack *stack)
{
    keel_stack_shelf *own = keel_shelf_for_this_thread(shelves);
    if (KEEL_UNLIKELY(atomic_load_explicit(&own->owner, memory_order_relaxed) !=
                      keel_this_thread()))
        return stack;
    keel_stack *shelved = atomic_load_explicit(&own->stack, memory_order_acquire);
    atomic_store_explicit(&own->stack, stack, memory_order_release);
    return shelved;
}

#endif
