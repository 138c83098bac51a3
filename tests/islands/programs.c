/* Random programs on the tiny port give the interpreter's results. */
#include "watched.h"

#include "fuzz/programs/check.h"
#include "fuzz/programs/generate.h"

typedef struct tally {
    uint32_t pools;
    uint32_t veneers;
} tally;

static void count_islands(tally *t, uint32_t seed)
{
    const program_plan plan = plan_program(seed, watched_port());
    const keel_compiler_options options = {
        .target = watched_port(), .features = keel_host_features(), .pin_count = plan.pin_count};
    keel_compiler *compiler = keel_compiler_new(&options, NULL);
    generate_program(&plan, compiler, false);
    const keel_object *object = keel_compiler_finish(compiler);
    cr_assert_not_null(object, "%s", keel_compiler_error(compiler)->message);
    t->pools += count_data(object, KEEL_DATA_POOL).items;
    t->veneers += count_data(object, KEEL_DATA_VENEER).items;
    keel_compiler_free(compiler);
}

/* The seeds start at the reach, so that each reach has programs of its own. */
static tally run_programs(uint32_t branch_reach)
{
    watch_tiny_host(branch_reach);
    runner r;
    keel_error error;
    cr_assert_eq(runner_open(&r, &error), KEEL_OK, "%s", error.message);
    keel_heap_free(r.heap);
    r.heap = keel_heap_new(watched_space(), NULL, &error);
    tally t = {0};
    const uint32_t end = branch_reach + (IS_EMULATED ? 80 : 200);
    for (uint32_t seed = branch_reach; seed < end; seed++) {
        cr_assert_eq(check_seed(&r, seed, &error), KEEL_OK, "seed %u: %s", seed, error.message);
        count_islands(&t, seed);
    }
    runner_close(&r);
    cr_assert_gt(watched.farthest_branch, branch_reach / 2);
    cr_assert_gt(watched.farthest_call, branch_reach / 2);
    return t;
}

Test(programs, run_through_pools_that_wait_for_their_deadlines)
{
    cr_assert_gt(run_programs(TINY_BRANCH_REACH).pools, 500);
    cr_assert_gt(watched.farthest_load, TINY_LONG_LOAD_REACH / 2);
}

Test(programs, run_through_thousands_of_islands_at_the_least_reach_that_a_port_may_have)
{
    const tally t = run_programs(LEAST_BRANCH_REACH);
    cr_assert(t.pools > 1000 && t.veneers > 1000, "%u pools and %u veneers", t.pools, t.veneers);
}
