/* The helpers of support.h. */
#include "support.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_PASSES = 8
};

runner the_runner;

static struct {
    char *pass;
    char *text;
} passes[MOST_PASSES];

static char *speech;
static size_t speech_size;
static FILE *speaker;

static void forget_passes(void)
{
    for (size_t i = 0; i < MOST_PASSES; i++) {
        free(passes[i].pass);
        free(passes[i].text);
    }
    memset(passes, 0, sizeof passes);
}

void open_runner(void)
{
    keel_error error;
    cr_assert_eq(runner_open(&the_runner, &error), KEEL_OK, "%s", error.message);
}

void close_runner(void)
{
    runner_close(&the_runner);
    forget_passes();
    free(speech);
}

static void keep_pass(const char *pass, const char *text, void *unused)
{
    (void)unused;
    size_t i = 0;
    while (passes[i].pass && strcmp(passes[i].pass, pass) != 0)
        i++;
    cr_assert_lt(i, MOST_PASSES - 1);
    free(passes[i].text);
    passes[i].text = strdup(text);
    if (!passes[i].pass)
        passes[i].pass = strdup(pass);
}

keel_compiler_options opt_options(void)
{
    return (keel_compiler_options){.target = keel_target_host(),
                                   .features = keel_host_features(),
                                   .tier = KEEL_TIER_OPT,
                                   .checks_allocation = true};
}

void optimise(const char *source)
{
    keel_error error;
    keel_text_options options = {.file_name = "test", .compiler = opt_options()};
    options.compiler.show_pass = keep_pass;
    forget_passes();
    keel_text *text = keel_text_read(source, strlen(source), &options, &error);
    cr_assert(text && runner_load(&the_runner, text->object, &error) == KEEL_OK, "%s",
              error.message);
    for (uint32_t i = 0; i < text->expectation_count; i++) {
        const keel_expectation *wanted = &text->expectations[i];
        const keel_signature *signature = &text->symbols[wanted->function.index].signature;
        if (runner_check(&the_runner, signature, wanted, &error) != KEEL_OK)
            cr_assert_fail("line %u: %s\n%s", wanted->line, error.message, shown("layout"));
    }
    keel_text_free(text);
}

void say(const char *format, ...)
{
    if (!speaker) {
        free(speech);
        speaker = open_memstream(&speech, &speech_size);
    }
    va_list arguments;
    va_start(arguments, format);
    vfprintf(speaker, format, arguments);
    va_end(arguments);
}

const char *said(void)
{
    cr_assert_eq(fclose(speaker), 0);
    speaker = NULL;
    return speech;
}

const char *shown(const char *pass)
{
    for (size_t i = 0; passes[i].pass; i++)
        if (strcmp(passes[i].pass, pass) == 0)
            return passes[i].text;
    return "";
}

static bool holds(const char *line, const char *words)
{
    return memmem(line, strcspn(line, "\n"), words, strlen(words)) != NULL;
}

static uint32_t count_lines(const char *pass, const char *words, bool only_hot)
{
    uint32_t count = 0;
    bool is_hot = false;
    cr_assert_str_not_empty(shown(pass), "there was no pass `%s`", pass);
    for (const char *line = shown(pass); *line; line = strchr(line, '\n') + 1) {
        if (*line == 'b')
            is_hot = holds(line, "in the loop") && !holds(line, "cold");
        else
            count += *line == ' ' && holds(line, words) && (is_hot || !only_hot);
    }
    return count;
}

uint32_t lines_with(const char *pass, const char *words)
{
    return count_lines(pass, words, false);
}

uint32_t hot_lines_with(const char *pass, const char *words)
{
    return count_lines(pass, words, true);
}
