/* Graphs beside regions, code and blocks, and compacting and relocating such images. */
#include "forge.h"
#include "vm.h"

#include <stdlib.h>

LOADER_SUITE(rewrite);

enum {
    ELSEWHERE = 0x30000000,
    SAMPLE_IR_AT = BASE + 0x400,
};

/* The sample, a region that points to the world, and a closure that points to the sample's IR. */
static keel_image_writer *mixed_writer(bool merge)
{
    static _Alignas(8) value globals[2];
    heap_start(4096, 0x77, 0);
    globals[0] = world_new();
    globals[1] = (value)(globals + 2);
    value root = closure(SAMPLE_IR_AT + 1, 0, (value)globals + TAG_PAIR);
    keel_image_writer *writer = vm_writer(root, merge);
    sample_add(writer, keel_host_machine(), BASE);
    keel_image_add_region(writer, &(keel_region){.kind = KEEL_REGION_MUTABLE,
                                                 .address = (uintptr_t)globals,
                                                 .bytes = globals,
                                                 .size = sizeof globals,
                                                 .slots = (size_t[]){0, WORD},
                                                 .slot_count = 2});
    return writer;
}

/* Returns whether the world's two equal strings are one. */
static bool check_mixed(const char *path, keel_image_position position)
{
    keel_image *image = vm_load(path, position, NULL);
    /* The sample's own check takes its two segments to be together. */
    bool together = image_holds(keel_image_range(image), root_of(image));
    const char *fault = together ? sample_fault(image, keel_host_space()) : NULL;
    cr_assert(!fault, "%s", fault);
    const value *root = fields(root_of(image));
    const keel_placement *ir = keel_image_object(image, 0);
    ir = ir->interpreted ? ir : keel_image_object(image, 1);
    cr_assert_eq(root[1], ir->address + 1);
    const value *globals = fields(root[3]);
    cr_assert_eq(globals[1], (value)(globals + 2));
    world_check(globals[0]);
    bool merged = fields(globals[0])[2] == fields(globals[0])[4];
    keel_image_unload(image);
    return merged;
}

static void compact(const char *from, const char *to)
{
    keel_error error;
    cr_assert_eq(keel_image_compact(from, to, keel_host_machine(), NULL, &error), KEEL_OK, "%s",
                 error.message);
}

static void relocate(const char *from, const char *to, keel_addr address,
                     const keel_machine *machine)
{
    keel_error error;
    cr_assert_eq(keel_image_relocate(from, to, address, machine, NULL, &error), KEEL_OK, "%s",
                 error.message);
}

Test(rewrite, nodes_regions_code_and_blocks_point_to_one_another)
{
    save(mixed_writer(false));
    cr_assert(!check_mixed(IMAGE, KEEL_IMAGE_ANYWHERE));
    cr_assert(!check_mixed(IMAGE, KEEL_IMAGE_RELOCATED));
}

Test(rewrite, compacting_merges_and_doing_it_again_changes_nothing)
{
    for (int apart = 0; apart < 2; apart++) {
        keel_image_writer *writer = mixed_writer(false);
        if (apart)
            keel_image_set_mutable_address(writer, 0x10000000);
        save(writer);
        compact(IMAGE, IMAGE);
        cr_assert(check_mixed(IMAGE, KEEL_IMAGE_ANYWHERE));
        cr_assert(check_mixed(IMAGE, KEEL_IMAGE_RELOCATED));
        file_bytes file = read_file(IMAGE);
        cr_assert_eq(get_word(file.bytes, HEADER(flags)), apart ? IMAGE_APART : 0);
        free(file.bytes);
        compact(IMAGE, "again.img");
        assert_same_files(IMAGE, "again.img");
    }
}

Test(rewrite, compacting_drops_the_nodes_that_no_root_reaches)
{
    heap_start(1 << 16, 0, 0);
    value list = NIL;
    for (intptr_t i = 0; i < 1000; i++)
        list = cons(fixnum(i), list);
    save(vm_writer(list, false));

    /* The root moves on to the last pair. */
    file_bytes file = read_file(IMAGE);
    size_t roots = (size_t)get_word(file.bytes, entry_of(file.bytes, IMAGE_ROOTS) +
                                                    offsetof(image_entry, offset));
    put_word(file.bytes, roots + offsetof(image_root, offset), 999 * 2 * WORD + TAG_PAIR);
    reseal(file.bytes, file.size);
    write_file(IMAGE, file.bytes, file.size);
    free(file.bytes);

    compact(IMAGE, IMAGE);
    keel_image *image = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, NULL);
    cr_assert_eq(keel_image_segment(image, KEEL_SEGMENT_MUTABLE).size, 2 * WORD);
    cr_assert(fields(root_of(image))[0] == fixnum(0) && fields(root_of(image))[1] == NIL);
    keel_image_unload(image);
}

