/* Every call of ctx that allocates or asks the system for something. */
#include "failing.h"

#include <keel/fiber.h>

#include <criterion/criterion.h>

#include <pthread.h>
#include <signal.h>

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

/* ---- On an OS thread that has no signal stack yet, and whose bounds are not known ---- */

typedef struct newcomer {
    keel_status (*use)(struct newcomer *n);
    keel_stack_pool *pool;
    keel_fiber *fiber;
    keel_status status;
    keel_error *error;
} newcomer;

static keel_status resume(newcomer *n)
{
    return keel_fiber_resume(n->fiber, NULL, NULL, n->error);
}

static void *transfer(void *user, void *first)
{
    newcomer *n = user;
    n->status = keel_fiber_transfer(n->fiber, NULL, NULL, n->error);
    return first;
}

static void *pass_nothing(keel_fiber *from, void *a0, void *a1)
{
    (void)from, (void)a0, (void)a1;
    return NULL;
}

static void *transfer_with_a_helper(void *user, void *first)
{
    newcomer *n = user;
    n->status = keel_fiber_transfer_with(n->fiber, pass_nothing, NULL, NULL, NULL, n->error);
    return first;
}

/* The fiber that starts does not catch overflows, so it needs no signal stack. */
static keel_status start_with(newcomer *n, keel_fiber_entry *entry)
{
    failing_pause();
    keel_fiber *first = keel_fiber_new(NULL, entry, n, NULL);
    failing_resume();
    FAILING_CHECK(keel_fiber_resume(first, NULL, NULL, NULL) == KEEL_OK);
    keel_fiber_free(first, NULL);
    return n->status;
}

static keel_status transfers(newcomer *n)
{
    return start_with(n, transfer);
}

static keel_status transfers_with_a_helper(newcomer *n)
{
    return start_with(n, transfer_with_a_helper);
}

static keel_status call_and_scan(newcomer *n)
{
    keel_stack *stack = keel_stack_pool_take(n->pool, n->error);
    if (!stack)
        return n->error->status;
    bool was_called = false;
    const keel_status status = keel_stack_call(stack, note_call, &was_called, n->error);
    keel_stack_free(stack);
    FAILING_CHECK(was_called == (status == KEEL_OK));
    FAILING_TRY(status);
    FAILING_TRY(keel_fiber_scan_thread(ignore_range, NULL, n->error));
    return resume(n);
}

static void *arrive(void *user)
{
    newcomer *n = user;
    n->status = n->use(n);
    return NULL;
}

/* A fiber that could not be switched to is as it was. */
static keel_status welcomes(void *user, keel_error *error)
{
    newcomer n = *(const newcomer *)user;
    failing_pause();
    n.pool = keel_stack_pool_new(&(keel_stack_pool_options){.catch_overflow = true}, NULL);
    n.fiber = keel_fiber_new(n.pool, echo, NULL, NULL);
    n.error = error;
    failing_resume();
    pthread_t other;
    FAILING_CHECK(!pthread_create(&other, NULL, arrive, &n) && !pthread_join(other, NULL));
    FAILING_CHECK(keel_fiber_status(n.fiber) ==
                  (n.status == KEEL_OK ? KEEL_FIBER_SUSPENDED : KEEL_FIBER_NEW));
    keel_fiber_free(n.fiber, NULL);
    keel_stack_pool_free(n.pool);
    return n.status;
}

Test(contexts, a_new_thread)
{
    stack_t given;
    if (sigaltstack(NULL, &given) == 0 && !(given.ss_flags & SS_DISABLE))
        cr_skip_test("a sanitizer gives each thread its signal stack");
    fail_each_call(welcomes, &(newcomer){.use = resume});
    fail_each_call(welcomes, &(newcomer){.use = transfers});
    fail_each_call(welcomes, &(newcomer){.use = transfers_with_a_helper});
    fail_each_call(welcomes, &(newcomer){.use = call_and_scan});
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
