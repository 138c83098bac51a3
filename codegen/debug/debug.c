/* Watches a heap, and tells the tools of its code as that comes and goes. */
#include "debug/formats.h"

#include <keel/vm.h>

enum {
    ALL_TOOLS = KEEL_DEBUG_UNWINDER | KEEL_DEBUG_GDB | KEEL_DEBUG_PERF_MAP | KEEL_DEBUG_JITDUMP,
    REGISTRATION_WORDS = 8, /* what GCC's own start-up code allows libgcc */
};

/* What the tools hold of one object. */
typedef struct shown_code {
    struct shown_code *next;
    struct shown_code **link;
    keel_gdb_entry for_gdb;
    uint8_t *elf;
    uint8_t *eh_frame;
    void *registration[REGISTRATION_WORDS];
    void *enrolled; /* in place of those two */
} shown_code;

typedef struct debugger {
    keel_watcher watcher;
    keel_debug_options options;
    const keel_allocator *allocator;
    shown_code *shown;
    char source[];
} debugger;

static keel_status out_of_memory(keel_error *error)
{
    return keel_fail(error, KEEL_NO_MEMORY, "out of memory for debugging data");
}

/* NULL when memory runs out. */
static uint8_t *written_by(keel_put_section *put, const keel_outline *outline, uint64_t *size)
{
    keel_writer w = {.allocator = outline->allocator};
    put(&w, outline);
    *size = w.bytes.count;
    if (w.failed)
        keel_release(w.allocator, w.bytes.items);
    return w.failed ? NULL : w.bytes.items;
}

static keel_status tell_unwinder(shown_code *shown, const keel_outline *outline, keel_error *error)
{
    if (keel_host_frames.enrol) {
        keel_error failure;
        shown->enrolled = keel_host_frames.enrol(&outline->frames, outline->allocator, &failure);
        return shown->enrolled ? KEEL_OK : keel_fail(error, failure.status, "%s", failure.message);
    }
    uint64_t size = 0;
    shown->eh_frame = written_by(keel_put_eh_frame, outline, &size);
    if (!shown->eh_frame)
        return out_of_memory(error);
    keel_host_frames.register_dwarf(shown->eh_frame, shown->registration);
    return KEEL_OK;
}

static void admit_breakpoints(const keel_code_block *block, keel_range code)
{
    keel_vm_admit_breakpoints(block, (size_t)(code.start - block->address), (size_t)code.size);
}

static keel_status tell_gdb(shown_code *shown, const keel_code *code, const keel_outline *outline,
                            keel_error *error)
{
    shown->for_gdb.file = shown->elf = written_by(keel_put_elf, outline, &shown->for_gdb.size);
    if (!shown->elf)
        return out_of_memory(error);
    /* The VM may write to a block of its own with no flush. */
    const keel_chunk *chunk = code->body.chunk;
    if (!chunk->is_borrowed || !code->alignment)
        admit_breakpoints(&chunk->block, (keel_range){code->address, code->size});
    keel_gdb_add(&shown->for_gdb);
    return KEEL_OK;
}

static void hide(debugger *self, shown_code *shown)
{
    if (shown->enrolled)
        keel_host_frames.withdraw(shown->enrolled, self->allocator);
    if (shown->eh_frame)
        keel_host_frames.deregister_dwarf(shown->eh_frame);
    if (shown->elf)
        keel_gdb_remove(&shown->for_gdb);
    KEEL_LIST_REMOVE(shown);
    keel_release(self->allocator, shown->eh_frame);
    keel_release(self->allocator, shown->elf);
    keel_release(self->allocator, shown);
}

static keel_status show(debugger *self, keel_code *code, const keel_outline *outline,
                        keel_error *error)
{
    const uint32_t tools = self->options.tools;
    shown_code *shown = keel_allocate(self->allocator, sizeof *shown);
    if (!shown)
        return out_of_memory(error);
    KEEL_LIST_ADD(self->shown, shown);

    keel_status status = KEEL_OK;
    if (tools & KEEL_DEBUG_UNWINDER)
        status = tell_unwinder(shown, outline, error);
    if (status == KEEL_OK && (tools & KEEL_DEBUG_GDB))
        status = tell_gdb(shown, code, outline, error);
    if (status == KEEL_OK)
        status = keel_perf_add(tools, outline, error);
    if (status == KEEL_OK)
        code->watched = shown;
    else
        hide(self, shown);
    return status;
}

/* ---- What the heap calls ---- */

static keel_status arrives(keel_watcher *watcher, keel_code *code, keel_error *error)
{
    debugger *self = (debugger *)watcher;
    keel_outline outline = {0};
    keel_status status = KEEL_OK;
    if (!keel_outline_code(&outline, code, &self->options))
        status = out_of_memory(error);
    else if (outline.functions.count)
        status = show(self, code, &outline, error);
    keel_outline_release(&outline);
    return status;
}

static void leaves(keel_watcher *watcher, keel_code *code)
{
    hide((debugger *)watcher, code->watched);
}

static void is_copied(keel_watcher *watcher, const keel_code_block *block, keel_range code)
{
    if (((debugger *)watcher)->options.tools & KEEL_DEBUG_GDB)
        admit_breakpoints(block, code);
}

static void release(keel_watcher *watcher)
{
    debugger *self = (debugger *)watcher;
    while (self->shown)
        hide(self, self->shown);
    keel_release(self->allocator, self);
}

/* ---- Starting ---- */

static keel_status start(keel_heap *heap, const keel_debug_options *options, keel_error *error)
{
    if (heap->watcher)
        return keel_fail(error, KEEL_INVALID, "debugging is on already for this heap");
    const keel_status status = keel_perf_start(options->tools, options->jitdump_folder, error);
    if (status != KEEL_OK)
        return status;
    const char *source = options->source ? options->source : "";
    debugger *self = keel_allocate(heap->allocator, sizeof *self + strlen(source) + 1);
    if (!self)
        return out_of_memory(error);
    *self = (debugger){{arrives, leaves, is_copied, release}, *options, heap->allocator, NULL};
    self->options.source = memcpy(self->source, source, strlen(source) + 1);
    if (!keel_host_frames.read_step)
        self->options.tools &= ~(uint32_t)(KEEL_DEBUG_UNWINDER | KEEL_DEBUG_GDB);
    if (options->tools & KEEL_DEBUG_PERF_MAP)
        keel_vm_prefer_anonymous_code();
    heap->watcher = &self->watcher;
    return KEEL_OK;
}

keel_status keel_debug_start(keel_heap *heap, const keel_debug_options *options, keel_error *error)
{
    if (options->tools & ~(uint32_t)ALL_TOOLS)
        return keel_fail(error, KEEL_INVALID, "%#x is not a set of debugging tools",
                         (unsigned)options->tools);
    if (!heap->space->native)
        return keel_fail(error, KEEL_UNSUPPORTED, "the host's tools cannot see simulated code");
    const bool is_locked = keel_heap_lock(heap);
    const keel_status status = start(heap, options, error);
    keel_heap_unlock(heap, is_locked);
    return status;
}
