/* The kit's calls, tail calls, traps, throws and moving refs, in conventions of a VM's own. */
#include "port.h"
#include "runner.h"
#include "uses.h"

#include <keel/file.h>
#include <keel/targets.h>

static const char *const files[] = {
    HERE "/preserved.kir",         KIT "/05-calls/direct.kir", KIT "/05-calls/host.kir",
    KIT "/05-calls/pins.kir",      KIT "/05-calls/tail.kir",   KIT "/06-floating-point/calls.kir",
    KIT "/07-traps/causes.kir",    KIT "/07-traps/stack.kir",  KIT "/11-exits/throws.kir",
    KIT "/13-roots/arguments.kir", KIT "/13-roots/moving.kir",
};

static const keel_tier tiers[] = {KEEL_TIER_FAST, KEEL_TIER_OPT};

static keel_status check_text(runner *r, const keel_text *text, keel_error *error)
{
    keel_status status = runner_load(r, text->object, error);
    const keel_expectation *end = text->expectations + text->expectation_count;
    for (const keel_expectation *at = text->expectations; status == KEEL_OK && at < end; at++)
        if (runner_check(r, &text->symbols[at->function.index].signature, at, error) != KEEL_OK)
            status = keel_error_locate(error, "line %u", at->line);
    return status;
}

static void check_file(runner *r, const char *path, const keel_target *target)
{
    keel_error error;
    size_t size = 0;
    char *source = (char *)keel_file_read(path, NULL, &size, &error);
    cr_assert_not_null(source, "%s", error.message);
    for (size_t i = 0; i < KEEL_COUNT(tiers); i++) {
        const keel_text_options options = {.file_name = "text",
                                           .compiler = {.target = target,
                                                        .features = keel_host_features(),
                                                        .tier = tiers[i],
                                                        .checks_allocation = true}};
        keel_text *text = keel_text_read(source, size, &options, &error);
        cr_expect(text && check_text(r, text, &error) == KEEL_OK, "%s, in tier %u: %s", path,
                  tiers[i], error.message);
        keel_text_free(text);
    }
    keel_release(NULL, source);
}

static void check_appetite(appetite wanted, uint64_t seed)
{
    require_port();
    keel_error error;
    runner r;
    const keel_register_use use = choose_use(keel_target_host(), wanted, seed);
    keel_target *target = keel_target_derive(keel_target_host(), &use, NULL, &error);
    cr_assert(target && runner_open(&r, &error) == KEEL_OK, "%s", error.message);
    for (size_t i = 0; i < KEEL_COUNT(files); i++)
        check_file(&r, files[i], target);
    runner_close(&r);
    keel_target_free(target);
}

Test(own_convention, with_no_callee_saved_register)
{
    check_appetite((appetite){.pins = 2, .args = 16, .results = 16}, 1);
}

Test(own_convention, with_some_callee_saved_registers)
{
    check_appetite((appetite){.pins = 2, .preserved = 3, .args = 3, .results = 1}, 2);
}

Test(own_convention, with_every_callee_saved_register)
{
    check_appetite((appetite){.pins = 2, .preserved = 32, .args = 2, .results = 2}, 3);
}

Test(own_convention, with_no_argument_or_result_register)
{
    check_appetite((appetite){.pins = 2, .preserved = 1}, 4);
}
