/* Compiling a text to an object that has the text among its sections. */
#include "code/tables.h"
#include "compile/inspection.h"

#include <keel/keep.h>
#include <keel/text.h>

enum {
    KEPT_SECTIONS = 2
};

/* The bytes of the kept sections follow it. */
typedef struct owned_kept {
    keel_kept kept;
    const keel_allocator *allocator;
    keel_text *text;
    keel_object object;
    keel_section sections[KEEL_TABLE_COUNT + KEPT_SECTIONS];
} owned_kept;

static void write_entries(const keel_text *text, uint8_t *entries)
{
    const uint8_t *symbols = keel_object_table(text->object, KEEL_TABLE_SYMBOLS).bytes;
    const uint8_t *functions = keel_object_table(text->object, KEEL_TABLE_FUNCTIONS).bytes;
    for (uint32_t i = 0; i < text->symbol_count; i++) {
        uint32_t offset = KEEL_NO_ENTRY;
        if (symbols && functions && !text->symbols[i].is_import)
            offset = keel_column(functions, keel_column(symbols, i) * KEEL_FUNCTION_COLUMNS +
                                                KEEL_FUNCTION_OFFSET);
        keel_write_le32(entries + sizeof offset * i, offset);
    }
}

keel_kept *keel_keep_text(const char *ir, size_t size, const keel_compiler_options *options,
                          keel_error *error)
{
    keel_text_options how = {.file_name = "IR", .compiler = *options};
    keel_text *text = keel_text_read(ir, size, &how, error);
    if (!text)
        return NULL;
    const uint32_t entries_size = text->symbol_count * (uint32_t)sizeof(uint32_t);
    owned_kept *owned = keel_allocate(options->allocator, sizeof *owned + entries_size + size);
    if (!owned) {
        keel_text_free(text);
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for keeping the IR");
        return NULL;
    }
    *owned = (owned_kept){.kept = {&owned->object},
                          .allocator = options->allocator,
                          .text = text,
                          .object = *text->object};
    uint8_t *entries = (uint8_t *)(owned + 1);
    write_entries(text, entries);
    if (size > 0)
        memcpy(entries + entries_size, ir, size);

    keel_section *next = owned->sections;
    for (uint32_t i = 0; i < text->object->section_count; i++)
        *next++ = text->object->sections[i];
    next[0] = (keel_section){KEEL_SECTION_ENTRIES, entries_size, entries};
    next[1] = (keel_section){KEEL_SECTION_IR, (uint32_t)size, entries + entries_size};
    owned->object.sections = owned->sections;
    owned->object.section_count += KEPT_SECTIONS;
    return &owned->kept;
}

/* Only the interpreter's builder expands nothing for a target. */
static const char *print_built(keel_printer *printer, keel_build_function *build, void *self,
                               const keel_compiler_options *options, keel_error *error)
{
    keel_compiler_options printing = {.tier = KEEL_TIER_INTERP,
                                      .pin_count = options->pin_count,
                                      .allocator = options->allocator,
                                      .inspect = keel_printer_inspect,
                                      .user = printer};
    keel_compiler *compiler = keel_compiler_new(&printing, error);
    if (!compiler)
        return NULL;
    keel_only_inspect(compiler);
    build(compiler, self);
    const char *ir = NULL;
    if (keel_compiler_is_whole(compiler))
        ir = keel_printer_text(printer, compiler, NULL, 0, error);
    else if (error)
        *error = *keel_compiler_error(compiler);
    keel_compiler_free(compiler);
    return ir;
}

keel_kept *keel_keep_built(keel_build_function *build, void *self,
                           const keel_compiler_options *options, keel_error *error)
{
    keel_printer *printer = keel_printer_new(options->allocator, error);
    const char *ir = printer ? print_built(printer, build, self, options, error) : NULL;
    keel_kept *kept = ir ? keel_keep_text(ir, strlen(ir), options, error) : NULL;
    keel_printer_free(printer);
    return kept;
}

void keel_kept_free(keel_kept *kept)
{
    if (!kept)
        return;
    owned_kept *owned = (owned_kept *)kept;
    keel_text_free(owned->text);
    keel_release(owned->allocator, owned);
}

keel_status keel_keep_again(const void *options, const char *ir, size_t size,
                            keel_object_visitor *visit, void *visitor, keel_error *error)
{
    keel_error cause;
    keel_kept *kept = keel_keep_text(ir, size, options, &cause);
    if (!kept)
        return keel_fail(error, cause.status, "%s", cause.message);
    visit(visitor, kept->object);
    keel_kept_free(kept);
    return KEEL_OK;
}
