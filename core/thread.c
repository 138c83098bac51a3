/* Requests to threads, and stopping the world.
 *
 * A thread writes its state and then reads `is_stopping`; whoever stops the world writes that and
 * then reads the states. One of the two sees the other, so only a stop makes anyone take the lock.
 */
#include <keel/thread.h>

#include <keel/list.h>
#include <keel/vm.h>

#include <pthread.h>

typedef enum thread_state {
    RUNNING,
    BLOCKED,
    PARKED, /* only the end of the stop makes it run again */
} thread_state;

struct keel_world {
    const keel_allocator *allocator;
    pthread_mutex_t lock;
    pthread_cond_t arrival; /* a thread has stopped running */
    pthread_cond_t release; /* a stop has ended */
    _Atomic bool is_stopping;
    const keel_thread *stopper;
    keel_thread *threads;
};

/* The record is public and C++ sees it, so its members cannot be _Atomic. */
#define LOAD(member) __atomic_load_n(&(member), __ATOMIC_SEQ_CST)
#define STORE(member, value) __atomic_store_n(&(member), value, __ATOMIC_SEQ_CST)

/* ---- With the lock held ---- */

static void wait_for_release(keel_world *world)
{
    while (world->is_stopping)
        pthread_cond_wait(&world->release, &world->lock);
}

/* Sits out one stop, if another thread has begun one. */
static void park(keel_thread *thread)
{
    keel_world *world = thread->world;
    if (!world->is_stopping || world->stopper == thread)
        return;
    STORE(thread->state, PARKED);
    pthread_cond_signal(&world->arrival);
    while (LOAD(thread->state) == PARKED)
        pthread_cond_wait(&world->release, &world->lock);
}

static bool are_all_stopped(const keel_world *world)
{
    for (const keel_thread *thread = world->threads; thread; thread = thread->next) {
        if (thread != world->stopper && LOAD(thread->state) == RUNNING)
            return false;
    }
    return true;
}

/* ---- One thread ---- */

keel_status keel_thread_start(keel_thread *thread, keel_world *world, size_t reserve,
                              keel_error *error)
{
    void *base = NULL;
    size_t size = 0;
    const keel_status status = keel_vm_thread_stack(&base, &size, error);
    if (status != KEEL_OK)
        return status;
    *thread = (keel_thread){.reserve = reserve, .world = world};
    keel_thread_use_stack(thread, base);
    if (world) {
        pthread_mutex_lock(&world->lock);
        wait_for_release(world);
        KEEL_LIST_ADD(world->threads, thread);
        pthread_mutex_unlock(&world->lock);
    }
    return KEEL_OK;
}

void keel_thread_end(keel_thread *thread)
{
    keel_world *world = thread->world;
    if (!world)
        return;
    pthread_mutex_lock(&world->lock);
    KEEL_LIST_REMOVE(thread);
    thread->world = NULL;
    pthread_cond_signal(&world->arrival);
    pthread_mutex_unlock(&world->lock);
}

void keel_thread_use_stack(keel_thread *thread, const void *base)
{
    void *own = NULL;
    size_t size = 0;
    if (!base)
        keel_vm_thread_stack(&own, &size, NULL); /* known since the start */
    thread->stack_limit = (uintptr_t)(base ? base : own) + thread->reserve;
    STORE(thread->poll, thread->stack_limit);
    if (LOAD(thread->requests))
        STORE(thread->poll, UINTPTR_MAX);
}

void keel_thread_request(keel_thread *thread, uint32_t requests)
{
    __atomic_fetch_or(&thread->requests, requests, __ATOMIC_SEQ_CST);
    STORE(thread->poll, UINTPTR_MAX);
}

static void stop_if_asked(keel_thread *thread)
{
    keel_world *world = thread->world;
    if (KEEL_LIKELY(!world || !world->is_stopping))
        return;
    keel_host_flush_windows();
    pthread_mutex_lock(&world->lock);
    park(thread);
    pthread_mutex_unlock(&world->lock);
}

uint32_t keel_thread_answer(keel_thread *thread)
{
    /* The word is lowered first, so a request that the exchange misses raises it again. */
    STORE(thread->poll, thread->stack_limit);
    const uint32_t requests = __atomic_exchange_n(&thread->requests, 0, __ATOMIC_SEQ_CST);
    stop_if_asked(thread);
    const bool is_full = (uintptr_t)__builtin_frame_address(0) < thread->stack_limit;
    return is_full ? requests | KEEL_REQUEST_STACK : requests;
}

void keel_thread_block(keel_thread *thread)
{
    keel_world *world = thread->world;
    keel_host_flush_windows();
    STORE(thread->state, BLOCKED);
    if (KEEL_LIKELY(!world || !world->is_stopping))
        return;
    pthread_mutex_lock(&world->lock);
    pthread_cond_signal(&world->arrival);
    pthread_mutex_unlock(&world->lock);
}

void keel_thread_come_back(keel_thread *thread)
{
    STORE(thread->state, RUNNING);
    stop_if_asked(thread);
}

/* ---- The world ---- */

static void reset(keel_world *world, const keel_allocator *allocator)
{
    *world = (keel_world){.allocator = allocator,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .arrival = PTHREAD_COND_INITIALIZER,
                          .release = PTHREAD_COND_INITIALIZER};
}

keel_world *keel_world_new(const keel_allocator *allocator, keel_error *error)
{
    keel_world *world = keel_allocate(allocator, sizeof *world);
    if (world)
        reset(world, allocator);
    else
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a world of threads");
    return world;
}

void keel_world_free(keel_world *world)
{
    if (!world)
        return;
    pthread_cond_destroy(&world->release);
    pthread_cond_destroy(&world->arrival);
    pthread_mutex_destroy(&world->lock);
    keel_release(world->allocator, world);
}

void keel_world_stop(keel_world *world, keel_thread *self)
{
    keel_host_flush_windows();
    pthread_mutex_lock(&world->lock);
    while (self && world->is_stopping)
        park(self);
    wait_for_release(world);
    world->stopper = self;
    world->is_stopping = true;
    for (keel_thread *thread = world->threads; thread; thread = thread->next) {
        if (thread != self)
            keel_thread_request(thread, KEEL_REQUEST_STOP);
    }
    while (!are_all_stopped(world))
        pthread_cond_wait(&world->arrival, &world->lock);
    pthread_mutex_unlock(&world->lock);
}

void keel_world_resume(keel_world *world)
{
    pthread_mutex_lock(&world->lock);
    world->is_stopping = false;
    for (keel_thread *thread = world->threads; thread; thread = thread->next) {
        if (LOAD(thread->state) == PARKED)
            STORE(thread->state, RUNNING);
    }
    pthread_cond_broadcast(&world->release);
    pthread_mutex_unlock(&world->lock);
}

keel_thread *keel_world_threads(const keel_world *world)
{
    return world->threads;
}

void keel_thread_after_fork(keel_thread *thread)
{
    if (!thread->world)
        return;
    reset(thread->world, thread->world->allocator);
    KEEL_LIST_ADD(thread->world->threads, thread);
}
