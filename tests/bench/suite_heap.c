/* What the code heap's own work costs: starting, placing and freeing, finding, moving, invoking and
 * trapping, each beside the plainest way to do the like. */
#include "bench.h"
#include "host.h"

#include <keel/debug.h>
#include <keel/ir.h>
#include <keel/move.h>
#include <keel/vm.h>

#include <ffi.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    ROUNDS = 7,
    STEPS = 100000, /* of anything that takes nanoseconds */
    SLOW_STEPS = 500,
};

typedef struct job {
    const keel_object *object; /* of `int32_t fetch(const int32_t *)`, whose load may trap */
    keel_symbol fetch;
    uint32_t count;  /* of its copies */
    uint32_t *order; /* their numbers, shuffled */
    uint32_t tools;
} job;

typedef double measure(const void *job);

static const int32_t answer = 42;

static keel_code *place(keel_heap *heap, const job *j)
{
    keel_error error;
    keel_code *code = keel_heap_place(heap, j->object, NULL, 0, &error);
    if (!code)
        bench_fail("%s", error.message);
    return code;
}

static keel_status invoke(keel_heap *heap, keel_addr function, const int32_t *at)
{
    uint64_t argument = (uintptr_t)at, result = 0;
    keel_invocation call = {.function = function, .args = &argument, .results = &result};
    const keel_status status = keel_invoke(heap, &call, NULL);
    return status == KEEL_OK && result != (uint32_t)answer ? KEEL_INVALID : status;
}

/* ---- A new heap that runs one function, against a new page that does ---- */

static double ns_to_start(const void *context)
{
    const job *j = context;
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < SLOW_STEPS; i++) {
        host_code host = host_code_open();
        if (invoke(host.heap, keel_code_address(place(host.heap, j), j->fetch), &answer) != KEEL_OK)
            bench_fail("a new heap's function failed");
        host_code_close(&host);
    }
    return bench_ns_since(start) / SLOW_STEPS;
}

static double ns_to_map_a_page(const void *context)
{
    const job *j = context;
    const size_t size = j->object->size;
    host_code host = host_code_open();
    const keel_code *code = place(host.heap, j);
    const uintptr_t offset = keel_code_address(code, j->fetch) - keel_code_start(code);
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < SLOW_STEPS; i++) {
        void *page = keel_vm_map(size, KEEL_ACCESS_WRITE, NULL);
        if (!page || mprotect(memcpy(page, j->object->bytes, size), size, PROT_READ | PROT_EXEC) ||
            ((int32_t(*)(const int32_t *))((uintptr_t)page + offset))(&answer) != answer)
            bench_fail("a new page's function failed");
        keel_vm_unmap(page, size);
    }
    const double elapsed = bench_ns_since(start);
    host_code_close(&host);
    return elapsed / SLOW_STEPS;
}

/* ---- Placing many and freeing them in any order, against malloc and memcpy ---- */

static uint32_t laps_for(const job *j)
{
    return 1 + (j->tools ? SLOW_STEPS : STEPS) / (j->count + 1);
}

static double ns_to_place_and_free(const void *context)
{
    const job *j = context;
    host_code host = host_code_open();
    if (j->tools && keel_debug_start(host.heap, &(keel_debug_options){.tools = j->tools}, NULL))
        bench_fail("debugging cannot start");
    keel_code **codes = bench_allocate(j->count, sizeof(keel_code *));
    const uint64_t start = bench_now();
    for (uint32_t lap = 0; lap < laps_for(j); lap++) {
        for (uint32_t i = 0; i < j->count; i++)
            codes[i] = place(host.heap, j);
        for (uint32_t i = 0; i < j->count; i++)
            keel_code_free(codes[j->order[i]]);
    }
    const double elapsed = bench_ns_since(start);
    free((void *)codes);
    host_code_close(&host);
    return elapsed / laps_for(j) / j->count;
}

/* The bytes and the side tables go in two blocks, as they do in the heap. */
static double ns_to_copy_and_free(const void *context)
{
    const job *j = context;
    static const uint8_t tables[256];
    void *(*blocks)[2] = bench_allocate(j->count, sizeof *blocks);
    const uint64_t start = bench_now();
    for (uint32_t lap = 0; lap < laps_for(j); lap++) {
        for (uint32_t i = 0; i < j->count; i++) {
            blocks[i][0] = memcpy(malloc(j->object->size), j->object->bytes, j->object->size);
            blocks[i][1] = memcpy(malloc(sizeof tables), tables, sizeof tables);
        }
        for (uint32_t i = 0; i < j->count; i++) {
            free(blocks[j->order[i]][0]);
            free(blocks[j->order[i]][1]);
        }
    }
    const double elapsed = bench_ns_since(start);
    free((void *)blocks);
    return elapsed / laps_for(j) / j->count;
}

/* ---- Finding the function that holds a pc, against a binary search of addresses ---- */

