/* Adding a block, as the runs of it that are not zeros. */
#include "writer.h"

enum {
    /* A run of this many of the image's pages is worth the padding that lets any system map it. */
    LONG_RUN_PAGES = 4,
};

static size_t unit_size(const block_source *source, size_t offset)
{
    return source->size - offset < BLOCK_UNIT ? source->size - offset : BLOCK_UNIT;
}

/* The end of the units from `offset` that are all zeros, or of those that are not. */
static size_t skip_units(const block_source *source, size_t offset, bool zero)
{
    static const uint8_t zeros[BLOCK_UNIT];
    for (; offset < source->size; offset += unit_size(source, offset)) {
        const uint8_t *unit = source->unit_at(source->self, offset);
        if ((!unit || memcmp(unit, zeros, unit_size(source, offset)) == 0) != zero)
            break;
    }
    return offset;
}

static bool add_run(keel_image_writer *writer, const block_source *source, size_t start, size_t end)
{
    image_buffer *pages = &writer->sections[IMAGE_PAGES];
    uint64_t page = writer->contents.header.page_size;
    if (!keel_writer_align(writer, pages, end - start >= LONG_RUN_PAGES * page ? page : BLOCK_UNIT,
                           start))
        return false;
    image_run run = {.offset = start, .size = end - start, .source = pages->size};
    bool ok = writer_reserve(writer, pages, end - start);
    for (size_t at = start; ok && at < end; at += unit_size(source, at))
        ok = keel_writer_append(writer, pages, source->unit_at(source->self, at),
                                unit_size(source, at));
    return ok && keel_writer_add_row(writer, IMAGE_RUNS, &run);
}

void keel_writer_add_block(keel_image_writer *writer, const char *name, const block_source *source)
{
    writer_name *entry = keel_writer_is_open(writer) ? keel_writer_name(writer, name) : NULL;
    if (!entry)
        return;
    if (entry->is_block) {
        keel_writer_fail(writer, KEEL_INVALID, "block \"%.200s\": there are two", name);
        return;
    }
    entry->is_block = true;

    image_block block = {.name = entry->offset, .size = source->size};
    size_t start = source->self ? skip_units(source, 0, true) : source->size;
    while (start < source->size) {
        size_t end = skip_units(source, start, false);
        if (!add_run(writer, source, start, end))
            return;
        block.run_count++;
        start = skip_units(source, end, true);
    }
    keel_writer_add_row(writer, IMAGE_BLOCKS, &block);
}

static const uint8_t *unit_in_memory(const void *bytes, size_t offset)
{
    return (const uint8_t *)bytes + offset;
}

void keel_image_add_block(keel_image_writer *writer, const char *name, const void *bytes,
                          size_t size)
{
    keel_writer_add_block(writer, name, &(block_source){size, unit_in_memory, bytes});
}
