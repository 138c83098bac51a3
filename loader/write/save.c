/* Saving: lay the sections out in the file and the segments in memory, and write them. */
#include "fixup.h"
#include "writer.h"

#include <keel/file.h>

#include <inttypes.h>

enum {
    LEAST_SECTION_ALIGNMENT = 8
};

static bool add_index(keel_image_writer *writer)
{
    const size_t count = writer_row_count(writer, IMAGE_OBJECTS);
    image_buffer *index = &writer->sections[IMAGE_OBJECT_INDEX];
    if (!writer->has_snapshots || count <= IMAGE_FEW_OBJECTS)
        return true;
    if (!keel_writer_append(writer, index, NULL, count * sizeof(image_index_row)))
        return false;
    const image_buffer *objects = &writer->sections[IMAGE_OBJECTS];
    keel_image_index_objects(&(image_section){.bytes = objects->bytes, .size = objects->size},
                             index->bytes);
    return true;
}

static void lay_out_file(keel_image_writer *writer)
{
    image_header *header = &writer->contents.header;
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++)
        header->section_count += writer->sections[id].size > 0;
    uint64_t end = sizeof *header + header->section_count * sizeof(image_entry);
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++) {
        const image_buffer *buffer = &writer->sections[id];
        if (buffer->size == 0)
            continue;
        end = keel_align_up(end, buffer->alignment > LEAST_SECTION_ALIGNMENT
                                     ? buffer->alignment
                                     : LEAST_SECTION_ALIGNMENT);
        writer->contents.sections[id] =
            (image_section){.bytes = buffer->bytes, .size = buffer->size, .offset = end};
        end += buffer->size;
    }
    header->file_size = end;
}

static bool fits_target(keel_image_writer *writer, keel_range range)
{
    return image_addressable(writer->machine->word_size, range.start, range.size) ||
           keel_writer_fail(writer, KEEL_LIMIT,
                            "%" PRIu64 " bytes at %#" PRIx64 " do not fit the addresses of %s",
                            range.size, range.start, writer->machine->name);
}

static bool lay_out_apart(keel_image_writer *writer)
{
    image_header *header = &writer->contents.header;
    image_section *section = &writer->contents.sections[IMAGE_MUTABLE];
    header->flags |= IMAGE_APART;
    section->address = writer->mutable_address + section->offset % header->page_size;
    keel_range pages = image_segment_pages(&writer->contents, SEGMENT_MUTABLE);
    if (image_overlap(pages, (keel_range){header->address, header->span}))
        return keel_writer_fail(
            writer, KEEL_INVALID,
            "the mutable segment at %#" PRIx64 " overlaps the rest of the image", pages.start);
    return fits_target(writer, pages);
}

/* Each segment starts as far into a page as it does in the file, so the file needs no padding. */
static bool lay_out_memory(keel_image_writer *writer)
{
    image_contents *contents = &writer->contents;
    image_header *header = &contents->header;
    bool apart = writer->mutable_address != 0 && image_segment_size(contents, SEGMENT_MUTABLE) > 0;
    uint64_t end = 0;
    for (image_segment_id id = 0; id < (apart ? SEGMENT_MUTABLE : SEGMENT_COUNT); id++) {
        uint64_t size = image_segment_size(contents, id);
        if (size == 0)
            continue;
        image_section *section = &contents->sections[keel_image_segment_sections[id]];
        uint64_t start = end + (id == SEGMENT_IO ? 0 : section->offset % header->page_size);
        section->address = header->address + start;
        end = keel_align_up(start + size + 1, header->page_size);
    }
    header->span = end ? end : header->page_size;
    return fits_target(writer, (keel_range){header->address, header->span}) &&
           (!apart || lay_out_apart(writer));
}

/* Only its address tells which image a pointer leads into. */
static bool lay_out_beside_ancestors(keel_image_writer *writer)
{
    image_header *header = &writer->contents.header;
    while (lay_out_memory(writer)) {
        keel_range taken =
            keel_writer_inherited_in(writer, (keel_range){header->address, header->span});
        if (taken.size > 0 && !writer->has_address) {
            header->address = keel_align_up(taken.start + taken.size, header->page_size);
            continue;
        }
        if (taken.size == 0)
            taken = keel_writer_inherited_in(
                writer, image_segment_pages(&writer->contents, SEGMENT_MUTABLE));
        return taken.size == 0 ||
               keel_writer_fail(writer, KEEL_INVALID,
                                "its addresses overlap those of its ancestor at %#" PRIx64,
                                taken.start);
    }
    return false;
}

/* Purified calls are direct branches, if the image is small enough to lie near the slots. Its
 * mutable segment stays behind, since the less it asks for there, the likelier that is free. */
static void move_near_slots(keel_image_writer *writer)
{
    const keel_range near = writer->machine->subprims.image_area;
    image_header *header = &writer->contents.header;
    if (writer->sections[IMAGE_PURIFIED].size == 0 || writer->has_address || writer->parent ||
        !lay_out_memory(writer))
        return;
    const keel_range mutable = image_segment_pages(&writer->contents, SEGMENT_MUTABLE);
    const uint64_t span = header->span - (writer->mutable_address ? 0 : mutable.size);
    if (span > near.size)
        return;
    if (writer->mutable_address == 0)
        writer->mutable_address = header->address;
    header->address = near.start + near.size - span;
}

/* Such a pointer would move with the image. */
static bool check_outside(keel_image_writer *writer)
{
    const image_contents *contents = &writer->contents;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_OUTSIDE); i++) {
        image_outside row;
        IMAGE_READ_ROW(contents, IMAGE_OUTSIDE, i, &row);
        const keel_range range = {row.start, row.size};
        if (image_overlap(range, (keel_range){contents->header.address, contents->header.span}) ||
            image_overlap(range, image_segment_pages(contents, SEGMENT_MUTABLE)))
            return keel_writer_fail(writer, KEEL_INVALID,
                                    "the allowed addresses at %#" PRIx64 " overlap the image",
                                    row.start);
    }
    return true;
}

