/* Changing the bytes of an image behind its checksums. */
#ifndef TEST_LOADER_FORGE_H
#define TEST_LOADER_FORGE_H

#include "format.h"

#define HEADER(field) offsetof(image_header, field)

static inline uint64_t get_word(const uint8_t *file, size_t offset)
{
    return keel_read(file + offset, 8, KEEL_LITTLE_ENDIAN);
}

static inline void put_word(uint8_t *file, size_t offset, uint64_t value)
{
    keel_write(file + offset, 8, KEEL_LITTLE_ENDIAN, value);
}

/* The offset of a section's row in the directory of a good file that has it. */
size_t entry_of(const uint8_t *file, image_section_id id);

/* Makes every checksum match, as far as the header and the directory lead inside the file. */
void reseal(uint8_t *file, size_t size);

#endif
