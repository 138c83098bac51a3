/* keel-wasm's command line. */
#include "commands.h"

#include <keel/inspect.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "usage: keel-wasm run      [OPTION...] FILE [ARG...]\n"
    "       keel-wasm snapshot [OPTION...] FILE.wasm -o FILE.img\n"
    "       keel-wasm compile  [OPTION...] FILE.wasm\n"
    "       keel-wasm spec     [OPTION...] FILE.json...\n"
    "\n"
    "  run        run a WASI module or a snapshot, and pass on its exit code\n"
    "  snapshot   save the compiled, instantiated module, before _start\n"
    "  compile    validate and compile every function, and print the time and the size\n"
    "  spec       run test scripts, as wast2json writes them\n"
    "\n"
    "  --tier opt|fast|interp  the best code (the default), the soonest, or the interpreter\n"
    "  --target NAME           the host by default; any other runs in a simulator\n"
    "  --features host|none    the optional CPU features that code may use; another target has "
    "all\n"
    "  --words FORM            how ARM loads a large constant: pool, halves or bytes\n"
    "  --bounds auto|checks    bound memory with guard pages where possible, or check each access\n"
    "  --perf-map              run: name the code for perf, in /tmp/perf-PID.map\n"
    "  -o, --output FILE       snapshot: the image to write\n"
    "  --repeat N              compile: do it N times, and print the best\n"
    "  --dump FILE             compile: write the code to FILE, and its functions to FILE.map\n"
    "  --passes                compile: show each function after each of opt's passes\n"
    "  --check-allocation      have opt check its registers, slowly, as spec always does\n"
    "  --help, --version\n";

typedef enum option_id {
    OPTION_OPERAND = 1, /* as getopt reports one */
    OPTION_HELP = 'h',
    OPTION_OUTPUT = 'o',
    OPTION_VERSION = 256,
    OPTION_TIER,
    OPTION_TARGET,
    OPTION_FEATURES,
    OPTION_WORDS,
    OPTION_BOUNDS,
    OPTION_PERF_MAP,
    OPTION_REPEAT,
    OPTION_DUMP,
    OPTION_PASSES,
    OPTION_CHECK_ALLOCATION,
} option_id;

static const struct option long_options[] = {
    {"help", no_argument, NULL, OPTION_HELP},
    {"version", no_argument, NULL, OPTION_VERSION},
    {"tier", required_argument, NULL, OPTION_TIER},
    {"target", required_argument, NULL, OPTION_TARGET},
    {"features", required_argument, NULL, OPTION_FEATURES},
    {"words", required_argument, NULL, OPTION_WORDS},
    {"bounds", required_argument, NULL, OPTION_BOUNDS},
    {"perf-map", no_argument, NULL, OPTION_PERF_MAP},
    {"output", required_argument, NULL, OPTION_OUTPUT},
    {"repeat", required_argument, NULL, OPTION_REPEAT},
    {"dump", required_argument, NULL, OPTION_DUMP},
    {"passes", no_argument, NULL, OPTION_PASSES},
    {"check-allocation", no_argument, NULL, OPTION_CHECK_ALLOCATION},
    {NULL, 0, NULL, 0},
};

typedef struct command {
    const char *name;
    int (*run)(const wasm_command_line *line);
    bool takes_many;
} command;

static const command commands[] = {
    {"run", wasm_run_command, true},
    {"snapshot", wasm_snapshot_command, false},
    {"compile", wasm_compile_command, false},
    {"spec", wasm_spec_command, true},
};

