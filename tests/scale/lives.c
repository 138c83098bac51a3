/* The fast tier's stack maps hold the live refs and no others, however many cross blocks. */
#include "fuzz/random.h"

#include <keel/inspect.h>
#include <keel/ir.h>
#include <keel/targets.h>

#include <criterion/criterion.h>

TestSuite(lives, .timeout = 120);

enum {
    PARAMS = 24, /* the first of the refs, which are never set */
    REFS = 300,
    STEPS = 1500,
};

typedef enum action {
    SET,
    USE,
    CALL,
    BRANCH,
    ACTIONS
} action;

typedef struct step {
    action what;
    uint32_t ref;
    uint32_t target; /* the step that a branch goes to */
} step;

/* The refs in each map that is not empty, in the order of the code. */
typedef struct census {
    uint32_t counts[STEPS];
    uint32_t maps;
    uint32_t offset;
    uint64_t runs;
} census;

static step steps[STEPS];
static keel_compiler *compiler;
static keel_symbol callee;

static keel_fn *begin(const keel_target *target, uint32_t ref_params)
{
    compiler =
        keel_compiler_new(&(keel_compiler_options){.target = target, .tier = KEEL_TIER_FAST}, NULL);
    keel_type types[1 + PARAMS] = {KEEL_PTR};
    memset(types + 1, KEEL_REF, PARAMS);
    const keel_signature own = {
        .params = types, .param_count = 1 + ref_params, .conv = KEEL_CONV_KEEL};
    callee = keel_import_function(compiler, "collect", keel_sig_parse(compiler, "()"));
    return keel_fn_begin(compiler, keel_declare(compiler, "f", keel_sig_of(compiler, &own)));
}

static void count_refs(const keel_item *item, void *user)
{
    census *c = user;
    if (item->kind != KEEL_ITEM_REFS)
        return;
    c->maps += item->offset != c->offset;
    c->offset = item->offset;
    c->counts[(c->maps - 1) % STEPS] += item->size;
    c->runs++;
}

static census finish(keel_fn *fn)
{
    census found = {0};
    keel_ret(fn, NULL, 0);
    keel_fn_end(fn);
    const keel_object *object = keel_compiler_finish(compiler);
    cr_assert(object, "%s", keel_compiler_error(compiler)->message);
    keel_object_walk(object, count_refs, &found);
    keel_compiler_free(compiler);
    return found;
}

/* ---- Random functions ---- */

/* A loop keeps to its own hundred steps, so that no nest is deep. */
static void choose_steps(rng *r)
{
    for (uint32_t i = 0; i < STEPS; i++) {
        const action what = i % 100 == 99 ? BRANCH : (action)below(r, ACTIONS);
        const uint32_t first = what == SET ? PARAMS : 0;
        const uint32_t ahead = i + 1 + below(r, 12);
        steps[i] = (step){what, first + below(r, REFS - first), ahead < STEPS ? ahead : STEPS};
        if (i % 100 == 99)
            steps[i].target = i - below(r, 99);
    }
}

static census compile_steps(const keel_target *target)
{
    keel_fn *fn = begin(target, PARAMS);
    const keel_value memory = keel_param(fn, 0);
    keel_var refs[REFS];
    keel_block blocks[STEPS + 1] = {0};
    bool is_target[STEPS + 1] = {false};
    for (uint32_t i = PARAMS; i < REFS; i++)
        refs[i] = keel_var_new(fn, KEEL_REF);
    for (uint32_t i = 0; i < STEPS; i++)
        if (steps[i].what == BRANCH && !is_target[steps[i].target]) {
            is_target[steps[i].target] = true;
            blocks[steps[i].target] = keel_block_new(fn);
        }
    for (uint32_t i = 0;; i++) {
        if (is_target[i])
            keel_block_start(fn, blocks[i]);
        if (i == STEPS)
            return finish(fn);
        const step s = steps[i];
        if (s.what == SET)
            keel_set(fn, refs[s.ref], keel_load(fn, KEEL_REF, memory, 0));
        else if (s.what == USE)
            keel_store(fn, memory, 0,
                       s.ref < PARAMS ? keel_param(fn, 1 + s.ref) : keel_get(fn, refs[s.ref]));
        else if (s.what == CALL)
            keel_call(fn, callee, NULL, NULL);
        else
            keel_jump_if(fn, keel_load(fn, KEEL_I32, memory, 0), blocks[s.target]);
    }
}

/* The textbook's way: one ref at a time, until nothing changes. */
static void add_live(uint32_t ref, uint32_t counts[STEPS])
{
    bool live[STEPS + 1] = {false};
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = STEPS; i-- > 0;) {
            const step s = steps[i];
            const bool after = live[i + 1] || (s.what == BRANCH && live[s.target]);
            const bool before = s.ref == ref && s.what <= USE ? s.what == USE : after;
            has_changed |= before != live[i];
            live[i] = before;
        }
    }
    for (uint32_t i = 0; i < STEPS; i++)
        counts[i] += steps[i].what == CALL && live[i];
}

Test(lives, each_map_has_as_many_refs_as_outlast_its_call)
{
    rng r = {1};
    for (size_t nth = 0; keel_target_at(nth); nth++) {
        choose_steps(&r);
        const census found = compile_steps(keel_target_at(nth));
        uint32_t counts[STEPS] = {0};
        for (uint32_t ref = 0; ref < REFS; ref++)
            add_live(ref, counts);
        uint32_t maps = 0;
        for (uint32_t i = 0; i < STEPS; i++)
            if (counts[i]) {
                cr_assert_eq(found.counts[maps], counts[i],
                             "port %zu, step %u: %u refs, and %u live", nth, i, found.counts[maps],
                             counts[i]);
                maps++;
            }
        cr_assert(maps > STEPS / 8 && maps == found.maps);
    }
}

/* ---- Large functions ---- */

/* Each ref is used `span` blocks after it is made, or every other one at the end if that is 0. */
static census compile_chain(uint32_t size, uint32_t span)
{
    keel_fn *fn = begin(keel_target_at(0), 0);
    const keel_value memory = keel_param(fn, 0);
    keel_value *refs = calloc(size, sizeof *refs);
    for (uint32_t i = 0; i < size; i++) {
        refs[i] = keel_load(fn, KEEL_REF, memory, 0);
        keel_block_start(fn, keel_block_new(fn));
        keel_call(fn, callee, NULL, NULL);
        if (span ? i >= span : i % 2)
            keel_store(fn, memory, 0, refs[i - span]);
    }
    for (uint32_t i = 0; !span && i < size; i += 2)
        keel_store(fn, memory, 0, refs[i]);
    free(refs);
    return finish(fn);
}

Test(lives, a_long_function_with_short_lives_has_small_maps)
{
    enum {
        LAPS = 20,
        SPAN = 3
    };
    const census found = compile_chain(LAPS * STEPS, SPAN);
    for (uint32_t i = 0; i < STEPS; i++)
        cr_assert_leq(found.counts[i], LAPS * (SPAN + 1));
}

Test(lives, maps_that_would_grow_as_the_square_list_dead_refs_instead)
{
    cr_assert_lt(compile_chain(40000, 0).runs, 6 * compile_chain(10000, 0).runs);
}
