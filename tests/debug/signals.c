/* Backtraces from a timer's signal, as a sampling profiler takes them. */
#include "fixture.h"

#include <keel/asm.h>
#include <keel/targets.h>

#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>

enum {
    SAMPLES = 300,
    MOST_TICKS = 100 * SAMPLES,
};

static keel_heap *heap;
static void *goal;
static volatile sig_atomic_t ticks, sampled, lost, passes_signals;

/* One at a time, so that the code gets on however slow a backtrace is. */
static void tick_after(int microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

static void sample(int number)
{
    (void)number;
    void *trace[32];
    const int size = backtrace(trace, KEEL_COUNT(trace));
    bool is_generated = false;
    bool is_whole = false;
    for (int i = 0; i < size; i++) {
        keel_function_info info;
        is_generated |= keel_heap_lookup(heap, (uintptr_t)trace[i], &info);
        is_whole |= trace[i] == goal;
    }
    ticks++;
    passes_signals |= is_whole;
    sampled += is_generated;
    lost += is_generated && !is_whole;
    tick_after(300);
}

/* Not C, whose own tables need not hold at every instruction. */
static keel_c_function *empty_function(void)
{
    require_port();
    keel_asm *a = keel_asm_new(keel_target_host(), 0, NULL, NULL);
    const keel_symbol empty = keel_asm_declare_as(a, "empty", "()");
    keel_asm_begin(a, empty);
    keel_asm_ret(a);
    const keel_code *code = keel_heap_place(heap, keel_asm_finish(a), NULL, 0, NULL);
    keel_asm_free(a);
    cr_assert_not_null(code);
    return keel_code_pointer(code, empty);
}

static __attribute__((noinline)) void run(keel_addr outer)
{
    void *trace[2];
    cr_assert_eq(backtrace(trace, 2), 2);
    goal = trace[1];
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = sample}, NULL);
    raise(SIGALRM);
    while (passes_signals && sampled < SAMPLES && ticks < MOST_TICKS)
        ((outer_function *)(uintptr_t)outer)(zeros, 0);
    signal(SIGALRM, SIG_IGN);
    if (!passes_signals)
        cr_skip_test("a backtrace does not pass a signal's frame here, even among C's");
}

Test(signals, a_backtrace_from_wherever_the_code_is_interrupted_is_whole)
{
#ifdef __SANITIZE_THREAD__
    cr_skip_test("TSan holds a signal back until C calls its library");
#endif
#ifdef __arm__
    large_bytes = 1000; /* a backtrace ends in the loop that makes a larger frame */
#endif
    heap = heap_with((keel_debug_options){.tools = KEEL_DEBUG_UNWINDER});
    const chain placed = chain_in(heap, KEEL_TIER_FAST, empty_function(), NULL);
    run(placed.outer);
    cr_expect(sampled >= SAMPLES, "%d of %d ticks", (int)sampled, (int)ticks);
    cr_expect_eq(lost, 0, "%d of %d", (int)lost, (int)sampled);
    keel_heap_free(heap);
}
