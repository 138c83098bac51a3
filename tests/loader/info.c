/* Looking into an image without loading it (keel/image_info.h). */
#include "forge.h"
#include "support.h"

#include <keel/image_info.h>

#include <stdlib.h>

LOADER_SUITE(info);

static keel_error error;

static keel_image_info *inspect(const char *path)
{
    keel_image_info *info = keel_image_inspect(path, &mock_machine, NULL, &error);
    cr_assert(info, "%s", error.message);
    return info;
}

Test(info, tells_what_loading_finds)
{
    save_sample(&mock_machine);
    keel_image_info *info = inspect(IMAGE);
    const keel_image_options options = sample_options(mock_space());
    keel_image *image = load(&options);
    for (keel_segment segment = KEEL_SEGMENT_NONE; segment <= KEEL_SEGMENT_MUTABLE; segment++) {
        const keel_range loaded = keel_image_segment(image, segment);
        cr_assert_arr_eq(&info->segments[segment], &loaded, sizeof loaded);
    }
    cr_assert_eq(info->range.size, keel_image_range(image).size);
    cr_assert_str_eq(info->vm_tag, SAMPLE_TAG);
    cr_assert(info->feature_count == 1 && strcmp(info->features[0], "simd") == 0);
    cr_assert(info->root_count == 2 && strcmp(info->roots[1], "text") == 0);
    cr_assert(info->block_count == 1 && info->blocks[0].size == SAMPLE_BLOCK_SIZE);
    cr_assert(info->import_count == 5 && strcmp(info->imports[0].signature, "(i64) -> i64") == 0);
    cr_assert(info->object_count == 2 && info->objects[0].interpreted);
    cr_assert(strcmp(info->objects[1].name, "code") == 0 && info->objects[1].size == 12);
    cr_assert(!info->is_child && info->kind_count == 0);
    keel_image_unload(image);
    keel_image_info_free(info);
    assert_nothing_left(options.space);
}

Test(info, child_names_its_parent)
{
    keel_image_info *parent = inspect(FIXTURES "/v1-mock32.img");
    keel_image_info *child = inspect(FIXTURES "/v1-mock32-child.img");
    cr_assert(child->is_child && child->parent_checksum == parent->checksum);
    keel_image_info_free(child);
    keel_image_info_free(parent);
}

Test(info, target_is_told_of_a_file_whose_data_is_damaged)
{
    save_sample(&mock_machine);
    cr_assert_null(keel_image_inspect(IMAGE, keel_host_machine(), NULL, &error));
    assert_error(error, KEEL_UNSUPPORTED, IMAGE ": it is for the target mock32");

    file_bytes file = read_file(IMAGE);
    file.bytes[file.size - 1]++;
    write_file(IMAGE, file.bytes, file.size);
    char name[KEEL_IMAGE_TARGET_SIZE];
    cr_assert(keel_image_target(IMAGE, name, NULL) == KEEL_OK && strcmp(name, "mock32") == 0);
    cr_assert_null(keel_image_inspect(IMAGE, &mock_machine, NULL, &error));
    assert_error(error, KEEL_MALFORMED, "its checksum does not match");

    *(char *)memmem(file.bytes, file.size, "mock32", 6) = '\x1b';
    reseal(file.bytes, file.size);
    write_file(IMAGE, file.bytes, file.size);
    keel_image_target(IMAGE, name, &error);
    assert_error(error, KEEL_MALFORMED, IMAGE ": header: it names no target");
    cr_assert_eq(keel_image_target("none", name, NULL), KEEL_SYSTEM);
    free(file.bytes);
}
