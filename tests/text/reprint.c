/* From text to IR and back. */
#include "reprint.h"

#include <criterion/criterion.h>
#include <stdlib.h>

char *reprint(const char *source, keel_error *error)
{
    keel_printer *printer = keel_printer_new(NULL, error);
    cr_assert_not_null(printer);
    keel_text_options options = {
        .file_name = "t.kir",
        .compiler = {.tier = KEEL_TIER_INTERP, .inspect = keel_printer_inspect, .user = printer}};
    keel_text *text = keel_text_read(source, strlen(source), &options, error);
    const char *printed = text ? keel_printer_text(printer, text->compiler, text->expectations,
                                                   text->expectation_count, error)
                               : NULL;
    char *copy = printed ? strdup(printed) : NULL;
    keel_text_free(text);
    keel_printer_free(printer);
    return copy;
}

void assert_prints(const char *source, const char *expected)
{
    keel_error error;
    char *printed = reprint(source, &error);
    cr_assert_not_null(printed, "%s", error.message);
    cr_assert(strcmp(printed, expected) == 0, "printed:\n%.2000s\nexpected:\n%.2000s", printed,
              expected);
    free(printed);
}
