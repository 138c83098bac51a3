/* What happens just before and just after each switch between fibers (keel/fiber_inline.h).
 *
 * A fiber can wake on another OS thread, while a compiler may keep the address of a thread-local
 * for a whole function. So none that uses `current` contains a switch, or is ever inlined. */
#include "fiber_record.h"

#include <keel/host_ctx.h>

#define NOT_INLINED __attribute__((noinline))

static KEEL_THREAD_LOCAL keel_fiber *current;
static KEEL_THREAD_LOCAL bool has_signal_stack;

NOT_INLINED keel_fiber *keel_fiber_current(void)
{
    return current;
}

KEEL_INLINE void set_state(keel_fiber *fiber, keel_fiber_state state)
{
    atomic_store_explicit(&fiber->state, state, memory_order_release);
}

/* An overflow in the middle of a switch would belong to neither side, so it is brought forward. */
KEEL_INLINE void need_room(const keel_fiber *self)
{
    if (self)
        keel_overflow_unless_room(self->base, KEEL_SWITCH_RESERVE);
    if (KEEL_UNLIKELY(keel_stacks_in_call))
        keel_overflow_unless_room(keel_stacks_in_call->base, KEEL_SWITCH_RESERVE);
}

static KEEL_COLD keel_ctx *refuse_outside(const char *verb, keel_error *error)
{
    keel_fail(error, KEEL_INVALID, "cannot %s outside a fiber", verb);
    return NULL;
}

KEEL_INLINE bool can_run(keel_fiber_state state)
{
    return state == KEEL_FIBER_NEW || state == KEEL_FIBER_SUSPENDED;
}

KEEL_INLINE bool is_ready(const keel_fiber *fiber)
{
    return fiber && can_run(keel_fiber_state_of(fiber)) &&
           (KEEL_LIKELY(!fiber->catches_overflow) || has_signal_stack);
}

/* For a fiber that is not ready: cures that, or says why it cannot. */
static KEEL_COLD keel_status make_ready(const keel_fiber *fiber, const char *verb,
                                        keel_error *error)
{
    if (!fiber)
        return keel_fail(error, KEEL_INVALID, "cannot %s a fiber that is NULL", verb);
    keel_fiber_state state = keel_fiber_state_of(fiber);
    if (!can_run(state))
        return keel_fiber_refuse(verb, state, error);
    keel_status status = keel_fault_prepare_thread(error);
    has_signal_stack = status == KEEL_OK;
    return status;
}

/* A fiber that stopped near its entry has its context just under its record. Asking for those lines
 * now makes their cache misses overlap the record's. */
KEEL_INLINE keel_ctx *claim(keel_fiber *fiber, keel_status *status)
{
#pragma GCC unroll 4
    for (size_t line = 1; line <= 4; line++)
        __builtin_prefetch((const uint8_t *)fiber - line * KEEL_CACHE_LINE);
    set_state(fiber, KEEL_FIBER_RUNNING);
    fiber->resumer.status = status;
    return fiber->ctx;
}

/* Here and below, the rare case is a tail call, so that the common one saves no register. */
static KEEL_COLD keel_ctx *begin_resume_slowly(keel_fiber *fiber, keel_status *status,
                                               keel_error *error)
{
    *status = make_ready(fiber, "resume", error);
    return *status == KEEL_OK ? claim(fiber, status) : NULL;
}

NOT_INLINED keel_ctx *keel_fiber_begin_resume(keel_fiber *fiber, keel_status *status,
                                              keel_error *error)
{
    need_room(current);
    if (KEEL_UNLIKELY(!is_ready(fiber)))
        return begin_resume_slowly(fiber, status, error);
    return claim(fiber, status);
}

NOT_INLINED keel_ctx *keel_fiber_begin_yield(keel_error *error)
{
    const keel_fiber *self = current;
    if (KEEL_UNLIKELY(!self))
        return refuse_outside("yield", error);
    need_room(self);
    return self->resumer.ctx;
}

/* Kept here, so that a transfer that succeeds passes no status. */
static KEEL_THREAD_LOCAL keel_status transfer_refusal;

NOT_INLINED keel_status keel_fiber_transfer_refusal(void)
{
    return transfer_refusal;
}

static KEEL_COLD keel_ctx *begin_transfer_slowly(keel_fiber *fiber, keel_error *error)
{
    if (!current) {
        transfer_refusal = KEEL_INVALID;
        return refuse_outside("transfer", error);
    }
    transfer_refusal = make_ready(fiber, "transfer to", error);
    return transfer_refusal == KEEL_OK ? claim(fiber, current->resumer.status) : NULL;
}

