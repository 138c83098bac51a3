/* Gives any bytes to keel-wasm's decoder, validator and translator. A refusal names its offset.
 * What is accepted compiles on every tier, and does the same on each. */
#include "compile.h"
#include "failures/support/wrap.h"
#include "guided/fuzzer.h"
#include "guided/insist.h"
#include "instance.h"
#include "translate.h"

#include <keel/targets.h>

#include <string.h>

enum {
    FUEL = 200, /* calls and turns of loops, for each call from here */
    MOST_PAGES = 2,
    MOST_ENTRIES = 1000,
    MOST_CALLS = 8,
    INPUTS_PER_STORE = 200,
};

static const struct way {
    keel_tier tier;
    bool explicit_checks;
} ways[] = {{KEEL_TIER_INTERP, true},
            {KEEL_TIER_FAST, false},
            {KEEL_TIER_OPT, false},
            {KEEL_TIER_OPT, true}};

static wasm_store *stores[KEEL_COUNT(ways)];

/* ---- Fuel. The linker puts these two in front of the translator's own ---- */

static int32_t fuel;

static void burn_fuel(const wasm_translator *t)
{
    const keel_value tank = keel_ptr(t->fn, (uintptr_t)&fuel), one = keel_i32(t->fn, 1);
    const keel_value left = keel_sub(t->fn, keel_load(t->fn, KEEL_I32, tank, 0), one);
    keel_store(t->fn, tank, 0, left);
    keel_trap_if(t->fn, keel_compare(t->fn, KEEL_LT, left, one), WASM_TRAP_EXIT);
}

WRAP(void, wasm_enter_function, wasm_translator *t, const keel_signature *type)
{
    __real_wasm_enter_function(t, type);
    burn_fuel(t);
}

WRAP(void, wasm_translate_block, wasm_translator *t, wasm_opcode opcode)
{
    __real_wasm_translate_block(t, opcode);
    if (opcode == WASM_LOOP && t->live)
        burn_fuel(t);
}

/* ---- What a module does, as a hash ---- */

typedef struct behaviour {
    uint64_t hash;
    bool is_open; /* the specification allows it more than one */
} behaviour;

static void observe(behaviour *b, uint64_t bits)
{
    b->hash = (b->hash ^ b->hash >> 32 ^ bits) * UINT64_C(0x9e3779b97f4a7c15);
}

/* A funcref is an address. */
static void observe_value(behaviour *b, keel_type type, uint64_t bits)
{
    observe(b, type == WASM_FUNCREF ? bits != 0 : bits);
}

static void observe_status(behaviour *b, const wasm_store *store, keel_status status,
                           const keel_error *error)
{
    insist(status == KEEL_OK || status == KEEL_TRAPPED, error->message);
    observe(b, status == KEEL_TRAPPED ? store->cause : KEEL_TRAP_NONE);
    b->is_open |= status == KEEL_TRAPPED && store->cause == KEEL_TRAP_STACK_OVERFLOW;
}

static void call_export(behaviour *b, wasm_store *store, const wasm_instance *instance,
                        uint32_t index, uint32_t turn)
{
    static const uint64_t edges[] = {1, 0, 3, 65532, 0x80000000, UINT64_MAX, 65536};
    static uint64_t args[WASM_MAX_ARITY], results[WASM_MAX_ARITY];
    const wasm_entity *function = wasm_entity_at(instance->module, WASM_FUNCTION, index);
    const keel_signature *type = &wasm_type_of(instance->module, function)->signature;
    for (uint32_t i = 0; i < type->param_count; i++) {
        const uint64_t edge = edges[(turn + i) % KEEL_COUNT(edges)];
        const bool is_narrow = keel_type_size(type->params[i], store->word_size) == 4;
        args[i] = wasm_is_ref(type->params[i]) ? 0 : is_narrow ? (uint32_t)edge : edge;
    }
    keel_error error = {0};
    fuel = FUEL;
    const keel_status status = wasm_call(
        store, wasm_address_of(store, instance, WASM_FUNCTION, index), args, results, &error);
    observe_status(b, store, status, &error);
    for (uint32_t i = 0; status == KEEL_OK && i < type->result_count; i++)
        observe_value(b, type->results[i], results[i]);
}

__attribute__((no_sanitize("coverage", "address", "undefined"))) static uint64_t
sum_of(const uint64_t *words, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += words[i] * (2 * i + 1);
    return sum;
}