static int compare_addresses(const void *left, const void *right)
{
    const keel_addr a = *(const keel_addr *)left, b = *(const keel_addr *)right;
    return (a > b) - (a < b);
}

static double ns_to_find(const job *j, bool in_heap)
{
    host_code host = host_code_open();
    keel_addr *addresses = bench_allocate(j->count, sizeof *addresses);
    for (uint32_t i = 0; i < j->count; i++)
        addresses[i] = keel_code_address(place(host.heap, j), j->fetch);
    qsort(addresses, j->count, sizeof *addresses, compare_addresses);
    const uint64_t start = bench_now();
    for (uint32_t i = 0, next = 0; i < STEPS; i++, next = next + 1 < j->count ? next + 1 : 0) {
        const keel_addr *pc = &addresses[j->order[next]];
        keel_function_info info;
        if (in_heap ? !keel_heap_lookup(host.heap, *pc, &info) || info.address != *pc
                    : bsearch(pc, addresses, j->count, sizeof *pc, compare_addresses) != pc)
            bench_fail("a function was not found");
    }
    const double elapsed = bench_ns_since(start);
    free(addresses);
    host_code_close(&host);
    return elapsed / STEPS;
}

static double ns_to_look_up(const void *context)
{
    return ns_to_find(context, true);
}

static double ns_to_search(const void *context)
{
    return ns_to_find(context, false);
}

/* ---- Moving all to the other half of a block, against freeing and placing each again ---- */

static keel_code *place_at(keel_heap *heap, const job *j, const keel_move *move)
{
    keel_code *code = keel_heap_place_at(heap, j->object, move->block, move->to, NULL, 0, NULL);
    if (!code)
        bench_fail("code cannot be placed in a block");
    return code;
}

static double ns_to_relocate(const job *j, bool moves_all)
{
    keel_space *space = keel_host_space();
    const keel_footprint needs = keel_object_footprint(j->object);
    const size_t stride = keel_align_up(needs.size, needs.alignment), half = stride * j->count;
    keel_code_block block;
    if (space->map_code(space, 2 * half, &block, NULL) != KEEL_OK)
        bench_fail("out of memory");
    host_code host = host_code_open();
    keel_move *moves = bench_allocate(j->count, sizeof *moves);
    for (uint32_t i = 0; i < j->count; i++) {
        moves[i] = (keel_move){.block = &block, .to = block.address + i * stride};
        moves[i].code = place_at(host.heap, j, &moves[i]);
    }
    const uint32_t laps = 2 + STEPS / 10 / (j->count + 1);
    const uint64_t start = bench_now();
    for (uint32_t lap = 0; lap < laps; lap++) {
        for (keel_move *move = moves; move < moves + j->count; move++) {
            move->to = lap % 2 ? move->to - half : move->to + half;
            if (!moves_all) {
                keel_code_free(move->code);
                move->code = place_at(host.heap, j, move);
            }
        }
        if (moves_all && keel_heap_move(host.heap, moves, j->count, NULL, 0, NULL) != KEEL_OK)
            bench_fail("a move failed");
    }
    const double elapsed = bench_ns_since(start);
    if (invoke(host.heap, keel_code_address(moves[0].code, j->fetch), &answer) != KEEL_OK)
        bench_fail("moved code is wrong");
    free(moves);
    host_code_close(&host);
    space->unmap_code(space, &block);
    return elapsed / laps / j->count;
}

static double ns_to_move(const void *context)
{
    return ns_to_relocate(context, true);
}

static double ns_to_place_again(const void *context)
{
    return ns_to_relocate(context, false);
}

/* ---- A call, against libffi's; and a trap, against a signal and a jump ---- */

static double ns_to_enter(const job *j, const int32_t *at, uint32_t steps)
{
    host_code host = host_code_open();
    const keel_addr function = keel_code_address(place(host.heap, j), j->fetch);
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < steps; i++) {
        if (invoke(host.heap, function, at) != (at ? KEEL_OK : KEEL_TRAPPED))
            bench_fail("an invocation went wrong");
    }
    const double elapsed = bench_ns_since(start);
    host_code_close(&host);
    return elapsed / steps;
}

static double ns_to_invoke(const void *context)
{
    return ns_to_enter(context, &answer, STEPS);
}

static double ns_to_trap(const void *context)
{
    return ns_to_enter(context, NULL, SLOW_STEPS);
}

static int32_t fetch(const int32_t *at)
{
    return *at;
}

static double ns_to_call_by_ffi(const void *unused)
{
    (void)unused;
    ffi_cif cif;
    ffi_type *types[] = {&ffi_type_pointer};
    ffi_prep_cif(&cif, FFI_DEFAULT_ABI, 1, &ffi_type_sint32, types);
    const uint64_t start = bench_now();
    for (uint32_t i = 0; i < STEPS; i++) {
        const int32_t *at = &answer;
        ffi_arg result = 0;
        ffi_call(&cif, (void (*)(void))fetch, &result, (void *[]){(void *)&at});
        if ((int32_t)result != answer)
            bench_fail("libffi's call went wrong");
    }
    return bench_ns_since(start) / STEPS;
}

