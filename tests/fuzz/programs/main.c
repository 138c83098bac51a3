/* keel-fuzz: checks the random programs of a range of seeds. They run in a child process, so that
 * one that crashes or hangs is reported like any other failure. */
#include "check.h"
#include "digest.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: keel-fuzz [FIRST [COUNT]]   check COUNT seeds from FIRST (1 and 1000 by default)\n"
    "       keel-fuzz --print SEED      write that seed's program as a .kir file for 'keel test'\n"
    "       keel-fuzz --digest COUNT    hash every port's code for the first COUNT seeds\n";

enum {
    SECONDS_PER_SEED = 20,
    MOST_FAILURES = 20,
};

/* Shared with the child. The seed that it is at is the first plus both counts. */
typedef struct tally {
    uint64_t first;
    uint64_t count;
    uint64_t passed;
    uint64_t failed;
} tally;

static uint64_t current_seed(const tally *t)
{
    return t->first + t->passed + t->failed;
}

static bool is_done(const tally *t)
{
    return t->passed + t->failed >= t->count || t->failed >= MOST_FAILURES;
}

static void record_failure(tally *t, const char *cause)
{
    fprintf(stderr, "seed %" PRIu64 ": %s\n", current_seed(t), cause);
    t->failed++;
}

static void check_seeds(tally *t)
{
    runner r;
    keel_error error;
    keel_status opened = runner_open(&r, &error);
    while (!is_done(t)) {
        alarm(SECONDS_PER_SEED);
        if (opened == KEEL_OK && check_seed(&r, current_seed(t), &error) == KEEL_OK)
            t->passed++;
        else
            record_failure(t, error.message);
    }
    runner_close(&r);
}

static void check_in_child(tally *t)
{
    pid_t child = fork();
    if (child == 0) {
        check_seeds(t);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        record_failure(t, strerror(errno));
    else if (WIFSIGNALED(status))
        record_failure(t, WTERMSIG(status) == SIGALRM ? "it hangs" : strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0 || !is_done(t))
        record_failure(t, "it ends the process");
}

static int check_range(uint64_t first, uint64_t count)
{
    tally *t = mmap(NULL, sizeof *t, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (t == MAP_FAILED) {
        perror("keel-fuzz");
        return EXIT_FAILURE;
    }
    *t = (tally){.first = first, .count = count};
    while (!is_done(t))
        check_in_child(t);
    if (t->failed)
        fprintf(stderr, "'keel-fuzz --print SEED' writes a seed's program\n");
    uint64_t tried = t->passed + t->failed;
    printf("%" PRIu64 " passed, %" PRIu64 " failed, %" PRIu64 " skipped\n", t->passed, t->failed,
           tried < count ? count - tried : 0);
    return t->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int print(uint64_t seed)
{
    runner r;
    keel_error error;
    bool printed = runner_open(&r, &error) == KEEL_OK && print_seed(&r, seed, &error) == KEEL_OK;
    runner_close(&r);
    if (!printed)
        fprintf(stderr, "seed %" PRIu64 ": %s\n", seed, error.message);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool read_number(const char *text, uint64_t *number)
{
    return keel_literal_read(text, strlen(text), KEEL_I64, 8, number, NULL) == KEEL_OK;
}

int main(int argc, char **argv)
{
    uint64_t first = 1;
    uint64_t count = 1000;
    if (argc == 2 && strcmp(argv[1], "--help") == 0) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    if (argc == 3 && strcmp(argv[1], "--print") == 0 && read_number(argv[2], &first))
        return print(first);
    if (argc == 3 && strcmp(argv[1], "--digest") == 0 && read_number(argv[2], &count))
        return print_digests(count) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (argc <= 3 && (argc < 2 || read_number(argv[1], &first)) &&
        (argc < 3 || read_number(argv[2], &count)))
        return check_range(first, count);
    fputs(usage, stderr);
    return 2;
}
