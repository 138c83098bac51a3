/* The calls that no text makes, with each allocation failing in turn. */
#include "../back_end/same.h"
#include "ways.h"

#include <keel/ir_counted.h>
#include <keel/ir_parallel.h>
#include <keel/keep.h>

static void build_packs(keel_compiler *compiler, void *unused)
{
    (void)unused;
    const keel_sig sig = keel_sig_parse(compiler, "keel (ptr, i32, i64) -> (ptr, ref, i64)");
    const keel_symbol self = keel_declare(compiler, "packs", sig);
    keel_export(compiler, self);
    keel_fn *fn = keel_fn_begin(compiler, self);
    const keel_packing packing = {.held = 2, .capacity = 16};
    const keel_block too_many = keel_cold_block_new(fn);
    keel_value pack[3] = {0};
    keel_pack_array(fn, &packing, keel_param(fn, 0), keel_param(fn, 1), too_many, pack);
    keel_value results[3] = {keel_unpack_all(fn, &packing, pack)};
    results[1] = keel_unpack(fn, &packing, pack, 5);
    results[2] = keel_param(fn, 2);
    keel_pack(fn, &packing, &results[1], 1, pack);
    keel_ret(fn, results, KEEL_COUNT(results));
    keel_block_start(fn, too_many);
    keel_trap(fn, KEEL_TRAP_USER);
    keel_fn_end(fn);
}

static void build_lanes(keel_compiler *compiler, void *unused)
{
    (void)unused;
    const keel_sig sig = keel_sig_parse(compiler, "keel (par) -> par");
    const keel_symbol self = keel_declare(compiler, "lanes", sig);
    keel_fn *fn = keel_fn_begin(compiler, self);
    keel_value lanes = keel_par_unary(fn, KEEL_PAR_NORTH, keel_param(fn, 0));
    lanes = keel_add(fn, lanes, keel_const(fn, KEEL_PAR, 1));
    keel_tail_call(fn, self, &lanes);
    keel_fn_end(fn);
}

static const keel_object *build_all(keel_compiler *compiler, const way *w)
{
    build_packs(compiler, NULL);
    if (!w->options.target)
        build_lanes(compiler, NULL);
    return keel_compiler_finish(compiler);
}

/* After an error, a reset makes the compiler as good as new. */
static keel_status builds(void *user, keel_error *error)
{
    const way *w = user;
    keel_compiler *compiler = keel_compiler_new(&w->options, error);
    if (!compiler)
        return error->status;
    const keel_object *object = build_all(compiler, w);
    *error = *keel_compiler_error(compiler);
    if (!object) {
        failing_pause();
        keel_compiler_reset(compiler);
        object = build_all(compiler, w);
        failing_resume();
    }
    FAILING_CHECK(object && are_same_objects(object, w->expected));
    keel_compiler_free(compiler);
    return error->status;
}

static void fail_building(way *w)
{
    keel_compiler *compiler = keel_compiler_new(&w->options, NULL);
    w->expected = build_all(compiler, w);
    cr_assert_not_null(w->expected, "%s", keel_compiler_error(compiler)->message);
    cr_assert_gt(fail_each_call(builds, w), 20);
    keel_compiler_free(compiler);
}

Test(builder, a_compiler_that_ran_out_of_memory_works_once_it_is_reset)
{
    for_each_way(fail_building);
}

static keel_status keeps_built(void *user, keel_error *error)
{
    const way *w = user;
    keel_kept *kept = keel_keep_built(build_packs, NULL, &w->options, error);
    if (!kept)
        return error->status;
    FAILING_CHECK(are_same_objects(kept->object, w->expected));
    keel_kept_free(kept);
    return KEEL_OK;
}

static void fail_each_call_in_keeping(failing_scenario *scenario)
{
    way w = {.options = {.tier = KEEL_TIER_INTERP, .pin_count = 1}};
    keel_kept *kept = keel_keep_built(build_packs, NULL, &w.options, NULL);
    cr_assert_not_null(kept);
    w.expected = kept->object;
    cr_assert_gt(fail_each_call(scenario, &w), 50);
    keel_kept_free(kept);
}

Test(builder, keeping_what_is_built_gives_the_same_object_or_an_error)
{
    fail_each_call_in_keeping(keeps_built);
}

/* Each object is made over the last, and after an error the keeper is as good as new. */
static keel_status keeps_several(void *user, keel_error *error)
{
    const way *w = user;
    keel_keeper *keeper = keel_keeper_new(&w->options, error);
    if (!keeper)
        return error->status;
    keel_status status = KEEL_OK;
    for (int i = 0; i < 3; i++) {
        const keel_object *object = keel_keeper_build(keeper, build_packs, NULL, error);
        if (!object) {
            status = error->status;
            failing_pause();
            object = keel_keeper_build(keeper, build_packs, NULL, NULL);
            failing_resume();
        }
        FAILING_CHECK(object && are_same_objects(object, w->expected));
    }
    keel_keeper_free(keeper);
    return status;
}

Test(builder, a_keeper_that_ran_out_of_memory_makes_the_next_object)
{
    fail_each_call_in_keeping(keeps_several);
}

static keel_status derives(void *unused, keel_error *error)
{
    (void)unused;
    const keel_register_use use = keel_target_register_use(keel_target_at(0));
    keel_target *target = keel_target_derive(keel_target_at(0), &use, NULL, error);
    const keel_status status = target ? KEEL_OK : error->status;
    keel_target_free(target);
    return status;
}

Test(builder, deriving_a_target_can_fail)
{
    cr_assert_eq(fail_each_call(derives, NULL), 1);
}
