/* Records sites, stack maps, positions, entries and headers, and makes their rows. */
#include "emit/annotations.h"

#include "emit/maps.h"

enum {
    HEADER_ALIGNMENT = 16,
    NOP_BYTES = 4, /* which every port can fill */
    FUNCTION_BYTES = 4 * KEEL_FUNCTION_COLUMNS,
};

/* What the values of a keel_annotation mean. */
typedef enum annotation_kind {
    STACK_MAP,  /* its value, which may lead into the buffer's parts */
    POSITION,   /* the position */
    ENTRY,      /* the symbol */
    TRAP,       /* a resumable one, whose RESUME is next */
    RESUME,     /* where it goes on */
    SITE,       /* for the buffer's next site: its number, and its pair for SITE_USES */
    LABEL_SITE, /* the same, with a label in place of the offset that it starts as */
} annotation_kind;

static void add_pair(keel_unit *unit, keel_table table, uint32_t first, uint32_t second)
{
    keel_unit_start_annotating(unit);
    uint8_t *row = keel_unit_extend(unit, table, KEEL_PAIR_BYTES);
    if (row)
        keel_write_pair(row, first, second);
}

/* ---- Sites ---- */

keel_site keel_unit_new_site(keel_unit *unit)
{
    const keel_site site = {unit->tables[KEEL_TABLE_SITES].count / KEEL_SITE_BYTES};
    add_pair(unit, KEEL_TABLE_SITE_USES, 0, 0);
    uint8_t *row = keel_unit_extend(unit, KEEL_TABLE_SITES, KEEL_SITE_BYTES);
    if (keel_unit_failed(unit))
        return (keel_site){KEEL_ABSENT};
    memset(row, 0xff, KEEL_SITE_BYTES);
    return site;
}

static uint32_t use_word(uint32_t use, uint32_t patching, keel_site_origin origin)
{
    return use | patching << 8 | (uint32_t)origin << 16;
}

static keel_annotation describe_site(const keel_site_spec *spec)
{
    keel_site_origin origin = KEEL_ORIGIN_BITS;
    uint32_t value = 0;
    if (spec->label.index) {
        origin = KEEL_ORIGIN_OFFSET;
        value = spec->label.index;
    } else if (spec->symbol.index != KEEL_ABSENT) {
        origin = KEEL_ORIGIN_SYMBOL;
        value = spec->symbol.index;
    }
    return (keel_annotation){
        .kind = spec->label.index ? LABEL_SITE : SITE,
        .values = {spec->site.index, use_word(spec->use, spec->patching, origin), value},
    };
}

static void fill_site(keel_unit *unit, const keel_annotation *site,
                      const uint32_t columns[KEEL_SITE_COLUMNS])
{
    if (keel_unit_failed(unit))
        return;
    const size_t number = site->values[0];
    uint8_t *row = unit->tables[KEEL_TABLE_SITES].items + number * KEEL_SITE_BYTES;
    for (size_t i = 0; i < KEEL_SITE_COLUMNS; i++)
        keel_write_le32(row + 4 * i, columns[i]);
    keel_write_pair(unit->tables[KEEL_TABLE_SITE_USES].items + number * KEEL_PAIR_BYTES,
                    site->values[1], site->values[2]);
}

void keel_unit_note_site(keel_unit *unit, uint32_t offset, const keel_site_spec *spec)
{
    const keel_annotation site = describe_site(spec);
    fill_site(unit, &site, (const uint32_t[]){offset, offset, KEEL_ABSENT});
}

void keel_unit_link_sites(keel_unit *unit)
{
    const keel_bytes *rows = &unit->tables[KEEL_TABLE_SITE_USES];
    const keel_section uses = {.size = rows->count, .bytes = rows->items};
    for (uint32_t i = 0; i < uses.size / KEEL_PAIR_BYTES; i++) {
        const keel_site_use_row site = keel_site_use_at(uses, i);
        if (site.origin != KEEL_ORIGIN_SYMBOL)
            continue;
        keel_site_origin origin = KEEL_ORIGIN_IMPORT;
        uint32_t value = unit->symbols.items[site.value].import;
        if (value == KEEL_ABSENT) {
            origin = KEEL_ORIGIN_OFFSET;
            value = keel_read_le32(
                keel_unit_column(unit, (keel_symbol){site.value}, KEEL_FUNCTION_OFFSET));
        }
        keel_write_pair(rows->items + (size_t)i * KEEL_PAIR_BYTES,
                        use_word(site.use, site.patching, origin), value);
    }
}

/* ---- Headers ---- */

