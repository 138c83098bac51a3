/* Frames, functions and source lines, as DWARF 3 has them. */
#include "debug/formats.h"

enum {
    VERSION = 3,
    SAVE_UNIT = 4,

    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_WINDOW_SAVE = 0x2d,

    TAG_COMPILE_UNIT = 0x11,
    TAG_SUBPROGRAM = 0x2e,
    AT_NAME = 0x03,
    AT_STMT_LIST = 0x10,
    AT_LOW_PC = 0x11,
    AT_HIGH_PC = 0x12,
    AT_EXTERNAL = 0x3f,
    FORM_ADDR = 0x01,
    FORM_DATA4 = 0x06,
    FORM_STRING = 0x08,
    FORM_FLAG = 0x0c,

    LNS_COPY = 1,
    LNS_ADVANCE_PC = 2,
    LNS_ADVANCE_LINE = 3,
    LNS_SET_FILE = 4,
    LNE_END_SEQUENCE = 1,
    LNE_SET_ADDRESS = 2,
};

static void put_with(keel_writer *w, uint32_t opcode, uint64_t operand)
{
    keel_put_byte(w, opcode);
    keel_put_unsigned_leb(w, operand);
}

/* ---- Frames ---- */

static void put_common_entry(keel_writer *w)
{
    const uint32_t begun = keel_begin_length(w);
    keel_put_number(w, 0, 4);
    keel_put_byte(w, 1);    /* the version */
    keel_put_string(w, ""); /* no augmentation, so addresses are whole words */
    keel_put_unsigned_leb(w, 1);
    keel_put_signed_leb(w, -SAVE_UNIT);
    keel_put_byte(w, keel_host_frames.link);
    put_with(w, CFA_DEF_CFA, keel_host_frames.sp);
    keel_put_unsigned_leb(w, keel_host_frames.window.bias);
    keel_put_alignment(w, sizeof(void *));
    keel_end_length(w, begun);
}

/* Restoring the state need not restore the base's register. */
static void put_window_change(keel_writer *w, bool opens)
{
    keel_put_byte(w, opens ? CFA_REMEMBER_STATE : CFA_RESTORE_STATE);
    put_with(w, CFA_DEF_CFA_REGISTER, opens ? keel_host_frames.window.fp : keel_host_frames.sp);
    if (opens) {
        keel_put_byte(w, CFA_WINDOW_SAVE);
        put_with(w, CFA_REGISTER, keel_host_frames.link);
        keel_put_unsigned_leb(w, keel_host_frames.window.link);
    }
}

static void put_change(keel_writer *w, const keel_frame_map *map, const keel_frame_row *before,
                       const keel_frame_row *row)
{
    const uint32_t distance = row->offset - before->offset;
    if (distance) {
        keel_put_byte(w, distance > UINT8_MAX ? CFA_ADVANCE_LOC4 : CFA_ADVANCE_LOC1);
        keel_put_number(w, distance, distance > UINT8_MAX ? 4 : 1);
    }
    if (before->is_from_scratch != row->is_from_scratch)
        put_with(w, CFA_DEF_CFA_REGISTER,
                 row->is_from_scratch ? keel_host_frames.scratch : keel_host_frames.sp);
    if (!keel_host_frames.window.fp)
        put_with(w, CFA_DEF_CFA_OFFSET, row->base);
    else if (!before->base != !row->base)
        put_window_change(w, row->base != 0);
    KEEL_EACH_BIT(index, before->saved ^ row->saved) {
        const keel_save *save = &map->saves.items[row->first_save + index];
        const bool is_saved = keel_has_bit(row->saved, index);
        put_with(w, is_saved ? CFA_OFFSET_EXTENDED : CFA_RESTORE_EXTENDED, save->reg);
        if (is_saved)
            keel_put_unsigned_leb(w, save->below_base / SAVE_UNIT);
    }
    if (row->link_place == KEEL_LINK_PUSHED) {
        put_with(w, CFA_OFFSET_EXTENDED, keel_host_frames.link);
        keel_put_unsigned_leb(w, row->base / SAVE_UNIT);
    } else if (row->link_place == KEEL_LINK_HELD && keel_host_frames.pushed_bytes) {
        put_with(w, CFA_REGISTER, keel_host_frames.link);
        keel_put_unsigned_leb(w, keel_host_frames.scratch);
    }
}

void keel_put_eh_frame(keel_writer *w, const keel_outline *outline)
{
    const keel_frame_map *map = &outline->frames;
    const uint32_t common = w->bytes.count;
    put_common_entry(w);
    for (uint32_t i = 0; i < outline->functions.count; i++) {
        const keel_outlined_function *function = &outline->functions.items[i];
        const uint32_t begun = keel_begin_length(w);
        keel_put_number(w, begun - common, 4);
        keel_put_address(w, map->address + function->offset);
        keel_put_address(w, function->size);
        const keel_frame_row start = {.offset = function->offset};
        const keel_frame_row *rows = map->rows.items + function->first_row;
        for (uint32_t n = 0; n < function->row_count; n++)
            put_change(w, map, n ? &rows[n - 1] : &start, &rows[n]);
        keel_put_alignment(w, sizeof(void *));
        keel_end_length(w, begun);
    }
    keel_put_number(w, 0, 4);
}

