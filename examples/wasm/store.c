/* Makes and frees a store, and runs guest code on its stack. */
#include "store.h"

#include "extent.h"

#include <keel/inspect.h>
#include <keel/ir.h>

enum {
    STACK_BYTES = 64 << 20,
    /* Below the limit that generated code checks, for the C functions that it calls. */
    HOST_STACK_BYTES = 256 << 10,
};

static _Thread_local wasm_store *running;

static keel_status add_bindings(wasm_store *store, const keel_binding *bindings, size_t count,
                                keel_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (bindings[i].function && !KEEL_PUSH(NULL, store->bindings, bindings[i]))
            return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    return KEEL_OK;
}

static bool settle_tier(wasm_store *store, keel_error *error)
{
    wasm_options *options = &store->options;
    if (!options->may_interpret || options->tier == KEEL_TIER_INTERP)
        return true;
    keel_error cause;
    const keel_status status = keel_heap_prepare_code(store->heap, &cause);
    if (status == KEEL_UNSUPPORTED)
        options->tier = KEEL_TIER_INTERP;
    else if (status != KEEL_OK)
        *error = cause;
    return status == KEEL_OK || status == KEEL_UNSUPPORTED;
}

static bool prepare_to_run(wasm_store *store, keel_error *error)
{
    const wasm_host *host = store->options.host;
    return (store->heap = keel_heap_new(store->space, NULL, error)) && settle_tier(store, error) &&
           (store->stack = keel_stack_new(STACK_BYTES, NULL, error)) &&
           add_bindings(store, wasm_helpers, WASM_HELPER_COUNT, error) == KEEL_OK &&
           (!host || add_bindings(store, host->functions, host->function_count, error) == KEEL_OK);
}

static bool prepare_to_compile(wasm_store *store, keel_error *error)
{
    const wasm_options *options = &store->options;
    const keel_compiler_options compiler = {.target = options->target,
                                            .features = options->features,
                                            .tier = options->tier,
                                            .word_form = options->word_form,
                                            .show_pass = options->show_pass,
                                            .checks_allocation = options->checks_allocation,
                                            .pin_count = WASM_PIN_COUNT};
    store->compiler = keel_compiler_new(&compiler, error);
    return store->compiler;
}

wasm_store *wasm_store_new(const wasm_options *options, keel_error *error)
{
    wasm_store *store = keel_allocate(NULL, sizeof *store);
    if (!store) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory");
        return NULL;
    }
    store->options = *options;
    store->space = options->space;
    const keel_machine *machine =
        store->space ? store->space->machine : keel_target_describe(options->target).machine;
    store->word_size = machine->word_size;
    store->guards_memory = (!store->space || store->space->native) && store->word_size == 8 &&
                           !options->explicit_checks;
    if ((!store->space || prepare_to_run(store, error)) && prepare_to_compile(store, error))
        return store;
    wasm_store_free(store);
    return NULL;
}

void wasm_store_free(wasm_store *store)
{
    if (!store)
        return;
    for (uint32_t i = 0; i < store->extents.count; i++)
        wasm_extent_unmap(store, store->extents.items[i]);
    for (uint32_t i = 0; store->space && i < store->records.count; i++)
        store->space->unmap(store->space, store->records.items[i].start,
                            store->records.items[i].size);
    keel_release(NULL, store->extents.items);
    keel_release(NULL, store->records.items);
    keel_release(NULL, store->bindings.items);
    keel_stack_free(store->stack);
    if (store->heap)
        keel_heap_free(store->heap);
    if (store->compiler)
        keel_compiler_free(store->compiler);
    wasm_type_set_free(&store->types);
    keel_release(NULL, store);
}

uint64_t wasm_load(const wasm_store *store, keel_addr address, keel_type type)
{
    const keel_byte_order order = store->space->machine->byte_order;
    if (keel_type_size(type, store->word_size) == 4)
        return keel_read(wasm_view(store, address, 4), 4, order);
    return keel_read(wasm_view(store, address, 8), 8, order);
}

