/* Tells a test whether it runs under qemu-user. */
#ifndef KEEL_TEST_EMULATOR_H
#define KEEL_TEST_EMULATOR_H

#include <stdlib.h>

/* The program that must start any child built for this target, as CTest names it. It is NULL on
 * the host and on a real kernel. */
static inline char *user_emulator(void)
{
    return getenv("KEEL_EMULATOR");
}

#endif
