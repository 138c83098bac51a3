/* Collects functions and their side tables into an unplaced object. */
#include "emit/unit.h"

#include "emit/annotations.h"
#include "emit/islands.h"
#include "emit/link.h"
#include "emit/partial.h"

enum {
    FIRST_STRING_BYTES = 256,
    ROW_BYTES = 4 * KEEL_FUNCTION_COLUMNS,
};

#define FIRST_TABLE_OF_NOTES KEEL_TABLE_TRAPS
#define FIRST_TABLE_OF_ANNOTATIONS KEEL_TABLE_SITES

bool keel_unit_init(keel_unit *unit, const keel_machine *machine, keel_features features,
                    const keel_allocator *allocator)
{
    unit->allocator = allocator;
    unit->object.machine = machine;
    unit->object.features = features;
    unit->object.sections = unit->sections;
    if (!KEEL_RESERVE(allocator, unit->tables[KEEL_TABLE_STRINGS], FIRST_STRING_BYTES))
        return false;
    *keel_unit_string(unit, 0) = '\0';
    keel_unit_reset(unit);
    return true;
}

void keel_unit_release(keel_unit *unit)
{
    keel_release(unit->allocator, unit->bytes.items);
    for (keel_table table = 0; table < KEEL_TABLE_COUNT; table++)
        keel_release(unit->allocator, unit->tables[table].items);
    keel_release(unit->allocator, unit->symbols.items);
    keel_release(unit->allocator, unit->relocs.items);
    keel_release(unit->allocator, unit->imports.items);
    keel_release(unit->allocator, unit->header.items);
    keel_release(unit->allocator, unit->known_maps.items);
}

KEEL_INLINE void forget_annotations(keel_unit *unit)
{
    for (keel_table table = FIRST_TABLE_OF_ANNOTATIONS; table < KEEL_TABLE_COUNT; table++)
        unit->tables[table].count = 0;
    unit->header.count = 0;
    unit->known_maps.count = 0;
    unit->known_map_count = 0;
    unit->has_annotations = false;
}

void keel_unit_reset(keel_unit *unit)
{
    unit->error.status = KEEL_OK;
    unit->error.message[0] = '\0';
    unit->finished = false;
    unit->undefined = 0;
    unit->object.alignment = 16;
    unit->bytes.count = 0;
    for (keel_table table = 0; table < FIRST_TABLE_OF_NOTES; table++)
        unit->tables[table].count = table == KEEL_TABLE_STRINGS;
    if (unit->has_notes) {
        for (keel_table table = FIRST_TABLE_OF_NOTES; table < FIRST_TABLE_OF_ANNOTATIONS; table++)
            unit->tables[table].count = 0;
        unit->first_at_risk = 0;
        if (KEEL_UNLIKELY(unit->has_annotations))
            forget_annotations(unit);
        unit->has_notes = false;
    }
    unit->symbols.count = 0;
    unit->relocs.count = 0;
    unit->imports.count = 0;
    unit->next_look = unit->first_look;
}

void keel_unit_out_of_memory(keel_unit *unit)
{
    keel_fail_first(&unit->error, KEEL_NO_MEMORY, "out of memory for the object");
}

/* Makes room for a text of `length` bytes and its zero, and returns its offset: 0 on failure. */
static uint32_t new_string(keel_unit *unit, size_t length)
{
    const uint32_t offset = unit->tables[KEEL_TABLE_STRINGS].count;
    return keel_unit_extend(unit, KEEL_TABLE_STRINGS, (uint64_t)length + 1) ? offset : 0;
}

KEEL_INLINE uint32_t copy_string(keel_unit *unit, const char *text)
{
    if (!text || !*text)
        return 0;
    const size_t length = strlen(text);
    const uint32_t offset = new_string(unit, length);
    if (offset)
        memcpy(keel_unit_string(unit, offset), text, length + 1);
    return offset;
}

keel_type *keel_unit_read_signature(keel_unit *unit, const char *text, keel_signature *signature)
{
    const size_t capacity = strlen(text) + 1;
    keel_type *types = keel_allocate(unit->allocator, capacity * sizeof *types);
    if (!types) {
        keel_unit_out_of_memory(unit);
    } else if (keel_signature_read(text, types, capacity, signature, &unit->error) != KEEL_OK) {
        keel_release(unit->allocator, types);
        types = NULL;
    }
    return types;
}

