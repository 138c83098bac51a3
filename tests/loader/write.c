/* What the writer makes of pointers, and what it refuses. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

LOADER_SUITE(write);

enum {
    WORD = sizeof(uintptr_t)
};

static keel_image_writer *writer_with(keel_region region)
{
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_region(writer, &region);
    return writer;
}

static keel_image *load_relocated(void)
{
    return load(&(keel_image_options){.position = KEEL_IMAGE_RELOCATED});
}

Test(write, file_owes_nothing_to_addresses_or_to_stray_memory)
{
    save_sample(&mock_machine);
    failing_allocator junk;
    failing_allocator_init(&junk, 0);
    keel_image_writer *writer =
        keel_image_writer_new(&mock_machine, SAMPLE_TAG, &junk.allocator, NULL);
    sample_add(writer, &mock_machine, 0xfff01230);
    cr_assert_eq(keel_image_save(writer, "other.img", NULL), KEEL_OK);
    keel_image_writer_free(writer);
    assert_same_files(IMAGE, "other.img");
}

Test(write, pointers_are_saved_in_the_words_of_the_target)
{
    keel_image_writer *writer = new_writer(&mock_machine);
    keel_image_add_region(writer, &(keel_region){.address = 0xc0001000,
                                                 .bytes = "\xc0\x00\x10\x05tail",
                                                 .size = 8,
                                                 .slots = &(size_t){0},
                                                 .slot_count = 1});
    save(writer);
    file_bytes file = read_file(IMAGE);
    size_t offset = file.size - 8;
    cr_assert_eq(keel_read(file.bytes + offset, 4, KEEL_BIG_ENDIAN), 0x20000000 + offset + 5);
    cr_assert_eq(memcmp(file.bytes + offset + 4, "tail", 4), 0);
    cr_assert_lt(file.size, 512, "alignment for large pages must not pad a small file");
    free(file.bytes);
}

Test(write, pointer_that_leads_outside_names_its_region_and_offset)
{
    const uintptr_t strays[] = {BASE - 1, BASE + 2 * WORD + 1, 1, UINTPTR_MAX};
    for (size_t i = 0; i < KEEL_COUNT(strays); i++) {
        keel_image_writer *writer = writer_with((keel_region){.address = 0x1000, .size = 40});
        keel_image_add_region(writer, &(keel_region){.name = "pair",
                                                     .address = BASE,
                                                     .bytes = (uintptr_t[]){BASE, strays[i]},
                                                     .size = 2 * WORD,
                                                     .slots = (size_t[]){0, WORD},
                                                     .slot_count = 2});
        char text[80];
        snprintf(text, sizeof text, "region \"pair\", offset %d: the pointer %#zx leads outside",
                 WORD, (size_t)strays[i]);
        assert_save_fails(writer, KEEL_INVALID, text);
    }
}

Test(write, end_slot_tells_the_end_of_a_region_from_the_start_of_the_next)
{
    keel_image_writer *writer = writer_with((keel_region){
        .kind = KEEL_REGION_MUTABLE,
        .address = BASE,
        .bytes = (uintptr_t[]){BASE + 3 * WORD, BASE + 3 * WORD, BASE},
        .size = 3 * WORD,
        .slots = &(size_t){0},
        .slot_count = 1,
        .end_slots = (size_t[]){WORD, 2 * WORD},
        .end_slot_count = 2,
    });
    keel_image_add_region(writer, &(keel_region){.address = BASE + 3 * WORD, .size = 1});
    keel_image_add_root(writer, "first", BASE);
    keel_image_add_root(writer, "second", BASE + 3 * WORD);
    save(writer);
    keel_image *image = load_relocated();
    const uintptr_t *first = pointer(keel_image_root(image, "first"));
    cr_assert_eq(first[0], keel_image_root(image, "second"));
    cr_assert_eq(first[1], (uintptr_t)(first + 3));
    cr_assert_eq(first[2], (uintptr_t)first);
    keel_image_unload(image);
}

Test(write, empty_regions_have_addresses_and_hide_no_others)
{
    keel_image_writer *writer = writer_with((keel_region){.address = BASE});
    keel_image_add_region(writer, &(keel_region){.address = BASE, .bytes = "abc", .size = 4});
    keel_image_add_region(writer, &(keel_region){.address = BASE + 1});
    keel_image_add_region(writer, &(keel_region){.kind = KEEL_REGION_MUTABLE, .address = 0x1000});
    keel_image_add_region(writer, &(keel_region){0});
    keel_image_add_root(writer, "abc", BASE);
    keel_image_add_root(writer, "c", BASE + 2);
    keel_image_add_root(writer, "empty", 0x1000);
    save(writer);
    keel_image *image = load_relocated();
    cr_assert_str_eq(pointer(keel_image_root(image, "abc")), "abc");
    cr_assert_str_eq(pointer(keel_image_root(image, "c")), "c");
    keel_range range = keel_image_range(image);
    cr_assert_lt(keel_image_root(image, "empty") - range.start, range.size);
    keel_image_unload(image);
}

Test(write, largest_alignment_survives_relocation)
{
    keel_image_writer *writer = writer_with((keel_region){.address = 0x1000, .size = 1});
    keel_image_add_region(writer, &(keel_region){.address = BASE, .size = 1, .alignment = 65536});
    keel_image_add_root(writer, "aligned", BASE);
    save(writer);
    keel_image *image = load_relocated();
    keel_addr aligned = keel_image_root(image, "aligned");
    cr_assert(aligned != 0 && aligned % 65536 == 0);
    keel_image_unload(image);
}

Test(write, many_scattered_regions_and_roots_take_near_linear_time, .timeout = 30)
{
    enum {
        COUNT = 100003,
        STRIDE = 7919
    };
    char name[16];
    keel_image_writer *writer = new_writer(keel_host_machine());
    for (uintptr_t i = 0, at = 0; i < COUNT; i++, at = (at + STRIDE) % COUNT) {
        uintptr_t cell[] = {BASE + 32 * ((at + STRIDE) % COUNT), i};
        keel_image_add_region(
            writer, &(keel_region){.kind = i % 3 ? KEEL_REGION_IMMUTABLE : KEEL_REGION_MUTABLE,
                                   .address = BASE + 32 * at,
                                   .bytes = cell,
                                   .size = sizeof cell,
                                   .slots = &(size_t){0},
                                   .slot_count = 1});
        snprintf(name, sizeof name, "%zu", (size_t)i);
        keel_image_add_root(writer, name, BASE + 32 * at);
    }
    save(writer);
    keel_image *image = load_relocated();
    const uintptr_t *cell = pointer(keel_image_root(image, "0"));
    size_t right = 0;
    for (size_t i = 0; i < COUNT; i++, cell = pointer(cell[0])) {
        snprintf(name, sizeof name, "%zu", i);
        right += cell[1] == i && keel_image_root(image, name) == (uintptr_t)cell;
    }
    cr_assert(right == COUNT && cell[1] == 0);
    keel_image_unload(image);
}

Test(write, bad_region_is_an_error_that_names_it)
{
    const keel_host_slot twice[] = {{0, "f", "()"}, {0, "f", "()"}};
    const keel_host_slot clash[] = {{0, "f", "()"}, {8, "f", NULL}};
    const struct {
        keel_region region;
        const char *text;
    } cases[] = {
        {{.slots = &(size_t){16}, .slot_count = 1}, "region 0, offset 16: the slot is outside"},
        {{.slots = &(size_t){SIZE_MAX - 7}, .slot_count = 1}, "the slot is outside the region"},
        {{.end_slots = &(size_t){2}, .end_slot_count = 1}, "offset 2: the slot is not an aligned"},
        {{.name = "r", .alignment = 24}, "region \"r\": the alignment 24 is not a power of two"},
        {{.alignment = 1 << 17}, "up to 65536"},
        {{.host_slots = &(keel_host_slot){0}, .host_slot_count = 1}, "the host slot has no name"},
        {{.host_slots = twice, .host_slot_count = 2}, "offset 0: the word is in two slots"},
        {{.slots = &(size_t){0}, .slot_count = 1, .host_slots = twice, .host_slot_count = 1},
         "the word is in two slots"},
        {{.host_slots = clash, .host_slot_count = 2}, "offset 8: another slot has this name"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        keel_region region = cases[i].region;
        region.address = BASE;
        region.size = 16;
        keel_image_writer *writer = writer_with(region);
        keel_image_add_region(writer, &(keel_region){.size = 1}); /* the first error is kept */
        assert_save_fails(writer, KEEL_INVALID, cases[i].text);
    }
    assert_save_fails(writer_with((keel_region){.size = 1}), KEEL_INVALID, "its address is 0");
    assert_save_fails(writer_with((keel_region){.address = BASE,
                                                .size = 8,
                                                .host_slots = &(keel_host_slot){0, "f", "(i33)"},
                                                .host_slot_count = 1}),
                      KEEL_MALFORMED, "region 0, offset 0: ");
}

