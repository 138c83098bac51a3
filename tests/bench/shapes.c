/* Each shape as IR, and beside it the same in plain C. */
#include "shapes.h"

#include "bench.h"

#include <stdlib.h>

enum {
    MULTIPLIER = 1000003,
    COIN = 1 << 20 /* the bit that decides a branch */
};

static keel_type number_type; /* of the function that is being built */

static keel_value number(keel_fn *fn, uint64_t value)
{
    return keel_const(fn, number_type, value);
}

/* The piece of work that every shape repeats. */
static uint64_t mix(uint64_t x, uint64_t y)
{
    return x * MULTIPLIER + y;
}

static keel_value build_mix(keel_fn *fn, keel_value x, keel_value y)
{
    return keel_add(fn, keel_mul(fn, x, number(fn, MULTIPLIER)), y);
}

static keel_var variable(keel_fn *fn, keel_value initial)
{
    const keel_var var = keel_var_new(fn, keel_type_of(initial));
    keel_set(fn, var, initial);
    return var;
}

static void mix_into(keel_fn *fn, keel_var x, keel_value y)
{
    keel_set(fn, x, build_mix(fn, keel_get(fn, x), y));
}

/* A step that is taken or not, by a bit of `coin`. It ends in a new block. */
static uint64_t maybe_mix(uint64_t coin, uint64_t x, uint64_t y)
{
    return coin & COIN ? x : mix(x, y);
}

static void maybe_mix_into(keel_fn *fn, keel_var coin, keel_var x, keel_value y)
{
    const keel_block skip = keel_block_new(fn);
    keel_branch(fn, KEEL_ANY_BITS, keel_get(fn, coin), number(fn, COIN), skip);
    mix_into(fn, x, y);
    keel_block_start(fn, skip);
}

/* ---- One block ---- */

static keel_value build_straight(keel_fn *fn, uint32_t size, keel_symbol callee)
{
    (void)callee;
    keel_value x = keel_param(fn, 0);
    for (uint32_t i = 0; i < size; i++)
        x = build_mix(fn, x, number(fn, i));
    return x;
}

static uint64_t evaluate_straight(uint32_t size, uint64_t x)
{
    for (uint32_t i = 0; i < size; i++)
        x = mix(x, i);
    return x;
}

/* ---- A chain of blocks, each of which may be skipped ---- */

static keel_value build_blocks(keel_fn *fn, uint32_t size, keel_symbol callee)
{
    (void)callee;
    const keel_var x = variable(fn, keel_param(fn, 0));
    for (uint32_t i = 0; i < size; i++) {
        mix_into(fn, x, number(fn, 1));
        maybe_mix_into(fn, x, x, number(fn, i));
    }
    return keel_get(fn, x);
}

static uint64_t evaluate_blocks(uint32_t size, uint64_t x)
{
    for (uint32_t i = 0; i < size; i++) {
        x = mix(x, 1);
        x = maybe_mix(x, x, i);
    }
    return x;
}

/* ---- Loops inside one another, each with a counter. Only the outermost goes round twice ---- */

static keel_value build_loops(keel_fn *fn, uint32_t size, keel_symbol callee)
{
    (void)callee;
    struct loop {
        keel_block head;
        keel_var trips;
    } *loops = bench_allocate(size, sizeof *loops);
    const keel_var x = variable(fn, keel_param(fn, 0));
    for (uint32_t i = 0; i < size; i++) {
        loops[i] = (struct loop){keel_block_new(fn), variable(fn, keel_i32(fn, i == 0 ? 2 : 1))};
        keel_block_start(fn, loops[i].head);
        mix_into(fn, x, number(fn, i));
    }
    for (uint32_t i = size; i-- > 0;) {
        const keel_var trips = loops[i].trips;
        keel_set(fn, trips, keel_sub(fn, keel_get(fn, trips), keel_i32(fn, 1)));
        keel_jump_if(fn, keel_get(fn, trips), loops[i].head);
    }
    free(loops);
    return keel_get(fn, x);
}

static uint64_t evaluate_loops(uint32_t size, uint64_t x)
{
    return evaluate_straight(size, evaluate_straight(size, x));
}

/* ---- As many variables as blocks: all are set first, and each may change later ---- */

static keel_value build_variables(keel_fn *fn, uint32_t size, keel_symbol callee)
{
    (void)callee;
    keel_var *vars = bench_allocate(size, sizeof *vars);
    const keel_value seed = keel_param(fn, 0);
    for (uint32_t i = 0; i < size; i++)
        vars[i] = variable(fn, build_mix(fn, seed, number(fn, i)));
    const keel_var x = variable(fn, seed);
    for (uint32_t i = 0; i < size; i++) {
        maybe_mix_into(fn, x, vars[i], seed);
        mix_into(fn, x, keel_get(fn, vars[i]));
    }
    free(vars);
    return keel_get(fn, x);
}

