/* As much of WASI preview 1 as a C program needs for its arguments, the standard streams, clocks,
 * random bytes and exit. Every other call links, and returns ENOSYS. */
#ifndef WASM_WASI_H
#define WASM_WASI_H

#include "store.h"

/* The store's host_state. Pointers refer to the memory of the instance that wasm_call entered. */
typedef struct wasi_state {
    char *const *arguments; /* ends with NULL */
    bool closed[3];
    uint32_t exit_code; /* after WASM_TRAP_EXIT */
} wasi_state;

extern const wasm_host wasi_host;

#endif