Test(write, overlap_is_an_error_that_names_both)
{
    keel_image_writer *writer = writer_with((keel_region){.name = "a", .address = BASE, .size = 9});
    keel_image_add_object(writer, "b", &(keel_object){.machine = keel_host_machine(), .size = 1},
                          BASE + 8);
    assert_save_fails(writer, KEEL_INVALID, "object \"b\" overlaps region \"a\"");
}

Test(write, bad_object_is_an_error_that_names_it)
{
    const struct {
        keel_reloc reloc;
        keel_features features;
        keel_status status;
        const char *text;
    } cases[] = {
        {{0, 2, KEEL_RELOC_SELF, 0},
         0,
         KEEL_INVALID,
         "object \"f\", offset 0: the relocation is of"},
        {{5, MOCK_ABS32, KEEL_RELOC_SELF, 0}, 0, KEEL_INVALID, "past the end of the code"},
        {{0, MOCK_ABS32, 0, 0}, 0, KEEL_INVALID, "names no import"},
        {{0, MOCK_ABS32, KEEL_RELOC_SELF, 0}, 4, KEEL_INVALID, "mock32 has no feature 2"},
        {{4, MOCK_REL32, KEEL_RELOC_SELF, INT32_MIN}, 0, KEEL_LIMIT, "out of reach of a rel32"},
    };
    for (size_t i = 0; i < KEEL_COUNT(cases); i++) {
        keel_image_writer *writer = new_writer(&mock_machine);
        keel_object object = {.machine = &mock_machine,
                              .features = cases[i].features,
                              .size = 8,
                              .relocs = &cases[i].reloc,
                              .reloc_count = 1};
        keel_image_add_object(writer, "f", &object, 0);
        assert_save_fails(writer, cases[i].status, cases[i].text);
    }
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_object(writer, "f", &(keel_object){.machine = &mock_machine}, 0);
    assert_save_fails(writer, KEEL_INVALID, "object \"f\": it is for mock32");
}