static uint64_t evaluate_variables(uint32_t size, uint64_t seed)
{
    uint64_t x = seed;
    for (uint32_t i = 0; i < size; i++)
        x = mix(x, maybe_mix(x, mix(seed, i), seed));
    return x;
}

/* ---- As many values as blocks: all are made first, and each block uses one ---- */

static keel_value build_values(keel_fn *fn, uint32_t size, keel_symbol callee)
{
    (void)callee;
    keel_value *values = bench_allocate(size, sizeof *values);
    const keel_value seed = keel_param(fn, 0);
    for (uint32_t i = 0; i < size; i++)
        values[i] = build_mix(fn, seed, number(fn, i));
    const keel_var x = variable(fn, seed);
    for (uint32_t i = 0; i < size; i++) {
        mix_into(fn, x, seed);
        maybe_mix_into(fn, x, x, values[i]);
    }
    free(values);
    return keel_get(fn, x);
}

static uint64_t evaluate_values(uint32_t size, uint64_t seed)
{
    uint64_t x = seed;
    for (uint32_t i = 0; i < size; i++) {
        x = mix(x, seed);
        x = maybe_mix(x, x, mix(seed, i));
    }
    return x;
}

/* ---- Calls, each with a result that lives across all the later ones ---- */

static keel_value build_calls(keel_fn *fn, uint32_t size, keel_symbol callee)
{
    keel_value *results = bench_allocate(size, sizeof *results);
    keel_value x = keel_param(fn, 0);
    for (uint32_t i = 0; i < size; i++)
        keel_call(fn, callee, (const keel_value[]){x, number(fn, i)}, &results[i]);
    for (uint32_t i = 0; i < size; i++)
        x = build_mix(fn, x, results[i]);
    free(results);
    return x;
}

static uint64_t evaluate_calls(uint32_t size, uint64_t seed)
{
    uint64_t x = seed;
    for (uint32_t i = 0; i < size; i++)
        x = mix(x, mix(seed, i));
    return x;
}

/* ---- An interpreter's loop: one switch, whose every case jumps back to it ---- */

static keel_value build_switch(keel_fn *fn, uint32_t size, keel_symbol callee)
{
    (void)callee;
    keel_block *cases = bench_allocate(size, sizeof *cases);
    for (uint32_t i = 0; i < size; i++)
        cases[i] = keel_block_new(fn);
    const keel_block dispatch = keel_block_new(fn);
    const keel_block done = keel_block_new(fn);
    const keel_var x = variable(fn, keel_param(fn, 0));
    const keel_var next = variable(fn, keel_i32(fn, 0));
    keel_block_start(fn, dispatch);
    keel_switch(fn, keel_get(fn, next), cases, size, done);
    for (uint32_t i = 0; i < size; i++) {
        keel_block_start(fn, cases[i]);
        mix_into(fn, x, number(fn, i));
        keel_set(fn, next, keel_i32(fn, (int32_t)i + 1));
        keel_jump(fn, dispatch);
    }
    keel_block_start(fn, done);
    free(cases);
    return keel_get(fn, x);
}

const shape shapes[] = {
    {"straight", build_straight, evaluate_straight},
    {"blocks", build_blocks, evaluate_blocks},
    {"loops", build_loops, evaluate_loops},
    {"variables", build_variables, evaluate_variables},
    {"values", build_values, evaluate_values},
    {"calls", build_calls, evaluate_calls},
    {"switch", build_switch, evaluate_straight},
};

const size_t shape_count = KEEL_COUNT(shapes);

static void end_with(keel_fn *fn, keel_value result)
{
    keel_ret(fn, &result, 1);
    keel_fn_end(fn);
}

keel_symbol shape_define(keel_compiler *compiler, const shape *s, uint32_t size, keel_type type)
{
    const keel_type types[] = {type, type};
    number_type = type;
    const keel_symbol callee = keel_declare(
        compiler, "mix", keel_sig_of(compiler, &(keel_signature){types, types, 2, 1, KEEL_CONV_C}));
    keel_fn *fn = keel_fn_begin(compiler, callee);
    end_with(fn, build_mix(fn, keel_param(fn, 0), keel_param(fn, 1)));

    const keel_symbol function =
        keel_declare(compiler, s->name,
                     keel_sig_of(compiler, &(keel_signature){types, types, 1, 1, KEEL_CONV_C}));
    fn = keel_fn_begin(compiler, function);
    end_with(fn, s->build(fn, size, callee));
    return function;
}
