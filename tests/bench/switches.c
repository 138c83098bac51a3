/* Keel's side of the ctx suite. */
#include "switches.h"

#include <keel/fiber.h>

static keel_stack_pool *pool(void)
{
    static keel_stack_pool *made;
    if (!made)
        made =
            keel_stack_pool_new(&(keel_stack_pool_options){.stack_size = SWITCH_STACK_SIZE}, NULL);
    return made;
}

/* As in Boost, the resumed thread receives the old context. */
static void *pass_context(keel_ctx *from, void *a0, void *a1)
{
    (void)a0;
    (void)a1;
    return from;
}

static keel_ctx *make_on(const keel_stack *stack, keel_ctx_entry *entry, uintptr_t *rounds)
{
    return keel_ctx_make(keel_stack_base(stack), SWITCH_STACK_SIZE, entry, rounds);
}

KEEL_INLINE uintptr_t drive(keel_ctx_entry *entry, bool lean, uintptr_t count)
{
    uintptr_t rounds = 0;
    keel_stack *stack = keel_stack_pool_take(pool(), NULL);
    keel_ctx *other = make_on(stack, entry, &rounds);
    for (uintptr_t i = 0; i < count; i++)
        other = lean ? keel_ctx_switch_lean(other, pass_context, NULL, NULL)
                     : keel_ctx_switch(other, pass_context, NULL, NULL);
    keel_stack_free(stack);
    return rounds;
}

static void answer(void *rounds, void *other)
{
    for (;;) {
        ++*(uintptr_t *)rounds;
        other = keel_ctx_switch(other, pass_context, NULL, NULL);
    }
}

static void answer_lean(void *rounds, void *other)
{
    for (;;) {
        ++*(uintptr_t *)rounds;
        other = keel_ctx_switch_lean(other, pass_context, NULL, NULL);
    }
}

KEEL_INLINE void go_back(keel_ctx **other)
{
    *other = keel_ctx_switch_lean(*other, pass_context, NULL, NULL);
}

SWITCH_DEEP(go_back_from_deep, go_back, keel_ctx **)

static void answer_from_deep(void *rounds, void *first)
{
    for (keel_ctx *other = first;;) {
        ++*(uintptr_t *)rounds;
        go_back_from_deep(&other);
    }
}

uintptr_t raw_pingpong(uintptr_t count)
{
    return drive(answer, false, count);
}

uintptr_t raw_pingpong_lean(uintptr_t count)
{
    return drive(answer_lean, true, count);
}

uintptr_t raw_deep_lean(uintptr_t count)
{
    return drive(answer_from_deep, true, count);
}

static void answer_once(void *rounds, void *other)
{
    ++*(uintptr_t *)rounds;
    keel_ctx_abort(other, pass_context, NULL, NULL);
}

uintptr_t raw_create(uintptr_t count)
{
    uintptr_t rounds = 0;
    keel_stack_pool *stacks = pool();
    for (uintptr_t i = 0; i < count; i++) {
        keel_stack *stack = keel_stack_pool_take(stacks, NULL);
        keel_ctx_switch_lean(make_on(stack, answer_once, &rounds), pass_context, NULL, NULL);
        keel_stack_free(stack);
    }
    return rounds;
}

KEEL_INLINE void yield(void *value)
{
    keel_fiber_yield(value, NULL, NULL);
}

SWITCH_DEEP(yield_from_deep, yield, void *)

static void *keep_yielding(void *rounds, void *first)
{
    do
        ++*(uintptr_t *)rounds;
    while (keel_fiber_yield(first, NULL, NULL) == KEEL_OK);
    return NULL;
}

static void *keep_yielding_from_deep(void *rounds, void *first)
{
    while (++*(uintptr_t *)rounds)
        yield_from_deep(first);
    return NULL;
}

KEEL_INLINE uintptr_t drive_fiber(keel_fiber_entry *entry, uintptr_t count)
{
    uintptr_t rounds = 0;
    keel_fiber *fiber = keel_fiber_new(pool(), entry, &rounds, NULL);
    for (uintptr_t i = 0; i < count; i++)
        keel_fiber_resume(fiber, NULL, NULL, NULL);
    keel_fiber_free(fiber, NULL);
    return rounds;
}

uintptr_t fiber_pingpong(uintptr_t count)
{
    return drive_fiber(keep_yielding, count);
}

uintptr_t fiber_deep(uintptr_t count)
{
    return drive_fiber(keep_yielding_from_deep, count);
}

static void *count_and_return(void *rounds, void *first)
{
    ++*(uintptr_t *)rounds;
    return first;
}

uintptr_t fiber_create(uintptr_t count)
{
    uintptr_t rounds = 0;
    keel_stack_pool *stacks = pool();
    for (uintptr_t i = 0; i < count; i++) {
        keel_fiber *fiber = keel_fiber_new(stacks, count_and_return, &rounds, NULL);
        keel_fiber_resume(fiber, NULL, NULL, NULL);
        keel_fiber_free(fiber, NULL);
    }
    return rounds;
}

static keel_fiber *ring[RING_SIZE];
static uintptr_t ring_rounds, ring_goal;

static void *pass_round_the_ring(void *place, void *first)
{
    keel_fiber *const *next = &ring[((keel_fiber **)place - ring + 1) % RING_SIZE];
    keel_status status = KEEL_OK;
    while (status == KEEL_OK)
        status = ++ring_rounds == ring_goal ? keel_fiber_yield(NULL, NULL, NULL)
                                            : keel_fiber_transfer(*next, NULL, NULL, NULL);
    return first;
}

uintptr_t fiber_ring(uintptr_t count)
{
    for (size_t i = 0; i < RING_SIZE && !ring[RING_SIZE - 1]; i++)
        ring[i] = keel_fiber_new(pool(), pass_round_the_ring, &ring[i], NULL);
    ring_rounds = 0;
    ring_goal = count;
    keel_fiber_resume(ring[0], NULL, NULL, NULL);
    return ring_rounds;
}
