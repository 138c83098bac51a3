/* Runs each test in a forked process. It never execs, which qemu-user could not follow. */
#include <criterion/criterion.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum {
    PASSED,
    FAILED,
    SKIPPED,
    OUTCOME_COUNT
} outcome;

/* What a test's process, and any that it forks, leave for the runner in shared memory. */
typedef struct {
    bool failed;
    bool skipped;
    bool finished;
} record;

static cr_entry *entries, **entries_end = &entries;

static struct {
    const cr_entry *test;
    const cr_entry *suite;
    volatile record *record;
    pid_t process;
} running;

void cr_register(cr_entry *entry)
{
    *entries_end = entry;
    entries_end = &entry->next;
}

/* ---- In the test's process ---- */

static void announce(const char *what)
{
    fprintf(stderr, "%s %s/%s:", what, running.test->suite, running.test->name);
}

void cr_fail(const char *file, int line, const char *condition, const char *format, ...)
{
    running.record->failed = true;
    announce("FAIL");
    fprintf(stderr, " %s:%d: %s:", file, line, condition);
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
}

void cr_skip(const char *format, ...)
{
    running.record->skipped = true;
    announce("SKIP");
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    cr_finish();
}

static void call_if_set(void (*fixture)(void))
{
    if (fixture)
        fixture();
}

void cr_finish(void)
{
    /* An assertion in a fixture comes back here, and so does one in a child of the test. */
    static bool finishing;
    if (getpid() != running.process)
        _exit(EXIT_FAILURE);
    if (!finishing) {
        finishing = true;
        call_if_set(running.test->fini);
        call_if_set(running.suite->fini);
    }
    fflush(NULL);
    running.record->finished = true;
    _exit(EXIT_SUCCESS);
}

static _Noreturn void run_body(void)
{
    running.process = getpid();
    signal(SIGALRM, SIG_DFL);
    call_if_set(running.suite->init);
    call_if_set(running.test->init);
    running.test->body();
    cr_finish();
}

/* ---- In the runner ---- */

static void stop_overdue_test(int number)
{
    (void)number;
    kill(running.process, SIGKILL);
}

static const cr_entry *suite_of(const cr_entry *test)
{
    static const cr_entry plain;
    for (const cr_entry *entry = entries; entry; entry = entry->next)
        if (!entry->body && strcmp(entry->suite, test->suite) == 0)
            return entry;
    return &plain;
}

static bool ended_as_declared(const cr_entry *test, int status)
{
    if (test->signal)
        return WIFSIGNALED(status) && WTERMSIG(status) == test->signal;
    return WIFEXITED(status) && WEXITSTATUS(status) == test->exit_code &&
           (test->exit_code != 0 || running.record->finished);
}

static outcome judge(const cr_entry *test, int status, bool overdue)
{
    if (running.record->skipped && running.record->finished && !running.record->failed)
        return SKIPPED;
    if (ended_as_declared(test, status))
        return running.record->failed ? FAILED : PASSED;
    announce("FAIL");
    if (overdue)
        fputs(" ran out of time\n", stderr);
    else if (WIFSIGNALED(status))
        fprintf(stderr, " unexpected signal: %s\n", strsignal(WTERMSIG(status)));
    else
        fprintf(stderr, " unexpected exit with code %d\n", WEXITSTATUS(status));
    return FAILED;
}

static _Noreturn void give_up(const char *call)
{
    perror(call);
    exit(EXIT_FAILURE);
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static outcome run(const cr_entry *test, bool verbose)
{
    void *shared =
        mmap(NULL, sizeof(record), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        give_up("mmap");
    running.test = test;
    running.suite = suite_of(test);
    running.record = shared;
    running.process = fork();
    if (running.process < 0)
        give_up("fork");
    if (running.process == 0)
        run_body();

    unsigned timeout = test->timeout ? test->timeout : running.suite->timeout;
    int status = 0;
    alarm(timeout);
    struct rusage usage;
    if (wait4(running.process, &status, 0, &usage) < 0)
        give_up("wait4");
    bool overdue = alarm(0) == 0 && timeout != 0;
    outcome result = judge(test, status, overdue);
    if (verbose) {
        announce("END");
        fprintf(stderr, " %.2f s of processor time\n",
                seconds(usage.ru_utime) + seconds(usage.ru_stime));
    }
    munmap(shared, sizeof(record));
    return result;
}

static bool is_selected(const cr_entry *entry, const char *pattern)
{
    if (!entry->body)
        return false;
    char name[256];
    snprintf(name, sizeof name, "%s/%s", entry->suite, entry->name);
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

int main(int argc, char **argv)
{
    const char *pattern = "*";
    bool verbose = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--verbose") == 0) {
            verbose = true;
        } else if (strcmp(argv[i], "--filter") == 0 && i + 1 < argc) {
            pattern = argv[++i];
        } else {
            fprintf(stderr, "usage: %s [--verbose] [--filter 'SUITE/TEST']\n", argv[0]);
            return 2;
        }
    }
    /* Many tests die on purpose. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stop_overdue_test, .sa_flags = SA_RESTART},
              NULL);

    unsigned counts[OUTCOME_COUNT] = {0};
    for (const cr_entry *entry = entries; entry; entry = entry->next) {
        if (!is_selected(entry, pattern))
            continue;
        if (verbose)
            fprintf(stderr, "RUN %s/%s\n", entry->suite, entry->name);
        counts[run(entry, verbose)]++;
    }
    printf("%u passed, %u failed, %u skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
    return counts[FAILED] == 0 && counts[PASSED] + counts[SKIPPED] > 0 ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
}
