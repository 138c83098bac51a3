/* Each allocation of the compiled tiers fails in turn. Building the function is not counted. */
#include "failing.h"
#include "same.h"

#include <keel/ir_sites.h>

#include <criterion/criterion.h>

enum {
    VALUES = 70, /* more than have a bit in the live sets, or a register */
    STACK_PARAMS = 12,
};

typedef struct job {
    keel_compiler_options options;
    const keel_object *wanted;
} job;

/* A loop around a switch, whose cases trap, call and go out of line while many refs live. */
static void build_cases(keel_fn *fn, keel_symbol callee)
{
    const keel_value memory = keel_param(fn, 0);
    const keel_block head = keel_block_new(fn);
    const keel_block done = keel_block_new(fn);
    keel_var refs[VALUES];
    keel_block cases[VALUES];
    for (uint32_t i = 0; i < VALUES; i++) {
        refs[i] = keel_var_new(fn, KEEL_REF);
        cases[i] = i % 8 ? keel_block_new(fn) : keel_cold_block_new(fn);
    }
    keel_block_start(fn, head);
    keel_switch(fn, keel_load(fn, KEEL_I32, memory, 0), cases, VALUES, done);
    for (uint32_t i = 0; i < VALUES; i++) {
        keel_block_start(fn, cases[i]);
        keel_position(fn, i);
        keel_trap_if(fn, keel_load(fn, KEEL_I32, memory, 4), KEEL_TRAP_USER + i);
        keel_store(fn, memory, 0, keel_get(fn, refs[(i + 1) % VALUES]));
        keel_set(fn, refs[i], keel_load(fn, KEEL_REF, memory, 8 * i));
        keel_call(fn, callee, NULL, NULL);
        keel_jump(fn, head);
    }
    keel_block_start(fn, done);
}

/* Values of one block that outlast a call, and so borrow slots. */
static void build_spills(keel_fn *fn, keel_symbol callee, keel_type type)
{
    keel_value values[VALUES];
    for (uint32_t i = 0; i < VALUES; i++)
        values[i] = keel_load(fn, type, keel_param(fn, 0), 1024 * i);
    keel_call(fn, callee, NULL, NULL);
    for (uint32_t i = 0; i < VALUES; i++)
        keel_store(fn, keel_param(fn, 0), 1024 * i,
                   type == KEEL_I64 ? keel_binary(fn, KEEL_OP_SDIV, values[i], values[0])
                                    : values[i]);
}

static void compile_function(keel_compiler *compiler, bool is_parallel)
{
    failing_pause();
    keel_type params[1 + STACK_PARAMS] = {KEEL_PTR};
    memset(params + 1, KEEL_REF, STACK_PARAMS);
    const keel_signature own = {
        .params = params, .param_count = KEEL_COUNT(params), .conv = KEEL_CONV_KEEL};
    const keel_symbol callee = keel_import_function(compiler, "g", keel_sig_parse(compiler, "()"));
    const keel_symbol f = keel_declare(compiler, "f", keel_sig_of(compiler, &own));
    keel_export(compiler, f);
    keel_fn *fn = keel_fn_begin(compiler, f);
    if (!is_parallel)
        build_cases(fn, callee);
    build_spills(fn, callee, is_parallel ? KEEL_PAR : KEEL_I64);
    build_spills(fn, callee, KEEL_REF);
    keel_store(fn, keel_param(fn, 0), 0, keel_param(fn, STACK_PARAMS));
    keel_ret(fn, NULL, 0);
    failing_resume();
    keel_fn_end(fn);
}

static const keel_object *compile(keel_compiler *compiler, const keel_target *target)
{
    compile_function(compiler, false);
    if (target->parallel)
        compile_function(compiler, true);
    return keel_compiler_finish(compiler);
}

/* After a failure and a reset, the same compiler does the job. */
static keel_status compiles(void *user, keel_error *error)
{
    const job *j = user;
    keel_compiler *compiler = keel_compiler_new(&j->options, error);
    if (!compiler)
        return error->status;
    const keel_object *object = compile(compiler, j->options.target);
    *error = *keel_compiler_error(compiler);
    FAILING_CHECK(error->status == (object ? KEEL_OK : KEEL_NO_MEMORY));
    if (!object) {
        failing_pause();
        keel_compiler_reset(compiler);
        object = compile(compiler, j->options.target);
        failing_resume();
    }
    FAILING_CHECK(object && are_same_objects(object, j->wanted));
    keel_compiler_free(compiler);
    return error->status;
}

static bool is_parallel_port(const keel_target *target)
{
    return target->parallel != NULL;
}

static void fail_on_ports(keel_compiler_options options)
{
    for (size_t nth = 0; keel_target_at(nth); nth++) {
        if (!is_chosen(nth, options.tier == KEEL_TIER_FAST ? is_parallel_port : NULL))
            continue;
        options.target = keel_target_at(nth);
        keel_compiler *compiler = keel_compiler_new(&options, NULL);
        job j = {options, compile(compiler, options.target)};
        cr_assert(j.wanted, "%s", keel_compiler_error(compiler)->message);
        cr_expect_gt(fail_each_call(compiles, &j), 50);
        keel_compiler_free(compiler);
    }
}

static void ignore_pass(const char *pass, const char *text, void *user)
{
    (void)pass, (void)text, (void)user;
}

Test(tiers, fast_survives_each_failure, .timeout = 300)
{
    fail_on_ports((keel_compiler_options){.tier = KEEL_TIER_FAST});
}

Test(tiers, opt_survives_each_failure_while_it_checks_and_shows_its_work, .timeout = 300)
{
    fail_on_ports((keel_compiler_options){
        .tier = KEEL_TIER_OPT, .checks_allocation = true, .show_pass = ignore_pass});
}
