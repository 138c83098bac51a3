/* Gathers an object's names, source lines and frames. */
#include "debug/outline.h"

enum {
    WANT_FRAMES = KEEL_DEBUG_UNWINDER | KEEL_DEBUG_GDB,
    WANT_LINES = KEEL_DEBUG_GDB | KEEL_DEBUG_JITDUMP,
};

/* The size of the UTF-8 character at `at`, or 0 if there is none. */
static uint32_t decode(const uint8_t *at, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = *at;
    if (*at < 0x80)
        return 1;
    if (*at < 0xc0 || *at >= 0xf8)
        return 0;
    const uint32_t size = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    *character &= 0x7fU >> size;
    for (uint32_t i = 1; i < size; i++) {
        if (at[i] >> 6 != 2)
            return 0;
        *character = *character << 6 | (at[i] & 0x3fU);
    }
    const bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character >= least[size] && *character <= 0x10ffff && !is_surrogate ? size : 0;
}

/* The others could start a forged line of a map, command a terminal, or reorder what it shows. */
static bool is_plain(uint32_t c)
{
    return c >= ' ' && !(c >= 0x7f && c <= 0x9f) && !(c >= 0x2028 && c <= 0x202e) &&
           !(c >= 0x2066 && c <= 0x2069);
}

static uint32_t add_text(keel_outline *outline, const char *text)
{
    const uint32_t offset = outline->texts.bytes.count;
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t character;
        const uint32_t size = decode(at, &character);
        if (size && is_plain(character))
            keel_put_bytes(&outline->texts, at, size);
        else
            keel_put_byte(&outline->texts, '?');
        at += size ? size : 1;
    }
    keel_put_byte(&outline->texts, 0);
    return offset;
}

/* Makes `name` the last of the files. */
static bool use_file(keel_outline *outline, const char *name)
{
    const uint32_t text = add_text(outline, name);
    if (outline->texts.failed)
        return false;
    const uint32_t last = outline->files.count ? outline->files.items[outline->files.count - 1] : 0;
    if (!last || strcmp(keel_outline_text(outline, last), keel_outline_text(outline, text)) != 0)
        return KEEL_PUSH(outline->allocator, outline->files, text);
    outline->texts.bytes.count = text;
    return true;
}

/* The first line also gets the prologue, which then ends where that line is repeated. */
static bool add_line(keel_outline *outline, keel_outlined_function *function, uint32_t offset,
                     keel_source_line source)
{
    const bool is_known = source.file && *source.file && source.line;
    const bool is_first = outline->lines.count == function->first_line;
    if (is_first && !is_known)
        return true;
    if (is_known && !use_file(outline, source.file))
        return false;
    const keel_line line = {offset, outline->files.count - 1, is_known ? source.line : 0};
    if (is_first && offset > function->offset &&
        !KEEL_PUSH(outline->allocator, outline->lines,
                   (keel_line){function->offset, line.file, line.line}))
        return false;
    return KEEL_PUSH(outline->allocator, outline->lines, line);
}

static bool add_lines(keel_outline *outline, keel_outlined_function *to, const keel_function *from,
                      const keel_debug_options *options)
{
    const keel_function_info info = keel_function_describe(from, keel_function_address(from));
    const keel_section table = keel_code_table(from->code, KEEL_TABLE_POSITIONS);
    const uint8_t *first = keel_pair_up_to(table, to->offset);
    for (size_t at = first ? (size_t)(first - table.bytes) : 0; at < table.size;
         at += KEEL_PAIR_BYTES) {
        const uint32_t offset = keel_column(table.bytes + at, 0);
        const uint32_t position = keel_column(table.bytes + at, 1);
        if (offset >= to->offset + to->size)
            break;
        const keel_source_line source = options->locate
                                            ? options->locate(&info, position, options->user)
                                            : (keel_source_line){options->source, position};
        if (!add_line(outline, to, offset < to->offset ? to->offset : offset, source))
            return false;
    }
    return true;
}

static const char *name_of(const keel_function *function)
{
    const char *name = keel_function_text(function, KEEL_FUNCTION_NAME);
    return *name                                                ? name
           : keel_function_has(function, KEEL_FUNCTION_IS_STUB) ? "(stub)"
                                                                : "(unnamed)";
}

static bool add_function(keel_outline *outline, const keel_function *function,
                         const keel_debug_options *options)
{
    keel_outlined_function added = {
        .offset = keel_column(function->row, KEEL_FUNCTION_OFFSET),
        .size = keel_column(function->row, KEEL_FUNCTION_SIZE),
        .name = add_text(outline, name_of(function)),
        .first_row = outline->frames.rows.count,
        .first_line = outline->lines.count,
    };
    if ((options->tools & WANT_FRAMES) &&
        !keel_scan_frames(&outline->frames, function, outline->allocator))
        return false;
    if ((options->tools & WANT_LINES) && !add_lines(outline, &added, function, options))
        return false;
    added.row_count = outline->frames.rows.count - added.first_row;
    added.line_count = outline->lines.count - added.first_line;
    return KEEL_PUSH(outline->allocator, outline->functions, added);
}

bool keel_outline_code(keel_outline *outline, const keel_code *code,
                       const keel_debug_options *options)
{
    outline->allocator = outline->texts.allocator = code->heap->allocator;
    outline->frames.address = (uintptr_t)code->address;
    outline->frames.size = code->size;
    add_text(outline, "");
    for (uint32_t i = 0; i < keel_row_count(code, KEEL_TABLE_FUNCTIONS); i++) {
        const keel_function function = {code, keel_row(code, KEEL_TABLE_FUNCTIONS, i)};
        if (keel_column(function.row, KEEL_FUNCTION_SIZE) &&
            !add_function(outline, &function, options))
            return false;
    }
    return !outline->texts.failed;
}

void keel_outline_release(keel_outline *outline)
{
    keel_release(outline->allocator, outline->frames.rows.items);
    keel_release(outline->allocator, outline->frames.saves.items);
    keel_release(outline->allocator, outline->functions.items);
    keel_release(outline->allocator, outline->lines.items);
    keel_release(outline->allocator, outline->files.items);
    keel_release(outline->allocator, outline->texts.bytes.items);
}
