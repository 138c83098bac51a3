/* Adding a region: its bytes, its pointer slots and its host slots. */
#include "writer.h"

#include <keel/type.h>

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

static bool mark(keel_image_writer *writer, writer_buffer *bitmap, uint64_t word)
{
    size_t byte = (size_t)(word / 8);
    if (byte >= bitmap->size && !keel_writer_append(writer, bitmap, NULL, byte + 1 - bitmap->size))
        return false;
    bitmap->bytes[byte] |= (uint8_t)KEEL_BIT(word % 8);
    return true;
}

static bool mark_slots(const adding *region, const size_t *slots, size_t count,
                       writer_buffer *bitmap)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        if (!find_word(region, slots[i], &word) || !mark(region->writer, bitmap, word))
            return false;
    }
    return true;
}

/* Puts the canonical text of a slot's signature in the strings. */
static bool add_signature(const adding *region, const keel_host_slot *slot, uint64_t *offset)
{
    keel_image_writer *writer = region->writer;
    if (!slot->signature || !*slot->signature)
        return keel_writer_string(writer, "", offset);
    size_t capacity = strlen(slot->signature) / 3;
    keel_type *types = keel_allocate(writer->allocator, capacity * sizeof *types);
    if (!types)
        return keel_writer_out_of_memory(writer);

    bool added;
    keel_signature signature;
    keel_error error;
    if (keel_signature_read(slot->signature, types, capacity, &signature, &error) == KEEL_OK) {
        size_t size = keel_signature_write(&signature, NULL, 0) + 1;
        char *text = keel_allocate(writer->allocator, size);
        if (text)
            keel_signature_write(&signature, text, size);
        added = text ? keel_writer_string(writer, text, offset) : keel_writer_out_of_memory(writer);
        keel_release(writer->allocator, text);
    } else {
        added = bad_slot(region, error.status, slot->offset, error.message);
    }
    keel_release(writer->allocator, types);
    return added;
}

/* Slots that hold the same thing share an import, so that it is looked up once. */
static bool find_import(const adding *region, const keel_host_slot *slot, uint64_t *index)
{
    keel_image_writer *writer = region->writer;
    image_import import = {0};
    if (!add_signature(region, slot, &import.signature))
        return false;
    writer_name *name = keel_writer_name(writer, slot->name);
    if (!name)
        return false;
    if (name->host_import == 0) {
        import.name = name->offset;
        if (!keel_writer_add_row(writer, IMAGE_IMPORTS, &import))
            return false;
        name->host_import = writer_row_count(writer, IMAGE_IMPORTS);
    }
    *index = name->host_import - 1;
    image_import shared;
    IMAGE_READ_ROW(writer, IMAGE_IMPORTS, *index, &shared);
    return shared.signature == import.signature ||
           bad_slot(region, KEEL_INVALID, slot->offset,
                    "another slot has this name with another signature");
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
    /* It holds an address of this process, which would make every file differ. */
    memset(writer_segment(writer, segment)->bytes + row.offset, 0, writer->machine->word_size);
    return mark(writer, &writer->host_slots[segment], word) &&
           find_import(region, slot, &row.import) &&
           keel_writer_add_row(writer, IMAGE_HOST_SLOTS, &row);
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

    writer_buffer *pointers = &writer->sections[image_pointers_of(segment)];
    bool ok =
        keel_writer_add_extent(writer, added.label, region->bytes,
                               region->alignment ? region->alignment : DEFAULT_ALIGNMENT,
                               &added.extent) &&
        mark_slots(&added, region->slots, region->slot_count, pointers) &&
        mark_slots(&added, region->end_slots, region->end_slot_count, pointers) &&
        mark_slots(&added, region->end_slots, region->end_slot_count, &writer->end_slots[segment]);
    for (size_t i = 0; ok && i < region->host_slot_count; i++)
        ok = add_host_slot(&added, &region->host_slots[i]);
}
