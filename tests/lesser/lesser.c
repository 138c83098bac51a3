/* The shared expansions, on the host's port made as poor as the poorest. */
#include "fuzz/programs/lesser.h"
#include "runner.h"

#include <keel/asm.h>
#include <keel/file.h>
#include <keel/targets.h>

#include <criterion/criterion.h>
#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

static runner r;
static keel_error error;

static void open_runner(void)
{
    if (!keel_target_host())
        cr_skip_test("the host has no port");
    cr_assert_eq(runner_open(&r, &error), KEEL_OK, "%s", error.message);
}

static void close_runner(void)
{
    runner_close(&r);
}

TestSuite(lesser, .init = open_runner, .fini = close_runner, .timeout = 120);

static keel_text *load(const char *name, const char *source, uint64_t choice, keel_tier tier)
{
    const keel_text_options options = {.file_name = name,
                                       .compiler = {.target = lesser_host(choice),
                                                    .features = keel_host_features(),
                                                    .tier = tier,
                                                    .checks_allocation = true}};
    keel_text *text = keel_text_read(source, strlen(source), &options, &error);
    cr_assert(text && runner_load(&r, text->object, &error) == KEEL_OK, "%s", error.message);
    return text;
}

static void run_kit(uint64_t choice, keel_tier tier)
{
    glob_t files;
    cr_assert_eq(glob(KIT "/[0-9]*/*.kir", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size_t size = 0;
        char *source = (char *)keel_file_read(files.gl_pathv[i], NULL, &size, &error);
        cr_assert(source, "%s", error.message);
        keel_text *text = load(files.gl_pathv[i], source, choice, tier);
        for (uint32_t k = 0; k < text->expectation_count; k++) {
            const keel_expectation *wanted = &text->expectations[k];
            if (runner_check(&r, &text->symbols[wanted->function.index].signature, wanted, &error))
                cr_assert_fail("%s:%u: %s", files.gl_pathv[i], wanted->line, error.message);
        }
        keel_text_free(text);
        keel_release(NULL, source);
    }
    globfree(&files);
}

Test(lesser, the_kit_passes_with_strict_alignment_and_odd_nans)
{
    run_kit(LESSER_QUIRKS, KEEL_TIER_FAST);
}

Test(lesser, the_kit_passes_with_no_optional_rule_either)
{
    run_kit(UINT64_MAX, KEEL_TIER_FAST);
}

Test(lesser, the_kit_passes_so_when_it_is_optimised)
{
    run_kit(UINT64_MAX, KEEL_TIER_OPT);
}

Test(lesser, a_store_of_bytes_that_traps_writes_nothing)
{
    keel_text *text = load("poke",
                           "export func @little(%p: ptr) {\n"
                           "    store [%p], -1:i64 may_trap unaligned little\n"
                           "    ret\n"
                           "}\n"
                           "export func @big(%p: ptr) {\n"
                           "    store [%p], -1:i64 may_trap unaligned big\n"
                           "    ret\n"
                           "}",
                           LESSER_QUIRKS, KEEL_TIER_FAST);
    /* The pages on either side can be read, so only a write finds their edges. */
    const size_t size = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *pages = mmap(NULL, 3 * size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(pages != MAP_FAILED && mprotect(pages + size, size, PROT_READ | PROT_WRITE) == 0);
    for (uint32_t function = 0; function < 2; function++)
        for (size_t edge = 1; edge <= 2; edge++)
            for (size_t before = 1; before < 8; before++) {
                const uint64_t address = (uintptr_t)pages + edge * size - before;
                cr_assert_eq(runner_call(&r, (keel_symbol){function}, &address, &error), KEEL_OK);
                cr_assert_eq(r.cause, KEEL_TRAP_MEMORY);
            }
    cr_assert_eq(memcmp(pages, pages + size, size), 0);
    munmap(pages, 3 * size);
    keel_text_free(text);
}

Test(lesser, the_assembler_puts_an_odd_nan_right)
{
    keel_asm *a = keel_asm_new(lesser_host(LESSER_QUIRKS), keel_host_features(), NULL, &error);
    cr_assert(a, "%s", error.message);
    const keel_reg x = keel_asm_reg(a, KEEL_ROLE_TEMPORARY, KEEL_F64, 0);
    const keel_symbol ratio = keel_asm_declare_as(a, "ratio", "(f64) -> f64");
    keel_asm_begin(a, ratio);
    keel_asm_receive(a, &x, 1);
    keel_asm_binary(a, KEEL_OP_FDIV, KEEL_F64, x, x, x);
    keel_asm_return(a, &x, 1);
    const keel_object *object = keel_asm_finish(a);
    cr_assert(object && runner_load(&r, object, &error) == KEEL_OK);

    double (*function)(double) = (double (*)(double))keel_code_pointer(r.code, ratio);
    const double nan = function(0);
    cr_assert_eq(keel_read(&nan, sizeof nan, KEEL_HOST_ORDER), UINT64_C(0x7ff8000000000000));
    cr_assert(function(3) == 1);
    keel_asm_free(a);
}
