/* Memories, tables and segments at run time. Each is named by the address of its extent. */
#ifndef WASM_EXTENT_H
#define WASM_EXTENT_H

#include "store.h"

/* A 32-bit address, a 32-bit offset and an access cannot reach past this. */
#define WASM_GUARDED_BYTES ((UINT64_C(8) << 30) + (1 << WASM_PAGE_BITS))

/* The C functions that generated code calls. Addresses and references are passed as i64, because
 * the target's word need not be the host's. */
typedef enum wasm_helper {
    WASM_COPY_BYTES,   /* (to, from, to_index, from_index, count): memory.copy, memory.init */
    WASM_FILL_BYTES,   /* (memory, index, byte, count) */
    WASM_GROW_MEMORY,  /* (memory, pages) -> the old size, or -1 */
    WASM_COPY_ENTRIES, /* as WASM_COPY_BYTES: table.copy, table.init */
    WASM_FILL_ENTRIES, /* (table, index, reference, count): table.fill, table.set */
    WASM_GROW_TABLE,   /* (table, reference, count) -> the old size, or -1 */
    WASM_HELPER_COUNT
} wasm_helper;

extern const keel_binding wasm_helpers[WASM_HELPER_COUNT];

/* Fill in an extent that is all zeros, and map its first size. `bounds` may be 0. */
keel_status wasm_memory_open(wasm_store *store, keel_addr memory, keel_addr bounds,
                             wasm_limits limits, keel_error *error);
keel_status wasm_table_open(wasm_store *store, keel_addr table, keel_type type, wasm_limits limits,
                            keel_error *error);

/* Makes `bytes` usable at the extent's base, inside at least `reserve` bytes of addresses. It keeps
 * the first `old_bytes`, which may move. The size field is the caller's to set. */
keel_status wasm_extent_map(wasm_store *store, keel_addr extent, uint64_t old_bytes, uint64_t bytes,
                            uint64_t reserve, keel_error *error);
void wasm_extent_unmap(const wasm_store *store, keel_addr extent);

/* Whether items `index` to `index + count` are inside the extent. */
bool wasm_extent_holds(const wasm_store *store, keel_addr extent, uint32_t index, uint64_t count);

/* The host's view of bytes of a memory or a data segment; NULL if they are out of bounds. */
uint8_t *wasm_extent_bytes(const wasm_store *store, keel_addr extent, uint32_t index,
                           uint64_t count);

/* The same for a C function that the guest calls, where bytes out of bounds are a trap. */
uint8_t *wasm_bytes_or_trap(keel_addr extent, uint32_t index, uint64_t count);

/* The address of an entry of a table or an element segment. */
keel_addr wasm_extent_entry(const wasm_store *store, keel_addr extent, uint64_t index);

void wasm_set_entry(const wasm_store *store, keel_addr entry, keel_type type, keel_addr reference);

#endif
