/* The frame of an image file: its header, its directory, and the checksums over every byte. */
#include "contents.h"

#include <inttypes.h>

bool keel_is_image(const void *bytes, size_t size)
{
    return size >= KEEL_IMAGE_MAGIC_SIZE && memcmp(bytes, IMAGE_MAGIC, KEEL_IMAGE_MAGIC_SIZE) == 0;
}

bool keel_is_image_file(const char *path)
{
    keel_file file;
    uint8_t start[KEEL_IMAGE_MAGIC_SIZE];
    if (keel_file_open(path, &file, NULL) != KEEL_OK)
        return false;
    keel_status status = keel_file_read_at(&file, 0, start, sizeof start, NULL);
    keel_file_close(&file);
    return status == KEEL_OK && keel_is_image(start, sizeof start);
}

keel_status keel_image_view_file(const char *path, keel_file *file, const uint8_t **view,
                                 keel_error *error)
{
    keel_status status = keel_file_open(path, file, error);
    if (status != KEEL_OK)
        return status;
    if (file->size == 0)
        return keel_fail(error, KEEL_MALFORMED, "not a Keel image: the file is empty");
    *view = keel_file_view(file, error);
    return *view ? KEEL_OK : error->status;
}

uint64_t keel_image_stated_size(const uint8_t *bytes, size_t size)
{
    if (size < sizeof(image_header) || !keel_is_image(bytes, size))
        return 0;
    return keel_read(bytes + offsetof(image_header, file_size), 8, KEEL_LITTLE_ENDIAN);
}

static size_t directory_end(const image_header *header)
{
    return sizeof *header + (size_t)header->section_count * sizeof(image_entry);
}

static keel_status parse_header(const uint8_t *file, size_t size, image_header *header,
                                keel_error *error)
{
    if (!keel_is_image(file, size))
        return keel_fail(error, KEEL_MALFORMED, "not a Keel image");
    if (size < sizeof *header)
        return keel_fail(error, KEEL_MALFORMED, "truncated: %zu bytes do not hold a header", size);
    image_copy_record(header, file, sizeof *header);

    /* The version comes first, because a later one may have another kind of checksum. */
    if (header->version > IMAGE_VERSION)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "header: format version %" PRIu64 " is newer than this loader's, %d",
                         header->version, IMAGE_VERSION);
    if (header->version == 0)
        return keel_fail(error, KEEL_MALFORMED, "header: there is no format version 0");
    if (header->file_size != size)
        return keel_fail(
            error, KEEL_MALFORMED, "%s: the file has %zu bytes, and its header says %" PRIu64,
            size < header->file_size ? "truncated" : "too long", size, header->file_size);
    if (header->section_count > (size - sizeof *header) / sizeof(image_entry))
        return keel_fail(error, KEEL_MALFORMED, "header: %" PRIu64 " sections do not fit the file",
                         header->section_count);
    size_t from = offsetof(image_header, version);
    if (keel_image_checksum(file + from, directory_end(header) - from) != header->checksum)
        return keel_fail(error, KEEL_MALFORMED, "header: damaged: its checksum does not match");
    if (header->flags & ~(uint64_t)IMAGE_APART)
        return keel_fail(error, KEEL_UNSUPPORTED, "header: flags %#" PRIx64 " need a newer loader",
                         header->flags);
    return KEEL_OK;
}

static uint64_t tag_of(image_section_id id)
{
    return keel_read(keel_image_sections[id].tag, IMAGE_TAG_SIZE, KEEL_LITTLE_ENDIAN);
}

/* IMAGE_SECTION_COUNT for a tag from a later release. */
static image_section_id identify(uint64_t tag)
{
    image_section_id id = 0;
    while (id < IMAGE_SECTION_COUNT && tag_of(id) != tag)
        id++;
    return id;
}

static bool is_verified(const image_entry *entry, image_verification verification)
{
    if (verification == VERIFY_TABLES)
        return !(entry->flags & IMAGE_PAYLOAD);
    return verification == VERIFY_ALL || entry->size == 0 ||
           (entry->tag != tag_of(IMAGE_IMMUTABLE) && entry->tag != tag_of(IMAGE_MUTABLE));
}

