/* Guarded stacks, calls on them, and overflow. */
#include "descend.h"
#include "emulator.h"

#include <keel/fault.h>
#include <keel/stack.h>

#include <criterion/criterion.h>

#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(stack, .timeout = 60);

enum {
    SIZE = 256 * 1024
};

static keel_stack *new_stack(void)
{
    keel_stack *stack = keel_stack_new(SIZE, NULL, NULL);
    cr_assert_not_null(stack);
    return stack;
}

static keel_stack *new_catching_stack(void)
{
    keel_stack *stack = new_stack();
    cr_assert_eq(keel_stack_catch_overflow(stack, NULL), KEEL_OK);
    return stack;
}

static void overflow(void *unused)
{
    (void)unused;
    descend(SIZE, abort);
}

static void note_frame(void *frame)
{
    *(uintptr_t *)frame = (uintptr_t)__builtin_frame_address(0);
}

static void fill_a_large_frame(void *done)
{
    volatile uint8_t local[SIZE / 2];
    for (size_t i = 0; i < sizeof local; i++)
        local[i] = 1;
    *(bool *)done = local[0];
}

static void check_that_it_is_usable(keel_stack *stack)
{
    bool done = false;
    cr_assert_eq(keel_stack_call(stack, fill_a_large_frame, &done, NULL), KEEL_OK);
    cr_assert(done);
}

Test(stack, all_of_its_bounds_is_usable_and_the_guard_is_just_below)
{
    keel_stack *stack = keel_stack_new(10001, NULL, NULL);
    cr_assert_not_null(stack);
    cr_assert_geq(keel_stack_size(stack), 10001);
    keel_addr base = (uintptr_t)memset(keel_stack_base(stack), 1, keel_stack_size(stack));
    cr_assert_not(keel_stack_guards(stack, base));
    cr_assert(keel_stack_guards(stack, base - 1));
    cr_assert(keel_stack_guards(stack, base - KEEL_STACK_GUARD_SIZE));
    cr_assert_not(keel_stack_guards(stack, base - KEEL_STACK_GUARD_SIZE - 1));
    keel_stack_free(stack);
}

Test(stack, far_end_of_the_guard_faults, .signal = SIGSEGV)
{
    (void)((volatile uint8_t *)keel_stack_base(new_stack()))[-KEEL_STACK_GUARD_SIZE];
}

static void *refuse(void *self, void *block, size_t size)
{
    (void)self;
    (void)block;
    (void)size;
    return NULL;
}

Test(stack, one_that_cannot_be_had_is_an_error)
{
    keel_error error;
    cr_assert(!keel_stack_new(0, NULL, &error) && error.status == KEEL_INVALID);
    cr_assert(!keel_stack_new(SIZE_MAX, NULL, &error) && error.status == KEEL_INVALID);
    /* A 32-bit process may get one of this size, but never two. */
    keel_stack *first = keel_stack_new(PTRDIFF_MAX, NULL, NULL);
    cr_assert(!keel_stack_new(PTRDIFF_MAX, NULL, &error) && error.status == KEEL_NO_MEMORY);
    keel_stack_free(first);
    cr_assert(strstr(error.message, "vm.max_map_count"), "%s", error.message);
    const keel_allocator exhausted = {refuse, NULL};
    cr_assert(!keel_stack_new(SIZE, &exhausted, &error) && error.status == KEEL_NO_MEMORY);
}

Test(stack, call_runs_on_the_stack)
{
    keel_stack *stack = new_stack();
    uintptr_t frame = 0;
    cr_assert_eq(keel_stack_call(stack, note_frame, &frame, NULL), KEEL_OK);
    cr_assert_lt(frame - (uintptr_t)keel_stack_base(stack), SIZE);
    keel_stack_free(stack);
}

static jmp_buf landing;

static void jump_to_landing(void)
{
    longjmp(landing, 1);
}

static void jump_from_deep_down(void *done)
{
    if (setjmp(landing) == 0)
        descend(100, jump_to_landing);
    else
        fill_a_large_frame(done);
}

Test(stack, call_may_longjmp_within_the_stack)
{
    keel_stack *stack = new_stack();
    bool done = false;
    cr_assert_eq(keel_stack_call(stack, jump_from_deep_down, &done, NULL), KEEL_OK);
    cr_assert(done);
    keel_stack_free(stack);
}

