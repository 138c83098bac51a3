/* The commands of `keel`, as whole processes: on a tiny file beside an empty process, and on a
 * large one beside reading and compiling the same text through the library. */
#include "bench.h"
#include "process.h"

#include <keel/inspect.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    START_ROUNDS = 30,
    LARGE_ROUNDS = 5,
    LARGE_FUNCTIONS = 2000,
    STEPS = 25, /* in each function */
};

typedef struct source {
    char path[32];
    char *text;
    size_t size;
} source;

typedef struct command {
    const char *argv[8];
    const char *expected; /* somewhere in its output */
} command;

/* Function n adds n to its argument, the long way round. */
static source write_source(uint32_t functions, uint64_t seed)
{
    source s = {.path = "/tmp/keel-bench-XXXXXX"};
    FILE *text = open_memstream(&s.text, &s.size);
    for (uint32_t n = 0; text && n < functions; n++) {
        fprintf(text, "func @f%u(%%a: i32) -> i32 {\n var $x: i32\n $x = %%a\n", n);
        for (uint32_t i = 0; i < STEPS; i++) {
            const uint32_t k = (uint32_t)bench_random(&seed) >> i;
            fprintf(text, " $x = add $x, %u\n $x = sub $x, %u\n", k + (i ? 0 : n), k);
        }
        fprintf(text, " ret $x\n}\nexpect @f%u(42) -> %u\n", n, 42 + n);
    }
    const int file = text && fclose(text) == 0 ? mkstemp(s.path) : -1;
    if (file < 0 || write(file, s.text, s.size) != (ssize_t)s.size || close(file) != 0)
        bench_fail("cannot write %s", s.path);
    return s;
}

static void remove_source(source *s)
{
    unlink(s->path);
    free(s->text);
}

static double process_ms(const void *context)
{
    const command *c = context;
    process_result result = process_run(c->argv, "/dev/null");
    const double ms = result.ms;
    if (!strstr(result.output, c->expected))
        bench_fail("keel %s did not print '%s'", c->argv[1], c->expected);
    process_result_free(&result);
    return ms;
}

static double library_ms(const void *context)
{
    const source *s = context;
    const keel_text_options options = {
        .file_name = s->path,
        .compiler = {.target = keel_target_host(), .features = keel_host_features()},
        .export_all = true};
    keel_error error;
    const uint64_t start = bench_now();
    keel_text *text = keel_text_read(s->text, s->size, &options, &error);
    if (!text)
        bench_fail("%s", error.message);
    keel_text_free(text);
    return bench_ns_since(start) / 1e6;
}

/* `large` is NULL for a race with an empty process. */
static void race(const bench_options *options, const char *what, command c, const source *large)
{
    static const command empty = {{KEEL_EMPTY}, ""};
    char name[BENCH_NAME_SIZE];
    snprintf(name, sizeof name, "command/%s-%s", large ? "large" : "start", what);
    if (!bench_wants(options, name))
        return;
    bench_side sides[] = {{process_ms, &c, 0}, {process_ms, &empty, 0}};
    if (large)
        sides[1] = (bench_side){library_ms, large, 0};
    bench_race(sides, KEEL_COUNT(sides), large ? LARGE_ROUNDS : START_ROUNDS);
    bench_report(options, (bench_row){name, sides[0].best, sides[1].best, "ms",
                                      large ? "keel_text_read" : "an empty process"});
}

#define KEEL(expected, ...) ((command){{KEEL_PROGRAM, __VA_ARGS__}, expected})

static void race_on_file(const bench_options *options, const char *path, const source *large)
{
    race(options, "run", KEEL("42", "run", path, "f0", "42"), large);
    race(options, "test", KEEL(" 0 failed", "test", path), large);
    race(options, "print", KEEL("func @f0", "print", path), large);
    race(options, "asm", KEEL("ret", "asm", path), large);
}

static void race_simulators(const bench_options *options, const char *path)
{
    for (size_t i = 0; keel_target_at(i); i++) {
        const keel_target *target = keel_target_at(i);
        const char *name = keel_target_describe(target).name;
        char what[BENCH_NAME_SIZE / 2];
        snprintf(what, sizeof what, "run-%s", name);
        if (target != keel_target_host() && keel_any_engine(target))
            race(options, what, KEEL("42", "run", "--target", name, path, "f0", "42"), NULL);
    }
}

static void run_command_suite(const bench_options *options)
{
    source tiny = write_source(1, options->seed);
    source large = write_source(LARGE_FUNCTIONS, options->seed);
    race(options, "targets", KEEL("this machine", "targets"), NULL);
    race(options, "imm", KEEL("0x1234\t", "imm", "0x1234"), NULL);
    race(options, "probe", KEEL("image_area", "probe"), NULL);
    race_on_file(options, tiny.path, NULL);
    race_simulators(options, tiny.path);
    race_on_file(options, large.path, &large);
    remove_source(&tiny);
    remove_source(&large);
}

BENCH_SUITE(command, run_command_suite, "the commands of keel, on tiny and on large files");
