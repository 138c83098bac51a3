/* keel-wasm's tiers against V8's on real programs, and against their native builds.
 *
 * Both compile every function on one thread, validation included. V8's run time is that of
 * _start alone, while Keel's is that of its whole process, start-up and compiling included. */
#include "bench.h"
#include "process.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NODE                                                                                 \
    "node", "--no-warnings", "--no-wasm-lazy-compilation", "--wasm-num-compilation-tasks=0", \
        "--single-threaded", "--no-wasm-dynamic-tiering", "--no-wasm-tier-up"

#define NO_INPUT "/dev/null"

enum {
    ROUNDS = 3
};

/* One of Keel's tiers, and its peer among V8's. */
typedef struct contest {
    const char *tier;
    const char *prefix; /* of its rows' names */
    const char *peer_name;
    const char *peer_flag;
    const char *compiles_per_process;
} contest;

static const contest contests[] = {
    {"fast", "", "V8 Liftoff", "--liftoff", "15"}, /* --liftoff-only would compile lazily */
    {"opt", "opt-", "V8 TurboFan", "--no-liftoff", "5"},
};

typedef struct program {
    char name[BENCH_NAME_SIZE / 2];
    const char *module;
    char input[PATH_MAX];
    char native[PATH_MAX]; /* empty if there is no native build */
    process_result reference;
} program;

/* Gives `path` the file beside the module with this suffix, or else `otherwise`. */
static void find_companion(char *path, const char *module, int stem_length, const char *suffix,
                           const char *otherwise)
{
    /* A name with no slash would be looked for on PATH. */
    snprintf(path, PATH_MAX, "%s%.*s%s", strchr(module, '/') ? "" : "./", stem_length, module,
             suffix);
    if (access(path, F_OK) != 0)
        snprintf(path, PATH_MAX, "%s", otherwise);
}

static void find_program(program *p, const char *module)
{
    const char *slash = strrchr(module, '/');
    const char *base = slash ? slash + 1 : module;
    const char *dot = strrchr(base, '.');
    const char *end = dot ? dot : base + strlen(base);
    *p = (program){.module = module};
    snprintf(p->name, sizeof p->name, "%.*s", (int)(end - base), base);
    find_companion(p->input, module, (int)(end - module), ".input", NO_INPUT);
    find_companion(p->native, module, (int)(end - module), ".native", "");
}

/* One way to compile or run a program. */
typedef struct command {
    const char *who;
    const char *const *argv;
    program *program;
    const char *time_key; /* what it prints before its own time; NULL to time the whole process */
} command;

static double time_compiling(const void *context)
{
    const command *c = context;
    process_result result = process_run(c->argv, NO_INPUT);
    const double ms = process_figure(result.output, c->time_key);
    process_result_free(&result);
    return ms;
}

/* The first run of a program, which is never Keel's, says what all the others must print. */
static double time_running(const void *context)
{
    const command *c = context;
    process_result *reference = &c->program->reference;
    process_result result = process_run(c->argv, c->program->input);
    const double ms = c->time_key ? process_figure(result.errors, c->time_key) : result.ms;
    if (!reference->output) {
        *reference = result;
        return ms;
    }
    if (result.output_size != reference->output_size ||
        memcmp(result.output, reference->output, result.output_size) != 0)
        bench_fail("%s printed something else under %s", c->program->module, c->who);
    process_result_free(&result);
    return ms;
}

/* A kind of row: one for each program, then their geometric mean. */
typedef struct series {
    const contest *contest;
    const char *name;
    const char *peer_name;
    double keel_logs;
    double peer_logs;
    uint32_t count;
} series;

static const char mean_name[] = "geomean";

static void name_row(char *name, const series *s, const char *subject)
{
    snprintf(name, BENCH_NAME_SIZE, "wasm/%s%s-%s", s->contest->prefix, s->name, subject);
}

/* The mean needs every program. */
static bool needs(const bench_options *options, const series *s, const program *p)
{
    char row[BENCH_NAME_SIZE];
    char mean[BENCH_NAME_SIZE];
    name_row(row, s, p->name);
    name_row(mean, s, mean_name);
    return bench_wants(options, row) || bench_wants(options, mean);
}

