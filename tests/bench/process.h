/* Runs another program, and collects what it prints and how long it takes. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include <keel/base.h>

typedef struct process_result {
    char *output; /* each with a zero byte after it */
    char *errors;
    size_t output_size;
    double ms; /* from before it starts until it has exited */
} process_result;

/* `argv` ends with NULL, and the file `input` is standard input. Fails unless it exits with 0. */
process_result process_run(const char *const *argv, const char *input);
void process_result_free(process_result *result);

/* The positive number that follows `key` in `text`. Fails if there is none. */
double process_figure(const char *text, const char *key);

#endif
