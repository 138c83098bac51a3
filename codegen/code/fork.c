/* The fork handlers, which hold every heap's lock while the process is copied. */
#include "code/fork.h"

#include "code/heap.h"

#include <keel/once.h>
#include <keel/vm.h>

/* Fork handlers take no argument, so they find the heaps here. */
static struct {
    pthread_mutex_t lock;
    keel_heap *heaps;
    keel_once handles_forks;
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

static int handle_forks(void)
{
    return pthread_atfork(lock_heaps, unlock_heaps, resume_in_child);
}

bool keel_fork_enrol(keel_heap *heap)
{
    /* The handlers that come first run last, so the code is copied once the writers have stopped.
     */
    if (!keel_vm_handle_forks() || keel_do_once(&process.handles_forks, handle_forks) != 0)
        return false;
    pthread_mutex_lock(&process.lock);
    KEEL_LIST_ADD(process.heaps, heap);
    pthread_mutex_unlock(&process.lock);
    return true;
}

void keel_fork_withdraw(keel_heap *heap)
{
    pthread_mutex_lock(&process.lock);
    KEEL_LIST_REMOVE(heap);
    pthread_mutex_unlock(&process.lock);
}
