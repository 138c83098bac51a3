/* The scheduler, and the primitives on threads and channels.
 *
 * A thread runs until it waits, or until a poll finds that the timer has ticked. It then yields to
 * the loop in run_main_thread. Primitives do not poll, so each of them is atomic. */
#include "threads.h"

#include "primitives.h"

#include <keel/vm.h>

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

/* A queue is two slots, which are a list_builder. */
enum {
    QUEUE_FIRST,
    QUEUE_LAST,
    QUEUE_SLOTS
};

enum {
    THREAD_RECORD, /* its `thread`, which looks like a fixnum; 0 once that is gone */
    THREAD_NAME,
    THREAD_RESULT, /* UNBOUND until it finishes, and FAILED if it was abandoned */
    THREAD_JOINERS,
    THREAD_SLOTS = THREAD_JOINERS + QUEUE_SLOTS
};

enum {
    CHANNEL_ITEMS,
    CHANNEL_RECEIVERS = CHANNEL_ITEMS + QUEUE_SLOTS,
    CHANNEL_SLOTS = CHANNEL_RECEIVERS + QUEUE_SLOTS
};

enum {
    REQUEST_SWITCH = 1 << 0,
    REQUEST_INTERRUPT = 1 << 1,
    TIME_SLICE_MICROSECONDS = 4000,
    STACK_RESERVE = 128 << 10, /* for primitives, the collector and signal handlers */
    THREAD_STACK_SIZE = sizeof(scm) == 8 ? 16 << 20 : 1 << 20,
};

thread *running, *main_thread;
static thread *all_threads;
static thread *first_ready, **end_of_ready = &first_ready;
static volatile sig_atomic_t is_interrupted;

/* ---- Signals, which only make requests ---- */

static void on_signal(int number)
{
    if (number == SIGINT)
        is_interrupted = true;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is safe in a handler */
    keel_thread_request(&state.os_thread, number == SIGINT ? REQUEST_INTERRUPT : REQUEST_SWITCH);
}

void catch_interrupts(void)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
}

void forget_interrupts(void)
{
    is_interrupted = false;
    main_thread->interruption = NULL;
}

/* It counts the time that the process computes, so a waiting prompt is left in peace. */
static void start_timer(void)
{
    const struct timeval slice = {.tv_usec = TIME_SLICE_MICROSECONDS};
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){slice, slice}, NULL);
}

/* ---- Switching ---- */

static void make_ready(thread *t)
{
    if (!t || t->is_ready)
        return;
    t->is_ready = true;
    t->next_ready = NULL;
    *end_of_ready = t;
    end_of_ready = &t->next_ready;
}

static thread *take_ready(void)
{
    thread *t = first_ready;
    if (!t) {
        main_thread->interruption = "deadlock: every thread is waiting";
        return main_thread;
    }
    first_ready = t->next_ready;
    if (!first_ready)
        end_of_ready = &first_ready;
    t->is_ready = false;
    return t;
}

static size_t stack_left(void)
{
    return (uintptr_t)__builtin_frame_address(0) -
           (uintptr_t)keel_stack_base(keel_fiber_stack(running->fiber));
}

static void note_stack_used(void)
{
    running->stack_used = keel_stack_size(keel_fiber_stack(running->fiber)) - stack_left();
}

/* Returns once the thread has been made ready, and its turn has come. */
static void suspend(void)
{
    note_stack_used();
    keel_fiber_yield(NULL, NULL, NULL);
    keel_fiber_set_limit(&state.os_thread);
    const char *interruption = running->interruption;
    running->interruption = NULL;
    if (interruption)
        abandon("%s", interruption);
}

static void give_way(void)
{
    make_ready(running);
    suspend();
}

void check_stack(void)
{
    if (running && stack_left() < STACK_RESERVE / 2)
        abandon("stack overflow");
}

void check_progress(void)
{
    check_stack();
    if (is_interrupted && running == main_thread)
        abandon("interrupted");
}

