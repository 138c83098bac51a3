/* The text form against the builder's API, and a first compilation against an empty process. Every
 * side starts from a new compiler, and ends with the fast tier's object. */
#include "bench.h"
#include "host.h"
#include "process.h"
#include "stream_ir.h"

#include <keel/keep.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPERATIONS_PER_RACE = 1000000,
    MOST_ROUNDS = 2000,
    START_ROUNDS = 300,
};

typedef struct module {
    stream *functions;
    uint32_t function_count;
    char *text;
    size_t size;
} module;

static void build(keel_compiler *compiler, void *self)
{
    const module *m = self;
    for (uint32_t i = 0; i < m->function_count; i++)
        stream_define(compiler, &m->functions[i], KEEL_I64);
}

static keel_compiler_options fast_options(void)
{
    return (keel_compiler_options){.target = keel_target_host(), .features = keel_host_features()};
}

/* Returns the printed text if there is a printer. */
static const char *compile(module *m, keel_compiler_options options, keel_printer *printer)
{
    options.inspect = printer ? keel_printer_inspect : NULL;
    options.user = printer;
    keel_error error;
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    if (!compiler)
        bench_fail("%s", error.message);
    build(compiler, m);
    if (!keel_compiler_finish(compiler))
        bench_fail("%s", keel_compiler_error(compiler)->message);
    const char *text = printer ? keel_printer_text(printer, compiler, NULL, 0, &error) : "";
    if (!text)
        bench_fail("%s", error.message);
    keel_compiler_free(compiler);
    return text;
}

static double time_building(const void *context)
{
    module m = *(const module *)context;
    const uint64_t start = bench_now();
    compile(&m, fast_options(), NULL);
    return bench_ns_since(start);
}

static double time_printing(const void *context)
{
    module m = *(const module *)context;
    const uint64_t start = bench_now();
    keel_printer *printer = keel_printer_new(NULL, NULL);
    if (!printer)
        bench_fail("there is no memory for a printer");
    compile(&m, fast_options(), printer);
    keel_printer_free(printer);
    return bench_ns_since(start);
}

static double time_reading(const void *context)
{
    const module *m = context;
    const keel_text_options options = {.compiler = fast_options()};
    keel_error error;
    const uint64_t start = bench_now();
    keel_text *text = keel_text_read(m->text, m->size, &options, &error);
    if (!text)
        bench_fail("%s", error.message);
    keel_text_free(text);
    return bench_ns_since(start);
}

static double time_keeping(const void *context)
{
    module m = *(const module *)context;
    const keel_compiler_options options = fast_options();
    keel_error error;
    const uint64_t start = bench_now();
    keel_kept *kept = keel_keep_built(build, &m, &options, &error);
    if (!kept)
        bench_fail("%s", error.message);
    keel_kept_free(kept);
    return bench_ns_since(start);
}

static module generate(const stream_recipe *recipe, uint32_t function_count, uint64_t seed)
{
    module m = {.functions = bench_allocate(function_count, sizeof(stream)),
                .function_count = function_count};
    for (uint32_t i = 0; i < function_count; i++)
        m.functions[i] = stream_generate(recipe, &seed);
    keel_printer *printer = keel_printer_new(NULL, NULL);
    const char *text = compile(&m, (keel_compiler_options){.tier = KEEL_TIER_INTERP}, printer);
    m.size = strlen(text);
    m.text = memcpy(bench_allocate(m.size, 1), text, m.size);
    keel_printer_free(printer);
    return m;
}

typedef struct shape {
    const char *name;
    uint32_t functions;
    uint32_t parts;
    uint32_t part_operations;
    uint32_t registers;
} shape;

static void race_shape(const bench_options *options, const shape *s)
{
    static const char *const ways[] = {"read", "print", "keep"};
    char names[KEEL_COUNT(ways)][BENCH_NAME_SIZE];
    bool is_wanted = false;
    for (size_t i = 0; i < KEEL_COUNT(ways); i++) {
        snprintf(names[i], sizeof names[i], "text/%s-%s", ways[i], s->name);
        is_wanted |= bench_wants(options, names[i]);
    }
    if (!is_wanted)
        return;
    stream_recipe recipe = stream_ir_recipe;
    recipe.kind_count--; /* the last is the store, of which a stream can have only so many */
    recipe.part_count = s->parts;
    recipe.part_operations = s->part_operations;
    recipe.register_count = s->registers;
    module m = generate(&recipe, s->functions, options->seed);

    const uint32_t operations = s->functions * stream_operations(&recipe);
    const uint32_t rounds = OPERATIONS_PER_RACE / operations;
    bench_side sides[] = {{time_reading, &m, 0},
                          {time_printing, &m, 0},
                          {time_keeping, &m, 0},
                          {time_building, &m, 0}};
    bench_race(sides, KEEL_COUNT(sides), rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS);
    for (size_t i = 0; i < KEEL_COUNT(ways); i++)
        bench_report(options, (bench_row){names[i], sides[i].best / 1000,
                                          sides[KEEL_COUNT(ways)].best / 1000, "us", "the API"});
    for (uint32_t i = 0; i < m.function_count; i++)
        stream_free(&m.functions[i]);
    free(m.functions);
    free(m.text);
}

static double time_process(const void *argv)
{
    process_result result = process_run(argv, "/dev/null");
    const double us = result.ms * 1000;
    process_result_free(&result);
    return us;
}

static void race_start(const bench_options *options, const char *name, const char *way)
{
    if (!bench_wants(options, name))
        return;
    bench_side sides[] = {{time_process, (const char *[]){KEEL_TINY, way, NULL}, 0},
                          {time_process, (const char *[]){KEEL_EMPTY_STATIC, NULL}, 0}};
    bench_race(sides, KEEL_COUNT(sides), START_ROUNDS);
    bench_report(options,
                 (bench_row){name, sides[0].best, sides[1].best, "us", "an empty process"});
}

static void run_text_suite(const bench_options *options)
{
    static const shape shapes[] = {
        {"tiny", 1, 1, 4, 3}, {"many", 2000, 2, 25, 6}, {"huge", 1, 1000, 100, 20}};
    for (size_t i = 0; i < KEEL_COUNT(shapes); i++)
        race_shape(options, &shapes[i]);
    race_start(options, "text/start-fast", "fast");
    race_start(options, "text/start-opt", "opt");
    race_start(options, "text/start-kept", "kept");
}

BENCH_SUITE(text, run_text_suite, ".kir and kept IR against the API, and a first compilation");
