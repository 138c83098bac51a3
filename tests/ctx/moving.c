/* A fiber that moves between OS threads. */
#include <keel/fiber.h>

#include <criterion/criterion.h>

#include <pthread.h>

TestSuite(moving, .timeout = 60);

enum {
    FIBERS = 2,
    ROUNDS = 20
};

static keel_fiber *fibers[FIBERS];
static keel_stack_pool *pool;
static pthread_barrier_t all_have_yielded;

/* In one function, so that a compiler could keep the address of a thread-local throughout. */
static void *ask_who_is_running(void *place, void *first)
{
    keel_fiber *self = *(keel_fiber **)place;
    while (keel_fiber_current() == self && keel_fiber_yield(self, NULL, NULL) == KEEL_OK)
        keel_stack_free(keel_stack_pool_take(pool, NULL));
    return first;
}

static void *run_each_in_turn(void *place)
{
    size_t index = (size_t)((keel_fiber **)place - fibers);
    bool right = true;
    for (size_t round = 0; round < ROUNDS; round++) {
        keel_fiber *fiber = fibers[(index + round) % FIBERS];
        void *reply = NULL;
        keel_fiber_resume(fiber, NULL, &reply, NULL);
        right = right && reply == fiber && !keel_fiber_current();
        pthread_barrier_wait(&all_have_yielded);
    }
    return right ? place : NULL;
}

Test(moving, library_answers_for_the_os_thread_that_a_fiber_woke_on)
{
    pool = keel_stack_pool_new(NULL, NULL);
    pthread_barrier_init(&all_have_yielded, NULL, FIBERS);
    for (size_t i = 0; i < FIBERS; i++)
        fibers[i] = keel_fiber_new(pool, ask_who_is_running, &fibers[i], NULL);
    pthread_t other;
    void *others_result = NULL;
    cr_assert_eq(pthread_create(&other, NULL, run_each_in_turn, &fibers[1]), 0);
    cr_assert_not_null(run_each_in_turn(&fibers[0]));
    pthread_join(other, &others_result);
    cr_assert_not_null(others_result);
    for (size_t i = 0; i < FIBERS; i++)
        cr_assert_eq(keel_fiber_free(fibers[i], NULL), KEEL_OK);
    keel_stack_pool_free(pool);
}
