/* The reader, the printer and kept IR, with each allocation failing in turn. */
#include "../back_end/same.h"
#include "ways.h"

#include <keel/file.h>
#include <keel/keep.h>
#include <keel/text.h>

static char *sample;
static size_t sample_size;

static void read_sample(void)
{
    sample = (char *)keel_file_read(SAMPLE, NULL, &sample_size, NULL);
    cr_assert_not_null(sample);
}

static void free_sample(void)
{
    keel_release(NULL, sample);
}

TestSuite(text, .init = read_sample, .fini = free_sample);

static void check_visited(void *w, const keel_object *object)
{
    FAILING_CHECK(are_same_objects(object, ((const way *)w)->expected));
}

static keel_status keeps_again(void *w, keel_error *error)
{
    return keel_keep_again(&((const way *)w)->options, sample, sample_size, check_visited, w,
                           error);
}

static void fail_keeping(way *w)
{
    keel_error error;
    keel_kept *kept = keel_keep_text(sample, sample_size, &w->options, &error);
    cr_assert_not_null(kept, "%s", error.message);
    w->expected = kept->object;
    cr_assert_gt(fail_each_call(keeps_again, w), 50);
    keel_kept_free(kept);
}

Test(text, reading_and_keeping_give_the_same_object_or_an_error)
{
    for_each_way(fail_keeping);
}

/* The caller frees the printer. */
static const char *reprint(keel_printer *printer, keel_error *error)
{
    const keel_text_options options = {
        .compiler = {.tier = KEEL_TIER_INTERP, .inspect = keel_printer_inspect, .user = printer}};
    keel_text *text = keel_text_read(sample, sample_size, &options, error);
    const char *printed = text ? keel_printer_text(printer, text->compiler, text->expectations,
                                                   text->expectation_count, error)
                               : NULL;
    keel_text_free(text);
    return printed;
}

static keel_status prints(void *expected, keel_error *error)
{
    keel_printer *printer = keel_printer_new(NULL, error);
    const char *printed = printer ? reprint(printer, error) : NULL;
    FAILING_CHECK(!printed || strcmp(printed, *(const char **)expected) == 0);
    keel_printer_free(printer);
    return printed ? KEEL_OK : error->status;
}

static keel_status reads_and_writes_a_float(void *unused, keel_error *error)
{
    (void)unused;
    uint64_t bits = 0;
    FAILING_TRY(keel_literal_read("0.1", 3, KEEL_F32, 8, &bits, error));
    FAILING_CHECK(strcmp(keel_literal_of(KEEL_F32, 8, bits).text, "0.1") == 0);
    return KEEL_OK;
}

Test(text, a_float_is_read_and_written_in_a_locale_of_its_own)
{
    fail_each_call(reads_and_writes_a_float, NULL);
}

static keel_status keeps(void *user, keel_error *error)
{
    static const char source[] = "func @f() {\n ret\n}\n";
    keel_kept *kept = keel_keep_text(source, strlen(source), user, error);
    const keel_status status = kept ? KEEL_OK : error->status;
    keel_kept_free(kept);
    return status;
}

Test(text, keeping_a_text_can_fail)
{
    fail_each_call(keeps, &(keel_compiler_options){.tier = KEEL_TIER_INTERP});
}

Test(text, printing_gives_the_same_text_or_an_error)
{
    keel_printer *printer = keel_printer_new(NULL, NULL);
    const char *expected = reprint(printer, NULL);
    cr_assert_not_null(expected);
    cr_assert_gt(fail_each_call(prints, (void *)&expected), 50);
    keel_printer_free(printer);
}
