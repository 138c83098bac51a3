/* Fibers: values, states, transfers, helpers and misuse. */
#include "../descend.h"
#include "emulator.h"
#include "support.h"

#include <fenv.h>

TestSuite(fiber, .init = open_pool, .fini = close_pool, .timeout = 60);

static char text[16];

static void *add_one_twice(void *result, void *first)
{
    return yield((char *)yield((char *)first + 1) + 1) == text ? result : NULL;
}

Test(fiber, values_pass_each_way_and_the_result_comes_last)
{
    keel_fiber *fibers[] = {new_fiber(add_one_twice, text + 9),
                            keel_fiber_new(NULL, add_one_twice, text + 9, NULL)};
    for (size_t i = 0; i < KEEL_COUNT(fibers); i++) {
        cr_assert_eq(keel_fiber_status(fibers[i]), KEEL_FIBER_NEW);
        cr_assert_eq(resume(fibers[i], text + 2), text + 3);
        cr_assert_eq(keel_fiber_status(fibers[i]), KEEL_FIBER_SUSPENDED);
        cr_assert_eq(resume(fibers[i], text + 5), text + 6);
        cr_assert_eq(resume(fibers[i], text), text + 9);
        cr_assert_eq(keel_fiber_status(fibers[i]), KEEL_FIBER_FINISHED);
        cr_assert_null(keel_fiber_current());
        cr_assert_eq(keel_fiber_free(fibers[i], NULL), KEEL_OK);
    }
}

static void *own_data(void *arg, void *first)
{
    (void)arg;
    (void)first;
    return keel_fiber_data(keel_fiber_current());
}

Test(fiber, data_and_anchor_start_clear_on_a_reused_stack)
{
    for (int round = 0; round < 2; round++) {
        keel_fiber *fiber = new_fiber(own_data, NULL);
        keel_anchor *anchor = keel_fiber_anchor(fiber);
        cr_assert(!keel_fiber_data(fiber) && !anchor->exit_sp && !anchor->innermost);
        cr_assert_eq(keel_stack_size(keel_fiber_stack(fiber)), STACK_SIZE);
        memset(anchor, 0xa5, sizeof *anchor);
        keel_fiber_set_data(fiber, text);
        cr_assert_eq(resume(fiber, NULL), text);
        keel_fiber_free(fiber, NULL);
    }
}

static keel_error errors[6];

static void *misuse_both(void *outer, void *first)
{
    keel_fiber *self = keel_fiber_current();
    keel_fiber_resume(self, NULL, NULL, &errors[0]);
    keel_fiber_transfer(self, NULL, NULL, &errors[1]);
    keel_fiber_free(self, &errors[2]);
    keel_fiber_resume(outer, NULL, NULL, &errors[3]);
    keel_fiber_transfer(outer, NULL, NULL, &errors[4]);
    keel_fiber_free(outer, &errors[5]);
    return keel_fiber_status(outer) == KEEL_FIBER_WAITING ? first : NULL;
}

static void *nest(void *inner_entry, void *first)
{
    keel_fiber *self = keel_fiber_current();
    keel_fiber *inner = keel_fiber_new(pool, (keel_fiber_entry *)inner_entry, self, NULL);
    void *reply = NULL;
    keel_fiber_resume(inner, first, &reply, NULL);
    keel_fiber_free(inner, NULL);
    return keel_fiber_current() == self && keel_fiber_status(self) == KEEL_FIBER_RUNNING ? reply
                                                                                         : NULL;
}

Test(fiber, one_that_is_running_or_waiting_cannot_be_resumed_or_freed)
{
    cr_assert_eq(resume(new_fiber(nest, (void *)misuse_both), text), text);
    for (size_t i = 0; i < KEEL_COUNT(errors); i++)
        EXPECT_ERROR(errors[i], KEEL_INVALID, i < 3 ? "is running" : "is waiting");
}

static void *hand_on(keel_fiber *from, void *slot, void *value)
{
    *(keel_fiber **)slot = keel_fiber_status(from) == KEEL_FIBER_SUSPENDED ? from : NULL;
    return value;
}

