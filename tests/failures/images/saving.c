/* A save or a conversion that fails loses nothing, and leaves nothing behind. */
#include "worlds.h"

#include <keel/portable.h>
#include <keel/vm.h>

#include <stdio.h>
#include <stdlib.h>

LOADER_SUITE(saving);

Test(saving, regions_code_blocks_and_a_graph)
{
    fail_each_call_making(save_world, new_world());
}

Test(saving, snapshots)
{
    fail_each_call_making(save_snapshots, NULL);
}

static keel_status purifies(void *user, keel_error *error)
{
    (void)user;
    keel_machine machine = *keel_host_machine();
    machine.subprims = (keel_subprim_slots){.area = {0x4000, 8}, .slot_size = 8};
    keel_image_writer *writer = keel_image_writer_new(&machine, NULL, NULL, error);
    if (!writer)
        return error->status;
    for (unsigned i = 0; i < 300; i++) {
        char name[32];
        snprintf(name, sizeof name, "subprimitive %u", i);
        keel_image_purify(writer, &(keel_binding){name, NULL, NULL, 0x4000}, 1);
    }
    const keel_status status = keel_image_save(writer, failing_path("out"), error);
    keel_image_writer_free(writer);
    return status;
}

Test(saving, many_subprimitives)
{
    fail_each_call(purifies, NULL);
}

/* The writer maps a buffer of this size, and moves it as it grows. */
static keel_status grows_large(void *user, keel_error *error)
{
    (void)user;
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, error);
    if (!writer)
        return error->status;
    const size_t sizes[] = {8, 4 * KEEL_HUGE_PAGE, KEEL_HUGE_PAGE};
    for (size_t i = 0; i < KEEL_COUNT(sizes); i++)
        keel_image_add_region(writer,
                              &(keel_region){.address = BASE + (i << 24), .size = sizes[i]});
    /* Only the writer's own first error comes before this one, which spares the disk. */
    keel_image_add_root(writer, "outside", 8);
    const keel_status status = keel_image_save(writer, failing_path("out"), error);
    keel_image_writer_free(writer);
    FAILING_CHECK(status != KEEL_OK);
    return status == KEEL_INVALID ? KEEL_OK : status;
}

Test(saving, large_regions)
{
    fail_each_call(grows_large, NULL);
}

static keel_image *load_sites(void)
{
    static const keel_binding bindings[] = {{"negate", "(i32) -> i32", NULL, 0x1000},
                                            {"a \"name\"\n# end\\", "(i32) -> i32", NULL, 0x2000},
                                            {"\xc3\xa9\t\x1b[0m", NULL, NULL, 0x3000}};
    make_file(import_text, SITES_TEXT, IMAGE);
    return load(&(keel_image_options){
        .vm_tag = "sites", .bindings = bindings, .binding_count = KEEL_COUNT(bindings)});
}

static keel_status save_objects_again(const void *image, const char *path, keel_error *error)
{
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), NULL, NULL, error);
    if (!writer)
        return error->status;
    keel_image_set_address(writer, BASE);
    keel_image_allow_addresses(writer, keel_image_segment(image, KEEL_SEGMENT_MUTABLE));
    keel_image_add_objects_of(writer, image);
    return finish_saving(writer, path, error);
}

Test(saving, loaded_objects_with_sites)
{
    keel_image *image = load_sites();
    fail_each_call_making(save_objects_again, image);
    keel_image_unload(image);
}

typedef struct family {
    keel_image *parent;
    value root;
} family;

static keel_image_writer *child_writer(const family *f, keel_error *error)
{
    keel_image_writer *writer = keel_image_writer_new(keel_host_machine(), SAMPLE_TAG, NULL, error);
    if (writer) {
        const keel_graph graph = vm_graph();
        keel_image_set_graph(writer, &graph);
        keel_image_set_parent(writer, f->parent);
        keel_image_add_value(writer, "root", f->root);
    }
    return writer;
}

static keel_status save_child(const void *self, const char *path, keel_error *error)
{
    keel_image_writer *writer = child_writer(self, error);
    return writer ? finish_saving(writer, path, error) : error->status;
}

/* Gives the first item of the parent's world a new pair. */
static family change(keel_image *parent)
{
    const value root = root_of(parent);
    fields(root)[1] = cons(string("new"), fields(root)[1]);
    return (family){parent, root};
}

static family start_family(void)
{
    make_file(save_world, new_world(), IMAGE);
    return change(vm_load(IMAGE, KEEL_IMAGE_RELOCATED, NULL));
}

Test(saving, a_grandchild)
{
    family f = start_family();
    make_file(save_child, &f, "child.img");
    keel_image_unload(f.parent);
    keel_image *base = vm_load(IMAGE, KEEL_IMAGE_ANYWHERE, NULL);
    f = change(vm_load("child.img", KEEL_IMAGE_ANYWHERE, base));
    fail_each_call_making(save_child, &f);
    keel_image_unload(f.parent);
    keel_image_unload(base);
}

static keel_status spares_its_parent(void *self, keel_error *error)
{
    const char *path = failing_path("parent.img");
    copy_file(IMAGE, path);
    keel_image_writer *writer = child_writer(self, error);
    const keel_status status = writer ? keel_image_save(writer, path, error) : error->status;
    keel_image_writer_free(writer);
    FAILING_CHECK(status != KEEL_OK && are_same_files(path, IMAGE));
    return status == KEEL_INVALID ? KEEL_OK : status;
}

Test(saving, a_child_never_replaces_its_parent)
{
    family f = start_family();
    fail_each_call(spares_its_parent, &f);
    keel_image_unload(f.parent);
}

static keel_status compact(const void *from, const char *path, keel_error *error)
{
    return keel_image_compact(from, path, keel_host_machine(), NULL, error);
}

static keel_status relocate(const void *from, const char *path, keel_error *error)
{
    return keel_image_relocate(from, path, BASE, keel_host_machine(), NULL, error);
}

static keel_status export(const void *from, const char *path, keel_error *error)
{
    return keel_image_export(from, path, keel_host_machine(), NULL, error);
}

Test(saving, compacting)
{
    make_file(save_world, new_world(), IMAGE);
    fail_each_call_making(compact, IMAGE);
}

Test(saving, relocating)
{
    make_file(import_text, SITES_TEXT, IMAGE);
    fail_each_call_making(relocate, IMAGE);
}

Test(saving, exporting)
{
    make_file(import_text, SITES_TEXT, IMAGE);
    fail_each_call_making(export, IMAGE);
}

Test(saving, importing)
{
    fail_each_call_making(import_text, SITES_TEXT);
}
