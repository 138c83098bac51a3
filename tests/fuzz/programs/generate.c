/* Plans a random program, and starts each of its functions. */
#include "generator.h"

#include <keel/port.h>

#include <stdio.h>

enum {
    MOST_COST = 20000
};

static void plan_types(rng *r, keel_type *types, uint32_t count)
{
    static const keel_type mix[] = {KEEL_I32, KEEL_I32, KEEL_I64, KEEL_I64, KEEL_PTR,
                                    KEEL_REF, KEEL_F32, KEEL_F64, KEEL_F64};
    keel_type favourite = ONE_OF(r, mix);
    bool mostly_one = one_in(r, 2);
    for (uint32_t i = 0; i < count; i++)
        types[i] = mostly_one && !one_in(r, 4) ? favourite : ONE_OF(r, mix);
}

/* Like the next function, at times, so that tail calls and a choice of callees are possible. */
static void plan_signature_of(rng *r, function_plan *function, const function_plan *next,
                              bool may_be_c)
{
    uint32_t likeness = next ? below(r, 4) : 0;
    if (likeness >= 2)
        *function = *next;
    if (likeness < 2) {
        function->conv = may_be_c && one_in(r, 3) ? KEEL_CONV_C : KEEL_CONV_KEEL;
        uint32_t most = one_in(r, 4) ? MAX_RESULTS : 3;
        function->result_count = function->conv == KEEL_CONV_C ? !one_in(r, 8) : below(r, most + 1);
        plan_types(r, function->results, function->result_count);
    }
    if (likeness < 3) {
        function->param_count = below(r, one_in(r, 2) ? MAX_PARAMS + 1 : 5);
        plan_types(r, function->params, function->param_count);
    }
}

program_plan plan_program(uint64_t seed, const keel_target *target)
{
    /* Many programs are small, so that a fault tends to show first in one that is easy to read. */
    static const uint32_t sizes[] = {4, 8, 16, 40, 80, 200};
    rng r = {seed};
    program_plan plan = {.seed = seed};
    plan.pin_count = one_in(&r, 2) ? 0 : 1 + below(&r, target ? target->pins.count : KEEL_MAX_PINS);
    plan.has_base_pin = plan.pin_count > 0 && one_in(&r, 2);
    plan.may_trap = one_in(&r, 6);
    plan.throws = one_in(&r, 4);
    plan.has_objects = one_in(&r, 3);
    plan.swaps = one_in(&r, 4);
    plan.word_size = (target ? target->machine : keel_host_machine())->word_size;
    plan.function_count = 1 + below(&r, MAX_FUNCTIONS);
    uint32_t size = ONE_OF(&r, sizes);

    for (uint32_t i = plan.function_count; i-- > 0;) {
        function_plan *function = &plan.functions[i];
        const function_plan *next = i + 1 < plan.function_count ? function + 1 : NULL;
        plan_signature_of(&r, function, next, i == 0 || !plan.throws);
        function->has_entry = one_in(&r, 5);
        function->has_guards = one_in(&r, 5);
        function->exported = i == 0 || !one_in(&r, 3);
        function->statements = 1 + below(&r, size);
        function->fuel = below(&r, 16);
        uint32_t most = MOST_COST >> i;
        function->call_budget = next ? most / (function->fuel + 1) : 0;
        function->cost = (function->statements + function->call_budget / 8) * (function->fuel + 1);
    }
    plan.functions[0].result_count = 1;
    plan.functions[0].results[0] = KEEL_I64;
    return plan;
}

bool plan_suits(const program_plan *plan, const keel_target *target, keel_features features)
{
    return !plan->swaps ||
           (target->atomics && keel_has_bit(target->atomics(features), KEEL_RMW_COMPARE_SWAP));
}

keel_signature plan_signature(const function_plan *function)
{
    return (keel_signature){function->params, function->results, function->param_count,
                            function->result_count, function->conv};
}

static void choose_character(generator *g)
{
    static const uint32_t type_weights[] = {1, 1, 8, 8, 40};
    static const uint32_t constant_percents[] = {5, 20, 50};
    static const uint32_t variable_percents[] = {10, 40, 90};
    static const uint32_t pressures[] = {2, 4, 16, 40};
    for (size_t type = KEEL_I32; type < KEEL_TYPE_COUNT; type++)
        g->type_weights[type] = ONE_OF(g->rng, type_weights);
    if (g->program->plan->has_objects && !one_in(g->rng, 4))
        g->type_weights[KEEL_REF] = 60;
    g->constant_percent = ONE_OF(g->rng, constant_percents);
    g->variable_percent = ONE_OF(g->rng, variable_percents);
    g->pressure = ONE_OF(g->rng, pressures);
    if (g->pressure > g->plan->statements)
        g->pressure = g->plan->statements;
}

static void add_variable(generator *g, keel_type type, keel_var variable)
{
    g->variables[type][g->variable_count[type]++] = variable;
}

static void make_pins(generator *g)
{
    const program_plan *plan = g->program->plan;
    uint32_t data_pins = plan->pin_count - plan->has_base_pin;
    if (plan->has_base_pin) {
        /* A limit of zero, in memory that nothing writes. Only a caller can have set the pin. */
        if (!g->plan->exported && g->plan->conv == KEEL_CONV_KEEL && one_in(g->rng, 2))
            keel_check_stack(g->fn, data_pins, HOST_CHECKSUM_SIZE);
        keel_set(g->fn, keel_pin(g->fn, data_pins), host_memory(g));
    }
    for (uint32_t i = 0; i < data_pins; i++)
        if (g->plan->conv == KEEL_CONV_C || one_in(g->rng, 3))
            keel_set(g->fn, keel_pin(g->fn, i), operand(g, KEEL_PTR));
    for (uint32_t i = 0; i < data_pins; i++)
        add_variable(g, KEEL_PTR, keel_pin(g->fn, i));
}

