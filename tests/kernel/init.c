/* The first process of the emulated machine: runs each line of /jobs, counts, and shuts down. */
#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

enum {
    LINE_SIZE = 4096
};

static void require(bool done, const char *step)
{
    if (!done) {
        perror(step);
        exit(EXIT_FAILURE);
    }
}

/* A job passes if it exits with 0 and its last line is a count with no failure. */
static bool passes(const char *job, const regex_t *closing_count)
{
    FILE *output = popen(job, "re"); // NOLINT(cert-env33-c): a job is a shell command
    require(output != NULL, "popen");
    bool counted = false;
    char line[LINE_SIZE];
    while (fgets(line, sizeof line, output)) {
        fputs(line, stdout);
        counted = regexec(closing_count, line, 0, NULL, 0) == 0;
    }
    return pclose(output) == 0 && counted;
}

static void run_jobs(void)
{
    regex_t closing_count;
    require(regcomp(&closing_count, "^[1-9][0-9]* passed, 0 failed, [0-9]+ skipped\n$",
                    REG_EXTENDED | REG_NOSUB) == 0,
            "regcomp");
    FILE *jobs = fopen("/jobs", "re");
    require(jobs != NULL, "/jobs");
    unsigned passed = 0;
    unsigned failed = 0;
    char job[LINE_SIZE];
    while (fgets(job, sizeof job, jobs)) {
        /* The filter is long, and the same for all. */
        const char *filter = strstr(job, " --filter ");
        printf("init: running %.*s\n", (int)(filter ? (size_t)(filter - job) : strcspn(job, "\n")),
               job);
        time_t start = time(NULL);
        bool ok = passes(job, &closing_count);
        printf("init: %s after %.0f s\n", ok ? "passed" : "FAILED", difftime(time(NULL), start));
        passed += ok;
        failed += !ok;
    }
    fclose(jobs);
    regfree(&closing_count);
    printf("init: %u passed, %u failed\n", passed, failed);
}

int main(void)
{
    /* Anywhere else, this program could shut down a real machine. */
    if (getpid() != 1) {
        fputs("keel-init: this is the init of an emulated machine; see boot.sh\n", stderr);
        return 2;
    }
    require(mount("proc", "/proc", "proc", 0, NULL) == 0, "/proc");
    require(mount("dev", "/dev", "devtmpfs", 0, NULL) == 0, "/dev");

    pid_t worker = fork();
    require(worker >= 0, "fork");
    if (worker == 0) {
        /* Root is exempt from limits that the library must cope with, such as mmap_min_addr. */
        require(setgid(TEST_USER) == 0 && setuid(TEST_USER) == 0, "setuid");
        run_jobs();
        return EXIT_SUCCESS;
    }
    /* The orphans of the tests end up here too. */
    while (wait(NULL) != worker)
        continue;

    /* Not every board can power off, but QEMU's -no-reboot turns a restart into that. */
    tcdrain(STDOUT_FILENO);
    return reboot(RB_AUTOBOOT);
}
