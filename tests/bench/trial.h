/* Races two code generators over random streams whose answers are known. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "bench.h"
#include "jit.h"

/* A stream, and the state before and after it by the plain C evaluation. */
typedef struct trial {
    stream code;
    stream_state before;
    stream_state after;
} trial;

/* What a case's `measure` is given: a code generator, and the streams to try it on. */
typedef struct trial_run {
    jit *jit;
    const trial *trials;
    uint32_t count;
    uint64_t *memory; /* for the generated code to work on */
} trial_run;

typedef struct trial_case {
    const char *name;
    const char *unit;
    stream_recipe recipe;
    uint32_t streams; /* in a race */
    uint32_t races;   /* each on new streams; the figure is their mean */
    uint32_t rounds;
    double (*measure)(const void *run);
    double divisor; /* turns what `measure` returns into the unit */
} trial_case;

/* Runs and reports the cases that are wanted, then closes both generators. */
void trial_compare(const bench_options *options, const trial_case *cases, size_t count, jit *keel,
                   jit *peer);

/* Gives the run's memory the trial's input. */
void trial_prepare(const trial_run *run, const trial *t);

/* Fails unless `result` is `expected`, and the run's memory is as the evaluation left it. */
void trial_check(const trial_run *run, const trial *t, uint64_t result, uint64_t expected);

#endif
