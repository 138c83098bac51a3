/* Getting the bytes of an image from its file into a space. */
#include "bulk.h"
#include "loaded.h"

#include <keel/vm.h>

enum {
    /* Fewer pages are copied sooner than a mapping is made, touched and removed. */
    LEAST_MAPPED_PAGES = 4,
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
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

/* A segment on its way in. */
typedef struct filling {
    const keel_image *image;
    const image_section *section;
    const image_section *pointers;
    const image_segment *segment;
    keel_range room;
    image_moves moves;
    const image_bulk_loops *loops;
    image_sum *sum; /* NULL if it is not to be verified */
} filling;

static bool marks_any(const image_section *bitmap, size_t first, size_t end)
{
    for (; first < end; first = (first | 63) + 1) {
        if (image_bits_from(bitmap, first, end))
            return true;
    }
    return false;
}

/* Whether most pages' worth of these bytes of the segment hold a pointer. */
static bool is_dense(const filling *f, size_t offset, size_t size)
{
    size_t word_size = f->moves.word_size;
    size_t page = f->image->space->page_size;
    size_t pages = size / page;
    size_t marked = 0;
    for (size_t at = offset; at < offset + pages * page; at += page)
        marked += marks_any(f->pointers, at / word_size, (at + page) / word_size);
    return pages >= LEAST_MAPPED_PAGES && 2 * marked > pages;
}

static void fill_piece(const filling *f, size_t offset, size_t size, bool copying)
{
    if (f->sum)
        f->loops->add_to_sum(f->sum, f->section->bytes + offset, size);
    if (copying)
        keel_image_copy_moved(&f->moves, f->pointers, f->segment->bytes, f->section->bytes, offset,
                              size);
    else
        keel_image_move_pointers(&f->moves, f->pointers, f->segment->bytes, offset, size);
}

static keel_status renew(const filling *f, keel_range window, keel_error *error)
{
    keel_space *space = f->image->space;
    return space->native
               ? keel_vm_renew(image_pointer(window.start), (size_t)window.size, f->room, error)
               : space->protect(space, window.start, window.size, KEEL_ACCESS_WRITE, error);
}

/* Copying a whole window to fresh memory is four times quicker than a copy-on-write fault for each
 * page. Where pointers are few, the faults are few too, and leave the other pages shared. */
static keel_status fill_window(const filling *f, keel_range window, keel_error *error)
{
    keel_addr address = f->segment->address;
    size_t offset = window.start > address ? (size_t)(window.start - address) : 0;
    size_t end = (size_t)least(window.start + window.size - address, f->section->size);
    bool copying = !image_can_map(f->image) || is_dense(f, offset, end - offset);
    keel_status status = copying ? renew(f, window, error) : KEEL_OK;
    for (; offset < end && status == KEEL_OK; offset += BULK_PIECE)
        fill_piece(f, offset, (size_t)least(end - offset, BULK_PIECE), copying);
    return status;
}

/* A segment's pages, and all that is reserved after them: segments are put in the order of their
 * addresses, so none is there yet. */
static keel_range room_of(const keel_image *image, image_segment_id id)
{
    keel_addr address = image->segments[id].address;
    keel_addr start = address - address % image->contents.header.page_size;
    keel_range reserved = image->parts[PART_APART].reservation;
    if (!image_holds(reserved, start))
        reserved = image->parts[PART_MAIN].reservation;
    return (keel_range){start, reserved.start + reserved.size - start};
}

static bool is_to_be_verified(const keel_image *image, image_segment_id id)
{
    return !image->trusted && id >= SEGMENT_IMMUTABLE;
}

/* Goes through a segment once, in windows of a huge page. */
static keel_status fill(const keel_image *image, image_segment_id id, keel_error *error)
{
    static const image_section no_pointers;
    const image_contents *contents = &image->contents;
    image_sum sum;
    const filling f = {
        .image = image,
        .section = image_segment_section(contents, id),
        .pointers = id == SEGMENT_CODE ? &no_pointers : &contents->sections[image_pointers_of(id)],
        .segment = &image->segments[id],
        .room = room_of(image, id),
        .moves = image_moves_of(image),
        .loops = keel_image_bulk_loops(),
        .sum = is_to_be_verified(image, id) ? &sum : NULL,
    };
    f.loops->begin_sum(&sum);
    keel_range pages = pages_of(image, id);
    keel_addr end = pages.start + pages.size;
    for (keel_addr at = pages.start, next; at < end; at = next) {
        next = least(keel_align_up(at + 1, KEEL_HUGE_PAGE), end);
        keel_status status = fill_window(&f, (keel_range){at, next - at}, error);
        if (status != KEEL_OK)
            return status;
    }
    if (!f.sum)
        return KEEL_OK;
    return keel_image_verify(contents, keel_image_segment_sections[id], f.loops->end_sum(&sum),
                             error);
}

static keel_status map_from_file(const keel_image *image, image_segment_id id, bool writable,
                                 keel_error *error)
{
    keel_file_access access = id == SEGMENT_CODE ? KEEL_FILE_EXECUTE : KEEL_FILE_READ;
    if (writable || id == SEGMENT_MUTABLE)
        access = KEEL_FILE_COPY_ON_WRITE;
    keel_range pages = pages_of(image, id);
    uint64_t offset = image->file_offset + image_segment_section(&image->contents, id)->offset;
    return keel_file_map(&image->file, offset - (image->segments[id].address - pages.start),
                         (size_t)pages.size, image_pointer(pages.start), access, error);
}

keel_status keel_image_put_segment(const keel_image *image, image_segment_id id, bool writable,
                                   keel_error *error)
{
    keel_range pages = pages_of(image, id);
    if (id == SEGMENT_IO)
        return image->space->protect(image->space, pages.start, pages.size, KEEL_ACCESS_WRITE,
                                     error);
    if (!image_can_map(image))
        return fill(image, id, error);
    keel_status status = map_from_file(image, id, writable, error);
    if (status == KEEL_OK && image_moves_pointers(image, id))
        return fill(image, id, error);
    if (status != KEEL_OK || !is_to_be_verified(image, id))
        return status;
    /* Through the view, which the kernel can map with huge pages at whatever address suits it. */
    const image_section *section = image_segment_section(&image->contents, id);
    return keel_image_verify(&image->contents, keel_image_segment_sections[id],
                             keel_image_checksum(section->bytes, section->size), error);
}

keel_status keel_image_seal_segment(const keel_image *image, image_segment_id id, keel_error *error)
{
    keel_range pages = pages_of(image, id);
    if (id == SEGMENT_MUTABLE)
        return KEEL_OK;
    if (id == SEGMENT_CODE && !image->space->native)
        return image->space->guest->seal_code(image->space, pages.start, pages.size, error);
    if (id == SEGMENT_CODE)
        return keel_file_seal_code(image_pointer(pages.start), (size_t)pages.size, error);
    return image->space->protect(image->space, pages.start, pages.size, KEEL_ACCESS_READ, error);
}

keel_status keel_image_unseal_code(const keel_image *image, keel_error *error)
{
    keel_range pages = pages_of(image, SEGMENT_CODE);
    return image->space->protect(image->space, pages.start, pages.size, KEEL_ACCESS_WRITE, error);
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
