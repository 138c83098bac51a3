/* Finds and recomputes the checksums of an image, trusting nothing in it. */
#include "forge.h"

size_t entry_of(const uint8_t *file, image_section_id id)
{
    size_t entry = sizeof(image_header);
    while (memcmp(file + entry, keel_image_sections[id].tag, IMAGE_TAG_SIZE) != 0)
        entry += sizeof(image_entry);
    return entry;
}

void reseal(uint8_t *file, size_t size)
{
    if (size < sizeof(image_header))
        return;
    uint64_t count = get_word(file, HEADER(section_count));
    if (count > (size - sizeof(image_header)) / sizeof(image_entry))
        return;
    size_t end = sizeof(image_header) + (size_t)count * sizeof(image_entry);
    for (size_t at = sizeof(image_header); at < end; at += sizeof(image_entry)) {
        image_entry entry;
        image_copy_record(&entry, file + at, sizeof entry);
        if (image_within(entry.offset, entry.size, size))
            put_word(file, at + offsetof(image_entry, checksum),
                     keel_image_checksum(file + entry.offset, (size_t)entry.size));
    }
    put_word(file, HEADER(checksum),
             keel_image_checksum(file + HEADER(version), end - HEADER(version)));
}
