/* Compiling with register allocation, building included, and the speed of the code that results.
 * The functions are compiled in turn, so that the branch predictor cannot learn one by heart. */
#include "stream_ir.h"
#include "trial.h"

enum {
    FUNCTIONS = 12
};

typedef struct costs {
    double compile;
    double run;
} costs;

static uint64_t sum_of_registers(const trial *t)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < t->code.register_count; i++)
        sum += t->after.registers[i];
    return sum;
}

static costs compile_and_run(const trial_run *run)
{
    costs ns = {0};
    for (const trial *t = run->trials; t < run->trials + run->count; t++) {
        uint64_t start = bench_now();
        compiled_function *function = (compiled_function *)run->jit->compile(run->jit, &t->code);
        ns.compile += bench_ns_since(start);

        trial_prepare(run, t);
        start = bench_now();
        const uint64_t result = function(run->memory);
        ns.run += bench_ns_since(start);
        trial_check(run, t, result, sum_of_registers(t));
        run->jit->release(run->jit);
    }
    return ns;
}

static double time_compiling(const void *run)
{
    return compile_and_run(run).compile;
}

static double time_running(const void *run)
{
    return compile_and_run(run).run;
}

void bench_ir(const bench_options *options)
{
    const stream_recipe recipe = stream_ir_recipe;
    const trial_case cases[] = {
        {.name = "ir/fast-compile",
         .unit = "ns/op",
         .recipe = recipe,
         .streams = FUNCTIONS,
         .races = 1,
         .rounds = 150,
         .measure = time_compiling,
         .divisor = FUNCTIONS * stream_operations(&recipe)},
        {.name = "ir/fast-run",
         .unit = "us",
         .recipe = recipe,
         .streams = 1,
         .races = FUNCTIONS,
         .rounds = 500,
         .measure = time_running,
         .divisor = 1000},
    };
    trial_compare(options, cases, KEEL_COUNT(cases), open_keel_compiler(), open_asmjit_compiler());
}
