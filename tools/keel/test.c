/* `keel test`: checks the `expect` lines of files, and counts them. */
#include "runner.h"
#include "tool.h"

/* A file that cannot be loaded counts as one failure, and one that expects nothing as skipped. */
typedef struct tally {
    size_t passed;
    size_t failed;
    size_t skipped;
} tally;

static void report(const runner *r, const char *path, const keel_text_symbol *function,
                   const keel_expectation *expectation, const char *message)
{
    fprintf(stderr, "%s:%u: %s: %s\n", path, expectation->line,
            runner_describe(r, function, expectation).text, message);
}

static void test_text(runner *r, const char *path, const keel_text *text, bool verbose, tally *t)
{
    keel_error error;
    if (runner_load(r, text->object, &error) != KEEL_OK) {
        fprintf(stderr, "%s: %s\n", path, error.message);
        t->failed++;
        return;
    }
    if (text->expectation_count == 0) {
        fprintf(stderr, "%s: skipped, as it has no 'expect' line\n", path);
        t->skipped++;
    }
    for (uint32_t i = 0; i < text->expectation_count; i++) {
        const keel_expectation *expectation = &text->expectations[i];
        const keel_text_symbol *function = &text->symbols[expectation->function.index];
        if (verbose)
            report(r, path, function, expectation, "running");
        if (runner_check(r, &function->signature, expectation, &error) == KEEL_OK) {
            t->passed++;
        } else {
            report(r, path, function, expectation, error.message);
            t->failed++;
        }
    }
}

outcome test_command(const options *o)
{
    runner r;
    keel_error error;
    if (runner_open_for(&r, o->compiler.target, &error) != KEEL_OK) {
        runner_close(&r);
        return complain(FAILURE, "%s", error.message);
    }
    tally t = {0};
    keel_compiler_options checking = o->compiler;
    checking.checks_allocation = true;
    for (size_t i = 0; i < o->operand_count; i++) {
        keel_text *text = load_file(o->operands[i], checking, false);
        if (text)
            test_text(&r, o->operands[i], text, o->verbose, &t);
        else
            t.failed++;
        keel_text_free(text);
    }
    runner_close(&r);
    printf("%zu passed, %zu failed, %zu skipped\n", t.passed, t.failed, t.skipped);
    return t.failed ? FAILURE : SUCCESS;
}
