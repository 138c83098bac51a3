/* A unit is an object in the making: its symbols, its functions' bytes and its side tables. */
#ifndef KEEL_EMIT_UNIT_H
#define KEEL_EMIT_UNIT_H

#include "code/tables.h"
#include "emit/buffer.h"

enum {
    KEEL_MAX_SYMBOLS = 1 << 24,
    /* From here on, symbols stand for functions of the object that are yet to be declared. */
    KEEL_FIRST_PLACEHOLDER = KEEL_MAX_SYMBOLS - 16,
};

typedef struct keel_unit_symbol {
    uint32_t name; /* these two are in the strings */
    uint32_t signature;
    uint32_t import; /* its index among the imports, or KEEL_ABSENT */
    uint32_t row;    /* in the table of functions; KEEL_ABSENT until it is defined */
    keel_subprim_form subprim;
} keel_unit_symbol;

typedef struct keel_unit {
    keel_error error; /* the first, of the unit or of its owner */
    const keel_allocator *allocator;
    keel_object object;
    bool finished;
    bool lacks_float_rules; /* so expansions of integer operations keep to integers */
    bool
        has_notes; /* without any, the tables after the strings are empty, and no call is at risk */
    bool has_annotations; /* the same for the tables from the sites on; it implies has_notes */
    uint32_t undefined;   /* the functions that are declared and have no body yet */

    keel_bytes bytes;
    keel_bytes tables[KEEL_TABLE_COUNT];
    KEEL_ARRAY(keel_unit_symbol) symbols;
    /* Until the unit is finished, a target is a symbol, and an addend is the offset of the veneer
     * to take if that is too far, or 0. */
    KEEL_ARRAY(keel_reloc) relocs;
    KEEL_ARRAY(keel_import) imports;
    keel_section sections[KEEL_TABLE_COUNT];

    const keel_target *target; /* this and first_look are set with the first machine code */
    uint32_t next_look;        /* no call needs a veneer while the bytes end before this offset */
    uint32_t first_look;       /* the same for an empty unit */
    uint32_t first_at_risk;    /* the relocations before this one are sure to reach */

    keel_bytes header;               /* of the next function */
    KEEL_ARRAY(uint32_t) known_maps; /* a hash table of offsets in MAP_PARTS, or KEEL_ABSENT */
    uint32_t known_map_count;
} keel_unit;

/* `unit` is zeroed. False when memory runs out. */
bool keel_unit_init(keel_unit *unit, const keel_machine *machine, keel_features features,
                    const keel_allocator *allocator);
void keel_unit_release(keel_unit *unit);
void keel_unit_reset(keel_unit *unit);

KEEL_INLINE bool keel_unit_failed(const keel_unit *unit)
{
    return unit->error.status != KEEL_OK;
}

KEEL_COLD void keel_unit_out_of_memory(keel_unit *unit);

/* Whether the unit can still be added to. If it is finished, trying is the error. */
KEEL_INLINE bool keel_unit_is_open(keel_unit *unit)
{
    if (KEEL_UNLIKELY(unit->finished))
        keel_fail_first(&unit->error, KEEL_INVALID, "the object is finished: reset for another");
    return !keel_unit_failed(unit);
}

KEEL_INLINE void keel_unit_start_annotating(keel_unit *unit)
{
    unit->has_notes = unit->has_annotations = true;
}

/* Returns the new bytes of a table, or NULL. */
KEEL_INLINE uint8_t *keel_unit_extend(keel_unit *unit, keel_table table, uint64_t size)
{
    keel_bytes *bytes = &unit->tables[table];
    if (!KEEL_RESERVE(unit->allocator, *bytes, size)) {
        keel_unit_out_of_memory(unit);
        return NULL;
    }
    bytes->count += (uint32_t)size;
    return bytes->items + bytes->count - size;
}

/* Returns the memory that holds the signature's types, for the caller to release; NULL on failure.
 */
