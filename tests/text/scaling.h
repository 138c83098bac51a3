/* Tells linear time from quadratic, by the processor time that two sizes take. */
#ifndef KEEL_TEST_SCALING_H
#define KEEL_TEST_SCALING_H

#include <criterion/criterion.h>
#include <stdint.h>
#include <time.h>

/* Quadratic work would take 1,024 times as long. The bound leaves room for caches and for noise. */
static inline void assert_near_linear(void (*work)(uint32_t size), uint32_t size)
{
    clock_t start = clock();
    work(size / 32);
    clock_t small = clock() - start;
    work(size);
    clock_t large = clock() - start - small;
    cr_assert(large < 250 * small, "32 times the size took %ld ticks, against %ld", (long)large,
              (long)small);
}

#endif
