/* Whether compiling is linear. Keel's figure is for a large function, and the peer's is ten times
 * that for one a tenth of the size, so a ratio of 1 is linear and one of 10 quadratic. */
#include "bench.h"
#include "host.h"
#include "shapes.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SMALL = 2000,
    FACTOR = 10,
    TIMED_ROUNDS = 25
};

typedef struct job {
    const shape *shape;
    keel_tier tier;
    uint32_t size;
    uint64_t argument;
    host_code *host;
    keel_compiler *compiler; /* already grown, after the first round */
} job;

/* Returns the time from an empty compiler to callable code. */
static double compile_and_check(const job *j, keel_compiler *compiler)
{
    const uint64_t start = bench_now();
    keel_compiler_reset(compiler);
    const keel_symbol symbol = shape_define(compiler, j->shape, j->size, KEEL_I64);
    keel_c_function *function = host_code_place(j->host, keel_compiler_finish(compiler),
                                                keel_compiler_error(compiler), symbol);
    const double ns = bench_ns_since(start);
    if (((uint64_t(*)(uint64_t))function)(j->argument) != j->shape->evaluate(j->size, j->argument))
        bench_fail("shape %s of size %u gave the wrong result", j->shape->name, j->size);
    host_code_release(j->host);
    return ns;
}

static double milliseconds(const void *context)
{
    const job *j = context;
    return compile_and_check(j, j->compiler) / 1e6;
}

typedef struct usage {
    size_t now;
    size_t peak;
} usage;

static void *resize_and_count(void *self, void *block, size_t size)
{
    usage *bytes = self;
    const size_t before = malloc_usable_size(block);
    if (size == 0) {
        free(block);
        bytes->now -= before;
        return NULL;
    }
    void *resized = realloc(block, size);
    if (resized)
        bytes->now += malloc_usable_size(resized) - before;
    if (bytes->now > bytes->peak)
        bytes->peak = bytes->now;
    return resized;
}

static double peak_megabytes(const void *context)
{
    usage bytes = {0};
    const keel_allocator allocator = {resize_and_count, &bytes};
    keel_compiler *compiler = host_compiler_new(((const job *)context)->tier, &allocator);
    compile_and_check(context, compiler);
    keel_compiler_free(compiler);
    return (double)bytes.peak / 1e6;
}

typedef struct quantity {
    const char *name;
    const char *unit;
    double (*measure)(const void *job);
    uint32_t rounds;
    keel_tier tier;
} quantity;

static void compare_sizes(const bench_options *options, const quantity *q, const shape *s)
{
    char name[BENCH_NAME_SIZE];
    snprintf(name, sizeof name, "scale/%s-%s", q->name, s->name);
    if (!bench_wants(options, name))
        return;
    host_code host = host_code_open();
    uint64_t random = options->seed;
    const job large = {
        s, q->tier, FACTOR * SMALL, bench_random(&random), &host, host_compiler_new(q->tier, NULL)};
    const job small = {
        s, q->tier, SMALL, bench_random(&random), &host, host_compiler_new(q->tier, NULL)};
    bench_side sides[] = {{q->measure, &large, 0}, {q->measure, &small, 0}};
    bench_race(sides, KEEL_COUNT(sides), q->rounds);
    bench_report(options, (bench_row){name, sides[0].best, FACTOR * sides[1].best, q->unit,
                                      "10 x a tenth the size"});
    keel_compiler_free(large.compiler);
    keel_compiler_free(small.compiler);
    host_code_close(&host);
}

static void run_scale_suite(const bench_options *options)
{
    static const quantity quantities[] = {
        {"time", "ms", milliseconds, TIMED_ROUNDS, KEEL_TIER_FAST},
        {"memory", "MB", peak_megabytes, 1, KEEL_TIER_FAST},
        {"opt-time", "ms", milliseconds, TIMED_ROUNDS / 3, KEEL_TIER_OPT},
        {"opt-memory", "MB", peak_megabytes, 1, KEEL_TIER_OPT},
    };
    for (size_t q = 0; q < KEEL_COUNT(quantities); q++)
        for (size_t s = 0; s < shape_count; s++)
            compare_sizes(options, &quantities[q], &shapes[s]);
}

BENCH_SUITE(scale, run_scale_suite,
            "a large function against ten times the cost of one a tenth its size");
