/* Adding a region: its bytes, its pointer slots and its host slots. */
#include "writer.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DEFAULT_ALIGNMENT = 16
};

/* A region on its way in. */
typedef struct adding {
    keel_image_writer *writer;
    writer_extent extent;
    char label[WRITER_LABEL_SIZE];
} adding;

static bool bad_slot(const adding *region, keel_status status, size_t offset, const char *cause)
{
    return keel_writer_fail(region->writer, status, "%s, offset %zu: %s", region->label, offset,
                            cause);
}

/* Gives the index, in its segment, of the word that a slot names. */
static bool find_word(const adding *region, size_t offset, uint64_t *word)
{
    uint32_t word_size = region->writer->machine->word_size;
    *word = (region->extent.offset + offset) / word_size;
    if (!image_within(offset, word_size, region->extent.size))
        return bad_slot(region, KEEL_INVALID, offset, "the slot is outside the region");
    if (offset % word_size != 0)
        return bad_slot(region, KEEL_INVALID, offset, "the slot is not an aligned word");
    return true;
}

static bool mark_slots(const adding *region, const size_t *slots, size_t count, pointer_form form)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        if (!find_word(region, slots[i], &word) ||
            !writer_defer(region->writer, writer_area_of(region->extent.segment), word, form))
            return false;
    }
    return true;
}

static bool add_host_slot(const adding *region, const keel_host_slot *slot)
{
    keel_image_writer *writer = region->writer;
    image_segment_id segment = region->extent.segment;
    uint64_t word;
    if (!find_word(region, slot->offset, &word))
        return false;
    if (!slot->name)
        return bad_slot(region, KEEL_INVALID, slot->offset, "the host slot has no name");
    if (writer_is_marked(&writer->sections[image_pointers_of(segment)], word) ||
        writer_is_marked(&writer->host_slots[segment], word))
        return bad_slot(region, KEEL_INVALID, slot->offset, "the word is in two slots");

    image_host_slot row = {.segment = segment, .offset = region->extent.offset + slot->offset};
    if (!keel_writer_host_import(writer, slot->name, slot->signature, &row.import))
        return WRITER_LOCATE(writer, "%s, offset %zu", region->label, slot->offset);
    return writer_mark(writer, &writer->host_slots[segment], word) &&
           keel_writer_add_host_slot(writer, row);
}

void keel_image_add_region(keel_image_writer *writer, const keel_region *region)
{
    if (!keel_writer_is_open(writer))
        return;
    image_segment_id segment =
        region->kind == KEEL_REGION_MUTABLE ? SEGMENT_MUTABLE : SEGMENT_IMMUTABLE;
    adding added = {
        .writer = writer,
        .extent = {.source = region->address, .size = region->size, .segment = segment},
    };
    if (region->name)
        snprintf(added.label, sizeof added.label, "region \"%.100s\"", region->name);
    else
        snprintf(added.label, sizeof added.label, "region %" PRIu32, writer->region_count);
    writer->region_count++;
    if (region->address == 0 && region->size > 0) {
        keel_writer_fail(writer, KEEL_INVALID, "%s: its address is 0", added.label);
        return;
    }

    bool ok = keel_writer_add_extent(writer, added.label, region->bytes,
                                     region->alignment ? region->alignment : DEFAULT_ALIGNMENT,
                                     &added.extent) &&
              mark_slots(&added, region->slots, region->slot_count, FORM_EITHER) &&
              mark_slots(&added, region->end_slots, region->end_slot_count, FORM_END);
    for (size_t i = 0; ok && i < region->host_slot_count; i++)
        ok = add_host_slot(&added, &region->host_slots[i]);
}
