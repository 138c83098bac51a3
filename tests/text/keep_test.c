/* A keeper makes what a new compiler would, whatever it made before. */
#include "failures/back_end/same.h"

#include <criterion/criterion.h>
#include <keel/ir_sites.h>
#include <keel/keep.h>

static void for_each_tier(void (*check)(keel_keeper *keeper, const keel_compiler_options *options))
{
    for (keel_tier tier = 0; tier <= KEEL_TIER_OPT; tier++) {
        const keel_compiler_options options = {.target = keel_target_at(0), .tier = tier};
        keel_keeper *keeper = keel_keeper_new(&options, NULL);
        cr_assert_not_null(keeper);
        check(keeper, &options);
        keel_keeper_free(keeper);
    }
}

typedef struct recipe {
    uint32_t steps;
    bool is_backwards; /* the bodies, and so the sites, are not in the order of the symbols */
    bool is_unfinished;
} recipe;

static void build(keel_compiler *compiler, void *self)
{
    const recipe *r = self;
    const keel_sig sig = keel_sig_parse(compiler, "(ptr) -> ptr");
    keel_symbol functions[2];
    for (int i = 0; i < 2; i++)
        functions[i] = keel_declare(compiler, "twin", sig);
    keel_export(compiler, functions[r->is_backwards]);
    for (int i = 0; i < 2; i++) {
        keel_fn *fn = keel_fn_begin(compiler, functions[i ^ r->is_backwards]);
        keel_site site;
        keel_value sum = keel_patchable(fn, KEEL_SITE_WORD, KEEL_PATCH_LIVE, r->steps, &site);
        for (uint32_t step = 0; step < r->steps; step++)
            sum = keel_add(fn, sum, keel_param(fn, 0));
        keel_ret(fn, &sum, 1);
        if (r->is_unfinished)
            return;
        keel_fn_end(fn);
    }
}

static void check_building(keel_keeper *keeper, const keel_compiler_options *options)
{
    recipe recipes[] = {
        {.steps = 9}, {.steps = 3, .is_backwards = true},
        {.steps = 1}, {.steps = 2, .is_unfinished = true},
        {.steps = 4}, {.steps = 2000}, /* too large for its compilers to be used again */
        {.steps = 5}};
    for (recipe *r = recipes; r < recipes + KEEL_COUNT(recipes); r++) {
        keel_error error;
        keel_kept *fresh = keel_keep_built(build, r, options, NULL);
        const keel_object *object = keel_keeper_build(keeper, build, r, &error);
        if (r->is_unfinished)
            cr_assert(!object && strstr(error.message, "keel_fn_end was not called"));
        else
            cr_assert(fresh && object && are_same_objects(object, fresh->object));
        keel_kept_free(fresh);
    }
}

Test(keeper, builds_the_same_object_after_any_other)
{
    for_each_tier(check_building);
}

static void compare(void *fresh, const keel_object *object)
{
    cr_assert(are_same_objects(object, ((const keel_kept *)fresh)->object));
}

static void check_reading(keel_keeper *keeper, const keel_compiler_options *options)
{
    static const struct {
        const char *ir;
        keel_status status;
    } texts[] = {
        {"import @g()\nfunc @f(%a: i32) -> i32 {\n call @g()\n %q = sdiv 7, %a\n ret %q\n}\n"
         "expect @f(2) -> 3\n",
         KEEL_OK},
        {"export func @f() -> f64 { ret 2.5 }", KEEL_OK},
        {"pins 1\nexport func @f keel () -> ptr { ret $pin0 }", KEEL_OK},
        {"export func @f keel () { ret }", KEEL_OK},
        {"func @f() { nonsense }", KEEL_MALFORMED},
        {"", KEEL_OK},
        {"func @g() { ret }", KEEL_OK},
    };
    for (size_t i = 0; i < KEEL_COUNT(texts); i++) {
        const char *ir = texts[i].ir;
        keel_error error = {0};
        keel_kept *fresh = keel_keep_text(ir, strlen(ir), options, NULL);
        cr_assert_eq(keel_keeper_again(keeper, ir, strlen(ir), compare, fresh, &error),
                     texts[i].status, "%s: %s", ir, error.message);
        keel_kept_free(fresh);
    }
}

Test(keeper, recompiles_the_same_object_after_any_other)
{
    for_each_tier(check_reading);
}
