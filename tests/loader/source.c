/* Images load from within a file, from the end of a program, and from memory. */
#include "support.h"

#include <stdlib.h>
#include <sys/stat.h>

LOADER_SUITE(source);

/* Puts the file `front`, or else `offset` bytes, before IMAGE, and `after` bytes behind it. */
static void embed(const char *path, const char *front, size_t offset, size_t after)
{
    file_bytes image = read_file(IMAGE);
    file_bytes before = front ? read_file(front) : (file_bytes){NULL, offset};
    const keel_file_piece pieces[] = {
        {before.bytes, before.size}, {image.bytes, image.size}, {NULL, after}};
    cr_assert_eq(keel_file_replace(path, pieces, KEEL_COUNT(pieces), NULL), KEEL_OK);
    free(image.bytes);
    free(before.bytes);
}

static void assert_sample(keel_image *image, keel_space *space, const keel_error *error)
{
    cr_assert(image, "%s", error->message);
    const char *fault = sample_fault(image, space);
    cr_assert_null(fault, "%s", fault);
    cr_assert_str_eq(permissions_at(keel_image_root(image, "text")), "r--p");
    cr_assert_eq((uintptr_t)keel_image_object(image, 0)->sections->bytes % 8, 0);
    keel_image_unload(image);
    assert_nothing_left(space);
}

Test(source, image_at_any_offset_loads_both_ways)
{
    keel_space *space = keel_host_space();
    const size_t offsets[] = {0, 1, 4099, space->page_size, 0x30000};
    for (size_t i = 0; i < 2 * KEEL_COUNT(offsets); i++) {
        save_sample(space->machine);
        embed(IMAGE, NULL, offsets[i / 2], 5);
        keel_image_options options = sample_options(space);
        options.position = i % 2 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_FIXED;
        keel_error error;
        assert_sample(keel_image_load_at(IMAGE, offsets[i / 2], &options, &error), space, &error);
    }
}

Test(source, image_and_long_block_at_a_whole_page_are_mapped_and_not_copied)
{
    static uint8_t bytes[0x80000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i % 251);
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_region(writer, &(keel_region){.address = BASE, .bytes = "text", .size = 4});
    keel_image_add_root(writer, "text", BASE);
    keel_image_add_block(writer, "block", bytes, sizeof bytes);
    save(writer);
    embed(IMAGE, NULL, 0x10000, 0);

    keel_image *image = keel_image_load_appended(IMAGE, NULL, NULL);
    keel_space *space = keel_host_space();
    keel_range memory = {.size = sizeof bytes};
    cr_assert(image &&
              space->map(space, memory.size, KEEL_ACCESS_WRITE, &memory.start, NULL) == KEEL_OK);
    cr_assert_eq(keel_image_map_block(image, "block", memory, NULL), KEEL_OK);
    cr_assert_eq(memcmp(pointer(memory.start), bytes, sizeof bytes), 0);
    keel_addr text = keel_image_root(image, "text");
    cr_assert(memcmp(pointer(text), "text", 4) == 0 && !is_private_page(text) &&
              !is_private_page(memory.start));
    keel_image_unload(image);
}

Test(source, wrong_offset_or_missing_end_is_named)
{
    save_sample(keel_host_machine());
    embed(IMAGE, NULL, 100, 0);
    keel_error error;
    cr_assert_null(keel_image_load_at(IMAGE, 99, NULL, &error));
    assert_error(error, KEEL_MALFORMED, IMAGE ": image at offset 99: not a Keel image");
    cr_assert_null(keel_image_load_at(IMAGE, UINT64_MAX, NULL, &error));
    assert_error(error, KEEL_MALFORMED, "truncated");
    file_bytes file = read_file(IMAGE);
    write_file(IMAGE, file.bytes, file.size - 1);
    cr_assert_null(keel_image_load_at(IMAGE, 100, NULL, &error));
    assert_error(error, KEEL_MALFORMED, "truncated");
    cr_assert_null(keel_image_load_appended(IMAGE, NULL, &error));
    assert_error(error, KEEL_NOT_FOUND, "it does not end with a whole image");
    cr_assert_null(keel_image_load_appended(NULL, NULL, &error));
    cr_assert_eq(error.status, KEEL_NOT_FOUND);
    assert_nothing_left(keel_host_space());
    free(file.bytes);
}

Test(source, program_finds_the_image_that_is_appended_to_it)
{
    save_sample(keel_host_machine());
    embed("program", CHILD_PROGRAM, 0, 0);
    cr_assert_eq(chmod("program", 0700), 0);
    assert_program_succeeds("./program", "-", "child.img");
    assert_same_files(IMAGE, "child.img");
}

Test(source, memory_of_any_alignment_is_not_needed_after_the_load)
{
    for (size_t i = 0; i < 4; i++) {
        keel_space *space = i % 2 ? mock_space() : keel_host_space();
        save_sample(space->machine);
        embed(IMAGE, NULL, i, 0);
        file_bytes file = read_file(IMAGE);
        keel_image_options options = sample_options(space);
        options.position = i / 2 ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_FIXED;
        keel_error error;
        cr_assert_null(keel_image_load_memory(file.bytes + i, file.size - i - 1, &options, &error));
        assert_error(error, KEEL_MALFORMED, "image in memory: truncated");
        keel_image *image = keel_image_load_memory(file.bytes + i, file.size - i, &options, &error);
        explicit_bzero(file.bytes, file.size);
        free(file.bytes);
        assert_sample(image, space, &error);
    }
    cr_assert_null(keel_image_load_memory(NULL, 0, NULL, NULL));
}
