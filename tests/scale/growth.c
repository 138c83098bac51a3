/* Hostile shapes at two sizes, and the assembler's limits, under caps on memory and time. */
#include <keel/asm_vm.h>
#include <keel/ir.h>
#include <keel/targets.h>

#include <criterion/criterion.h>
#include <sys/resource.h>
#include <time.h>

enum {
    SMALL = 2000,
    FACTOR = 16, /* so a square would take 256 times as long */
    TOLERATED = 5 * FACTOR,
    TRIES = 3,
    MEMORY_CAP = 192 << 20,
    SECONDS_CAP = 60,
};

/* A sanitizer reserves terabytes of addresses. */
static void set_caps(void)
{
    cr_assert_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){SECONDS_CAP, SECONDS_CAP}), 0);
    if (!IS_SANITIZED)
        cr_assert_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){MEMORY_CAP, MEMORY_CAP}), 0);
}

TestSuite(growth, .init = set_caps, .timeout = 120);

static const keel_target *target;
static keel_tier tier;

/* Under a cap on time, the clock of the whole process moves only by ticks. */
static long microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (long)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void check_linear(void (*make)(uint32_t size), const char *what)
{
    long best[2] = {0};
    for (uint32_t i = 0; i < 2 * TRIES && (i < 2 || best[1] >= TOLERATED * best[0]); i++) {
        const long start = microseconds();
        make(i % 2 ? FACTOR * SMALL : SMALL);
        const long taken = microseconds() - start + 1;
        best[i % 2] = i < 2 || taken < best[i % 2] ? taken : best[i % 2];
    }
    cr_expect_lt(best[1], TOLERATED * best[0], "%s for %s: %ld us, and then %ld", what,
                 target->machine->name, best[0], best[1]);
}

/* The port whose branches reach least, so that veneers are part of the work. */
static const keel_target *shortest_reach(void)
{
    const keel_target *best = keel_target_at(0);
    for (size_t i = 1; keel_target_at(i); i++)
        if (keel_target_at(i)->branch_reach - 1 < best->branch_reach - 1)
            best = keel_target_at(i);
    return best;
}

/* ---- The tiers ---- */

static void compile(uint32_t size, void (*step)(keel_fn *fn, keel_var x, uint32_t i))
{
    keel_compiler *compiler =
        keel_compiler_new(&(keel_compiler_options){.target = target, .tier = tier}, NULL);
    keel_fn *fn = keel_fn_begin(
        compiler, keel_declare(compiler, "f", keel_sig_parse(compiler, "(i32, i32) -> i32")));
    const keel_var x = keel_var_new(fn, KEEL_I32);
    for (uint32_t i = 0; i < size; i++)
        step(fn, x, i);
    keel_ret(fn, (const keel_value[]){keel_get(fn, x)}, 1);
    keel_fn_end(fn);
    cr_assert(keel_compiler_finish(compiler), "%s", keel_compiler_error(compiler)->message);
    keel_compiler_free(compiler);
}

static void maybe_update(keel_fn *fn, keel_var x, uint32_t i)
{
    const keel_block next = keel_block_new(fn);
    keel_branch(fn, KEEL_EQ, keel_param(fn, 0), keel_const(fn, KEEL_I32, i), next);
    keel_set(fn, x, keel_add(fn, keel_get(fn, x), keel_param(fn, 1)));
    keel_block_start(fn, next);
}

static void call_crosswise(keel_fn *fn, keel_var x, uint32_t i)
{
    keel_value args[2];
    keel_value result;
    args[i % 2] = keel_param(fn, 0);
    args[1 - i % 2] = keel_get(fn, x);
    keel_call(fn, (keel_symbol){0}, args, &result);
    keel_set(fn, x, result);
}

static void chain_of_blocks(uint32_t size)
{
    compile(size, maybe_update);
}

static void chain_of_calls(uint32_t size)
{
    compile(size, call_crosswise);
}

Test(growth, the_tiers_take_linear_time_for_chains_of_blocks_and_of_calls)
{
    target = shortest_reach();
    for (uint32_t is_opt = 0; is_opt < 2; is_opt++) {
        tier = is_opt ? KEEL_TIER_OPT : KEEL_TIER_FAST;
        check_linear(chain_of_blocks, is_opt ? "opt's blocks" : "fast's blocks");
        check_linear(chain_of_calls, is_opt ? "opt's calls" : "fast's calls");
    }
}

