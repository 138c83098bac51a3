/* Every call of ctx that allocates or asks the system for something. */
#include "failing.h"

#include <keel/fiber.h>

#include <criterion/criterion.h>

enum {
    FIBERS = 10 /* more than a pool's first slab has */
};

static void note_call(void *was_called)
{
    *(bool *)was_called = true;
}

static keel_status calls_on_a_stack(void *user, keel_error *error)
{
    (void)user;
    keel_stack *stack = keel_stack_new(KEEL_DEFAULT_STACK_SIZE, NULL, error);
    if (!stack)
        return error->status;
    const keel_status status = keel_stack_catch_overflow(stack, error);
    bool was_called = false;
    FAILING_CHECK(keel_stack_call(stack, note_call, &was_called, NULL) == KEEL_OK && was_called);
    keel_stack_free(stack);
    return status;
}

static void ignore_range(keel_fiber *fiber, keel_live_range range, void *user)
{
    (void)fiber;
    (void)user;
    FAILING_CHECK(range.start <= range.end);
}

static void *echo(void *arg, void *first)
{
    keel_fiber_yield(first, NULL, NULL);
    return arg;
}

/* Those that were made before a failure still run. */
static keel_status run_fibers(keel_stack_pool *pool, size_t wanted, keel_error *error)
{
    keel_fiber *fibers[FIBERS];
    size_t count = 0;
    while (count < wanted && (fibers[count] = keel_fiber_new(pool, echo, NULL, error)))
        count++;
    for (size_t i = 0; i < count; i++) {
        void *reply = NULL;
        FAILING_CHECK(keel_fiber_resume(fibers[i], &i, &reply, NULL) == KEEL_OK && reply == &i);
        FAILING_CHECK(keel_fiber_free(fibers[i], NULL) == KEEL_OK);
    }
    return count < wanted ? error->status : keel_fiber_scan_thread(ignore_range, NULL, error);
}

static keel_status runs_fibers(void *options, keel_error *error)
{
    if (!options)
        return run_fibers(NULL, 2, error);
    keel_stack_pool *pool = keel_stack_pool_new(options, error);
    if (!pool)
        return error->status;
    const keel_status status = run_fibers(pool, FIBERS, error);
    keel_stack_pool_trim(pool);
    keel_stack_pool_free(pool);
    return status;
}

Test(contexts, stacks)
{
    fail_each_call(calls_on_a_stack, NULL);
}

Test(contexts, fibers)
{
    fail_each_call(runs_fibers, NULL);
    fail_each_call(runs_fibers, &(keel_stack_pool_options){.catch_overflow = true});
    fail_each_call(runs_fibers, &(keel_stack_pool_options){.no_light_guards = true});
}
