/* The fork handlers, which hold every heap's lock while the process is copied. */
#include "code/fork.h"

#include "code/heap.h"

/* Fork handlers take no argument, so they find the heaps here. */
static struct {
    pthread_mutex_t lock;
    keel_heap *heaps;
    bool handles_fork;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_heaps(void)
{
    pthread_mutex_lock(&process.lock);
    for (keel_heap *heap = process.heaps; heap; heap = heap->next)
        pthread_mutex_lock(&heap->lock);
}

static void unlock_heaps(void)
{
    for (keel_heap *heap = process.heaps; heap; heap = heap->next)
        pthread_mutex_unlock(&heap->lock);
    pthread_mutex_unlock(&process.lock);
}

/* The threads that were in a lookup do not exist in the child, and would never leave. */
static void resume_in_child(void)
{
    for (keel_heap *heap = process.heaps; heap; heap = heap->next)
        heap->grace.readers = 0;
    unlock_heaps();
}

static void start(void)
{
    /* The host's space registers first, so it copies the code after the writers have stopped. */
    keel_host_space();
    process.handles_fork = pthread_atfork(lock_heaps, unlock_heaps, resume_in_child) == 0;
}

bool keel_fork_enrol(keel_heap *heap)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (!process.handles_fork)
        return false;
    pthread_mutex_lock(&process.lock);
    heap->next = process.heaps;
    heap->link = &process.heaps;
    if (heap->next)
        heap->next->link = &heap->next;
    process.heaps = heap;
    pthread_mutex_unlock(&process.lock);
    return true;
}

void keel_fork_withdraw(keel_heap *heap)
{
    pthread_mutex_lock(&process.lock);
    *heap->link = heap->next;
    if (heap->next)
        heap->next->link = heap->link;
    pthread_mutex_unlock(&process.lock);
}