Test(fiber, other_misuse_is_an_error)
{
    keel_error error;
    keel_fiber *fiber = new_fiber(own_data, NULL);
    cr_assert_eq(keel_fiber_transfer(fiber, NULL, NULL, &error), KEEL_INVALID);
    EXPECT_ERROR(error, KEEL_INVALID, "transfer outside a fiber");
    cr_assert_eq(keel_fiber_yield(NULL, NULL, &error), KEEL_INVALID);
    EXPECT_ERROR(error, KEEL_INVALID, "yield outside a fiber");
    cr_assert_eq(keel_fiber_yield_with(hand_on, NULL, NULL, NULL, NULL), KEEL_INVALID);
    cr_assert_eq(keel_fiber_yield_with(NULL, NULL, NULL, NULL, &error), KEEL_INVALID);
    EXPECT_ERROR(error, KEEL_INVALID, "helper is NULL");
    resume(fiber, NULL);
    void *reply = text;
    cr_assert_eq(keel_fiber_resume(fiber, NULL, &reply, &error), KEEL_INVALID);
    EXPECT_ERROR(error, KEEL_INVALID, "has finished");
    cr_assert_eq(reply, text);
    cr_assert_eq(keel_fiber_resume(NULL, NULL, NULL, NULL), KEEL_INVALID);
    cr_assert_null(keel_fiber_new(pool, NULL, NULL, NULL));
    cr_assert_eq(keel_fiber_free(NULL, NULL), KEEL_OK);
}

static keel_fiber *ring[5];

static void *add_one_and_pass(void *place, void *value)
{
    keel_fiber *next = ring[(size_t)((keel_fiber **)place - ring + 1) % KEEL_COUNT(ring)];
    while (value != text + 12)
        keel_fiber_transfer(next, (char *)value + 1, &value, NULL);
    return value;
}

static void *resume_the_ring(void *unused, void *first)
{
    keel_fiber_resume(ring[0], first, &unused, NULL);
    return unused;
}

Test(fiber, transfer_hands_the_resumer_on)
{
    for (size_t i = 0; i < KEEL_COUNT(ring); i++)
        ring[i] = new_fiber(add_one_and_pass, &ring[i]);
    cr_assert_eq(resume(new_fiber(resume_the_ring, NULL), text), text + 12);
    for (size_t i = 0; i < KEEL_COUNT(ring); i++)
        cr_assert_eq(keel_fiber_status(ring[i]),
                     i == 2 ? KEEL_FIBER_FINISHED : KEEL_FIBER_SUSPENDED);
}

static keel_fiber *handed;

static void *free_it(keel_fiber *from, void *a0, void *value)
{
    (void)a0;
    return keel_fiber_free(from, NULL) == KEEL_OK ? value : NULL;
}

static void *use_each_export(void *other, void *value)
{
    (keel_fiber_yield)(value, &value, NULL);
    (keel_fiber_transfer)(other, value, &value, NULL);
    (keel_fiber_transfer_with)(other, hand_on, &handed, value, &value, NULL);
    (keel_fiber_yield_with)(hand_on, &handed, value, &value, NULL);
    keel_fiber_yield_with(free_it, NULL, value, NULL, NULL);
    return NULL;
}

Test(fiber, helper_sees_it_suspended_and_may_free_it)
{
    keel_fiber *other = new_fiber(echo, NULL);
    keel_fiber *fiber = keel_fiber_new(NULL, use_each_export, other, NULL);
    for (int step = 0; step < 5; step++) {
        void *reply = NULL;
        handed = NULL;
        cr_assert_eq((keel_fiber_resume)(fiber, text + step, &reply, NULL), KEEL_OK);
        cr_assert_eq(reply, text + step);
        cr_assert_eq(handed, step == 2 || step == 3 ? fiber : NULL);
    }
}

static void yield_nothing(void)
{
    yield(NULL);
}

static void *stop_deep_down(void *depth, void *first)
{
    descend(*(size_t *)depth, yield_nothing);
    return first;
}

Test(fiber, suspended_one_can_be_freed_and_its_stack_reused)
{
    const keel_stack *first = NULL;
    for (size_t depth = 100; depth > 0; depth--) {
        keel_fiber *fiber = new_fiber(stop_deep_down, &depth);
        first = first ? first : keel_fiber_stack(fiber);
        cr_assert_eq(keel_fiber_stack(fiber), first);
        resume(fiber, NULL);
        cr_assert_eq(keel_fiber_free(fiber, NULL), KEEL_OK);
    }
}

static void *round_upward(void *unused, void *first)
{
    fesetround(FE_UPWARD);
    yield(unused);
    return fegetround() == FE_UPWARD ? first : NULL;
}

Test(fiber, each_keeps_its_rounding_mode)
{
    require_rounding_modes();
    keel_fiber *fiber = new_fiber(round_upward, NULL);
    fesetround(FE_DOWNWARD);
    resume(fiber, text);
    cr_assert_eq(fegetround(), FE_DOWNWARD);
    cr_assert_eq(resume(fiber, NULL), text);
    cr_assert_eq(fegetround(), FE_DOWNWARD);
}
