/* Saves an instance, with its code, as a Keel image, and brings it back in another process. */
#ifndef WASM_SNAPSHOT_H
#define WASM_SNAPSHOT_H

#include "instance.h"

#include <keel/image.h>

/* The instance imports only from the host. `object` is its module's, and `entry` the funcref that
 * wasm_restore gives back. */
keel_status wasm_snapshot(const wasm_store *store, const wasm_instance *instance,
                          const keel_object *object, keel_addr entry, const char *path,
                          keel_error *error);

typedef struct wasm_restored {
    keel_image *image; /* to unload after the store is freed */
    keel_addr entry;
} wasm_restored;

/* The store has no other instance, since type ids are compiled into the code. */
keel_status wasm_restore(wasm_store *store, const char *path, wasm_restored *restored,
                         keel_error *error);

#endif
