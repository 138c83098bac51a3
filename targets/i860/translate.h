/* Speeds the simulator up: i860 code that runs often is compiled, by Keel, for the host. Whatever
 * is rare or goes wrong is left to the interpreter, which alone stops a run. */
#ifndef KEEL_I860_TRANSLATE_H
#define KEEL_I860_TRANSLATE_H

#include "cpu.h"

#include <keel/ir.h>
#include <keel/sim_engine.h>

/* ---- translate.c: one trace ---- */

/* A trace is straight code with side exits. Its function takes these, and ends in a tail call of
 * the next trace's, or else returns how many instructions are still allowed. */
#define I860_TRACE_SIGNATURE "keel (ptr, ptr, ptr, i32) -> i32"

typedef enum i860_trace_param {
    TRACE_CPU,
    TRACE_MEMORY,
    TRACE_OPEN_PAGES,
    TRACE_ALLOWANCE,
    TRACE_PARAMS
} i860_trace_param;

typedef struct i860_traces i860_traces;

/* Builds the body of the trace that starts at `pc`. */
void keel_i860_translate(i860_traces *traces, const keel_sim_core *core, keel_fn *fn, keel_sig sig,
                         uint32_t pc);

/* ---- traces.c: all of them ---- */

enum {
    TRACE_PAGE_WORDS = KEEL_SIM_PAGE / 4
};

/* For each word of a page, the function of the trace that starts there, or 0. */
typedef struct i860_trace_page {
    uintptr_t entries[TRACE_PAGE_WORDS];
} i860_trace_page;

/* NULL if the host cannot have any, which only makes the simulator slower. */
i860_traces *keel_i860_traces_new(const keel_sim_core *core);
void keel_i860_traces_free(i860_traces *traces);

/* For each page of the block: NULL, unless a trace has some of its code. */
i860_trace_page *const *keel_i860_trace_pages(const i860_traces *traces);

/* Where the trace of an address is, or will be. NULL if that code must be interpreted. */
uintptr_t *keel_i860_trace_entry(i860_traces *traces, uint32_t pc);

/* Runs from pc for as long as there are traces, within the limit. Returns the instructions done. */
uint64_t keel_i860_run_traces(i860_traces *traces, i860_cpu *cpu, uint64_t limit);

void keel_i860_forget_traces(i860_traces *traces, keel_range range);

#endif
