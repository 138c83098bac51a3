/* How a fuzzer says that something must hold. */
#ifndef TESTS_GUIDED_INSIST_H
#define TESTS_GUIDED_INSIST_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* It writes to the descriptor, since a fuzzer may have replaced `stderr`. */
static inline void insist(bool holds, const char *otherwise)
{
    if (holds)
        return;
    dprintf(STDERR_FILENO, "%s\n", otherwise);
    abort();
}

#endif
