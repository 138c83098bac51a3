/* The fault dispatcher: what listeners hear, and what becomes of the faults that they decline. */
#include "port.h"

#include <keel/fault.h>
#include <keel/file.h>
#include <keel/vm.h>

#include <criterion/criterion.h>

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

TestSuite(fault, .timeout = 60);

/* Where in its page a fault at byte 5 is said to be. IBM Z reports only the page. */
#ifdef __s390x__
#define REPORTED_BYTE 0
#else
#define REPORTED_BYTE 5
#endif

/* A page that faults until someone opens it. */
typedef struct gate {
    uint8_t *page;
    keel_fault fault;
    int openings;
} gate;

static void shut(gate *g)
{
    if (!g->page)
        g->page = keel_vm_map(1, KEEL_ACCESS_NONE, NULL);
    keel_vm_protect(g->page, 1, KEEL_ACCESS_NONE, NULL);
}

static void touch(const gate *g)
{
    atomic_signal_fence(memory_order_seq_cst);
    ((volatile uint8_t *)g->page)[5] = 1;
    atomic_signal_fence(memory_order_seq_cst);
}

static bool open_gate(keel_fault *fault, void *user)
{
    gate *g = user;
    if (fault->address != (uintptr_t)g->page + REPORTED_BYTE)
        return false;
    g->fault = *fault;
    g->openings++;
    errno = EDOM;
    return keel_vm_protect(g->page, 1, KEEL_ACCESS_WRITE, NULL) == KEEL_OK;
}

static atomic_int declined;

static bool decline(keel_fault *fault, void *user)
{
    (void)user;
    fault->pc = fault->address = 0;
    declined++;
    return false;
}

static void add_listener(keel_fault_listener *listener, void *user)
{
    cr_assert_eq(keel_fault_listen(listener, user, NULL), KEEL_OK);
}

static void fault_with_no_taker(void)
{
    gate g = {0};
    shut(&g);
    add_listener(decline, NULL);
    touch(&g);
}

Test(fault, listener_hears_the_place_and_the_thread_goes_on)
{
    gate g = {0};
    shut(&g);
    add_listener(decline, NULL);
    add_listener(open_gate, &g);
    errno = 0;
    touch(&g);
    cr_assert_eq(errno, 0);
    cr_assert(declined == 1 && g.openings == 1 && g.page[5] == 1);
    cr_assert_eq(g.fault.kind, KEEL_FAULT_MEMORY);
    if (HOST_HAS_PORT)
        cr_assert_lt((uintptr_t)__builtin_frame_address(0) - g.fault.sp, 64 * 1024);
}

static __attribute__((noinline)) void trap(void)
{
#ifdef __sparc__
    __asm__ volatile("unimp"); /* GCC's own trap ends qemu-user */
#else
    __builtin_trap();
#endif
}

static void leave(void)
{
#ifdef __mips__
    /* Only a function that was called can find others, from its own address in t9. */
    __asm__ volatile("li $4, 42\n li $2, %0\n syscall" : : "i"(SYS_exit_group));
#else
    _exit(42);
#endif
}

static bool redirect_trap(keel_fault *fault, void *user)
{
    (void)user;
    if (fault->kind != KEEL_FAULT_INSTRUCTION || fault->pc - (uintptr_t)trap > 64)
        return false;
    fault->pc = (uintptr_t)leave;
    return true;
}

Test(fault, listener_chooses_where_the_thread_resumes, .exit_code = 42)
{
    require_port();
    add_listener(redirect_trap, NULL);
    trap();
}

Test(fault, last_resort_hears_only_what_others_decline)
{
    gate g = {0};
    shut(&g);
    cr_assert_eq(keel_fault_listen_last(decline, NULL, NULL), KEEL_OK);
    add_listener(open_gate, &g);
    touch(&g);
    cr_assert_eq(declined, 0);

    keel_fault_unlisten(open_gate, &g);
    cr_assert_eq(keel_fault_listen_last(open_gate, &g, NULL), KEEL_OK);
    shut(&g);
    touch(&g);
    cr_assert(declined == 1 && g.openings == 2);
}

Test(fault, listener_stays_until_removed_as_often_as_it_was_added)
{
    gate g = {0};
    add_listener(decline, NULL);
    add_listener(decline, NULL);
    add_listener(open_gate, &g);
    for (int removals = 0; removals <= 2; removals++) {
        declined = 0;
        shut(&g);
        touch(&g);
        cr_assert_eq(declined, removals < 2);
        keel_fault_unlisten(decline, NULL);
    }
}

Test(fault, one_listener_too_many_is_an_error)
{
    char users[KEEL_MAX_FAULT_LISTENERS];
    for (size_t i = 0; i < sizeof users; i++)
        add_listener(decline, &users[i]);
    cr_assert_eq(keel_fault_listen(decline, NULL, NULL), KEEL_LIMIT);
    keel_fault_unlisten(decline, &users[3]);
    add_listener(decline, NULL);
}