/* The file would not say which of two neighbours it meant, and compacting parts them. */
Test(rewrite, an_end_slot_of_a_region_cannot_lead_to_a_node)
{
    heap_start(4096, 0, 0);
    value letters = string("abcdefgh");
    value end = (value)text(letters) + 8;
    keel_image_writer *writer = vm_writer(letters, false);
    keel_image_add_region(writer, &(keel_region){.name = "cursor",
                                                 .address = (uintptr_t)&end,
                                                 .bytes = &end,
                                                 .size = sizeof end,
                                                 .end_slots = &(size_t){0},
                                                 .end_slot_count = 1});
    assert_save_fails(writer, KEEL_INVALID, "region \"cursor\", offset 0: the end slot");
}

Test(rewrite, relocating_gives_the_file_that_saving_at_that_address_does)
{
    save(mixed_writer(false));
    relocate(IMAGE, "moved.img", ELSEWHERE, keel_host_machine());
    keel_image_writer *writer = mixed_writer(false);
    keel_image_set_address(writer, ELSEWHERE);
    save(writer);
    assert_same_files(IMAGE, "moved.img");

    save_sample(&mock_machine);
    relocate(IMAGE, "moved.img", ELSEWHERE, &mock_machine);
    writer = tagged_writer(&mock_machine);
    sample_add(writer, &mock_machine, BASE);
    keel_image_set_address(writer, ELSEWHERE);
    save(writer);
    assert_same_files(IMAGE, "moved.img");
}

Test(rewrite, an_image_of_regions_is_compact_already)
{
    save_sample(keel_host_machine());
    compact(IMAGE, "compact.img");
    assert_same_files(IMAGE, "compact.img");
}

Test(rewrite, what_cannot_be_done_is_refused_and_writes_nothing)
{
    save_sample(&mock_machine);
    keel_error error;
    keel_image_relocate(IMAGE, "out.img", 0x1234, &mock_machine, NULL, &error);
    assert_error(error, KEEL_INVALID, "0x1234 is not a positive multiple");
    keel_image_relocate(IMAGE, "out.img", 0xffff0000, &mock_machine, NULL, &error);
    assert_error(error, KEEL_LIMIT, "do not fit the addresses");
    keel_image_compact(IMAGE, "out.img", keel_host_machine(), NULL, &error);
    assert_error(error, KEEL_UNSUPPORTED, IMAGE ": it is for the target mock32");
    cr_assert_eq(keel_image_compact("none.img", "out.img", &mock_machine, NULL, NULL), KEEL_SYSTEM);
    cr_assert_eq(count_files("."), 1);
}

Test(rewrite, a_loaded_images_code_can_be_saved_again)
{
    save_sample(keel_host_machine());
    keel_image *first = vm_load(IMAGE, KEEL_IMAGE_RELOCATED, NULL);
    keel_addr code = keel_image_object(first, 0)->address;
    heap_start(4096, 0, 0);
    keel_image_writer *writer = vm_writer(closure(code, 0, NIL), false);
    keel_image_add_objects_of(writer, first);
    save(writer);

    keel_image *second = vm_load(IMAGE, KEEL_IMAGE_RELOCATED, NULL);
    cr_assert_eq(keel_image_object_count(second), keel_image_object_count(first));
    const keel_placement *placed = keel_image_object(second, 0);
    cr_assert_eq(placed->section_count, keel_image_object(first, 0)->section_count);
    keel_image_unload(first);
    cr_assert_eq(fields(root_of(second))[1], placed->address);
    if (!placed->interpreted)
        cr_assert_eq(((int64_t(*)(int64_t))(uintptr_t)placed->address)(20), 42);
    keel_image_unload(second);
}

/* The output is a folder that does not exist, so that no attempt waits for the disk. */
Test(rewrite, damage_behind_the_checksums_is_survived)
{
    heap_start(4096, 0, 0);
    save(vm_writer(world_new(), false));
    file_bytes good = read_file(IMAGE);
    uint8_t *bytes = malloc(good.size);
    size_t refused = 0;
    for (size_t at = offsetof(image_header, flags); at < good.size; at++) {
        memcpy(bytes, good.bytes, good.size);
        bytes[at] ^= (uint8_t)(at % 8 == 0 ? at / 8 % 7 + 1 : KEEL_BIT(at / 8 % 8));
        reseal(bytes, good.size);
        write_file("bad.img", bytes, good.size);
        const keel_machine *host = keel_host_machine();
        refused += keel_image_compact("bad.img", "no/out", host, NULL, NULL) != KEEL_SYSTEM;
        refused +=
            keel_image_relocate("bad.img", "no/out", ELSEWHERE, host, NULL, NULL) != KEEL_SYSTEM;
    }
    cr_assert_gt(refused, good.size / 4);
    free(bytes);
    free(good.bytes);
}
