/* Each test has a process of its own, with so much memory and processor time. */
#ifndef KEEL_TEST_CAPS_H
#define KEEL_TEST_CAPS_H

#include <criterion/criterion.h>
#include <sys/resource.h>

static inline void cap_resources(void)
{
    const rlim_t bytes = (rlim_t)1536 << 20;
    const rlim_t seconds = 20;
    cr_assert_eq(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}), 0);
    cr_assert_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds}), 0);
}

#endif
