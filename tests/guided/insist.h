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

/* The same, with the condition and its place as the message. */
#define INSIST(condition) \
    ((condition)          \
         ? (void)0        \
         : (dprintf(STDERR_FILENO, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

#endif
