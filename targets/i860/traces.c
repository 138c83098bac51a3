/* Keeps the simulator's traces: counts visits, compiles the hot places, and forgets changed code.
 */
#include "translate.h"

#include <keel/code.h>
#include <keel/compiler.h>
#include <keel/targets.h>

enum {
    HOT = 40, /* visits, which cost about as much as compiling does */
    COUNTERS = 1 << 14,
    MOST_TRACES = 1 << 17, /* then they are all forgotten, which bounds their memory */
    WIDEST_ACCESS = 16,
};

typedef uint32_t entry_function(i860_cpu *cpu, uint8_t *memory, const uint8_t *open_pages,
                                uint32_t allowance, uintptr_t trace);

struct i860_traces {
    const keel_sim_core *core;
    keel_compiler *compiler;
    keel_heap *heap; /* these two are NULL until there is a trace */
    entry_function *enter;
    uint32_t count;
    bool are_stale;
    bool has_failed; /* so it tries no more */
    i860_trace_page **pages;
    KEEL_ARRAY(uint32_t) used_pages;
    uint8_t visits[COUNTERS];
};

i860_traces *keel_i860_traces_new(const keel_sim_core *core)
{
    if (!keel_target_host() || (uintptr_t)core->memory % WIDEST_ACCESS != 0)
        return NULL;
    i860_traces *traces = keel_allocate(core->allocator, sizeof *traces);
    if (!traces)
        return NULL;
    const keel_compiler_options options = {.target = keel_target_host(),
                                           .features = keel_host_features(),
                                           .allocator = core->allocator};
    traces->core = core;
    traces->compiler = keel_compiler_new(&options, NULL);
    traces->pages =
        keel_allocate(core->allocator, core->size / KEEL_SIM_PAGE * sizeof(i860_trace_page *));
    if (traces->compiler && traces->pages)
        return traces;
    keel_i860_traces_free(traces);
    return NULL;
}

static void forget_all(i860_traces *traces)
{
    while (traces->used_pages.count > 0) {
        i860_trace_page **page =
            &traces->pages[traces->used_pages.items[--traces->used_pages.count]];
        keel_release(traces->core->allocator, *page);
        *page = NULL;
    }
    keel_heap_free(traces->heap);
    traces->heap = NULL;
    traces->enter = NULL;
    traces->count = 0;
    traces->are_stale = false;
}

void keel_i860_traces_free(i860_traces *traces)
{
    if (!traces)
        return;
    const keel_allocator *allocator = traces->core->allocator;
    forget_all(traces);
    if (traces->compiler)
        keel_compiler_free(traces->compiler);
    keel_release(allocator, traces->pages);
    keel_release(allocator, traces->used_pages.items);
    keel_release(allocator, traces);
}

/* A trace may run through any page, so one change ends them all. They go before the next run, as
 * the caller may hold a heap's lock. */
void keel_i860_forget_traces(i860_traces *traces, keel_range range)
{
    for (uint32_t i = 0; traces && i < traces->used_pages.count; i++) {
        const keel_addr start = (keel_addr)traces->used_pages.items[i] * KEEL_SIM_PAGE;
        if (start < range.start + range.size && range.start < start + KEEL_SIM_PAGE)
            traces->are_stale = true;
    }
}

i860_trace_page *const *keel_i860_trace_pages(const i860_traces *traces)
{
    return traces->pages;
}

uintptr_t *keel_i860_trace_entry(i860_traces *traces, uint32_t pc)
{
    const keel_sim_core *core = traces->core;
    const uint32_t index = pc / KEEL_SIM_PAGE;
    if (pc % 4 != 0 || !keel_sim_is_sealed(core, pc))
        return NULL;
    if (!traces->pages[index]) {
        if (!KEEL_RESERVE(core->allocator, traces->used_pages, 1) ||
            !(traces->pages[index] = keel_allocate(core->allocator, sizeof(i860_trace_page))))
            return NULL;
        traces->used_pages.items[traces->used_pages.count++] = index;
    }
    return &traces->pages[index]->entries[pc / 4 % TRACE_PAGE_WORDS];
}

