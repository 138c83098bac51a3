/* Runs a program of the build machine, for the tests that check an encoder against one. */
#ifndef KEEL_TESTS_TOOL_H
#define KEEL_TESTS_TOOL_H

#include <criterion/criterion.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* `argv` starts with the program's path and ends with NULL. The program reads `input` from its
 * start, which is then closed, and must succeed. Returns what it printed. */
static inline FILE *run_tool(char *const *argv, FILE *input)
{
    FILE *output = tmpfile();
    cr_assert_not_null(output);
    rewind(input);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    pid_t child = 0;
    int status = 0;
    cr_assert_eq(posix_spawn(&child, argv[0], &actions, NULL, argv, environ), 0, "no %s", argv[0]);
    cr_assert(waitpid(child, &status, 0) == child && status == 0, "%s failed", argv[0]);
    posix_spawn_file_actions_destroy(&actions);
    fclose(input);
    rewind(output);
    return output;
}

#endif
