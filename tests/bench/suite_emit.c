/* Direct emission, from an empty buffer to callable code, with reading the stream included. */
#include "trial.h"

enum {
    LONG_STREAM = 10000,
    PERIOD = 40,
    TINY_STREAM = 10,
    TINY_BATCH = 1000 /* functions between two readings of the clock */
};

static const step_kind kinds[] = {STEP_MOVE,    STEP_ADD,  STEP_ADD_IMM, STEP_AND,   STEP_SHL_IMM,
                                  STEP_SHR_IMM, STEP_LOAD, STEP_STORE,   STEP_BRANCH};

static uint64_t call(keel_c_function *function, const trial_run *run)
{
    const uint64_t *r = run->trials->before.registers;
    return ((assembled_function *)function)(r[0], r[1], r[2], r[3], r[4], run->memory);
}

static double time_emitting(const void *context)
{
    const trial_run *run = context;
    const trial *t = run->trials;
    const uint64_t start = bench_now();
    keel_c_function *function = run->jit->compile(run->jit, &t->code);
    const double ns = bench_ns_since(start);
    trial_prepare(run, t);
    trial_check(run, t, call(function, run), t->after.registers[0]);
    run->jit->release(run->jit);
    return ns;
}

/* A function's whole life: emit, call and free. */
static double time_lives(const void *context)
{
    const trial_run *run = context;
    const trial *t = run->trials;
    uint64_t sum = 0;
    trial_prepare(run, t);
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < TINY_BATCH; i++) {
        sum += call(run->jit->compile(run->jit, &t->code), run);
        run->jit->release(run->jit);
    }
    const double ns = bench_ns_since(start);
    trial_check(run, t, sum, TINY_BATCH * t->after.registers[0]);
    return ns;
}

static stream_recipe recipe(uint32_t operations, uint32_t period)
{
    return (stream_recipe){
        .kinds = kinds,
        .kind_count = KEEL_COUNT(kinds),
        .register_count = ASSEMBLED_REGISTERS,
        .part_count = operations / period,
        .part_operations = period,
        .periodic = true,
    };
}

static void run_emit_suite(const bench_options *options)
{
    const trial_case cases[] = {
        {.name = "emit/periodic",
         .unit = "ns/op",
         .recipe = recipe(LONG_STREAM, PERIOD),
         .streams = 1,
         .races = 8,
         .rounds = 200,
         .measure = time_emitting,
         .divisor = LONG_STREAM},
        {.name = "emit/random",
         .unit = "ns/op",
         .recipe = recipe(LONG_STREAM, LONG_STREAM),
         .streams = 1,
         .races = 4,
         .rounds = 300,
         .measure = time_emitting,
         .divisor = LONG_STREAM},
        {.name = "emit/tiny",
         .unit = "ns",
         .recipe = recipe(TINY_STREAM, TINY_STREAM),
         .streams = 1,
         .races = 16,
         .rounds = 60,
         .measure = time_lives,
         .divisor = TINY_BATCH},
    };
    trial_compare(options, cases, KEEL_COUNT(cases), open_keel_assembler(),
                  open_asmjit_assembler());
}

BENCH_SUITE(emit, run_emit_suite, "the portable assembler against asmjit's Assembler");
