/* Saves them, with no assertion that needs Criterion. */
#include "worlds.h"

#include <keel/keep.h>
#include <keel/portable.h>
#include <keel/targets.h>

enum {
    SNAPSHOTS = 65,
    SNAPSHOT_SIZE = 16,
};

const value *new_world(void)
{
    static value root;
    heap_start(4096, 0, 0);
    root = world_new();
    return &root;
}

keel_status finish_saving(keel_image_writer *writer, const char *path, keel_error *error)
{
    const keel_status status = keel_image_save(writer, path, error);
    if (status == KEEL_SYSTEM) {
        failing_pause();
        FAILING_CHECK(keel_image_save(writer, failing_path("again"), NULL) == KEEL_OK);
        FAILING_CHECK(are_same_files(failing_path("again"), "wanted"));
        failing_resume();
    }
    keel_image_writer_free(writer);
    return status;
}

keel_status save_world(const void *root, const char *path, keel_error *error)
{
    const keel_machine *host = keel_host_machine();
    keel_image_writer *writer = keel_image_writer_new(host, SAMPLE_TAG, NULL, error);
    if (!writer)
        return error->status;
    keel_graph graph = vm_graph();
    graph.merge = true;
    keel_image_set_address(writer, host->image_area.start + 0x1000000);
    keel_image_set_mutable_address(writer, host->image_area.start);
    keel_image_allow_addresses(writer, (keel_range){0x10000, 0x10000});
    keel_image_set_graph(writer, &graph);
    keel_image_add_value(writer, "root", *(const value *)root);
    sample_add(writer, host, BASE);
    return finish_saving(writer, path, error);
}

keel_status save_snapshots(const void *unused, const char *path, keel_error *error)
{
    (void)unused;
    static const uint8_t bytes[SNAPSHOT_SIZE];
    static const keel_import imports[] = {{"inside", ""}, {"datum", ""}};
    /* The mock machine, given one slot for a subprimitive. */
    keel_machine machine = mock_machine;
    machine.subprims = (keel_subprim_slots){.area = {0x4000, 8}, .slot_size = 8};
    uint8_t cells[8];
    keel_write(cells, 4, machine.byte_order, BASE);
    keel_write(cells + 4, 4, machine.byte_order, SAMPLE_DATUM);
    const keel_object object = {.machine = &machine,
                                .bytes = bytes,
                                .size = sizeof bytes,
                                .relocs =
                                    (keel_reloc[]){{0, MOCK_ABS32, 0, 0}, {4, MOCK_REL32, 1, 0}},
                                .reloc_count = 2,
                                .imports = imports,
                                .import_count = KEEL_COUNT(imports)};
    keel_image_writer *writer = keel_image_writer_new(&machine, SAMPLE_TAG, NULL, error);
    if (!writer)
        return error->status;
    keel_image_purify(writer, &(keel_binding){"datum", NULL, NULL, 0x4000}, 1);
    for (keel_addr i = 0; i < SNAPSHOTS; i++)
        keel_image_add_snapshot(writer, &(keel_snapshot){.object = &object,
                                                         .address = BASE + i * SNAPSHOT_SIZE,
                                                         .cells = cells});
    keel_image_add_object(
        writer, "unplaced",
        &(keel_object){.machine = &machine, .imports = imports + 1, .import_count = 1}, 0);
    return finish_saving(writer, path, error);
}

static keel_status recompile(const void *options, const char *ir, size_t size,
                             keel_object_visitor *visit, void *self, keel_error *error)
{
    failing_pause();
    keel_kept *kept = keel_keep_text(ir, size, options, error);
    failing_resume();
    if (!kept)
        return error->status;
    visit(self, kept->object);
    keel_kept_free(kept);
    return KEEL_OK;
}

keel_status import_text(const void *from, const char *path, keel_error *error)
{
    const keel_compiler_options compiler = {.target = keel_target_host(),
                                            .tier = keel_target_host() ? KEEL_TIER_FAST
                                                                       : KEEL_TIER_INTERP};
    const keel_import_options options = {.recompile = recompile, .recompile_options = &compiler};
    return keel_image_import(from, path, &options, error);
}

void make_file(file_maker *make, const void *self, const char *path)
{
    keel_error error;
    cr_assert_eq(make(self, path, &error), KEEL_OK, "%s", error.message);
}