uint32_t keel_unit_write_signature(keel_unit *unit, const keel_signature *signature)
{
    const size_t length = keel_signature_write(signature, NULL, 0);
    const uint32_t offset = new_string(unit, length);
    if (offset)
        keel_signature_write(signature, keel_unit_string(unit, offset), length + 1);
    return offset;
}

keel_symbol keel_unit_declare(keel_unit *unit, const char *name, uint32_t signature, bool imported)
{
    if (unit->symbols.count == KEEL_FIRST_PLACEHOLDER)
        keel_fail_first(&unit->error, KEEL_LIMIT, "more than %d symbols", KEEL_FIRST_PLACEHOLDER);
    if (!keel_unit_is_open(unit))
        return (keel_symbol){KEEL_ABSENT};

    const keel_unit_symbol symbol = {
        .name = copy_string(unit, name),
        .signature = signature,
        .import = imported ? unit->imports.count : KEEL_ABSENT,
        .row = KEEL_ABSENT,
    };
    if ((imported && !KEEL_PUSH(unit->allocator, unit->imports, (keel_import){0})) ||
        !KEEL_PUSH(unit->allocator, unit->symbols, symbol)) {
        keel_unit_out_of_memory(unit);
        return (keel_symbol){KEEL_ABSENT};
    }
    unit->undefined += !imported;
    return (keel_symbol){unit->symbols.count - 1};
}

void keel_unit_replace_placeholder(keel_unit *unit, keel_symbol placeholder, keel_symbol declared)
{
    for (uint32_t i = 0; i < unit->relocs.count; i++)
        if (unit->relocs.items[i].target == placeholder.index)
            unit->relocs.items[i].target = declared.index;
}

void keel_unit_refuse_symbol(keel_unit *unit, uint32_t index, const char *why)
{
    const char *name = keel_unit_string(unit, unit->symbols.items[index].name);
    if (*name)
        keel_fail_first(&unit->error, KEEL_INVALID, "%s: %s", name, why);
    else
        keel_fail_first(&unit->error, KEEL_INVALID, "function %u: %s", index, why);
}

void keel_unit_refuse_body(keel_unit *unit, keel_symbol symbol)
{
    if (symbol.index >= unit->symbols.count) {
        keel_fail_first(&unit->error, KEEL_INVALID, "symbol %u is not declared", symbol.index);
        return;
    }
    const keel_unit_symbol *known = &unit->symbols.items[symbol.index];
    keel_unit_refuse_symbol(unit, symbol.index,
                            known->row == KEEL_ABSENT ? "an import has no body" : "defined twice");
}

KEEL_INLINE void write_row(uint8_t *row, const uint32_t *columns, size_t count)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        keel_write_le32(row + 4 * i, columns[i]);
}

/* Adds the row of a function that runs from `offset` to the end of the bytes. */
KEEL_INLINE void add_function(keel_unit *unit, keel_unit_symbol *defined, uint32_t offset,
                              const keel_frame *frame, uint32_t flags)
{
    const uint32_t columns[KEEL_FUNCTION_COLUMNS] = {
        [KEEL_FUNCTION_OFFSET] = offset,
        [KEEL_FUNCTION_SIZE] = unit->bytes.count - offset,
        [KEEL_FUNCTION_NAME] = defined->name,
        [KEEL_FUNCTION_SIGNATURE] = defined->signature,
        [KEEL_FUNCTION_FLAGS] = flags,
        [KEEL_FUNCTION_DEPTH] = frame ? frame->depth : 0,
        [KEEL_FUNCTION_RETURN] = frame ? frame->return_depth : 0,
        [KEEL_FUNCTION_POPS] = frame ? frame->pops : 0,
        [KEEL_FUNCTION_ENTRY] = KEEL_ABSENT,
    };
    const uint32_t index = unit->tables[KEEL_TABLE_FUNCTIONS].count / ROW_BYTES;
    uint8_t *row = keel_unit_extend(unit, KEEL_TABLE_FUNCTIONS, ROW_BYTES);
    if (!row)
        return;
    write_row(row, columns, KEEL_FUNCTION_COLUMNS);
    defined->row = index;
    if (KEEL_UNLIKELY(unit->bytes.count > KEEL_MAX_CODE_BYTES))
        keel_fail_first(&unit->error, KEEL_LIMIT, "the object has more than %d bytes of code",
                        KEEL_MAX_CODE_BYTES);
}

