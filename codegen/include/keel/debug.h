/* Shows a heap's machine code to debuggers, profilers and the unwinder. Code needs no preparation,
 * and a program that does not call this pays nothing. See docs/debugging.md. */
#ifndef KEEL_DEBUG_H
#define KEEL_DEBUG_H

#include <keel/code.h>

KEEL_BEGIN_DECLS

typedef enum keel_debug_tool {
    KEEL_DEBUG_UNWINDER = 1 << 0, /* backtrace() and C++ exceptions pass through the code */
    KEEL_DEBUG_GDB = 1 << 1,      /* names, frames and source lines */
    KEEL_DEBUG_PERF_MAP = 1 << 2, /* names, in /tmp/perf-PID.map */
    KEEL_DEBUG_JITDUMP = 1 << 3,  /* names, instructions and source lines, in jit-PID.dump */
} keel_debug_tool;

/* A NULL file or a line of 0 says that there is no source. */
typedef struct keel_source_line {
    const char *file;
    uint32_t line;
} keel_source_line;

/* Says where a position of `function` is. It runs while the code is placed or moved, and must not
 * call the heap. The file's name is copied before the next call. */
typedef keel_source_line keel_locator(const keel_function_info *function, uint32_t position,
                                      void *user);

typedef struct keel_debug_options {
    uint32_t tools;     /* a set of keel_debug_tool */
    const char *source; /* with no `locate`, a position is a line of this file; it is copied */
    keel_locator *locate;
    void *user;
    /* NULL for the current one. A process has one jitdump, so only the first heap's counts. */
    const char *jitdump_folder;
} keel_debug_options;

/* Until the heap is freed, the tools are told of the code that it places or adopts from now on, and
 * of that code's moving and freeing. If they cannot be told, placing and adopting fail, but a move
 * goes ahead without them. Thread-safe.
 *
 * The options are copied, and `user` must outlive the heap. Fails with KEEL_INVALID if it is on
 * already, KEEL_UNSUPPORTED for a simulator's heap, KEEL_SYSTEM if a file cannot be made,
 * KEEL_LIMIT if its path is too long, or KEEL_NO_MEMORY. */
KEEL_API keel_status keel_debug_start(keel_heap *heap, const keel_debug_options *options,
                                      keel_error *error);

KEEL_END_DECLS

#endif
