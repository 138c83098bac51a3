/* Writing an image's objects as portable text: their IR, their functions and their sites. */
#include "exporter.h"

#include <inttypes.h>
#include <stdlib.h>

static void put_ir(exporter *e, const uint8_t *ir, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        const uint8_t *newline = memchr(ir + at, '\n', size - at);
        length = newline ? (size_t)(newline - ir) + 1 - at : size - at;
        keel_portable_put(&e->out, "\nir");
        keel_portable_put_string(&e->out, ir + at, length);
    }
}

static bool add_functions(exporter *e, uint32_t object, keel_addr start, const uint8_t *entries,
                          size_t size)
{
    for (uint32_t symbol = 0; symbol < size / sizeof(uint32_t); symbol++) {
        uint32_t offset = keel_read_le32(entries + sizeof offset * symbol);
        if (offset != KEEL_NO_ENTRY &&
            !KEEL_PUSH(e->out.allocator, e->functions,
                       (exported_function){start + offset, object, symbol}))
            return export_out_of_memory(e);
    }
    return true;
}

static bool put_side_tables(exporter *e, uint32_t index, const image_object *object, size_t first)
{
    keel_addr start =
        image_segment_section(&e->file.contents, (image_segment_id)object->segment)->address;
    bool has_ir = false;
    for (size_t i = first; i < first + object->side_table_count && export_is_sound(e); i++) {
        image_side_table table;
        IMAGE_READ_ROW(&e->file.contents, IMAGE_SIDE_TABLES, i, &table);
        const uint8_t *bytes =
            e->file.view + e->file.contents.sections[IMAGE_SIDE_DATA].offset + table.offset;
        has_ir |= table.tag == KEEL_SECTION_IR;
        if (table.tag == KEEL_SECTION_IR)
            put_ir(e, bytes, (size_t)table.size);
        else if (table.tag == KEEL_SECTION_ENTRIES)
            add_functions(e, index, start + object->offset, bytes, (size_t)table.size);
        else if ((table.tag & 0xff) != 'k') /* compiling makes Keel's own again */
            return EXPORT_FAIL(
                e, KEEL_UNSUPPORTED,
                "it has a section of the VM's own, which compiling would not make again");
    }
    return export_is_sound(e) &&
           (has_ir ||
            EXPORT_FAIL(e, KEEL_UNSUPPORTED,
                        "it keeps no IR, and code does not travel: make it with keel/keep.h"));
}

static int compare_functions(const void *left, const void *right)
{
    keel_addr a = ((const exported_function *)left)->address;
    keel_addr b = ((const exported_function *)right)->address;
    return (a > b) - (a < b);
}

/* The file has no list of regions: they are what lies in a data segment and is not IR or a node. */
static bool follows_last_ir(exporter *e, const image_object *object)
{
    uint64_t word = e->machine->word_size;
    if (object->offset != keel_align_up(keel_align_up(e->ir_end, word), object->alignment))
        return export_has_regions(e);
    e->ir_end = object->offset + object->size + (object->size == 0);
    return true;
}

bool keel_export_objects(exporter *e)
{
    size_t side_tables = 0;
    for (uint32_t i = 0; i < image_row_count(&e->file.contents, IMAGE_OBJECTS); i++) {
        image_object object;
        IMAGE_READ_ROW(&e->file.contents, IMAGE_OBJECTS, i, &object);
        if (object.segment == SEGMENT_IMMUTABLE && !follows_last_ir(e, &object))
            return false;
        portable_put_number(&e->out, "\nobject ", i);
        export_named(e, "", object.name);
        if (!put_side_tables(e, i, &object, side_tables)) {
            keel_error_locate(&e->out.error, "object \"%.100s\"",
                              image_string(&e->file.contents, object.name));
            return false;
        }
        side_tables += (size_t)object.side_table_count;
    }
    if (e->functions.count > 0)
        qsort(e->functions.items, e->functions.count, sizeof(exported_function), compare_functions);
    return true;
}

bool keel_export_function(exporter *e, keel_addr address)
{
    const exported_function *function =
        e->functions.count == 0
            ? NULL
            : bsearch(&(exported_function){.address = address}, e->functions.items,
                      e->functions.count, sizeof *function, compare_functions);
    if (function) {
        portable_put_number(&e->out, " &", function->object);
        portable_put_number(&e->out, ".", function->symbol);
    }
    return function != NULL;
}

static bool put_site_word(exporter *e, size_t row, keel_site_use use)
{
    const uint64_t word = image_site_word(&e->file.contents, row);
    const model_type type = use == KEEL_SITE_WORD ? FIELD_INT : FIELD_VALUE;
    if (!image_bits_from(&e->file.contents.sections[IMAGE_SITE_POINTERS], row, row + 1)) {
        keel_export_immediate(e, type, word);
        return true;
    }
    return keel_export_pointer(e, word);
}

bool keel_export_sites(exporter *e)
{
    image_site site = {.object = UINT64_MAX};
    for (size_t row = 0, number = 0, hosts = 0;
         row < image_row_count(&e->file.contents, IMAGE_SITES); row++) {
        const uint64_t last_object = site.object;
        IMAGE_READ_ROW(&e->file.contents, IMAGE_SITES, row, &site);
        number = site.object == last_object ? number + 1 : 0;
        portable_put_number(&e->out, "\nsite ", site.object);
        portable_put_number(&e->out, ".", number);
        image_host_site host = {.site = UINT64_MAX};
        if (hosts < image_row_count(&e->file.contents, IMAGE_HOST_SITES))
            IMAGE_READ_ROW(&e->file.contents, IMAGE_HOST_SITES, hosts, &host);
        if (host.site == row) {
            const keel_import import = image_import_at(&e->file.contents, (size_t)host.import);
            keel_portable_put_word(&e->out, "import");
            keel_portable_put_name(&e->out, import.name);
            keel_portable_put_name(&e->out, import.signature);
            hosts++;
        } else if (!put_site_word(e, row, (keel_site_use)site.use)) {
            keel_error_locate(&e->out.error, "object %" PRIu64 ", site %zu", site.object, number);
            return false;
        }
    }
    return true;
}