void answer_poll(void)
{
    const uint32_t requests = keel_thread_answer(&state.os_thread);
    if (is_interrupted) {
        main_thread->interruption = "interrupted";
        make_ready(main_thread);
    }
    if (requests & KEEL_REQUEST_STACK)
        abandon("stack overflow");
    if (first_ready)
        give_way();
}

void trim_stack(void)
{
    const size_t unused = stack_left() / STACK_RESERVE * STACK_RESERVE;
    if (unused > STACK_RESERVE)
        keel_vm_discard(keel_stack_base(keel_fiber_stack(running->fiber)), unused - STACK_RESERVE);
}

/* ---- Waiting ---- */

static void enqueue(scm *queue, scm x)
{
    list_builder list = {queue[QUEUE_FIRST], queue[QUEUE_LAST]};
    append_item(&list, x);
    queue[QUEUE_FIRST] = list.first;
    queue[QUEUE_LAST] = list.last;
}

static scm dequeue(scm *queue)
{
    const scm pair = queue[QUEUE_FIRST];
    queue[QUEUE_FIRST] = cdr(pair);
    if (cdr(pair) == NIL)
        queue[QUEUE_LAST] = NIL;
    return car(pair);
}

/* Wakes the oldest. An error may end the main thread's wait, so it does not count. A thread that
 * wakes looks again at what it was waiting for, so waking too many does no harm. */
static void wake(scm *waiters, size_t count)
{
    while (count > 0 && waiters[QUEUE_FIRST] != NIL) {
        thread *t = (thread *)slots(dequeue(waiters))[THREAD_RECORD];
        make_ready(t);
        count -= t && t != main_thread;
    }
}

/* Waits in a queue of an object's until a slot is not `absent`. Returns where the object is. */
static scm wait_for(scm object, size_t awaited, scm absent, size_t waiters)
{
    while (slots(object)[awaited] == absent) {
        enqueue(&slots(object)[waiters], running->object);
        running->held = object;
        suspend();
        object = running->held;
        running->held = FALSE;
    }
    return object;
}

/* ---- The life of a thread ---- */

/* NULL on failure. */
static thread *new_thread(keel_stack_pool *stacks, keel_fiber_entry *body, void *argument, scm name)
{
    const scm object = make_object(THREAD, THREAD_SLOTS);
    thread *t = malloc(sizeof *t);
    if (!t)
        abandon("out of memory for a thread");
    keel_fiber *fiber = stacks ? keel_fiber_new(stacks, body, argument, &vm.error) : NULL;
    if (!fiber) {
        free(t);
        return NULL;
    }
    *t = (thread){fiber, object, NIL, FALSE, .next = all_threads, .link = &all_threads};
    if (all_threads)
        all_threads->link = &t->next;
    all_threads = t;
    slots(object)[THREAD_RECORD] = (scm)t;
    slots(object)[THREAD_NAME] = name;
    slots(object)[THREAD_RESULT] = UNBOUND;
    slots(object)[THREAD_JOINERS + QUEUE_FIRST] = slots(object)[THREAD_JOINERS + QUEUE_LAST] = NIL;
    make_ready(t);
    return t;
}

static void free_thread(thread *t)
{
    slots(t->object)[THREAD_RECORD] = 0;
    *t->link = t->next;
    if (t->next)
        t->next->link = t->link;
    keel_fiber_free(t->fiber, NULL);
    free(t);
}

void run_main_thread(keel_fiber_entry *body, void *argument)
{
    require(keel_thread_start(&state.os_thread, NULL, STACK_RESERVE, &vm.error) == KEEL_OK);
    const keel_stack_pool_options deep = {.stack_size = vm.stack_limit, .no_light_guards = true};
    static keel_stack_pool *stacks;
    if (!stacks)
        stacks = keel_stack_pool_new(&deep, &vm.error);
    main_thread = new_thread(stacks, body, argument, intern("main"));
    require(main_thread);
    for (bool has_ended = false; !has_ended;) {
        running = take_ready();
        state.anchor = keel_fiber_anchor(running->fiber);
        keel_fiber_resume(running->fiber, NULL, NULL, NULL);
        if (keel_fiber_status(running->fiber) == KEEL_FIBER_FINISHED) {
            has_ended = running == main_thread;
            free_thread(running);
        }
    }
    running = main_thread = NULL;
}