static keel_status mismatch(keel_error *error)
{
    return keel_fail(error, KEEL_MALFORMED, "damaged: its checksum does not match");
}

/* `from` is the end of what comes before the section. */
static keel_status verify_section(const uint8_t *file, size_t size, size_t from,
                                  const image_entry *entry, image_verification verification,
                                  keel_error *error)
{
    if (entry->offset < from || !image_within(entry->offset, entry->size, size))
        return keel_fail(error, KEEL_MALFORMED,
                         "its %" PRIu64 " bytes overlap others, or leave the file", entry->size);
    for (size_t i = from; i < entry->offset; i++) {
        if (file[i] != 0)
            return keel_fail(error, KEEL_MALFORMED, "damaged: padding byte %zu is not zero", i);
    }
    if (is_verified(entry, verification) &&
        keel_image_checksum(file + entry->offset, (size_t)entry->size) != entry->checksum)
        return mismatch(error);
    return KEEL_OK;
}

static keel_status record_section(const uint8_t *file, const image_entry *entry,
                                  image_contents *contents, keel_error *error)
{
    image_section_id id = identify(entry->tag);
    bool known = id < IMAGE_SECTION_COUNT;
    if (!known && !(entry->flags & IMAGE_REQUIRED))
        return KEEL_OK;
    if (!known || entry->flags & ~(uint64_t)(IMAGE_REQUIRED | IMAGE_PAYLOAD))
        return keel_fail(error, KEEL_UNSUPPORTED, "it needs a newer loader");
    if (contents->sections[id].bytes)
        return keel_fail(error, KEEL_MALFORMED, "there are two");
    if (entry->size % keel_image_sections[id].row_size != 0)
        return keel_fail(error, KEEL_MALFORMED, "it ends within a row");
    contents->sections[id] = (image_section){.bytes = file + entry->offset,
                                             .size = (size_t)entry->size,
                                             .offset = entry->offset,
                                             .address = entry->address,
                                             .checksum = entry->checksum};
    return KEEL_OK;
}

static void locate_section(uint64_t word, uint64_t offset, keel_error *error)
{
    char tag[IMAGE_TAG_SIZE + 1] = "";
    keel_write(tag, IMAGE_TAG_SIZE, KEEL_LITTLE_ENDIAN, word);
    for (char *c = tag; *c; c++) {
        if (*c < ' ' || *c > '~')
            *c = '?';
    }
    keel_error_locate(error, "section \"%s\" at offset %" PRIu64, tag, offset);
}

keel_status keel_image_parse_some(const uint8_t *file, size_t size, image_verification verification,
                                  image_contents *contents, keel_error *error)
{
    *contents = (image_contents){0};
    keel_status status = parse_header(file, size, &contents->header, error);
    if (status != KEEL_OK)
        return status;

    size_t end = directory_end(&contents->header);
    for (size_t i = 0; i < contents->header.section_count; i++) {
        image_entry entry;
        image_copy_record(&entry, file + sizeof(image_header) + i * sizeof entry, sizeof entry);
        status = verify_section(file, size, end, &entry, verification, error);
        if (status == KEEL_OK)
            status = record_section(file, &entry, contents, error);
        if (status != KEEL_OK) {
            locate_section(entry.tag, entry.offset, error);
            return status;
        }
        end = (size_t)(entry.offset + entry.size);
    }
    if (end != size)
        return keel_fail(error, KEEL_MALFORMED, "the bytes from offset %zu are in no section", end);
    return KEEL_OK;
}

keel_status keel_image_parse(const uint8_t *file, size_t size, image_contents *contents,
                             keel_error *error)
{
    return keel_image_parse_some(file, size, VERIFY_ALL, contents, error);
}

keel_status keel_image_verify(const image_contents *contents, image_section_id id,
                              uint64_t checksum, keel_error *error)
{
    const image_section *section = &contents->sections[id];
    if (checksum == section->checksum)
        return KEEL_OK;
    mismatch(error);
    locate_section(tag_of(id), section->offset, error);
    return KEEL_MALFORMED;
}
