/* A decoded module. It points into the module's bytes, which must outlive it. */
#ifndef WASM_MODULE_H
#define WASM_MODULE_H

#include "reader.h"
#include "types.h"

#include <keel/code.h>

enum {
    WASM_PAGE_BITS = 16,
    WASM_MAX_PAGES = 65536,

    /* Limits of this implementation. */
    WASM_MAX_MODULE_BYTES = 1 << 30,
    WASM_MAX_ARITY = 1000, /* of a type's parameters, and of its results */
    WASM_MAX_TABLES = 10000,
    WASM_MAX_TABLE_SIZE = 10000000,
    WASM_MAX_LOCALS = 1000000,
    WASM_MAX_OPERANDS = 1 << 20, /* on the stack of one function */
};

/* What can be imported and exported, as the binary format numbers it. */
typedef enum wasm_kind {
    WASM_FUNCTION,
    WASM_TABLE,
    WASM_MEMORY,
    WASM_GLOBAL,
    WASM_KIND_COUNT
} wasm_kind;

extern const char *const wasm_kind_names[WASM_KIND_COUNT];

/* A constant expression. */
typedef struct wasm_constant {
    enum {
        WASM_FROM_BITS,
        WASM_FROM_GLOBAL,
        WASM_FROM_FUNCTION,
    } source;
    uint64_t value; /* the bits, or the index */
} wasm_constant;

typedef struct wasm_limits {
    uint32_t min;
    uint32_t max; /* if there is none, the most that the format allows */
    bool has_max;
} wasm_limits;

/* A function, a table, a memory or a global. */
typedef struct wasm_entity {
    keel_type type;   /* of a global, or of a table's elements */
    bool is_mutable;  /* a global */
    bool is_imported; /* not so for a function of the host, which is compiled into the module */
    bool is_exported;
    bool is_referenced; /* a function that may become a funcref, and so needs an entry */
    uint32_t offset;    /* in the instance record: see layout.h */
    union {
        struct {
            uint32_t type_index;
            keel_symbol symbol;
            wasm_bytes body;
            wasm_bytes name;
            const keel_binding *host;
        };
        wasm_limits limits;
        wasm_constant initial; /* of a global */
    };
} wasm_entity;

typedef struct wasm_import {
    wasm_bytes module;
    wasm_bytes name;
    wasm_kind kind;
    uint32_t index;
} wasm_import;

typedef struct wasm_export {
    wasm_bytes name;
    wasm_kind kind;
    uint32_t index;
} wasm_export;

/* A data segment, or an element segment. */
typedef struct wasm_segment {
    enum {
        WASM_ACTIVE,
        WASM_PASSIVE,
        WASM_DECLARED,
    } mode;
    keel_type type;      /* of the elements; KEEL_VOID for data */
    uint32_t target;     /* if active, the table or the memory, */
    wasm_constant start; /* and where in it */
    uint32_t count;      /* of elements or bytes */
    union {
        uint32_t first_element; /* in wasm_module.elements */
        const uint8_t *bytes;
    };
    uint32_t offset;          /* in the instance record, of its extent, */
    uint32_t contents_offset; /* and of its contents if it is passive */
} wasm_segment;

typedef KEEL_ARRAY(wasm_segment) wasm_segments;

typedef struct wasm_module {
    wasm_bytes bytes;
    KEEL_ARRAY(wasm_func_type) types;
    KEEL_ARRAY(wasm_entity) entities[WASM_KIND_COUNT]; /* the imports first */
    uint32_t import_counts[WASM_KIND_COUNT];
    KEEL_ARRAY(wasm_import) imports;
    KEEL_ARRAY(wasm_export) exports; /* sorted by name */
    wasm_segments element_segments;
    wasm_segments data_segments;
    KEEL_ARRAY(wasm_constant) elements;
    bool has_start;
    bool has_data_count;
    uint32_t start;

    /* Compiling fills in the rest. */
    uint32_t record_size;
    uint32_t bounds_offset;  /* 0 if the record has none */
    uint32_t entries_offset; /* the record holds nothing but entries from here to `bytes_offset` */
    uint32_t bytes_offset;
    keel_code *code;
} wasm_module;

/* Decodes and validates all but the function bodies into `module`, which starts as zeros but for
 * its bytes. Whatever happens, it needs wasm_module_free. */
void wasm_decode(wasm_module *module, wasm_type_set *types, wasm_escape *escape);
void wasm_module_free(wasm_module *module);

/* NULL if there is none by that name. */
const wasm_export *wasm_find_export(const wasm_module *module, wasm_bytes name);

KEEL_INLINE const wasm_entity *wasm_entity_at(const wasm_module *module, wasm_kind kind,
                                              uint32_t index)
{
    return &module->entities[kind].items[index];
}

KEEL_INLINE const wasm_func_type *wasm_type_of(const wasm_module *module,
                                               const wasm_entity *function)
{
    return &module->types.items[function->type_index];
}

#endif