/* The cells as far as they are known, which is for the subprimitives that have slots. */
static uint8_t *expected_cells(keel_image_writer *writer)
{
    const image_contents *contents = &writer->contents;
    uint8_t *cells =
        keel_allocate(writer->allocator, (size_t)image_segment_size(contents, SEGMENT_IO));
    for (size_t i = 0; cells && i < image_row_count(contents, IMAGE_PURIFIED); i++) {
        image_purified row;
        IMAGE_READ_ROW(contents, IMAGE_PURIFIED, i, &row);
        writer_store(writer, cells + row.import * writer->machine->word_size, row.slot);
    }
    return cells;
}

static bool fix_objects(keel_image_writer *writer)
{
    uint8_t *cells = expected_cells(writer);
    if (!cells)
        return keel_writer_out_of_memory(writer);
    image_segment segments[SEGMENT_COUNT];
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++) {
        segments[id].address = image_segment_section(&writer->contents, id)->address;
        segments[id].bytes = id == SEGMENT_IO ? cells : writer_segment(writer, id)->bytes;
    }
    const image_contents *contents = &writer->contents;
    const bool ok =
        keel_image_apply_relocs(contents, writer->machine, segments, ALL_RELOCS, &writer->error) ==
            KEEL_OK &&
        keel_image_write_sites(contents, writer->machine, segments, &writer->error) == KEEL_OK;
    keel_release(writer->allocator, cells);
    return ok;
}

static void trim(image_buffer *bitmap)
{
    while (bitmap->size > 0 && bitmap->bytes[bitmap->size - 1] == 0)
        bitmap->size--;
}

static bool finish(keel_image_writer *writer)
{
    writer->finished = true;
    keel_writer_sort_roots(writer);
    if (!keel_writer_sort_extents(writer) || !keel_writer_find_changes(writer) ||
        !keel_writer_classify_sites(writer) || !keel_writer_settle_cells(writer) ||
        !keel_writer_walk(writer) || !keel_writer_resolve_roots(writer) || !add_index(writer))
        return false;
    for (writer_area area = 0; area < AREA_COUNT; area++)
        trim(writer_pointers(writer, area));
    trim(&writer->sections[IMAGE_MUTABLE_IMMEDIATES]);
    lay_out_file(writer);
    move_near_slots(writer);
    if (writer->error.status != KEEL_OK || !lay_out_beside_ancestors(writer) ||
        !check_outside(writer) || !keel_writer_resolve_pointers(writer))
        return false;
    keel_writer_resolve_own_sites(writer);
    keel_writer_free_graph(writer);
    return fix_objects(writer);
}

static bool is_payload(const image_contents *contents, image_section_id id)
{
    return keel_image_sections[id].payload ||
           (image_is_indexed(contents) &&
            (id == IMAGE_OBJECTS || id == IMAGE_RELOCS || id == IMAGE_SIDE_TABLES));
}

static image_entry entry_of(const image_contents *contents, image_section_id id)
{
    const image_section_kind *kind = &keel_image_sections[id];
    const image_section *section = &contents->sections[id];
    return (image_entry){
        .tag = keel_read(kind->tag, IMAGE_TAG_SIZE, KEEL_LITTLE_ENDIAN),
        .flags = (kind->optional ? 0U : IMAGE_REQUIRED) |
                 (is_payload(contents, id) ? IMAGE_PAYLOAD : 0U),
        .offset = section->offset,
        .size = section->size,
        .address = section->address,
        .checksum = keel_image_checksum(section->bytes, section->size),
    };
}

/* Writes the header and the directory, and returns their size. */
static size_t encode_front(const image_contents *contents, uint8_t *front)
{
    image_header header = contents->header;
    header.magic = keel_read(IMAGE_MAGIC, KEEL_IMAGE_MAGIC_SIZE, KEEL_LITTLE_ENDIAN);
    header.version = IMAGE_VERSION;
    image_copy_record(front, &header, sizeof header);
    size_t size = sizeof header;
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++) {
        if (contents->sections[id].size > 0) {
            image_entry entry = entry_of(contents, id);
            image_copy_record(front + size, &entry, sizeof entry);
            size += sizeof entry;
        }
    }
    size_t from = offsetof(image_header, version);
    keel_write(front + offsetof(image_header, checksum), sizeof header.checksum, KEEL_LITTLE_ENDIAN,
               keel_image_checksum(front + from, size - from));
    return size;
}

keel_status keel_image_save(keel_image_writer *writer, const char *path, keel_error *error)
{
    if (writer->error.status != KEEL_OK || (!writer->finished && !finish(writer)))
        return keel_fail(error, writer->error.status, "%s", writer->error.message);
    const keel_status status = keel_writer_spare_ancestors(writer, path, error);
    if (status != KEEL_OK)
        return status;

    uint8_t front[sizeof(image_header) + IMAGE_SECTION_COUNT * sizeof(image_entry)];
    keel_file_piece pieces[1 + 2 * IMAGE_SECTION_COUNT] = {
        {front, encode_front(&writer->contents, front)}};
    size_t count = 1;
    uint64_t end = pieces[0].size;
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++) {
        const image_section *section = &writer->contents.sections[id];
        if (section->size > 0) {
            pieces[count++] = (keel_file_piece){NULL, (size_t)(section->offset - end)};
            pieces[count++] = (keel_file_piece){section->bytes, section->size};
            end = section->offset + section->size;
        }
    }
    return keel_file_replace(path, pieces, count, error);
}
