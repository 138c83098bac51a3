/* Instances: a compiled module, linked to its imports and given its own state. */
#ifndef WASM_INSTANCE_H
#define WASM_INSTANCE_H

#include "store.h"

/* The record belongs to the store. */
typedef struct wasm_instance {
    const wasm_module *module;
    keel_addr record;
} wasm_instance;

/* The instance that imports know by this module name, or NULL. */
typedef const wasm_instance *wasm_resolver(wasm_bytes name, void *user);

/* Links, initialises, and runs the start function. An import that is missing or has the wrong type
 * gives KEEL_NOT_FOUND, and a trap KEEL_TRAPPED. After a trap the module must live on, since tables
 * of other instances may already hold its functions. `resolve` may be NULL. */
keel_status wasm_instantiate(wasm_store *store, const wasm_module *module, wasm_resolver *resolve,
                             void *user, wasm_instance *instance, keel_error *error);

/* A function's funcref, a table's or a memory's extent, or a global's cell. */
keel_addr wasm_address_of(const wasm_store *store, const wasm_instance *instance, wasm_kind kind,
                          uint32_t index);

#endif