static void report(const bench_options *options, const series *s, const char *subject, double keel,
                   double peer)
{
    char name[BENCH_NAME_SIZE];
    name_row(name, s, subject);
    bench_report(options, (bench_row){name, keel, peer, "ms", s->peer_name});
}

static void record(const bench_options *options, series *s, const program *p, double keel,
                   double peer)
{
    report(options, s, p->name, keel, peer);
    s->keel_logs += log(keel);
    s->peer_logs += log(peer);
    s->count++;
}

static void report_mean(const bench_options *options, const series *s)
{
    if (s->count > 0)
        report(options, s, mean_name, exp(s->keel_logs / s->count), exp(s->peer_logs / s->count));
}

static void compare_compiling(const bench_options *options, program *p, series *v8)
{
    if (!needs(options, v8, p))
        return;
    const contest *c = v8->contest;
    const char *const keel_argv[] = {KEEL_WASM, "compile",  "--tier",
                                     c->tier,   "--repeat", c->compiles_per_process,
                                     p->module, NULL};
    const char *const node_argv[] = {
        NODE, c->peer_flag, V8_SCRIPT, "compile", p->module, c->compiles_per_process, NULL};
    const command keel = {"Keel", keel_argv, p, "compile_ms="};
    const command node = {"node", node_argv, p, "compile_ms="};
    bench_side sides[] = {{time_compiling, &keel, 0}, {time_compiling, &node, 0}};
    bench_race(sides, KEEL_COUNT(sides), ROUNDS);
    record(options, v8, p, sides[0].best, sides[1].best);
}

static void compare_running(const bench_options *options, program *p, series *v8, series *gcc)
{
    const bool has_native = p->native[0] != '\0';
    if (!needs(options, v8, p) && !(has_native && needs(options, gcc, p)))
        return;
    const contest *c = v8->contest;
    const char *const native_argv[] = {p->native, NULL};
    const char *const node_argv[] = {NODE, c->peer_flag, V8_SCRIPT, "run", p->module, NULL};
    const char *const keel_argv[] = {KEEL_WASM, "run", "--tier", c->tier, p->module, NULL};
    const command native = {"its native build", native_argv, p, NULL};
    const command node = {"node", node_argv, p, "run_ms="};
    const command keel = {"Keel", keel_argv, p, NULL};
    bench_side sides[] = {
        {time_running, &native, 0}, {time_running, &node, 0}, {time_running, &keel, 0}};
    const size_t first = has_native ? 0 : 1;
    bench_race(sides + first, KEEL_COUNT(sides) - first, ROUNDS);
    process_result_free(&p->reference);
    record(options, v8, p, sides[2].best, sides[1].best);
    if (has_native)
        record(options, gcc, p, sides[2].best, sides[0].best);
}

static void compare_tier(const bench_options *options, const contest *c, const char *const *modules,
                         size_t count)
{
    series compiling = {.contest = c, .name = "compile", .peer_name = c->peer_name};
    series running = {.contest = c, .name = "run", .peer_name = c->peer_name};
    series native = {.contest = c, .name = "native", .peer_name = "gcc -O2"};
    program p;
    for (size_t i = 0; i < count; i++) {
        find_program(&p, modules[i]);
        compare_compiling(options, &p, &compiling);
    }
    report_mean(options, &compiling);
    for (size_t i = 0; i < count; i++) {
        find_program(&p, modules[i]);
        compare_running(options, &p, &running, &native);
    }
    report_mean(options, &running);
    report_mean(options, &native);
}

static void compare_all(const bench_options *options, const char *const *modules, size_t count)
{
    for (size_t i = 0; i < KEEL_COUNT(contests); i++)
        compare_tier(options, &contests[i], modules, count);
}

static void run_wasm_suite(const bench_options *options)
{
    if (options->module_count > 0) {
        compare_all(options, options->modules, options->module_count);
        return;
    }
    glob_t found;
    if (glob(PROGRAMS "/*.wasm", 0, NULL, &found) != 0)
        bench_fail("there are no programs in %s", PROGRAMS);
    compare_all(options, (const char *const *)found.gl_pathv, found.gl_pathc);
    globfree(&found);
}

BENCH_SUITE(wasm, run_wasm_suite, "keel-wasm against V8's tiers and native code, on real programs");
