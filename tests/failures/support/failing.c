/* Chooses which call fails, forks each run, and judges it. */
#include "ledger.h"
#include "wrap.h"

#include <keel/fault.h>

#include <criterion/criterion.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_CALLS = 20000,
    MAX_PATHS = 16,
    RUN_SECONDS = 20,
};

typedef struct call {
    const char *name;
    unsigned ways;
} call;

/* What a run tells the test, in memory that they share. */
typedef struct report {
    bool is_finished;
    char complaint[1024];
    unsigned call_count; /* this and the rest are from the run in which nothing fails */
    uint64_t handled_signals;
    unsigned free_listeners;
    call calls[MAX_CALLS];
} report;

static report *shared;
static char folder[PATH_MAX / 2];
static unsigned policy_in_force;

/* The state of a run, in its own process. */
static struct {
    bool is_armed;
    failing_way way;
    unsigned victim; /* calls are numbered from 1 */
    atomic_uint calls;
    atomic_int pauses;
    bool was_given[256]; /* by errno */
    char paths[MAX_PATHS][PATH_MAX];
    size_t path_count;
} run;

/* ---- For the wrappers and the scenario ---- */

failing_way failing_call(const char *name, int number, unsigned other_ways)
{
    if (!run.is_armed || run.pauses > 0)
        return WAY_NONE;
    const unsigned index = ++run.calls;
    if (run.way == WAY_NONE) {
        FAILING_CHECK(index < MAX_CALLS);
        shared->calls[index] = (call){name, WAY_ALONE | WAY_ONWARD | other_ways};
        shared->call_count = index;
        return WAY_NONE;
    }
    if (index < run.victim || (index > run.victim && run.way != WAY_ONWARD) ||
        !(run.way & (WAY_ALONE | WAY_ONWARD | other_ways)))
        return WAY_NONE;
    if (index == run.victim && getenv("FAILING_BREAK"))
        raise(SIGTRAP);
    errno = run.way == WAY_INTERRUPTED ? EINTR : run.way == WAY_FORBIDDEN ? EACCES : number;
    run.was_given[errno] = true;
    return run.way;
}

void failing_refuse(unsigned policy)
{
    policy_in_force = policy;
}

bool failing_forbids(failing_policy what)
{
    if (policy_in_force & what)
        errno = EACCES;
    return policy_in_force & what;
}

void failing_pause(void)
{
    run.pauses++;
}

void failing_resume(void)
{
    run.pauses--;
}

bool failing_has_struck(void)
{
    return run.is_armed && run.way != WAY_NONE && run.calls >= run.victim;
}

void failing_reject(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shared->complaint, sizeof shared->complaint, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

const char *failing_path(const char *name)
{
    for (size_t i = 0; i < run.path_count; i++) {
        if (strcmp(run.paths[i] + strlen(folder) + 1, name) == 0)
            return run.paths[i];
    }
    FAILING_CHECK(run.path_count < MAX_PATHS);
    snprintf(run.paths[run.path_count], PATH_MAX, "%s/%s", folder, name);
    return run.paths[run.path_count++];
}

/* ---- Judging a run ---- */

/* Returns the name of a file that was there, or NULL. */
static const char *empty_folder(void)
{
    static char found[NAME_MAX + 1];
    found[0] = '\0';
    DIR *listing = opendir(folder);
    for (const struct dirent *file; listing && (file = readdir(listing));) {
        if (unlinkat(dirfd(listing), file->d_name, 0) == 0)
            snprintf(found, sizeof found, "%s", file->d_name);
    }
    if (listing)
        closedir(listing);
    return found[0] ? found : NULL;
}

static void check_files(void)
{
    for (size_t i = 0; i < run.path_count; i++)
        unlink(run.paths[i]);
    const char *stray = empty_folder();
    if (stray)
        failing_reject("it leaves the file %s", stray);
}

static uint64_t handled_signals(void)
{
    uint64_t set = 0;
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            set |= UINT64_C(1) << number;
    }
    return set;
}

static bool decline(keel_fault *fault, void *user)
{
    (void)fault;
    (void)user;
    return false;
}

/* This takes them all, so it comes last. */
static unsigned count_free_listeners(void)
{
    uintptr_t count = 0;
    while (keel_fault_listen(decline, (void *)count, NULL) == KEEL_OK)
        count++;
    return (unsigned)count;
}

static bool names_the_cause(const keel_error *error)
{
    if (error->status == KEEL_UNSUPPORTED)
        return error->message[0] != '\0';
    if (error->status == KEEL_NO_MEMORY)
        return run.was_given[ENOMEM] && strstr(error->message, "memory");
    for (int number = 1; number < (int)KEEL_COUNT(run.was_given); number++) {
        if (run.was_given[number] && strstr(error->message, strerror(number)))
            return error->status == KEEL_SYSTEM;
    }
    return false;
}

