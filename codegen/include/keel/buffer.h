/* The buffer that a port's emitters write one function into.
 *
 * An emitter takes the cursor, writes its bytes, records its fixups and notes, and ends with
 * keel_buffer_advance. There is always room for one operation, so that is its only check. Whatever
 * refers to a label is written in its longest form, and shrunk when the function is complete. */
#ifndef KEEL_BUFFER_H
#define KEEL_BUFFER_H

#include <keel/machine.h>
#include <keel/operand.h>

KEEL_BEGIN_DECLS

enum {
    KEEL_MAX_CODE_BYTES = 1 << 30 /* of a function, and of an object, on any target */
};

/* What one operation may add. An emitter may scribble on all of the bytes. */
enum {
    KEEL_OP_BYTES = 128,
    KEEL_OP_RECORDS = 4,
};

/* A position that stays true when the branches before it shrink. */
typedef struct keel_mark {
    uint32_t offset;
    uint32_t fixups_before;
} keel_mark;

/* Bytes that depend on where a label is. */
typedef struct keel_fixup {
    uint32_t offset;
    uint32_t label;
    uint32_t detail; /* the port's own */
    uint16_t kind;   /* an index into the port's fixup_kinds, or KEEL_FIXUP_ALIGN */
    uint16_t size;   /* when laid out: of its long form */
    uint32_t saved;  /* when laid out: the bytes that the fixups before this one gave up */
} keel_fixup;

enum {
    KEEL_FIXUP_ALIGN = 255 /* padding up to a multiple of `detail` */
};

typedef enum keel_note_kind {
    KEEL_NOTE_TRAP,  /* the value is the cause */
    KEEL_NOTE_DEPTH, /* the frame's depth, where it is not the usual one */
    KEEL_NOTE_RELOC, /* the symbol << 8 | the machine's relocation kind */
    KEEL_NOTE_DATA,  /* this many bytes are not instructions */
    KEEL_NOTE_KINDS
} keel_note_kind;

/* A side table's row, before it has its final offset. */
typedef struct keel_note {
    keel_mark mark;
    uint32_t value;
} keel_note;

typedef struct keel_constant {
    uint64_t bits;
    uint32_t label;
    uint32_t older; /* the previous constant with the same hash, plus 1 */
} keel_constant;

enum {
    KEEL_POOL_BUCKETS = 256
};

typedef struct keel_buffer {
    uint8_t *cursor;
    uint8_t *limit; /* a cursor at or past this needs keel_buffer_make_room */
    keel_features features;
    /* No register in a rule's `clobbers` holds a value, so an emitter need not keep it. */
    bool clobbers_are_free;

    KEEL_ARRAY(uint8_t) bytes;
    KEEL_ARRAY(keel_fixup) fixups;
    KEEL_ARRAY(keel_mark) labels;
    KEEL_ARRAY(keel_note) notes[KEEL_NOTE_KINDS];
    KEEL_ARRAY(keel_constant) pool;
    uint32_t pool_buckets[KEEL_POOL_BUCKETS];

    const keel_target *target;
    const keel_allocator *allocator;
    keel_error *error;
} keel_buffer;

KEEL_API KEEL_COLD void keel_buffer_make_room(keel_buffer *b);

KEEL_INLINE void keel_buffer_advance(keel_buffer *b, uint8_t *cursor)
{
    b->cursor = cursor;
    if (KEEL_UNLIKELY(cursor >= b->limit))
        keel_buffer_make_room(b);
}

KEEL_INLINE keel_mark keel_buffer_mark(const keel_buffer *b, const uint8_t *at)
{
    const keel_mark mark = {(uint32_t)(at - b->bytes.items), b->fixups.count};
    return mark;
}

/* A table that is nearly full lowers the limit, so the operation's one check covers it too. */
KEEL_INLINE void keel_buffer_watch(keel_buffer *b, uint32_t count, uint32_t capacity)
{
    if (KEEL_UNLIKELY(count + KEEL_OP_RECORDS >= capacity))
        b->limit = b->bytes.items;
}

KEEL_INLINE void keel_buffer_fixup(keel_buffer *b, const uint8_t *at, uint16_t kind,
                                   uint32_t detail, keel_label label)
{
    keel_fixup *fixup = &b->fixups.items[b->fixups.count++];
    fixup->offset = (uint32_t)(at - b->bytes.items);
    fixup->label = label.index;
    fixup->kind = kind;
    fixup->detail = detail;
    keel_buffer_watch(b, b->fixups.count, b->fixups.capacity);
}

KEEL_INLINE void keel_buffer_note(keel_buffer *b, keel_note_kind kind, const uint8_t *at,
                                  uint32_t value)
{
    const keel_note note = {keel_buffer_mark(b, at), value};
    b->notes[kind].items[b->notes[kind].count++] = note;
    keel_buffer_watch(b, b->notes[kind].count, b->notes[kind].capacity);
}

/* The bytes at `at` refer to a function of the object, or to the cell of an import. */
KEEL_INLINE void keel_buffer_reloc(keel_buffer *b, const uint8_t *at, uint32_t kind,
                                   keel_symbol symbol)
{
    keel_buffer_note(b, KEEL_NOTE_RELOC, at, symbol.index << 8 | kind);
}

/* The offset of a label that is not bound. */
#define KEEL_UNBOUND UINT32_MAX

/* Adds `count` labels, and returns the first. If memory runs out it is label 0, which is never a
 * real one, and the buffer has failed. */
KEEL_API keel_label keel_buffer_labels(keel_buffer *b, uint32_t count);

KEEL_INLINE keel_label keel_buffer_label(keel_buffer *b)
{
    if (KEEL_UNLIKELY(b->labels.count == b->labels.capacity))
        return keel_buffer_labels(b, 1);
    const keel_label label = {b->labels.count++};
    b->labels.items[label.index].offset = KEEL_UNBOUND;
    return label;
}

KEEL_INLINE void keel_buffer_bind(keel_buffer *b, keel_label label)
{
    b->labels.items[label.index] = keel_buffer_mark(b, b->cursor);
}

/* The label of a pool entry of 8 aligned bytes, in the target's order. Equal ones are merged. */
KEEL_API keel_label keel_buffer_constant(keel_buffer *b, uint64_t bits);

/* Four bytes of data for each target, with a fixup whose `detail` is the entry's index. */
KEEL_API void keel_buffer_jump_table(keel_buffer *b, uint16_t kind, const keel_label *targets,
                                     uint32_t count);

/* Pads with no-ops to a multiple of `alignment`, a power of two up to 64. */
KEEL_API void keel_buffer_align(keel_buffer *b, uint32_t alignment);

KEEL_END_DECLS

#endif
