/* Making and freeing fibers, and asking about them. */
#include "fiber_record.h"

enum {
    COLOUR_BITS = 4,
    MOST_OVERHEAD = (KEEL_CACHE_LINE << COLOUR_BITS) + sizeof(keel_fiber),
};

/* Stacks all end at a page's end, where their busiest lines would compete for a few sets of each
 * cache. So each fiber starts a few lines down, by a hash of its address. */
static keel_fiber *place_record(const keel_stack *stack)
{
    uintptr_t top = (uintptr_t)stack->base + stack->size;
    uintptr_t colour = keel_hash_page(stack->base, COLOUR_BITS);
    return (keel_fiber *)((top - sizeof(keel_fiber) - colour * KEEL_CACHE_LINE) &
                          -(uintptr_t)KEEL_CACHE_LINE);
}

static keel_status check_stack(const keel_stack *stack, keel_error *error)
{
    if (stack->size < MOST_OVERHEAD + KEEL_HOST_SMALLEST_STACK + KEEL_SWITCH_RESERVE)
        return keel_fail(error, KEEL_INVALID, "%zu bytes are too few for a fiber", stack->size);
    return stack->catches_overflow ? keel_fiber_listen_for_overflow(error) : KEEL_OK;
}

/* Field by field, because clearing the whole record would take longer than all the rest. */
static void fill_record(keel_fiber *fiber, keel_stack *stack, keel_fiber_entry *entry, void *arg)
{
    atomic_init(&fiber->state, KEEL_FIBER_NEW);
    fiber->is_sanitized = keel_is_sanitized();
    fiber->catches_overflow = stack->catches_overflow;
    fiber->base = stack->base;
    fiber->stack = stack;
    fiber->entry = entry;
    fiber->arg = arg;
    fiber->data = NULL;
    fiber->anchor = (keel_anchor){0};
    fiber->track = (keel_track){.base = stack->base, .size = stack->size};
}

keel_fiber *keel_fiber_new(keel_stack_pool *pool, keel_fiber_entry *entry, void *arg,
                           keel_error *error)
{
    if (!entry) {
        keel_fail(error, KEEL_INVALID, "the fiber's entry function is NULL");
        return NULL;
    }
    keel_stack *stack = pool ? keel_stack_pool_take(pool, error)
                             : keel_stack_new(KEEL_DEFAULT_STACK_SIZE, NULL, error);
    if (!stack || check_stack(stack, error) != KEEL_OK) {
        keel_stack_free(stack);
        return NULL;
    }
    keel_fiber *fiber = place_record(stack);
    fill_record(fiber, stack, entry, arg);
    fiber->ctx =
        keel_ctx_make(stack->base, (size_t)((uint8_t *)fiber - stack->base), keel_fiber_run, fiber);
    return fiber;
}

keel_status keel_fiber_refuse(const char *verb, keel_fiber_state state, keel_error *error)
{
    static const char *const descriptions[] = {
        [KEEL_FIBER_NEW] = "is new",
        [KEEL_FIBER_SUSPENDED] = "is suspended",
        [KEEL_FIBER_RUNNING] = "is running",
        [KEEL_FIBER_WAITING] = "is waiting for one that it resumed",
        [KEEL_FIBER_FINISHED] = "has finished",
        [KEEL_FIBER_OVERFLOWED] = "has overflowed",
    };
    return keel_fail(error, KEEL_INVALID, "cannot %s a fiber that %s", verb, descriptions[state]);
}

keel_status keel_fiber_free(keel_fiber *fiber, keel_error *error)
{
    if (!fiber)
        return KEEL_OK;
    keel_fiber_state state = keel_fiber_state_of(fiber);
    if (state == KEEL_FIBER_RUNNING || state == KEEL_FIBER_WAITING)
        return keel_fiber_refuse("free", state, error);
    if (KEEL_UNLIKELY(fiber->is_sanitized))
        keel_track_end(&fiber->track);
    keel_stack_free(fiber->stack);
    return KEEL_OK;
}

keel_fiber_state keel_fiber_status(const keel_fiber *fiber)
{
    return keel_fiber_state_of(fiber);
}

void *keel_fiber_data(const keel_fiber *fiber)
{
    return fiber->data;
}

void keel_fiber_set_data(keel_fiber *fiber, void *data)
{
    fiber->data = data;
}

const keel_stack *keel_fiber_stack(const keel_fiber *fiber)
{
    return fiber->stack;
}

keel_anchor *keel_fiber_anchor(keel_fiber *fiber)
{
    return &fiber->anchor;
}
