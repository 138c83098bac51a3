/* The pool: guards, reuse, giving memory back, and failure. */
#include "emulator.h"
#include "support.h"

#include <keel/vm.h>

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

TestSuite(pool, .timeout = 60);

enum {
    MANY = 100
};

static keel_stack *stacks[MANY];

static void take_many(keel_stack_pool_options options)
{
    options.stack_size = STACK_SIZE;
    pool = keel_stack_pool_new(&options, NULL);
    for (size_t i = 0; i < MANY; i++) {
        stacks[i] = keel_stack_pool_take(pool, NULL);
        cr_assert(stacks[i] && keel_stack_size(stacks[i]) == STACK_SIZE);
        memset(keel_stack_base(stacks[i]), (int)i + 1, STACK_SIZE);
    }
}

static void poke_under(void *stack)
{
    ((volatile uint8_t *)keel_stack_base(stack))[-1] = 1;
}

static void poke_far_under(void *stack)
{
    ((volatile uint8_t *)keel_stack_base(stack))[-KEEL_STACK_GUARD_SIZE] = 1;
}

Test(pool, stacks_are_apart_and_each_has_a_real_guard_of_either_kind)
{
    for (int heavy = 0; heavy < 2; heavy++) {
        take_many((keel_stack_pool_options){
            .catch_overflow = true, .no_light_guards = heavy, .idle_size = 1});
        cr_assert(!heavy || !keel_stack_pool_has_light_guards(pool));
        for (size_t i = 0; i < MANY; i++) {
            const uint8_t *bytes = keel_stack_base(stacks[i]);
            cr_assert(bytes[0] == i + 1 && bytes[STACK_SIZE - 1] == i + 1);
        }
        /* Half of them have given their memory back once. */
        for (size_t i = 0; i < MANY; i += 2)
            keel_stack_free(stacks[i]);
        for (size_t i = 0; i < MANY; i++) {
            keel_stack *stack = i % 2 ? stacks[i] : keel_stack_pool_take(pool, NULL);
            cr_assert_eq(keel_stack_call(stack, poke_under, stack, NULL), KEEL_LIMIT);
            cr_assert_eq(keel_stack_call(stack, poke_far_under, stack, NULL), KEEL_LIMIT);
        }
        close_pool();
    }
}

Test(pool, next_user_does_not_inherit_catching, .signal = SIGSEGV)
{
    pool = keel_stack_pool_new(NULL, NULL);
    keel_stack *stack = keel_stack_pool_take(pool, NULL);
    keel_stack_catch_overflow(stack, NULL);
    keel_stack_free(stack);
    cr_assert_eq(keel_stack_pool_take(pool, NULL), stack);
    keel_stack_call(stack, poke_under, stack, NULL);
}

static size_t count_resident(void *const *bases)
{
    size_t count = 0;
    for (size_t i = 0; i < MANY; i++) {
        unsigned char resident = 0;
        count += mincore(bases[i], 1, &resident) == 0 && (resident & 1);
    }
    return count;
}

Test(pool, idle_memory_goes_back_past_the_limit_and_on_request)
{
    if (user_emulator())
        cr_skip_test("qemu-user may ignore the advice to discard pages");
    take_many((keel_stack_pool_options){.idle_size = 10 * STACK_SIZE});
    void *bases[MANY];
    for (size_t i = 0; i < MANY; i++)
        bases[i] = keel_stack_base(stacks[i]);
    cr_assert_eq(count_resident(bases), MANY);
    for (size_t i = 0; i < MANY; i++)
        keel_stack_free(stacks[i * 7 % MANY]);
    cr_assert_eq(count_resident(bases), 10 + 1);
    keel_stack_pool_trim(pool);
    for (size_t i = 0; i < MANY; i++)
        cr_assert_neq(msync(bases[i], 1, MS_ASYNC), 0, "an empty slab is still mapped");
    cr_assert_not_null(keel_stack_pool_take(pool, NULL));
    close_pool();
}

static void *churn(void *success)
{
    for (int round = 0; round < 300; round++) {
        keel_stack *held[5];
        for (size_t i = 0; i < KEEL_COUNT(held); i++) {
            held[i] = keel_stack_pool_take(pool, NULL);
            *(void **)keel_stack_base(held[i]) = &held[i];
        }
        if (round % 50 == 0)
            keel_stack_pool_trim(pool);
        for (size_t i = 0; i < KEEL_COUNT(held); i++) {
            if (*(void *volatile *)keel_stack_base(held[i]) != &held[i])
                return NULL;
            keel_stack_free(held[i]);
        }
    }
    return success;
}

Test(pool, threads_share_one)
{
    pool = keel_stack_pool_new(
        &(keel_stack_pool_options){.stack_size = STACK_SIZE, .idle_size = 4 * STACK_SIZE}, NULL);
    pthread_t threads[8];
    for (size_t i = 0; i < KEEL_COUNT(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, churn, pool), 0);
    for (size_t i = 0; i < KEEL_COUNT(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        cr_assert_not_null(result);
    }
    close_pool();
}

static void *refuse(void *self, void *block, size_t size)
{
    (void)block;
    (void)size;
    return self;
}

Test(pool, what_cannot_be_had_is_an_error)
{
    keel_error error;
    const keel_allocator exhausted = {refuse, NULL};
    cr_assert_null(
        keel_stack_pool_new(&(keel_stack_pool_options){.allocator = &exhausted}, &error));
    EXPECT_ERROR(error, KEEL_NO_MEMORY, "out of memory");
    cr_assert_null(keel_stack_pool_new(&(keel_stack_pool_options){.stack_size = SIZE_MAX}, &error));
    EXPECT_ERROR(error, KEEL_INVALID, "a stack cannot have");
    cr_assert_null(keel_stack_pool_new(&(keel_stack_pool_options){.guard_size = SIZE_MAX}, &error));
    EXPECT_ERROR(error, KEEL_INVALID, "a guard cannot have");
    pool = keel_stack_pool_new(&(keel_stack_pool_options){.stack_size = PTRDIFF_MAX}, NULL);
    /* A 32-bit process may get one of this size, but never two. */
    keel_stack_pool_take(pool, NULL);
    cr_assert_null(keel_stack_pool_take(pool, &error));
    EXPECT_ERROR(error, KEEL_NO_MEMORY, "address space");
    close_pool();
}