static _Noreturn void stop(int code, const char *format, ...) KEEL_PRINTF(2, 3);
static void stop(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("keel-wasm: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(code == EXIT_USAGE ? "; see keel-wasm --help\n" : "\n", stderr);
    va_end(arguments);
    exit(code);
}

/* Output that was lost is a failure, however the command went. */
static int flushed(int code)
{
    if (fflush(stdout) != 0)
        stop(EXIT_FAILURE, "standard output: %s", strerror(errno));
    if (ferror(stdout))
        stop(EXIT_FAILURE, "standard output: some of it could not be written");
    return code;
}

static _Noreturn void print_and_exit(const char *text)
{
    fputs(text, stdout);
    exit(flushed(EXIT_SUCCESS));
}

/* Whether the option's value is the second of its two. */
static bool is_second(const char *option, const char *first, const char *second)
{
    if (strcmp(optarg, first) != 0 && strcmp(optarg, second) != 0)
        stop(EXIT_USAGE, "%s is %s or %s, not `%s`", option, first, second, optarg);
    return strcmp(optarg, second) == 0;
}

static void check_choice(keel_status status, const keel_error *error)
{
    if (status != KEEL_OK)
        stop(EXIT_USAGE, "%s", error->message);
}

static void show_pass(const char *pass, const char *text, void *user)
{
    (void)pass, (void)user;
    fputs(text, stdout);
}

static const keel_target *read_target(void)
{
    const keel_target *target = keel_target_named(optarg);
    if (!target)
        stop(EXIT_USAGE, "this build has no target `%s`", optarg);
    return target;
}

static uint32_t read_repeat(void)
{
    char *end = NULL;
    const long long count = strtoll(optarg, &end, 10);
    if (*end || count < 1 || count > UINT32_MAX)
        stop(EXIT_USAGE, "--repeat takes a positive number, not `%s`", optarg);
    return (uint32_t)count;
}

static void belongs_to(const command *chosen, const char *name, const char *option)
{
    if (strcmp(chosen->name, name) != 0)
        stop(EXIT_USAGE, "only `%s` takes %s", name, option);
}

static void read_option(const command *chosen, int option, const char *text,
                        wasm_command_line *line)
{
    keel_error error;
    switch (option) {
    case OPTION_HELP:
        print_and_exit(usage);
    case OPTION_VERSION:
        print_and_exit("keel-wasm " KEEL_VERSION "\n");
    case OPTION_TIER:
        check_choice(keel_tier_named(optarg, &line->options.tier, &error), &error);
        line->names_tier = true;
        break;
    case OPTION_TARGET:
        line->options.target = read_target();
        break;
    case OPTION_FEATURES:
        line->no_features = is_second("--features", "host", "none");
        break;
    case OPTION_WORDS:
        check_choice(keel_word_form_named(optarg, &line->options.word_form, &error), &error);
        break;
    case OPTION_BOUNDS:
        line->options.explicit_checks = is_second("--bounds", "auto", "checks");
        break;
    case OPTION_PERF_MAP:
        belongs_to(chosen, "run", "--perf-map");
        line->perf_map = true;
        break;
    case OPTION_OUTPUT:
        belongs_to(chosen, "snapshot", "-o");
        line->output = optarg;
        break;
    case OPTION_REPEAT:
        belongs_to(chosen, "compile", "--repeat");
        line->repeat = read_repeat();
        break;
    case OPTION_DUMP:
        belongs_to(chosen, "compile", "--dump");
        line->dump = optarg;
        break;
    case OPTION_PASSES:
        belongs_to(chosen, "compile", "--passes");
        line->options.show_pass = show_pass;
        break;
    case OPTION_CHECK_ALLOCATION:
        line->options.checks_allocation = true;
        break;
    case ':':
        stop(EXIT_USAGE, "%s needs a value", text);
    default:
        stop(EXIT_USAGE, "unknown option `%s`", text);
    }
}

/* `argv` starts at the command's name. The operands are gathered just after it. Options may come
 * anywhere, except that all that follows the file of `run` is the guest's. */
static void read_arguments(const command *chosen, int argc, char **argv, wasm_command_line *line)
{
    const char *letters = chosen->run == wasm_run_command ? "+:ho:" : "-:ho:";
    int count = 0;
    for (;;) {
        const char *text = argv[optind];
        const int option = getopt_long(argc, argv, letters, long_options, NULL);
        if (option == -1)
            break;
        if (option == OPTION_OPERAND)
            argv[++count] = optarg;
        else
            read_option(chosen, option, text, line);
    }
    while (optind < argc)
        argv[++count] = argv[optind++];
    argv[count + 1] = NULL;
    line->operands = argv + 1;

    if (count == 0)
        stop(EXIT_USAGE, "`%s` needs a file", chosen->name);
    if (count > 1 && !chosen->takes_many)
        stop(EXIT_USAGE, "`%s` takes one file", chosen->name);
    if (chosen->run == wasm_snapshot_command && !line->output)
        stop(EXIT_USAGE, "`snapshot` needs -o FILE");
}

/* Code for another machine goes in a simulator, unless it is only to be compiled. */
static void leave_the_host(const command *chosen, wasm_options *options)
{
    const keel_machine *machine = keel_target_describe(options->target).machine;
    if (options->tier == KEEL_TIER_INTERP)
        stop(EXIT_USAGE, "the interpreter runs on the host, and not on `%s`", machine->name);
    options->space = NULL;
    options->features = KEEL_BIT(machine->feature_count) - 1;
    if (chosen->run == wasm_compile_command)
        return;
    const keel_engine *engine = keel_any_engine(options->target);
    if (!engine)
        stop(EXIT_FAILURE, "this build has no simulator for `%s`", machine->name);
    keel_error error;
    options->sim =
        keel_sim_new(&(keel_sim_options){.target = options->target, .engine = engine}, &error);
    if (!options->sim)
        stop(EXIT_FAILURE, "%s", error.message);
    options->space = keel_sim_space(options->sim);
    options->features = options->space->features;
}

static const command *find_command(const char *name)
{
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        print_and_exit(usage);
    if (strcmp(name, "--version") == 0)
        print_and_exit("keel-wasm " KEEL_VERSION "\n");
    for (size_t i = 0; i < KEEL_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    stop(EXIT_USAGE, "unknown command `%s`", name);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    const command *chosen = find_command(argv[1]);
    keel_space *space = keel_host_space();
    wasm_command_line line = {.repeat = 1};
    line.options = (wasm_options){.target = keel_target_host(),
                                  .space = space,
                                  .tier = KEEL_TIER_OPT,
                                  .checks_allocation = chosen->run == wasm_spec_command,
                                  .features = space->features};
    read_arguments(chosen, argc - 1, argv + 1, &line);
    if (!line.options.target && !line.names_tier)
        line.options.tier = KEEL_TIER_INTERP;
    if (line.options.target != keel_target_host())
        leave_the_host(chosen, &line.options);
    /* A snapshot or a figure of another tier would not be what was asked for. */
    const bool only_runs = chosen->run == wasm_run_command || chosen->run == wasm_spec_command;
    line.options.may_interpret = only_runs && !line.names_tier && !line.options.sim;
    if (line.no_features)
        line.options.features = 0;
    if (line.perf_map && line.options.sim)
        stop(EXIT_USAGE, "--perf-map names the host's code, and not a simulator's");
    const int code = chosen->run(&line);
    keel_sim_free(line.options.sim);
    return flushed(code);
}
