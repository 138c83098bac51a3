/* The program `keel`: finds the command, and answers --help and --version. */
#include "tool.h"

#include <errno.h>

static const command commands[] = {
    {"run", "FILE.kir [FUNCTION [ARG...]]",
     "call a function (main, or the only one) and print its results", run_command, 1, SIZE_MAX,
     COMPILES | RUNS_CODE | TAKES_TRACE, KEEL_TIER_FAST},
    {"test", "FILE.kir...", "check the expected results written in the files", test_command, 1,
     SIZE_MAX, COMPILES | RUNS_CODE | TAKES_VERBOSE, KEEL_TIER_FAST},
    {"asm", "FILE.kir", "show the machine code, with its data and side tables", asm_command, 1, 1,
     COMPILES, KEEL_TIER_FAST},
    {"print", "FILE.kir", "show the IR as the builder hands it to a tier", print_command, 1, 1,
     COMPILES | TAKES_PASSES, KEEL_TIER_INTERP},
    {"imm", "VALUE...", "show the shortest instructions that load each value", imm_command, 1,
     SIZE_MAX, NAMES_ISA, KEEL_TIER_FAST},
    {"image info", "FILE", "show what an image holds", image_info_command, 1, 1, 0, KEEL_TIER_FAST},
    {"image verify", "FILE", "check every byte of an image", image_verify_command, 1, 1, 0,
     KEEL_TIER_FAST},
    {"image compact", "IN -o OUT", "drop an image's garbage, and merge its equal immutable nodes",
     image_compact_command, 1, 1, WRITES_FILE, KEEL_TIER_FAST},
    {"image relocate", "IN -o OUT", "make an image ask for another address", image_relocate_command,
     1, 1, WRITES_FILE | TAKES_ADDRESS, KEEL_TIER_FAST},
    {"image export", "IN -o OUT", "write an image as text that suits every machine",
     image_export_command, 1, 1, WRITES_FILE, KEEL_TIER_FAST},
    {"image import", "IN -o OUT", "build an image from such a text, and compile its IR",
     image_import_command, 1, 1, WRITES_FILE | COMPILES, KEEL_TIER_FAST},
    {"probe", "", "find which address ranges can be had here, and print an address map",
     probe_command, 0, 0, 0, KEEL_TIER_FAST},
    {"targets", "", "list the ports, what each can do, and how each is tested", targets_command, 0,
     0, 0, KEEL_TIER_FAST},
};

static const command *chosen; /* whose help an error points to */

outcome complain(outcome result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("keel: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (result == WRONG_USAGE)
        fprintf(stderr, "\nTry 'keel %s%s--help'.", chosen ? chosen->name : "", chosen ? " " : "");
    fputc('\n', stderr);
    return result;
}

void add_name(name_list *list, const char *name)
{
    static const char more[] = ", ...";
    const size_t used = strlen(list->text);
    if (list->is_full)
        return;
    list->is_full = used + strlen(", ") + strlen(name) + sizeof more > sizeof list->text;
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "",
             list->is_full ? "..." : name);
}

static void print_help(const command *c)
{
    if (c) {
        printf("usage: keel %s%s%s%s\n%s\n", c->name, c->flags ? " [OPTION...]" : "",
               *c->operands ? " " : "", c->operands, c->summary);
        print_options_help(c);
        return;
    }
    puts("usage: keel COMMAND [OPTION...] [OPERAND...]\n");
    for (size_t i = 0; i < KEEL_COUNT(commands); i++)
        printf("  %-15s %s\n", commands[i].name, commands[i].summary);
    puts("\n'keel COMMAND --help' lists a command's options. 'keel --version' prints the version.\n"
         "The exit code is 0 on success, 1 on failure and 2 on wrong usage.");
}

/* A name has one word or two. Returns how many of them the arguments start with. */
static size_t count_matches(const char *name, char **args, size_t count)
{
    size_t length = strcspn(name, " ");
    if (strlen(args[0]) != length || memcmp(args[0], name, length) != 0)
        return 0;
    return name[length] && count > 1 && strcmp(args[1], name + length + 1) == 0 ? 2 : 1;
}

/* NULL if there is none. `words` says how many of the arguments are of some command's name. */
static const command *find_command(char **args, size_t count, size_t *words)
{
    for (size_t i = 0; count > 0 && i < KEEL_COUNT(commands); i++) {
        const size_t matches = count_matches(commands[i].name, args, count);
        *words = matches ? matches : *words;
        if (matches == (strchr(commands[i].name, ' ') ? 2 : 1))
            return &commands[i];
    }
    return NULL;
}

/* `first` is the first word of the commands that might have been meant, or NULL for any. */
static name_list list_commands(char *first)
{
    name_list list = {0};
    for (size_t i = 0; i < KEEL_COUNT(commands); i++)
        if (!first || count_matches(commands[i].name, &first, 1))
            add_name(&list, commands[i].name);
    return list;
}

/* True if the arguments ask for help or for the version, which is then printed. */
static bool answer(char **args, size_t count)
{
    for (size_t i = 0; i < count && strcmp(args[i], "--") != 0; i++) {
        if (strcmp(args[i], "--help") == 0 || strcmp(args[i], "-h") == 0) {
            print_help(chosen);
            return true;
        }
        if (strcmp(args[i], "--version") == 0) {
            puts("keel " KEEL_VERSION);
            return true;
        }
    }
    return false;
}

static outcome dispatch(char **args, size_t count)
{
    if (count == 0)
        return complain(WRONG_USAGE, "a command is missing: use %s", list_commands(NULL).text);
    const bool asks_for_help = strcmp(args[0], "help") == 0;
    size_t words = 0;
    chosen = find_command(args + asks_for_help, count - asks_for_help, &words);
    if (asks_for_help)
        print_help(chosen);
    if (asks_for_help || answer(args, count))
        return SUCCESS;
    if (!chosen) {
        const bool has_second = words > 0 && count > 1;
        return complain(WRONG_USAGE, "there is no command '%s%s%s': use %s", args[0],
                        has_second ? " " : "", has_second ? args[1] : "",
                        list_commands(words ? args[0] : NULL).text);
    }
    options o;
    const outcome result = read_options(chosen, args + words, count - words, &o);
    return result == SUCCESS ? chosen->run(&o) : result;
}

int main(int argc, char **argv)
{
    outcome result = dispatch(argv + 1, argc > 0 ? (size_t)argc - 1 : 0);
    if (fflush(stdout) != 0 || ferror(stdout))
        result = complain(FAILURE, "cannot write the output: %s", strerror(errno));
    return (int)result;
}
