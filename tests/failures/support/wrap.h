/* What the wrappers ask of the harness. */
#ifndef KEEL_TEST_WRAP_H
#define KEEL_TEST_WRAP_H

#include "failing.h"

/* Begins the function that the linker puts in front of `name`. CMake reads these lines. */
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

typedef enum failing_way {
    WAY_NONE = 0,
    WAY_ALONE = 1,
    WAY_ONWARD = 2,
    WAY_FORBIDDEN = 4,
    WAY_INTERRUPTED = 8,
    WAY_SHORT = 16,
} failing_way;

/* Counts a call that can fail with the errno `number`, and in the `other_ways`. Returns how it is
 * to go wrong, with errno set. */
failing_way failing_call(const char *name, int number, unsigned other_ways);

/* Whether the policy forbids this, in which case errno is set. */
bool failing_forbids(failing_policy what);

#define FAILS(name, number) (failing_call(#name, number, 0) != WAY_NONE)

#endif