static sigjmp_buf after_fault;

static void leave_fault(int number)
{
    siglongjmp(after_fault, number);
}

/* With SA_NODEFER the jump need not restore the mask, so no system call is made. */
static double ns_to_catch_a_signal(const void *unused)
{
    (void)unused;
    struct sigaction previous;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave_fault, .sa_flags = SA_NODEFER},
              &previous);
    volatile int32_t *const page = keel_vm_map(1, KEEL_ACCESS_NONE, NULL);
    const uint64_t start = bench_now();
    for (volatile uint32_t i = 0; i < SLOW_STEPS; i++) {
        if (!sigsetjmp(after_fault, 0))
            bench_fail("%d was read from a reserved page", *page);
    }
    const double elapsed = bench_ns_since(start);
    keel_vm_unmap((void *)(uintptr_t)page, 1);
    sigaction(SIGSEGV, &previous, NULL);
    return elapsed / SLOW_STEPS;
}

/* ---- The cases ---- */

typedef struct contest {
    const char *name;
    measure *keel;
    measure *peer;
    const char *peer_name;
    uint32_t count;
    bool is_interpreted;
    uint32_t tools;
} contest;

/* clang-format off */
static const contest contests[] = {
    {"heap/start", ns_to_start, ns_to_map_a_page, "mmap and mprotect", .count = 1},
    {"heap/place-100", ns_to_place_and_free, ns_to_copy_and_free, "malloc", .count = 100},
    {"heap/place-200000", ns_to_place_and_free, ns_to_copy_and_free, "malloc", .count = 200000},
    {"heap/unwinder-100", ns_to_place_and_free, ns_to_copy_and_free, "malloc", .count = 100,
     .tools = KEEL_DEBUG_UNWINDER},
    {"heap/unwinder-10000", ns_to_place_and_free, ns_to_copy_and_free, "malloc", .count = 10000,
     .tools = KEEL_DEBUG_UNWINDER},
    {"heap/gdb-10000", ns_to_place_and_free, ns_to_copy_and_free, "malloc", .count = 10000,
     .tools = KEEL_DEBUG_GDB},
    {"heap/lookup-100", ns_to_look_up, ns_to_search, "bsearch", .count = 100},
    {"heap/lookup-100000", ns_to_look_up, ns_to_search, "bsearch", .count = 100000},
    {"heap/move-10", ns_to_move, ns_to_place_again, "placing again", .count = 10},
    {"heap/move-20000", ns_to_move, ns_to_place_again, "placing again", .count = 20000},
    {"heap/invoke", ns_to_invoke, ns_to_call_by_ffi, "ffi_call", .count = 1},
    {"heap/invoke-interp", ns_to_invoke, ns_to_call_by_ffi, "ffi_call", .is_interpreted = true},
    {"heap/trap", ns_to_trap, ns_to_catch_a_signal, "a signal", .count = 1},
    {"heap/trap-interp", ns_to_trap, ns_to_catch_a_signal, "a signal", .is_interpreted = true},
};
/* clang-format on */

static keel_symbol build_fetch(keel_compiler *compiler)
{
    const keel_symbol f = keel_declare(compiler, "fetch", keel_sig_parse(compiler, "(ptr) -> i32"));
    keel_fn *fn = keel_fn_begin(compiler, f);
    const keel_mem at = {.base = keel_param(fn, 0), .flags = KEEL_MEM_MAY_TRAP};
    const keel_value loaded = keel_load_mem(fn, KEEL_OP_LOAD, KEEL_I32, &at);
    keel_ret(fn, &loaded, 1);
    keel_fn_end(fn);
    keel_export(compiler, f);
    return f;
}

static uint32_t *shuffled(uint32_t count, uint64_t random)
{
    uint32_t *order = bench_allocate(count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t other = bench_random(&random) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

static void run_heap_suite(const bench_options *options)
{
    for (const contest *c = contests; c < contests + KEEL_COUNT(contests); c++) {
        if (!bench_wants(options, c->name))
            continue;
        keel_compiler *compiler =
            host_compiler_new(c->is_interpreted ? KEEL_TIER_INTERP : KEEL_TIER_FAST, NULL);
        job j = {.fetch = build_fetch(compiler), .count = c->count, .tools = c->tools};
        j.order = shuffled(c->count, options->seed);
        j.object = keel_compiler_finish(compiler);
        if (!j.object)
            bench_fail("%s", keel_compiler_error(compiler)->message);
        bench_side sides[] = {{c->keel, &j, 0}, {c->peer, &j, 0}};
        bench_race(sides, 2, ROUNDS);
        bench_report(options,
                     (bench_row){c->name, sides[0].best, sides[1].best, "ns", c->peer_name});
        free(j.order);
        keel_compiler_free(compiler);
    }
}

BENCH_SUITE(heap, run_heap_suite, "the code heap against malloc, mmap, libffi and a signal");
