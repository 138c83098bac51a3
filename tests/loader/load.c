/* Good images come back as they were saved, wherever they land. */
#include "support.h"

#include <keel/vm.h>

#include <stdio.h>
#include <stdlib.h>

LOADER_SUITE(load);

Test(load, image_works_at_its_own_address_and_relocated)
{
    save_sample(keel_host_machine());
    assert_sample_loads(IMAGE, keel_host_space(), KEEL_IMAGE_FIXED);
    assert_sample_loads(IMAGE, keel_host_space(), KEEL_IMAGE_RELOCATED);
    assert_nothing_left(keel_host_space());
}

Test(load, big_endian_32_bit_image_works_with_absolute_relocations)
{
    save_sample(&mock_machine);
    assert_sample_loads(IMAGE, mock_space(), KEEL_IMAGE_ANYWHERE);
    assert_sample_loads(IMAGE, mock_space(), KEEL_IMAGE_RELOCATED);
}

Test(load, another_program_under_aslr_runs_the_image_and_saves_the_same_bytes)
{
    save_sample(keel_host_machine());
    assert_program_succeeds(CHILD_PROGRAM, IMAGE, "child.img");
    assert_same_files(IMAGE, "child.img");
}

Test(load, version_1_files_still_open)
{
    assert_sample_loads(FIXTURES "/v1-mock32.img", mock_space(), KEEL_IMAGE_ANYWHERE);
    assert_sample_loads(FIXTURES "/v1-mock32.img", mock_space(), KEEL_IMAGE_RELOCATED);
    if (sample_has_code(keel_host_machine())) {
        char path[sizeof FIXTURES + 32];
        snprintf(path, sizeof path, FIXTURES "/v1-%s.img", keel_host_machine()->name);
        assert_sample_loads(path, keel_host_space(), KEEL_IMAGE_ANYWHERE);
        assert_sample_loads(path, keel_host_space(), KEEL_IMAGE_RELOCATED);
    }
}

static void load_beside_a_marked_page(void)
{
    save_sample(keel_host_machine());
    size_t size = keel_vm_page_size();
    char *page = pointer(keel_host_machine()->image_area.start + 0x10000);
    cr_assert_eq(keel_file_reserve(page, size, NULL), KEEL_OK);
    cr_assert_eq(keel_vm_protect(page, size, KEEL_ACCESS_WRITE, NULL), KEEL_OK);
    memcpy(page, "mine", 5);

    keel_image_options options = sample_options(keel_host_space());
    keel_image *image = load(&options);
    cr_assert(keel_image_relocated(image));
    cr_assert_lt(keel_image_root(image, "state") - keel_image_range(image).start,
                 keel_image_range(image).size);
    cr_assert_null(sample_fault(image, options.space));
    keel_image_unload(image);
    options.position = KEEL_IMAGE_FIXED;
    assert_refused(&options, KEEL_SYSTEM, "its own address cannot be had");
    cr_assert_str_eq(page, "mine");
}

Test(load, taken_address_is_never_mapped_over)
{
    load_beside_a_marked_page();
}

Test(load, taken_address_is_noticed_where_noreplace_is_only_a_hint)
{
    kernel.noreplace_is_a_hint = true;
    load_beside_a_marked_page();
}

Test(load, image_loads_with_any_page_size_up_to_64_kib)
{
    save_sample(keel_host_machine());
    keel_space space = *keel_host_space();
    for (; space.page_size <= 65536; space.page_size *= 2) {
        kernel.page_size = space.page_size;
        assert_sample_loads(IMAGE, &space, KEEL_IMAGE_FIXED);
    }
    keel_image_options options = sample_options(&space);
    assert_refused(&options, KEEL_UNSUPPORTED, "aligned for pages of 65536 bytes");

    keel_space *mock = mock_space();
    save_sample(&mock_machine);
    kernel.page_size = mock->page_size = 65536;
    assert_sample_loads(IMAGE, mock, KEEL_IMAGE_RELOCATED);
}

Test(load, several_copies_live_at_once_and_keep_their_own_changes)
{
    save_sample(keel_host_machine());
    keel_image_options options = sample_options(keel_host_space());
    keel_image *first = load(&options);
    keel_image *second = load(&options);
    cr_assert(!keel_image_relocated(first) && keel_image_relocated(second));
    uintptr_t *state = pointer(keel_image_root(first, "state"));
    state[STATE_NUMBER]++;
    cr_assert_null(sample_fault(second, options.space));
    keel_image_unload(first);
    cr_assert_null(sample_fault(second, options.space));
    assert_sample_loads(IMAGE, options.space, KEEL_IMAGE_FIXED);
    keel_image_unload(second);
}

Test(load, images_with_addresses_of_their_own_need_no_relocation)
{
    keel_image *images[2];
    for (size_t i = 0; i < KEEL_COUNT(images); i++) {
        keel_addr address = keel_host_machine()->image_area.start + i * 0x10000;
        keel_image_writer *writer = new_writer(keel_host_machine());
        keel_image_set_address(writer, address);
        save(writer);
        images[i] = load(NULL);
        cr_assert(!keel_image_relocated(images[i]) && keel_image_range(images[i]).start == address);
        cr_assert(!keel_image_root(images[i], "any") && !keel_image_object(images[i], 0));
    }
    keel_image_unload(images[0]);
    keel_image_unload(images[1]);
}