static void make_variables(generator *g)
{
    static const uint32_t counts[] = {0, 3, 6, 12, 24, 48, MAX_VARIABLES};
    uint32_t count = ONE_OF(g->rng, counts);
    count -= below(g->rng, count / 2 + 1);
    if (count > 4 * g->plan->statements)
        count = 4 * g->plan->statements;
    g->cursor = keel_var_new(g->fn, KEEL_PTR);
    for (uint32_t i = 0; i < count; i++) {
        keel_type type = pick_type(g, ANY_TYPE);
        keel_var variable = keel_var_new(g->fn, type);
        if (!one_in(g->rng, 6))
            keel_set(g->fn, variable,
                     one_in(g->rng, 2) ? operand(g, type)
                                       : constant(g, type, random_constant(g->rng, type)));
        add_variable(g, type, variable);
    }
}

static void make_slots(generator *g)
{
    static const uint32_t paddings[] = {1, 100, 5000, 70000};
    g->slot_count = g->plan->statements < 6 || one_in(g->rng, 2) ? 0 : 1 + below(g->rng, MAX_SLOTS);
    for (uint32_t i = 0; i < g->slot_count; i++) {
        if (one_in(g->rng, 4))
            keel_slot_new(g->fn, ONE_OF(g->rng, paddings), 1);
        g->slots[i] = keel_slot_new(g->fn, SLOT_SIZE, one_in(g->rng, 2) ? 8 : 16);
        keel_value slot = made(g, keel_slot_address(g->fn, g->slots[i]));
        for (int64_t offset = 0; offset < SLOT_SIZE; offset += 8)
            keel_store(g->fn, slot, offset, operand(g, KEEL_I64));
    }
}

/* Addresses that stay live throughout the function. */
static void keep_addresses(generator *g)
{
    const program *p = g->program;
    if (one_in(g->rng, 3))
        g->kept_base = host_memory(g);
    g->has_base_variable = one_in(g->rng, 3);
    if (g->has_base_variable) {
        g->base_variable = keel_var_new(g->fn, KEEL_PTR);
        keel_set(g->fn, g->base_variable, host_memory(g));
    }
    for (uint32_t i = g->index + 1; i < p->plan->function_count; i++)
        if (one_in(g->rng, 4))
            g->kept_addresses[i] = made(g, keel_symbol_address(g->fn, p->functions[i].symbol));
}

static void generate_function(const program *p, uint32_t index, rng *r)
{
    /* It is too large for a stack. */
    static generator state;
    generator *g = memset(&state, 0, sizeof state);
    g->program = p;
    g->plan = &p->plan->functions[index];
    g->index = index;
    g->rng = r;
    g->call_budget = g->plan->call_budget;
    g->fn = keel_fn_begin(p->compiler, p->functions[index].symbol);
    if (p->opaque)
        g->opaque_slot = keel_slot_new(g->fn, 8, 8);

    choose_character(g);
    make_entries(g);
    for (uint32_t i = 0; i < g->plan->param_count; i++)
        keep(g, made(g, keel_param(g->fn, i)));
    make_pins(g);
    make_roots(g);
    make_variables(g);
    make_slots(g);
    keep_addresses(g);
    generate_blocks(g);
    keel_fn_end(g->fn);
    if (g->plan->has_guards)
        generate_exit_handler(p, index);
}

static void declare_companions(program *p, uint32_t index)
{
    static const keel_type exit_params[] = {KEEL_PTR, KEEL_I32, KEEL_PTR};
    char name[24];
    snprintf(name, sizeof name, "f%u.entry", index);
    if (p->plan->functions[index].has_entry)
        p->entries[index] = keel_declare(p->compiler, name, p->functions[index].sig);

    keel_signature handler = p->functions[index].signature;
    handler.params = exit_params;
    handler.param_count = KEEL_COUNT(exit_params);
    snprintf(name, sizeof name, "f%u.exit", index);
    if (p->plan->functions[index].has_guards)
        p->exit_handlers[index] =
            keel_declare(p->compiler, name, keel_sig_of(p->compiler, &handler));
}

void generate_program(const program_plan *plan, keel_compiler *compiler, bool opaque)
{
    program p = {.plan = plan, .compiler = compiler, .opaque = opaque};
    for (uint32_t i = 0; i < plan->function_count; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%u", i);
        callee *c = &p.functions[i];
        c->signature = plan_signature(&plan->functions[i]);
        c->sig = keel_sig_of(compiler, &c->signature);
        c->symbol = keel_declare(compiler, name, c->sig);
        if (plan->functions[i].exported)
            keel_export(compiler, c->symbol);
    }
    for (uint32_t i = 0; i < plan->function_count; i++)
        declare_companions(&p, i);
    import_host(&p);

    /* Callees come both before and after their callers. */
    rng r = {~plan->seed};
    uint32_t first = below(&r, plan->function_count);
    for (uint32_t i = 0; i < plan->function_count; i++)
        generate_function(&p, (first + i) % plan->function_count, &r);
}
