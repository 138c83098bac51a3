/* keel-scheme against Guile 3's JIT, and its start from an image against an empty process.
 *
 * Each figure is a whole process. Guile loads code that it compiled beforehand, and the time that
 * it takes to start is left out. keel-scheme compiles the source each time. The empty process is
 * linked statically, as keel-scheme is. */
#include "bench.h"
#include "pairs.h"
#include "process.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 5,
    OTHER_ROUNDS = 3,
    START_ROUNDS = 200,
    PATH_SIZE = 4096,
};

typedef struct run {
    const char *argv[6];
    const char *output; /* that it must print */
} run;

static double time_run(const void *context)
{
    const run *r = context;
    process_result result = process_run(r->argv, "/dev/null");
    if (strcmp(result.output, r->output) != 0)
        bench_fail("%s printed %s, and not %s", r->argv[0], result.output, r->output);
    const double ms = result.ms;
    process_result_free(&result);
    return ms;
}

/* It compiles the file and runs that, and so gives the answer that both sides must repeat. */
static process_result prepare_guile(const char *source, const char *compiled)
{
    static const char compile[] =
        "(load-compiled (compile-file (cadr (command-line)) #:output-file (caddr (command-line))))";
    return process_run((const char *[]){"guile", "-c", compile, source, compiled, NULL},
                       "/dev/null");
}

static bench_row race_program(const char *program, uint32_t rounds)
{
    char source[PATH_SIZE];
    snprintf(source, sizeof source, "%s/%s.scm", SCHEME_BENCHMARKS, program);
    const char *compiled = pairs_path("scheme.go");
    process_result answer = prepare_guile(source, compiled);
    const run runs[] = {
        {{KEEL_SCHEME, source}, answer.output},
        {{"guile", "-c", "(load-compiled (cadr (command-line)))", compiled}, answer.output},
        {{"guile", "-c", "#t"}, ""}};
    bench_side sides[] = {
        {time_run, &runs[0], 0}, {time_run, &runs[1], 0}, {time_run, &runs[2], 0}};
    bench_race(sides, KEEL_COUNT(sides), rounds);
    process_result_free(&answer);
    return (bench_row){NULL, sides[0].best, sides[1].best - sides[2].best, "ms", "Guile 3's JIT"};
}

static void race_programs(const bench_options *options)
{
    static const char *const programs[] = {"fib",  "tak",        "queens", "deriv",
                                           "sort", "mandelbrot", "trees"};
    const size_t count = KEEL_COUNT(programs);
    bench_row mean = {"scheme/geomean", 1, 1, "ms", "Guile 3's JIT"};
    /* With its usual 2 MiB, Guile spends most of deriv and of mandelbrot collecting. */
    setenv("GC_INITIAL_HEAP_SIZE", "32M", false);
    for (size_t i = 0; i < count; i++) {
        char name[BENCH_NAME_SIZE];
        snprintf(name, sizeof name, "scheme/%s", programs[i]);
        if (!bench_wants(options, name) && !bench_wants(options, mean.name))
            continue;
        bench_row row = race_program(programs[i], ROUNDS);
        row.name = name;
        bench_report(options, row);
        mean.keel *= pow(row.keel, 1.0 / (double)count);
        mean.peer *= pow(row.peer, 1.0 / (double)count);
    }
    bench_report(options, mean);
}

/* These mostly time the library and the collector, and are not in the mean. */
static void race_others(const bench_options *options)
{
    static const char *const names[] = {"scheme/printing", "scheme/strings", "scheme/symbols",
                                        "scheme/survivors"};
    for (size_t i = 0; i < KEEL_COUNT(names); i++) {
        if (!bench_wants(options, names[i]))
            continue;
        bench_row row = race_program(strchr(names[i], '/') + 1, OTHER_ROUNDS);
        row.name = names[i];
        bench_report(options, row);
    }
}

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file)
        bench_fail("cannot write %s", path);
    return file;
}

/* A world of `count` procedures, each of which calls the one before. */
static void save_world(const char *script, const char *image, int count)
{
    FILE *file = create(script);
    fputs("(define (step-0 x) x)\n", file);
    for (int i = 1; i < count; i++)
        fprintf(file, "(define (step-%d x) (step-%d (if (pair? x) (car x) (+ x 1))))\n", i, i - 1);
    fprintf(file, "(save-image \"%s\")\n", image);
    fclose(file);
    time_run(&(run){{KEEL_SCHEME, script}, ""});
}

typedef struct start {
    const char *name;
    int procedures;
    const char *program; /* to run in the restored world */
    const char *option;
} start;

static void race_start(const bench_options *options, const start *s)
{
    const char *script = pairs_path("start.scm"), *image = pairs_path("world.img");
    save_world(script, image, s->procedures);
    FILE *file = create(script);
    fputs(s->program, file);
    fclose(file);
    const run runs[] = {{{KEEL_SCHEME, "--image", image, script, s->option}, "9"},
                        {{KEEL_EMPTY_STATIC}, ""}};
    bench_side sides[] = {{time_run, &runs[0], 0}, {time_run, &runs[1], 0}};
    bench_race(sides, KEEL_COUNT(sides), START_ROUNDS);
    bench_report(options, (bench_row){s->name, sides[0].best, sides[1].best, "ms",
                                      "an empty static process"});
}

static void run_scheme_suite(const bench_options *options)
{
    static const char call[] = "(display (step-9 0))";
    static const start starts[] = {
        {"scheme/start-100", 100, call, NULL},
        {"scheme/start-1000", 1000, call, NULL},
        {"scheme/start-10000", 10000, call, NULL},
        {"scheme/start-trusted-10000", 10000, call, "--trusted"},
        {"scheme/start-and-compile", 100, "(define (main x) (step-9 (+ x x))) (display (main 0))",
         NULL},
    };
    race_programs(options);
    race_others(options);
    for (size_t i = 0; i < KEEL_COUNT(starts); i++)
        if (bench_wants(options, starts[i].name))
            race_start(options, &starts[i]);
}

BENCH_SUITE(scheme, run_scheme_suite,
            "keel-scheme against Guile, and its start against an empty process");
