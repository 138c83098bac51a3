/* Code changes while it runs, and comes and goes without a trace. */
#include "vm.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(sites, .timeout = 120);

/* f(n) = n + addend. */
static keel_code *load_adder(uint32_t addend)
{
    if (vm.assembler) {
        const keel_reg r = temporary(0);
        begin_assembled("f");
        keel_asm_receive(vm.assembler, &r, 1);
        keel_asm_binary_imm(vm.assembler, KEEL_OP_ADD, KEEL_PTR, r, r, addend);
        keel_asm_return(vm.assembler, &r, 1);
    } else {
        keel_fn *fn = begin_built("f");
        const keel_value sum = keel_add(fn, keel_param(fn, 0), keel_ptr(fn, addend));
        keel_ret(fn, &sum, 1);
        keel_fn_end(fn);
    }
    return place(finish());
}

/* f(n) calls through a site, after `padding` stores that shift it along its cache line. */
static keel_code *load_caller(uint32_t padding, keel_site *site)
{
    if (vm.assembler) {
        keel_asm *a = vm.assembler;
        const keel_reg r = temporary(0);
        begin_assembled("f");
        const keel_address local = keel_asm_enter(a, 0, WORD);
        keel_asm_receive(a, &r, 1);
        for (uint32_t i = 0; i < padding; i++)
            keel_asm_store(a, KEEL_OP_STORE8, KEEL_I32, r, local);
        *site = keel_asm_patchable_call(a, exported, KEEL_REGS(r, r));
        keel_asm_return(a, &r, 1);
    } else {
        keel_fn *fn = begin_built("f");
        keel_value n = keel_param(fn, 0);
        const keel_mem local = {.base = keel_slot_address(fn, keel_slot_new(fn, WORD, WORD)),
                                .flags = KEEL_MEM_VOLATILE};
        for (uint32_t i = 0; i < padding; i++)
            keel_store_mem(fn, KEEL_OP_STORE, &local, n);
        *site = keel_patchable_call(fn, exported, &n, &n);
        keel_ret(fn, &n, 1);
        keel_fn_end(fn);
    }
    return place(finish());
}

static keel_addr f_of(const keel_code *code)
{
    return keel_code_find(code, "f");
}

static void aim(keel_code *caller, keel_site site, const keel_code *callee)
{
    MUST_SUCCEED(keel_code_patch(caller, site, f_of(callee), &error));
}

typedef struct runner {
    pthread_t id;
    keel_addr function;
    atomic_uint seen; /* a bit for each result */
} runner;

static atomic_bool is_over;

static void *run_site(void *arg)
{
    runner *r = arg;
    mutator self = {0};
    while (!is_over) {
        const uint64_t result = invoke(&self, r->function, 0);
        MUST(result == 1 || result == 2);
        r->seen |= (unsigned)result;
    }
    return NULL;
}

/* Fault 20. */
WAY_TEST(sites, two_threads_run_only_the_old_or_the_new_target_while_a_third_flips_it)
{
    const keel_code *targets[] = {load_adder(1), load_adder(2)};
    keel_site site;
    keel_code *caller = load_caller(0, &site);
    aim(caller, site, targets[0]);
    runner runners[2] = {{.function = f_of(caller)}, {.function = f_of(caller)}};
    for (size_t i = 0; i < 2; i++)
        cr_assert_eq(pthread_create(&runners[i].id, NULL, run_site, &runners[i]), 0);
    for (size_t flips = 1; flips < 500 || (runners[0].seen & runners[1].seen) != 3; flips++) {
        aim(caller, site, targets[flips % 2]);
        if (flips % 101 == 0)
            sched_yield();
    }
    is_over = true;
    for (size_t i = 0; i < 2; i++)
        pthread_join(runners[i].id, NULL);
}

/* Faults 20 and 21. */
WAY_TEST(sites, a_live_site_is_one_aligned_word_wherever_its_call_falls)
{
    const keel_code *targets[] = {load_adder(1), load_adder(2)};
    for (uint32_t padding = 0; padding < 64; padding++) {
        keel_site site;
        keel_site_info info;
        keel_code *caller = load_caller(padding, &site);
        MUST_SUCCEED(keel_code_site(caller, site, &info, &error));
        MUST(!info.kind && info.size == WORD &&
             (keel_code_start(caller) + info.offset) % WORD == 0);
        for (uint64_t i = 0; i < 2; i++) {
            aim(caller, site, targets[i]);
            MUST(invoke(&vm.main, f_of(caller), 10) == 11 + i);
        }
        keel_code_free(caller);
    }
}

