/* What each feature of the assembler and of the tiers costs to generate, against the plainest code
 * that does the same sum. Each function adds 1 to its argument `size` times. */
#include "bench.h"
#include "host.h"

#include <keel/asm_vm.h>
#include <keel/ir.h>
#include <keel/targets.h>

#include <stdio.h>

enum {
    WORK = 20000, /* steps between two readings of the clock */
    ROUNDS = 12,
    CROWD = 200, /* values that live at once, over blocks and calls */
};

static const char unary[] = "(ptr) -> ptr";

/* ---- The assembler: `x` is C's first argument register, and `increment` keeps it ---- */

typedef struct scene {
    keel_asm *a;
    keel_symbol increment;
    keel_reg x;
    keel_reg y;
    keel_address locals;
} scene;

static void plain_call(const scene *s, uint32_t i)
{
    (void)i;
    keel_asm_call(s->a, s->increment);
    keel_asm_move(s->a, KEEL_PTR, s->x, keel_asm_reg(s->a, KEEL_ROLE_RESULT, KEEL_PTR, 0));
}

static void call_by_signature(const scene *s, uint32_t i)
{
    (void)i;
    keel_asm_call_with(s->a, s->increment, KEEL_REGS(s->x, s->x));
}

static void call_by_text(const scene *s, uint32_t i)
{
    (void)i;
    keel_asm_symbol_address(s->a, s->y, s->increment);
    keel_asm_call_reg_with(s->a, s->y, unary, KEEL_REGS(s->x, s->x));
}

static void patchable_call(const scene *s, uint32_t i)
{
    (void)i;
    keel_asm_patchable_call(s->a, s->increment, KEEL_REGS(s->x, s->x));
}

static void call_with_records(const scene *s, uint32_t i)
{
    const keel_ref_run run = {(uint32_t)s->locals.offset, 1 + i % 100};
    keel_asm_position(s->a, i);
    keel_asm_stack_map(s->a, &(keel_stack_map){.runs = &run, .run_count = 1});
    plain_call(s, i);
}

static void call_after_table(const scene *s, uint32_t i)
{
    const keel_label next = keel_asm_label(s->a);
    keel_asm_const(s->a, KEEL_I32, s->y, i % 4);
    keel_asm_jump_table(s->a, s->y, (const keel_label[]){next, next, next, next}, 4);
    keel_asm_bind(s->a, next);
    plain_call(s, i);
}

typedef struct job {
    void (*step)(const scene *s, uint32_t i);
    keel_type type; /* with no `step`: of the values that the compiler carries */
    uint32_t size;
    keel_asm *a;
    keel_compiler *compiler;
    host_code *host;
} job;

static const keel_object *assemble(const job *j)
{
    keel_asm *a = j->a;
    keel_asm_reset(a);
    const keel_symbol sum = keel_asm_declare_as(a, "sum", unary);
    scene s = {.a = a,
               .increment = keel_asm_declare_as(a, "increment", unary),
               .x = keel_asm_reg(a, KEEL_ROLE_ARGUMENT, KEEL_PTR, 0),
               .y = keel_asm_reg(a, KEEL_ROLE_ARGUMENT, KEEL_PTR, 1)};
    keel_asm_begin(a, s.increment);
    keel_asm_binary_imm(a, KEEL_OP_ADD, KEEL_PTR, s.x, s.x, 1);
    keel_asm_return(a, KEEL_REGS(s.x));
    keel_asm_begin(a, sum);
    s.locals = keel_asm_enter(a, 0, 100 * sizeof(uintptr_t));
    for (uint32_t i = 0; i < j->size; i++)
        j->step(&s, i);
    keel_asm_return(a, KEEL_REGS(s.x));
    return keel_asm_finish(a);
}

/* ---- The tiers: each block makes a value, which is used up to CROWD blocks later ---- */

