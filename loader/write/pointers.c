/* Turning the addresses that slots and roots had into places in the image. */
#include "writer.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *label_of(const keel_image_writer *writer, const writer_extent *extent)
{
    return (const char *)writer->labels.bytes + extent->label;
}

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
                                    label_of(writer, next), label_of(writer, last), next->source);
        if (next->source != last->source)
            last++;
        *last = *next;
    }
    writer->extents.count = (uint32_t)(last - extents) + 1;
    return true;
}

/* The extent that holds `address`, or else the one that ends there, or NULL. */
static const writer_extent *find_extent(const keel_image_writer *writer, keel_addr address)
{
    const writer_extent *extents = writer->extents.items;
    uint32_t low = 0;
    for (uint32_t high = writer->extents.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (extents[middle].source <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || address - extents[low - 1].source > extents[low - 1].size)
        return NULL;
    return &extents[low - 1];
}

static const writer_extent *find_extent_by_end(const keel_image_writer *writer, keel_addr address)
{
    const writer_extent *before = find_extent(writer, address - 1);
    if (before && address - before->source <= before->size)
        return before;
    return find_extent(writer, address);
}

void keel_image_add_root(keel_image_writer *writer, const char *name, keel_addr address)
{
    writer_name *entry = keel_writer_is_open(writer) ? keel_writer_name(writer, name) : NULL;
    if (!entry)
        return;
    /* A null root needs no row, as it reads the same as none. */
    writer_root root = {.source = address, .name = entry->offset};
    if (entry->is_root)
        keel_writer_fail(writer, KEEL_INVALID, "root \"%.200s\": there are two", name);
    else if (address != 0 && !KEEL_PUSH(writer->allocator, writer->roots, root))
        keel_writer_out_of_memory(writer);
    entry->is_root = true;
}

static int compare_roots(const void *left, const void *right)
{
    return strcmp(((const writer_root *)left)->text, ((const writer_root *)right)->text);
}

bool keel_writer_resolve_roots(keel_image_writer *writer)
{
    writer_root *roots = writer->roots.items;
    if (writer->roots.count == 0)
        return true;
    for (uint32_t i = 0; i < writer->roots.count; i++)
        roots[i].text = writer_text(writer, roots[i].name);
    qsort(roots, writer->roots.count, sizeof *roots, compare_roots);
    for (uint32_t i = 0; i < writer->roots.count; i++) {
        const writer_extent *extent = find_extent(writer, roots[i].source);
        if (!extent)
            return keel_writer_fail(writer, KEEL_INVALID,
                                    "root \"%.200s\": %#" PRIx64 " is outside the image",
                                    roots[i].text, roots[i].source);
        image_root row = {.name = roots[i].name,
                          .segment = extent->segment,
                          .offset = extent->offset + (roots[i].source - extent->source)};
        if (!keel_writer_add_row(writer, IMAGE_ROOTS, &row))
            return false;
    }
    return true;
}

/* Every slot is in an extent, since only a region that has an address can have slots. */
static bool leads_outside(keel_image_writer *writer, image_segment_id segment, uint64_t slot,
                          keel_addr pointer)
{
    const writer_extent *home = writer->extents.items;
    while (home->segment != segment || slot - home->offset >= home->size)
        home++;
    return keel_writer_fail(writer, KEEL_INVALID,
                            "%s, offset %" PRIu64 ": the pointer %#" PRIx64
                            " leads outside the image",
                            label_of(writer, home), slot - home->offset, pointer);
}

static bool resolve_segment(keel_image_writer *writer, image_segment_id segment)
{
    const keel_machine *machine = writer->machine;
    const writer_buffer *bitmap = &writer->sections[image_pointers_of(segment)];
    uint8_t *bytes = writer_segment(writer, segment)->bytes;
    const writer_extent *extent = NULL;
    for (size_t i = 0; i < bitmap->size; i++) {
        KEEL_EACH_BIT(bit, bitmap->bytes[i]) {
            uint64_t word = 8 * (uint64_t)i + bit;
            uint64_t slot = word * machine->word_size;
            keel_addr pointer = keel_read(bytes + slot, machine->word_size, machine->byte_order);
            if (pointer == 0)
                continue;
            /* Neighbouring slots mostly point into the same extent. */
            if (writer_is_marked(&writer->end_slots[segment], word))
                extent = find_extent_by_end(writer, pointer);
            else if (!extent || pointer - extent->source >= extent->size)
                extent = find_extent(writer, pointer);
            if (!extent)
                return leads_outside(writer, segment, slot, pointer);
            keel_addr start = image_segment_section(&writer->contents, extent->segment)->address;
            keel_write(bytes + slot, machine->word_size, machine->byte_order,
                       start + extent->offset + (pointer - extent->source));
        }
    }
    return true;
}

bool keel_writer_resolve_pointers(keel_image_writer *writer)
{
    return resolve_segment(writer, SEGMENT_IMMUTABLE) && resolve_segment(writer, SEGMENT_MUTABLE);
}
