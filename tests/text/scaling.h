/* Tells linear time from quadratic, by the processor time that two sizes take. */
#ifndef KEEL_TEST_SCALING_H
#define KEEL_TEST_SCALING_H

#include <criterion/criterion.h>
#include <stdint.h>
#include <time.h>

/* In microseconds. The process's clock is coarse once its time has a limit, and the thread's is
 * not. */
static inline long processor_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (long)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Quadratic work would take 1,024 times as long. The bound leaves room for caches and for noise. */
static inline void assert_near_linear(void (*work)(uint32_t size), uint32_t size)
{
    const long start = processor_time();
    work(size / 32);
    const long small = processor_time() - start;
    work(size);
    const long large = processor_time() - start - small;
    cr_assert(large < 250 * small, "32 times the size took %ld us, against %ld", large, small);
}

#endif