static void call_thunk(void *unused)
{
    (void)unused;
    const scm result = apply(running->held, NIL);
    slots(running->object)[THREAD_RESULT] = result;
}

static void *run_thread(void *unused, void *first)
{
    (void)unused, (void)first;
    keel_fiber_set_limit(&state.os_thread);
    if (!attempt(call_thunk, NULL))
        slots(running->object)[THREAD_RESULT] = FAILED;
    wake(&slots(running->object)[THREAD_JOINERS], SIZE_MAX);
    return NULL;
}

uint64_t trace_threads(void)
{
    uint64_t stack_used = 0;
    note_stack_used();
    for (thread *t = all_threads; t; t = t->next) {
        trace(&t->object);
        trace(&t->extents);
        trace(&t->held);
        trace_stack(keel_fiber_anchor(t->fiber));
        stack_used += t->stack_used;
    }
    return stack_used;
}

scm other_threads(void)
{
    scm list = NIL;
    for (const thread *t = all_threads; t; t = t->next)
        if (t != running)
            list = cons(t->object, list);
    return list;
}

scm thread_name(scm object)
{
    return slots(object)[THREAD_NAME];
}

/* ---- Primitives ---- */

static scm spawn(const call *c)
{
    static keel_stack_pool *stacks;
    static intptr_t spawned;
    if (!stacks) {
        const keel_stack_pool_options options = {.stack_size = THREAD_STACK_SIZE};
        stacks = keel_stack_pool_new(&options, &vm.error);
        start_timer();
    }
    thread *t = new_thread(stacks, run_thread, NULL, optional(c, 1, fixnum(++spawned)));
    if (!t)
        return refuse(c, NIL, vm.error.message);
    t->held = c->args[0];
    return t->object;
}

static scm yield(const call *c)
{
    (void)c;
    give_way();
    return UNSPECIFIED;
}

static scm thread_join(const call *c)
{
    const scm joined = wait_for(c->args[0], THREAD_RESULT, UNBOUND, THREAD_JOINERS);
    const scm result = slots(joined)[THREAD_RESULT];
    return result == FAILED ? refuse(c, cons(joined, NIL), "it ended with an error:") : result;
}

static scm make_channel(const call *c)
{
    (void)c;
    const scm channel = make_object(CHANNEL, CHANNEL_SLOTS);
    for (size_t i = 0; i < CHANNEL_SLOTS; i++)
        slots(channel)[i] = NIL;
    return channel;
}

static scm channel_send(const call *c)
{
    scm *channel = slots(c->args[0]);
    enqueue(&channel[CHANNEL_ITEMS], c->args[1]);
    wake(&channel[CHANNEL_RECEIVERS], 1);
    return UNSPECIFIED;
}

static scm channel_receive(const call *c)
{
    const scm channel = wait_for(c->args[0], CHANNEL_ITEMS + QUEUE_FIRST, NIL, CHANNEL_RECEIVERS);
    return dequeue(&slots(channel)[CHANNEL_ITEMS]);
}

static scm extents(const call *c)
{
    return running->extents = optional(c, 0, running->extents);
}

const primitive thread_primitives[] = {
    {"spawn", "f[x", spawn, 0},
    {"yield", "", yield, 0},
    {"thread-join", "t", thread_join, 0},
    {"thread?", "x", has_kind, THREAD},
    {"make-channel", "", make_channel, 0},
    {"channel-send", "hx", channel_send, 0},
    {"channel-receive", "h", channel_receive, 0},
    {"channel?", "x", has_kind, CHANNEL},
    {"%extents", "[x", extents, 0},
    {0},
};
