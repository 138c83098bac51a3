/* The buffer that a port's emitters write one function into.
 *
 * An emitter takes the cursor, writes its bytes, records its fixups and notes, and ends with
 * keel_buffer_advance. There is always room for one operation, so that is its only check. Whatever
 * refers to a label is written in its longest form, and shrunk when the function is complete.
 *
 *     uint8_t *p = b->cursor;
 *     keel_buffer_fixup(b, p, FIXUP_JUMP, 0, target);
 *     keel_write_le32(p, OP_JUMP);
 *     keel_buffer_advance(b, p + 4);
 *
 * Advancing may move the bytes, so no pointer into them outlasts it. An emitter that needs more
 * than one operation's room advances as it goes.
 *
 * The assembler or compiler owns the buffer, and one thread uses it at a time. No call here returns
 * an error: when memory or a limit runs out the buffer has failed, its owner reports that, and the
 * emitters go on harmlessly.
 *
 * The one check also keeps the deadlines of constants and of branches that reach only so far. When
 * one is due, keel_buffer_advance adds an island: a jump, and behind it a pool and any veneers. */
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
    KEEL_OP_RECORDS = 4, /* fixups, and notes of each kind */
};

enum {
    KEEL_VENEER_BYTES = 28,   /* the most that a port's veneer takes: see keel_target */
    KEEL_EARLY_ISLAND = 512,  /* an island that is due within this many bytes takes a dead end */
    KEEL_GROWTH_BY_POOLS = 3, /* four bytes of code can queue eight of constants */
};

/* ---- Records. Of these, a port needs only keel_fixup and keel_note_kind ---- */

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
    KEEL_NOTE_DATA,  /* this many bytes, a multiple of 4, are data; plus a keel_data_kind */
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
    uint32_t older;  /* the previous constant with the same hash, plus 1 */
    uint32_t latest; /* the last offset that all of its loads reach */
    uint8_t size;
    bool is_patchable; /* and so never merged */
} keel_constant;

/* A call whose callee may turn out to be too far, and the veneer that it then takes. */
typedef struct keel_detour {
    uint32_t reloc;
    keel_label veneer;
} keel_detour;

/* A patch site, before it has its final offsets. */
typedef struct keel_noted_site {
    keel_mark start;
    keel_label word; /* its pool entry, or 0 */
    uint32_t kind;   /* else the relocation kind of the bytes at `start` */
} keel_noted_site;

/* What shared code records for a VM, such as a stack map. */
typedef struct keel_annotation {
    keel_mark mark;
    uint32_t kind;
    uint32_t values[3];
} keel_annotation;

/* When the next island is due. Offsets are those before shrinking, which bound every distance. */
typedef struct keel_deadlines {
    uint32_t pool_latest; /* the least `latest` of the queued constants */
    uint32_t pool_bytes;
    uint32_t pool_sizes;  /* of its entries, or-ed together */
    uint32_t next_look;   /* no branch needs a veneer before this offset */
    uint32_t first_fixup; /* the fixups and relocations before these two are sure to reach */
    uint32_t first_reloc;
} keel_deadlines;

enum {
    KEEL_POOL_BUCKETS = 256,
    KEEL_PATH_KINDS = 16,
};

/* ---- The buffer ---- */

/* A port reads the fields down to `word_form`, and `target` and `fence`. It may write `port_state`.
 * The rest are here only so that the calls below can be inline. */
typedef struct keel_buffer {
    uint8_t *cursor;
    uint8_t *limit;         /* a cursor at or past this needs keel_buffer_make_room */
    keel_features features; /* that the code may use */
    /* No register in a rule's `clobbers` holds a value. If not, as in the assembler, the emitter
     * must keep them. */
    bool clobbers_are_free;
    /* Shared code widens an i32 wherever C sees it, so the port's form need not be C's. */
    bool i32s_may_be_loose;
    keel_word_form word_form; /* what the program prefers, where the port has a choice */

    KEEL_ARRAY(uint8_t) bytes;
    KEEL_ARRAY(keel_fixup) fixups;
    KEEL_ARRAY(keel_mark) labels;
    KEEL_ARRAY(keel_note) notes[KEEL_NOTE_KINDS];
    KEEL_ARRAY(keel_constant) pool;
    KEEL_ARRAY(keel_detour) detours;
    KEEL_ARRAY(keel_noted_site) sites;
    keel_deadlines deadlines;
    uint32_t held_below; /* no island starts below this offset */
    uint32_t fence;      /* no instruction below this offset moves: see keel/slots.h */
    uint32_t first_look; /* these two are the offsets of an empty buffer's next_look and limit */
    uint32_t first_limit;
    bool has_deadlines; /* the three arrays above, or `deadlines`, are in use */
    uint16_t has_path;  /* a bit for each of `paths` that may still be used */
    uint32_t pool_buckets[KEEL_POOL_BUCKETS];

    const keel_target *target;
    const keel_allocator *allocator;
    keel_error *error;

    KEEL_ARRAY(keel_annotation) annotations; /* either of these sets has_deadlines too */
    keel_bytes map_parts;

    keel_label paths[KEEL_PATH_KINDS];
    keel_regs hidden_from_traps; /* the registers that mean nothing to a trap's handler */
    uint32_t port_state;         /* the port's own, from `enter` on */
} keel_buffer;

/* The body of a hook that is yet to be written. It fails the compilation with KEEL_UNSUPPORTED and
 * "MACHINE: the hook `HOOK` is not implemented", unless that has failed already. */