static void observe_state(behaviour *b, const wasm_store *store, const wasm_instance *instance)
{
    for (uint32_t i = 0; i < instance->module->entities[WASM_GLOBAL].count; i++) {
        const keel_type type = wasm_entity_at(instance->module, WASM_GLOBAL, i)->type;
        const keel_addr cell = wasm_address_of(store, instance, WASM_GLOBAL, i);
        observe_value(b, type, wasm_load(store, cell, type));
    }
    const keel_addr memory = wasm_field(store, instance->record, WASM_HEADER_MEMORY);
    const uint64_t size = wasm_field(store, memory, WASM_EXTENT_SIZE);
    observe(b, sum_of((const void *)wasm_extent_bytes(store, memory, 0, size), size / 8));
}

/* Lowers each maximum, which no code relies on. False if one is too large from the start. */
static bool keep_small(wasm_module *module, wasm_kind kind, uint32_t most)
{
    for (uint32_t i = 0; i < module->entities[kind].count; i++) {
        wasm_limits *limits = &module->entities[kind].items[i].limits;
        if (limits->min > most)
            return false;
        limits->max = limits->max < most ? limits->max : most;
    }
    return true;
}

/* Arithmetic on floats may make any NaN. This errs towards yes, as it looks at immediates too. */
static bool may_make_nans(const wasm_module *module)
{
    for (uint32_t i = 0; i < module->entities[WASM_FUNCTION].count; i++) {
        const wasm_bytes body = wasm_entity_at(module, WASM_FUNCTION, i)->body;
        for (const uint8_t *at = body.start; at < body.start + body.size; at++)
            if ((*at >= 0x8d && *at <= 0xa5) || *at == 0xb6 || *at == 0xbb)
                return true;
    }
    return false;
}

static behaviour run(wasm_store *store, wasm_module *module)
{
    behaviour b = {0};
    if (module->imports.count || !keep_small(module, WASM_MEMORY, MOST_PAGES) ||
        !keep_small(module, WASM_TABLE, MOST_ENTRIES))
        return b;
    b.is_open = may_make_nans(module);
    keel_error error = {0};
    wasm_instance instance;
    fuel = FUEL;
    const keel_status status = wasm_instantiate(store, module, NULL, NULL, &instance, &error);
    observe_status(&b, store, status, &error);
    for (uint32_t i = 0; status == KEEL_OK && module->exports.count && i < MOST_CALLS; i++) {
        const wasm_export *export = &module->exports.items[i % module->exports.count];
        if (export->kind == WASM_FUNCTION)
            call_export(&b, store, &instance, export->index, i);
    }
    observe_state(&b, store, &instance);
    return b;
}

/* ---- Each input ---- */

static void renew_stores(void)
{
    for (size_t i = 0; i < KEEL_COUNT(ways); i++) {
        const wasm_options options = {.target = keel_target_host(),
                                      .space = keel_host_space(),
                                      .tier = ways[i].tier,
                                      .features = keel_host_features(),
                                      .checks_allocation = true,
                                      .explicit_checks = ways[i].explicit_checks};
        keel_error error = {0};
        wasm_store_free(stores[i]);
        stores[i] = wasm_store_new(&options, &error);
        insist(stores[i], error.message);
    }
}

/* False if the module is refused. */
static bool try_way(size_t way, wasm_bytes bytes, behaviour *b)
{
    keel_error error = {0};
    wasm_module module;
    const keel_status status =
        wasm_compile(stores[way], bytes.start, bytes.size, &module, NULL, &error);
    if (status == KEEL_OK)
        *b = run(stores[way], &module);
    wasm_module_free(&module);
    const bool is_refusal =
        status == KEEL_MALFORMED || status == KEEL_INVALID || status == KEEL_LIMIT;
    insist(status == KEEL_OK || (way == 0 && is_refusal && strstr(error.message, "offset 0x")),
           error.message);
    return status == KEEL_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint64_t inputs;
    if (inputs++ % INPUTS_PER_STORE == 0)
        renew_stores();
    const wasm_bytes bytes = {data, (uint32_t)size};
    behaviour first, other;
    if (!try_way(0, bytes, &first))
        return 0;
    for (size_t way = 1; way < KEEL_COUNT(ways) && try_way(way, bytes, &other); way++)
        insist(first.hash == other.hash || first.is_open || other.is_open,
               "a tier disagrees with the interpreter");
    return 0;
}
