/* The raw switch: helpers, new threads, and ending one. */
#include "pair.h"

#include <keel/fault.h>
#include <keel/stack.h>

#include <criterion/criterion.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

TestSuite(ctx, .timeout = 60);

static void echo_plus_one(void *p, void *value)
{
    for (;;)
        value = yield(p, (char *)value + 1);
}

Test(ctx, helpers_result_reaches_the_resumed_thread)
{
    char text[8];
    pair p;
    pair_start(&p, echo_plus_one);
    for (size_t i = 0; i < sizeof text; i++)
        cr_assert_eq(resume(&p, text + i), text + i + 1);
}

static void *resume_in_thread(void *p)
{
    return resume(p, p);
}

Test(ctx, thread_can_be_resumed_by_another_os_thread)
{
    pair p;
    pair_start(&p, echo_plus_one);
    resume(&p, &p);
    pthread_t thread;
    void *result = NULL;
    cr_assert_eq(pthread_create(&thread, NULL, resume_in_thread, &p), 0);
    pthread_join(thread, &result);
    cr_assert_eq(result, (char *)&p + 1);
    cr_assert_eq(resume(&p, &p), result);
}

static bool is_blocked(int number)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

static void report_mask(void *arg, void *first)
{
    (void)first;
    pair *p = arg;
    yield(p, is_blocked(SIGUSR1) ? p : NULL);
    keel_ctx_abort(p->main, park, &p->partner, is_blocked(SIGUSR1) ? p : NULL);
}

Test(ctx, signal_mask_stays_with_the_os_thread)
{
    pair p;
    pair_start(&p, report_mask);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    cr_assert(resume(&p, NULL) && is_blocked(SIGUSR1));
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    cr_assert(!resume(&p, NULL) && !is_blocked(SIGUSR1));
}

static void *note_frame(keel_ctx *from, void *p, void *frame)
{
    *(uintptr_t *)frame = (uintptr_t)__builtin_frame_address(0);
    ((pair *)p)->main = from;
    return p;
}

Test(ctx, helper_runs_on_the_new_stack)
{
    pair p;
    pair_start(&p, echo_plus_one);
    for (int round = 0; round < 2; round++) {
        uintptr_t frame = 0;
        keel_ctx_switch(p.partner, note_frame, &p, &frame);
        cr_assert_lt(frame - (uintptr_t)p.stack, PARTNER_STACK_SIZE);
    }
}

static void *free_old_stack(keel_ctx *from, void *stack, void *value)
{
    keel_stack_free(stack);
    return from ? NULL : value;
}

static void abort_inline(void *stack, void *main)
{
    keel_ctx_abort(*(keel_ctx **)main, free_old_stack, stack, main);
}

/* Before a call that does not return, AddressSanitizer tries to clean a stack it was not told of.
 */
__attribute__((no_sanitize("address"))) static void abort_by_symbol(void *stack, void *main)
{
    (keel_ctx_abort)(*(keel_ctx **)main, free_old_stack, stack, main);
}

Test(ctx, aborts_helper_gets_no_context_and_can_free_the_old_stack)
{
    keel_ctx_entry *const entries[] = {abort_inline, abort_by_symbol};
    for (size_t i = 0; i < KEEL_COUNT(entries); i++) {
        keel_stack *stack = keel_stack_new(PARTNER_STACK_SIZE, NULL, NULL);
        cr_assert_not_null(stack);
        keel_ctx *main = NULL;
        keel_ctx *to = keel_ctx_make(keel_stack_base(stack), PARTNER_STACK_SIZE, entries[i], stack);
        cr_assert_eq(keel_ctx_switch(to, park, &main, &main), &main);
    }
}

static void fall_off(void *arg, void *first)
{
    (void)arg;
    (void)first;
}

static bool exit_on_trap(keel_fault *fault, void *user)
{
    (void)user;
    _exit(fault->kind == KEEL_FAULT_INSTRUCTION ? 42 : 1);
}

Test(ctx, entry_that_returns_executes_a_trap, .exit_code = 42)
{
    pair p;
    pair_start(&p, fall_off);
    cr_assert_eq(keel_fault_listen(exit_on_trap, NULL, NULL), KEEL_OK);
    resume(&p, NULL);
}

Test(ctx, making_a_thread_fails_or_stays_inside_its_stack)
{
    uint8_t buffer[KEEL_HOST_SMALLEST_STACK + 2048];
    cr_assert_null(keel_ctx_make(NULL, sizeof buffer, fall_off, NULL));
    cr_assert_null(keel_ctx_make(buffer, 16, fall_off, NULL));
    cr_assert_not_null(keel_ctx_make(buffer, KEEL_HOST_SMALLEST_STACK, fall_off, NULL));
    for (size_t size = 0; size < KEEL_HOST_SMALLEST_STACK + 1024; size++) {
        memset(buffer, 0xa5, sizeof buffer);
        keel_ctx_make(buffer + 501, size, fall_off, NULL);
        memset(buffer + 501, 0xa5, size);
        cr_assert(buffer[0] == 0xa5 && memcmp(buffer, buffer + 1, sizeof buffer - 1) == 0);
    }
}

static int aligned_frames;

/* The compiler places `local` on trust, and a variadic call saves vectors with aligned stores. */
static NOINLINE void check_alignment(void)
{
    _Alignas(max_align_t) char local[16];
    volatile uintptr_t address = (uintptr_t)local;
    snprintf(local, sizeof local, "%.2f", 1.25);
    aligned_frames += address % _Alignof(max_align_t) == 0 && strcmp(local, "1.25") == 0;
}

static void *park_and_check(keel_ctx *from, void *slot, void *value)
{
    check_alignment();
    return park(from, slot, value);
}

static void check_and_leave(void *arg, void *first)
{
    pair *p = arg;
    check_alignment();
    keel_ctx_switch_lean(p->main, park_and_check, &p->partner, first);
    keel_ctx_abort(p->main, park_and_check, &p->partner, first);
}

Test(ctx, entry_and_helpers_are_aligned_on_any_buffer)
{
    static uint8_t buffer[64 * 1024];
    for (size_t base = 0; base < 16; base++) {
        for (size_t cut = 16; cut < 32; cut++) {
            pair p;
            p.partner = keel_ctx_make(buffer + base, sizeof buffer - cut, check_and_leave, &p);
            keel_ctx_switch(p.partner, park_and_check, &p.main, NULL);
            keel_ctx_switch(p.partner, park_and_check, &p.main, NULL);
        }
    }
    cr_assert_eq(aligned_frames, 16 * 16 * 5);
}
