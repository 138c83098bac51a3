/* Polls interrupt running code, for a signal, for another thread, or for a full stack. */
#include "vm.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(threads, .timeout = 120);

enum {
    QUIT = 1 << 0,
    TICK = 1 << 1,
    THREADS = 4,
};

typedef struct worker {
    mutator mutator;
    pthread_t id;
    keel_addr function;
    uint64_t arg;
    uint64_t result;
    keel_invocation call;
} worker;

static sem_t started;

static void quit_if_asked(mutator *self, uint32_t requests)
{
    if (requests & QUIT)
        keel_raise(self->anchor, KEEL_TRAP_USER + 1);
}

static void *work(void *arg)
{
    worker *w = arg;
    start_mutator(&w->mutator);
    sem_post(&started);
    w->call.results = &w->result;
    try_invoke(&w->mutator, w->function, w->arg, &w->call);
    keel_thread_end(&w->mutator.thread);
    return NULL;
}

static void wait_for(mutator *self, sem_t *semaphore)
{
    keel_thread_block(&self->thread);
    while (sem_wait(semaphore) != 0)
        continue;
    keel_thread_unblock(&self->thread);
}

static void start_worker(worker *w, keel_addr function, uint64_t arg, void (*at_bottom)(mutator *))
{
    *w = (worker){.mutator = {.at_poll = quit_if_asked, .at_bottom = at_bottom},
                  .function = function,
                  .arg = arg};
    sem_init(&started, 0, 0);
    keel_thread_block(&vm.main.thread);
    MUST(pthread_create(&w->id, NULL, work, w) == 0);
    keel_thread_unblock(&vm.main.thread);
    wait_for(&vm.main, &started);
}

static void join_worker(worker *w)
{
    keel_thread_block(&vm.main.thread);
    pthread_join(w->id, NULL);
    keel_thread_unblock(&vm.main.thread);
}

static void tick(int number)
{
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is safe, as this shows. */
    keel_thread_request(&vm.main.thread, TICK);
}

static void collect_at_each_tick(mutator *self, uint32_t requests)
{
    if (requests & TICK)
        collect(self);
    if (vm.collections > 5)
        keel_raise(self->anchor, KEEL_TRAP_USER + 1);
}

WAY_TEST(threads, a_signal_preempts_a_loop_with_no_call)
{
#ifdef __SANITIZE_THREAD__
    cr_skip_test("ThreadSanitizer holds a signal back until the thread calls C's library");
#endif
    const keel_addr spin = load_spin();
    vm.main.at_poll = collect_at_each_tick;
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    keel_invocation call = {0};
    const keel_status status = try_invoke(&vm.main, spin, 7, &call);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    cr_assert(status == KEEL_TRAPPED && call.cause == KEEL_TRAP_USER + 1, "%s", error.message);
}

static void quit(worker *w)
{
    keel_thread_request(&w->mutator.thread, QUIT);
    join_worker(w);
    cr_assert_eq(w->call.cause, KEEL_TRAP_USER + 1);
}

/* Reads the count while the world is stopped, as other threads collect too. */
static size_t count_survivors(void)
{
    collect(&vm.main);
    keel_world_stop(vm.world, &vm.main.thread);
    const size_t count = vm.survivors;
    keel_world_resume(vm.world);
    return count;
}

WAY_TEST(threads, four_that_loop_with_no_call_are_stopped_for_moving_collections)
{
    const keel_addr spin = load_spin();
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        start_worker(&workers[i], spin, 100 + i, NULL);
    for (int whole = 0; whole < 10;)
        whole += count_survivors() == THREADS;
    for (size_t i = 0; i < THREADS; i++)
        quit(&workers[i]);
}

static sem_t arrived, released;

static void wait_in_c(mutator *self)
{
    sem_post(&arrived);
    wait_for(self, &released);
}

