/* Random uses of what serves a VM's runtime: entries, moving objects, sites, guards and throws. */
#include "generator.h"

#include <keel/ir_exits.h>
#include <keel/ir_roots.h>
#include <keel/ir_sites.h>

enum {
    DERIVED_OFFSET = 1000, /* well outside its object */
    MAX_GUARD_VALUES = 24,
};

static keel_call_spec call_of_host(generator *g, keel_symbol function)
{
    return (keel_call_spec){.symbol = function,
                            .anchor = made(g, keel_symbol_address(g->fn, g->program->anchor))};
}

/* A test that mostly fails, though not always. */
static keel_value seldom(generator *g)
{
    keel_value low = with_constant(g, KEEL_OP_AND, read_variable(g, g->hash), 7);
    return made(g, keel_compare(g->fn, KEEL_EQ, low, constant(g, KEEL_I64, below(g->rng, 8))));
}

/* ---- Entries and cold paths ---- */

static void observe_some_params(generator *g)
{
    observe(g, constant(g, KEEL_I64, random_bits(g->rng)));
    for (uint32_t i = 0; i < g->plan->param_count; i++)
        if (one_in(g->rng, 2))
            observe(g, made(g, keel_param(g->fn, i)));
}

void make_entries(generator *g)
{
    g->hash = keel_var_new(g->fn, KEEL_I64);
    if (one_in(g->rng, 8)) {
        static const uint8_t header[21] = {1, 2, 3};
        keel_header(g->fn, header, below(g->rng, sizeof header));
    }
    if (!g->plan->has_entry)
        return;
    keel_block other = one_in(g->rng, 3) ? keel_cold_block_new(g->fn) : keel_block_new(g->fn);
    keel_block common = keel_block_new(g->fn);
    keel_entry(g->fn, g->program->entries[g->index], other);
    observe_some_params(g);
    keel_jump(g->fn, common);
    keel_block_start(g->fn, other);
    observe_some_params(g);
    keel_block_start(g->fn, common);
}

void rare_path(generator *g)
{
    statement *const kinds[] = {function_call, host_call, variable_update, variable_rotation,
                                burst};
    keel_block rest = keel_if_rarely(g->fn, random_test(g));
    scope outer = g->scope;
    keel_position(g->fn, below(g->rng, 1000));
    for (uint32_t i = 1 + below(g->rng, 2); i > 0; i--)
        ONE_OF(g->rng, kinds)(g);
    keel_block_start(g->fn, rest);
    enter_scope(g, outer);
}

/* ---- Objects ---- */

keel_value new_object(generator *g, keel_value contents)
{
    const keel_value args[] = {contents, constant(g, KEEL_REF, 0)};
    const keel_call_spec make = call_of_host(g, g->program->new_object);
    keel_value object;
    keel_call_with(g->fn, &make, args, &object);
    return made(g, object);
}

static void point_into(generator *g, keel_value object)
{
    keel_set(g->fn, g->derived_base, object);
    keel_set(g->fn, g->derived,
             with_constant(g, KEEL_OP_ADD, unary(g, KEEL_OP_BITCAST, object), DERIVED_OFFSET));
}

void make_roots(generator *g)
{
    if (g->program->plan->throws)
        g->catcher = keel_slot_new(g->fn, KEEL_CATCHER_SIZE, 8);
    if (!g->program->plan->has_objects)
        return;
    g->ref_slot = keel_ref_slot_new(g->fn, SLOT_REFS);
    g->has_derived = one_in(g->rng, 2);
    if (g->has_derived) {
        g->derived = keel_var_new(g->fn, KEEL_PTR);
        g->derived_base = keel_var_new(g->fn, KEEL_REF);
        point_into(g, constant(g, KEEL_REF, 1));
        keel_derive(g->fn, g->derived, g->derived_base);
    }
}

void derived_pointer(generator *g)
{
    if (!g->has_derived)
        return;
    if (one_in(g->rng, 3)) {
        keel_value object = operand(g, KEEL_REF);
        keel_value before = read_variable(g, g->derived_base);
        point_into(g, made(g, keel_select(g->fn, object, object, before)));
    } else {
        observe(g,
                made(g, keel_load(g->fn, KEEL_I64, read_variable(g, g->derived), -DERIVED_OFFSET)));
    }
}

/* Without objects, a ref may be anything, and so nothing collects. */
void safepoint(generator *g)
{
    if (!g->program->plan->has_objects)
        return;
    const keel_call_spec collect = call_of_host(g, g->program->collect);
    if (one_in(g->rng, 3)) {
        keel_call_with(g->fn, &collect, NULL, NULL);
        return;
    }
    keel_value test = random_test(g);
    keel_value raised = constant(g, KEEL_PTR, UINT64_MAX);
    keel_value limit = made(g, keel_select(g->fn, test, raised, constant(g, KEEL_PTR, 0)));
    keel_store(g->fn, host_memory(g), POLL_WORD, limit);
    keel_poll(g->fn, host_memory(g), POLL_WORD, &collect, NULL);
}

/* ---- Sites ---- */

