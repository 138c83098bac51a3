/* Random calls: of the program's own functions, in every form, and of the host's. */
#include "generator.h"

#include <keel/ir_sites.h>

/* Those whose results depend on their arguments alone. */
static const char *const pure_host_functions[] = {
    "host_ints4",   "host_ints10",    "host_floats4", "host_mixed",           "host_demote",
    "host_promote", "host_high_half", "host_clobber", "host_stack_is_aligned"};

static const char *host_signature(const char *name)
{
    size_t count = 0;
    const keel_binding *binding = host_bindings(&count);
    while (strcmp(binding->name, name) != 0)
        binding++;
    return binding->signature;
}

static keel_symbol import_function(program *p, const char *name)
{
    return keel_import_function(p->compiler, name,
                                keel_sig_parse(p->compiler, host_signature(name)));
}

void import_host(program *p)
{
    for (uint32_t i = 0; i < KEEL_COUNT(pure_host_functions); i++) {
        const char *name = pure_host_functions[i];
        callee *c = &p->host_functions[p->host_function_count++];
        keel_signature_read(host_signature(name), p->host_types[i], KEEL_COUNT(p->host_types[i]),
                            &c->signature, NULL);
        c->sig = keel_sig_of(p->compiler, &c->signature);
        c->symbol = import_function(p, name);
    }
    p->checksum = import_function(p, "host_checksum");
    p->new_object = import_function(p, "host_new");
    p->collect = import_function(p, "host_collect");
    p->patch = import_function(p, "host_patch");
    p->memory = keel_import_data(p->compiler, "host_memory");
    p->anchor = keel_import_data(p->compiler, "host_anchor");
}

static void make_args(generator *g, const callee *c, keel_value *args)
{
    for (uint32_t i = 0; i < c->signature.param_count; i++)
        args[i] = operand(g, c->signature.params[i]);
}

static void place_results(generator *g, const callee *c, const keel_value *results)
{
    for (uint32_t i = 0; i < c->signature.result_count; i++)
        if (!one_in(g->rng, 8))
            place_result(g, made(g, results[i]));
}

/* Takes the cost of a later function out of the budget, if it is there. */
static bool afford(generator *g, uint32_t index)
{
    const program_plan *plan = g->program->plan;
    if (index >= plan->function_count || plan->functions[index].cost > g->call_budget)
        return false;
    g->call_budget -= plan->functions[index].cost;
    return true;
}

static uint32_t pick_later_function(generator *g)
{
    return g->index + 1 + below(g->rng, g->program->plan->function_count - g->index - 1);
}

static keel_symbol pick_entry(generator *g, uint32_t index)
{
    const program *p = g->program;
    return p->plan->functions[index].has_entry && one_in(g->rng, 2) ? p->entries[index]
                                                                    : p->functions[index].symbol;
}

static keel_value address_of(generator *g, uint32_t index)
{
    if (g->kept_addresses[index].handle)
        return g->kept_addresses[index];
    const keel_symbol entry = pick_entry(g, index);
    return made(g, one_in(g->rng, 4) ? keel_patchable_address(g->fn, entry, NULL)
                                     : keel_symbol_address(g->fn, entry));
}

/* The function's address, or at run time perhaps that of the next, if it has the same signature. */
static keel_value indirect_target(generator *g, uint32_t index)
{
    const callee *functions = g->program->functions;
    keel_value address = address_of(g, index);
    if (index + 1 == g->program->plan->function_count ||
        functions[index + 1].sig.index != functions[index].sig.index || !afford(g, index + 1))
        return address;
    keel_value other = address_of(g, index + 1);
    return made(g, keel_select(g->fn, random_test(g), address, other));
}

void function_call(generator *g)
{
    uint32_t index = pick_later_function(g);
    if (!afford(g, index))
        return;
    const callee *c = &g->program->functions[index];
    keel_value args[MAX_PARAMS];
    keel_value results[MAX_RESULTS];
    make_args(g, c, args);
    keel_value old_pin = KEEL_NO_VALUE;
    if (g->program->plan->pin_count > g->program->plan->has_base_pin && one_in(g->rng, 2))
        old_pin = read_variable(g, keel_pin(g->fn, 0));
    keel_call_spec spec = {.symbol = pick_entry(g, index), .sig = c->sig};
    if (one_in(g->rng, 3))
        spec.pointer = indirect_target(g, index);
    if (g->program->plan->throws && one_in(g->rng, 2))
        call_catching(g, &spec, &c->signature, args, results);
    else if (spec.pointer.handle)
        keel_call_indirect(g->fn, c->sig, spec.pointer, args, results);
    else
        keel_call(g->fn, spec.symbol, args, results);
    place_results(g, c, results);
    if (old_pin.handle)
        observe(g, old_pin);
}

void host_call(generator *g)
{
    const program *p = g->program;
    const callee *c = &p->host_functions[below(g->rng, p->host_function_count)];
    keel_value args[MAX_PARAMS];
    keel_value result;
    make_args(g, c, args);
    for (uint32_t i = 0; i < c->signature.param_count; i++)
        args[i] = observable(g, args[i]);
    switch (below(g->rng, 4)) {
    case 0:
        keel_call_indirect(g->fn, c->sig, made(g, keel_symbol_address(g->fn, c->symbol)), args,
                           &result);
        break;
    case 1:
        keel_call_out(g->fn, made(g, keel_symbol_address(g->fn, p->anchor)), c->symbol, args,
                      &result);
        break;
    default:
        keel_call(g->fn, c->symbol, args, &result);
    }
    place_results(g, c, &result);
}

static bool can_take_over(const function_plan *caller, const function_plan *other)
{
    return caller->conv == KEEL_CONV_KEEL && other->conv == KEEL_CONV_KEEL &&
           caller->result_count == other->result_count &&
           memcmp(caller->results, other->results, caller->result_count * sizeof(keel_type)) == 0;
}

bool tail_call(generator *g)
{
    const program_plan *plan = g->program->plan;
    uint32_t index = g->index + 1;
    while (index < plan->function_count && !can_take_over(g->plan, &plan->functions[index]))
        index++;
    if (index == plan->function_count)
        return false;
    const callee *c = &g->program->functions[index];
    keel_value args[MAX_PARAMS];
    make_args(g, c, args);
    if (one_in(g->rng, 3))
        keel_tail_call_indirect(g->fn, c->sig, indirect_target(g, index), args);
    else
        keel_tail_call(g->fn, pick_entry(g, index), args);
    return true;
}
