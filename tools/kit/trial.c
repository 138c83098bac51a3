/* A worker process runs the checks and keeps the ledger. If it dies, another takes the next check.
 */
#include "trial.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_DEATHS = 4,     /* in a stage, after which little more is learnt */
    MAX_CASES = 20000,  /* of a check, past which a wild register has it going round */
    WAITING_FACTOR = 20 /* a case that sleeps has this many times as long */
};

bool trial_open(trial *t)
{
    t->ledger =
        mmap(NULL, sizeof *t->ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (t->ledger == MAP_FAILED)
        return false;
    t->target = witness_for(t->port, &t->ledger->seen);
    witness_forget();
    return true;
}

/* ---- Cases ---- */

static void count_uses(const use_set *uses, uint32_t *counts)
{
    for (size_t i = 0; i < KEEL_COUNT(uses->words); i++)
        KEEL_EACH_BIT(bit, uses->words[i])
            counts[64 * i + bit]++;
}

static void end_case(trial *t)
{
    ledger *l = t->ledger;
    test_case *c = &l->current;
    if (trial_wants_showing(t))
        trial_shown();
    if (!c->is_open || t->is_replaying)
        return;
    c->is_open = false;
    if (c->failure.status != KEEL_OK) {
        count_uses(&c->uses, l->failures);
        if (l->stage.failed++ == 0)
            l->first_failure = *c;
    } else if (c->is_skipped) {
        l->stage.skipped++;
    } else {
        count_uses(&c->uses, l->passes);
        l->stage.passed++;
    }
}

void trial_vbegin(trial *t, const char *suspect, const char *format, va_list arguments)
{
    end_case(t);
    test_case *c = &t->ledger->current;
    if (c->number == MAX_CASES)
        raise(SIGALRM);
    *c = (test_case){.check = c->check, .number = c->number + 1, .is_open = true};
    vsnprintf(c->name, sizeof c->name, format, arguments);
    trial_suspect(t, "%s", suspect ? suspect : "");
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = t->seconds}, NULL);
    alarm(WAITING_FACTOR * t->seconds);
}

void trial_begin(trial *t, const char *suspect, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    trial_vbegin(t, suspect, format, arguments);
    va_end(arguments);
}

void trial_suspect(trial *t, const char *format, ...)
{
    test_case *c = &t->ledger->current;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c->suspect, sizeof c->suspect, format, arguments);
    va_end(arguments);
}

bool trial_is_passing(const trial *t)
{
    return t->ledger->current.failure.status == KEEL_OK;
}

bool trial_require(trial *t, bool holds, const char *format, ...)
{
    keel_error *failure = &t->ledger->current.failure;
    if (!holds && failure->status == KEEL_OK) {
        va_list arguments;
        va_start(arguments, format);
        keel_vfail(failure, KEEL_INVALID, format, arguments);
        va_end(arguments);
    }
    return trial_is_passing(t);
}

bool trial_require_equal(trial *t, const char *what, uint64_t expected, uint64_t actual)
{
    return trial_require(t, expected == actual, "%s: expected 0x%llx, got 0x%llx", what,
                         (unsigned long long)expected, (unsigned long long)actual);
}

bool trial_require_compiled(trial *t, const keel_error *error)
{
    const testimony *seen = &t->ledger->seen;
    if (error) {
        /* The message says which hook or rule is missing. */
        const char *missing = strstr(error->message, ": the ");
        const char *end = strstr(error->message, " is not implemented");
        if (missing && end && missing < end)
            trial_suspect(t, "%.*s", (int)(end - missing - 2), missing + 2);
        return trial_require(t, false, "%s", error->message);
    }
    if (seen->culprit != NO_USE)
        trial_suspect(t, "%s", name_use(seen->culprit, true).text);
    return trial_require(t, seen->culprit == NO_USE, "%s", seen->broken.message);
}