/* ---- Compiling ---- */

static keel_fn *begin(i860_traces *traces, const char *signature, keel_sig *trace_sig)
{
    keel_compiler *compiler = traces->compiler;
    keel_compiler_reset(compiler);
    *trace_sig = keel_sig_parse(compiler, I860_TRACE_SIGNATURE);
    const keel_sig sig = signature ? keel_sig_parse(compiler, signature) : *trace_sig;
    return keel_fn_begin(compiler, keel_declare(compiler, "i860", sig));
}

/* NULL on failure. */
static const keel_code *finish(i860_traces *traces, keel_fn *fn)
{
    keel_fn_end(fn);
    const keel_code *code =
        keel_heap_place(traces->heap, keel_compiler_finish(traces->compiler), NULL, 0, NULL);
    traces->has_failed = !code;
    return code;
}

static bool make_way_in(i860_traces *traces)
{
    traces->heap = keel_heap_new(keel_host_space(), traces->core->allocator, NULL);
    if (!traces->heap)
        return false;
    keel_sig sig;
    keel_fn *fn = begin(traces, "(ptr, ptr, ptr, i32, ptr) -> i32", &sig);
    keel_value values[TRACE_PARAMS];
    for (uint32_t i = 0; i < TRACE_PARAMS; i++)
        values[i] = keel_param(fn, i);
    keel_value left = KEEL_NO_VALUE;
    keel_call_indirect(fn, sig, keel_param(fn, TRACE_PARAMS), values, &left);
    keel_ret(fn, &left, 1);
    const keel_code *code = finish(traces, fn);
    traces->enter = code ? (entry_function *)keel_code_pointer(code, (keel_symbol){0}) : NULL;
    return code;
}

static uintptr_t compile(i860_traces *traces, uint32_t pc)
{
    if (traces->count == MOST_TRACES)
        forget_all(traces);
    uintptr_t *entry = keel_i860_trace_entry(traces, pc);
    if (!entry || traces->has_failed || (!traces->enter && !make_way_in(traces)))
        return 0;
    keel_sig sig;
    keel_fn *fn = begin(traces, NULL, &sig);
    keel_i860_translate(traces, traces->core, fn, sig, pc);
    const keel_code *code = finish(traces, fn);
    traces->count++;
    return *entry = code ? (uintptr_t)keel_code_address(code, (keel_symbol){0}) : 0;
}

/* ---- Running ---- */

static uintptr_t visit(i860_traces *traces, uint32_t pc)
{
    if (pc % 4 != 0 || !keel_sim_is_sealed(traces->core, pc))
        return 0;
    const i860_trace_page *page = traces->pages[pc / KEEL_SIM_PAGE];
    if (page && page->entries[pc / 4 % TRACE_PAGE_WORDS])
        return page->entries[pc / 4 % TRACE_PAGE_WORDS];
    uint8_t *visits = &traces->visits[pc / 4 % COUNTERS];
    *visits = (uint8_t)((*visits + 1) % HOT);
    return *visits ? 0 : compile(traces, pc);
}

uint64_t keel_i860_run_traces(i860_traces *traces, i860_cpu *cpu, uint64_t limit)
{
    const keel_sim_core *core = traces->core;
    uint64_t done = 0;
    if (traces->are_stale)
        forget_all(traces);
    while (done < limit) {
        const uint32_t allowance = limit - done < INT32_MAX ? (uint32_t)(limit - done) : INT32_MAX;
        const uintptr_t trace = visit(traces, cpu->pc);
        if (!trace || !traces->enter)
            break;
        const uint32_t left = traces->enter(cpu, core->memory, core->open_pages, allowance, trace);
        if (left == allowance)
            break;
        done += allowance - left;
    }
    return done;
}
