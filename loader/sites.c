/* Writing the words of patch sites into an image's objects. */
#include "fixup.h"

#include <keel/sites.h>

static keel_status write_site(const image_contents *contents, const keel_machine *machine,
                              const image_segment segments[SEGMENT_COUNT], uint64_t row,
                              uint64_t word, keel_error *error)
{
    image_site site;
    image_object object;
    keel_site_info info;
    const keel_status status =
        keel_image_read_site(contents, machine, row, &site, &object, &info, error);
    if (status == KEEL_OK)
        keel_site_write(&info, segments[object.segment].bytes + object.offset, word);
    return status;
}

keel_status keel_image_write_sites(const image_contents *contents, const keel_machine *machine,
                                   const image_segment segments[SEGMENT_COUNT], keel_error *error)
{
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_SITES) && status == KEEL_OK; i++)
        status = write_site(contents, machine, segments, i, image_site_word(contents, i), error);
    return status;
}

keel_status keel_image_move_sites(const image_contents *contents, const keel_machine *machine,
                                  const image_segment segments[SEGMENT_COUNT],
                                  const image_moves *moves, keel_error *error)
{
    const size_t count = image_row_count(contents, IMAGE_SITES);
    for (size_t first = 0; first < count; first += 64) {
        KEEL_EACH_BIT(bit,
                      image_bits_from(&contents->sections[IMAGE_SITE_POINTERS], first, count)) {
            const uint64_t word = image_site_word(contents, first + (size_t)bit);
            const uint64_t moved = keel_image_moved(moves, word);
            const keel_status status =
                moved == word ? KEEL_OK
                              : write_site(contents, machine, segments, first + bit, moved, error);
            if (status != KEEL_OK)
                return status;
        }
    }
    return KEEL_OK;
}

keel_status keel_image_fill_host_sites(const image_contents *contents, const keel_machine *machine,
                                       const image_segment segments[SEGMENT_COUNT],
                                       keel_error *error)
{
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_HOST_SITES) && status == KEEL_OK; i++) {
        image_host_site row;
        IMAGE_READ_ROW(contents, IMAGE_HOST_SITES, i, &row);
        status = write_site(contents, machine, segments, row.site,
                            image_cell(machine, segments, row.import), error);
    }
    return status;
}
