/* The verifier accepts a use exactly when every path to it makes the value. */
#include "../fuzz/random.h"
#include "scaling.h"

#include <criterion/criterion.h>
#include <keel/ir.h>
#include <stdlib.h>

static keel_compiler *compiler;

static void make_compiler(void)
{
    compiler = keel_compiler_new(&(keel_compiler_options){.tier = KEEL_TIER_INTERP}, NULL);
    cr_assert_not_null(compiler);
}

static void free_compiler(void)
{
    keel_compiler_free(compiler);
}

TestSuite(verify, .init = make_compiler, .fini = free_compiler);

static keel_fn *begin(void)
{
    keel_compiler_reset(compiler);
    return keel_fn_begin(compiler,
                         keel_declare(compiler, "f", keel_sig_parse(compiler, "(i32) -> i32")));
}

Test(verify, a_value_made_after_a_side_exit_does_not_reach_its_target)
{
    keel_fn *fn = begin();
    keel_block first = keel_block_new(fn);
    keel_block out = keel_block_new(fn);
    keel_block_start(fn, first);
    keel_jump_if(fn, keel_param(fn, 0), out);
    keel_value late = keel_unary(fn, KEEL_OP_NEG, keel_param(fn, 0));
    keel_block_start(fn, out);
    keel_ret(fn, &late, 1);
    cr_assert_eq(keel_fn_end(fn), KEEL_INVALID);
    const char *message = keel_compiler_error(compiler)->message;
    cr_expect(
        strstr(message, "f: value ") &&
            strstr(message, "(i32) is made in block 1, but a path reaches its use in block 2"),
        "%s", message);
}

/* A row of steps, each of which may start a block, and may branch or jump to a step that does. */
enum {
    STEPS = 14
};

typedef struct step {
    bool starts_block;
    bool branches;
    bool goes_on;
    uint32_t target;
} step;

static bool reaches(const step *steps, uint32_t from, uint32_t goal, uint32_t avoid, bool *seen)
{
    if (from == STEPS || from == avoid || seen[from])
        return false;
    seen[from] = true;
    const step *s = &steps[from];
    return from == goal || (s->branches && reaches(steps, s->target, goal, avoid, seen)) ||
           (s->goes_on && reaches(steps, from + 1, goal, avoid, seen));
}

static keel_status build_steps(const step *steps, uint32_t made_at, uint32_t used_at)
{
    keel_fn *fn = begin();
    keel_value param = keel_param(fn, 0);
    keel_value value = KEEL_NO_VALUE;
    keel_block blocks[STEPS];
    for (uint32_t i = 0; i < STEPS; i++)
        blocks[i] = keel_block_new(fn);
    for (uint32_t i = 0; i < STEPS; i++) {
        if (steps[i].starts_block)
            keel_block_start(fn, blocks[i]);
        if (i == made_at)
            value = keel_unary(fn, KEEL_OP_NEG, param);
        if (i == used_at)
            keel_trap_if(fn, value, KEEL_TRAP_USER);
        if (!steps[i].goes_on)
            keel_jump(fn, blocks[steps[i].target]);
        else if (steps[i].branches)
            keel_jump_if(fn, param, blocks[steps[i].target]);
    }
    keel_ret(fn, &param, 1);
    return keel_fn_end(fn);
}

Test(verify, it_agrees_with_a_search_of_the_paths_on_random_graphs)
{
    rng r = {1};
    uint32_t refused = 0;
    for (uint32_t round = 0; round < 20000; round++) {
        step steps[STEPS] = {0};
        for (uint32_t i = 0; i < STEPS; i++) {
            steps[i].branches = one_in(&r, 2);
            steps[i].goes_on = !steps[i].branches || !one_in(&r, 3);
            steps[i].target = below(&r, STEPS);
            steps[steps[i].target].starts_block |= steps[i].branches;
        }
        uint32_t used_at = 1 + below(&r, STEPS - 1);
        uint32_t made_at = below(&r, used_at);
        bool avoidable = reaches(steps, 0, used_at, made_at, (bool[STEPS]){0});
        if (build_steps(steps, made_at, used_at) != (avoidable ? KEEL_INVALID : KEEL_OK))
            cr_assert_fail("round %u: %s", round, keel_compiler_error(compiler)->message);
        refused += avoidable;
    }
    cr_assert(refused > 2000 && refused < 18000, "%u were refused", refused);
}

/* Nested loops with exits to one place: deep for recursion, and quadratic for simple methods. */
static keel_status build_nest(uint32_t count, bool use_after_exit)
{
    keel_fn *fn = begin();
    keel_block *blocks = calloc(count, sizeof *blocks);
    keel_block out = keel_block_new(fn);
    keel_value param = keel_param(fn, 0);
    keel_value value = param;
    for (uint32_t i = 0; i < count; i++) {
        blocks[i] = keel_block_new(fn);
        keel_block_start(fn, blocks[i]);
        value = keel_add(fn, value, param);
        keel_jump_if(fn, value, i < count / 2 ? out : blocks[count - 1 - i]);
    }
    keel_block_start(fn, out);
    keel_ret(fn, use_after_exit ? &value : &param, 1);
    free(blocks);
    return keel_fn_end(fn);
}

static void check_nests(uint32_t count)
{
    cr_assert_eq(build_nest(count, false), KEEL_OK);
    cr_assert_eq(build_nest(count, true), KEEL_INVALID);
}

Test(verify, two_hundred_thousand_blocks_take_near_linear_time)
{
    assert_near_linear(check_nests, 200000);
}
