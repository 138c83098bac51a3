/* Fibers that overflow, and faults that are not overflows. */
#include "../descend.h"
#include "emulator.h"
#include "support.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

TestSuite(overflow, .timeout = 60);

static void *overflow(void *unused, void *first)
{
    (void)unused;
    descend(SIZE_MAX, abort);
    return first;
}

Test(overflow, is_reported_and_names_the_fiber, .init = open_pool)
{
    keel_fiber *bystander = new_fiber(echo, NULL);
    for (int round = 0; round < 20; round++) {
        keel_error error;
        char expected[64];
        keel_fiber *fiber = new_fiber(overflow, NULL);
        snprintf(expected, sizeof expected, "fiber %p overflowed", (void *)fiber);
        cr_assert_eq(keel_fiber_resume(fiber, NULL, NULL, &error), KEEL_LIMIT);
        EXPECT_ERROR(error, KEEL_LIMIT, expected);
        cr_assert(keel_fiber_status(fiber) == KEEL_FIBER_OVERFLOWED && !keel_fiber_current());
        cr_assert_eq(keel_fiber_resume(fiber, NULL, NULL, NULL), KEEL_INVALID);
        cr_assert_eq(keel_fiber_free(fiber, NULL), KEEL_OK);
        cr_assert_eq(resume(bystander, expected), expected);
    }
}

static void *transfer_to(void *other, void *first)
{
    keel_fiber_transfer(other, NULL, NULL, NULL);
    return first;
}

static void *expect_overflow(void *fiber)
{
    keel_fiber *self = keel_fiber_current();
    bool overflowed = keel_fiber_resume(fiber, NULL, NULL, NULL) == KEEL_LIMIT;
    return overflowed && keel_fiber_current() == self ? fiber : NULL;
}

static void *expect_overflow_in_fiber(void *fiber, void *first)
{
    (void)first;
    return expect_overflow(fiber);
}

Test(overflow, after_a_transfer_reaches_the_resumer, .init = open_pool)
{
    keel_fiber *last = new_fiber(overflow, NULL), *middle = new_fiber(transfer_to, last);
    cr_assert_eq(resume(new_fiber(expect_overflow_in_fiber, middle), NULL), middle);
    cr_assert_eq(keel_fiber_status(last), KEEL_FIBER_OVERFLOWED);
    cr_assert_eq(resume(middle, NULL), NULL);
}

Test(overflow, is_caught_on_another_os_thread, .init = open_pool)
{
    require_signals_in_threads();
    pthread_t thread;
    void *result = NULL;
    cr_assert_eq(pthread_create(&thread, NULL, expect_overflow, new_fiber(overflow, NULL)), 0);
    pthread_join(thread, &result);
    cr_assert_not_null(result);
}

/* At each level it resumes `other`, or with none it yields. */
static __attribute__((noinline)) void switch_at_every_level(void *other)
{
    volatile keel_status status =
        other ? keel_fiber_resume(other, NULL, NULL, NULL) : keel_fiber_yield(NULL, NULL, NULL);
    if (status == KEEL_OK)
        switch_at_every_level(other);
    status = KEEL_OK;
}

static void *switch_until_full(void *other, void *padding)
{
    volatile uint8_t shift[*(size_t *)padding];
    shift[0] = 0;
    switch_at_every_level(other);
    return shift[0] ? other : NULL;
}

Test(overflow, in_the_middle_of_a_switch_leaves_both_sides_sound, .init = open_pool)
{
    keel_fiber *others[] = {NULL, new_fiber(echo, NULL)};
    for (size_t padding = 8; padding <= 256; padding += 8) {
        keel_fiber *fiber = new_fiber(switch_until_full, others[padding / 8 % 2]);
        while (keel_fiber_resume(fiber, &padding, NULL, NULL) == KEEL_OK)
            continue;
        cr_assert_eq(keel_fiber_status(fiber), KEEL_FIBER_OVERFLOWED);
        cr_assert_eq(resume(others[1], fiber), fiber);
        keel_fiber_free(fiber, NULL);
    }
    keel_stack *stack = keel_stack_pool_take(pool, NULL);
    cr_assert_eq(keel_stack_call(stack, switch_at_every_level, others[1], NULL), KEEL_LIMIT);
    cr_assert(!keel_fiber_current() && resume(others[1], stack) == stack);
}

/* No stack is given back, so each comes from under the pool's lock. */
static __attribute__((noinline)) void take_at_every_level(void *from)
{
    if (keel_stack_pool_take(from, NULL))
        take_at_every_level(from);
    __asm__ volatile(""); /* not a tail call */
}

static void *take_until_full(void *from, void *first)
{
    take_at_every_level(from);
    return first;
}

Test(overflow, inside_a_pool_does_not_leave_it_locked, .init = open_pool)
{
    keel_stack_pool *small =
        keel_stack_pool_new(&(keel_stack_pool_options){.stack_size = 1, .guard_size = 1}, NULL);
    cr_assert_eq(keel_fiber_resume(new_fiber(take_until_full, small), NULL, NULL, NULL),
                 KEEL_LIMIT);
    cr_assert_not_null(keel_stack_pool_take(small, NULL));
    keel_stack *stack = keel_stack_pool_take(pool, NULL);
    cr_assert_eq(keel_stack_call(stack, take_at_every_level, small, NULL), KEEL_LIMIT);
    cr_assert_not_null(keel_stack_pool_take(small, NULL));
    keel_stack_pool_free(small);
}

static void exit_with_42(int number)
{
    (void)number;
    _exit(42);
}

static void handle_faults_and_open_pool(void)
{
    signal(SIGSEGV, exit_with_42);
    open_pool();
}

static void *poke(void *address, void *first)
{
    *(volatile uint8_t *)address = 1;
    return first;
}

Test(overflow, pointer_into_another_guard_reaches_the_programs_handler,
     .init = handle_faults_and_open_pool, .exit_code = 42)
{
    uint8_t *base = keel_stack_base(keel_fiber_stack(new_fiber(echo, NULL)));
    keel_fiber_resume(new_fiber(poke, base - 1), NULL, NULL, NULL);
}

Test(overflow, is_fatal_unless_the_pool_catches_it, .init = open_pool, .signal = SIGSEGV)
{
    new_fiber(echo, NULL);
    keel_fiber_resume(keel_fiber_new(keel_stack_pool_new(NULL, NULL), overflow, NULL, NULL), NULL,
                      NULL, NULL);
}