inline void keel_unit_define(keel_unit *unit, keel_symbol symbol, uint32_t offset,
                             const keel_frame *frame, uint32_t flags)
{
    add_function(unit, &unit->symbols.items[symbol.index], offset, frame, flags);
    unit->undefined--;
}

KEEL_INLINE void add_rows(keel_unit *unit, keel_table table, const keel_buffer *b,
                          keel_note_kind kind, uint32_t origin)
{
    const uint32_t count = b->notes[kind].count;
    uint8_t *row = count ? keel_unit_extend(unit, table, (uint64_t)count * 8) : NULL;
    if (!row)
        return;
    const keel_note *notes = b->notes[kind].items;
    for (uint32_t i = 0; i < count; i++, row += 8) {
        keel_write_pair(row, origin + keel_buffer_offset(b, notes[i].mark), notes[i].value);
    }
}

static void add_relocs(keel_unit *unit, const keel_buffer *b, uint32_t origin)
{
    const uint32_t count = b->notes[KEEL_NOTE_RELOC].count;
    if (!KEEL_RESERVE(unit->allocator, unit->relocs, count)) {
        keel_unit_out_of_memory(unit);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        const keel_note *note = &b->notes[KEEL_NOTE_RELOC].items[i];
        unit->relocs.items[unit->relocs.count++] = (keel_reloc){
            .offset = origin + keel_buffer_offset(b, note->mark),
            .kind = keel_noted_kind(note),
            .target = keel_noted_symbol(note).index,
        };
    }
}

/* The detours count relocations from `first_reloc`. */
static __attribute__((noinline)) void add_notes(keel_unit *unit, const keel_buffer *b,
                                                uint32_t origin, uint32_t first_reloc)
{
    unit->has_notes = true;
    add_rows(unit, KEEL_TABLE_TRAPS, b, KEEL_NOTE_TRAP, origin);
    add_rows(unit, KEEL_TABLE_DEPTHS, b, KEEL_NOTE_DEPTH, origin);
    add_rows(unit, KEEL_TABLE_DATA, b, KEEL_NOTE_DATA, origin);
    add_relocs(unit, b, origin);
    for (uint32_t i = 0; i < b->detours.count && !keel_unit_failed(unit); i++) {
        const keel_detour *detour = &b->detours.items[i];
        unit->relocs.items[first_reloc + detour->reloc].addend =
            (int32_t)(origin + keel_buffer_offset(b, b->labels.items[detour->veneer.index]));
    }
}

KEEL_INLINE uint32_t next_origin(const keel_unit *unit, const keel_buffer *b)
{
    return (uint32_t)keel_align_up(unit->bytes.count, b->target->function_alignment);
}

/* False when memory runs out. */
KEEL_INLINE bool add_bytes(keel_unit *unit, const keel_buffer *b, uint32_t origin,
                           keel_layout layout)
{
    const uint32_t end = unit->bytes.count;
    if (!KEEL_RESERVE(unit->allocator, unit->bytes,
                      origin - end + layout.size + 2 * KEEL_LAYOUT_SLACK)) {
        keel_unit_out_of_memory(unit);
        return false;
    }
    if (origin != end)
        b->target->fill_with_nops(unit->bytes.items + end, origin - end);
    keel_buffer_write(b, unit->bytes.items + origin);
    if (KEEL_UNLIKELY(b->target->delay_slots))
        keel_buffer_fill_from_targets(b, unit->bytes.items + origin);
    unit->bytes.count = origin + layout.size;
    if (layout.alignment > unit->object.alignment)
        unit->object.alignment = layout.alignment;
    return true;
}

