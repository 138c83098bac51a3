/* What an image holds, as views of its sections: those of a file, or those a writer has built. */
#ifndef KEEL_LOADER_CONTENTS_H
#define KEEL_LOADER_CONTENTS_H

#include "format.h"

#include <keel/file.h>
#include <keel/sites.h>

/* All zeros if the image has no such section. */
typedef struct image_section {
    const uint8_t *bytes;
    size_t size;
    uint64_t offset;
    keel_addr address;
    uint64_t checksum; /* only of a file's */
} image_section;

typedef struct image_contents {
    image_header header;
    image_section sections[IMAGE_SECTION_COUNT];
} image_contents;

static inline keel_status image_out_of_memory(keel_error *error)
{
    keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    return KEEL_NO_MEMORY;
}

static inline size_t image_row_count(const image_contents *contents, image_section_id table)
{
    return contents->sections[table].size / keel_image_sections[table].row_size;
}

/* Reads a row that the table has into `*row`. */
#define IMAGE_READ_ROW(contents, table, index, row)                                               \
    image_copy_record((row), (contents)->sections[table].bytes + (size_t)(index) * sizeof *(row), \
                      sizeof *(row))

static inline const char *image_string(const image_contents *contents, uint64_t name)
{
    return (const char *)contents->sections[IMAGE_STRINGS].bytes + name;
}

static inline keel_import image_import_at(const image_contents *contents, size_t index)
{
    image_import row;
    IMAGE_READ_ROW(contents, IMAGE_IMPORTS, index, &row);
    return (keel_import){image_string(contents, row.name), image_string(contents, row.signature)};
}

/* Lists the imports that are not links, and returns their number. */
size_t keel_image_list_unlinked(const image_contents *contents, keel_import *imports);

static inline keel_byte_order image_byte_order(const image_contents *contents)
{
    return contents->header.big_endian ? KEEL_BIG_ENDIAN : KEEL_LITTLE_ENDIAN;
}

static inline const image_section *image_segment_section(const image_contents *contents,
                                                         image_segment_id segment)
{
    return &contents->sections[keel_image_segment_sections[segment]];
}

static inline uint64_t image_segment_size(const image_contents *contents, image_segment_id segment)
{
    if (segment == SEGMENT_IO)
        return image_row_count(contents, IMAGE_IMPORTS) * contents->header.word_size;
    return image_segment_section(contents, segment)->size;
}

/* What a root or a link holds at the image's own address. */
static inline uint64_t image_own_word(const image_contents *contents, uint64_t segment,
                                      uint64_t offset)
{
    if (segment >= SEGMENT_COUNT)
        return offset;
    return image_segment_section(contents, (image_segment_id)segment)->address + offset;
}

/* The whole pages of the image's own that a segment has to itself; empty if it is. */
static inline keel_range image_segment_pages(const image_contents *contents,
                                             image_segment_id segment)
{
    uint64_t size = image_segment_size(contents, segment);
    keel_addr address = image_segment_section(contents, segment)->address;
    uint64_t lead = address % contents->header.page_size;
    return (keel_range){address - lead,
                        size ? keel_align_up(lead + size + 1, contents->header.page_size) : 0};
}

/* The bits of a bitmap from `first`, up to the next multiple of 64 or `end`, whichever is less. A
 * bitmap goes on with zeros past its size. */
static inline uint64_t image_bits_from(const image_section *bitmap, size_t first, size_t end)
{
    size_t at = first / 64 * 8;
    if (at >= bitmap->size)
        return 0;
    size_t rest = bitmap->size - at;
    uint64_t bits = rest >= 8 ? keel_read(bitmap->bytes + at, 8, KEEL_LITTLE_ENDIAN)
                              : keel_read(bitmap->bytes + at, rest, KEEL_LITTLE_ENDIAN);
    bits >>= first % 64;
    return end - first < 64 ? bits & (KEEL_BIT(end - first) - 1) : bits;
}

/* The same for the slots of the mutable segment: the words that may come to hold pointers. */
static inline uint64_t image_slots_from(const image_contents *contents, size_t first, size_t end)
{
    return image_bits_from(&contents->sections[IMAGE_MUTABLE_POINTERS], first, end) |
           image_bits_from(&contents->sections[IMAGE_MUTABLE_IMMEDIATES], first, end);
}

static inline bool image_is_indexed(const image_contents *contents)
{
    return contents->sections[IMAGE_OBJECT_INDEX].size > 0;
}

/* Fills in an image_index_row for each of these objects. */
void keel_image_index_objects(const image_section *objects, uint8_t *index);

static inline uint64_t image_site_word(const image_contents *contents, size_t site)
{
    const size_t size = (size_t)contents->header.word_size;
    return keel_read(contents->sections[IMAGE_SITE_WORDS].bytes + site * size, size,
                     image_byte_order(contents));
}

/* Opens a file and views the whole of it. Close it either way. `error` is not NULL. */
keel_status keel_image_view_file(const char *path, keel_file *file, const uint8_t **view,
                                 keel_error *error);

/* The size that the image at `bytes` says it has, or 0 if no header is there. */
uint64_t keel_image_stated_size(const uint8_t *bytes, size_t size);

/* Finds the sections of a file and verifies every byte of it, but reads none of its tables. */
keel_status keel_image_parse(const uint8_t *file, size_t size, image_contents *contents,
                             keel_error *error);

typedef enum image_verification {
    VERIFY_TABLES,       /* and touch no payload */
    VERIFY_ALL_BUT_DATA, /* the caller verifies the two data segments, as it reads them anyway */
    VERIFY_ALL,
} image_verification;

keel_status keel_image_parse_some(const uint8_t *file, size_t size, image_verification verification,
                                  image_contents *contents, keel_error *error);

/* Fails, naming the section, unless it has this checksum in the directory. */
keel_status keel_image_verify(const image_contents *contents, image_section_id id,
                              uint64_t checksum, keel_error *error);

/* Checks that the tables of an image for `machine`, which need not be the host, agree with one
 * another. Only after this may a name, an index or an offset from them be used. */
keel_status keel_image_check_tables(const image_contents *contents, const keel_machine *machine,
                                    keel_error *error);

/* The name of the image's target, or NULL if the header does not give one. It needs no check. */
const char *keel_image_target_name(const image_contents *contents);

/* Checks that the image is for this space and this VM, and its tables but for those that an index
 * leaves for later. */
keel_status keel_image_check(const image_contents *contents, const keel_space *space,
                             const char *vm_tag, keel_error *error);

/* Checks what that has left, but for the sites. */
keel_status keel_image_check_late(const image_contents *contents, const keel_machine *machine,
                                  keel_error *error);

/* Each of these reads one row and checks it, so it needs no more than keel_image_check. The table
 * has the object, and need not have the others. Without `error` they are safe in a signal handler.
 */
keel_status keel_image_read_object(const image_contents *contents, size_t index,
                                   image_object *object, keel_error *error);
keel_status keel_image_read_side_table(const image_contents *contents, uint64_t index,
                                       image_side_table *table, keel_error *error);
keel_status keel_image_read_site(const image_contents *contents, const keel_machine *machine,
                                 uint64_t index, image_site *site, image_object *object,
                                 keel_site_info *info, keel_error *error);

#endif
