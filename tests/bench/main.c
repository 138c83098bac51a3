/* keel-bench's command line. */
#include "bench.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

/* The linker gathers what each BENCH_SUITE defines between these two. */
extern const bench_suite *const suites[] __asm__("__start_bench_suites");
extern const bench_suite *const suites_end[] __asm__("__stop_bench_suites");

static size_t suite_count(void)
{
    return ((uintptr_t)suites_end - (uintptr_t)suites) / sizeof(void *);
}

static void print_help(void)
{
    puts("Usage: keel-bench [--tsv] [--seed N] [--wasm FILE.wasm]... [SUITE...]\n"
         "Runs Keel and a peer in turn, checks their answers, and prints the best figure of each.\n"
         "Lower is better. A SUITE may also be a case, such as emit/tiny, or the start of one.\n"
         "\n"
         "  --tsv             a line per case: name, Keel's figure, the peer's, unit, peer's name\n"
         "  --seed N          other random operations for emit and ir\n"
         "  --wasm FILE.wasm  a WASI program to measure in place of the usual ones. It runs with\n"
         "                    no arguments, reads FILE.input if there is one, and must print what\n"
         "                    FILE.native prints, or without that, what it prints under node\n"
         "\n"
         "Suites:");
    for (size_t i = 0; i < suite_count(); i++)
        printf("  %-8s %s\n", suites[i]->name, suites[i]->summary);
}

__attribute__((noreturn)) static void wrong_usage(const char *problem, const char *argument)
{
    if (problem)
        fprintf(stderr, "keel-bench: %s '%s'\n", problem, argument);
    fputs("Try 'keel-bench --help'.\n", stderr);
    exit(EXIT_USAGE);
}

static uint64_t read_seed(const char *text)
{
    char *end = NULL;
    errno = 0;
    const uint64_t seed = strtoull(text, &end, 0);
    if (errno != 0 || end == text || *end != '\0')
        wrong_usage("a seed is a number, not", text);
    return seed;
}

/* `modules` has room for every argument. */
static bench_options read_options(int argc, char **argv, const char **modules)
{
    static const struct option known[] = {
        {"tsv", no_argument, NULL, 't'},        {"seed", required_argument, NULL, 's'},
        {"wasm", required_argument, NULL, 'w'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},    {0},
    };
    bench_options options = {.seed = 1, .modules = modules};
    for (int option = 0; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 't':
            options.tsv = true;
            break;
        case 's':
            options.seed = read_seed(optarg);
            break;
        case 'w':
            modules[options.module_count++] = optarg;
            break;
        case 'h':
            print_help();
            exit(EXIT_SUCCESS);
        case 'v':
            puts("keel-bench " KEEL_VERSION);
            exit(EXIT_SUCCESS);
        default:
            wrong_usage(NULL, NULL); /* getopt has named the problem */
        }
    }
    options.cases = (const char *const *)argv + optind;
    options.case_count = (size_t)(argc - optind);
    return options;
}

/* Whether a case of this suite can start with `prefix`. */
static bool may_match(const bench_suite *s, const char *prefix)
{
    const size_t length = strcspn(prefix, "/");
    return strncmp(prefix, s->name, length) == 0 && (!prefix[length] || !s->name[length]);
}

static bool names_a_suite(const char *prefix)
{
    for (size_t i = 0; i < suite_count(); i++)
        if (may_match(suites[i], prefix))
            return true;
    return false;
}

static bool is_wanted(const bench_options *options, const bench_suite *s)
{
    for (size_t i = 0; i < options->case_count; i++)
        if (may_match(s, options->cases[i]))
            return true;
    return options->case_count == 0;
}

int main(int argc, char **argv)
{
    const char **modules = bench_allocate((size_t)argc, sizeof *modules);
    const bench_options options = read_options(argc, argv, modules);
    for (size_t i = 0; i < options.case_count; i++)
        if (!names_a_suite(options.cases[i]))
            wrong_usage("no suite is called", options.cases[i]);
    for (size_t i = 0; i < suite_count(); i++)
        if (is_wanted(&options, suites[i]))
            suites[i]->run(&options);
    if (options.case_count > 0 && bench_rows_reported() == 0)
        wrong_usage("no case starts with", options.cases[0]);
    free(modules);
    return EXIT_SUCCESS;
}
