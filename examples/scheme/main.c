/* keel-scheme's command line, and its prompt. */
#include "read.h"
#include "threads.h"
#include "units.h"

#include <keel/targets.h>

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB(count) ((size_t)(count) << 20)

enum {
    EXIT_USAGE = 2,
    IS_WIDE = sizeof(scm) == 8,
    HEAP_MIB = IS_WIDE ? 2048 : 256,
    OPT_STACK_MIB = 512,
    STACK_MIB = IS_WIDE ? 2048 : 512, /* the other tiers' frames are ten times the size */
    LEAST_MIB = 8,
    MOST_MIB = IS_WIDE ? 1 << 20 : 1 << 10,
};

static const char usage[] =
    "usage: keel-scheme [OPTION...] [FILE.scm]\n"
    "\n"
    "Runs the file, or with none gives a prompt.\n"
    "\n"
    "  --tier opt|fast|interp  the best code (the default), the soonest, or the interpreter\n"
    "  --image FILE.img        first restore what (save-image \"FILE.img\") saved\n"
    "  --relocate              load the image away from its own address\n"
    "  --trusted               do not check the image's contents, which is quicker if it is large\n"
    "  --gc-stress             move every object at every allocation\n"
    "  --heap-limit MIB        the size of each of the collector's two spaces\n"
    "  --stack-limit MIB       the size of the main thread's stack\n"
    "  --help, --version\n";

typedef struct session {
    const char *image;
    keel_image_options loading;
    source in;
    bool shows_results;
    bool shows_prompts;
    bool has_ended;
    int exit_code;
} session;

/* ---- Reading, evaluating and printing ---- */

static void step(void *self)
{
    session *s = self;
    forget_interrupts();
    if (is_collection_due())
        collect(FALSE);
    if (s->shows_prompts) {
        fputs("> ", stdout);
        fflush(stdout);
    }
    const scm form = read_datum(&s->in);
    s->has_ended = form == END_OF_FILE;
    const scm result = s->has_ended ? UNSPECIFIED : evaluate_form(form, s->in.line);
    if (s->shows_results && result != UNSPECIFIED) {
        print(stdout, result, WRITE);
        putchar('\n');
    }
}

static void recover(void *self)
{
    session *s = self;
    if (s->in.is_within_datum)
        skip_rest_of_line(&s->in);
    clearerr(stdout); /* Ctrl-C may have cut a write short */
}

static void *run_session(void *self, void *first)
{
    (void)first;
    session *s = self;
    keel_fiber_set_limit(&state.os_thread);
    while (!s->has_ended) {
        if (attempt(step, s))
            continue;
        if (!s->shows_results || s->in.is_broken) {
            s->exit_code = EXIT_FAILURE;
            break;
        }
        attempt(recover, s);
    }
    if (s->shows_prompts)
        putchar('\n');
    return NULL;
}

/* ---- The command line ---- */

static _Noreturn void refuse_usage(const char *rule, const char *given)
{
    fprintf(stderr, "keel-scheme: %s `%s`; see keel-scheme --help\n", rule, given);
    exit(EXIT_USAGE);
}

static _Noreturn void finish(int code)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        abandon("the output cannot be written");
    exit(code);
}

static keel_tier read_tier(const char *name)
{
    keel_tier tier = KEEL_TIER_INTERP;
    if (keel_tier_named(name, &tier, NULL) != KEEL_OK)
        refuse_usage("--tier is opt, fast or interp, not", name);
    if (tier != KEEL_TIER_INTERP && !vm.compiler.target)
        refuse_usage("this machine has no port, and so no tier", name);
    return tier;
}

static size_t read_mebibytes(const char *text)
{
    char *end = NULL;
    const long count = strtol(text, &end, 10);
    if (*end || count < LEAST_MIB || count > MOST_MIB)
        refuse_usage("a limit is a number of MiB, at least 8, that this machine can map, not",
                     text);
    return MIB(count);
}

static void read_option(session *s, int letter, const char *text)
{
    switch (letter) {
    case 'h':
    case 'v':
        fputs(letter == 'h' ? usage : "keel-scheme " KEEL_VERSION "\n", stdout);
        finish(EXIT_SUCCESS);
    case 't':
        vm.compiler.tier = read_tier(optarg);
        vm.is_tier_named = true;
        break;
    case 'i':
        s->image = optarg;
        break;
    case 'r':
        s->loading.position = KEEL_IMAGE_RELOCATED;
        break;
    case 'u':
        s->loading.trusted = true;
        break;
    case 'g':
        vm.stresses_gc = true;
        break;
    case 'm':
        vm.heap_limit = read_mebibytes(optarg);
        break;
    case 's':
        vm.stack_limit = read_mebibytes(optarg);
        break;
    default:
        refuse_usage(letter == ':' ? "a value must follow" : "unknown option", text);
    }
}

static void read_arguments(session *s, int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {"tier", required_argument, NULL, 't'},
        {"image", required_argument, NULL, 'i'},
        {"relocate", no_argument, NULL, 'r'},
        {"trusted", no_argument, NULL, 'u'},
        {"gc-stress", no_argument, NULL, 'g'},
        {"heap-limit", required_argument, NULL, 'm'},
        {"stack-limit", required_argument, NULL, 's'},
        {NULL, 0, NULL, 0},
    };
    for (int letter = 0; (letter = getopt_long(argc, argv, ":h", options, NULL)) != -1;)
        read_option(s, letter, argv[optind - 1]);
    if (argc - optind > 1)
        refuse_usage("it runs one file, and not also", argv[optind + 1]);

    s->shows_results = optind == argc;
    s->shows_prompts = s->shows_results && isatty(STDIN_FILENO);
    static char buffer[SOURCE_BUFFER_SIZE];
    s->in = (source){.buffer = buffer, .descriptor = STDIN_FILENO, .name = "stdin", .line = 1};
    if (s->shows_results)
        return;
    s->in.name = argv[optind];
    s->in.descriptor = open(s->in.name, O_RDONLY);
    if (s->in.descriptor < 0)
        abandon("%s: %s", s->in.name, strerror(errno));
}

int main(int argc, char **argv)
{
    static session s;
    const keel_target *port = keel_target_host();
    vm.compiler = (keel_compiler_options){.target = port,
                                          .features = keel_host_features(),
                                          .tier = port ? KEEL_TIER_OPT : KEEL_TIER_INTERP,
                                          .pin_count = PIN_COUNT};
    vm.heap_limit = MIB(HEAP_MIB);
    read_arguments(&s, argc, argv);
    if (s.image)
        restore_world(s.image, s.loading);
    else
        start_world();
    if (!vm.stack_limit)
        vm.stack_limit = MIB(vm.compiler.tier == KEEL_TIER_OPT ? OPT_STACK_MIB : STACK_MIB);
    if (s.shows_results)
        catch_interrupts();
    run_main_thread(run_session, &s);
    finish(s.exit_code);
}
