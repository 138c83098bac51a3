/* Getting the bytes of an image from its file into a native space. */
#include "loaded.h"

#include <keel/vm.h>

enum {
    /* Fewer pages are copied sooner than a mapping is made, touched and removed. */
    LEAST_MAPPED_PAGES = 4
};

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

static const image_section *pointers_of(const keel_image *image, image_segment_id id)
{
    static const image_section none;
    return id == SEGMENT_CODE ? &none : &image->contents.sections[image_pointers_of(id)];
}

static bool marks_any(const image_section *bitmap, size_t first, size_t end)
{
    for (; first < end; first = (first | 63) + 1) {
        if (image_bits_from(bitmap, first, end))
            return true;
    }
    return false;
}

/* Whether most pages' worth of these bytes of a segment hold a pointer. */
static bool is_dense(const keel_image *image, image_segment_id id, size_t offset, size_t size)
{
    size_t word_size = (size_t)image->contents.header.word_size;
    size_t page = image->space->page_size;
    size_t pages = size / page;
    size_t marked = 0;
    for (size_t at = offset; at < offset + pages * page; at += page)
        marked += marks_any(pointers_of(image, id), at / word_size, (at + page) / word_size);
    return pages >= LEAST_MAPPED_PAGES && 2 * marked > pages;
}

/* Copying a whole window to fresh memory is four times quicker than a copy-on-write fault for each
 * page. Where pointers are few, the faults are fewer too, and leave the other pages shared. */
static keel_status fill_window(const keel_image *image, image_segment_id id, keel_range window,
                               keel_error *error)
{
    const image_section *section = image_segment_section(&image->contents, id);
    const image_segment *segment = &image->segments[id];
    size_t offset = window.start > segment->address ? (size_t)(window.start - segment->address) : 0;
    size_t end = (size_t)(window.start + window.size - segment->address);
    size_t size = (end < section->size ? end : section->size) - offset;
    const image_moves moves = image_moves_of(image);
    if (image_can_map(image) && !is_dense(image, id, offset, size)) {
        keel_image_move_pointers(&moves, pointers_of(image, id), segment->bytes, offset, size);
        return KEEL_OK;
    }
    keel_status status = keel_vm_renew(image_pointer(window.start), (size_t)window.size, error);
    if (status == KEEL_OK)
        keel_image_copy_moved(&moves, pointers_of(image, id), segment->bytes, section->bytes,
                              offset, size);
    return status;
}

static keel_status fill_windows(const keel_image *image, image_segment_id id, keel_error *error)
{
    keel_range pages = pages_of(image, id);
    keel_addr end = pages.start + pages.size;
    keel_status status = KEEL_OK;
    for (keel_addr at = pages.start, next; at < end && status == KEEL_OK; at = next) {
        next = keel_align_up(at + 1, KEEL_HUGE_PAGE);
        status = fill_window(image, id, (keel_range){at, (next < end ? next : end) - at}, error);
    }
    return status;
}

keel_status keel_image_put_segment(const keel_image *image, image_segment_id id, bool writable,
                                   keel_error *error)
{
    keel_range pages = pages_of(image, id);
    if (id == SEGMENT_IO)
        return image->space->protect(image->space, pages.start, pages.size, KEEL_ACCESS_WRITE,
                                     error);
    if (!image_can_map(image))
        return fill_windows(image, id, error);

    keel_file_access access = id == SEGMENT_CODE ? KEEL_FILE_EXECUTE : KEEL_FILE_READ;
    if (writable || id == SEGMENT_MUTABLE)
        access = KEEL_FILE_COPY_ON_WRITE;
    uint64_t offset = image->file_offset + image_segment_section(&image->contents, id)->offset;
    keel_status status =
        keel_file_map(&image->file, offset - (image->segments[id].address - pages.start),
                      (size_t)pages.size, image_pointer(pages.start), access, error);
    return status == KEEL_OK && image_moves_pointers(image, id) ? fill_windows(image, id, error)
                                                                : status;
}

keel_status keel_image_seal_segment(const keel_image *image, image_segment_id id, keel_error *error)
{
    keel_range pages = pages_of(image, id);
    if (id == SEGMENT_MUTABLE)
        return KEEL_OK;
    if (id == SEGMENT_CODE)
        return keel_file_seal_code(image_pointer(pages.start), (size_t)pages.size, error);
    return image->space->protect(image->space, pages.start, pages.size, KEEL_ACCESS_READ, error);
}

static void copy(const keel_image *image, keel_addr to, uint64_t source, uint64_t size)
{
    memcpy(image->space->view(image->space, to, size),
           image->contents.sections[IMAGE_PAGES].bytes + source, (size_t)size);
}

keel_status keel_image_put_run(const keel_image *image, const image_run *run, keel_addr block,
                               uint32_t *mappings, keel_error *error)
{
    uint64_t page = image->space->page_size;
    uint64_t offset =
        image->file_offset + image->contents.sections[IMAGE_PAGES].offset + run->source;
    keel_addr to = block + run->offset;
    uint64_t head = keel_align_up(to, page) - to;
    if (!image_can_map(image) || *mappings == 0 || (offset + head) % page != 0 ||
        run->size < head + LEAST_MAPPED_PAGES * page) {
        copy(image, to, run->source, run->size);
        return KEEL_OK;
    }
    /* A page that the run fills only in part is copied, since the rest of it must stay zero. */
    uint64_t tail = (run->size - head) % page;
    copy(image, to, run->source, head);
    copy(image, to + run->size - tail, run->source + run->size - tail, tail);
    --*mappings;
    return keel_file_map(&image->file, offset + head, (size_t)(run->size - head - tail),
                         image_pointer(to + head), KEEL_FILE_COPY_ON_WRITE, error);
}
