/* The program `port-wizard`: finds the command, and answers --help and --version. */
#include "check.h"
#include "wizard.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct command {
    const char *name;
    const char *summary;
    outcome (*run)(char **args, size_t count);
    void (*help)(void);
} command;

static const command commands[] = {
    {"new", "write a new port's folder, toolchain file and CI entry", new_command, new_help},
    {"check", "run the conformance kit on a port, stage by stage", check_command, check_help},
};

outcome complain(outcome result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("port-wizard: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(result == WRONG_USAGE ? "\nTry 'port-wizard --help'.\n" : "\n", stderr);
    va_end(arguments);
    return result;
}

static void general_help(void)
{
    puts("usage: port-wizard COMMAND NAME [OPTION...]\n");
    for (size_t i = 0; i < KEEL_COUNT(commands); i++)
        printf("  %-7s %s\n", commands[i].name, commands[i].summary);
    puts("\n'port-wizard COMMAND --help' lists a command's options. The guide is docs/porting.md.\n"
         "The exit code is 0 on success, 1 on failure and 2 on wrong usage.");
}

static outcome dispatch(char **args, size_t count)
{
    if (count == 0)
        return complain(WRONG_USAGE, "a command is missing");
    const command *c = NULL;
    for (size_t i = 0; i < KEEL_COUNT(commands); i++)
        if (strcmp(args[0], commands[i].name) == 0)
            c = &commands[i];

    for (size_t i = 0; i < count; i++) {
        if (strcmp(args[i], "--help") == 0 || strcmp(args[i], "-h") == 0) {
            (c ? c->help : general_help)();
            return SUCCESS;
        }
        if (strcmp(args[i], "--version") == 0) {
            puts("port-wizard " KEEL_VERSION);
            return SUCCESS;
        }
    }
    if (!c)
        return complain(WRONG_USAGE, "there is no command '%s'", args[0]);
    return c->run(args + 1, count - 1);
}

int main(int argc, char **argv)
{
    outcome result = dispatch(argv + 1, argc > 0 ? (size_t)argc - 1 : 0);
    if (fflush(stdout) != 0 || ferror(stdout))
        result = complain(FAILURE, "cannot write the output: %s", strerror(errno));
    return (int)result;
}
