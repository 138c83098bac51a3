/* The writer's side of a grace period. */
#include "code/grace.h"

#include <limits.h>

enum {
    HALF_BITS = sizeof(size_t) * CHAR_BIT / 2
};

static void dispose_of(keel_retired *list)
{
    while (list) {
        keel_retired *next = list->next;
        list->dispose(list);
        list = next;
    }
}

/* The closed half is empty: it opens, and the older things have now seen both empty. */
static void advance(keel_grace *grace)
{
    keel_retired *safe = grace->older;
    grace->older = grace->newer;
    grace->newer = NULL;
    atomic_fetch_xor_explicit(&grace->open_half, HALF_BITS, memory_order_relaxed);
    dispose_of(safe);
}

void keel_grace_drain(keel_grace *grace)
{
    while (grace->newer || grace->older)
        advance(grace);
}

void keel_grace_retire(keel_grace *grace, keel_retired *retired)
{
    /* Adding zero, unlike a load, makes a reader that is not counted yet see what came before. With
     * one thread, a reader is a signal handler, and has ended before this goes on. */
    atomic_signal_fence(memory_order_seq_cst);
    size_t readers = __libc_single_threaded
                         ? atomic_load_explicit(&grace->readers, memory_order_relaxed)
                         : atomic_fetch_add_explicit(&grace->readers, 0, memory_order_acq_rel);
    if (KEEL_LIKELY(readers == 0 && !grace->newer && !grace->older)) {
        retired->dispose(retired);
        return;
    }
    retired->next = grace->newer;
    grace->newer = retired;
    unsigned closed = atomic_load_explicit(&grace->open_half, memory_order_relaxed) ^ HALF_BITS;
    if ((readers >> closed & (SIZE_MAX >> HALF_BITS)) == 0)
        advance(grace);
}
