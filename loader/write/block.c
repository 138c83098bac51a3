/* Adding a block, as the runs of it that are not zeros. */
#include "writer.h"

enum {
    /* Zeros are left out in units of the smallest page, whatever the writer's own is. */
    UNIT = 4096,
    /* A run of this many of the image's pages is worth the padding that lets any system map it. */
    LONG_RUN_PAGES = 4,
};

/* The end of the units from `offset` that are all zeros, or of those that are not. */
static size_t skip_units(const uint8_t *bytes, size_t size, size_t offset, bool zero)
{
    static const uint8_t zeros[UNIT];
    while (offset < size) {
        size_t length = size - offset < UNIT ? size - offset : UNIT;
        if ((memcmp(bytes + offset, zeros, length) == 0) != zero)
            break;
        offset += length;
    }
    return offset;
}

static bool add_run(keel_image_writer *writer, const uint8_t *bytes, size_t start, size_t end)
{
    image_buffer *pages = &writer->sections[IMAGE_PAGES];
    uint64_t page = writer->contents.header.page_size;
    if (!keel_writer_align(writer, pages, end - start >= LONG_RUN_PAGES * page ? page : UNIT,
                           start))
        return false;
    image_run run = {.offset = start, .size = end - start, .source = pages->size};
    return keel_writer_append(writer, pages, bytes + start, end - start) &&
           keel_writer_add_row(writer, IMAGE_RUNS, &run);
}

void keel_image_add_block(keel_image_writer *writer, const char *name, const void *bytes,
                          size_t size)
{
    writer_name *entry = keel_writer_is_open(writer) ? keel_writer_name(writer, name) : NULL;
    if (!entry)
        return;
    if (entry->is_block) {
        keel_writer_fail(writer, KEEL_INVALID, "block \"%.200s\": there are two", name);
        return;
    }
    entry->is_block = true;

    image_block block = {.name = entry->offset, .size = size};
    size_t start = bytes ? skip_units(bytes, size, 0, true) : size;
    while (start < size) {
        size_t end = skip_units(bytes, size, start, false);
        if (!add_run(writer, bytes, start, end))
            return;
        block.run_count++;
        start = skip_units(bytes, size, end, true);
    }
    keel_writer_add_row(writer, IMAGE_BLOCKS, &block);
}
