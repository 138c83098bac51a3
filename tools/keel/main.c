/* The program `keel`: finds the command, and answers --help and --version. */
#include "tool.h"

#include <errno.h>

static const command commands[] = {
    {"run", "FILE.kir [FUNCTION [ARG...]]",
     "call a function (main, or the only one) and print its results", run_command, 1, SIZE_MAX,
     COMPILES | RUNS_CODE, KEEL_TIER_FAST},
    {"test", "FILE.kir...", "check the expected results written in the files", test_command, 1,
     SIZE_MAX, COMPILES | RUNS_CODE | TAKES_VERBOSE, KEEL_TIER_FAST},
    {"asm", "FILE.kir", "show the machine code, with its data and side tables", asm_command, 1, 1,
     COMPILES, KEEL_TIER_FAST},
    {"print", "FILE.kir", "show the IR as the builder hands it to a tier", print_command, 1, 1,
     COMPILES, KEEL_TIER_INTERP},
    {"imm", "VALUE...", "show the shortest instructions that load each value", imm_command, 1,
     SIZE_MAX, NAMES_ISA, KEEL_TIER_FAST},
    {"probe", "", "find which address ranges can be had here, and print an address map",
     probe_command, 0, 0, 0, KEEL_TIER_FAST},
    {"targets", "", "list the ports, what each can do, and how each is tested", targets_command, 0,
     0, 0, KEEL_TIER_FAST},
};

outcome complain(outcome result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("keel: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(result == WRONG_USAGE ? "\nTry 'keel --help'.\n" : "\n", stderr);
    va_end(arguments);
    return result;
}

static void print_help(const command *c)
{
    if (c) {
        printf("usage: keel %s%s%s\n%s\n", c->name, c->flags ? " [OPTION...] " : "", c->operands,
               c->summary);
        print_options_help(c);
        return;
    }
    puts("usage: keel COMMAND [OPTION...] [OPERAND...]\n");
    for (size_t i = 0; i < KEEL_COUNT(commands); i++)
        printf("  %-8s %s\n", commands[i].name, commands[i].summary);
    puts("\n'keel COMMAND --help' lists a command's options. 'keel --version' prints the version.\n"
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

    for (size_t i = 0; i < count && strcmp(args[i], "--") != 0; i++) {
        if (strcmp(args[i], "--help") == 0 || strcmp(args[i], "-h") == 0) {
            print_help(c);
            return SUCCESS;
        }
        if (strcmp(args[i], "--version") == 0) {
            puts("keel " KEEL_VERSION);
            return SUCCESS;
        }
    }
    if (!c)
        return complain(WRONG_USAGE, "there is no command '%s'", args[0]);
    options o;
    outcome result = read_options(c, args + 1, count - 1, &o);
    return result == SUCCESS ? c->run(&o) : result;
}

int main(int argc, char **argv)
{
    outcome result = dispatch(argv + 1, argc > 0 ? (size_t)argc - 1 : 0);
    if (fflush(stdout) != 0 || ferror(stdout))
        result = complain(FAILURE, "cannot write the output: %s", strerror(errno));
    return (int)result;
}