/* A later turn of a loop, or a later call, reads what this one has patched in. */
void patch_site(generator *g)
{
    const bool holds_ref = g->program->plan->has_objects && one_in(g->rng, 2);
    const keel_patching patching = one_in(g->rng, 2) ? KEEL_PATCH_LIVE : KEEL_PATCH_STOPPED;
    const uint64_t first = holds_ref ? 0 : random_constant(g->rng, KEEL_PTR);
    keel_site site;
    place_result(g, made(g, keel_patchable(g->fn, holds_ref ? KEEL_SITE_REF : KEEL_SITE_WORD,
                                           patching, first, &site)));
    if (one_in(g->rng, 3))
        return;
    keel_value word =
        holds_ref ? unary(g, KEEL_OP_BITCAST, operand(g, KEEL_REF)) : operand(g, KEEL_PTR);
    const keel_value args[] = {constant(g, KEEL_I32, site.index), word};
    const keel_call_spec patch = call_of_host(g, g->program->patch);
    keel_call_with(g->fn, &patch, args, NULL);
}

/* ---- Guards. The id is the number of values, and the context is the host's memory ---- */

void guard(generator *g)
{
    if (!g->plan->has_guards)
        return;
    keel_value values[MAX_GUARD_VALUES];
    const uint32_t count = 1 + below(g->rng, one_in(g->rng, 4) ? MAX_GUARD_VALUES : 4);
    const uint32_t types = is_object_type(g, KEEL_REF) ? ANY_TYPE & ~KEEL_BIT(KEEL_REF) : ANY_TYPE;
    for (uint32_t i = 1; i < count; i++)
        values[i] = observable(g, operand(g, pick_type(g, types)));
    values[0] = read_variable(g, g->hash);
    const keel_exit exit = {.handler.symbol = g->program->exit_handlers[g->index],
                            .context = host_memory(g),
                            .id = count,
                            .values = values,
                            .count = count};
    keel_value fails = seldom(g);
    keel_guard(g->fn, made(g, keel_compare(g->fn, KEEL_EQ, fails, constant(g, KEEL_I32, 0))),
               &exit);
}

/* It adds a digest of the values to the function's word in memory, and gives it as each i64. */
void generate_exit_handler(const program *p, uint32_t index)
{
    keel_fn *fn = keel_fn_begin(p->compiler, p->exit_handlers[index]);
    const keel_var left = keel_var_new(fn, KEEL_I32);
    const keel_var digest = keel_var_new(fn, KEEL_I64);
    const keel_block next = keel_block_new(fn);
    keel_set(fn, left, keel_param(fn, 1));
    keel_set(fn, digest, keel_load(fn, KEEL_I64, keel_param(fn, 0), 8 * (int64_t)index));
    keel_block_start(fn, next);
    keel_set(fn, left, keel_sub(fn, keel_get(fn, left), keel_i32(fn, 1)));
    const keel_mem cell = {.base = keel_param(fn, 2), .index = keel_get(fn, left), .shift = 3};
    const keel_value scaled = keel_mul(fn, keel_get(fn, digest), keel_i64(fn, 31));
    keel_set(fn, digest, keel_add(fn, scaled, keel_load_mem(fn, KEEL_OP_LOAD, KEEL_I64, &cell)));
    keel_jump_if(fn, keel_get(fn, left), next);
    keel_store(fn, keel_param(fn, 0), 8 * (int64_t)index, keel_get(fn, digest));

    const function_plan *plan = &p->plan->functions[index];
    keel_value results[MAX_RESULTS];
    for (uint32_t i = 0; i < plan->result_count; i++)
        results[i] = plan->results[i] == KEEL_I64
                         ? keel_get(fn, digest)
                         : keel_const(fn, plan->results[i], plan->results[i] == KEEL_REF ? 0 : i);
    keel_ret(fn, results, plan->result_count);
    keel_fn_end(fn);
}

/* ---- Throws ---- */

void call_catching(generator *g, const keel_call_spec *spec, const keel_signature *signature,
                   const keel_value *args, keel_value *results)
{
    keel_fn *fn = g->fn;
    const keel_block caught = one_in(g->rng, 2) ? keel_cold_block_new(fn) : keel_block_new(fn);
    const keel_block rest = keel_block_new(fn);
    const keel_value outer = made(g, keel_load(fn, KEEL_PTR, host_memory(g), INNERMOST_CATCHER));
    const keel_value catcher = made(g, keel_slot_address(fn, g->catcher));
    keel_store(fn, host_memory(g), INNERMOST_CATCHER, catcher);
    keel_call_catching(fn, spec, args, results, catcher, caught);

    keel_var merged[MAX_RESULTS];
    for (uint32_t i = 0; i < signature->result_count; i++) {
        merged[i] = keel_var_new(fn, signature->results[i]);
        keel_set(fn, merged[i], results[i]);
    }
    keel_jump(fn, rest);
    keel_block_start(fn, caught);
    observe(g, made(g, keel_caught(fn, KEEL_REF, catcher)));
    for (uint32_t i = 0; i < signature->result_count; i++)
        keel_set(fn, merged[i], operand(g, signature->results[i]));
    keel_block_start(fn, rest);
    keel_store(fn, host_memory(g), INNERMOST_CATCHER, outer);
    for (uint32_t i = 0; i < signature->result_count; i++)
        results[i] = keel_get(fn, merged[i]);
}

void conditional_throw(generator *g)
{
    if (!g->program->plan->throws || g->plan->conv != KEEL_CONV_KEEL)
        return;
    const keel_block rest = keel_block_new(g->fn);
    keel_value catcher = made(g, keel_load(g->fn, KEEL_PTR, host_memory(g), INNERMOST_CATCHER));
    keel_jump_unless(g->fn, catcher, rest);
    scope outer = g->scope;
    keel_jump_unless(g->fn, one_in(g->rng, 2) ? seldom(g) : random_test(g), rest);
    publish_hash(g);
    keel_throw(g->fn, catcher, operand(g, KEEL_REF));
    keel_block_start(g->fn, rest);
    enter_scope(g, outer);
}
