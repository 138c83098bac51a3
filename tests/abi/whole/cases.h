/* Callers and callees that the C compiler made, for the signatures that generate.py chose. */
#ifndef KEEL_TESTS_ABI_CASES_H
#define KEEL_TESTS_ABI_CASES_H

#include <keel/code.h>

enum {
    RESULT = 24, /* its index below, after those of the arguments */
    MOST_BYTES = 4096
};

/* Whoever passes a value takes it from `sent`. Whoever receives it leaves it in `seen`: an integer
 * as an int64_t, which shows how it was extended, and anything else as it is. */
extern void *sent[RESULT + 1];
extern void *seen[RESULT + 1];

typedef struct c_case {
    const char *group;
    const char *signature;
    size_t struct_bytes; /* the sum of their sizes */
    keel_c_function *callee;
    void (*caller)(keel_c_function *callee);
} c_case;

extern const c_case cases[];
extern const size_t case_count;

#endif
