/* The harness that every suite uses: which cases to run, how to time them, and how to report. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <keel/base.h>

KEEL_BEGIN_DECLS

typedef struct bench_options {
    bool tsv;
    uint64_t seed;            /* of everything random */
    const char *const *cases; /* prefixes of the names to run; with none, all run */
    size_t case_count;
    const char *const *modules; /* for the wasm suite, in place of its own programs */
    size_t module_count;
} bench_options;

typedef struct bench_suite {
    const char *name;
    void (*run)(const bench_options *options);
    const char *summary;
} bench_suite;

/* Adds a suite to keel-bench. */
#define BENCH_SUITE(name, run, summary)                                                           \
    __attribute__((used, section("bench_suites"))) static const bench_suite *const suite_##name = \
        &(const bench_suite)                                                                      \
    {                                                                                             \
#name, run, summary                                                                       \
    }

/* Parts of the image suite. */
void bench_image_save(const bench_options *options);
void bench_image_restore(const bench_options *options);

enum {
    BENCH_NAME_SIZE = 128
};

bool bench_wants(const bench_options *options, const char *name);

/* A monotonic clock, in nanoseconds. */
uint64_t bench_now(void);

static inline double bench_ns_since(uint64_t start)
{
    return (double)(bench_now() - start);
}

/* One side of a race. `measure` does the work once, checks the answer, and returns its cost. */
typedef struct bench_side {
    double (*measure)(const void *context);
    const void *context;
    double best; /* out */
} bench_side;

/* Measures the sides in turn, `rounds` times over, so that all meet the same noise. */
void bench_race(bench_side *sides, size_t count, uint32_t rounds);

/* Lower figures are better. */
typedef struct bench_row {
    const char *name;
    double keel;
    double peer;
    const char *unit;
    const char *peer_name;
} bench_row;

/* Prints the row if it is wanted. */
void bench_report(const bench_options *options, bench_row row);
size_t bench_rows_reported(void);

/* Prints the message and exits with 1: a figure for a wrong answer is worth nothing. */
__attribute__((noreturn)) void bench_fail(const char *format, ...) KEEL_PRINTF(1, 2);

/* Zeroed, and never NULL. */
void *bench_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* SplitMix64: any state will do. */
uint64_t bench_random(uint64_t *state);

KEEL_END_DECLS

#endif
