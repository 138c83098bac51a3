/* A load or a query that fails leaves nothing behind, and what was loaded as it was. */
#include "worlds.h"

#include <keel/image_info.h>
#include <keel/vm.h>

#include <stdlib.h>

LOADER_SUITE(loading);

typedef enum way {
    FROM_FILE,
    FROM_OFFSET,
    FROM_END,
    FROM_MEMORY,
    WAY_COUNT
} way;

typedef struct attempt {
    way way;
    keel_image_options options;
    file_bytes file;
} attempt;

static keel_image *load_by(const attempt *a, keel_error *error)
{
    switch (a->way) {
    case FROM_FILE:
        return keel_image_load(IMAGE, &a->options, error);
    case FROM_OFFSET:
        return keel_image_load_at("longer", 1, &a->options, error);
    case FROM_END:
        return keel_image_load_appended("longer", &a->options, error);
    default:
        return keel_image_load_memory(a->file.bytes, a->file.size, &a->options, error);
    }
}

static void check_sample(const keel_image *image)
{
    failing_pause();
    const char *fault = sample_fault(image, keel_host_space());
    if (fault)
        failing_reject("%s", fault);
    failing_resume();
}

static keel_status loads_the_sample(void *user, keel_error *error)
{
    keel_image *image = load_by(user, error);
    if (!image)
        return error->status;
    check_sample(image);
    keel_image_unload(image);
    return KEEL_OK;
}

Test(loading, from_each_source_and_to_each_position)
{
    save_sample(keel_host_machine());
    attempt a = {.options = sample_options(keel_host_space()), .file = read_file(IMAGE)};
    const keel_file_piece pieces[] = {{NULL, 1}, {a.file.bytes, a.file.size}};
    cr_assert_eq(keel_file_replace("longer", pieces, KEEL_COUNT(pieces), NULL), KEEL_OK);
    for (a.way = 0; a.way < WAY_COUNT; a.way++) {
        a.options.position = a.way % 2 ? KEEL_IMAGE_FIXED : KEEL_IMAGE_RELOCATED;
        fail_each_call(loads_the_sample, &a);
    }
    a.way = FROM_FILE;
    a.options.position = KEEL_IMAGE_ANYWHERE;
    fail_each_call(loads_the_sample, &a);
    free(a.file.bytes);
}

static keel_status loads_a_child(void *parent, keel_error *error)
{
    const uintptr_t *state = pointer(keel_image_root(parent, "state"));
    keel_image_options options = sample_options(keel_host_space());
    options.parent = parent;
    keel_image *child = keel_image_load("child.img", &options, error);
    FAILING_CHECK(state[STATE_NUMBER] == (child ? 1 : SAMPLE_NUMBER));
    keel_image_unload(child);
    check_sample(parent);
    return child ? KEEL_OK : error->status;
}

Test(loading, a_child)
{
    save_sample(keel_host_machine());
    keel_image *parent = vm_load(IMAGE, KEEL_IMAGE_RELOCATED, NULL);
    uintptr_t *state = pointer(keel_image_root(parent, "state"));
    state[STATE_NUMBER] = 1;
    keel_image_writer *writer = tagged_writer(keel_host_machine());
    keel_image_set_parent(writer, parent);
    save_as(writer, "child.img");
    state[STATE_NUMBER] = SAMPLE_NUMBER;
    fail_each_call(loads_a_child, parent);
    keel_image_unload(parent);
}

static void count_snapshot(void *count, const keel_snapshot *snapshot)
{
    (void)snapshot;
    ++*(size_t *)count;
}

static keel_status lists_many_objects(void *options, keel_error *error)
{
    keel_image *image = keel_image_load(IMAGE, options, error);
    if (!image)
        return error->status;
    FAILING_CHECK(keel_image_object(image, 0) || failing_has_struck());
    size_t count = 0;
    const keel_shelf *shelf = keel_image_shelf(image);
    const keel_status status = shelf->each(shelf, count_snapshot, &count, error);
    FAILING_CHECK(count == (status == KEEL_OK ? keel_image_object_count(image) : 0));
    failing_pause();
    FAILING_CHECK(keel_image_object(image, keel_image_object_count(image) - 1));
    failing_resume();
    keel_image_unload(image);
    return status;
}

Test(loading, objects_that_are_listed_on_demand)
{
    make_file(save_snapshots, NULL, IMAGE);
    keel_image_options options = sample_options(mock_space());
    fail_each_call(lists_many_objects, &options);
}

static void count_node(void *count, const keel_node *node)
{
    (void)node;
    ++*(uint64_t *)count;
}

static keel_status looks_into_it(void *image, keel_error *error)
{
    char target[KEEL_IMAGE_TARGET_SIZE];
    uint64_t nodes = 0;
    FAILING_CHECK(keel_is_image_file(IMAGE) || failing_has_struck());
    FAILING_TRY(keel_image_target(IMAGE, target, error));
    FAILING_CHECK(strcmp(target, keel_host_machine()->name) == 0);
    FAILING_TRY(keel_image_each_node(image, count_node, &nodes, error));
    keel_image_info *info = keel_image_inspect(IMAGE, keel_host_machine(), NULL, error);
    if (!info)
        return error->status;
    FAILING_CHECK(nodes > 0 && info->node_count == nodes);
    keel_image_info_free(info);
    return KEEL_OK;
}

Test(loading, inspecting_and_walking)
{
    make_file(save_world, new_world(), IMAGE);
    keel_image *image = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, NULL);
    fail_each_call(looks_into_it, image);
    keel_image_unload(image);
}

static uint8_t block[1 << 19];

static keel_status maps_a_block_in_an_area(void *image, keel_error *error)
{
    keel_range area;
    FAILING_TRY(keel_area_reserve(keel_host_machine()->local_mutable_area, sizeof block,
                                  KEEL_IMAGE_ANYWHERE, &area, error));
    keel_status status =
        keel_vm_protect(pointer(area.start), sizeof block, KEEL_ACCESS_WRITE, error);
    if (status == KEEL_OK)
        status = keel_image_map_block(image, "block", area, error);
    FAILING_CHECK(status != KEEL_OK || memcmp(pointer(area.start), block, sizeof block) == 0);
    keel_area_release(area);
    return status;
}

Test(loading, a_block_that_is_long_enough_to_map)
{
    keel_image_writer *writer = new_writer(keel_host_machine());
    keel_image_add_block(writer, "block", memset(block, 7, sizeof block), sizeof block);
    save(writer);
    keel_image *image = load(NULL);
    fail_each_call(maps_a_block_in_an_area, image);
    keel_image_unload(image);
}
