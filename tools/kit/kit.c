/* Runs the chosen stages until one fails, and sums up. */
#include "kit.h"

#include "report.h"
#include "stages.h"

#include <keel/sim_unicorn.h>

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WRONG_USAGE = 2,
    DEFAULT_SECONDS = 10,
    MAX_CHECKS = 256,
    WAYS = 4, /* each tier, with all and with no features */
};

typedef struct choice {
    size_t first;
    size_t last;
    bool is_partial;
    uint32_t seconds;
} choice;

static bool find_stage(const char *name, size_t *index)
{
    for (*index = 0; *index < stage_count; ++*index)
        if (strcmp(stages[*index].name, name) == 0)
            return true;
    fprintf(stderr, "There is no stage '%s'. These are the stages, and what each first needs:\n",
            name);
    for (size_t i = 0; i < stage_count; i++)
        fprintf(stderr, "  %-15s %s\n", stages[i].name, stages[i].needs);
    return false;
}

static bool read_option(const char *option, const char *value, choice *c)
{
    const bool is_single = strcmp(option, "--stage") == 0;
    if (value && (is_single || strcmp(option, "--through") == 0)) {
        const bool is_known = find_stage(value, &c->last);
        c->first = is_single ? c->last : 0;
        c->is_partial = true;
        return is_known;
    }
    char *end = NULL;
    const long seconds = value && strcmp(option, "--seconds") == 0 ? strtol(value, &end, 10) : 0;
    c->seconds = (uint32_t)seconds;
    if (seconds > 0 && seconds <= SHRT_MAX && !*end)
        return true;
    fprintf(stderr, "'%s' is not --stage STAGE, --through STAGE or --seconds NUMBER.\n", option);
    return false;
}

/* A pattern that matches nothing stands for itself, and fails as a file that cannot be read. */
static size_t list_checks(const stage *s, const char *folder, glob_t *files, check *checks)
{
    size_t count = 0;
    for (; count < KEEL_COUNT(s->checks) && s->checks[count]; count++)
        checks[count] = (check){.run = s->checks[count]};
    for (size_t i = 0; i < KEEL_COUNT(s->files) && s->files[i]; i++) {
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, "%s/%s", folder, s->files[i]);
        if (glob(pattern, GLOB_NOCHECK | (i ? GLOB_APPEND : 0), NULL, files) != 0 ||
            count + WAYS * files->gl_pathc > MAX_CHECKS)
            abort();
    }
    for (uint32_t way = 0; way < WAYS; way++)
        for (size_t i = 0; i < files->gl_pathc; i++)
            checks[count++] =
                (check){check_file, files->gl_pathv[i], way / 2 ? KEEL_TIER_OPT : KEEL_TIER_FAST,
                        way % 2 == 0, s->suspect};
    return count;
}

static void run_stage(trial *t, const stage *s, const char *folder, tally *total)
{
    static check checks[MAX_CHECKS];
    glob_t files = {0};
    const ledger *l = t->ledger;
    trial_run(t, checks, list_checks(s, folder, &files, checks), s->runs_code);

    const tally own = l->stage;
    printf("%-15s %-7s %5zu passed", s->name,
           own.failed   ? "FAILED"
           : own.passed ? "ok"
                        : "skipped",
           own.passed);
    if (own.failed)
        printf(", %zu failed", own.failed);
    if (own.skipped)
        printf(", %zu skipped: %s", own.skipped, l->skip_reason);
    putchar('\n');
    if (own.failed) {
        report_failure(l);
        printf("new here:  %s\n", s->needs);
        if (s->runs_code)
            trial_replay(t, checks);
        putchar('\n');
    }
    globfree(&files);
    total->passed += own.passed;
    total->failed += own.failed;
    total->skipped += own.skipped;
}

static bool is_whole(const kit_subject *subject)
{
    if (subject->is_unfinished)
        puts("The port is not whole: its target.cmake says UNFINISHED.");
    if (subject->is_on_ucontext)
        puts("The port is not whole: it switches with ucontext.");
    return !subject->is_unfinished && !subject->is_on_ucontext;
}

int kit_run(const kit_subject *subject, char **args, size_t count)
{
    choice c = {.last = stage_count - 1, .seconds = DEFAULT_SECONDS};
    for (size_t i = 0; i < count; i += 2)
        if (!read_option(args[i], i + 1 < count ? args[i + 1] : NULL, &c))
            return WRONG_USAGE;
    const bool is_native = subject->port->machine == keel_host_machine();
    trial t = {.port = subject->port,
               .tool_prefix = is_native ? subject->tool_prefix : NULL,
               .seconds = c.seconds,
               .is_native = is_native};
    if (!trial_open(&t)) {
        perror("keel-kit");
        return EXIT_FAILURE;
    }

    tally total = {0};
    size_t next = c.first;
    for (; next <= c.last && !total.failed; next++) {
        if (stages[next].runs_code && !is_native && !keel_any_engine(t.port)) {
            puts("The other stages run code, and this build has no simulator for the machine.");
            break;
        }
        run_stage(&t, &stages[next], subject->cases, &total);
    }
    const size_t unreached = c.last + 1 - next;
    if (unreached)
        printf("Not reached, and each counted as skipped: %zu stages, from %s on.\n", unreached,
               stages[next].name);
    const bool has_passed = !total.failed && !unreached && (c.is_partial || is_whole(subject));
    printf("%zu passed, %zu failed, %zu skipped\n", total.passed, total.failed,
           total.skipped + unreached);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
