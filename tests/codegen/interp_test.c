/* What is particular to the interpreter: its limit on finding roots, and throws that nothing
 * catches. */
#include "runner.h"
#include "text/scaling.h"

#include <keel/ir.h>
#include <stdlib.h>

static runner r;
static keel_error error;

static void open_runner(void)
{
    cr_assert_eq(runner_open(&r, &error), KEEL_OK, "%s", error.message);
}

static void close_runner(void)
{
    runner_close(&r);
}

TestSuite(interp, .init = open_runner, .fini = close_runner);

static keel_symbol import(keel_compiler *compiler, const char *name, const char *signature)
{
    return keel_import_function(compiler, name, keel_sig_parse(compiler, signature));
}

/* Symbol 0 makes `count` objects, all of which live to its end, and sums what they hold. Every
 * third goes through a variable, and there is a new block at times. */
static const keel_object *build_hoard(keel_compiler *compiler, uint32_t count)
{
    const keel_symbol hoard =
        keel_declare(compiler, "hoard", keel_sig_parse(compiler, "() -> i64"));
    const keel_symbol make = import(compiler, "host_new", "(i64, ref) -> ref");
    const keel_symbol anchor = keel_import_data(compiler, "host_anchor");
    keel_export(compiler, hoard);
    keel_value *objects = calloc(count, sizeof *objects);
    keel_var *variables = calloc(count, sizeof *variables);
    keel_fn *fn = keel_fn_begin(compiler, hoard);
    for (uint32_t i = 0; i < count; i++) {
        const keel_value args[] = {keel_i64(fn, i), keel_const(fn, KEEL_REF, 0)};
        if (i % 100 == 0)
            keel_block_start(fn, keel_block_new(fn));
        keel_call_out(fn, keel_symbol_address(fn, anchor), make, args, &objects[i]);
        if (i % 3 == 0) {
            variables[i] = keel_var_new(fn, KEEL_REF);
            keel_set(fn, variables[i], objects[i]);
        }
    }
    keel_value sum = keel_i64(fn, 0);
    for (uint32_t i = count; i-- > 0;) {
        const keel_value object = i % 3 == 0 ? keel_get(fn, variables[i]) : objects[i];
        sum = keel_add(fn, sum, keel_load(fn, KEEL_I64, object, 0));
    }
    keel_ret(fn, &sum, 1);
    keel_fn_end(fn);
    free(objects);
    free(variables);
    const keel_object *object = keel_compiler_finish(compiler);
    cr_assert_not_null(object, "%s", keel_compiler_error(compiler)->message);
    return object;
}

static keel_compiler *new_compiler(void)
{
    keel_compiler *compiler =
        keel_compiler_new(&(keel_compiler_options){.tier = KEEL_TIER_INTERP}, &error);
    cr_assert_not_null(compiler);
    return compiler;
}

Test(interp, refs_past_the_limit_of_the_search_still_move)
{
    enum {
        COUNT = 1050
    };
    keel_compiler *compiler = new_compiler();
    cr_assert_eq(runner_load(&r, build_hoard(compiler, COUNT), &error), KEEL_OK);
    cr_assert_eq(runner_call(&r, (keel_symbol){0}, NULL, &error), KEEL_OK, "%s", error.message);
    cr_expect_eq(r.cause, KEEL_TRAP_NONE);
    cr_expect_eq(r.results[0], COUNT * (COUNT - 1) / 2);
    keel_compiler_free(compiler);
}

static void compile_hoard(uint32_t count)
{
    keel_compiler *compiler = new_compiler();
    build_hoard(compiler, count);
    keel_compiler_free(compiler);
}

Test(interp, many_refs_over_many_calls_take_near_linear_time)
{
    assert_near_linear(compile_hoard, 32000);
}

Test(interp, a_throw_that_no_frame_catches_is_an_error)
{
    static const char source[] = "import @host_memory\n"
                                 "export func @f keel () {\n"
                                 "    call @g()\n"
                                 "    ret\n"
                                 "}\n"
                                 "func @g keel () {\n"
                                 "    throw @host_memory, 1\n"
                                 "}\n";
    const keel_text_options options = {.compiler.tier = KEEL_TIER_INTERP};
    keel_text *text = keel_text_read(source, sizeof source - 1, &options, &error);
    cr_assert(text && runner_load(&r, text->object, &error) == KEEL_OK, "%s", error.message);
    cr_expect_eq(runner_call(&r, (keel_symbol){1}, NULL, &error), KEEL_INVALID);
    cr_expect_str_eq(error.message,
                     "g: throw: no call of this invocation is linked to the catcher");
    keel_text_free(text);
}
