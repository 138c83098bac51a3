/* What a collected language pays: for a patch, for each frame of a walk, and for a poll. */
#include "bench.h"
#include "host.h"

#include <keel/ir_roots.h>
#include <keel/ir_sites.h>
#include <keel/roots.h>
#include <keel/stack.h>
#include <keel/targets.h>
#include <keel/thread.h>
#include <keel/vm.h>

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 9,
    PATCHES = 20000,
    TURNS = 5000000,
    STACK_BYTES_PER_FRAME = 256,
};

/* Adds `function`, which it exports, to the heap, and frees the compiler. */
static keel_addr place(host_code *host, keel_compiler *compiler, keel_symbol function,
                       keel_c_function *callback)
{
    keel_error error;
    keel_export(compiler, function);
    const keel_object *object = keel_compiler_finish(compiler);
    if (!object)
        bench_fail("%s", keel_compiler_error(compiler)->message);
    const keel_binding binding = {"callback", "()", callback, 0};
    host->code = keel_heap_place(host->heap, object, &binding, 1, &error);
    if (!host->code)
        bench_fail("%s", error.message);
    keel_compiler_free(compiler);
    return keel_code_address(host->code, function);
}

static keel_symbol declare(keel_compiler *compiler)
{
    return keel_declare(compiler, "f", keel_sig_parse(compiler, "(ptr) -> ptr"));
}

static keel_symbol import_callback(keel_compiler *compiler)
{
    return keel_import_function(compiler, "callback", keel_sig_parse(compiler, "()"));
}

static void report(const bench_options *options, const char *name, bench_side sides[2],
                   const char *peer)
{
    bench_race(sides, 2, ROUNDS);
    bench_report(options, (bench_row){name, sides[0].best, sides[1].best, "ns", peer});
}

/* ---- A patch, against opening and closing a page around a store ---- */

typedef struct patch_job {
    keel_code *code;
    keel_site site;
    uintptr_t (*function)(uintptr_t);
    bool runs; /* the site, after each patch */
} patch_job;

static double ns_to_patch(const void *context)
{
    const patch_job *job = context;
    const uint64_t start = bench_now();
    for (uintptr_t i = 1; i <= PATCHES; i++) {
        if (keel_code_patch(job->code, job->site, i, NULL) != KEEL_OK ||
            ((job->runs || i == PATCHES) && job->function(0) != i))
            bench_fail("a patch was lost");
    }
    return bench_ns_since(start) / PATCHES;
}

static double ns_to_reprotect(const void *context)
{
    volatile uintptr_t *page = (uintptr_t *)(uintptr_t)context;
    const size_t size = keel_vm_page_size();
    const uint64_t start = bench_now();
    for (uintptr_t i = 1; i <= PATCHES; i++) {
        keel_vm_protect((void *)(uintptr_t)context, size, KEEL_ACCESS_WRITE, NULL);
        *page = i;
        keel_vm_protect((void *)(uintptr_t)context, size, KEEL_ACCESS_READ, NULL);
    }
    return bench_ns_since(start) / PATCHES;
}

static void race_patches(const bench_options *options, const char *name, bool runs)
{
    if (!bench_wants(options, name))
        return;
    host_code host = host_code_open();
    keel_compiler *compiler = host_compiler_new(KEEL_TIER_FAST, NULL);
    const keel_symbol f = declare(compiler);
    patch_job job = {.runs = runs};
    keel_fn *fn = keel_fn_begin(compiler, f);
    const keel_value word = keel_patchable(fn, KEEL_SITE_WORD, KEEL_PATCH_LIVE, 0, &job.site);
    keel_ret(fn, &word, 1);
    keel_fn_end(fn);
    job.function = (uintptr_t(*)(uintptr_t))(uintptr_t)place(&host, compiler, f, abort);
    job.code = host.code;
    void *page = keel_vm_map(keel_vm_page_size(), KEEL_ACCESS_READ, NULL);
    if (!page)
        bench_fail("out of memory");
    report(options, name, (bench_side[]){{ns_to_patch, &job, 0}, {ns_to_reprotect, page, 0}},
           "mprotect");
    keel_vm_unmap(page, keel_vm_page_size());
    host_code_close(&host);
}

