/* Lets readers that take no lock, such as signal handlers, run beside a writer that frees things.
 *
 * The writer first makes a thing unreachable, then retires it. It is disposed of once every reader
 * that might have seen it has left. Neither side ever waits. */
#ifndef KEEL_CODE_GRACE_H
#define KEEL_CODE_GRACE_H

#include <keel/base.h>

#include <stdatomic.h>
#include <sys/single_threaded.h>

/* The first member of whatever can be retired. */
typedef struct keel_retired keel_retired;
struct keel_retired {
    void (*dispose)(keel_retired *retired); /* may retire more */
    keel_retired *next;
};

/* Readers count themselves in one half of a word. New ones are steered to one half so that the
 * other drains, however busy they are. All zeros is a valid start. */
typedef struct keel_grace {
    atomic_size_t readers;
    atomic_uint open_half; /* as a shift */
    keel_retired *newer;   /* these wait to see each half empty */
    keel_retired *older;   /* these have seen the open half empty */
} keel_grace;

/* With one thread, the only other reader is a signal handler, which leaves the count as it was. */
KEEL_INLINE void keel_grace_count(keel_grace *grace, size_t change, memory_order order)
{
    if (!__libc_single_threaded) {
        atomic_fetch_add_explicit(&grace->readers, change, order);
        return;
    }
    atomic_signal_fence(memory_order_seq_cst);
    const size_t readers = atomic_load_explicit(&grace->readers, memory_order_relaxed);
    atomic_store_explicit(&grace->readers, readers + change, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

/* Returns the ticket to leave with. */
KEEL_INLINE size_t keel_grace_enter(keel_grace *grace)
{
    size_t ticket = (size_t)1 << atomic_load_explicit(&grace->open_half, memory_order_relaxed);
    keel_grace_count(grace, ticket, memory_order_acquire);
    return ticket;
}

KEEL_INLINE void keel_grace_leave(keel_grace *grace, size_t ticket)
{
    keel_grace_count(grace, -ticket, memory_order_release);
}

/* For one writer at a time. */
void keel_grace_retire(keel_grace *grace, keel_retired *retired);

/* Disposes of all that still waits. There are no readers any more. */
void keel_grace_drain(keel_grace *grace);

#endif