NOT_INLINED keel_ctx *keel_fiber_begin_transfer(keel_fiber *fiber, keel_error *error)
{
    const keel_fiber *self = current;
    if (KEEL_UNLIKELY(!self))
        return begin_transfer_slowly(fiber, error);
    need_room(self);
    if (KEEL_UNLIKELY(!is_ready(fiber)))
        return begin_transfer_slowly(fiber, error);
    return claim(fiber, self->resumer.status);
}

static KEEL_COLD void *track_resume(keel_fiber *next, void *value)
{
    keel_track_switch(&next->resumer_track, &next->track);
    return value;
}

NOT_INLINED void *keel_fiber_end_resume(keel_ctx *from, void *fiber, void *value)
{
    keel_fiber *next = fiber, *waiting = current;
    next->resumer.ctx = from;
    next->resumer.fiber = waiting;
    if (waiting) {
        waiting->ctx = from;
        set_state(waiting, KEEL_FIBER_WAITING);
    }
    current = next;
    return KEEL_UNLIKELY(next->is_sanitized) ? track_resume(next, value) : value;
}

/* `next` is the fiber that `left` transferred to, or NULL for its resumer. */
static KEEL_COLD void *track_and_release(keel_fiber *left, keel_fiber *next, void *value,
                                         keel_fiber_state state)
{
    if (next)
        next->resumer_track = left->resumer_track;
    keel_track_switch(&left->track, next ? &next->track : &left->resumer_track);
    if (state != KEEL_FIBER_SUSPENDED)
        keel_track_end(&left->track);
    set_state(left, state);
    return value;
}

/* The state changes last: from then on another OS thread may resume or free the fiber. */
KEEL_INLINE void *release(keel_fiber *left, keel_fiber *next, void *value, keel_fiber_state state)
{
    if (KEEL_UNLIKELY(left->is_sanitized))
        return track_and_release(left, next, value, state);
    set_state(left, state);
    return value;
}

KEEL_INLINE void *return_to_resumer(keel_ctx *from, void *value, keel_fiber_state state)
{
    keel_fiber *left = current, *waiting = left->resumer.fiber;
    left->ctx = from;
    if (waiting)
        set_state(waiting, KEEL_FIBER_RUNNING);
    current = waiting;
    return release(left, NULL, value, state);
}

NOT_INLINED void *keel_fiber_end_yield(keel_ctx *from, void *unused, void *value)
{
    (void)unused;
    return return_to_resumer(from, value, KEEL_FIBER_SUSPENDED);
}

NOT_INLINED void *keel_fiber_end_transfer(keel_ctx *from, void *fiber, void *value)
{
    keel_fiber *next = fiber, *left = current;
    left->ctx = from;
    next->resumer.ctx = left->resumer.ctx;
    next->resumer.fiber = left->resumer.fiber;
    current = next;
    return release(left, next, value, KEEL_FIBER_SUSPENDED);
}

NOT_INLINED void *keel_fiber_end_with_hook(keel_ctx *from, void *fiber_or_null, void *hook)
{
    /* It is on the stack that is about to be let go. */
    const keel_fiber_hook copy = *(const keel_fiber_hook *)hook;
    keel_fiber *left = current;
    if (fiber_or_null)
        keel_fiber_end_transfer(from, fiber_or_null, NULL);
    else
        keel_fiber_end_yield(from, NULL, NULL);
    return copy.helper(left, copy.a0, copy.a1);
}

static NOT_INLINED void *end_finish(keel_ctx *from, void *unused, void *result)
{
    (void)unused;
    return return_to_resumer(from, result, KEEL_FIBER_FINISHED);
}

void keel_fiber_run(void *fiber, void *first)
{
    const keel_fiber *self = fiber;
    void *result = self->entry(self->arg, first);
    keel_ctx_abort(self->resumer.ctx, end_finish, NULL, result);
}

static bool take_overflow(keel_fault *fault, void *user)
{
    (void)user;
    if (!current || !keel_stack_overflowed(current->stack, fault, true))
        return false;
    *current->resumer.status = KEEL_LIMIT;
    keel_host_resume_after_fault(fault, current->resumer.ctx);
    return true;
}

keel_status keel_fiber_listen_for_overflow(keel_error *error)
{
    static _Atomic bool added;
    return keel_listen_once(&added, take_overflow, error);
}

void keel_fiber_end_overflow(keel_error *error)
{
    keel_fiber *fiber = current;
    size_t size = fiber->stack->size;
    fiber->anchor = (keel_anchor){0};
    return_to_resumer(NULL, NULL, KEEL_FIBER_OVERFLOWED);
    keel_fail(error, KEEL_LIMIT, "fiber %p overflowed its stack of %zu bytes", (void *)fiber, size);
}