Test(write, bad_root_or_block_is_an_error_that_names_it)
{
    keel_image_writer *writer = new_writer(&mock_machine);
    keel_image_add_root(writer, "r", BASE);
    assert_save_fails(writer, KEEL_INVALID, "root \"r\": 0x50000000 is outside the image");
    writer = new_writer(&mock_machine);
    keel_image_add_root(writer, "r", 0);
    keel_image_add_root(writer, "r", 0);
    assert_save_fails(writer, KEEL_INVALID, "root \"r\": there are two");
    writer = new_writer(&mock_machine);
    keel_image_add_block(writer, "b", NULL, 1);
    keel_image_add_block(writer, "b", NULL, 1);
    assert_save_fails(writer, KEEL_INVALID, "block \"b\": there are two");
}

Test(write, addresses_must_fit_the_target)
{
    keel_image_writer *writer = new_writer(&mock_machine);
    keel_image_add_region(writer, &(keel_region){.address = 0xfffffff0, .size = 32});
    assert_save_fails(writer, KEEL_INVALID, "do not fit a word of mock32");
    writer = new_writer(&mock_machine);
    keel_image_set_address(writer, 0xffff0000);
    sample_add(writer, &mock_machine, BASE);
    assert_save_fails(writer, KEEL_LIMIT, "do not fit the addresses of mock32");
    writer = new_writer(&mock_machine);
    keel_image_set_address(writer, 0x20001000);
    assert_save_fails(writer, KEEL_INVALID, "multiple of 65536");
}

Test(write, failed_save_can_be_tried_again_but_nothing_can_be_added)
{
    keel_image_writer *writer = keel_image_writer_new(&mock_machine, SAMPLE_TAG, NULL, NULL);
    sample_add(writer, &mock_machine, BASE);
    keel_error error;
    keel_image_save(writer, "missing/a.img", &error);
    assert_error(error, KEEL_SYSTEM, "missing/a.img: cannot open its directory");
    cr_assert_eq(keel_image_save(writer, IMAGE, NULL), KEEL_OK);
    assert_sample_loads(IMAGE, mock_space(), KEEL_IMAGE_RELOCATED);
    remove(IMAGE);
    keel_image_add_root(writer, "late", BASE);
    assert_save_fails(writer, KEEL_INVALID, "changed after it was saved");
}

Test(write, every_failed_allocation_is_an_error_that_leaks_nothing)
{
    keel_status status = KEEL_NO_MEMORY;
    for (int request = 1; status != KEEL_OK; request++) {
        failing_allocator failing;
        failing_allocator_init(&failing, request);
        keel_error error = {0};
        keel_image_writer *writer =
            keel_image_writer_new(&mock_machine, SAMPLE_TAG, &failing.allocator, &error);
        if (writer) {
            sample_add(writer, &mock_machine, BASE);
            status = keel_image_save(writer, IMAGE, &error);
        }
        keel_image_writer_free(writer);
        cr_assert_eq(error.status, failing.countdown > 0 ? KEEL_OK : KEEL_NO_MEMORY);
        cr_assert_eq(failing.live_blocks, 0);
    }
    assert_sample_loads(IMAGE, mock_space(), KEEL_IMAGE_ANYWHERE);
}