void keel_unit_add_header(keel_unit *unit, const uint8_t *bytes, uint32_t size)
{
    unit->header.count = 0;
    if (!size)
        return;
    if (!KEEL_RESERVE(unit->allocator, unit->header, size)) {
        keel_unit_out_of_memory(unit);
        return;
    }
    memcpy(unit->header.items, bytes, size);
    unit->header.count = size;
    keel_unit_start_annotating(unit);
    /* Veneers may have to come first, so the header is placed on the path that looks for those. */
    unit->next_look = 0;
}

void keel_unit_place_header(keel_unit *unit)
{
    const uint32_t size = unit->header.count;
    if (!size)
        return;
    unit->header.count = 0;
    const uint32_t start = unit->bytes.count;
    const uint32_t end = (uint32_t)keel_align_up(start + size, HEADER_ALIGNMENT);
    if (!KEEL_RESERVE(unit->allocator, unit->bytes, end - start)) {
        keel_unit_out_of_memory(unit);
        return;
    }
    memset(unit->bytes.items + start, 0, end - size - start);
    memcpy(unit->bytes.items + end - size, unit->header.items, size);
    unit->bytes.count = end;
    add_pair(unit, KEEL_TABLE_HEADERS, end, size);
}

/* ---- The other rows ---- */

static void add_map(keel_unit *unit, uint32_t offset, uint32_t value)
{
    if (value != KEEL_MAP_EMPTY)
        add_pair(unit, KEEL_TABLE_MAPS, offset, value);
}

void keel_unit_note_stack_map(keel_unit *unit, uint32_t offset, const keel_stack_map *map)
{
    uint32_t value;
    if (keel_map_encode(unit->allocator, &unit->tables[KEEL_TABLE_MAP_PARTS],
                        unit->object.machine->word_size, map, &value))
        add_map(unit, offset, keel_unit_share_map(unit, value));
    else
        keel_unit_out_of_memory(unit);
}

/* A position that covers no byte, or that changes nothing, gets no row. */
void keel_unit_note_position(keel_unit *unit, uint32_t offset, uint32_t position)
{
    keel_bytes *rows = &unit->tables[KEEL_TABLE_POSITIONS];
    if (rows->count && keel_column(rows->items + rows->count - KEEL_PAIR_BYTES, 0) == offset)
        rows->count -= KEEL_PAIR_BYTES;
    if (position != (rows->count ? keel_column(rows->items + rows->count - KEEL_PAIR_BYTES, 1) : 0))
        add_pair(unit, KEEL_TABLE_POSITIONS, offset, position);
}

static void set_column(uint8_t *row, keel_function_column column, uint32_t value)
{
    keel_write_le32(row + 4 * (size_t)column, value);
}

void keel_unit_note_entry(keel_unit *unit, uint32_t offset, keel_symbol entry)
{
    if (!keel_unit_can_define(unit, entry))
        return;
    uint8_t *row = keel_unit_extend(unit, KEEL_TABLE_FUNCTIONS, FUNCTION_BYTES);
    if (!row)
        return;
    uint8_t *before = row - FUNCTION_BYTES;
    const uint32_t kept = offset - keel_column(before, KEEL_FUNCTION_OFFSET);
    keel_unit_symbol *defined = &unit->symbols.items[entry.index];
    memcpy(row, before, FUNCTION_BYTES);
    set_column(row, KEEL_FUNCTION_OFFSET, offset);
    set_column(row, KEEL_FUNCTION_SIZE, keel_column(before, KEEL_FUNCTION_SIZE) - kept);
    set_column(row, KEEL_FUNCTION_NAME, defined->name);
    set_column(row, KEEL_FUNCTION_SIGNATURE, defined->signature);
    set_column(row, KEEL_FUNCTION_FLAGS,
               keel_column(before, KEEL_FUNCTION_FLAGS) | KEEL_FUNCTION_IS_LATER_ENTRY);
    set_column(before, KEEL_FUNCTION_SIZE, kept);
    defined->row = unit->tables[KEEL_TABLE_FUNCTIONS].count / FUNCTION_BYTES - 1;
    unit->undefined--;
}

/* ---- In a buffer ---- */

static KEEL_COLD void out_of_memory(keel_buffer *b)
{
    keel_fail_first(b->error, KEEL_NO_MEMORY, "out of memory for side tables");
}

/* No instruction crosses the place on its way to a delay slot. */
static void annotate(keel_buffer *b, keel_annotation annotation)
{
    annotation.mark = keel_buffer_mark(b, b->cursor);
    keel_buffer_fence(b, b->cursor);
    b->has_deadlines = true;
    if (!KEEL_PUSH(b->allocator, b->annotations, annotation))
        out_of_memory(b);
}

