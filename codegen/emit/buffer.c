/* The buffer's memory and its labels. */
#include "emit/islands.h"

enum {
    FIRST_BYTES = 4096,
    FIRST_RECORDS = 64,
};

void keel_fail_first(keel_error *error, keel_status status, const char *format, ...)
{
    if (error->status != KEEL_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    keel_vfail(error, status, format, arguments);
    va_end(arguments);
}

static bool reserve(keel_buffer *b, uint32_t bytes, uint32_t records)
{
    bool reserved = KEEL_RESERVE(b->allocator, b->bytes, bytes) &&
                    KEEL_RESERVE(b->allocator, b->fixups, records);
    for (keel_note_kind kind = 0; kind < KEEL_NOTE_KINDS; kind++)
        reserved = reserved && KEEL_RESERVE(b->allocator, b->notes[kind], records);
    return reserved;
}

bool keel_buffer_init(keel_buffer *b, const keel_target *target, keel_features features,
                      const keel_allocator *allocator, keel_error *error)
{
    b->target = target;
    b->features = features;
    b->allocator = allocator;
    b->error = error;
    if (!reserve(b, FIRST_BYTES, FIRST_RECORDS) ||
        !KEEL_RESERVE(allocator, b->labels, FIRST_RECORDS))
        return false;
    b->labels.items[0] = (keel_mark){0};
    b->first_look = keel_next_look(target, 0);
    keel_buffer_forget_deadlines(b);
    keel_buffer_clear(b);
    return true;
}

void keel_buffer_release(keel_buffer *b)
{
    keel_release(b->allocator, b->bytes.items);
    keel_release(b->allocator, b->fixups.items);
    keel_release(b->allocator, b->labels.items);
    keel_release(b->allocator, b->pool.items);
    keel_release(b->allocator, b->detours.items);
    keel_release(b->allocator, b->sites.items);
    keel_release(b->allocator, b->annotations.items);
    keel_release(b->allocator, b->map_parts.items);
    for (keel_note_kind kind = 0; kind < KEEL_NOTE_KINDS; kind++)
        keel_release(b->allocator, b->notes[kind].items);
}

/* After a failure the emitters go on, harmlessly, over the start of the memory that there is. */
bool keel_buffer_grow(keel_buffer *b)
{
    b->bytes.count = (uint32_t)(b->cursor - b->bytes.items);
    if (b->bytes.count >= KEEL_MAX_CODE_BYTES)
        keel_fail_first(b->error, KEEL_LIMIT, "a function has more than %d bytes of code",
                        KEEL_MAX_CODE_BYTES);
    else if (!reserve(b, 2 * KEEL_OP_BYTES, 2 * KEEL_OP_RECORDS))
        keel_fail_first(b->error, KEEL_NO_MEMORY, "out of memory for machine code");

    b->cursor = b->bytes.items + b->bytes.count;
    b->has_deadlines = true;
    if (keel_buffer_failed(b))
        keel_buffer_forget_code(b);
    return !keel_buffer_failed(b);
}

keel_label keel_buffer_labels(keel_buffer *b, uint32_t count)
{
    if (!KEEL_RESERVE(b->allocator, b->labels, count)) {
        keel_fail_first(b->error, KEEL_NO_MEMORY, "out of memory for labels");
        return (keel_label){0};
    }
    const keel_label first = {b->labels.count};
    for (uint32_t i = 0; i < count; i++)
        b->labels.items[first.index + i].offset = KEEL_UNBOUND;
    b->labels.count += count;
    return first;
}

void keel_buffer_align(keel_buffer *b, uint32_t alignment)
{
    keel_buffer_fixup(b, b->cursor, KEEL_FIXUP_ALIGN, alignment, (keel_label){0});
    keel_buffer_advance(b, b->cursor + alignment - 1);
}

void keel_buffer_jump_table(keel_buffer *b, uint16_t kind, const keel_label *targets,
                            uint32_t count)
{
    keel_buffer_note(b, KEEL_NOTE_DATA, b->cursor, 4 * count + KEEL_DATA_JUMP_TABLE);
    for (uint32_t i = 0; i < count; i++) {
        keel_buffer_fixup(b, b->cursor, kind, i, targets[i]);
        keel_buffer_advance(b, b->cursor + 4);
    }
}
