/* Blocks: sparse in the file, and mapped into memory that the VM owns. */
#include "support.h"

#include <keel/vm.h>

#include <stdlib.h>

LOADER_SUITE(block);

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static uint8_t *zeros(size_t size)
{
    uint8_t *memory = keel_vm_map(size, KEEL_ACCESS_WRITE, NULL);
    cr_assert(memory);
    return memory;
}

static void fill(uint8_t *block, size_t start, size_t size)
{
    for (size_t i = start; i < start + size; i++)
        block[i] = (uint8_t)(i % 251 + 1);
}

static void save_block(const uint8_t *block, size_t size)
{
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_block(writer, "before", "x", 1);
    keel_image_add_block(writer, "memory", block, size);
    save(writer);
}

static uint8_t *map_block(const keel_image *image, size_t size)
{
    /* Whole pages of the largest size, which may leave a part of one at each end. */
    uint8_t *memory = pointer(keel_align_up((uintptr_t)zeros(size + 2 * (64 * KIB)), 64 * KIB));
    keel_error error;
    cr_assert_eq(
        keel_image_map_block(image, "memory", (keel_range){(uintptr_t)memory, size}, &error),
        KEEL_OK, "%s", error.message);
    return memory;
}

Test(block, zero_pages_cost_no_file_space_and_are_not_touched)
{
    uint8_t *block = zeros(16 * MIB);
    block[0] = block[16 * MIB - 1] = 1;
    save_block(block, 16 * MIB);
    file_bytes file = read_file(IMAGE);
    cr_assert_leq(file.size, 16 * KIB);
    free(file.bytes);

    keel_image *image = load(NULL);
    uint8_t *memory = map_block(image, 16 * MIB);
    cr_assert(!is_private_page((uintptr_t)memory + 8 * MIB));
    cr_assert_eq(memcmp(memory, block, 16 * MIB), 0);
    keel_image_unload(image);
}

Test(block, long_runs_are_mapped_and_all_bytes_are_right_with_any_page_size)
{
    size_t size = 2 * MIB + 123;
    uint8_t *block = zeros(3 * MIB);
    fill(block, 5, 10);
    fill(block, 20 * KIB, 70 * KIB);
    fill(block, 204 * KIB + 1, 500 * KIB);
    fill(block, size - 300 * KIB, 300 * KIB);
    save_block(block, size);

    keel_space space = *keel_host_space();
    for (; space.page_size <= 64 * KIB; space.page_size *= 2) {
        kernel.page_size = space.page_size;
        keel_image *image = load(&(keel_image_options){.space = &space});
        cr_assert_eq(keel_image_block_size(image, "memory"), size);
        uint8_t *memory = map_block(image, size);
        cr_assert_eq(memcmp(memory, block, (size_t)keel_align_up(size, space.page_size)), 0);
        cr_assert(!is_private_page((uintptr_t)memory + 400 * KIB));
        keel_image_unload(image);
    }
}

Test(block, each_mapping_keeps_its_own_changes_and_outlives_the_image)
{
    uint8_t *block = zeros(MIB);
    fill(block, 0, MIB);
    save_block(block, MIB);
    keel_image *image = load(NULL);
    uint8_t *first = map_block(image, MIB);
    memset(first, 0, MIB);
    save(new_writer(keel_host_machine()));
    uint8_t *second = map_block(image, MIB);
    keel_image_unload(image);
    cr_assert(first[MIB / 2] == 0 && memcmp(second, block, MIB) == 0);
}

Test(block, many_runs_do_not_use_up_the_mappings_of_the_process)
{
    size_t size = 1100 * (20 * KIB);
    uint8_t *block = zeros(size);
    for (size_t at = 0; at < size; at += 4 * KIB)
        block[at] = at % (20 * KIB) != 0;
    save_block(block, size);
    keel_image *image = load(NULL);
    cr_assert_eq(memcmp(map_block(image, size), block, size), 0);
    cr_assert_leq(kernel.writable_file_mappings, 1024);
    keel_image_unload(image);
}

Test(block, wrong_name_or_memory_is_an_error)
{
    save_block(NULL, MIB);
    keel_image *image = load(NULL);
    keel_addr memory = (uintptr_t)zeros(2 * MIB);
    keel_error error;
    cr_assert_eq(keel_image_block_size(image, "other"), 0);
    keel_image_map_block(image, "other", (keel_range){memory, MIB}, &error);
    assert_error(error, KEEL_NOT_FOUND, "block \"other\"");
    keel_image_map_block(image, "memory", (keel_range){memory, MIB - 1}, &error);
    assert_error(error, KEEL_LIMIT, "1048576 bytes do not fit in 1048575");
    keel_image_map_block(image, "memory", (keel_range){memory + 8, MIB}, &error);
    assert_error(error, KEEL_INVALID, "not the start of a page");
    keel_image_unload(image);
}
