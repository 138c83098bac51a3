/* The commands of keel-wasm. Each returns the exit code. */
#ifndef WASM_COMMANDS_H
#define WASM_COMMANDS_H

#include "store.h"

typedef struct wasm_command_line {
    wasm_options options;
    char *const *operands; /* the file first; ends with NULL */
    const char *output;
    const char *dump;
    uint32_t repeat;
    bool perf_map;
    bool names_tier; /* if not, a host with no port interprets */
    bool no_features;
} wasm_command_line;

int wasm_run_command(const wasm_command_line *line);
int wasm_snapshot_command(const wasm_command_line *line);
int wasm_compile_command(const wasm_command_line *line);
int wasm_spec_command(const wasm_command_line *line);

#endif