/* Fault 22. */
WAY_TEST(sites, after_fork_neither_process_disturbs_the_others_code)
{
    keel_code *one = load_adder(1), *two = load_adder(2);
    keel_site site;
    keel_code *caller = load_caller(0, &site);
    aim(caller, site, one);
    int patched[2];
    cr_assert_eq(pipe(patched), 0);
    const pid_t child = fork();
    if (child == 0) {
        MUST(read(patched[0], &(char){0}, 1) == 1 && invoke(&vm.main, f_of(caller), 0) == 1);
        keel_code_free(two);
        aim(caller, site, load_adder(3));
        _exit(invoke(&vm.main, f_of(caller), 0) != 3);
    }
    aim(caller, site, two);
    keel_code_free(one);
    const keel_code *four = load_adder(4);
    int status = -1;
    cr_assert(write(patched[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
    cr_assert_eq(invoke(&vm.main, f_of(caller), 0), 2);
    cr_assert_eq(invoke(&vm.main, f_of(four), 0), 4);
}

/* Fault 21. */
WAY_TEST(sites, new_code_runs_at_the_very_address_of_old_code)
{
    static _Alignas(64) uint8_t plain[4096];
    keel_code_block block = {(uintptr_t)plain, plain, sizeof plain, NULL};
    keel_space *space = keel_host_space();
    if (vm.how != KEEL_TIER_INTERP)
        MUST_SUCCEED(space->map_code(space, sizeof plain, &block, &error));
    for (uint32_t addend = 1; addend < 8; addend++) {
        keel_object *object = keel_code_object(load_adder(addend), NULL, NULL, NULL, &error);
        keel_code *code = keel_heap_place_at(vm.heap, object, &block, block.address,
                                             runtime_bindings(), RUNTIME_BINDINGS, &error);
        cr_assert_eq(invoke(&vm.main, f_of(code), 0), addend);
        keel_release(NULL, object);
        keel_code_free(code);
    }
}

static size_t resident_bytes(void)
{
    size_t pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (file) {
        MUST(fscanf(file, "%*u %zu", &pages) == 1); /* NOLINT(cert-err34-c) */
        fclose(file);
    }
    return pages * keel_host_space()->page_size;
}

/* Each has a map, a ref, a position and a header. */
static keel_code *load_small(uint32_t number)
{
    keel_compiler_reset(vm.compiler);
    const keel_sig sig = keel_sig_parse(vm.compiler, "(ptr) -> ref");
    keel_fn *fn = keel_fn_begin(vm.compiler, keel_declare(vm.compiler, "small", sig));
    keel_header(fn, &number, sizeof number);
    keel_position(fn, number);
    keel_value callee = keel_param(fn, 0), ignored;
    const keel_value ref = keel_patchable(fn, KEEL_SITE_REF, KEEL_PATCH_LIVE, 0, NULL);
    keel_call_indirect(fn, sig, callee, &callee, &ignored);
    keel_ret(fn, &ref, 1);
    keel_fn_end(fn);
    return keel_heap_place(vm.heap, finish(), NULL, 0, &error);
}

TIER_TEST(sites, compiling_and_freeing_a_million_functions_leaves_memory_flat)
{
#ifdef IS_SLOW
    const bool is_slow = true;
#else
    const bool is_slow = vm.how != KEEL_TIER_FAST;
#endif
    const uint32_t count = is_slow ? 2000 : 1000000;
    keel_code *live[101] = {0};
    size_t allocated = 0, resident = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == count / 10) {
            resident = resident_bytes();
            allocated = mallinfo2().uordblks + mallinfo2().hblkhd;
        }
        keel_code **place = &live[i * i % KEEL_COUNT(live)];
        keel_code_free(*place);
        *place = load_small(i);
        MUST(*place);
    }
    cr_assert_leq(mallinfo2().uordblks + mallinfo2().hblkhd, allocated + 4096);
    if (!is_slow)
        cr_assert_leq(resident_bytes(), resident + (1 << 20));
}
