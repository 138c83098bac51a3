/* Builds the list of pairs, here and in SBCL. */
#include "pairs.h"

#include "bench.h"
#include "process.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_PATHS = 64
};

void pairs_check(const char *who, uint64_t answer, size_t count)
{
    if (answer != (uint64_t)PAIRS_USED * (PAIRS_USED - 1) / 2 + count - 1)
        bench_fail("%s gave the wrong answer, %" PRIu64, who, answer);
}

pair *pairs_new(size_t count)
{
    pair *pairs = bench_allocate(count, sizeof *pairs);
    for (size_t i = 0; i < count; i++)
        pairs[i] = (pair){2 * i, i + 1 < count ? (uintptr_t)&pairs[i + 1] + PAIR_TAG : PAIRS_NIL};
    return pairs;
}

/* Saving collects, which copies the list. Starting needs no such room, and is quicker without. */
static const char *space_for(size_t count, size_t copies)
{
    static char text[32];
    snprintf(text, sizeof text, "%zuMB", copies * (count * sizeof(pair) >> 20) + 128);
    return text;
}

/* `build` is a Lisp form that makes the list from `count`. */
static double save_sbcl(const char *path, size_t count, const char *build)
{
    char program[2048];
    snprintf(program, sizeof program,
             "(progn (defvar *first*) (defvar *last*)"
             " (set '*first* (let ((count %zu)) %s))"
             " (set '*last* (last (symbol-value '*first*)))"
             " (defun main ()"
             "  (princ (+ (car (symbol-value '*last*))"
             "            (loop for n in (symbol-value '*first*) repeat %d sum n)))"
             "  (finish-output) (sb-ext:exit :abort t :code 0))"
             " (multiple-value-bind (s us) (sb-ext:get-time-of-day)"
             "  (format t \"saving_at=~d.~6,'0d~%%\" s us) (finish-output))"
             " (sb-ext:save-lisp-and-die (second sb-ext:*posix-argv*) :toplevel 'main))",
             count, build, PAIRS_USED);
    const char *argv[] = {"sbcl",
                          "--dynamic-space-size",
                          space_for(count, 4),
                          "--noinform",
                          "--non-interactive",
                          "--no-sysinit",
                          "--no-userinit",
                          "--eval",
                          program,
                          "--end-toplevel-options",
                          path,
                          NULL};
    process_result result = process_run(argv, "/dev/null");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const double started = process_figure(result.output, "saving_at=");
    process_result_free(&result);
    return ((double)now.tv_sec - started) * 1e3 + (double)now.tv_nsec / 1e6;
}

double pairs_save_sbcl(const char *path, size_t count)
{
    return save_sbcl(path, count, "(loop for i below count collect i)");
}

double pairs_save_shuffled_sbcl(const char *path, size_t count)
{
    return save_sbcl(path, count,
                     "(let ((cells (make-array count)) (list nil))"
                     " (dotimes (i count) (setf (svref cells i) (cons 0 nil)))"
                     " (loop for i from (1- count) downto 0 do"
                     "  (let* ((other (random (1+ i))) (cell (svref cells other)))"
                     "   (setf (svref cells other) (svref cells i) (svref cells i) 0"
                     "         (car cell) i (cdr cell) list list cell)))"
                     " list)");
}

double pairs_start_sbcl(const char *path, size_t count)
{
    const char *argv[] = {"sbcl",       "--core", path, "--dynamic-space-size", space_for(count, 1),
                          "--noinform", NULL};
    process_result result = process_run(argv, "/dev/null");
    const double ms = result.ms;
    pairs_check("SBCL", strtoull(result.output, NULL, 10), count);
    process_result_free(&result);
    return ms;
}

static char folder[PATH_MAX / 2];
static char paths[MAX_PATHS][PATH_MAX];

static void remove_files(void)
{
    for (size_t i = 0; i < MAX_PATHS && *paths[i]; i++)
        unlink(paths[i]);
    rmdir(folder);
}

const char *pairs_path(const char *name)
{
    if (!*folder) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/keel-bench-XXXXXX", parent ? parent : "/tmp");
        if (!mkdtemp(folder) || atexit(remove_files) != 0)
            bench_fail("cannot create %s", folder);
    }
    for (size_t i = 0; i < MAX_PATHS; i++) {
        if (!*paths[i])
            snprintf(paths[i], sizeof paths[i], "%s/%s", folder, name);
        if (strcmp(paths[i] + strlen(folder) + 1, name) == 0)
            return paths[i];
    }
    bench_fail("too many files");
}
