/* What the fuzzers of IR share: the ways to compile, and the check that printed IR reads back. */
#ifndef TESTS_GUIDED_IR_ORACLE_H
#define TESTS_GUIDED_IR_ORACLE_H

#include "guided/fuzzer.h"

#include <keel/registers.h>
#include <keel/targets.h>
#include <keel/text.h>

#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const char *what, const char *detail)
{
    if (holds)
        return;
    fprintf(stderr, "%s:\n%s\n", what, detail);
    abort();
}

/* A port, with its tier, features and form of constants, for any number. */
static inline keel_compiler_options way_to_compile(uint32_t number)
{
    uint32_t ports = 0;
    while (keel_target_at(ports))
        ports++;
    require(ports > 0, "there is no port", "");
    const uint32_t rest = number / ports;
    return (keel_compiler_options){.target = keel_target_at(number % ports),
                                   .tier = rest % 2 ? KEEL_TIER_OPT : KEEL_TIER_FAST,
                                   .features = rest / 2 % 2 ? 0 : ~(keel_features)0,
                                   .word_form = (keel_word_form)(rest / 4 % KEEL_WORD_FORMS),
                                   .checks_allocation = true};
}

/* Whether a port may give this error for IR that the interpreter has accepted. */
static inline bool is_fair_refusal(const keel_error *error, const keel_target *target)
{
    const bool needs_wide_word = strstr(error->message, "does not fit in ptr") ||
                                 strstr(error->message, "does not fit in ref") ||
                                 strstr(error->message, "is i64, expected i32, ptr or ref") ||
                                 (strstr(error->message, "atomic_") &&
                                  strstr(error->message, "is i64, expected i32 or ptr"));
    return error->status == KEEL_UNSUPPORTED || error->status == KEEL_LIMIT ||
           (needs_wide_word && keel_target_data_model(target).word_size == 4);
}

/* What the text prints as, for the caller to free. NULL if it is refused. */
static inline char *reprinted(const char *bytes, size_t size, keel_error *error)
{
    keel_printer *printer = keel_printer_new(NULL, NULL);
    const keel_text_options options = {
        .compiler = {.tier = KEEL_TIER_INTERP, .inspect = keel_printer_inspect, .user = printer}};
    keel_text *text = keel_text_read(bytes, size, &options, error);
    char *copy = NULL;
    if (text) {
        const char *printed = keel_printer_text(printer, text->compiler, text->expectations,
                                                text->expectation_count, error);
        require(printed, "what was read does not print", printed ? "" : error->message);
        copy = strdup(printed);
    }
    keel_text_free(text);
    keel_printer_free(printer);
    return copy;
}

static inline void require_round_trip(const char *printed)
{
    keel_error error = {0};
    char *again = reprinted(printed, strlen(printed), &error);
    if (!again || strcmp(printed, again) != 0) {
        fprintf(stderr, "%s", printed);
        require(false, "that does not read back, but gives", again ? again : error.message);
    }
    free(again);
}

#endif
