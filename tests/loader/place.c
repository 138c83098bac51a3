/* Segments at separate or chosen addresses, what a collector asks, and the machine's areas. */
#include "format.h"
#include "support.h"

#include <keel/vm.h>

LOADER_SUITE(place);

static keel_addr far_address(void)
{
    return keel_host_machine()->image_area.start + 0x1000000;
}

static keel_image_writer *sample_writer(keel_addr mutable_address)
{
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), SAMPLE_TAG, NULL, NULL);
    sample_add(writer, keel_host_machine(), BASE);
    keel_image_set_mutable_address(writer, mutable_address);
    return writer;
}

static keel_addr mutable_page(const keel_image *image)
{
    return keel_image_segment(image, KEEL_SEGMENT_MUTABLE).start & ~(keel_addr)0xffff;
}

Test(place, segments_apart_are_relocated_each_alone)
{
    save(sample_writer(far_address()));
    keel_image_options options = sample_options(keel_host_space());
    const keel_addr own[] = {keel_host_machine()->image_area.start, far_address()};
    const size_t page = keel_vm_page_size();
    for (uint64_t taken = 0; taken < 4; taken++) {
        KEEL_EACH_BIT(i, taken)
            cr_assert_eq(keel_file_reserve(pointer(own[i]), page, NULL), KEEL_OK);
        keel_image *image = load(&options);
        cr_assert_null(sample_fault(image, options.space));
        cr_assert_eq(keel_image_relocated(image), taken != 0);
        cr_assert_eq(keel_image_range(image).start != own[0], keel_has_bit(taken, 0));
        cr_assert_eq(mutable_page(image) != own[1], keel_has_bit(taken, 1));
        keel_image_unload(image);
        KEEL_EACH_BIT(i, taken)
            keel_vm_unmap(pointer(own[i]), page);
        cr_assert_str_eq(permissions_at(own[1]), "");
    }
    cr_assert_eq(keel_file_reserve(pointer(own[1]), page, NULL), KEEL_OK);
    options.position = KEEL_IMAGE_FIXED;
    assert_refused(&options, KEEL_SYSTEM, "its own address cannot be had");
}

Test(place, mutable_address_within_the_rest_is_refused)
{
    assert_save_fails(sample_writer(keel_host_machine()->image_area.start), KEEL_INVALID,
                      "overlaps the rest");
    assert_save_fails(sample_writer(far_address() + 8), KEEL_INVALID, "multiple of");
}

Test(place, vm_can_choose_both_addresses_as_it_loads)
{
    save_sample(keel_host_machine());
    keel_image_options options = sample_options(keel_host_space());
    options.position = KEEL_IMAGE_FIXED;
    options.address = far_address() + 0x1000000;
    options.mutable_address = far_address();
    keel_image *image = load(&options);
    cr_assert_null(sample_fault(image, options.space));
    cr_assert(keel_image_range(image).start == options.address &&
              mutable_page(image) == options.mutable_address);
    keel_error error;
    cr_assert_null(keel_image_load(IMAGE, &options, &error));
    assert_error(error, KEEL_SYSTEM, "the chosen address cannot be had");
    keel_image_unload(image);
    options.address += 8;
    assert_refused(&options, KEEL_INVALID, "is not a multiple of");
}

Test(place, each_address_is_in_its_segment_and_no_other)
{
    save_sample(&mock_machine);
    keel_image_options options = sample_options(mock_space());
    for (int relocated = 0; relocated < 2; relocated++) {
        options.position = relocated ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_FIXED;
        keel_image *image = load(&options);
        const keel_addr inside[] = {[KEEL_SEGMENT_NONE] = BASE,
                                    [KEEL_SEGMENT_CODE] = keel_image_object(image, 1)->address,
                                    [KEEL_SEGMENT_IO] = keel_image_object(image, 1)->cells,
                                    [KEEL_SEGMENT_IMMUTABLE] = keel_image_root(image, "text"),
                                    [KEEL_SEGMENT_MUTABLE] = keel_image_root(image, "state")};
        for (keel_segment segment = 0; segment < KEEL_COUNT(inside); segment++) {
            keel_range range = keel_image_segment(image, segment);
            cr_assert_eq(keel_image_segment_of(image, inside[segment]), segment);
            cr_assert_eq(keel_image_segment_of(image, range.start + range.size - 1), segment);
            cr_assert_eq(keel_image_segment_of(image, range.start - 1), KEEL_SEGMENT_NONE);
            cr_assert_eq(keel_image_segment_of(image, range.start + range.size), KEEL_SEGMENT_NONE);
        }
        keel_image_unload(image);
    }
}

