/* Using a stack, for tests of overflow and of abandoned frames. */
#ifndef KEEL_TEST_DESCEND_H
#define KEEL_TEST_DESCEND_H

#include <keel/base.h>

/* Calls `at_bottom` from `depth` frames down, each with an array for AddressSanitizer to fence. */
static __attribute__((noinline, unused)) size_t descend(size_t depth, void (*at_bottom)(void))
{
    volatile uint8_t local[100];
    local[depth % sizeof local] = 1;
    if (depth == 0) {
        at_bottom();
        return 0;
    }
    size_t below = descend(depth - 1, at_bottom);
    return below + local[depth % sizeof local];
}

#endif
