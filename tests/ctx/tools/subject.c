/* A program for sanitizers, valgrind and gdb to watch. Its argument chooses what it does: "sound"
 * has no fault, and each of the others has the one that it is named for. */
#include "../descend.h"

#include <keel/fiber.h>

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static keel_stack_pool *pool;

static __attribute__((noinline)) void pause_here(void)
{
    keel_fiber_yield(NULL, NULL, NULL);
}

static void *stop_deep_down(void *unused, void *first)
{
    (void)unused;
    descend(50, pause_here);
    return first;
}

static jmp_buf landing;

static void jump_to_landing(void)
{
    longjmp(landing, 1);
}

/* Writes `*size` bytes of an array of 8000, where other frames have been. */
static __attribute__((noinline)) void fill_array(const size_t *size)
{
    uint8_t array[8000];
    for (size_t i = 0; i < *size; i++)
        ((volatile uint8_t *)array)[i] = 1;
}

static void *jump_fill_and_transfer(void *size, void *other)
{
    fill_array(size);
    if (setjmp(landing) == 0)
        descend(10, jump_to_landing);
    fill_array(size);
    keel_fiber_transfer(other, NULL, NULL, NULL);
    return NULL;
}

static void *resume_once(void *fiber)
{
    keel_fiber_resume(fiber, NULL, NULL, NULL);
    return NULL;
}

static void abandon_and_reuse(size_t size)
{
    keel_fiber *abandoned = keel_fiber_new(pool, stop_deep_down, NULL, NULL);
    resume_once(abandoned);
    keel_fiber_free(abandoned, NULL);

    keel_fiber *reuser = keel_fiber_new(pool, jump_fill_and_transfer, &size, NULL);
    keel_fiber *other = keel_fiber_new(pool, stop_deep_down, NULL, NULL);
    keel_fiber_resume(reuser, other, NULL, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, resume_once, other);
    pthread_join(thread, NULL);
    resume_once(reuser);
    if (keel_fiber_status(reuser) != KEEL_FIBER_FINISHED ||
        keel_fiber_status(other) != KEEL_FIBER_FINISHED)
        abort();
    keel_fiber_free(reuser, NULL);
    keel_fiber_free(other, NULL);
}

static __attribute__((noinline)) void *increment(void *counter, void *first)
{
    ++*(volatile int *)counter;
    return first;
}

static void race(void)
{
    static int counter;
    keel_fiber *one = keel_fiber_new(pool, increment, &counter, NULL);
    keel_fiber *other = keel_fiber_new(pool, increment, &counter, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, resume_once, one);
    resume_once(other);
    pthread_join(thread, NULL);
}

static void overrun_the_heap(void)
{
    int *volatile block = calloc(1, sizeof *block);
    resume_once(keel_fiber_new(pool, increment, block + 1, NULL));
    free(block);
}

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "sound";
    pool = keel_stack_pool_new(NULL, NULL);
    for (int round = 0; round < 20; round++)
        abandon_and_reuse(strcmp(fault, "stack-overrun") == 0 ? 8001 : 8000);
    if (strcmp(fault, "race") == 0)
        race();
    if (strcmp(fault, "heap-overrun") == 0)
        overrun_the_heap();
    keel_stack_pool_free(pool);
    puts("finished");
    return 0;
}
