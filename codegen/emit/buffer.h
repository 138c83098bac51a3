/* The buffer's life, and the layout of a complete function. Ports see only keel/buffer.h. */
#ifndef KEEL_EMIT_BUFFER_H
#define KEEL_EMIT_BUFFER_H

#include <keel/port.h>

enum {
    KEEL_LAYOUT_SLACK = 64 /* keel_buffer_write may scribble on this much past the end */
};

/* False when memory runs out. `error` holds the first error of the buffer's owner. */
bool keel_buffer_init(keel_buffer *b, const keel_target *target, keel_features features,
                      const keel_allocator *allocator, keel_error *error);
void keel_buffer_release(keel_buffer *b);

/* Puts the cursor after the bytes that the buffer counts. */
KEEL_INLINE void keel_buffer_aim(keel_buffer *b)
{
    b->cursor = b->bytes.items + b->bytes.count;
    b->limit = b->bytes.items + b->bytes.capacity - KEEL_OP_BYTES;
}

KEEL_INLINE void keel_buffer_forget_code(keel_buffer *b)
{
    b->bytes.count = 0;
    b->fixups.count = 0;
    for (keel_note_kind kind = 0; kind < KEEL_NOTE_KINDS; kind++)
        b->notes[kind].count = 0;
    keel_buffer_aim(b);
}

/* Empties the buffer for the next function. */
KEEL_INLINE void keel_buffer_clear(keel_buffer *b)
{
    keel_buffer_forget_code(b);
    b->labels.count = 1;
    b->pool.count = 0;
}

/* Sets the error, unless there is one. */
KEEL_COLD void keel_fail_first(keel_error *error, keel_status status, const char *format, ...)
    KEEL_PRINTF(3, 4);

void keel_buffer_flush_pool(keel_buffer *b);

typedef struct keel_layout {
    uint32_t size;
    uint32_t alignment; /* the largest that the function asks of its object */
} keel_layout;

/* Chooses each fixup's form, for a function at `origin` in its object. False if a label that is
 * used is not bound. */
bool keel_buffer_lay_out(keel_buffer *b, uint32_t origin, keel_layout *layout);

/* These two come after keel_buffer_lay_out. */
void keel_buffer_write(const keel_buffer *b, uint8_t *to);

KEEL_INLINE uint32_t keel_buffer_offset(const keel_buffer *b, keel_mark mark)
{
    return mark.offset - b->fixups.items[mark.fixups_before].saved;
}

#endif