typedef struct inner_call {
    keel_stack *stack;
    keel_stack_function *function;
    void *arg;
    keel_status status;
} inner_call;

static void make_inner_call(void *arg)
{
    inner_call *call = arg;
    call->status = keel_stack_call(call->stack, call->function, call->arg, NULL);
}

Test(stack, second_call_on_a_stack_in_use_is_refused)
{
    inner_call call = {.stack = new_stack(), .function = overflow};
    cr_assert_eq(keel_stack_call(call.stack, make_inner_call, &call, NULL), KEEL_OK);
    cr_assert_eq(call.status, KEEL_INVALID);
    keel_stack_free(call.stack);
}

Test(stack, overflow_is_fatal_by_default, .signal = SIGSEGV)
{
    /* Another stack's choice changes nothing. */
    new_catching_stack();
    keel_stack_call(new_stack(), overflow, NULL, NULL);
}

Test(stack, caught_overflow_is_an_error_and_the_stack_is_usable_again)
{
    keel_stack *stack = new_catching_stack();
    for (int round = 0; round < 20; round++) {
        keel_error error;
        cr_assert_eq(keel_stack_call(stack, overflow, NULL, &error), KEEL_LIMIT);
        cr_assert(strstr(error.message, "stack overflow"), "%s", error.message);
        check_that_it_is_usable(stack);
    }
    keel_stack_free(stack);
}

Test(stack, caught_overflow_keeps_the_rounding_mode)
{
    require_rounding_modes();
    if (is_qemu_i386())
        cr_skip_test("qemu-i386 resets the x87 at a signal");
    keel_stack *stack = new_catching_stack();
    fesetround(FE_UPWARD);
    cr_assert_eq(keel_stack_call(stack, overflow, NULL, NULL), KEEL_LIMIT);
    cr_assert_eq(fegetround(), FE_UPWARD);
    keel_stack_free(stack);
}

Test(stack, overflow_ends_only_the_call_that_overflowed)
{
    keel_stack *outer = new_catching_stack();
    inner_call call = {.stack = new_catching_stack(), .function = overflow};
    cr_assert_eq(keel_stack_call(outer, make_inner_call, &call, NULL), KEEL_OK);
    cr_assert_eq(call.status, KEEL_LIMIT);
    keel_stack_free(call.stack);
    cr_assert_eq(keel_stack_call(outer, overflow, NULL, NULL), KEEL_LIMIT);
    keel_stack_free(outer);
}

static void *overflow_repeatedly(void *stack)
{
    for (int round = 0; round < 100; round++) {
        if (keel_stack_call(stack, overflow, NULL, NULL) != KEEL_LIMIT)
            return NULL;
    }
    return stack;
}

Test(stack, more_threads_than_listeners_catch_their_own_overflows)
{
    require_signals_in_threads();
    pthread_t threads[KEEL_MAX_FAULT_LISTENERS + 1];
    for (size_t i = 0; i < KEEL_COUNT(threads); i++) {
        keel_stack *stack = keel_stack_new(16 * 1024, NULL, NULL);
        cr_assert(stack && keel_stack_catch_overflow(stack, NULL) == KEEL_OK);
        cr_assert_eq(pthread_create(&threads[i], NULL, overflow_repeatedly, stack), 0);
    }
    for (size_t i = 0; i < KEEL_COUNT(threads); i++) {
        void *stack = NULL;
        pthread_join(threads[i], &stack);
        cr_assert_not_null(stack);
        keel_stack_free(stack);
    }
}

static void poke_guard(void *stack)
{
    ((volatile uint8_t *)keel_stack_base(stack))[-1] = 1;
}

static void exit_with_42(int number)
{
    (void)number;
    _exit(42);
}

Test(stack, stray_pointer_from_another_stack_reaches_the_programs_handler, .exit_code = 42)
{
    signal(SIGSEGV, exit_with_42);
    keel_stack *outer = new_catching_stack();
    inner_call call = {.stack = new_catching_stack(), .function = poke_guard, .arg = outer};
    keel_stack_call(outer, make_inner_call, &call, NULL);
}