static void check_outcome(keel_status status, const keel_error *error)
{
    if (status == KEEL_OK)
        return;
    if (!(run.way & (WAY_ALONE | WAY_ONWARD | WAY_FORBIDDEN)))
        failing_reject("it should succeed, but gives status %d: %s", status, error->message);
    if (status != error->status || !names_the_cause(error))
        failing_reject("status %d, with the error %d \"%s\", does not name the cause", status,
                       error->status, error->message);
}

static void check_leaks(void)
{
    FAILING_CHECK(run.pauses == 0);
    ledger_settle();
    check_files();
}

static _Noreturn void play(failing_scenario *scenario, void *user)
{
    alarm(RUN_SECONDS);
    const uint64_t handled_before = handled_signals();
    keel_error error = {0};
    ledger_open();
    run.is_armed = true;
    const keel_status status = scenario(user, &error);
    run.is_armed = false;
    check_outcome(status, &error);
    check_leaks();

    const uint64_t handled = handled_signals();
    if (run.way == WAY_NONE)
        shared->handled_signals = handled;
    else if (handled != handled_before && handled != shared->handled_signals)
        failing_reject("it leaves some of its signal handlers");

    if (run.way == WAY_ALONE && status != KEEL_OK) {
        if (scenario(user, &error) != KEEL_OK)
            failing_reject("it then fails for good: %s", error.message);
        check_leaks();
    }
    const unsigned free_listeners = count_free_listeners();
    if (run.way == WAY_NONE)
        shared->free_listeners = free_listeners;
    else if (free_listeners < shared->free_listeners)
        failing_reject("it leaves a fault listener");
    shared->is_finished = true;
    _exit(EXIT_SUCCESS);
}

/* ---- In the test's process ---- */

static const char *describe(failing_way way)
{
    switch (way) {
    case WAY_ALONE:
        return "fails";
    case WAY_ONWARD:
        return "and all after it fail";
    case WAY_FORBIDDEN:
        return "is forbidden";
    case WAY_INTERRUPTED:
        return "is interrupted";
    default:
        return "is cut short";
    }
}

/* Returns what was wrong, or NULL. */
static const char *fork_run(failing_scenario *scenario, void *user, unsigned victim,
                            failing_way way)
{
    static char verdict[sizeof shared->complaint + 128];
    char title[96] = "when nothing fails";
    if (way != WAY_NONE)
        snprintf(title, sizeof title, "when call %u of %u (%s) %s", victim, shared->call_count,
                 shared->calls[victim].name, describe(way));
    if (getenv("FAILING_TRACE"))
        fprintf(stderr, "%s\n", title);

    shared->is_finished = false;
    const pid_t child = fork();
    if (child == 0) {
        run.victim = victim;
        run.way = way;
        play(scenario, user);
    }
    int ending = 0;
    if (child < 0 || waitpid(child, &ending, 0) != child)
        return "cannot fork a run";
    if (shared->is_finished)
        return NULL;
    snprintf(verdict, sizeof verdict, "%s: %s", title,
             shared->complaint[0]  ? shared->complaint
             : WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending))
                                   : "it exits early");
    return verdict;
}

static const char *fork_every_run(failing_scenario *scenario, void *user)
{
    const char *only = getenv("FAILING_ONLY");
    const char *verdict = fork_run(scenario, user, 0, WAY_NONE);
    for (unsigned victim = 1; !verdict && victim <= shared->call_count; victim++) {
        if (only && strtoul(only, NULL, 10) != victim)
            continue;
        for (unsigned way = WAY_ALONE; !verdict && way <= WAY_SHORT; way *= 2) {
            if (shared->calls[victim].ways & way)
                verdict = fork_run(scenario, user, victim, (failing_way)way);
        }
    }
    return verdict;
}

const char *failing_verdict(failing_scenario *scenario, void *user, unsigned *calls)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/keel-failing-XXXXXX", temporary ? temporary : "/tmp");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || !mkdtemp(folder))
        return "cannot prepare the runs";
    const char *verdict = fork_every_run(scenario, user);
    *calls = shared->call_count;
    empty_folder();
    rmdir(folder);
    munmap(shared, sizeof *shared);
    return verdict;
}

unsigned fail_each_call(failing_scenario *scenario, void *user)
{
    unsigned calls = 0;
    const char *verdict = failing_verdict(scenario, user, &calls);
    cr_assert_null(verdict, "%s", verdict);
    cr_assert_gt(calls, 0, "the scenario makes no call that can fail");
    return calls;
}
