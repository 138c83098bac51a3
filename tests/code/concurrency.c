/* The heap beside other threads, signal handlers and fork. */
#include "emulator.h"
#include "support.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(concurrency, .init = open_heap, .fini = close_heap, .timeout = 120);

enum {
    THREADS = 3
};

static const uint8_t zeros[5 << 20];
static atomic_bool stopping;
static atomic_uint mistakes;
static atomic_uint cycles;
static atomic_uintptr_t recent; /* of an object that may be freed at any moment */
static keel_addr lasting;

/* Now and then an object is large enough to add and remove a chunk. */
static void *churn(void *unused)
{
    keel_code *held[16] = {0};
    for (uint32_t i = 0; !stopping; i++, cycles++) {
        blob b;
        make_blob(&b, zeros, i % 5000 == 4999 ? sizeof zeros : 16 + i * 37 % 3000);
        keel_code_free(held[i % 16]);
        keel_code *code = held[i % 16] = keel_heap_place(heap, &b.object, NULL, 0, NULL);
        keel_function_info info;
        keel_addr last = keel_code_start(code) + b.object.size - 1;
        mistakes += !keel_heap_lookup(heap, last, &info) || info.code != code;
        recent = (uintptr_t)last;
    }
    return unused;
}

static void start_churning(pthread_t *threads)
{
    for (size_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, churn, NULL), 0);
}

static void stop_churning(const pthread_t *threads)
{
    stopping = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    cr_assert_eq(mistakes, 0);
}

static atomic_uint lookups;

static void look_up(int signal)
{
    (void)signal;
    keel_function_info info;
    keel_addr pc = recent;
    if (keel_heap_lookup(heap, pc, &info))
        mistakes += pc - info.address >= info.size;
    mistakes += !keel_heap_lookup(heap, lasting, &info) || info.address != lasting;
    lookups++;
}

static void skip_flush(keel_space *space, const keel_code_block *block, size_t offset, size_t size)
{
    (void)space, (void)block, (void)offset, (void)size;
}

/* A flush can be a system call, which leaves a signal less chance to strike in the heap itself. */
static void use_heap_without_flushes(void)
{
    static keel_space space;
    space = *keel_host_space();
    space.flush_code = skip_flush;
    close_heap();
    heap = keel_heap_new(&space, NULL, NULL);
    cr_assert_not_null(heap);
}

Test(concurrency, lookups_in_signal_handlers_are_right_while_threads_place_and_free)
{
    require_signals_in_threads();
    if (user_emulator() && strstr(user_emulator(), "qemu-sparc32plus"))
        cr_skip_test("qemu-sparc32plus can crash a memcpy or a memset that a signal interrupts");
    use_heap_without_flushes();
    blob b;
    make_blob(&b, zeros, 64);
    lasting = keel_code_start(place(&b.object));
    const struct sigaction action = {.sa_handler = look_up, .sa_flags = SA_RESTART};
    cr_assert_eq(sigaction(SIGUSR1, &action, NULL), 0);

    pthread_t threads[THREADS];
    start_churning(threads);
    for (uint32_t i = 0; cycles < 200000 || lookups < 2000; i++) {
        look_up(0);
        if (i % 64 == 0)
            pthread_kill(threads[i / 64 % THREADS], SIGUSR1);
    }
    stop_churning(threads);
}

static bool succeeds(pid_t child)
{
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

Test(concurrency, a_child_can_use_the_heap_that_other_threads_were_changing)
{
    blob b;
    make_blob(&b, zeros, 64);
    pthread_t threads[THREADS];
    start_churning(threads);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            keel_code *code = keel_heap_place(heap, &b.object, NULL, 0, NULL);
            _exit(code && *name_at(keel_code_start(code)) ? 0 : 1);
        }
        cr_assert(succeeds(child));
    }
    stop_churning(threads);
}

static int run(const keel_code *code)
{
    return ((int (*)(void))keel_code_pointer(code, (keel_symbol){0}))();
}

Test(concurrency, a_child_that_overwrites_its_code_leaves_the_parents_alone)
{
    keel_code *one = load(KEEL_TIER_FAST, "func @f() -> i32 { ret 1 }");
    keel_addr address = keel_code_start(one);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        int before = run(one);
        keel_code_free(one);
        blob b;
        make_blob(&b, zeros, 64);
        for (keel_addr at = 0; at != address;) {
            keel_code *code = keel_heap_place(heap, &b.object, NULL, 0, NULL);
            at = keel_code_start(code);
            keel_code_free(code);
        }
        _exit(before == 1 ? 0 : 1);
    }
    cr_assert(succeeds(child));
    cr_assert_eq(run(one), 1);
    keel_code_free(one);
}

static void *trap_repeatedly(void *code)
{
    static const uint64_t word = 42;
    for (uint32_t i = 0; i < 2000; i++) {
        uint64_t result = 0;
        keel_invocation call = {.function = keel_code_find(code, "peek"),
                                .args = ARGS(i % 2 ? (uintptr_t)&word : 0),
                                .results = &result};
        keel_status status = keel_invoke(heap, &call, NULL);
        mistakes += i % 2 ? status != KEEL_OK || result != word : call.cause != KEEL_TRAP_MEMORY;
    }
    return NULL;
}

TIER_TEST(concurrency, threads_trap_at_once_while_others_place_and_free)
{
    require_signals_in_threads();
    keel_code *code = load(tier, "export func @peek(%p: ptr) -> i64 {\n"
                                 "    %x: i64 = load [%p] may_trap\n"
                                 "    ret %x\n"
                                 "}");
    pthread_t churners[THREADS];
    pthread_t trappers[THREADS];
    start_churning(churners);
    for (size_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&trappers[i], NULL, trap_repeatedly, code), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(trappers[i], NULL);
    stop_churning(churners);
}
