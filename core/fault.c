/* The listeners of the fault dispatcher. Changing them takes a lock, and calling them takes none.
 */
#include <keel/fault.h>

#include "signals.h"

#include <keel/once.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef enum turn {
    TURN_NONE, /* the slot is free, or being freed */
    TURN_FIRST,
    TURN_LAST,
} turn;

/* A handler counts itself in `readers` and then checks `turn`; removal clears `turn` and then waits
 * for `readers`. One of the two sees the other, so the pair never changes under a handler. */
typedef struct slot {
    _Atomic turn turn;
    atomic_uint readers;
    keel_fault_listener *listener;
    void *user;
    size_t uses;
} slot;

static slot slots[KEEL_MAX_FAULT_LISTENERS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool offer_to(slot *s, turn now, keel_fault *fault)
{
    if (s->turn != now)
        return false;
    /* A copy, so that a listener which declines leaves no mark. */
    keel_fault copy = *fault;
    s->readers++;
    bool taken = s->turn == now && s->listener(&copy, s->user);
    s->readers--;
    if (taken)
        *fault = copy;
    return taken;
}

static bool offer(keel_fault *fault)
{
    for (turn now = TURN_FIRST; now <= TURN_LAST; now++) {
        for (size_t i = 0; i < KEEL_COUNT(slots); i++) {
            if (offer_to(&slots[i], now, fault))
                return true;
        }
    }
    return false;
}

/* The threads that held the lock or were in a listener do not exist in the child. The slots make
 * sense between any two stores, so the parent need not take the lock to fork. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    for (size_t i = 0; i < KEEL_COUNT(slots); i++)
        slots[i].readers = 0;
}

static int handle_forks(void)
{
    return pthread_atfork(NULL, NULL, after_fork_in_child);
}

static slot *find(keel_fault_listener *listener, const void *user)
{
    for (slot *s = slots; s < slots + KEEL_COUNT(slots); s++) {
        if (s->turn != TURN_NONE && s->listener == listener && s->user == user)
            return s;
    }
    return NULL;
}

/* The lock is held. */
static keel_status add(keel_fault_listener *listener, void *user, turn when, keel_error *error)
{
    slot *s = find(listener, user);
    if (s) {
        s->uses++;
        return KEEL_OK;
    }
    for (s = slots; s < slots + KEEL_COUNT(slots); s++) {
        if (s->turn == TURN_NONE) {
            s->listener = listener;
            s->user = user;
            s->uses = 1;
            s->turn = when;
            return KEEL_OK;
        }
    }
    return keel_fail(error, KEEL_LIMIT, "there are already %d fault listeners",
                     KEEL_MAX_FAULT_LISTENERS);
}

static keel_status listen_in_turn(keel_fault_listener *listener, void *user, turn when,
                                  keel_error *error)
{
    static keel_once once;
    if (!listener)
        return keel_fail(error, KEEL_INVALID, "the fault listener is NULL");
    if (keel_do_once(&once, handle_forks) != 0)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory for a fork handler");

    pthread_mutex_lock(&lock);
    keel_status status = keel_signals_install(offer, error);
    if (status == KEEL_OK)
        status = add(listener, user, when, error);
    pthread_mutex_unlock(&lock);
    return status;
}

keel_status keel_fault_listen(keel_fault_listener *listener, void *user, keel_error *error)
{
    return listen_in_turn(listener, user, TURN_FIRST, error);
}

keel_status keel_fault_listen_last(keel_fault_listener *listener, void *user, keel_error *error)
{
    return listen_in_turn(listener, user, TURN_LAST, error);
}

void keel_fault_unlisten(keel_fault_listener *listener, void *user)
{
    pthread_mutex_lock(&lock);
    slot *s = find(listener, user);
    if (s && --s->uses == 0) {
        s->turn = TURN_NONE;
        while (s->readers > 0)
            sched_yield();
    }
    pthread_mutex_unlock(&lock);
}
