/* Function types, each kept once, so that equal types of any module have the same id. */
#ifndef WASM_TYPES_H
#define WASM_TYPES_H

#include <keel/type.h>

typedef struct wasm_func_type {
    keel_signature signature; /* of Keel's convention */
    uint32_t id;              /* never 0, which marks a null entry in a table */
} wasm_func_type;

/* All zeros is empty. */
typedef struct wasm_type_set {
    void *tree;
    uint32_t count;
} wasm_type_set;

/* The set's own copy of the type. NULL when memory runs out. */
const wasm_func_type *wasm_intern_type(wasm_type_set *set, const keel_signature *signature);
void wasm_type_set_free(wasm_type_set *set);

#endif
