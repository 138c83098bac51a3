/* The threads of a VM: the word that their code polls, requests to them, and stopping them all. */
#ifndef KEEL_THREAD_H
#define KEEL_THREAD_H

#include <keel/alloc.h>
#include <keel/error.h>

KEEL_BEGIN_DECLS

/* Threads that can be stopped together. */
typedef struct keel_world keel_world;

/* The VM keeps one for each OS thread, where its code finds it quickly, as behind a pin. Only the
 * calls below change it, and only its own thread makes them, unless they say otherwise. A call that
 * takes no error cannot fail. */
typedef struct keel_thread keel_thread;
struct keel_thread {
    uintptr_t poll;        /* for keel_poll: the limit, or all ones while a request waits */
    uintptr_t stack_limit; /* for keel_check_stack, which requests must not disturb */
    size_t reserve;
    uint32_t requests;
    uint32_t state;
    keel_world *world;
    keel_thread *next;
    keel_thread **link;
};

/* A set of requests. The bits below these are the VM's own. */
enum {
    KEEL_REQUEST_STOP = 1 << 29,  /* the world has been stopped, and has gone on */
    KEEL_REQUEST_STACK = 1 << 30, /* the stack has grown past its limit */
};

/* Starts the record of the calling thread, on that thread's own stack, and joins `world` unless
 * that is NULL. The record then stays in place until keel_thread_end. It waits while the world is
 * stopped. The lowest `reserve` bytes of each stack are for the last frame and for the C that it
 * calls, such as the collector. Fails with KEEL_SYSTEM or KEEL_NO_MEMORY if the stack's bounds
 * cannot be found. */
KEEL_API keel_status keel_thread_start(keel_thread *thread, keel_world *world, size_t reserve,
                                       keel_error *error);

/* Leaves the world. The thread is not blocked. */
KEEL_API void keel_thread_end(keel_thread *thread);

/* Moves the limit to the stack whose lowest address is `base`, or with NULL to the thread's own.
 * No request is lost. For fibers, keel_fiber_set_limit makes this call. */
KEEL_API void keel_thread_use_stack(keel_thread *thread, const void *base);

/* Makes the thread's next poll call its handler. Safe from any thread and in a signal handler. */
KEEL_API void keel_thread_request(keel_thread *thread, uint32_t requests);

/* For a poll's handler: waits while the world is stopped, then returns and clears the requests,
 * which may be none. */
KEEL_API uint32_t keel_thread_answer(keel_thread *thread);

/* Between these two the thread counts as stopped, so it must touch no ref and run none of the VM's
 * code. One host function makes both calls, and the second waits while the world is stopped.
 * Neither takes a lock while it is not. */
KEEL_API void keel_thread_block(keel_thread *thread);
KEEL_INLINE void keel_thread_unblock(keel_thread *thread);

/* ---- The world. Any thread may make these calls ---- */

/* The caller frees it, and the allocator must outlive it. NULL if memory runs out. */
KEEL_API keel_world *keel_world_new(const keel_allocator *allocator, keel_error *error);

/* All of its threads have ended. Accepts NULL. */
KEEL_API void keel_world_free(keel_world *world);

/* Returns once every other thread is answering a poll or is blocked. `self` is the caller's record,
 * or NULL if it is not of this world. If another thread is stopping the world, the caller first
 * stops for that, so its refs may move. Stops do not nest. */
KEEL_API void keel_world_stop(keel_world *world, keel_thread *self);

/* Each thread that waited gets as far as its next poll before the world can stop again. */
KEEL_API void keel_world_resume(keel_world *world);

/* While the caller has the world stopped: the first of its threads, from which `next` leads on. */
KEEL_API keel_thread *keel_world_threads(const keel_world *world);

/* In the child of a fork: makes the caller the only thread of its world, which is not stopped. */
KEEL_API void keel_thread_after_fork(keel_thread *thread);

/* ---- Not for a program to use ---- */

KEEL_API void keel_thread_come_back(keel_thread *thread);

/* As a tail call, it would reload a register window of the code that a collector is changing. */
KEEL_INLINE void keel_thread_unblock(keel_thread *thread)
{
    keel_thread_come_back(thread);
    __asm__ volatile("");
}

KEEL_END_DECLS

#endif