static const keel_object *compile(const job *j)
{
    keel_compiler *compiler = j->compiler;
    keel_compiler_reset(compiler);
    const keel_symbol sum = keel_declare(compiler, "sum", keel_sig_parse(compiler, unary));
    const keel_symbol idle = keel_declare(compiler, "idle", keel_sig_parse(compiler, "()"));
    keel_fn *fn = keel_fn_begin(compiler, idle);
    keel_ret(fn, NULL, 0);
    keel_fn_end(fn);

    fn = keel_fn_begin(compiler, sum);
    const keel_value cell = keel_slot_address(fn, keel_slot_new(fn, 16, 8));
    const uint32_t span = j->size / 10 < CROWD ? j->size / 10 + 1 : CROWD;
    keel_value carried[CROWD];
    keel_value x = keel_param(fn, 0);
    for (uint32_t i = 0; i < j->size; i++) {
        if (i >= span)
            keel_store(fn, cell, 8, carried[i % span]);
        carried[i % span] = keel_load(fn, j->type, cell, 0);
        keel_block_start(fn, keel_block_new(fn));
        keel_call(fn, idle, NULL, NULL);
        x = keel_add(fn, x, keel_ptr(fn, 1));
    }
    keel_ret(fn, &x, 1);
    keel_fn_end(fn);
    return keel_compiler_finish(compiler);
}

/* ---- Timing ---- */

static double time_steps(const void *context)
{
    const job *j = context;
    const keel_object *object = NULL;
    const uint64_t start = bench_now();
    for (uint32_t done = 0; done < WORK; done += j->size)
        object = j->step ? assemble(j) : compile(j);
    const double ns = bench_ns_since(start);
    const keel_error *error = j->step ? keel_asm_error(j->a) : keel_compiler_error(j->compiler);
    keel_c_function *sum = host_code_place(j->host, object, error, (keel_symbol){0});
    if (((uintptr_t(*)(uintptr_t))sum)(7) != 7 + j->size)
        bench_fail("a sum of %u steps is wrong", j->size);
    host_code_release(j->host);
    return ns / WORK;
}

static void compare(const bench_options *options, const char *what, job keel, job floor)
{
    static const uint32_t sizes[] = {20, WORK};
    for (size_t i = 0; i < KEEL_COUNT(sizes); i++) {
        char name[BENCH_NAME_SIZE];
        snprintf(name, sizeof name, "parts/%s-%u", what, keel.size = floor.size = sizes[i]);
        if (!bench_wants(options, name))
            continue;
        bench_side sides[] = {{time_steps, &keel, 0}, {time_steps, &floor, 0}};
        bench_race(sides, KEEL_COUNT(sides), keel.step ? ROUNDS : ROUNDS / 4);
        bench_report(options,
                     (bench_row){name, sides[0].best, sides[1].best, "ns/step",
                                 keel.step ? "a bare call and a move" : "the same with ptrs"});
    }
}

static void run_parts_suite(const bench_options *options)
{
    static const struct {
        const char *name;
        void (*step)(const scene *s, uint32_t i);
    } features[] = {
        {"call-by-signature", call_by_signature}, {"call-by-text", call_by_text},
        {"patchable-call", patchable_call},       {"map-and-position", call_with_records},
        {"jump-table", call_after_table},
    };
    keel_error error;
    host_code host = host_code_open();
    keel_asm *a = keel_asm_new(keel_target_host(), keel_host_features(), NULL, &error);
    if (!a)
        bench_fail("%s", error.message);
    for (size_t i = 0; i < KEEL_COUNT(features); i++)
        compare(options, features[i].name, (job){.step = features[i].step, .a = a, .host = &host},
                (job){.step = plain_call, .a = a, .host = &host});
    keel_asm_free(a);

    for (uint32_t is_opt = 0; is_opt < 2; is_opt++) {
        keel_compiler *compiler = host_compiler_new(is_opt ? KEEL_TIER_OPT : KEEL_TIER_FAST, NULL);
        compare(options, is_opt ? "opt-refs" : "fast-refs",
                (job){.type = KEEL_REF, .compiler = compiler, .host = &host},
                (job){.type = KEEL_PTR, .compiler = compiler, .host = &host});
        keel_compiler_free(compiler);
    }
    host_code_close(&host);
}

BENCH_SUITE(parts, run_parts_suite,
            "generating calls, sites, maps and tables, against the plainest code");
