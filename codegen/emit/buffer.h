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

void keel_buffer_forget_deadlines(keel_buffer *b);

KEEL_INLINE void keel_buffer_forget_code(keel_buffer *b)
{
    if (KEEL_UNLIKELY(b->has_deadlines))
        keel_buffer_forget_deadlines(b);
    b->held_below = 0;
    b->fence = 0;
    b->has_path = 0;
    b->fixups.count = 0;
    for (keel_note_kind kind = 0; kind < KEEL_NOTE_KINDS; kind++)
        b->notes[kind].count = 0;
    b->cursor = b->bytes.items;
    b->limit = b->bytes.items + b->first_limit;
}

/* Empties the buffer for the next function. */
KEEL_INLINE void keel_buffer_clear(keel_buffer *b)
{
    keel_buffer_forget_code(b);
    b->labels.count = 1;
}

/* The two parts of a KEEL_NOTE_RELOC. */
KEEL_INLINE uint32_t keel_noted_kind(const keel_note *note)
{
    return note->value & 0xffU;
}

KEEL_INLINE keel_symbol keel_noted_symbol(const keel_note *note)
{
    return (keel_symbol){note->value >> 8};
}

/* Sets the error, unless there is one. */
KEEL_COLD void keel_fail_first(keel_error *error, keel_status status, const char *format, ...)
    KEEL_PRINTF(3, 4);

/* A patchable word in the pool that no instruction loads. */
void keel_buffer_unread_site(keel_buffer *b, uint64_t bits);

/* Ends a function that has deadlines with what is still queued. */
void keel_buffer_last_island(keel_buffer *b);

typedef struct keel_layout {
    uint32_t size;
    uint32_t alignment; /* the largest that the function asks of its object */
} keel_layout;

/* Chooses each fixup's form, for a function at `origin` in its object. False if a label that is
 * used is not bound. */
bool keel_buffer_lay_out(keel_buffer *b, uint32_t origin, keel_layout *layout);

/* For a port that has delay slots: the bytes that a fixup, which resolves to `size`, can give up
 * so that the next instruction is in its slot. */
uint32_t keel_buffer_slot_gain(const keel_buffer *b, uint32_t index, uint32_t size);

/* These come after keel_buffer_lay_out. */
void keel_buffer_write(const keel_buffer *b, uint8_t *to);

/* For a port that has delay slots, completes the `code` that keel_buffer_write has made. */
void keel_buffer_fill_from_targets(const keel_buffer *b, uint8_t *code);

KEEL_INLINE uint32_t keel_buffer_offset(const keel_buffer *b, keel_mark mark)
{
    return mark.offset - b->fixups.items[mark.fixups_before].saved;
}

#endif
