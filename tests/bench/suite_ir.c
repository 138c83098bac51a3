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

static trial_case compiling(const char *name)
{
    return (trial_case){.name = name,
                        .unit = "ns/op",
                        .recipe = stream_ir_recipe,
                        .streams = FUNCTIONS,
                        .races = 1,
                        .rounds = 150,
                        .measure = time_compiling,
                        .divisor = FUNCTIONS * stream_operations(&stream_ir_recipe)};
}

static trial_case running(const char *name)
{
    return (trial_case){.name = name,
                        .unit = "us",
                        .recipe = stream_ir_recipe,
                        .streams = 1,
                        .races = FUNCTIONS,
                        .rounds = 500,
                        .measure = time_running,
                        .divisor = 1000};
}

static void run_ir_suite(const bench_options *options)
{
    const trial_case fast[] = {compiling("ir/fast-compile"), running("ir/fast-run")};
    const trial_case opt[] = {compiling("ir/opt-compile"), running("ir/opt-run")};
    trial_compare(options, fast, KEEL_COUNT(fast), open_keel_compiler(KEEL_TIER_FAST),
                  open_asmjit_compiler());
    trial_compare(options, &opt[0], 1, open_keel_compiler(KEEL_TIER_OPT), open_asmjit_compiler());
    trial_compare(options, &opt[1], 1, open_keel_compiler(KEEL_TIER_OPT), open_gcc());
}

BENCH_SUITE(ir, run_ir_suite, "both tiers against asmjit's Compiler, and opt against GCC");
