/* Compiling a text to an object that has the text among its sections. */
#include "code/tables.h"
#include "compile/inspection.h"
#include "text/printer.h"
#include "text/reread.h"

#include <keel/keep.h>

enum {
    KEPT_SECTIONS = 2,
    LARGEST_REUSED = 64 << 10, /* in bytes of text */
};

/* The bytes of the kept sections follow it. */
typedef struct owned_kept {
    keel_kept kept;
    const keel_allocator *allocator;
    keel_text *text;
    size_t ir_size;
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

/* Uses up `spare`, which may be NULL. */
static keel_kept *keep(keel_text *spare, const char *ir, size_t size,
                       const keel_compiler_options *options, keel_error *error)
{
    keel_text_options how = {.file_name = "IR", .compiler = *options};
    keel_text *text = keel_text_reread(spare, ir, size, &how, error);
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
                          .ir_size = size,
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

/* Frees all of it but its text. Takes NULL. */
static keel_text *take_text(keel_kept *kept)
{
    if (!kept)
        return NULL;
    owned_kept *owned = (owned_kept *)kept;
    keel_text *text = owned->text;
    keel_release(owned->allocator, owned);
    return text;
}

keel_kept *keel_keep_text(const char *ir, size_t size, const keel_compiler_options *options,
                          keel_error *error)
{
    return keep(NULL, ir, size, options, error);
}

void keel_kept_free(keel_kept *kept)
{
    keel_text_free(take_text(kept));
}

/* ---- Printing what is built ---- */

/* A compiler that only prints. Both are NULL until it is first used. */
typedef struct scribe {
    keel_printer *printer;
    keel_compiler *compiler;
} scribe;

/* Only the interpreter's builder expands nothing for a target. */
static bool prepare_scribe(scribe *s, const keel_compiler_options *options, keel_error *error)
{
    if (s->compiler) {
        keel_printer_reset(s->printer);
        keel_compiler_reset(s->compiler);
        return true;
    }
    s->printer = keel_printer_new(options->allocator, error);
    keel_compiler_options printing = {.tier = KEEL_TIER_INTERP,
                                      .pin_count = options->pin_count,
                                      .allocator = options->allocator,
                                      .inspect = keel_printer_inspect,
                                      .user = s->printer};
    s->compiler = s->printer ? keel_compiler_new(&printing, error) : NULL;
    if (s->compiler)
        keel_only_inspect(s->compiler);
    return s->compiler;
}

static void release_scribe(scribe *s)
{
    keel_compiler_free(s->compiler);
    keel_printer_free(s->printer);
    *s = (scribe){0};
}

/* The text is the printer's. */
static const char *print_built(scribe *s, keel_build_function *build, void *self,
                               const keel_compiler_options *options, keel_error *error)
{
    if (!prepare_scribe(s, options, error))
        return NULL;
    build(s->compiler, self);
    if (keel_compiler_is_whole(s->compiler))
        return keel_printer_text(s->printer, s->compiler, NULL, 0, error);
    if (error)
        *error = *keel_compiler_error(s->compiler);
    return NULL;
}

/* Compiles the text, and releases the scribe, whose compiler first makes room for the next. */
static keel_kept *keep_and_release(scribe *s, const char *ir, const keel_compiler_options *options,
                                   keel_error *error)
{
    keel_compiler_free(s->compiler);
    s->compiler = NULL;
    keel_kept *kept = ir ? keel_keep_text(ir, strlen(ir), options, error) : NULL;
    release_scribe(s);
    return kept;
}

keel_kept *keel_keep_built(keel_build_function *build, void *self,
                           const keel_compiler_options *options, keel_error *error)
{
    scribe s = {0};
    return keep_and_release(&s, print_built(&s, build, self, options, error), options, error);
}

/* ---- Keepers ---- */

struct keel_keeper {
    keel_compiler_options options;
    scribe scribe;
    keel_kept *kept; /* the last, whose compiler is to make the next */
};

keel_keeper *keel_keeper_new(const keel_compiler_options *options, keel_error *error)
{
    keel_keeper *keeper = keel_allocate(options->allocator, sizeof *keeper);
    if (keeper)
        keeper->options = *options;
    else
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a keeper");
    return keeper;
}

void keel_keeper_free(keel_keeper *keeper)
{
    if (!keeper)
        return;
    release_scribe(&keeper->scribe);
    keel_kept_free(keeper->kept);
    keel_release(keeper->options.allocator, keeper);
}

/* The last object's text, unless it is so large that its memory is better given back. */
static keel_text *take_spare(keel_keeper *keeper)
{
    const bool is_large = keeper->kept && ((owned_kept *)keeper->kept)->ir_size > LARGEST_REUSED;
    keel_text *text = take_text(keeper->kept);
    keeper->kept = NULL;
    if (!is_large)
        return text;
    keel_text_free(text);
    return NULL;
}

const keel_object *keel_keeper_build(keel_keeper *keeper, keel_build_function *build, void *self,
                                     keel_error *error)
{
    keel_text *spare = take_spare(keeper);
    const char *ir = print_built(&keeper->scribe, build, self, &keeper->options, error);
    const size_t size = ir ? strlen(ir) : 0;
    if (ir && size <= LARGEST_REUSED) {
        keeper->kept = keep(spare, ir, size, &keeper->options, error);
    } else {
        keel_text_free(spare);
        keeper->kept = keep_and_release(&keeper->scribe, ir, &keeper->options, error);
    }
    return keeper->kept ? keeper->kept->object : NULL;
}

/* ---- Recompilers ---- */

keel_status keel_keeper_again(const void *options, const char *ir, size_t size,
                              keel_object_visitor *visit, void *visitor, keel_error *error)
{
    keel_keeper *keeper = (keel_keeper *)(uintptr_t)options; /* const only to the importer */
    keel_error cause;
    keeper->kept = keep(take_spare(keeper), ir, size, &keeper->options, &cause);
    if (!keeper->kept)
        return keel_fail(error, cause.status, "%s", cause.message);
    visit(visitor, keeper->kept->object);
    return KEEL_OK;
}

keel_status keel_keep_again(const void *options, const char *ir, size_t size,
                            keel_object_visitor *visit, void *visitor, keel_error *error)
{
    keel_keeper once = {.options = *(const keel_compiler_options *)options};
    const keel_status status = keel_keeper_again(&once, ir, size, visit, visitor, error);
    keel_kept_free(once.kept);
    return status;
}