void trial_skip(trial *t, const char *reason)
{
    t->ledger->current.is_skipped = true;
    snprintf(t->ledger->skip_reason, sizeof t->ledger->skip_reason, "%s", reason);
}

bool trial_is_native(trial *t, const char *what)
{
    if (!t->is_native) {
        trial_begin(t, NULL, "%s", what);
        trial_skip(t, "a simulated machine has no C code and no signals");
    }
    return t->is_native;
}

bool trial_wants_showing(const trial *t)
{
    return t->is_replaying && t->ledger->current.number == t->ledger->first_failure.number;
}

void trial_shown(void)
{
    fflush(stdout);
    _exit(0);
}

/* ---- Workers ---- */

static bool open_runner(trial *t)
{
    keel_error error = {0};
    trial_begin(t, t->is_native ? "host.c" : "the simulator", "making a place to run code");
    if (!trial_require(t, runner_open_for(&t->runner, t->port, &error) == KEEL_OK, "%s",
                       error.message))
        return false;
    t->space = t->is_native ? keel_host_space() : keel_sim_space(t->runner.sim);
    t->ledger->current.is_open = false;
    return true;
}

static __attribute__((noreturn)) void work(trial *t, const check *checks, uint32_t first,
                                           size_t end, bool runs_code)
{
    test_case *c = &t->ledger->current;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    c->check = first;
    c->number = UINT32_MAX;
    const bool is_ready = !runs_code || open_runner(t);
    for (uint32_t i = first; is_ready && i < end; i++) {
        c->check = i;
        c->number = 0;
        t->check = &checks[i];
        t->check->run(t);
        end_case(t);
    }
    end_case(t);
    t->ledger->has_finished = true;
    trial_shown();
}

/* Returns the worker's status, as waitpid has it, or -1. */
static int run_worker(trial *t, const check *checks, uint32_t first, size_t end, bool runs_code)
{
    t->ledger->has_finished = false;
    t->ledger->current = (test_case){.check = first, .name = "starting a process"};
    witness_forget();
    fflush(stdout);
    const pid_t worker = fork();
    if (worker == 0)
        work(t, checks, first, end, runs_code);
    int status = -1;
    while (worker > 0 && waitpid(worker, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

/* Fails the case that the worker died in. False if there is no use in going on. */
static bool hold_inquest(trial *t, int status)
{
    const int signal = status != -1 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const bool has_hung = signal == SIGPROF || signal == SIGALRM;
    const uint32_t running = t->ledger->seen.running;
    const char *subject = running == NO_USE ? "it" : "the emitter";
    if (running != NO_USE)
        trial_suspect(t, "%s", name_use(running, true).text);
    trial_require(t, status != -1, "no process could be started: %s", strerror(errno));
    trial_require(t, !has_hung, "expected it to end, but %s hung", subject);
    trial_require(t, !signal, "expected it to end, but %s crashed: %s", subject, strsignal(signal));
    trial_require(t, false, "expected it to end, but %s made the process exit with status %d",
                  subject, WEXITSTATUS(status));
    t->ledger->current.is_open = true;
    end_case(t);
    return !has_hung && status != -1;
}

void trial_run(trial *t, const check *checks, size_t count, bool runs_code)
{
    ledger *l = t->ledger;
    l->stage = (tally){0};
    for (uint32_t use = 0; use < USE_COUNT; use++)
        if (l->passes[use])
            use_set_add(&l->proven, use);
    for (uint32_t next = 0, deaths = 0; next < count && deaths < MAX_DEATHS; deaths++) {
        const int status = run_worker(t, checks, next, count, runs_code);
        if (l->has_finished || !hold_inquest(t, status))
            return;
        next = l->current.check + 1;
    }
}

void trial_replay(trial *t, const check *checks)
{
    const uint32_t failed = t->ledger->first_failure.check;
    t->is_replaying = true;
    run_worker(t, checks, failed, failed + 1, true);
    t->is_replaying = false;
}
