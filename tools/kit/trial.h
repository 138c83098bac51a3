/* Runs a stage's cases in a process of their own, so that whatever a port does is one case's
 * failure.
 *
 * A check begins each of its cases in turn, and says what must hold of it. */
#ifndef KEEL_KIT_TRIAL_H
#define KEEL_KIT_TRIAL_H

#include "runner.h"
#include "witness.h"

typedef struct tally {
    size_t passed;
    size_t failed;
    size_t skipped;
} tally;

typedef struct test_case {
    uint32_t check;  /* its place in the stage */
    uint32_t number; /* and in the check, from 1 */
    bool is_open;
    bool is_skipped;
    char name[400];
    char suspect[200]; /* empty if the uses must tell */
    keel_error failure;
    use_set uses;
} test_case;

/* All that outlives the process that runs the cases. */
typedef struct ledger {
    tally stage;
    bool has_finished;
    testimony seen;
    test_case current;
    test_case first_failure;
    char skip_reason[200];
    uint32_t passes[USE_COUNT]; /* how many cases with each use have passed, in any stage */
    uint32_t failures[USE_COUNT];
    use_set proven; /* by the stages before this one */
} ledger;

typedef struct trial {
    const keel_target *port;
    const keel_target *target; /* the witness, which compiles for it */
    const char *tool_prefix;   /* of the target's binutils, or NULL */
    uint32_t seconds;          /* of processor time, after which a case has hung */
    bool is_native;            /* so that C can call the code, and be called */
    ledger *ledger;
    runner runner;
    keel_space *space;
    bool is_replaying; /* the first failure, to show its code */
    const struct check *check;
} trial;

typedef struct check {
    void (*run)(trial *t);
    const char *path; /* these are for a .kir file */
    keel_tier tier;
    bool has_features;
    const char *suspect;
} check;

/* False if memory runs out. */
bool trial_open(trial *t);

/* Runs the checks, and leaves the outcome in the ledger. Unless `runs_code`, they have no runner.
 */
void trial_run(trial *t, const check *checks, size_t count, bool runs_code);

/* Runs the check that failed first again, as far as the case's trial_show. */
void trial_replay(trial *t, const check *checks);

/* ---- For a check ---- */

/* Ends the case before, and starts another. `suspect` is what it tries, or NULL. */
void trial_begin(trial *t, const char *suspect, const char *format, ...) KEEL_PRINTF(3, 4);
void trial_vbegin(trial *t, const char *suspect, const char *format, va_list arguments)
    KEEL_PRINTF(3, 0);
void trial_suspect(trial *t, const char *format, ...) KEEL_PRINTF(2, 3);

/* The case fails unless this holds. These three return whether it is still passing. */
bool trial_require(trial *t, bool holds, const char *format, ...) KEEL_PRINTF(3, 4);
bool trial_require_equal(trial *t, const char *what, uint64_t expected, uint64_t actual);
bool trial_is_passing(const trial *t);

/* After compiling: `error` is NULL if that worked. False if it did not, or broke a promise. */
bool trial_require_compiled(trial *t, const keel_error *error);
void trial_skip(trial *t, const char *reason);

/* If the machine is simulated, a case called `what` is skipped. */
bool trial_is_native(trial *t, const char *what);

/* Whether this is the case to show. If so, the check prints its code, and calls trial_shown. */
bool trial_wants_showing(const trial *t);
__attribute__((noreturn)) void trial_shown(void);

#endif