void wasm_put(const wasm_store *store, keel_addr address, keel_type type, uint64_t bits)
{
    const uint32_t size = keel_type_size(type, store->word_size);
    keel_write(wasm_view(store, address, size), size, store->space->machine->byte_order, bits);
}

/* ---- Calls and traps ---- */

keel_addr wasm_stack_limit(const wasm_store *store)
{
    if (store->options.sim)
        return keel_sim_stack(store->options.sim).start + KEEL_STACK_MARGIN;
    return (uintptr_t)keel_stack_base(store->stack) + HOST_STACK_BYTES + KEEL_STACK_MARGIN;
}

wasm_store *wasm_running_store(void)
{
    return running;
}

void wasm_raise(keel_cause cause)
{
    keel_raise(&running->anchor, cause);
}

const char *wasm_trap_text(keel_cause cause)
{
    static const char *const texts[WASM_TRAP_COUNT] = {
        [KEEL_TRAP_UNREACHABLE] = "unreachable",
        [KEEL_TRAP_MEMORY] = "out of bounds memory access",
        [KEEL_TRAP_DIVIDE_BY_ZERO] = "integer divide by zero",
        [KEEL_TRAP_OVERFLOW] = "integer overflow",
        [KEEL_TRAP_INVALID_CONVERSION] = "invalid conversion to integer",
        [KEEL_TRAP_STACK_OVERFLOW] = "call stack exhausted",
        [WASM_TRAP_TABLE] = "out of bounds table access",
        [WASM_TRAP_UNDEFINED_ELEMENT] = "undefined element",
        [WASM_TRAP_NULL_ELEMENT] = "uninitialized element",
        [WASM_TRAP_CALL_TYPE] = "indirect call type mismatch",
        [WASM_TRAP_EXIT] = "exit",
    };
    return cause < WASM_TRAP_COUNT && texts[cause] ? texts[cause] : "unknown cause";
}

keel_status wasm_trap(wasm_store *store, keel_cause cause, keel_error *error)
{
    store->cause = cause;
    return keel_fail(error, KEEL_TRAPPED, "trap: %s", wasm_trap_text(cause));
}

typedef struct guest_call {
    keel_heap *heap;
    keel_invocation invocation;
    keel_error *error;
    keel_status status;
} guest_call;

static void invoke(void *argument)
{
    guest_call *call = argument;
    call->status = keel_invoke(call->heap, &call->invocation, call->error);
}

keel_status wasm_call(wasm_store *store, keel_addr function, const uint64_t *args,
                      uint64_t *results, keel_error *error)
{
    store->instance = wasm_field(store, function, WASM_ENTRY_INSTANCE);
    const keel_addr memory = wasm_field(store, store->instance, WASM_HEADER_MEMORY);
    uint64_t pins[KEEL_MAX_PINS] = {
        [WASM_PIN_INSTANCE] = store->instance,
        [WASM_PIN_MEMORY] = wasm_field(store, memory, WASM_EXTENT_BASE),
    };
    guest_call call = {.heap = store->heap, .error = error};
    call.invocation = (keel_invocation){.function = wasm_field(store, function, WASM_ENTRY_CODE),
                                        .args = args,
                                        .pins = pins,
                                        .anchor = &store->anchor};
    call.invocation.results = results;

    running = store;
    const keel_status status = keel_stack_call(store->stack, invoke, &call, error);
    running = NULL;
    if (status != KEEL_OK)
        return status;
    if (call.status != KEEL_TRAPPED)
        return call.status;

    wasm_trap(store, call.invocation.cause, error);
    keel_function_info place;
    if (keel_heap_lookup(store->heap, call.invocation.trap_pc, &place))
        keel_error_locate(error, "%s", place.name);
    return KEEL_TRAPPED;
}
