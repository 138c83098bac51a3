/* A pool for each test, and fibers from it. */
#include "support.h"

keel_stack_pool *pool;

void open_pool(void)
{
    const keel_stack_pool_options options = {.stack_size = STACK_SIZE, .catch_overflow = true};
    pool = keel_stack_pool_new(&options, NULL);
    cr_assert_not_null(pool);
}

void close_pool(void)
{
    keel_stack_pool_free(pool);
}

keel_fiber *new_fiber(keel_fiber_entry *entry, void *arg)
{
    keel_fiber *fiber = keel_fiber_new(pool, entry, arg, NULL);
    cr_assert_not_null(fiber);
    return fiber;
}

void *resume(keel_fiber *fiber, void *value)
{
    keel_error error;
    cr_assert_eq(keel_fiber_resume(fiber, value, &value, &error), KEEL_OK, "%s", error.message);
    return value;
}

/* A test framework cannot leave a fiber, so a failure here is a crash. */
void *yield(void *value)
{
    if (keel_fiber_yield(value, &value, NULL) != KEEL_OK)
        __builtin_trap();
    return value;
}

void *echo(void *unused, void *value)
{
    (void)unused;
    for (;;)
        value = yield(value);
}
