/* From a module's bytes to callable code. */
#ifndef WASM_COMPILE_H
#define WASM_COMPILE_H

#include "store.h"

/* Decodes, validates, compiles and places a module, or fails with the offset and the cause:
 *
 *     KEEL_MALFORMED    it breaks the binary format
 *     KEEL_INVALID      it fails validation
 *     KEEL_NOT_FOUND    it imports a function of the host with the wrong type
 *     KEEL_LIMIT        it is too large
 *
 * Either way the module needs wasm_module_free. If `object` is not NULL it receives the unplaced
 * code, which lasts until the store compiles again. A store without a space places nothing. */
keel_status wasm_compile(wasm_store *store, const uint8_t *bytes, size_t size, wasm_module *module,
                         const keel_object **object, keel_error *error);

#endif
