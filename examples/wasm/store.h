/* The store: what the instances that run together share, and the way into their code. */
#ifndef WASM_STORE_H
#define WASM_STORE_H

#include "layout.h"

#include <keel/compiler.h>
#include <keel/invoke.h>
#include <keel/sim.h>
#include <keel/stack.h>

/* Causes of a trap, beside Keel's own. */
enum {
    WASM_TRAP_TABLE = KEEL_TRAP_USER,
    WASM_TRAP_UNDEFINED_ELEMENT,
    WASM_TRAP_NULL_ELEMENT,
    WASM_TRAP_CALL_TYPE,
    WASM_TRAP_EXIT,
    WASM_TRAP_COUNT
};

/* C functions that a module may import. Each takes and returns just what its import does. */
typedef struct wasm_host {
    const char *module;
    const keel_binding *functions;
    size_t function_count;
    int32_t refusal; /* the result of those whose `function` is NULL */
} wasm_host;

typedef struct wasm_options {
    const keel_target *target;
    keel_space *space; /* NULL for a store that only compiles */
    keel_sim *sim;     /* the one whose space that is, or NULL */
    keel_tier tier;
    bool may_interpret; /* in its place, if executable memory is refused */
    keel_features features;
    keel_word_form word_form;
    void (*show_pass)(const char *pass, const char *text, void *user); /* as the compiler's */
    bool checks_allocation;
    bool explicit_checks;  /* even where a guard could bound the memory */
    const wasm_host *host; /* may be NULL */
    void *host_state;
} wasm_options;

typedef struct wasm_store {
    wasm_options options;
    keel_space *space;
    uint32_t word_size;
    bool guards_memory;
    wasm_type_set types;
    keel_compiler *compiler;
    keel_heap *heap;
    KEEL_ARRAY(keel_binding) bindings; /* the helpers, then the host's functions */
    KEEL_ARRAY(keel_range) records;
    KEEL_ARRAY(keel_addr) extents; /* those that have mapped something */

    keel_stack *stack;
    keel_anchor anchor;
    keel_addr instance; /* the one that the current call entered */
    keel_cause cause;   /* of the last trap */
} wasm_store;

/* NULL on failure. */
wasm_store *wasm_store_new(const wasm_options *options, keel_error *error);

/* Unmaps every instance. Free the modules first. Accepts NULL. */
void wasm_store_free(wasm_store *store);

/* What an instance's WASM_HEADER_STACK_LIMIT holds. */
keel_addr wasm_stack_limit(const wasm_store *store);

/* Calls a funcref that is exported or is a start function, on the store's stack. Values travel as
 * their bits. A trap gives KEEL_TRAPPED, and sets the store's `cause`. */
keel_status wasm_call(wasm_store *store, keel_addr function, const uint64_t *args,
                      uint64_t *results, keel_error *error);

/* For C functions that the guest calls: the store of this thread's wasm_call, and its end. */
wasm_store *wasm_running_store(void);
_Noreturn void wasm_raise(keel_cause cause);

/* The specification's words for a cause. */
const char *wasm_trap_text(keel_cause cause);

/* Records a trap that happens outside generated code, and returns KEEL_TRAPPED. */
keel_status wasm_trap(wasm_store *store, keel_cause cause, keel_error *error);

/* ---- The target's memory ---- */

KEEL_INLINE uint8_t *wasm_view(const wasm_store *store, keel_addr address, uint64_t size)
{
    keel_space *space = store->space;
    return space->native ? (uint8_t *)(uintptr_t)address : space->view(space, address, size);
}

uint64_t wasm_load(const wasm_store *store, keel_addr address, keel_type type);
void wasm_put(const wasm_store *store, keel_addr address, keel_type type, uint64_t bits);

/* Word number `field` of a record, an extent or an entry. Each bulk operation reads several, so the
 * host's own take no call. */
KEEL_INLINE uint64_t wasm_field(const wasm_store *store, keel_addr record, uint64_t field)
{
    if (store->space->native)
        return ((const uintptr_t *)(uintptr_t)record)[field];
    return wasm_load(store, record + field * store->word_size, KEEL_PTR);
}

KEEL_INLINE void wasm_set_field(const wasm_store *store, keel_addr record, uint64_t field,
                                uint64_t value)
{
    wasm_put(store, record + field * store->word_size, KEEL_PTR, value);
}

KEEL_INLINE uint32_t wasm_entry_bytes(const wasm_store *store)
{
    return WASM_ENTRY_WORDS * store->word_size;
}

#endif