Test(load, only_the_mutable_segment_is_writable_and_only_code_is_executable)
{
    save_sample(&mock_machine);
    keel_image_options options = sample_options(mock_space());
    for (int relocated = 0; relocated < 2; relocated++) {
        options.position = relocated ? KEEL_IMAGE_RELOCATED : KEEL_IMAGE_ANYWHERE;
        keel_image *image = load(&options);
        cr_assert_str_eq(permissions_at(keel_image_root(image, "state")), "rw-p");
        cr_assert_str_eq(permissions_at(keel_image_root(image, "text")), "r--p");
        cr_assert_str_eq(permissions_at(keel_image_object(image, 0)->address), "r--p");
        cr_assert_str_eq(permissions_at(keel_image_object(image, 1)->address), "r-xp");
        cr_assert_str_eq(permissions_at(keel_image_object(image, 1)->cells), "r--p");
        keel_image_unload(image);
    }
}

Test(load, code_with_only_relative_relocations_is_never_written)
{
    keel_image_writer *writer = new_writer(&mock_machine);
    keel_object object = {.machine = &mock_machine,
                          .bytes = (const uint8_t *)"code",
                          .size = 4,
                          .relocs = &(keel_reloc){0, MOCK_REL32, KEEL_RELOC_SELF, 2},
                          .reloc_count = 1};
    keel_image_add_object(writer, "f", &object, 0);
    save(writer);
    keel_image *image =
        load(&(keel_image_options){.space = mock_space(), .position = KEEL_IMAGE_RELOCATED});
    keel_addr code = keel_image_object(image, 0)->address;
    cr_assert_eq(keel_read(pointer(code), 4, KEEL_BIG_ENDIAN), 2);
    cr_assert_eq(kernel.writable_file_mappings, 0);
    cr_assert(!is_private_page(code));
    keel_image_unload(image);
}

Test(load, relocated_code_is_flushed_after_its_last_change)
{
    save_sample(&mock_machine);
    keel_image_options options = sample_options(mock_space());
    options.position = KEEL_IMAGE_RELOCATED;
    keel_image *image = load(&options);
    const keel_placement *code = keel_image_object(image, 1);
    cr_assert_geq(code->address, kernel.flushed.start);
    const uint64_t offset = code->address - kernel.flushed.start;
    cr_assert_leq(offset + code->size, kernel.flushed.size);
    cr_assert_leq(offset + code->size, sizeof kernel.flushed_bytes);
    cr_assert_eq(memcmp(kernel.flushed_bytes + offset, pointer(code->address), code->size), 0);
    keel_image_unload(image);
}

Test(load, policy_against_running_written_pages_is_named)
{
    kernel.written_pages_never_run = true;
    save_sample(&mock_machine);
    keel_image_options options = sample_options(mock_space());
    options.position = KEEL_IMAGE_RELOCATED;
    assert_refused(&options, KEEL_UNSUPPORTED, "a security policy forbids");
}

Test(load, pointers_at_the_own_address_are_not_touched)
{
    uintptr_t self = BASE;
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_region(writer, &(keel_region){.kind = KEEL_REGION_MUTABLE,
                                                 .address = BASE,
                                                 .bytes = &self,
                                                 .size = sizeof self,
                                                 .slots = &(size_t){0},
                                                 .slot_count = 1});
    keel_image_add_root(writer, "self", BASE);
    save(writer);
    keel_image *image = load(NULL);
    keel_addr root = keel_image_root(image, "self");
    cr_assert(*(const uintptr_t *)pointer(root) == root && !is_private_page(root));
    keel_image_unload(image);
}

Test(load, ir_needs_no_executable_memory_and_code_says_that_it_does)
{
    kernel.noexec = true;
    keel_image_writer *writer = new_writer(&mock_machine);
    keel_object ir = {.machine = &mock_machine, .interpreted = true, .features = ~0U, .size = 4};
    keel_image_add_object(writer, "f", &ir, 0);
    save(writer);
    keel_image_unload(load(&(keel_image_options){.space = mock_space()}));

    save_sample(&mock_machine);
    keel_image_options options = sample_options(mock_space());
    assert_refused(&options, KEEL_UNSUPPORTED, "noexec");
}

Test(load, saving_over_a_loaded_image_leaves_it_intact)
{
    save_sample(keel_host_machine());
    keel_image_options options = sample_options(keel_host_space());
    keel_image *old = load(&options);
    save(new_writer(keel_host_machine()));
    cr_assert_null(sample_fault(old, options.space));
    keel_image_unload(old);
    keel_image_unload(load(NULL));
}

Test(load, every_failed_allocation_is_an_error_that_leaks_nothing)
{
    save_sample(keel_host_machine());
    failing_allocator failing;
    keel_image_options options = sample_options(keel_host_space());
    options.allocator = &failing.allocator;
    failing_allocator_init(&failing, 0);
    keel_image_unload(load(&options));
    int requests = -failing.countdown;
    cr_assert(requests > 0 && failing.live_blocks == 0);
    for (int i = 1; i <= requests; i++) {
        failing_allocator_init(&failing, i);
        assert_refused(&options, KEEL_NO_MEMORY, "out of memory");
        cr_assert_eq(failing.live_blocks, 0);
    }
}

Test(load, first_bytes_tell_an_image_from_other_files)
{
    save_sample(&mock_machine);
    file_bytes file = read_file(IMAGE);
    cr_assert(keel_is_image(file.bytes, KEEL_IMAGE_MAGIC_SIZE) && keel_is_image_file(IMAGE));
    cr_assert(!keel_is_image(file.bytes, KEEL_IMAGE_MAGIC_SIZE - 1));
    write_file("module", "\0asm\1\0\0\0", 8);
    write_file("short", file.bytes, 3);
    cr_assert(!keel_is_image_file("module") && !keel_is_image_file("short"));
    cr_assert(!keel_is_image_file("missing") && !keel_is_image_file("."));
    free(file.bytes);
}
