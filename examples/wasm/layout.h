/* The data that generated code touches. All of it is in the target's memory, in the target's words
 * and byte order, and none of it points to the host. That is also why a snapshot is so simple.
 *
 * An instance is one record:
 *
 *     header | globals, tables, segments | bounds | entries | the bytes of passive data segments
 *
 * A global, a table or a memory that the module defines is inline. An imported one is a word that
 * points into the record of its owner. Each enum below counts words. */
#ifndef WASM_LAYOUT_H
#define WASM_LAYOUT_H

#include "module.h"

typedef enum wasm_pin {
    WASM_PIN_INSTANCE,
    WASM_PIN_MEMORY, /* the first byte of the instance's memory */
    WASM_PIN_COUNT
} wasm_pin;

/* An extent describes a memory or a table, and its first two words describe a segment. */
typedef enum wasm_extent_field {
    WASM_EXTENT_BASE,
    WASM_EXTENT_SIZE, /* in bytes, or in entries */
    WASM_SEGMENT_WORDS,
    WASM_EXTENT_MAPPED = WASM_SEGMENT_WORDS, /* the bytes at the base that are its own to unmap */
    WASM_EXTENT_MAX,                         /* in pages, or in entries */
    WASM_EXTENT_HAS_MAX,
    WASM_EXTENT_TYPE, /* of a table's elements */
    /* A memory's distance in bytes to its bounds, or 0 if it has none. */
    WASM_EXTENT_BOUNDS = WASM_EXTENT_TYPE,
    WASM_EXTENT_WORDS
} wasm_extent_field;

typedef enum wasm_header_field {
    WASM_HEADER_STACK_LIMIT,
    WASM_HEADER_MEMORY,     /* points to an extent, */
    WASM_HEADER_OWN_MEMORY, /* which is this one unless the memory is imported */
    WASM_HEADER_WORDS = WASM_HEADER_OWN_MEMORY + WASM_EXTENT_WORDS
} wasm_header_field;

/* An entry is all that a call needs. A funcref is the address of a function's own entry, and tables
 * hold copies, which saves call_indirect a load. All zeros is null, and an externref's entry has
 * only the first word. */
typedef enum wasm_entry_field {
    WASM_ENTRY_REF,
    WASM_ENTRY_TYPE, /* wasm_func_type.id */
    WASM_ENTRY_CODE,
    WASM_ENTRY_INSTANCE,
    WASM_ENTRY_WORDS
} wasm_entry_field;

/* A memory without guards has this many words of bounds. Word n is the least index from which n + 1
 * bytes do not fit, so most accesses are checked by a single comparison. */
enum {
    WASM_BOUND_COUNT = 256
};

/* A global of any type takes this many bytes, and its value starts at the first. */
enum {
    WASM_GLOBAL_BYTES = 8
};

/* Whether the function has an entry in the record, at its `offset`. */
bool wasm_has_entry(const wasm_module *module, uint32_t function);

/* Sets the offsets in the module. False if the record would be too large to address. */
bool wasm_lay_out(wasm_module *module, uint32_t word_size, bool guards_memory);

#endif
