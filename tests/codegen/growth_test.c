/* A function four times as large takes about four times the memory, however many refs it has. */
#include <criterion/criterion.h>
#include <keel/ir_atomics.h>
#include <keel/ir_exits.h>
#include <keel/ir_roots.h>
#include <keel/port.h>
#include <keel/targets.h>
#include <stdlib.h>

enum {
    SMALL = 500,
    LARGE = 4 * SMALL,
    MOST_GROWTH = 8, /* arrays double, so it may be twice the due; a square gives 16 */
};

typedef struct subject {
    keel_fn *fn;
    keel_value memory;
    keel_symbol make, use, leave;
} subject;

typedef void shape(const subject *s, uint32_t count);

static keel_value new_ref(const subject *s)
{
    keel_value ref;
    keel_call(s->fn, s->make, NULL, &ref);
    return ref;
}

static void refs_that_cross_guards(const subject *s, uint32_t count)
{
    const keel_exit exit = {.handler.symbol = s->leave, .context = s->memory};
    for (uint32_t i = 0; i < count; i++) {
        const keel_value ref = new_ref(s);
        keel_guard(s->fn, ref, &exit);
        keel_call(s->fn, s->use, &ref, NULL);
    }
}

static void refs_that_live_among_words(const subject *s, uint32_t count)
{
    static keel_value values[2 * LARGE];
    for (uint32_t i = 0; i < 2 * count; i++)
        values[i] =
            i % 2 ? new_ref(s) : keel_atomic_load(s->fn, KEEL_PTR, s->memory, 0, KEEL_RELAXED);
    for (uint32_t i = 0; i < 2 * count; i++)
        keel_store(s->fn, s->memory, 8 * (int64_t)i, values[i]);
}

static void slots_of_refs_among_others(const subject *s, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        keel_ref_slot_new(s->fn, 1);
        keel_slot_new(s->fn, 8, 8);
        new_ref(s);
    }
}

static void *count_bytes(void *total, void *block, size_t size)
{
    *(size_t *)total += size;
    if (size)
        return realloc(block, size);
    free(block);
    return NULL;
}

static keel_symbol import(keel_compiler *compiler, const char *name, const char *signature)
{
    return keel_import_function(compiler, name, keel_sig_parse(compiler, signature));
}

static size_t bytes_to_compile(keel_compiler_options options, shape *build, uint32_t count)
{
    size_t total = 0;
    options.allocator = &(keel_allocator){count_bytes, &total};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    cr_assert_not_null(compiler);
    subject s = {.make = import(compiler, "make", "() -> ref"),
                 .use = import(compiler, "use", "(ref)"),
                 .leave = import(compiler, "leave", "(ptr, i32, ptr)")};
    s.fn = keel_fn_begin(compiler, keel_declare(compiler, "f", keel_sig_parse(compiler, "(ptr)")));
    s.memory = keel_param(s.fn, 0);
    const size_t fixed = total;
    build(&s, count);
    keel_ret(s.fn, NULL, 0);
    keel_fn_end(s.fn);
    cr_assert_not_null(keel_compiler_finish(compiler), "%s",
                       keel_compiler_error(compiler)->message);
    keel_compiler_free(compiler);
    return total - fixed;
}

static void expect_linear(const char *name, keel_tier tier, shape *build)
{
    const keel_compiler_options options = {.target = name ? keel_target_named(name) : NULL,
                                           .tier = tier};
    if (name && !options.target)
        return;
    const size_t small = bytes_to_compile(options, build, SMALL);
    const size_t large = bytes_to_compile(options, build, LARGE);
    cr_expect_leq(large, MOST_GROWTH * small, "%s, tier %d: %zu bytes, and then %zu",
                  name ? name : "interpreted", tier, small, large);
}

/* A spill slot is a word on one of these, and two on the other. */
static void expect_linear_everywhere(shape *build)
{
    static const char *const ports[] = {"x86_64", "arm"};
    expect_linear(NULL, KEEL_TIER_INTERP, build);
    for (size_t i = 0; i < KEEL_COUNT(ports); i++) {
        expect_linear(ports[i], KEEL_TIER_FAST, build);
        expect_linear(ports[i], KEEL_TIER_OPT, build);
    }
}

Test(growth, refs_that_cross_guards)
{
    expect_linear_everywhere(refs_that_cross_guards);
}

Test(growth, refs_that_live_among_words)
{
    expect_linear_everywhere(refs_that_live_among_words);
}

Test(growth, slots_of_refs_among_others)
{
    expect_linear_everywhere(slots_of_refs_among_others);
}
