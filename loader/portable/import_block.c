/* Reading a block. Only the units that its data touches take any memory. */
#include "importer.h"

typedef struct sparse_block {
    writer_table ends; /* the number of a unit, plus one, to where it ends in the next */
    image_buffer units;
} sparse_block;

static uint8_t *find_unit(const sparse_block *block, size_t offset)
{
    const size_t end = (size_t)table_get(&block->ends, offset / BLOCK_UNIT + 1);
    return end ? block->units.bytes + end - BLOCK_UNIT : NULL;
}

static const uint8_t *unit_at(const void *block, size_t offset)
{
    return find_unit(block, offset);
}

static bool fill(keel_image_writer *writer, sparse_block *block, size_t offset, const char *bytes,
                 size_t size)
{
    for (size_t step; size > 0; offset += step, bytes += step, size -= step) {
        if (!find_unit(block, offset) &&
            (!keel_writer_append(writer, &block->units, NULL, BLOCK_UNIT) ||
             !table_put(writer, &block->ends, offset / BLOCK_UNIT + 1, block->units.size)))
            return false;
        const size_t room = BLOCK_UNIT - offset % BLOCK_UNIT;
        step = size < room ? size : room;
        memcpy(find_unit(block, offset) + offset % BLOCK_UNIT, bytes, step);
    }
    return true;
}

static bool read_data(importer *m, sparse_block *block, uint64_t block_size)
{
    while (keel_scan_accept_word(&m->in, "data")) {
        uint64_t offset;
        const char *bytes;
        size_t size;
        if (!scan_number(&m->in, "an offset in this block", block_size, &offset) ||
            !keel_scan_string(&m->in, &bytes, &size))
            return false;
        if (!image_within(offset, size, block_size))
            return IMPORT_FAIL(m, KEEL_MALFORMED, "the data goes past the end of its block");
        if (!fill(m->writer, block, (size_t)offset, bytes, size))
            return keel_import_check_writer(m, m->in.next.line);
        if (!keel_scan_end_line(&m->in))
            return false;
    }
    return true;
}

bool keel_import_block(importer *m)
{
    const uint32_t line = m->in.next.line;
    const char *name;
    uint64_t size;
    if (!keel_scan_name(&m->in, &name) || !scan_number(&m->in, "a size", UINT64_MAX, &size))
        return false;
    if (!image_within(m->block_bytes, size, KEEL_MAX_PORTABLE_BLOCKS))
        return IMPORT_FAIL(m, KEEL_LIMIT, "the blocks hold more than 1 GiB");
    m->block_bytes += size;
    sparse_block block = {0};
    const bool is_read = keel_scan_end_line(&m->in) && read_data(m, &block, size);
    if (is_read)
        keel_writer_add_block(m->writer, name, &(block_source){(size_t)size, unit_at, &block});
    table_free(m->options.allocator, &block.ends);
    keel_image_buffer_free(m->options.allocator, &block.units);
    return is_read && keel_import_check_writer(m, line);
}