KEEL_API KEEL_COLD void keel_buffer_lacks_hook(keel_buffer *b, const char *hook);

/* The slow paths of the inline calls below. */
KEEL_API KEEL_COLD void keel_buffer_make_room(keel_buffer *b);
KEEL_API KEEL_COLD void keel_buffer_use_dead_end(keel_buffer *b);
KEEL_API KEEL_COLD void keel_buffer_make_way(keel_buffer *b, uint32_t bytes);

/* Ends an operation, whose bytes end at `cursor`. */
KEEL_INLINE void keel_buffer_advance(keel_buffer *b, uint8_t *cursor)
{
    b->cursor = cursor;
    if (KEEL_UNLIKELY(cursor >= b->limit))
        keel_buffer_make_room(b);
}

KEEL_INLINE uint32_t keel_buffer_size(const keel_buffer *b)
{
    return (uint32_t)(b->cursor - b->bytes.items);
}

/* Ends an operation that control never falls out of, after which an island needs no jump. */
KEEL_INLINE void keel_buffer_dead_end(keel_buffer *b, uint8_t *cursor)
{
    b->cursor = cursor;
    if (KEEL_UNLIKELY(b->limit - cursor <= KEEL_EARLY_ISLAND))
        keel_buffer_use_dead_end(b);
}

/* No island falls within the next `bytes`, or at their end; one may come first, so call this before
 * taking the cursor. A load or a branch among them must reach well past that end. A later call that
 * asks for bytes beyond it starts afresh. */
KEEL_INLINE void keel_buffer_keep_together(keel_buffer *b, uint32_t bytes)
{
    if (keel_buffer_size(b) + bytes < b->held_below)
        return;
    if (KEEL_UNLIKELY(b->limit - b->cursor <= (int64_t)bytes * KEEL_GROWTH_BY_POOLS))
        keel_buffer_make_way(b, bytes);
    b->held_below = keel_buffer_size(b) + bytes + 1;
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

/* The bytes at `at` refer to `label`, and the port's `resolve` completes them. `kind` indexes its
 * fixup_kinds, and `detail` is whatever `resolve` needs. Fixups are recorded in the order of their
 * bytes, and notes among them in that order too. */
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

/* Records a fact about the instruction at `at`, such as that it may trap. */
KEEL_INLINE void keel_buffer_note(keel_buffer *b, keel_note_kind kind, const uint8_t *at,
                                  uint32_t value)
{
    const keel_note note = {keel_buffer_mark(b, at), value};
    b->notes[kind].items[b->notes[kind].count++] = note;
    keel_buffer_watch(b, b->notes[kind].count, b->notes[kind].capacity);
}

/* The bytes at `at` refer to a function of the object, or to the cell of an import. `kind` indexes
 * the machine's reloc_kinds (keel/machine.h). */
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

/* Binds `label` at b->cursor, so advance first. */
KEEL_INLINE void keel_buffer_bind(keel_buffer *b, keel_label label)
{
    const keel_mark here = keel_buffer_mark(b, b->cursor);
    b->labels.items[label.index] = here;
    b->fence = here.offset;
}

/* Binds `label` to a rare path, which the port numbers `kind`, below KEEL_PATH_KINDS, so that later
 * operations can branch back to it instead of having their own. It may trap, so it serves one
 * source position only. */
KEEL_INLINE void keel_buffer_start_path(keel_buffer *b, uint32_t kind, keel_label label)
{
    keel_buffer_bind(b, label);
    b->paths[kind] = label;
    b->has_path |= (uint16_t)(1U << kind);
}

/* The last such path, if it may be used and is less than `reach` bytes back; or else label 0. */
KEEL_INLINE keel_label keel_buffer_find_path(const keel_buffer *b, uint32_t kind, uint32_t reach)
{
    const keel_label none = {0};
    if (!(b->has_path >> kind & 1))
        return none;
    const keel_label path = b->paths[kind];
    return keel_buffer_size(b) - b->labels.items[path.index].offset < reach ? path : none;
}

/* The label of a pool entry of 8 aligned bytes, in the target's order, for a fixup that reaches any
 * distance. Equal ones are merged. */
KEEL_API keel_label keel_buffer_constant(keel_buffer *b, uint64_t bits);

/* Records a fixup whose label is a pool entry of `size` aligned bytes, 4 or 8. The entry lies ahead
 * of `at`, within the reach of `kind`, which is at least 256. Equal ones are merged. */
KEEL_API void keel_buffer_pooled(keel_buffer *b, const uint8_t *at, uint16_t kind, uint32_t detail,
                                 uint64_t bits, uint32_t size);

/* The bytes at `at` hold a patchable word, which the relocation `kind` applies and reads. */
KEEL_API void keel_buffer_site(keel_buffer *b, const uint8_t *at, uint32_t kind);

/* As keel_buffer_pooled, for a patchable word: its entry has the word's size and is its own. The
 * site starts at the cursor. */
KEEL_API void keel_buffer_pooled_site(keel_buffer *b, const uint8_t *at, uint16_t kind,
                                      uint32_t detail, uint64_t bits);

/* Four bytes of data for each target, with a fixup whose `detail` is the entry's index and whose
 * kind reaches any distance. A port that has islands keeps the table together with its jump. */
KEEL_API void keel_buffer_jump_table(keel_buffer *b, uint16_t kind, const keel_label *targets,
                                     uint32_t count);

/* Pads with no-ops to a multiple of `alignment`, a power of two up to 64. */
KEEL_API void keel_buffer_align(keel_buffer *b, uint32_t alignment);

KEEL_END_DECLS

#endif