static void add_code(keel_unit *unit, keel_symbol symbol, keel_buffer *b, const keel_frame *frame,
                     uint32_t flags)
{
    const uint32_t origin = next_origin(unit, b);
    keel_layout layout;
    if (!keel_buffer_can_complete(b, origin != unit->bytes.count))
        return;
    if (!keel_buffer_lay_out(b, origin, &layout)) {
        keel_unit_refuse_symbol(unit, symbol.index, KEEL_LABEL_NOT_BOUND);
        return;
    }
    if (!add_bytes(unit, b, origin, layout))
        return;
    if (b->notes[KEEL_NOTE_TRAP].count | b->notes[KEEL_NOTE_DEPTH].count |
        b->notes[KEEL_NOTE_DATA].count | b->notes[KEEL_NOTE_RELOC].count)
        add_notes(unit, b, origin, unit->relocs.count);
    keel_unit_define(unit, symbol, origin, frame, flags);
    if (KEEL_UNLIKELY(b->annotations.count))
        keel_unit_add_annotations(unit, symbol, b, origin);
}

void keel_unit_add_code(keel_unit *unit, keel_symbol symbol, keel_buffer *b,
                        const keel_frame *frame, uint32_t flags)
{
    if (b->has_deadlines)
        keel_buffer_last_island(b);
    if (KEEL_UNLIKELY(unit->bytes.count + keel_buffer_size(b) >= unit->next_look)) {
        keel_unit_make_way(unit, b);
        keel_unit_place_header(unit);
    }
    if (!keel_unit_failed(unit))
        add_code(unit, symbol, b, frame, flags);
    keel_buffer_clear(b);
}

void keel_unit_add_veneers(keel_unit *unit, keel_buffer *b)
{
    const uint32_t origin = next_origin(unit, b);
    keel_layout layout;
    if (!keel_buffer_can_complete(b, origin != unit->bytes.count) ||
        !keel_buffer_lay_out(b, origin, &layout) || !add_bytes(unit, b, origin, layout))
        return;
    add_notes(unit, b, origin, 0);
    keel_frame no_frame = {0};
    b->target->lay_out_frame(&no_frame);
    keel_unit_symbol veneers = {.name = copy_string(unit, "(veneers)")};
    add_function(unit, &veneers, origin, &no_frame, 0);
}

inline bool keel_unit_is_whole(keel_unit *unit)
{
    for (uint32_t i = 0; unit->undefined && i < unit->symbols.count; i++) {
        const keel_unit_symbol *symbol = &unit->symbols.items[i];
        if ((symbol->import & symbol->row) == KEEL_ABSENT) {
            keel_unit_refuse_symbol(unit, i, "declared but never defined");
            break;
        }
    }
    return !keel_unit_failed(unit);
}

static void list_symbols(keel_unit *unit)
{
    const uint32_t count = unit->symbols.count;
    uint8_t *rows = count ? keel_unit_extend(unit, KEEL_TABLE_SYMBOLS, (uint64_t)count * 4) : NULL;
    for (size_t i = 0; rows && i < count; i++) {
        const keel_unit_symbol *symbol = &unit->symbols.items[i];
        keel_write_le32(rows + 4 * i, symbol->row);
        if (symbol->import != KEEL_ABSENT)
            unit->imports.items[symbol->import] = (keel_import){
                keel_unit_string(unit, symbol->name), keel_unit_string(unit, symbol->signature)};
    }
}

const keel_object *keel_unit_finish(keel_unit *unit)
{
    if (!keel_unit_is_whole(unit))
        return NULL;
    keel_object *object = &unit->object;
    if (unit->finished)
        return object;
    unit->finished = true;
    if (unit->relocs.count)
        keel_unit_link(unit);
    list_symbols(unit);

    uint32_t sections = 0;
#pragma GCC unroll 16
    for (keel_table table = 0; table < KEEL_TABLE_COUNT; table++) {
        const keel_bytes *bytes = &unit->tables[table];
        if (table == FIRST_TABLE_OF_NOTES && !unit->has_notes)
            break;
        if (table == FIRST_TABLE_OF_ANNOTATIONS) {
            if (KEEL_LIKELY(!unit->has_annotations))
                break;
            keel_unit_link_sites(unit);
        }
        if (bytes->count)
            unit->sections[sections++] =
                (keel_section){KEEL_TABLE_TAG(table), bytes->count, bytes->items};
    }
    object->section_count = sections;
    object->bytes = unit->bytes.items;
    object->size = unit->bytes.count;
    object->relocs = unit->relocs.items;
    object->reloc_count = unit->relocs.count;
    object->imports = unit->imports.items;
    object->import_count = unit->imports.count;
    return keel_unit_failed(unit) ? NULL : object;
}
