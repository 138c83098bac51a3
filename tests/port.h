/* Tells a test whether the host has a port. */
#ifndef KEEL_TEST_PORT_H
#define KEEL_TEST_PORT_H

#include <criterion/criterion.h>

#ifdef KEEL_HOST_PROCESSOR
#define HOST_HAS_PORT 0
#else
#define HOST_HAS_PORT 1
#endif

static inline void require_port(void)
{
    if (!HOST_HAS_PORT)
        cr_skip_test("the host has no port");
}

#endif