void keel_emit_site(keel_buffer *b, keel_reg rd, const keel_site_spec *spec)
{
    const uint64_t bits = keel_low_word(b->target->machine, spec->bits);
    annotate(b, describe_site(spec));
    if (rd == KEEL_NO_REG)
        keel_buffer_unread_site(b, bits);
    else
        b->target->patchable_word(
            b, rd, spec->patching == KEEL_PATCH_LIVE ? KEEL_WORD_POOL : b->word_form, bits);
}

uint32_t keel_buffer_encode_map(keel_buffer *b, const keel_stack_map *map)
{
    uint32_t value;
    if (!keel_map_encode(b->allocator, &b->map_parts, b->target->machine->word_size, map, &value)) {
        out_of_memory(b);
        return KEEL_MAP_EMPTY;
    }
    b->has_deadlines |= b->map_parts.count != 0;
    return value;
}

void keel_note_encoded_map(keel_buffer *b, uint32_t value)
{
    if (value != KEEL_MAP_EMPTY)
        annotate(b, (keel_annotation){.kind = STACK_MAP, .values = {value}});
}

void keel_note_stack_map(keel_buffer *b, const keel_stack_map *map)
{
    keel_note_encoded_map(b, keel_buffer_encode_map(b, map));
}

/* The no-op keeps the trap's map apart from that of a call just before. */
void keel_emit_resumable_trap(keel_buffer *b, keel_cause cause, uint32_t map)
{
    if (b->target->fill_with_nops)
        b->target->fill_with_nops(b->cursor, NOP_BYTES);
    else
        keel_buffer_lacks_hook(b, "fill_with_nops");
    keel_buffer_advance(b, b->cursor + NOP_BYTES);
    keel_note_encoded_map(b, map);
    annotate(b, (keel_annotation){.kind = TRAP});
    b->target->trap(b, cause);
    annotate(b, (keel_annotation){.kind = RESUME});
}

void keel_note_position(keel_buffer *b, uint32_t position)
{
    b->has_path = 0;
    annotate(b, (keel_annotation){.kind = POSITION, .values = {position}});
}

void keel_note_entry(keel_buffer *b, keel_symbol symbol)
{
    b->has_path = 0;
    annotate(b, (keel_annotation){.kind = ENTRY, .values = {symbol.index}});
}

/* ---- From a buffer to its unit ---- */

/* False if it starts as a label that is not bound. */
static bool add_site(keel_unit *unit, const keel_buffer *b, uint32_t origin, keel_annotation site,
                     const keel_noted_site *noted)
{
    if (site.kind == LABEL_SITE) {
        const keel_mark label = b->labels.items[site.values[2]];
        if (label.offset == KEEL_UNBOUND)
            return false;
        site.values[2] = origin + keel_buffer_offset(b, label);
    }
    const keel_mark patched = noted->word.index ? b->labels.items[noted->word.index] : noted->start;
    const uint32_t columns[KEEL_SITE_COLUMNS] = {
        [KEEL_SITE_START] = origin + keel_buffer_offset(b, noted->start),
        [KEEL_SITE_OFFSET] = origin + keel_buffer_offset(b, patched),
        [KEEL_SITE_KIND] = noted->word.index ? KEEL_ABSENT : noted->kind,
    };
    fill_site(unit, &site, columns);
    return true;
}

void keel_unit_add_annotations(keel_unit *unit, keel_symbol function, const keel_buffer *b,
                               uint32_t origin)
{
    uint32_t sites = 0;
    uint32_t trap = 0;
    uint32_t last_map = KEEL_MAP_EMPTY; /* so that a large one is not hashed for each call */
    uint32_t last_copy = KEEL_MAP_EMPTY;
    for (uint32_t i = 0; i < b->annotations.count && !keel_unit_failed(unit); i++) {
        const keel_annotation *annotation = &b->annotations.items[i];
        const uint32_t offset = origin + keel_buffer_offset(b, annotation->mark);
        const uint32_t value = annotation->values[0];
        switch ((annotation_kind)annotation->kind) {
        case STACK_MAP:
            if (value != last_map)
                last_copy = keel_unit_copy_map(unit, &b->map_parts, value);
            last_map = value;
            add_map(unit, offset, last_copy);
            break;
        case TRAP:
            trap = offset;
            break;
        case RESUME:
            add_pair(unit, KEEL_TABLE_RESUMES, trap, offset);
            break;
        case POSITION:
            keel_unit_note_position(unit, offset, value);
            break;
        case ENTRY:
            keel_unit_note_entry(unit, offset, (keel_symbol){value});
            break;
        case SITE:
        case LABEL_SITE:
            if (!add_site(unit, b, origin, *annotation, &b->sites.items[sites++]))
                keel_unit_refuse_symbol(unit, function.index, KEEL_LABEL_NOT_BOUND);
            break;
        }
    }
    keel_unit_note_position(unit, unit->bytes.count, 0);
}
