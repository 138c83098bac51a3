/* The ctx suite: switches and fibers against Boost.Context. */
#include "bench.h"
#include "switches.h"

#include <fenv.h>
#include <math.h>

enum {
    COUNT = 10 * RING_SIZE,
    ROUNDS = 60,
};

typedef struct contest {
    const char *name;
    uint32_t steps; /* that a round is divided into: its switches, or 1 */
    switch_case *keel;
    const char *peer_name;
    switch_case *peers[2]; /* the better one counts */
} contest;

static const contest contests[] = {
    {"ctx/pingpong", 2, raw_pingpong, "Boost ontop_fcontext", {boost_ontop_pingpong}},
    {"ctx/pingpong-lean", 2, raw_pingpong_lean, "Boost jump_fcontext", {boost_jump_pingpong}},
    {"ctx/deep-lean", 2, raw_deep_lean, "Boost, the better", {boost_ontop_deep, boost_jump_deep}},
    {"ctx/create", 1, raw_create, "Boost, on one reused stack", {boost_create}},
    {"ctx/fiber-over-raw", 2, fiber_pingpong, "keel_ctx_switch", {raw_pingpong}},
    {"ctx/fiber", 2, fiber_pingpong, "Boost fiber", {boost_fiber_pingpong}},
    {"ctx/fiber-deep", 2, fiber_deep, "Boost fiber", {boost_fiber_deep}},
    {"ctx/fiber-create", 1, fiber_create, "Boost fiber, pooled", {boost_fiber_create}},
    {"ctx/fiber-ring", 1, fiber_ring, "Boost fiber, guarded", {boost_fiber_ring}},
};

static double time_rounds(const void *context)
{
    switch_case *run = *(switch_case *const *)context;
    /* Loading an MXCSR whose flags differ is slow. Both sides start with none, and raise none. */
    feclearexcept(FE_ALL_EXCEPT);
    const uint64_t start = bench_now();
    const uintptr_t completed = run(COUNT);
    const double elapsed = bench_ns_since(start);
    if (completed != COUNT)
        bench_fail("%zu rounds of switches were completed, out of %d", (size_t)completed, COUNT);
    return elapsed / COUNT;
}

static void run_ctx_suite(const bench_options *options)
{
    for (const contest *c = contests; c < contests + KEEL_COUNT(contests); c++) {
        if (!bench_wants(options, c->name))
            continue;
        bench_side sides[] = {{time_rounds, &c->keel, HUGE_VAL},
                              {time_rounds, &c->peers[0], HUGE_VAL},
                              {time_rounds, &c->peers[1], HUGE_VAL}};
        bench_race(sides, c->peers[1] ? 3 : 2, ROUNDS);
        const double peer = fmin(sides[1].best, sides[2].best);
        bench_report(options, (bench_row){c->name, sides[0].best / c->steps, peer / c->steps, "ns",
                                          c->peer_name});
    }
}

BENCH_SUITE(ctx, run_ctx_suite, "switches and fibers against Boost.Context");
