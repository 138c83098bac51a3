/* Hostile shapes, running out of memory, reuse, and threads. */
#include "support.h"

#include <keel/invoke.h>
#include <keel/ir.h>

#include <pthread.h>
#include <time.h>

TestSuite(limits, .init = open_runner, .fini = close_runner, .timeout = 120);

/* Builds the body of an "(i32) -> i32", and returns its result. */
typedef keel_value shape(keel_fn *fn, uint32_t size);

typedef struct meter {
    uint64_t bytes; /* all that was ever asked for */
    uint32_t requests_left;
    bool was_left_to_fast;
} meter;

static void *resize(void *self, void *block, size_t size)
{
    meter *m = self;
    if (!size) {
        free(block);
        return NULL;
    }
    m->bytes += size;
    return m->requests_left && m->requests_left-- ? realloc(block, size) : NULL;
}

static void note_pass(const char *pass, const char *text, void *self)
{
    (void)text;
    ((meter *)self)->was_left_to_fast |= strcmp(pass, "fast") == 0;
}

static const keel_object *build(keel_compiler *compiler, shape *body, uint32_t size)
{
    keel_compiler_reset(compiler);
    const keel_symbol f = keel_declare(compiler, "f", keel_sig_parse(compiler, "(i32) -> i32"));
    keel_fn *fn = keel_fn_begin(compiler, f);
    const keel_value result = body(fn, size);
    keel_ret(fn, &result, 1);
    keel_fn_end(fn);
    return keel_compiler_finish(compiler);
}

static uint32_t run(keel_heap *heap, const keel_object *object, uint32_t argument)
{
    keel_code *code = object ? keel_heap_place(heap, object, NULL, 0, NULL) : NULL;
    if (!code)
        return UINT32_MAX;
    const uint32_t result =
        ((uint32_t(*)(uint32_t))keel_code_pointer(code, (keel_symbol){0}))(argument);
    keel_code_free(code);
    return result;
}

static void bump(keel_fn *fn, keel_var x, keel_value by)
{
    keel_set(fn, x, keel_add(fn, keel_get(fn, x), by));
}

static void maybe_bump(keel_fn *fn, keel_var x, keel_value by)
{
    const keel_block skip = keel_block_new(fn);
    keel_branch(fn, KEEL_LT, keel_get(fn, x), keel_i32(fn, 0), skip);
    bump(fn, x, by);
    keel_block_start(fn, skip);
}

/* For an argument of 1, each shape's result is its size. */

static keel_value blocks(keel_fn *fn, uint32_t size)
{
    const keel_var x = keel_var_new(fn, KEEL_I32);
    for (uint32_t i = 0; i < size; i++)
        maybe_bump(fn, x, keel_param(fn, 0));
    return keel_get(fn, x);
}

static keel_value values_then(keel_fn *fn, uint32_t size,
                              void (*use)(keel_fn *, keel_var, keel_value))
{
    keel_value *values = calloc(size, sizeof *values);
    const keel_var x = keel_var_new(fn, KEEL_I32);
    keel_value last = keel_param(fn, 0);
    for (uint32_t i = 0; i < size; i++)
        last = values[i] = keel_mul(fn, last, keel_param(fn, 0));
    for (uint32_t i = 0; i < size; i++)
        use(fn, x, values[i]);
    free(values);
    return keel_get(fn, x);
}

static keel_value live_values(keel_fn *fn, uint32_t size)
{
    return values_then(fn, size, bump);
}

static keel_value values_across_blocks(keel_fn *fn, uint32_t size)
{
    return values_then(fn, size, maybe_bump);
}

/* A step that is set again in the innermost loop gets a phi in each, and they all choose nothing.
 */
static keel_value nest(keel_fn *fn, uint32_t size, bool sets_step_again)
{
    keel_block *heads = calloc(size, sizeof *heads);
    const keel_var x = keel_var_new(fn, KEEL_I32);
    const keel_var step = keel_var_new(fn, KEEL_I32);
    const keel_var zero = keel_var_new(fn, KEEL_I32);
    keel_set(fn, step, keel_param(fn, 0));
    for (uint32_t i = 0; i < size; i++) {
        keel_block_start(fn, heads[i] = keel_block_new(fn));
        bump(fn, x, keel_get(fn, step));
    }
    if (sets_step_again)
        bump(fn, step, keel_get(fn, zero));
    for (uint32_t i = size; i--;)
        keel_branch(fn, KEEL_LT, keel_get(fn, x), keel_i32(fn, (int32_t)i), heads[i]);
    free(heads);
    return keel_get(fn, x);
}

static keel_value nested_loops(keel_fn *fn, uint32_t size)
{
    return nest(fn, size, false);
}

static keel_value nested_idle_phis(keel_fn *fn, uint32_t size)
{
    return nest(fn, size, true);
}

/* The loop uses every other value, and has no room for them all. */
static keel_value crowded_loop(keel_fn *fn, uint32_t size)
{
    keel_value *values = calloc(size, sizeof *values);
    const keel_var x = keel_var_new(fn, KEEL_I32);
    const keel_block head = keel_block_new(fn);
    keel_value last = keel_param(fn, 0);
    for (uint32_t i = 0; i < size; i++)
        last = values[i] = keel_mul(fn, last, keel_param(fn, 0));
    keel_block_start(fn, head);
    for (uint32_t i = 0; i < size; i += 2)
        maybe_bump(fn, x, values[i]);
    keel_branch(fn, KEEL_LT, keel_get(fn, x), keel_i32(fn, 0), head);
    for (uint32_t i = 1; i < size; i += 2)
        bump(fn, x, values[i]);
    free(values);
    return keel_get(fn, x);
}

