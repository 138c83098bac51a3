/* The harness: selection, timing and the table. */
#include "bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static size_t rows_reported;

bool bench_wants(const bench_options *options, const char *name)
{
    for (size_t i = 0; i < options->case_count; i++)
        if (strncmp(name, options->cases[i], strlen(options->cases[i])) == 0)
            return true;
    return options->case_count == 0;
}

uint64_t bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void bench_race(bench_side *sides, size_t count, uint32_t rounds)
{
    for (size_t i = 0; i < count; i++)
        sides[i].best = HUGE_VAL;
    for (uint32_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            sides[i].best = fmin(sides[i].best, sides[i].measure(sides[i].context));
}

static void print_in_table(const bench_row *row)
{
    if (rows_reported == 0)
        printf("%-26s %10s %10s  %-6s %9s %9s  %s\n", "case", "Keel", "peer", "unit", "Keel/peer",
               "peer/Keel", "peer's name");
    printf("%-26s %10.3f %10.3f  %-6s %9.2f %9.2f  %s\n", row->name, row->keel, row->peer,
           row->unit, row->keel / row->peer, row->peer / row->keel, row->peer_name);
}

void bench_report(const bench_options *options, bench_row row)
{
    if (!bench_wants(options, row.name))
        return;
    if (options->tsv)
        printf("%s\t%.4f\t%.4f\t%s\t%s\n", row.name, row.keel, row.peer, row.unit, row.peer_name);
    else
        print_in_table(&row);
    fflush(stdout);
    rows_reported++;
}

size_t bench_rows_reported(void)
{
    return rows_reported;
}

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("keel-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *bench_allocate(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (!block)
        bench_fail("out of memory");
    return block;
}

uint64_t bench_random(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}
