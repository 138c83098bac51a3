/* A copy of a port that checks every distance against its reach, and counts what it emits. Its
 * reaches can be made tiny, so that small programs are full of islands on any host. */
#ifndef KEEL_TESTS_ISLANDS_WATCHED_H
#define KEEL_TESTS_ISLANDS_WATCHED_H

#include "asm/support.h"

enum {
    LEAST_BRANCH_REACH = 2048, /* that a port may have */
    TINY_BRANCH_REACH = 8192,
    TINY_LONG_LOAD_REACH = 1536,
    TINY_SHORT_LOAD_REACH = 512,
};

/* With its true reaches. */
void watch(const keel_target *target);

/* The host's port, with the tiny reaches. It loads every integer constant from the pool: an odd one
 * with the short reach, and an even one with the long. */
void watch_tiny_host(uint32_t branch_reach);

const keel_target *watched_port(void);

/* The host's space, which takes the watched port's code for its own. */
keel_space *watched_space(void);

typedef struct watch_counts {
    uint32_t jumps;
    uint32_t pool_loads; /* of the tiny port's integers */
    uint32_t farthest_load;
    uint32_t farthest_branch;
    uint32_t farthest_call;
} watch_counts;

extern watch_counts watched;

/* A test on the tiny port. Its body sees `as` and `heap`. */
#define TINY_TEST(suite, name)                     \
    static void name(void);                        \
    Test(suite, name)                              \
    {                                              \
        watch_tiny_host(TINY_BRANCH_REACH);        \
        with_features(keel_host_features(), name); \
    }                                              \
    static void name(void)

/* Instructions that do nothing, in operations of `step` bytes. Both are multiples of 4. */
void fill_by(uint32_t bytes, uint32_t step);
void fill(uint32_t bytes);

typedef struct data_count {
    uint32_t items;
    uint32_t bytes;
} data_count;

data_count count_data(const keel_object *object, keel_data_kind kind);

/* Begins `ptr function(ptr)`, which has a frame, with its parameter in `reg`. */
void begin_unary(keel_symbol function, keel_reg reg);
keel_symbol declare_unary(void);
void return_word(keel_reg reg);

#endif