WAY_TEST(threads, four_that_collect_at_once_or_block_in_c_keep_their_refs)
{
    const keel_addr nest = load_nest();
    sem_init(&arrived, 0, 0);
    sem_init(&released, 0, 0);
    worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        start_worker(&workers[i], nest, 19, wait_in_c);
    for (size_t i = 0; i < THREADS; i++)
        wait_for(&vm.main, &arrived);
    cr_assert_eq(count_survivors(), THREADS * 20 + 1);
    for (size_t i = 0; i < THREADS; i++) {
        sem_post(&released);
        collect(&vm.main);
    }
    for (size_t i = 0; i < THREADS; i++) {
        join_worker(&workers[i]);
        cr_assert_eq(workers[i].result, nest_result(19));
    }
}

static atomic_bool is_back;

static void *block_until_released(void *arg)
{
    mutator *self = arg;
    start_mutator(self);
    sem_post(&arrived);
    wait_for(self, &released);
    is_back = true;
    keel_thread_end(&self->thread);
    return NULL;
}

Test(threads, one_that_unblocks_waits_for_the_end_of_the_stop)
{
    open_vm(KEEL_TIER_INTERP);
    sem_init(&arrived, 0, 0);
    sem_init(&released, 0, 0);
    worker w = {0};
    cr_assert_eq(pthread_create(&w.id, NULL, block_until_released, &w.mutator), 0);
    wait_for(&vm.main, &arrived);
    keel_world_stop(vm.world, &vm.main.thread);
    sem_post(&released);
    usleep(100 * 1000);
    cr_assert_not(is_back);
    keel_world_resume(vm.world);
    join_worker(&w);
    cr_assert(is_back);
    close_vm();
}

TIER_TEST(threads, a_child_stops_its_world_without_the_parents_threads)
{
    const keel_addr nest = load_nest();
    worker spinning;
    start_worker(&spinning, load_spin(), 1, NULL);
    const pid_t child = fork();
    if (child == 0) {
        keel_thread_after_fork(&vm.main.thread);
        _exit(invoke(&vm.main, nest, 3) != nest_result(3));
    }
    int status = -1;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    cr_assert_eq(invoke(&vm.main, nest, 3), nest_result(3));
    quit(&spinning);
}

static uint32_t requests_at_overflow;

static void leave_the_full_stack(mutator *self, uint32_t requests)
{
    if (!(requests & KEEL_REQUEST_STACK))
        return;
    const keel_stack *stack = keel_fiber_stack(keel_fiber_current());
    MUST((uintptr_t)__builtin_frame_address(0) - (uintptr_t)keel_stack_base(stack) >
         keel_stack_size(stack) / 2);
    requests_at_overflow = requests;
    yield_task(self);
    self->thread.reserve = RESERVE;
    keel_fiber_set_limit(&self->thread);
}

WAY_TEST(threads, a_poll_calls_the_vm_when_a_fibers_stack_is_full)
{
    const keel_addr nest = load_nest();
    vm.main.at_poll = leave_the_full_stack;
    vm.main.thread.reserve = KEEL_DEFAULT_STACK_SIZE - 2048;
    task deep;
    start_task(&deep, nest, 80);
    cr_assert_eq(requests_at_overflow, KEEL_REQUEST_STACK);
    cr_assert_eq(keel_thread_answer(&vm.main.thread), 0, "the thread's own stack has room");
    resume_task(&deep);
    cr_assert_eq(deep.result, nest_result(80));
}

Test(threads, a_request_outlasts_a_change_of_stack)
{
    keel_thread thread;
    cr_assert_eq(keel_thread_start(&thread, NULL, 100, NULL), KEEL_OK);
    const uintptr_t own = thread.stack_limit;
    keel_thread_request(&thread, TICK);
    keel_thread_use_stack(&thread, (const void *)4096);
    cr_assert(thread.poll == UINTPTR_MAX && thread.stack_limit == 4196);
    cr_assert_eq(keel_thread_answer(&thread), TICK);
    cr_assert_eq(thread.poll, 4196);
    keel_thread_use_stack(&thread, NULL);
    cr_assert_eq(thread.poll, own);
    keel_thread_end(&thread);
}