Test(fault, declined_fault_kills_by_default, .signal = SIGSEGV)
{
    fault_with_no_taker();
}

Test(fault, declined_fault_kills_even_if_ignored, .signal = SIGSEGV)
{
    signal(SIGSEGV, SIG_IGN);
    fault_with_no_taker();
}

Test(fault, sent_signal_kills_by_default, .signal = SIGFPE)
{
    add_listener(decline, NULL);
    raise(SIGFPE);
}

Test(fault, sent_signal_reaches_no_listener_and_can_be_ignored)
{
    signal(SIGBUS, SIG_IGN);
    add_listener(decline, NULL);
    raise(SIGBUS);
    cr_assert_eq(declined, 0);
}

static sigjmp_buf recovery;
static void *handled_address;
static sigset_t handled_mask;

static void own_handler(int number, siginfo_t *info, void *context)
{
    (void)context;
    handled_address = info->si_addr;
    pthread_sigmask(SIG_BLOCK, NULL, &handled_mask);
    siglongjmp(recovery, number);
}

/* In a frame of its own, as qemu-user does not save the register window that faults. */
static __attribute__((noinline)) void shut_and_touch(gate *g)
{
    shut(g);
    touch(g);
}

Test(fault, programs_handler_gets_declined_faults_under_its_own_mask)
{
    struct sigaction action = {.sa_sigaction = own_handler, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGSEGV, &action, NULL);
    static gate g;
    add_listener(decline, NULL);
    if (sigsetjmp(recovery, 1) == 0)
        shut_and_touch(&g);
    cr_assert_eq(declined, 1);
    cr_assert_eq(handled_address, g.page + REPORTED_BYTE);
    cr_assert(sigismember(&handled_mask, SIGUSR1) && !sigismember(&handled_mask, SIGSEGV));
    /* This would wait for ever if the jump had left the dispatcher inside a listener. */
    keel_fault_unlisten(decline, NULL);
}

static volatile sig_atomic_t one_shot_calls;

static void one_shot_handler(int number)
{
    (void)number;
    if (++one_shot_calls > 1)
        _exit(1);
}

Test(fault, one_shot_handler_runs_once_and_then_the_default_does, .signal = SIGSEGV)
{
    const struct sigaction action = {.sa_handler = one_shot_handler, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
    add_listener(decline, NULL);
    raise(SIGSEGV);
    cr_assert_eq(one_shot_calls, 1);
    fault_with_no_taker();
}

static atomic_int slow_entries, slow_exits;

static bool decline_slowly(keel_fault *fault, void *user)
{
    (void)fault;
    (void)user;
    slow_entries++;
    usleep(20 * 1000);
    slow_exits++;
    return false;
}

static void *touch_in_thread(void *g)
{
    touch(g);
    return NULL;
}

Test(fault, removal_waits_for_a_running_listener)
{
    gate g = {0};
    pthread_t thread;
    shut(&g);
    add_listener(decline_slowly, NULL);
    add_listener(open_gate, &g);
    cr_assert_eq(pthread_create(&thread, NULL, touch_in_thread, &g), 0);
    while (slow_entries == 0)
        sched_yield();
    keel_fault_unlisten(decline_slowly, NULL);
    cr_assert_eq(slow_exits, 1);
    pthread_join(thread, NULL);
}

/* Starts from `before` as the thread's signal stack, and leaves there what it has once prepared. */
static void *prepare_from(void *before)
{
    stack_t original;
    sigaltstack(before, &original);
    bool prepared = keel_fault_prepare_thread(NULL) == KEEL_OK;
    sigaltstack(&original, before);
    return prepared ? before : NULL;
}

static stack_t signal_stack_after_preparing(stack_t stack)
{
    pthread_t thread;
    void *prepared = NULL;
    cr_assert_eq(pthread_create(&thread, NULL, prepare_from, &stack), 0);
    pthread_join(thread, &prepared);
    cr_assert_not_null(prepared);
    return stack;
}

Test(fault, signal_stack_is_freed_when_its_thread_ends)
{
    stack_t given = signal_stack_after_preparing((stack_t){.ss_flags = SS_DISABLE});
    cr_assert(given.ss_sp && given.ss_size >= (size_t)SIGSTKSZ);
    cr_assert_eq(keel_file_reserve(given.ss_sp, given.ss_size, NULL), KEEL_OK);
}

Test(fault, threads_own_signal_stack_is_kept)
{
    static uint8_t own[128 * 1024];
    cr_assert_eq(signal_stack_after_preparing((stack_t){.ss_sp = own, .ss_size = sizeof own}).ss_sp,
                 own);
}
