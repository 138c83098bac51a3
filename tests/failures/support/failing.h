/* Runs a scenario with each of its allocations and system calls failing in turn.
 *
 *     static keel_status reads_a_file(void *user, keel_error *error)
 *     {
 *         size_t size;
 *         uint8_t *bytes = keel_file_read(user, NULL, &size, error);
 *         if (!bytes)
 *             return error->status;
 *         FAILING_CHECK(size == 5);
 *         keel_release(NULL, bytes);
 *         return KEEL_OK;
 *     }
 *     ...
 *     fail_each_call(reads_a_file, path);
 *
 * A first run counts the calls. Each then fails alone, and again with all that follow it. Where it
 * can happen, it is also interrupted, cut short, or forbidden by a policy.
 *
 * Every run has a process of its own, forked from the test, so what the test prepared beforehand is
 * there afresh each time, and is not counted. A run must
 *   - return KEEL_OK, having checked its result, or the status of an error that names the cause;
 *   - return KEEL_OK if the call was only interrupted or cut short;
 *   - leave no memory, mapping, descriptor, temporary file, signal handler or fault listener;
 *   - leave the process able to run the scenario again, with nothing failing.
 * The dispatcher's handlers and a thread's signal stack are meant to stay, and may.
 *
 * FAILING_TRACE=1 in the environment prints each run. FAILING_ONLY=N makes only the runs of call N,
 * and raises SIGTRAP at it if FAILING_BREAK is set, for a debugger that follows forks. */
#ifndef KEEL_TEST_FAILING_H
#define KEEL_TEST_FAILING_H

#include <keel/error.h>

/* `error` is never NULL. It frees all that it made, however far it got. */
typedef keel_status failing_scenario(void *user, keel_error *error);

/* Fails the calling test at the first run that breaks a rule. Returns the number of calls. */
unsigned fail_each_call(failing_scenario *scenario, void *user);

/* The same, but returns what was wrong, or NULL. The text lasts until the next call. */
const char *failing_verdict(failing_scenario *scenario, void *user, unsigned *calls);

/* ---- Inside a scenario ---- */

/* Criterion's assertions do not work in a run's process, and this does. */
#define FAILING_CHECK(condition) \
    ((condition) ? (void)0 : failing_reject("%s:%d: %s", __FILE__, __LINE__, #condition))
_Noreturn void failing_reject(const char *format, ...) KEEL_PRINTF(1, 2);

/* Returns from the scenario if `call` gives a status other than KEEL_OK. */
#define FAILING_TRY(call)                 \
    do {                                  \
        const keel_status tried = (call); \
        if (tried != KEEL_OK)             \
            return tried;                 \
    } while (0)

/* Between these no call fails or is counted, though leaks are still seen. They nest. Use them for
 * the scenario's own needs, and to show that an object still works after an error. */
void failing_pause(void);
void failing_resume(void);

/* Lets a run end with this many descriptors and mappings, which are meant to last for the process.
 */
void failing_allow(unsigned descriptors, unsigned mappings);

/* Whether a call has failed in this run. */
bool failing_has_struck(void);

/* The path of `name` in a folder that is empty when a run starts, and must be when it ends but for
 * the names asked for here. The text lasts for the run. */
const char *failing_path(const char *name);

/* ---- A system that refuses executable memory, inside a scenario or outside ---- */

typedef enum failing_policy {
    FAILING_NO_MEMFD = 1,
    FAILING_NO_EXECUTABLE_MMAP = 2,
    FAILING_NO_EXECUTABLE_MPROTECT = 4,
    FAILING_NO_EXECUTABLE_MEMORY = 7,
} failing_policy;

/* `policy` is a set of the above, and holds until the next call. */
void failing_refuse(unsigned policy);

#endif