/* ---- Functions ---- */

enum {
    ABBREV_UNIT = 1,
    ABBREV_FUNCTION,
};

void keel_put_debug_abbrev(keel_writer *w, const keel_outline *outline)
{
    (void)outline;
    /* clang-format off */
    static const uint8_t table[] = {
        ABBREV_UNIT, TAG_COMPILE_UNIT, true,
        AT_NAME, FORM_STRING, AT_LOW_PC, FORM_ADDR, AT_HIGH_PC, FORM_ADDR,
        AT_STMT_LIST, FORM_DATA4, 0, 0,
        ABBREV_FUNCTION, TAG_SUBPROGRAM, false,
        AT_NAME, FORM_STRING, AT_LOW_PC, FORM_ADDR, AT_HIGH_PC, FORM_ADDR,
        AT_EXTERNAL, FORM_FLAG, 0, 0,
        0,
    };
    /* clang-format on */
    keel_put_bytes(w, table, sizeof table);
}

static void put_named_range(keel_writer *w, uint32_t abbreviation, const char *name, uint64_t start,
                            uint32_t size)
{
    keel_put_byte(w, abbreviation);
    keel_put_string(w, name);
    keel_put_address(w, start);
    keel_put_address(w, start + size);
}

void keel_put_debug_info(keel_writer *w, const keel_outline *outline)
{
    const keel_frame_map *map = &outline->frames;
    const uint32_t begun = keel_begin_length(w);
    keel_put_number(w, VERSION, 2);
    keel_put_number(w, 0, 4); /* the abbreviations' offset */
    keel_put_byte(w, sizeof(void *));
    put_named_range(w, ABBREV_UNIT,
                    outline->files.count ? keel_outline_text(outline, outline->files.items[0])
                                         : "(generated)",
                    map->address, map->size);
    keel_put_number(w, 0, 4); /* the lines' offset */
    for (uint32_t i = 0; i < outline->functions.count; i++) {
        const keel_outlined_function *function = &outline->functions.items[i];
        put_named_range(w, ABBREV_FUNCTION, keel_outline_text(outline, function->name),
                        map->address + function->offset, function->size);
        keel_put_byte(w, true);
    }
    keel_put_byte(w, 0);
    keel_end_length(w, begun);
}

/* ---- Lines ---- */

static void put_line_header(keel_writer *w, const keel_outline *outline)
{
    /* clang-format off */
    static const uint8_t fixed[] = {
        1, true,          /* an instruction's least size; each row is a statement */
        0, 1,             /* the base and the range of special opcodes, which are not used */
        LNS_SET_FILE + 1, /* the first of them */
        0, 1, 1, 1,       /* how many operands the others have */
        0,                /* no folders */
    };
    /* clang-format on */
    keel_put_number(w, VERSION, 2);
    const uint32_t begun = keel_begin_length(w);
    keel_put_bytes(w, fixed, sizeof fixed);
    for (uint32_t i = 0; i < outline->files.count; i++) {
        keel_put_string(w, keel_outline_text(outline, outline->files.items[i]));
        keel_put_bytes(w, (const uint8_t[3]){0}, 3); /* its folder, time and size */
    }
    keel_put_byte(w, 0);
    keel_end_length(w, begun);
}

static void put_extended(keel_writer *w, uint32_t opcode, uint32_t operand_size)
{
    put_with(w, 0, 1 + operand_size);
    keel_put_byte(w, opcode);
}

/* Each stretch of code that has lines is a sequence. */
static void put_lines(keel_writer *w, const keel_outline *outline,
                      const keel_outlined_function *function)
{
    uint32_t current = 0; /* the line, or 0 between sequences */
    for (uint32_t i = 0; i < function->line_count; i++) {
        const keel_line *line = &outline->lines.items[function->first_line + i];
        if (!line->line)
            continue;
        if (!current) {
            put_extended(w, LNE_SET_ADDRESS, sizeof(void *));
            keel_put_address(w, outline->frames.address + line->offset);
            current = 1;
        }
        put_with(w, LNS_SET_FILE, line->file + 1);
        keel_put_byte(w, LNS_ADVANCE_LINE);
        keel_put_signed_leb(w, (int64_t)line->line - current);
        keel_put_byte(w, LNS_COPY);
        const bool is_last = i + 1 == function->line_count;
        const uint32_t end = is_last ? function->offset + function->size : line[1].offset;
        put_with(w, LNS_ADVANCE_PC, end - line->offset);
        current = is_last || !line[1].line ? 0 : line->line;
        if (!current)
            put_extended(w, LNE_END_SEQUENCE, 0);
    }
}

void keel_put_debug_line(keel_writer *w, const keel_outline *outline)
{
    const uint32_t begun = keel_begin_length(w);
    put_line_header(w, outline);
    for (uint32_t i = 0; i < outline->functions.count; i++)
        put_lines(w, outline, &outline->functions.items[i]);
    keel_end_length(w, begun);
}
