/* Whether an image's header suits its target, and its segments fit the addresses that it asks for.
 */
#include "checker.h"

static keel_status bad_header(const checker *c, const char *cause)
{
    return keel_fail(c->error, KEEL_MALFORMED, "header: %s", cause);
}

static keel_status check_strings(const checker *c)
{
    const image_section *strings = &c->contents->sections[IMAGE_STRINGS];
    if (strings->size == 0 || strings->bytes[strings->size - 1] != 0)
        return bad_section(c, IMAGE_STRINGS, "it does not end with a zero byte");
    if (!is_name(c, c->contents->header.machine) || !is_name(c, c->contents->header.vm_tag))
        return bad_header(c, BAD_NAME);
    return KEEL_OK;
}

static keel_status check_target(const checker *c)
{
    const image_header *header = &c->contents->header;
    const keel_machine *machine = c->machine;
    const char *name = image_string(c->contents, header->machine);
    if (strcmp(name, machine->name) != 0)
        return keel_fail(c->error, KEEL_UNSUPPORTED, "it is for the target %.100s, and this is %s",
                         name, machine->name);
    if (header->word_size != machine->word_size ||
        header->big_endian != (machine->byte_order == KEEL_BIG_ENDIAN))
        return bad_header(c, "the word size or the byte order is not its target's");
    return KEEL_OK;
}

static keel_status check_range(const checker *c)
{
    const image_header *header = &c->contents->header;
    uint64_t page = header->page_size;
    if (!image_is_power_of_two(page) || page < IMAGE_LEAST_PAGE || page > IMAGE_GREATEST_PAGE)
        return bad_header(c, "the page size is not a power of two from 64 KiB to 1 GiB");
    if (header->address == 0 || header->span == 0 || (header->address | header->span) % page != 0)
        return bad_header(c, "its addresses are not whole pages");
    if (!image_addressable(header->word_size, header->address, header->span))
        return bad_header(c, "its addresses do not fit its target");
    return KEEL_OK;
}

static bool is_apart(const checker *c, image_segment_id id)
{
    return id == SEGMENT_MUTABLE && c->contents->header.flags & IMAGE_APART;
}

static bool has_room_apart(const checker *c)
{
    const image_header *header = &c->contents->header;
    keel_range pages = image_segment_pages(c->contents, SEGMENT_MUTABLE);
    return pages.start != 0 && image_addressable(header->word_size, pages.start, pages.size) &&
           !image_overlap(pages, (keel_range){header->address, header->span});
}

static keel_status check_segments(const checker *c)
{
    const image_header *header = &c->contents->header;
    uint64_t free_from = 0;
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++) {
        uint64_t size = image_segment_size(c->contents, id);
        if (size == 0)
            continue;
        const image_section *section = image_segment_section(c->contents, id);
        uint64_t start = section->address - header->address;
        if (is_apart(c, id) ? !has_room_apart(c)
                            : start < free_from || !image_within(start, size + 1, header->span))
            return bad_section(c, keel_image_segment_sections[id],
                               "its segment overlaps another, or leaves the image");
        uint64_t phase = id == SEGMENT_IO ? 0 : section->offset % header->page_size;
        if (start % header->page_size != phase || start % header->word_size != 0)
            return bad_section(c, keel_image_segment_sections[id], "its segment is misaligned");
        free_from = keel_align_up(start + size + 1, header->page_size);
    }
    return KEEL_OK;
}

/* Only the last byte of a bitmap can name a word that is not there. */
static keel_status check_bitmaps(const checker *c)
{
    static const struct {
        image_section_id bitmap, words;
    } pairs[] = {
        {IMAGE_IMMUTABLE_POINTERS, IMAGE_IMMUTABLE}, {IMAGE_MUTABLE_POINTERS, IMAGE_MUTABLE},
        {IMAGE_MUTABLE_IMMEDIATES, IMAGE_MUTABLE},   {IMAGE_CHANGED_POINTERS, IMAGE_CHANGED_WORDS},
        {IMAGE_SITE_POINTERS, IMAGE_SITE_WORDS},
    };
    for (size_t i = 0; i < KEEL_COUNT(pairs); i++) {
        const image_section *bitmap = &c->contents->sections[pairs[i].bitmap];
        if (bitmap->size == 0)
            continue;
        uint64_t words = c->contents->sections[pairs[i].words].size / c->contents->header.word_size;
        uint64_t before = 8 * (uint64_t)(bitmap->size - 1);
        if (before >= words ||
            (words - before < 8 && bitmap->bytes[bitmap->size - 1] >> (words - before)))
            return bad_section(c, pairs[i].bitmap, "it goes past the end of its segment");
    }
    return KEEL_OK;
}

const char *keel_image_target_name(const image_contents *contents)
{
    const checker c = {.contents = contents};
    return check_strings(&c) == KEEL_OK ? image_string(contents, contents->header.machine) : NULL;
}

keel_status keel_check_layout(const checker *c)
{
    static check_step *const steps[] = {check_strings, check_target, check_range, check_segments,
                                        check_bitmaps};
    return check_in_turn(c, steps, KEEL_COUNT(steps));
}
