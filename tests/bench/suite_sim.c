/* Each simulator beside the same code on the host: a turn of a loop, and calls in and out. */
#include "bench.h"

#include <keel/inspect.h>
#include <keel/invoke.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <stdio.h>

enum {
    ROUNDS = 5,
    TURNS = 100000,
    CALLS = 1000,
};

static const char source[] =
    "import @next(i32) -> i32\n"
    "func @loop(%n: i32) -> i32 {\n slot &s: 4 align 4\n store [&s], 0:i32\n"
    " var $n: i32\n $n = %n\nmore:\n %x: i32 = load [&s]\n %y = add %x, 1\n store [&s], %y\n"
    " $n = sub $n, 1\n jump_if $n, more\n ret %y\n}\n"
    "func @out(%n: i32) -> i32 {\n var $x: i32\n $x = 0\n"
    "more:\n $x = call @next($x)\n jump_if ne $x, %n, more\n ret $x\n}\n"
    "func @in(%n: i32) -> i32 {\n ret %n\n}\n";

/* Where code runs: in a simulator, or on the host if that is NULL. */
typedef struct place {
    keel_sim *sim;
    keel_heap *heap;
    keel_code *code;
} place;

/* Each function returns its argument. */
typedef struct job {
    const char *name;
    const char *function;
    uint64_t argument;
    uint32_t calls;
    const place *where;
} job;

static int32_t next(int32_t n)
{
    return n + 1;
}

static place open_place(const keel_target *target, const keel_engine *engine)
{
    const keel_binding binding = {"next", "(i32) -> i32", (void (*)(void))next, 0};
    const keel_text_options options = {
        .file_name = "sim", .compiler.target = target, .export_all = true};
    keel_error error;
    place p = {0};
    if (engine &&
        !(p.sim = keel_sim_new(&(keel_sim_options){.target = target, .engine = engine}, &error)))
        bench_fail("%s", error.message);
    p.heap = keel_heap_new(p.sim ? keel_sim_space(p.sim) : keel_host_space(), NULL, &error);
    keel_text *text = p.heap ? keel_text_read(source, sizeof source - 1, &options, &error) : NULL;
    p.code = text ? keel_heap_place(p.heap, text->object, &binding, 1, &error) : NULL;
    if (!p.code)
        bench_fail("%s", error.message);
    keel_text_free(text);
    return p;
}

static void close_place(const place *p)
{
    keel_heap_free(p->heap);
    keel_sim_free(p->sim);
}

static double nanoseconds_each(const void *context)
{
    const job *j = context;
    uint64_t result = 0;
    keel_invocation call = {.function = keel_code_find(j->where->code, j->function),
                            .args = &j->argument,
                            .results = &result};
    keel_error error;
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < j->calls; i++)
        if (keel_invoke(j->where->heap, &call, &error) != KEEL_OK)
            bench_fail("%s", error.message);
    const double ns = bench_ns_since(start);
    if (result != j->argument)
        bench_fail("%s gave a wrong result", j->function);
    return ns / j->calls / (double)j->argument;
}

static void compare_with_host(const bench_options *options, const keel_target *target,
                              const place *host)
{
    static const job jobs[] = {{"loop", "loop", TURNS, 1, NULL},
                               {"call-out", "out", CALLS, 1, NULL},
                               {"call-in", "in", 1, CALLS, NULL}};
    for (size_t i = 0; i < KEEL_COUNT(jobs); i++) {
        char name[BENCH_NAME_SIZE];
        snprintf(name, sizeof name, "sim/%s-%s", keel_target_describe(target).name, jobs[i].name);
        if (!bench_wants(options, name))
            continue;
        const place guest = open_place(target, keel_any_engine(target));
        job simulated = jobs[i];
        job native = jobs[i];
        simulated.where = &guest;
        native.where = host;
        bench_side sides[] = {{nanoseconds_each, &simulated, 0}, {nanoseconds_each, &native, 0}};
        bench_race(sides, KEEL_COUNT(sides), ROUNDS);
        bench_report(options, (bench_row){name, sides[0].best, sides[1].best, "ns", "the host"});
        close_place(&guest);
    }
}

static void run_sim_suite(const bench_options *options)
{
    const place host = open_place(keel_target_host(), NULL);
    for (size_t i = 0; keel_target_at(i); i++)
        if (keel_any_engine(keel_target_at(i)))
            compare_with_host(options, keel_target_at(i), &host);
    close_place(&host);
}

BENCH_SUITE(sim, run_sim_suite, "code in each simulator against the same on the host");
