/* The cases of a .kir file: that it compiles, and each of its `expect` lines. */
#include "checks.h"
#include "report.h"

#include <keel/file.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    LINES_SHOWN = 80 /* of a function */
};

/* A file in optional/ asks for what a port need not have. */
static bool is_excused(const char *path, const keel_error *error)
{
    return strstr(path, "/optional/") && (strstr(error->message, "pins, but there can be") ||
                                          strstr(error->message, "have no compare-and-swap"));
}

/* Its lines run from `func @name` to one that ends with a brace. */
static void show_function(const char *source, const char *name)
{
    const char *at = source;
    while ((at = strstr(at, "func @"))) {
        at += strlen("func @");
        if (strncmp(at, name, strlen(name)) == 0 && strchr(" (", at[strlen(name)]))
            break;
    }
    if (!at)
        return;
    printf("\nfunc @");
    for (uint32_t lines = 0; *at && lines < LINES_SHOWN; lines++) {
        const size_t length = strcspn(at, "\n");
        printf("%.*s\n", (int)length, at);
        if (length && at[length - 1] == '}')
            return;
        at += length + (at[length] != '\0');
    }
    puts("    ...");
}

static void run_expectations(trial *t, const char *source, const keel_text *text, const char *way)
{
    for (uint32_t i = 0; i < text->expectation_count; i++) {
        const keel_expectation *expectation = &text->expectations[i];
        const keel_text_symbol *function = &text->symbols[expectation->function.index];
        trial_begin(t, t->check->suspect, "%s:%u: %s, with %s", t->check->path, expectation->line,
                    runner_describe(&t->runner, function, expectation).text, way);
        witness_uses(expectation->function, &t->ledger->current.uses);
        witness_uses((keel_symbol){text->symbol_count - 1}, &t->ledger->current.uses);
        if (trial_wants_showing(t)) {
            show_function(source, function->name);
            report_code(t, text->object, function->name);
            trial_shown();
        }
        keel_error error;
        if (runner_check(&t->runner, &function->signature, expectation, &error) != KEEL_OK)
            trial_require(t, false, "%s", error.message);
    }
}

/* The stubs are compiled last, and the witness takes them for more of the last function. So the
 * text gets an empty one at its end, which every case counts as its own. */
static char *read_source(const char *path, keel_error *error)
{
    size_t size = 0;
    char *source = NULL;
    uint8_t *bytes = keel_file_read(path, NULL, &size, error);
    if (bytes && asprintf(&source, "%s\nfunc @kit.stubs() { ret }\n", (const char *)bytes) < 0) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory");
        source = NULL;
    }
    keel_release(NULL, bytes);
    return source;
}

void check_file(trial *t)
{
    const check *c = t->check;
    if (!c->has_features && !t->space->features)
        return;
    char way[40];
    snprintf(way, sizeof way, "--tier %s%s", c->tier == KEEL_TIER_OPT ? "opt" : "fast",
             c->has_features ? "" : " --features none");
    trial_begin(t, NULL, "compiling %s, with %s", c->path, way);
    witness_forget();

    const keel_text_options options = {
        .file_name = c->path,
        .compiler = {.target = t->target,
                     .features = c->has_features ? t->space->features : 0,
                     .tier = c->tier,
                     .inspect = witness_inspect,
                     .checks_allocation = true}};
    keel_error error = {0};
    char *source = read_source(c->path, &error);
    keel_text *text = source ? keel_text_read(source, strlen(source), &options, &error) : NULL;
    if (!text && is_excused(c->path, &error))
        trial_skip(t, "the port lacks something optional");
    else if (trial_require_compiled(t, text ? NULL : &error) && text) {
        trial_suspect(t, "the machine's reloc_kinds, or an emitter that records one");
        if (trial_require(t, runner_load(&t->runner, text->object, &error) == KEEL_OK, "%s",
                          error.message))
            run_expectations(t, source, text, way);
    }
    keel_text_free(text);
    free(source);
}