keel_type *keel_unit_read_signature(keel_unit *unit, const char *text, keel_signature *signature);

/* Adds a signature's canonical text to the strings, and returns its offset. */
uint32_t keel_unit_write_signature(keel_unit *unit, const keel_signature *signature);

KEEL_INLINE char *keel_unit_string(const keel_unit *unit, uint32_t offset)
{
    return (char *)unit->tables[KEEL_TABLE_STRINGS].items + offset;
}

/* The index is KEEL_ABSENT on failure. */
keel_symbol keel_unit_declare(keel_unit *unit, const char *name, uint32_t signature, bool imported);

#define KEEL_LABEL_NOT_BOUND "a label is used but never bound"

KEEL_COLD void keel_unit_refuse_symbol(keel_unit *unit, uint32_t index, const char *why);
KEEL_COLD void keel_unit_refuse_body(keel_unit *unit, keel_symbol symbol);

/* Whether a body may be given for `symbol`. If not, that is the error. */
KEEL_INLINE bool keel_unit_can_define(keel_unit *unit, keel_symbol symbol)
{
    const keel_unit_symbol *symbols = unit->symbols.items;
    if (KEEL_UNLIKELY(symbol.index >= unit->symbols.count ||
                      (symbols[symbol.index].import & symbols[symbol.index].row) != KEEL_ABSENT))
        keel_unit_refuse_body(unit, symbol);
    return keel_unit_is_open(unit);
}

KEEL_INLINE keel_callee keel_unit_callee(const keel_unit *unit, keel_symbol symbol)
{
    const bool imported = symbol.index < KEEL_FIRST_PLACEHOLDER &&
                          unit->symbols.items[symbol.index].import != KEEL_ABSENT;
    return (keel_callee){symbol, KEEL_NO_REG, imported,
                         imported ? unit->symbols.items[symbol.index].subprim : KEEL_SUBPRIM_NONE};
}

/* Makes the references so far to `placeholder` refer to `declared`. */
void keel_unit_replace_placeholder(keel_unit *unit, keel_symbol placeholder, keel_symbol declared);

/* Defines a function as the unit's bytes from `offset` on. `frame` is NULL if it is interpreted. */
void keel_unit_define(keel_unit *unit, keel_symbol symbol, uint32_t offset, const keel_frame *frame,
                      uint32_t flags);

/* Defines a function as the buffer's contents, and empties the buffer. */
void keel_unit_add_code(keel_unit *unit, keel_symbol symbol, keel_buffer *b,
                        const keel_frame *frame, uint32_t flags);

/* Adds the buffer's veneers as a function that has no symbol. Its detours name the unit's own
 * relocations. */
void keel_unit_add_veneers(keel_unit *unit, keel_buffer *b);

/* Where a defined function's column is. */
KEEL_INLINE uint8_t *keel_unit_column(const keel_unit *unit, keel_symbol symbol,
                                      keel_function_column column)
{
    const size_t row = unit->symbols.items[symbol.index].row;
    return unit->tables[KEEL_TABLE_FUNCTIONS].items + 4 * (row * KEEL_FUNCTION_COLUMNS + column);
}

/* Lets a defined function be invoked, by way of the stub at an offset or KEEL_ABSENT. */
KEEL_INLINE void keel_unit_export(keel_unit *unit, keel_symbol function, uint32_t stub)
{
    uint8_t *flags = keel_unit_column(unit, function, KEEL_FUNCTION_FLAGS);
    keel_write_le32(flags, keel_read_le32(flags) | KEEL_FUNCTION_EXPORTED);
    keel_write_le32(keel_unit_column(unit, function, KEEL_FUNCTION_ENTRY), stub);
}

/* Whether every declared function is defined. If not, that is the error. */
bool keel_unit_is_whole(keel_unit *unit);

/* NULL after any error. */
const keel_object *keel_unit_finish(keel_unit *unit);

#endif
