/* What the tools are told of one placed object, in no tool's format. */
#ifndef KEEL_DEBUG_OUTLINE_H
#define KEEL_DEBUG_OUTLINE_H

#include "code/heap.h"
#include "debug/writer.h"

#include <keel/debug.h>
#include <keel/host_frames.h>

/* It holds from `offset` in the object to the next, or to its function's end. */
typedef struct keel_line {
    uint32_t offset;
    uint32_t file; /* an index into the files */
    uint32_t line; /* 0 for none */
} keel_line;

typedef struct keel_outlined_function {
    uint32_t offset;
    uint32_t size;
    uint32_t name; /* in the texts */
    uint32_t first_row;
    uint32_t row_count;
    uint32_t first_line;
    uint32_t line_count;
} keel_outlined_function;

typedef struct keel_outline {
    const keel_allocator *allocator;
    keel_frame_map frames;
    KEEL_ARRAY(keel_outlined_function) functions;
    KEEL_ARRAY(keel_line) lines;
    KEEL_ARRAY(uint32_t) files; /* their names in the texts, which may repeat */
    keel_writer texts;          /* an empty one, and then others with no control character */
} keel_outline;

KEEL_INLINE const char *keel_outline_text(const keel_outline *outline, uint32_t offset)
{
    return (const char *)outline->texts.bytes.items + offset;
}

/* These two return false when memory runs out. */

/* `outline` starts as zeros. It gets only what the options' tools need. */
bool keel_outline_code(keel_outline *outline, const keel_code *code,
                       const keel_debug_options *options);

/* Appends the function's rows and saves, which it reads from the instructions. */
bool keel_scan_frames(keel_frame_map *map, const keel_function *function,
                      const keel_allocator *allocator);

void keel_outline_release(keel_outline *outline);

#endif
