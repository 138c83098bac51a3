/* The heap of the image suite, as Keel and as SBCL hold it: a list of the numbers from 0 up. */
#ifndef BENCH_PAIRS_H
#define BENCH_PAIRS_H

#include <keel/base.h>

#define PAIRS_VM_TAG "pairs 1"

/* Values are tagged as SBCL's are. A number is doubled, and a pair is its address plus PAIR_TAG. */
enum {
    PAIR_TAG = 7,
    PAIRS_NIL = 0,
    PAIRS_USED = 1000,
};

typedef struct pair {
    uintptr_t car;
    uintptr_t cdr;
} pair;

static inline size_t pairs_in(size_t megabytes)
{
    return megabytes * 1000000 / sizeof(pair);
}

/* The first use of a heap: the sum of the first PAIRS_USED numbers and the last. `first` and `last`
 * are the roots of those names, which have no tag. */
static inline uint64_t pairs_use(const pair *first, const pair *last)
{
    uint64_t sum = last->car / 2;
    for (int i = 0; i < PAIRS_USED; i++, first = (const pair *)(first->cdr - PAIR_TAG))
        sum += first->car / 2;
    return sum;
}

/* Fails unless `answer` is what pairs_use gives for a heap of `count`. */
void pairs_check(const char *who, uint64_t answer, size_t count);

/* Each pair's cdr is the next in the array. Free it with free. */
pair *pairs_new(size_t count);

/* Has SBCL build the same list and save it as a core, and returns the milliseconds from just before
 * save-lisp-and-die until SBCL has exited. */
double pairs_save_sbcl(const char *path, size_t count);

/* The same for a list that runs through SBCL's memory at random. */
double pairs_save_shuffled_sbcl(const char *path, size_t count);

/* Starts SBCL from that core, checks its first use, and returns the process's milliseconds. */
double pairs_start_sbcl(const char *path, size_t count);

/* The path of a file in a folder under TMPDIR or /tmp. Both are removed at exit. */
const char *pairs_path(const char *name);

#endif
