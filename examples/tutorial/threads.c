/* Green threads: each is a fiber, and they take turns in a queue. */
#include "vm.h"

#include <keel/fiber.h>

#include <stdlib.h>

typedef struct thread thread;

typedef struct scheduler {
    vm *tiny;
    keel_stack_pool *stacks;
    thread *first, *last; /* those that wait for a turn */
    uint32_t count;       /* those, and the one that is running */
} scheduler;

struct thread {
    scheduler *owner;
    thread *next;
    keel_fiber *fiber;
    keel_addr function;
    int64_t argument;
};

static void enqueue(scheduler *s, thread *t)
{
    t->next = NULL;
    *(s->first ? &s->last->next : &s->first) = t;
    s->last = t;
}

static void *thread_main(void *arg, void *first)
{
    thread *t = arg;
    keel_fiber_set_data(t->fiber, t->owner);
    vm_call(t->owner->tiny, keel_fiber_stack(t->fiber), t->function, t->argument);
    return first;
}

static keel_status add_thread(scheduler *s, keel_addr function, int64_t argument)
{
    keel_error *error = &s->tiny->error;
    if (s->count == MAX_THREADS)
        return keel_fail(error, KEEL_LIMIT, "more than %d threads", MAX_THREADS);
    thread *t = malloc(sizeof *t);
    if (!t)
        return keel_fail(error, KEEL_NO_MEMORY, "no memory for a thread");
    *t = (thread){.owner = s, .function = function, .argument = argument};
    t->fiber = keel_fiber_new(s->stacks, thread_main, t, error);
    if (!t->fiber) {
        free(t);
        return error->status;
    }
    s->count++;
    enqueue(s, t);
    return KEEL_OK;
}

static void yield(void)
{
    keel_fiber_yield(NULL, NULL, NULL);
}

static void spawn(void *function, int64_t argument)
{
    scheduler *s = keel_fiber_data(keel_fiber_current());
    if (add_thread(s, (uintptr_t)function, argument) != KEEL_OK)
        yield(); /* for good: nothing is resumed after an error */
}

const keel_binding thread_bindings[THREAD_BINDING_COUNT] = {
    {"print", "(i64)", (keel_c_function *)vm_print, 0},
    {"spawn", "(ptr, i64)", (keel_c_function *)spawn, 0},
    {"yield", "()", yield, 0},
};

static void take_turns(scheduler *s, keel_error *error)
{
    while (s->first) {
        thread *t = s->first;
        s->first = t->next;
        if (error->status == KEEL_OK)
            keel_fiber_resume(t->fiber, NULL, NULL, error);
        if (error->status == KEEL_OK && keel_fiber_status(t->fiber) == KEEL_FIBER_SUSPENDED) {
            enqueue(s, t);
        } else {
            keel_fiber_free(t->fiber, NULL);
            free(t);
            s->count--;
        }
    }
}

bool run_threads(vm *tiny)
{
    const keel_stack_pool_options options = {.stack_size = STACK_SIZE};
    scheduler s = {.tiny = tiny, .stacks = keel_stack_pool_new(&options, &tiny->error)};
    if (s.stacks && add_thread(&s, tiny->main, 0) == KEEL_OK)
        take_turns(&s, &tiny->error);
    keel_stack_pool_free(s.stacks);
    return tiny->error.status == KEEL_OK;
}