static keel_value jump_table(keel_fn *fn, uint32_t size)
{
    keel_block *cases = calloc(size, sizeof *cases);
    const keel_var x = keel_var_new(fn, KEEL_I32);
    const keel_block next = keel_block_new(fn);
    const keel_block done = keel_block_new(fn);
    for (uint32_t i = 0; i < size; i++)
        cases[i] = keel_block_new(fn);
    keel_block_start(fn, next);
    keel_switch(fn, keel_get(fn, x), cases, size, done);
    for (uint32_t i = 0; i < size; i++) {
        keel_block_start(fn, cases[i]);
        bump(fn, x, keel_param(fn, 0));
        keel_jump(fn, next);
    }
    keel_block_start(fn, done);
    free(cases);
    return keel_get(fn, x);
}

static meter measure(shape *body, uint32_t size)
{
    meter m = {.requests_left = UINT32_MAX};
    const keel_allocator allocator = {resize, &m};
    keel_compiler_options options = opt_options();
    options.checks_allocation = false;
    options.allocator = &allocator;
    options.show_pass = note_pass;
    options.user = &m;
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    cr_expect_eq(run(the_runner.heap, build(compiler, body, size), 1), size, "%s",
                 keel_compiler_error(compiler)->message);
    keel_compiler_free(compiler);
    return m;
}

/* Arrays double, so four times the size may ask for up to eight times the bytes. */
static void check_growth(shape *body, uint32_t size, bool is_left_to_fast)
{
    const meter large = measure(body, size);
    cr_expect_eq(large.was_left_to_fast, is_left_to_fast);
    cr_expect_leq(large.bytes, 8 * measure(body, size / 4).bytes);
}

Test(limits, many_blocks_are_optimised)
{
    check_growth(blocks, 10000, false);
}

Test(limits, ten_thousand_live_values_are_optimised)
{
    check_growth(live_values, 10000, false);
}

Test(limits, deeply_nested_loops_are_optimised)
{
    check_growth(nested_loops, 4000, false);
}

static clock_t time_to_compile(shape *body, uint32_t size)
{
    keel_compiler_options options = opt_options();
    options.checks_allocation = false;
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    const clock_t start = clock();
    const keel_object *object = build(compiler, body, size);
    const clock_t taken = clock() - start;
    cr_expect_eq(run(the_runner.heap, object, 1), size);
    keel_compiler_free(compiler);
    return taken;
}

Test(limits, a_long_chain_of_idle_phis_costs_little_more_than_its_loops)
{
    const clock_t without = time_to_compile(nested_loops, 40000);
    cr_expect_lt(time_to_compile(nested_idle_phis, 40000), 5 * without);
}

Test(limits, a_huge_jump_table_is_optimised)
{
    check_growth(jump_table, 10000, false);
}

Test(limits, many_values_that_live_through_many_blocks_are_left_to_the_fast_tier)
{
    check_growth(values_across_blocks, 10000, true);
}

Test(limits, running_out_of_memory_anywhere_is_an_error)
{
    keel_status status = KEEL_NO_MEMORY;
    for (uint32_t requests = 0; status != KEEL_OK; requests++) {
        meter m = {.requests_left = requests};
        const keel_allocator allocator = {resize, &m};
        keel_compiler_options options = opt_options();
        options.allocator = &allocator;
        keel_error error;
        keel_compiler *compiler = keel_compiler_new(&options, &error);
        const keel_object *object = compiler ? build(compiler, values_across_blocks, 50) : NULL;
        status = compiler ? keel_compiler_error(compiler)->status : error.status;
        cr_assert(object ? run(the_runner.heap, object, 1) == 50 : status == KEEL_NO_MEMORY);
        keel_compiler_free(compiler);
    }
}

/* A compiler keeps its memory from one function to the next, and does not clear it. */
Test(limits, the_bytes_do_not_depend_on_what_was_compiled_before)
{
    const keel_compiler_options options = opt_options();
    keel_compiler *used = keel_compiler_new(&options, NULL);
    for (uint32_t size = 8; size < 40; size++) {
        keel_compiler *fresh = keel_compiler_new(&options, NULL);
        cr_assert(build(used, values_across_blocks, 100 - size));
        const keel_object *first = build(fresh, crowded_loop, size);
        const keel_object *later = build(used, crowded_loop, size);
        cr_assert_eq(run(the_runner.heap, later, 1), size);
        cr_expect(first->size == later->size && !memcmp(first->bytes, later->bytes, first->size),
                  "with %u values", size);
        keel_compiler_free(fresh);
    }
    keel_compiler_free(used);
}

static void *compile_and_run(void *failures)
{
    static shape *const shapes[] = {blocks, live_values, nested_loops, jump_table};
    const keel_compiler_options options = opt_options();
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    for (uint32_t size = 1; size < 100; size++)
        *(uint32_t *)failures +=
            run(the_runner.heap, build(compiler, shapes[size % 4], size), 1) != size;
    keel_compiler_free(compiler);
    return NULL;
}

Test(limits, threads_compile_at_once_into_one_heap)
{
    pthread_t threads[4];
    uint32_t failures[KEEL_COUNT(threads)] = {0};
    for (size_t i = 0; i < KEEL_COUNT(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, compile_and_run, &failures[i]), 0);
    for (size_t i = 0; i < KEEL_COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        cr_expect_eq(failures[i], 0);
    }
}
