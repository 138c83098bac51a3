/* The buffer's memory, its labels and its constant pool. */
#include "emit/buffer.h"

enum {
    FIRST_BYTES = 4096,
    FIRST_RECORDS = 64,
    LONGEST_CHAIN = 8, /* a longer search of the pool would make compile time quadratic */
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
    keel_buffer_clear(b);
    return true;
}

void keel_buffer_release(keel_buffer *b)
{
    keel_release(b->allocator, b->bytes.items);
    keel_release(b->allocator, b->fixups.items);
    keel_release(b->allocator, b->labels.items);
    keel_release(b->allocator, b->pool.items);
    for (keel_note_kind kind = 0; kind < KEEL_NOTE_KINDS; kind++)
        keel_release(b->allocator, b->notes[kind].items);
}

/* After a failure the emitters go on, harmlessly, over the start of the memory that there is. */
void keel_buffer_make_room(keel_buffer *b)
{
    b->bytes.count = (uint32_t)(b->cursor - b->bytes.items);
    if (b->bytes.count >= KEEL_MAX_CODE_BYTES)
        keel_fail_first(b->error, KEEL_LIMIT, "a function has more than %d bytes of code",
                        KEEL_MAX_CODE_BYTES);
    else if (!reserve(b, 2 * KEEL_OP_BYTES, 2 * KEEL_OP_RECORDS))
        keel_fail_first(b->error, KEEL_NO_MEMORY, "out of memory for machine code");

    if (b->error->status == KEEL_OK)
        keel_buffer_aim(b);
    else
        keel_buffer_forget_code(b);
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
    keel_buffer_note(b, KEEL_NOTE_DATA, b->cursor, 4 * count);
    for (uint32_t i = 0; i < count; i++) {
        keel_buffer_fixup(b, b->cursor, kind, i, targets[i]);
        keel_buffer_advance(b, b->cursor + 4);
    }
}

static uint32_t bucket_of(uint64_t bits)
{
    return (uint32_t)((bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) % KEEL_POOL_BUCKETS;
}

keel_label keel_buffer_constant(keel_buffer *b, uint64_t bits)
{
    /* The buckets are never cleared: one is in use only if its constant belongs in it. */
    const uint32_t bucket = bucket_of(bits);
    uint32_t newest = b->pool_buckets[bucket];
    if (newest - 1 >= b->pool.count || bucket_of(b->pool.items[newest - 1].bits) != bucket)
        newest = 0;

    for (uint32_t at = newest, tries = 0; at && tries < LONGEST_CHAIN; tries++) {
        const keel_constant *constant = &b->pool.items[at - 1];
        if (constant->bits == bits)
            return (keel_label){constant->label};
        at = constant->older;
    }

    const keel_label label = keel_buffer_label(b);
    if (!KEEL_PUSH(b->allocator, b->pool, (keel_constant){bits, label.index, newest}))
        keel_fail_first(b->error, KEEL_NO_MEMORY, "out of memory for constants");
    b->pool_buckets[bucket] = b->pool.count;
    return label;
}

void keel_buffer_flush_pool(keel_buffer *b)
{
    keel_buffer_align(b, sizeof(uint64_t));
    keel_buffer_note(b, KEEL_NOTE_DATA, b->cursor, b->pool.count * (uint32_t)sizeof(uint64_t));
    for (uint32_t i = 0; i < b->pool.count; i++) {
        const keel_constant *constant = &b->pool.items[i];
        keel_buffer_bind(b, (keel_label){constant->label});
        keel_write(b->cursor, sizeof(uint64_t), b->target->machine->byte_order, constant->bits);
        keel_buffer_advance(b, b->cursor + sizeof(uint64_t));
    }
    b->pool.count = 0;
}
