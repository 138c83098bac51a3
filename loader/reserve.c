/* Finding addresses, for the parts of an image and for a VM's own areas. */
#include "loaded.h"

#include <keel/vm.h>

#include <inttypes.h>

static keel_status take(keel_space *space, keel_addr address, uint64_t size, keel_error *error)
{
    if (!space->native)
        return space->guest->map_at(space, address, size, error);
    return image_addressable(sizeof(void *), address, size)
               ? keel_file_reserve(image_pointer(address), (size_t)size, error)
               : keel_fail(error, KEEL_SYSTEM, "%#" PRIx64 " is past the last address", address);
}

static keel_status reserve_at(keel_space *space, image_part *part, keel_addr address,
                              keel_error *error)
{
    keel_status status = take(space, address, part->own.size, error);
    if (status != KEEL_OK) {
        keel_error_locate(error, "%s address cannot be had",
                          address == part->own.start ? "its own" : "the chosen");
        return status;
    }
    part->reservation = (keel_range){address, part->own.size};
    part->address = address;
    return KEEL_OK;
}

/* The byte at `offset` in a part goes to a multiple of `alignment`. */
typedef struct aligned_byte {
    uint64_t offset;
    uint64_t alignment;
    uint64_t spare; /* to reserve after the part */
} aligned_byte;

static keel_status reserve_anywhere(keel_space *space, image_part *part, aligned_byte byte,
                                    keel_error *error)
{
    keel_range range = {.size = part->own.size + byte.spare + byte.alignment - space->page_size};
    keel_status status = range.size < part->own.size
                             ? image_out_of_memory(error)
                             : space->map(space, range.size, KEEL_ACCESS_NONE, &range.start, error);
    if (status != KEEL_OK)
        return status;
    part->reservation = range;
    part->address = keel_align_up(range.start + byte.offset, byte.alignment) - byte.offset;
    return KEEL_OK;
}

static keel_status reserve(keel_space *space, image_part *part, keel_addr wanted,
                           keel_image_position position, aligned_byte byte, keel_error *error)
{
    if (position == KEEL_IMAGE_FIXED)
        return reserve_at(space, part, wanted, error);
    if (position == KEEL_IMAGE_ANYWHERE && reserve_at(space, part, wanted, NULL) == KEEL_OK)
        return KEEL_OK;
    return reserve_anywhere(space, part, byte, error);
}

/* A part moves by a multiple of the image's page size, which keeps every alignment in it. Its
 * largest data segment starts a huge page, if it is worth one, and has room to end one. */
static aligned_byte alignment_of(const image_contents *contents, const image_part *part)
{
    aligned_byte byte = {.alignment = contents->header.page_size};
    uint64_t largest = KEEL_HUGE_WORTH;
    for (image_segment_id id = SEGMENT_IMMUTABLE; id <= SEGMENT_MUTABLE; id++) {
        keel_range pages = image_segment_pages(contents, id);
        if (image_holds(part->own, pages.start) && pages.size > largest &&
            contents->header.page_size < KEEL_HUGE_PAGE) {
            largest = pages.size;
            byte = (aligned_byte){pages.start - part->own.start, KEEL_HUGE_PAGE, KEEL_HUGE_PAGE};
        }
    }
    return byte;
}

static keel_status reserve_part(keel_image *image, image_part *part, keel_addr chosen,
                                keel_image_position position, keel_error *error)
{
    const image_contents *contents = &image->contents;
    if (chosen % contents->header.page_size != 0)
        return keel_fail(error, KEEL_INVALID,
                         "the address %#" PRIx64 " is not a multiple of %" PRIu64, chosen,
                         contents->header.page_size);
    if (part->own.size == 0)
        return KEEL_OK;
    keel_status status = reserve(image->space, part, chosen ? chosen : part->own.start, position,
                                 alignment_of(contents, part), error);
    if (status != KEEL_OK || part->address == part->own.start)
        return status;
    if (!image_addressable(contents->header.word_size, part->address, part->own.size - 1))
        return keel_fail(error, KEEL_LIMIT, "%#" PRIx64 " does not fit its pointers",
                         part->address);
    image_move move = {part->own, part->address - part->own.start};
    return KEEL_PUSH(image->allocator, image->moves, move) ? KEEL_OK : image_out_of_memory(error);
}

static void divide(keel_image *image, bool wanted)
{
    const image_header *header = &image->contents.header;
    keel_range mutable = image_segment_pages(&image->contents, SEGMENT_MUTABLE);
    image->parts[PART_MAIN].own = (keel_range){header->address, header->span};
    if (mutable.size == 0 || !(wanted || header->flags & IMAGE_APART))
        return;
    image->parts[PART_APART].own = mutable;
    if (!(header->flags & IMAGE_APART))
        image->parts[PART_MAIN].own.size = mutable.start - header->address;
}

static void place_segment(keel_image *image, image_segment_id id)
{
    uint64_t size = image_segment_size(&image->contents, id);
    if (size == 0)
        return;
    keel_addr own = image_segment_section(&image->contents, id)->address;
    const image_part *part =
        &image->parts[image_holds(image->parts[PART_APART].own, own) ? PART_APART : PART_MAIN];
    keel_addr address = part->address + (own - part->own.start);
    image->segments[id] =
        (image_segment){address, image->space->view(image->space, address, size), size};
}

keel_status keel_image_reserve(keel_image *image, const keel_image_options *options,
                               keel_error *error)
{
    divide(image, options->mutable_address != 0);
    const keel_addr chosen[PART_COUNT] = {options->address, options->mutable_address};
    for (image_part_id id = 0; id < PART_COUNT; id++) {
        keel_status status =
            reserve_part(image, &image->parts[id], chosen[id], options->position, error);
        if (status != KEEL_OK)
            return status;
    }
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++)
        place_segment(image, id);
    for (uint32_t i = 0; options->parent && i < options->parent->moves.count; i++) {
        if (!KEEL_PUSH(image->allocator, image->moves, options->parent->moves.items[i]))
            return image_out_of_memory(error);
    }
    return KEEL_OK;
}

keel_status keel_area_reserve(keel_range area, uint64_t size, keel_image_position position,
                              keel_range *reserved, keel_error *error)
{
    keel_space *space = keel_host_space();
    if (area.start % space->page_size != 0 || area.size % space->page_size != 0 || area.size == 0)
        return keel_fail(error, KEEL_INVALID, "the area is not one or more whole pages");
    if (size > area.size)
        return keel_fail(error, KEEL_LIMIT, "%" PRIu64 " bytes do not fit an area of %" PRIu64,
                         size, area.size);
    image_part part = {
        .own = {area.start, size ? keel_align_up(size, space->page_size) : area.size}};
    keel_status status = reserve(space, &part, area.start, position,
                                 (aligned_byte){.alignment = space->page_size}, error);
    if (status == KEEL_OK)
        *reserved = part.reservation;
    return status;
}

void keel_area_release(keel_range reserved)
{
    if (reserved.size > 0)
        keel_vm_unmap(image_pointer(reserved.start), (size_t)reserved.size);
}