typedef struct slots_seen {
    const uintptr_t *state;
    uint64_t words;
} slots_seen;

static void see_slot(void *self, void *slot)
{
    slots_seen *seen = self;
    seen->words += KEEL_BIT((const uintptr_t *)slot - seen->state);
}

Test(place, collector_gets_each_pointer_slot_once_and_no_other_word)
{
    save_sample(keel_host_machine());
    keel_image_options options = sample_options(keel_host_space());
    options.position = KEEL_IMAGE_RELOCATED;
    keel_image *image = load(&options);
    slots_seen seen = {pointer(keel_image_root(image, "state")), 0};
    keel_image_each_slot(image, see_slot, &seen);
    cr_assert_eq(seen.words,
                 (KEEL_BIT(STATE_WORDS) - 1) &
                     ~(KEEL_BIT(STATE_FUNCTION) | KEEL_BIT(STATE_DATUM) | KEEL_BIT(STATE_NUMBER)));
    keel_image_unload(image);
}

Test(place, hosts_areas_are_whole_pages_apart_and_can_be_had)
{
    const keel_machine *machine = keel_host_machine();
    const keel_range areas[] = {machine->image_area, machine->io_area, machine->local_mutable_area,
                                machine->local_immutable_area};
    for (size_t i = 0; i < KEEL_COUNT(areas); i++) {
        cr_assert_eq((areas[i].start | areas[i].size) % IMAGE_LEAST_PAGE, 0);
        for (size_t j = 0; j < i; j++)
            cr_assert(!image_overlap(areas[i], areas[j]), "areas %zu and %zu", i, j);
        /* Reserving gigabytes is slow under an emulator, so this takes each end. */
        const keel_range ends[] = {
            areas[i], {areas[i].start + areas[i].size - IMAGE_LEAST_PAGE, IMAGE_LEAST_PAGE}};
        for (size_t j = 0; j < KEEL_COUNT(ends); j++) {
            keel_range reserved;
            keel_error error;
            cr_assert_eq(
                keel_area_reserve(ends[j], IMAGE_LEAST_PAGE, KEEL_IMAGE_FIXED, &reserved, &error),
                KEEL_OK, "%s", error.message);
            keel_area_release(reserved);
        }
    }
}

Test(place, area_is_reserved_once_and_then_elsewhere_unless_the_vm_insists)
{
    const keel_range area = {keel_host_machine()->local_mutable_area.start, 0x40000};
    keel_range first, second;
    keel_error error;
    cr_assert_eq(keel_area_reserve(area, 0, KEEL_IMAGE_ANYWHERE, &first, NULL), KEEL_OK);
    cr_assert(first.start == area.start && first.size == area.size);
    cr_assert_neq(*permissions_at(first.start), 'r');
    cr_assert_eq(keel_vm_protect(pointer(first.start), 1, KEEL_ACCESS_WRITE, NULL), KEEL_OK);
    memcpy(pointer(first.start), "mine", 5);

    keel_area_reserve(area, 1, KEEL_IMAGE_FIXED, &second, &error);
    assert_error(error, KEEL_SYSTEM, "are not free");
    cr_assert_eq(keel_area_reserve(area, 1, KEEL_IMAGE_ANYWHERE, &second, NULL), KEEL_OK);
    cr_assert(!image_overlap(first, second) && second.size == keel_vm_page_size());
    cr_assert_str_eq(pointer(first.start), "mine");
    cr_assert_eq(keel_area_reserve(area, area.size + 1, KEEL_IMAGE_ANYWHERE, &second, NULL),
                 KEEL_LIMIT);
    keel_area_release(first);
    keel_area_release(second);
    cr_assert_str_eq(permissions_at(area.start), "");
}
