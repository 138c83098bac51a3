/* Getting the bytes of an image from its file into a native space. */
#include "loaded.h"

enum {
    /* Fewer pages are copied sooner than a mapping is made, touched and removed. */
    LEAST_MAPPED_PAGES = 4
};

static void *pointer(keel_addr address)
{
    return (void *)(uintptr_t)address;
}

static keel_status reserve_own_address(keel_image *image, keel_error *error)
{
    const image_header *header = &image->contents.header;
    keel_status status = keel_file_reserve(pointer(header->address), (size_t)header->span, error);
    if (status != KEEL_OK) {
        keel_error_locate(error, "its own address cannot be had");
        return status;
    }
    image->reservation = (keel_range){header->address, header->span};
    image->address = header->address;
    return KEEL_OK;
}

/* The image moves by a multiple of its own page size, which keeps every alignment in it. */
static keel_status reserve_anywhere(keel_image *image, keel_error *error)
{
    const image_header *header = &image->contents.header;
    keel_space *space = image->space;
    keel_range range = {.size = header->span + header->page_size - space->page_size};
    keel_status status = space->map(space, range.size, KEEL_ACCESS_NONE, &range.start, error);
    if (status != KEEL_OK)
        return status;
    image->reservation = range;
    image->address = keel_align_up(range.start, header->page_size);
    return KEEL_OK;
}

keel_status keel_image_reserve(keel_image *image, keel_image_position position, keel_error *error)
{
    if (position == KEEL_IMAGE_FIXED)
        return reserve_own_address(image, error);
    if (position == KEEL_IMAGE_ANYWHERE && reserve_own_address(image, NULL) == KEEL_OK)
        return KEEL_OK;
    return reserve_anywhere(image, error);
}

/* The whole pages that hold a segment. Segments are packed in the file, so the first and the last
 * also show bytes of its neighbours there. */
static keel_range pages_of(const keel_image *image, image_segment_id id)
{
    uint32_t page = image->space->page_size;
    keel_addr address = image->segments[id].address;
    uint64_t lead = address % page;
    return (keel_range){address - lead,
                        keel_align_up(lead + image_segment_size(&image->contents, id), page)};
}

keel_status keel_image_put_segment(keel_image *image, image_segment_id id, bool writable,
                                   keel_error *error)
{
    keel_space *space = image->space;
    const image_section *section = image_segment_section(&image->contents, id);
    image_segment *segment = &image->segments[id];
    segment->address = image->address + (section->address - image->contents.header.address);
    segment->bytes = space->view(space, segment->address, image_segment_size(&image->contents, id));

    keel_range pages = pages_of(image, id);
    if (id == SEGMENT_IO)
        return space->protect(space, pages.start, pages.size, KEEL_ACCESS_WRITE, error);
    keel_file_access access = id == SEGMENT_CODE ? KEEL_FILE_EXECUTE : KEEL_FILE_READ;
    if (writable || id == SEGMENT_MUTABLE)
        access = KEEL_FILE_COPY_ON_WRITE;
    return keel_file_map(&image->file, section->offset - (segment->address - pages.start),
                         (size_t)pages.size, pointer(pages.start), access, error);
}

keel_status keel_image_seal_segment(const keel_image *image, image_segment_id id, keel_error *error)
{
    keel_range pages = pages_of(image, id);
    if (id == SEGMENT_MUTABLE)
        return KEEL_OK;
    if (id == SEGMENT_CODE)
        return keel_file_seal_code(pointer(pages.start), (size_t)pages.size, error);
    return image->space->protect(image->space, pages.start, pages.size, KEEL_ACCESS_READ, error);
}

static void copy(const keel_image *image, keel_addr to, uint64_t offset, uint64_t size)
{
    memcpy(image->space->view(image->space, to, size), image->view + offset, (size_t)size);
}

keel_status keel_image_put_run(const keel_image *image, const image_run *run, keel_addr block,
                               uint32_t *mappings, keel_error *error)
{
    uint64_t page = image->space->page_size;
    uint64_t offset = image->contents.sections[IMAGE_PAGES].offset + run->source;
    keel_addr to = block + run->offset;
    uint64_t head = keel_align_up(to, page) - to;
    if (*mappings == 0 || (offset + head) % page != 0 ||
        run->size < head + LEAST_MAPPED_PAGES * page) {
        copy(image, to, offset, run->size);
        return KEEL_OK;
    }
    /* A page that the run fills only in part is copied, since the rest of it must stay zero. */
    uint64_t tail = (run->size - head) % page;
    copy(image, to, offset, head);
    copy(image, to + run->size - tail, offset + run->size - tail, tail);
    --*mappings;
    return keel_file_map(&image->file, offset + head, (size_t)(run->size - head - tail),
                         pointer(to + head), KEEL_FILE_COPY_ON_WRITE, error);
}
