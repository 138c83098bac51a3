/* IR that is printed on this host runs on a machine of another word size or byte order, as an
 * image's kept IR must. So no expansion in the builder may depend on either. */
#include "runner.h"
#include "text/reprint.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <keel/file.h>
#include <keel/sim_unicorn.h>
#include <keel/targets.h>
#include <stdlib.h>

static keel_error error;

static void run_as_printed(runner *r, const keel_target *target, const char *path)
{
    size_t size = 0;
    char *source = (char *)keel_file_read(path, NULL, &size, &error);
    char *printed = source ? reprint(source, &error) : NULL;
    cr_assert_not_null(printed, "%s", error.message);
    const keel_text_options options = {.file_name = path, .compiler.target = target};
    keel_text *text = keel_text_read(printed, strlen(printed), &options, &error);
    cr_assert(text && runner_load(r, text->object, &error) == KEEL_OK, "%s", error.message);
    for (uint32_t i = 0; i < text->expectation_count; i++) {
        const keel_expectation *wanted = &text->expectations[i];
        const keel_text_symbol *function = &text->symbols[wanted->function.index];
        if (runner_check(r, &function->signature, wanted, &error) != KEEL_OK)
            cr_assert_fail("%s: @%s: %s", path, function->name, error.message);
    }
    keel_text_free(text);
    free(printed);
    keel_release(NULL, source);
}

static void run_later_stages(const char *name)
{
    const keel_target *target = keel_target_named(name);
    if (!target || !keel_any_engine(target))
        cr_skip_test("this build cannot simulate %s", name);
    runner r;
    cr_assert_eq(runner_open_for(&r, target, &error), KEEL_OK, "%s", error.message);
    glob_t files;
    cr_assert_eq(glob(KIT "/09-*/*.kir", 0, NULL, &files), 0);
    cr_assert_eq(glob(KIT "/1[0-3]-*/*.kir", GLOB_APPEND, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        run_as_printed(&r, target, files.gl_pathv[i]);
    globfree(&files);
    runner_close(&r);
}

Test(kept, printed_ir_runs_with_narrow_words)
{
    run_later_stages("i860");
}

Test(kept, printed_ir_runs_with_narrow_words_that_are_big_endian)
{
    run_later_stages("mips");
}
