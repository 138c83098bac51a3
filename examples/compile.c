/* Builds this function with the IR builder, compiles it to machine code, and calls it:
 *
 *     int64_t sum_of_squares(const int64_t *numbers, int32_t count)
 *     {
 *         int64_t sum = 0;
 *         for (int32_t i = 0; i < count; i++)
 *             sum += numbers[i] * numbers[i];
 *         return sum;
 *     } */
#include <keel/code.h>
#include <keel/ir.h>
#include <keel/targets.h>

#include <inttypes.h>
#include <stdio.h>

typedef int64_t sum_function(const int64_t *numbers, int32_t count);

/* Nothing here is checked: the compiler keeps its first error for the end. */
static keel_symbol build_sum_of_squares(keel_compiler *compiler)
{
    keel_sig sig = keel_sig_parse(compiler, "(ptr, i32) -> i64");
    keel_symbol symbol = keel_declare(compiler, "sum_of_squares", sig);

    keel_fn *fn = keel_fn_begin(compiler, symbol);
    keel_value numbers = keel_param(fn, 0);
    keel_value count = keel_param(fn, 1);
    keel_var sum = keel_var_new(fn, KEEL_I64); /* variables start at zero */
    keel_var i = keel_var_new(fn, KEEL_I32);
    keel_block loop = keel_block_new(fn);
    keel_block done = keel_block_new(fn);

    keel_block_start(fn, loop);
    keel_branch(fn, KEEL_GE, keel_get(fn, i), count, done);
    keel_mem element = {.base = numbers, .index = keel_get(fn, i), .shift = 3};
    keel_value x = keel_load_mem(fn, KEEL_OP_LOAD, KEEL_I64, &element);
    keel_set(fn, sum, keel_add(fn, keel_get(fn, sum), keel_mul(fn, x, x)));
    keel_set(fn, i, keel_add(fn, keel_get(fn, i), keel_i32(fn, 1)));
    keel_jump(fn, loop);

    keel_block_start(fn, done);
    keel_value result = keel_get(fn, sum);
    keel_ret(fn, &result, 1);
    keel_fn_end(fn);
    return symbol;
}

static int fail(const keel_error *error)
{
    fprintf(stderr, "compile: %s\n", error->message);
    return 1;
}

int main(void)
{
    keel_error error;
    keel_compiler_options options = {.target = keel_target_host(),
                                     .features = keel_host_features()};
    keel_compiler *compiler = keel_compiler_new(&options, &error);
    if (!compiler)
        return fail(&error);

    /* Compiling makes an object, which has no address yet. */
    keel_symbol symbol = build_sum_of_squares(compiler);
    const keel_object *object = keel_compiler_finish(compiler);
    if (!object)
        return fail(keel_compiler_error(compiler));

    /* A code heap gives it one, and the compiler is free to go. */
    keel_heap *heap = keel_heap_new(keel_host_space(), NULL, &error);
    keel_code *code = heap ? keel_heap_place(heap, object, NULL, 0, &error) : NULL;
    keel_compiler_free(compiler);
    if (!code)
        return fail(&error);

    sum_function *sum_of_squares = (sum_function *)keel_code_pointer(code, symbol);
    int64_t sum = sum_of_squares((const int64_t[]){1, 2, 3, 4, 5}, 5);
    printf("the squares of 1 to 5 add up to %" PRId64 "\n", sum);
    keel_heap_free(heap);
    return sum == 55 ? 0 : 1;
}