/* ---- A walk that updates two refs in each frame, against the C library's backtrace ---- */

static struct {
    host_code host;
    keel_addr function;
    keel_anchor anchor;
    keel_stack *stack;
    uint32_t frames;
    uint32_t repeats;
    void **pcs;
    double ns;
} walk;

static keel_addr count_ref(keel_addr ref, void *count)
{
    ++*(uint64_t *)count;
    return ref + 8;
}

static void time_visits(void)
{
    uint64_t count = 0;
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < walk.repeats; i++)
        keel_visit_stack(&walk.anchor, count_ref, &count, NULL);
    walk.ns = bench_ns_since(start);
    if (count != (uint64_t)2 * walk.frames * walk.repeats)
        bench_fail("a walk missed refs");
}

/* Each function calls one of two others, as the hash of its argument says. */
static void build_level(keel_compiler *compiler, const keel_symbol *functions, uint32_t count,
                        uint32_t index, keel_symbol callback, uint64_t *random)
{
    keel_fn *fn = keel_fn_begin(compiler, functions[index]);
    const keel_value n = keel_sub(fn, keel_param(fn, 0), keel_ptr(fn, 1));
    const keel_slot refs = keel_ref_slot_new(fn, 2);
    const keel_value ref = keel_const(fn, KEEL_REF, 8);
    const keel_block last = keel_block_new(fn), other = keel_block_new(fn);
    keel_store(fn, keel_slot_address(fn, refs), 0, ref);
    keel_store(fn, keel_slot_address(fn, refs), sizeof(void *), ref);
    keel_jump_unless(fn, n, last);
    keel_value hash = keel_mul(fn, n, keel_ptr(fn, 0x9e3779b1));
    hash = keel_mul(fn, hash, keel_ushr(fn, hash, keel_ptr(fn, 15)));
    keel_branch(fn, KEEL_ANY_BITS, hash, keel_ptr(fn, count > 1 ? 1 << 20 : 0), other);
    for (int side = 0; side < 2; side++) {
        keel_value result;
        keel_call(fn, functions[side ? bench_random(random) % count : (index + 1) % count], &n,
                  &result);
        keel_ret(fn, &result, 1);
        keel_block_start(fn, side ? last : other);
    }
    keel_call_out(fn, keel_ptr(fn, (uintptr_t)&walk.anchor), callback, NULL, NULL);
    keel_ret(fn, &n, 1);
    keel_fn_end(fn);
}

static void descend_generated(void *unused)
{
    (void)unused;
    uint64_t value = walk.frames;
    keel_invocation call = {walk.function, &value, &value, .anchor = &walk.anchor};
    if (keel_invoke(walk.host.heap, &call, NULL) != KEEL_OK)
        bench_fail("the recursion failed");
}

static __attribute__((noinline)) void descend_c(void *depth)
{
    if ((uintptr_t)depth + 1 < walk.frames) {
        descend_c((void *)((uintptr_t)depth + 1));
        __asm__ volatile(""); /* so that it stays a call */
        return;
    }
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < walk.repeats; i++) {
        if (backtrace(walk.pcs, (int)walk.frames) != (int)walk.frames)
            bench_fail("a backtrace missed frames");
    }
    walk.ns = bench_ns_since(start);
}

static double ns_per_frame(const void *is_generated)
{
    keel_stack_call(walk.stack, is_generated ? descend_generated : descend_c, NULL, NULL);
    return walk.ns / walk.frames / walk.repeats;
}

