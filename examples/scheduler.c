/* A small M:N scheduler. Tasks are fibers, a few OS threads run them and steal them from each
 * other, and they talk over channels.
 *
 * A task that must wait holds its channel's lock while it switches away, and the switch's helper
 * unlocks it. By then the task is fully saved, so whoever wakes it can run it at once.
 *
 * Usage: scheduler [THREADS [HAND-OFFS]] */
#include <keel/fiber.h>

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Locks and queues ---- */

/* Not a mutex, which must be unlocked by the thread of control that locked it. Not a bool,
 * which some machines can exchange only through libatomic. */
typedef atomic_int spinlock;

static void lock(spinlock *held)
{
    while (atomic_exchange_explicit(held, true, memory_order_acquire))
        sched_yield();
}

static void unlock(spinlock *held)
{
    atomic_store_explicit(held, false, memory_order_release);
}

typedef struct task {
    keel_fiber *fiber;
    struct task *next;
    struct worker *worker; /* that is running it: a thread-local would go stale when it moves */
    uint64_t message;
} task;

typedef struct queue {
    task *first;
    task *last;
} queue;

static void enqueue(queue *q, task *t)
{
    t->next = NULL;
    *(q->first ? &q->last->next : &q->first) = t;
    q->last = t;
}

static task *dequeue(queue *q)
{
    task *t = q->first;
    if (t)
        q->first = t->next;
    return t;
}

/* ---- The scheduler ---- */

enum {
    MAX_WORKERS = 64
};

typedef struct worker {
    _Alignas(64) spinlock lock;
    queue ready;
    pthread_t thread;
    uint64_t steals;
} worker;

static worker workers[MAX_WORKERS];
static size_t worker_count;
static atomic_size_t live_tasks;

static task *this_task(void)
{
    return keel_fiber_data(keel_fiber_current());
}

static void make_ready(worker *w, task *t)
{
    lock(&w->lock);
    enqueue(&w->ready, t);
    unlock(&w->lock);
}

static task *take_from(worker *w)
{
    lock(&w->lock);
    task *t = dequeue(&w->ready);
    unlock(&w->lock);
    return t;
}

static task *find_task(worker *self)
{
    task *t = take_from(self);
    for (size_t i = 1; !t && i < worker_count; i++) {
        t = take_from(&workers[((size_t)(self - workers) + i) % worker_count]);
        self->steals += t != NULL;
    }
    return t;
}

static void *unlock_behind(keel_fiber *parked, void *held, void *unused)
{
    (void)parked;
    (void)unused;
    unlock(held);
    return NULL;
}

static void park(queue *waiters, spinlock *held)
{
    enqueue(waiters, this_task());
    keel_fiber_yield_with(unlock_behind, held, NULL, NULL, NULL);
}

static void check(bool succeeded, const keel_error *error)
{
    if (!succeeded) {
        fprintf(stderr, "scheduler: %s\n", error->message);
        exit(1);
    }
}

/* A parked task may already be running elsewhere, so only the reply can say that one has ended: it
 * is NULL from a park, and the task itself from a return. */
static void run(worker *self, task *t)
{
    keel_error error;
    void *ended = NULL;
    t->worker = self;
    check(keel_fiber_resume(t->fiber, t, &ended, &error) == KEEL_OK, &error);
    if (ended) {
        keel_fiber_free(t->fiber, NULL);
        live_tasks--;
    }
}

static void *work(void *self)
{
    while (live_tasks > 0) {
        task *t = find_task(self);
        if (t)
            run(self, t);
        else
            sched_yield();
    }
    return NULL;
}

/* `entry` gets the task as its second argument, and returns it. */
static void spawn(keel_stack_pool *pool, task *t, keel_fiber_entry *entry, void *arg)
{
    keel_error error;
    t->fiber = keel_fiber_new(pool, entry, arg, &error);
    check(t->fiber, &error);
    keel_fiber_set_data(t->fiber, t);
    live_tasks++;
    make_ready(&workers[0], t);
}

static void run_all_tasks(void)
{
    size_t started = 1;
    while (started < worker_count &&
           pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);
    while (--started > 0)
        pthread_join(workers[started].thread, NULL);
}

/* ---- Channels, with no buffer ---- */

typedef struct channel {
    spinlock lock;
    queue senders;
    queue receivers;
} channel;

/* Meets a task from the other side's queue, or waits for one, and trades messages with it. */
static uint64_t meet(channel *c, queue *ours, queue *theirs, uint64_t message)
{
    task *self = this_task();
    lock(&c->lock);
    task *other = dequeue(theirs);
    if (!other) {
        self->message = message;
        park(ours, &c->lock);
        return self->message;
    }
    unlock(&c->lock);
    const uint64_t received = other->message;
    other->message = message;
    make_ready(self->worker, other);
    return received;
}

static void send(channel *c, uint64_t message)
{
    meet(c, &c->senders, &c->receivers, message);
}

static uint64_t receive(channel *c)
{
    return meet(c, &c->receivers, &c->senders, 0);
}

/* ---- A pipeline: numbers go in at one end, and each stage adds one ---- */

enum {
    STAGES = 63
};

static channel channels[STAGES + 1];
static uint64_t numbers;

static void *source(void *out, void *self)
{
    for (uint64_t n = 0; n < numbers; n++)
        send(out, n);
    return self;
}

static void *stage(void *in, void *self)
{
    for (uint64_t n = 0; n < numbers; n++)
        send((channel *)in + 1, receive(in) + 1);
    return self;
}

static void *sink(void *right, void *self)
{
    for (uint64_t n = 0; n < numbers; n++)
        *(uint64_t *)right += receive(&channels[STAGES]) == n + STAGES;
    return self;
}

int main(int argc, char **argv)
{
    worker_count = argc > 1 ? strtoul(argv[1], NULL, 10) : 4;
    numbers = (argc > 2 ? strtoull(argv[2], NULL, 10) : 128000) / KEEL_COUNT(channels);
    if (worker_count < 1 || worker_count > MAX_WORKERS) {
        fprintf(stderr, "usage: scheduler [THREADS [HAND-OFFS]], with 1 to %d threads\n",
                MAX_WORKERS);
        return 2;
    }
    keel_error error;
    keel_stack_pool *pool = keel_stack_pool_new(NULL, &error);
    check(pool, &error);

    static task tasks[STAGES + 2];
    uint64_t right = 0, steals = 0;
    for (size_t i = 0; i < STAGES; i++)
        spawn(pool, &tasks[i], stage, &channels[i]);
    spawn(pool, &tasks[STAGES], source, &channels[0]);
    spawn(pool, &tasks[STAGES + 1], sink, &right);
    run_all_tasks();
    keel_stack_pool_free(pool);

    for (size_t i = 0; i < worker_count; i++)
        steals += workers[i].steals;
    printf("%" PRIu64 " hand-offs on %zu threads, with %" PRIu64 " steals\n",
           right * KEEL_COUNT(channels), worker_count, steals);
    return right == numbers ? 0 : 1;
}
