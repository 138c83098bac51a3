/* Finding the region, object or ancestor that an address was in. */
#include "writer.h"

#include <inttypes.h>
#include <stdlib.h>

/* Labels ascend, so the order is total and owes nothing to the sort. */
static int compare_extents(const void *left, const void *right)
{
    const writer_extent *a = left;
    const writer_extent *b = right;
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return (a->label > b->label) - (a->label < b->label);
}

/* An empty extent that touches another is dropped, since its address is the other's too. */
bool keel_writer_sort_extents(keel_image_writer *writer)
{
    writer_extent *extents = writer->extents.items;
    if (writer->extents.count == 0)
        return true;
    qsort(extents, writer->extents.count, sizeof *extents, compare_extents);
    writer_extent *last = extents;
    for (uint32_t i = 1; i < writer->extents.count; i++) {
        const writer_extent *next = &extents[i];
        keel_addr end = last->source + last->size;
        if (next->size == 0 && next->source <= end)
            continue;
        if (next->source < end)
            return keel_writer_fail(writer, KEEL_INVALID, "%s overlaps %s at %#" PRIx64,
                                    writer_label(writer, next), writer_label(writer, last),
                                    next->source);
        if (next->source != last->source)
            last++;
        *last = *next;
    }
    writer->extents.count = (uint32_t)(last - extents) + 1;
    return true;
}

/* How many extents start at or before `address`. */
static uint32_t count_up_to(const keel_image_writer *writer, keel_addr address)
{
    uint32_t low = 0;
    for (uint32_t high = writer->extents.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (writer->extents.items[middle].source <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const writer_extent *keel_writer_extent_holding(keel_image_writer *writer, keel_addr address)
{
    const writer_extent *extents = writer->extents.items;
    /* Neighbouring slots mostly point into the same extent. */
    const writer_extent *last = writer->last_extent;
    if (last && address - last->source < last->size)
        return last;
    uint32_t count = count_up_to(writer, address);
    keel_addr start = count > 0 ? extents[count - 1].source + extents[count - 1].size : 0;
    if (address < start)
        return writer->last_extent = &extents[count - 1];
    keel_addr end = count < writer->extents.count ? extents[count].source : UINT64_MAX;
    writer->gap = (keel_range){start, end - start};
    return NULL;
}

const writer_extent *keel_writer_extent_touching(const keel_image_writer *writer, keel_addr address)
{
    uint32_t count = count_up_to(writer, address);
    const writer_extent *extent = count > 0 ? &writer->extents.items[count - 1] : NULL;
    return extent && address - extent->source <= extent->size ? extent : NULL;
}

bool keel_writer_record_outside(keel_image_writer *writer, image_outside outside)
{
    if (outside.start == 0 ||
        !image_addressable(writer->machine->word_size, outside.start, outside.size))
        return keel_writer_fail(writer, KEEL_INVALID,
                                "the addresses to allow start at 0, or do not fit a word of %s",
                                writer->machine->name);
    return keel_writer_record_extent(writer, "the allowed addresses",
                                     (writer_extent){.source = outside.start,
                                                     .size = outside.size,
                                                     .offset = outside.start,
                                                     .segment = SEGMENT_INHERITED,
                                                     .is_outside = true});
}

void keel_image_allow_addresses(keel_image_writer *writer, keel_range range)
{
    const image_outside row = {range.start, range.size};
    if (keel_writer_is_open(writer) && keel_writer_record_outside(writer, row))
        keel_writer_add_row(writer, IMAGE_OUTSIDE, &row);
}
