/* Spawns a program with its output going to files in memory, so that no reader competes with it. */
#include "process.h"

#include "bench.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_capture(void)
{
    const int file = memfd_create("capture", MFD_CLOEXEC);
    if (file < 0)
        bench_fail("memfd_create: %s", strerror(errno));
    return file;
}

/* Closes the file. */
static char *read_capture(int file, size_t *size)
{
    const off_t end = lseek(file, 0, SEEK_END);
    *size = end > 0 ? (size_t)end : 0;
    char *text = bench_allocate(*size + 1, 1);
    if (pread(file, text, *size, 0) != end)
        bench_fail("cannot read a program's output: %s", strerror(errno));
    close(file);
    return text;
}

/* Returns the status as waitpid gives it. */
static int spawn_and_wait(const char *const *argv, const posix_spawn_file_actions_t *files)
{
    /* posix_spawn changes no argument, but its prototype is older than const. */
    char *const *arguments = (char *const *)(uintptr_t)argv;
    pid_t child = 0;
    const int error = posix_spawnp(&child, argv[0], files, NULL, arguments, environ);
    if (error != 0)
        bench_fail("cannot run %s: %s", argv[0], strerror(error));
    int status = 0;
    if (waitpid(child, &status, 0) != child)
        bench_fail("waitpid: %s", strerror(errno));
    return status;
}

process_result process_run(const char *const *argv, const char *input)
{
    const int output = open_capture();
    const int errors = open_capture();
    posix_spawn_file_actions_t files;
    if (posix_spawn_file_actions_init(&files) != 0 ||
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0) != 0 ||
        posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) != 0 ||
        posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO) != 0)
        bench_fail("cannot redirect the streams of %s", argv[0]);

    const uint64_t start = bench_now();
    const int status = spawn_and_wait(argv, &files);
    process_result result = {.ms = bench_ns_since(start) / 1e6};
    posix_spawn_file_actions_destroy(&files);

    size_t errors_size = 0;
    result.output = read_capture(output, &result.output_size);
    result.errors = read_capture(errors, &errors_size);
    if (WIFSIGNALED(status))
        bench_fail("%s: %s\n%s", argv[0], strsignal(WTERMSIG(status)), result.errors);
    if (WEXITSTATUS(status) != 0)
        bench_fail("%s exited with %d\n%s", argv[0], WEXITSTATUS(status), result.errors);
    return result;
}

void process_result_free(process_result *result)
{
    free(result->output);
    free(result->errors);
    *result = (process_result){0};
}

double process_figure(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    const double figure = found ? strtod(found + strlen(key), NULL) : 0;
    if (!(figure > 0))
        bench_fail("expected a figure after '%s' in:\n%s", key, text);
    return figure;
}