/* ---- The assembler ---- */

static keel_asm *a;
static keel_reg x;

static void begin(const char *signature)
{
    a = keel_asm_new(target, 0, NULL, NULL);
    x = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_PTR, 0);
    keel_asm_begin(a, keel_asm_declare_as(a, "f", signature));
}

static void finish(keel_status wanted, const char *words)
{
    keel_asm_finish(a);
    const keel_error *error = keel_asm_error(a);
    cr_assert(error->status == wanted && strstr(error->message, words), "%s", error->message);
    keel_asm_free(a);
}

static void pending_branches(uint32_t size)
{
    static keel_label labels[FACTOR * SMALL];
    begin(NULL);
    for (uint32_t i = 0; i < size; i++)
        keel_asm_branch_imm(a, KEEL_EQ, KEEL_PTR, x, (int64_t)i * 0x10001,
                            labels[i] = keel_asm_label(a));
    for (uint32_t i = 0; i < size; i++)
        keel_asm_bind(a, labels[i]);
    finish(KEEL_OK, "");
}

static void sites_and_maps(uint32_t size)
{
    begin(NULL);
    const keel_address locals = keel_asm_enter(a, 0, 8 * size);
    const keel_label top = keel_asm_label(a);
    keel_asm_bind(a, top);
    for (uint32_t i = 0; i < size; i++) {
        const keel_ref_run run = {(uint32_t)locals.offset, i};
        keel_asm_stack_map(a, &(keel_stack_map){.runs = &run, .run_count = 1});
        keel_asm_call(a, (keel_symbol){0});
        keel_asm_label_site(a, top);
        keel_asm_embedded_ref(a, x, i, KEEL_PATCH_LIVE);
    }
    finish(KEEL_OK, "");
}

static void calls_ahead(uint32_t size)
{
    begin("()");
    for (uint32_t i = 1; i <= size; i++)
        keel_asm_export(a, keel_asm_declare_as(a, "g", i % 2 ? "(i32)" : "(ptr, f64)"));
    for (uint32_t i = 1; i <= size; i++) {
        keel_asm_jump_symbol(a, (keel_symbol){size + 1 - i});
        keel_asm_begin(a, (keel_symbol){i});
    }
    finish(KEEL_OK, "");
}

static void many_parameters(uint32_t size)
{
    static char signature[sizeof "ptr," * FACTOR * SMALL];
    char *end = stpcpy(signature, "(ptr");
    for (uint32_t i = 1; i < size; i++)
        end = stpcpy(end, ",ptr");
    stpcpy(end, ")");
    begin(signature);
    for (uint32_t i = KEEL_MAX_CONV_REGS; i < size; i++)
        keel_asm_load(a, KEEL_OP_LOAD, KEEL_PTR, x, keel_asm_param_address(a, i));
    finish(KEEL_OK, "");
}

Test(growth, the_assembler_takes_linear_time)
{
    target = shortest_reach();
    check_linear(pending_branches, "pending branches");
    check_linear(sites_and_maps, "sites and maps");
    check_linear(calls_ahead, "calls ahead");
    check_linear(many_parameters, "parameters");
}

Test(growth, the_assembler_refuses_what_is_past_its_limits_before_it_takes_memory)
{
    target = keel_target_at(0);
    begin(NULL);
    keel_asm_enter(a, 0, 1 << 28);
    finish(KEEL_OK, "");
    begin(NULL);
    keel_asm_enter(a, 0, (1 << 28) + 1);
    finish(KEEL_INVALID, "above 256 MiB");
    begin(NULL);
    keel_asm_jump_table(a, x, &(keel_label){1}, (1 << 24) + 1);
    finish(KEEL_INVALID, "1 to 2^24 targets");
    begin(NULL);
    keel_asm_header(a, "", (64 << 10) + 1);
    finish(KEEL_INVALID, "above 64 KiB");
}

Test(growth, code_that_outgrows_memory_is_an_error)
{
    static const uint8_t header[64 << 10];
    if (IS_SANITIZED)
        cr_skip_test("a sanitizer allows no cap on memory");
    target = keel_target_at(0);
    begin(NULL);
    while (keel_asm_error(a)->status == KEEL_OK) {
        keel_asm_header(a, header, sizeof header);
        keel_asm_ret(a);
        keel_asm_begin(a, keel_asm_declare(a, "g"));
    }
    finish(KEEL_NO_MEMORY, "out of memory");
}
