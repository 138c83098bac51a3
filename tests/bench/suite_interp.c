/* The interpreter against Lua's, on the same work. Each side is a whole process, which reads its
 * program from tests/bench/interp and prints one number. */
#include "bench.h"
#include "process.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    ROUNDS = 9
};

typedef struct command {
    const char *const *argv;
    const char *answer;
} command;

static double time_command(const void *context)
{
    const command *c = context;
    process_result result = process_run(c->argv, "/dev/null");
    if (strcmp(result.output, c->answer) != 0)
        bench_fail("%s printed %s", c->argv[0], result.output);
    const double ms = result.ms;
    process_result_free(&result);
    return ms;
}

static void race(const bench_options *options, const char *program, const char *answer)
{
    char name[BENCH_NAME_SIZE];
    char kir[PATH_MAX];
    char lua[PATH_MAX];
    snprintf(name, sizeof name, "interp/%s", program);
    snprintf(kir, sizeof kir, "%s/%s.kir", INTERP_BENCHMARKS, program);
    snprintf(lua, sizeof lua, "%s/%s.lua", INTERP_BENCHMARKS, program);
    if (!bench_wants(options, name))
        return;
    const command keel = {(const char *[]){KEEL_PROGRAM, "run", "--tier", "interp", kir, NULL},
                          answer};
    const command peer = {(const char *[]){"lua5.4", lua, NULL}, answer};
    bench_side sides[] = {{time_command, &keel, 0}, {time_command, &peer, 0}};
    bench_race(sides, KEEL_COUNT(sides), ROUNDS);
    bench_report(options, (bench_row){name, sides[0].best, sides[1].best, "ms", "Lua 5.4"});
}

static void run_interp_suite(const bench_options *options)
{
    race(options, "calls", "16\n");
    race(options, "collatz", "3932593\n");
    race(options, "orbits", "1848886\n");
    race(options, "sort", "1078342973\n");
}

BENCH_SUITE(interp, run_interp_suite, "the interpreter against Lua's");
