/* Words that the loader fills with a host address, and the imports that they share. */
#include "writer.h"

#include <keel/type.h>

/* Puts the canonical text of a signature in the strings. */
static bool add_signature(keel_image_writer *writer, const char *spelling, uint64_t *offset)
{
    if (!spelling || !*spelling)
        return keel_writer_string(writer, "", offset);
    size_t capacity = strlen(spelling);
    keel_type *types = keel_allocate(writer->allocator, capacity * sizeof *types);
    if (!types)
        return keel_writer_out_of_memory(writer);

    bool added = false;
    keel_signature signature;
    if (keel_signature_read(spelling, types, capacity, &signature, &writer->error) == KEEL_OK) {
        size_t size = keel_signature_write(&signature, NULL, 0) + 1;
        char *text = keel_allocate(writer->allocator, size);
        if (text)
            keel_signature_write(&signature, text, size);
        added = text ? keel_writer_string(writer, text, offset) : keel_writer_out_of_memory(writer);
        keel_release(writer->allocator, text);
    }
    keel_release(writer->allocator, types);
    return added;
}

bool keel_writer_host_import(keel_image_writer *writer, const char *name, const char *signature,
                             uint64_t *import)
{
    image_import row = {0};
    if (!add_signature(writer, signature, &row.signature))
        return false;
    writer_name *entry = keel_writer_name(writer, name);
    if (!entry)
        return false;
    if (entry->host_import == 0) {
        row.name = entry->offset;
        if (!keel_writer_add_row(writer, IMAGE_IMPORTS, &row))
            return false;
        entry->host_import = writer_row_count(writer, IMAGE_IMPORTS);
    }
    *import = entry->host_import - 1;
    image_import shared;
    IMAGE_READ_ROW(writer, IMAGE_IMPORTS, *import, &shared);
    return shared.signature == row.signature ||
           keel_writer_fail(writer, KEEL_INVALID,
                            "another slot has this name with another signature");
}

bool keel_writer_add_host_slot(keel_image_writer *writer, image_host_slot slot)
{
    /* It holds an address of this process, which would make every file differ. */
    writer_store(writer,
                 writer_segment(writer, (image_segment_id)slot.segment)->bytes + slot.offset, 0);
    return keel_writer_add_row(writer, IMAGE_HOST_SLOTS, &slot);
}
