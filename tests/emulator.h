/* Tells a test whether it runs under qemu-user. */
#ifndef KEEL_TEST_EMULATOR_H
#define KEEL_TEST_EMULATOR_H

#include <criterion/criterion.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The program that must start any child built for this target, as CTest names it. It is NULL on
 * the host and on a real kernel. */
static inline char *user_emulator(void)
{
    return getenv("KEEL_EMULATOR");
}

static inline bool is_qemu_i386(void)
{
    return user_emulator() && strstr(user_emulator(), "qemu-i386");
}

static inline void require_rounding_modes(void)
{
    if (user_emulator() && strstr(user_emulator(), "qemu-mips64el") && !getenv("QEMU_CPU"))
        cr_skip_test("the default processor of qemu-mips64el ignores writes to FCSR");
}

static inline void require_signals_in_threads(void)
{
    if (is_qemu_i386())
        cr_skip_test("at a signal, qemu-i386 gives a thread the thread-locals of the newest one");
}

#endif