static void race_walks(const bench_options *options, uint32_t frames, uint32_t function_count)
{
    char name[BENCH_NAME_SIZE];
    snprintf(name, sizeof name, "gc/walk-%u-frames-of-%u", frames, function_count);
    if (!bench_wants(options, name))
        return;
    keel_compiler *compiler = host_compiler_new(KEEL_TIER_FAST, NULL);
    keel_symbol *functions = bench_allocate(function_count, sizeof *functions);
    const keel_symbol callback = import_callback(compiler);
    uint64_t random = options->seed;
    for (uint32_t i = 0; i < function_count; i++)
        functions[i] = declare(compiler);
    for (uint32_t i = 0; i < function_count; i++)
        build_level(compiler, functions, function_count, i, callback, &random);

    walk.host = host_code_open();
    walk.function = place(&walk.host, compiler, functions[0], time_visits);
    walk.frames = frames;
    walk.repeats = 1 + 50000 / frames;
    walk.pcs = bench_allocate(frames, sizeof *walk.pcs);
    walk.stack = keel_stack_new(KEEL_DEFAULT_STACK_SIZE + (size_t)frames * STACK_BYTES_PER_FRAME,
                                NULL, NULL);
    if (!walk.stack)
        bench_fail("out of memory");
    report(options, name, (bench_side[]){{ns_per_frame, &walk, 0}, {ns_per_frame, NULL, 0}},
           "backtrace");
    keel_stack_free(walk.stack);
    free((void *)walk.pcs);
    free(functions);
    host_code_close(&walk.host);
}

/* ---- A turn of a short loop that polls, against one of the same loop that does not ---- */

static keel_addr place_loop(host_code *host, bool polls)
{
    keel_compiler *compiler = host_compiler_new(KEEL_TIER_FAST, NULL);
    const keel_symbol f = declare(compiler);
    const keel_call_spec handler = {.symbol = import_callback(compiler)};
    keel_fn *fn = keel_fn_begin(compiler, f);
    const keel_var i = keel_var_new(fn, KEEL_PTR), sum = keel_var_new(fn, KEEL_PTR);
    const keel_block loop = keel_block_new(fn);
    keel_block_start(fn, loop);
    if (polls)
        keel_poll(fn, keel_param(fn, 0), offsetof(keel_thread, poll), &handler, NULL);
    keel_set(fn, sum, keel_xor(fn, keel_get(fn, sum), keel_get(fn, i)));
    keel_set(fn, i, keel_add(fn, keel_get(fn, i), keel_ptr(fn, 1)));
    keel_branch(fn, KEEL_ULE, keel_get(fn, i), keel_ptr(fn, TURNS), loop);
    const keel_value result = keel_get(fn, sum);
    keel_ret(fn, &result, 1);
    keel_fn_end(fn);
    return place(host, compiler, f, abort);
}

static double ns_per_turn(const void *context)
{
    _Static_assert(TURNS % 4 == 0, "so the numbers up to it xor to itself");
    const keel_addr *loop = context;
    keel_thread thread;
    if (keel_thread_start(&thread, NULL, 0, NULL) != KEEL_OK)
        bench_fail("the stack cannot be found");
    const uint64_t start = bench_now();
    if (((uintptr_t(*)(keel_thread *))(uintptr_t)*loop)(&thread) != TURNS)
        bench_fail("a loop went wrong");
    return bench_ns_since(start) / TURNS;
}

static void race_polls(const bench_options *options)
{
    if (!bench_wants(options, "gc/poll"))
        return;
    host_code host = host_code_open();
    const keel_addr with = place_loop(&host, true), without = place_loop(&host, false);
    report(options, "gc/poll", (bench_side[]){{ns_per_turn, &with, 0}, {ns_per_turn, &without, 0}},
           "no poll");
    host_code_close(&host);
}

static void run_gc_suite(const bench_options *options)
{
    race_patches(options, "gc/patch", false);
    race_patches(options, "gc/patch-and-run", true);
    race_walks(options, 10, 10);
    race_walks(options, 1000000, 1);
    race_walks(options, 1000000, 20);
    race_walks(options, 1000000, 1000);
    race_polls(options);
}

BENCH_SUITE(gc, run_gc_suite,
            "a patch against mprotect, a walk against backtrace, a poll against none");
