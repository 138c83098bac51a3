/* Showing the objects of a loaded image, put together again from its tables. */
#include "loaded.h"

static keel_features features_of(const image_contents *contents, const keel_machine *machine)
{
    keel_features features = 0;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_FEATURES); i++) {
        image_feature row;
        IMAGE_READ_ROW(contents, IMAGE_FEATURES, i, &row);
        for (uint32_t bit = 0; bit < machine->feature_count; bit++) {
            if (strcmp(machine->feature_names[bit], image_string(contents, row.name)) == 0)
                features |= KEEL_BIT(bit);
        }
    }
    return features;
}

static void read_relocs(const image_contents *contents, const keel_machine *machine,
                        keel_reloc *relocs)
{
    for (size_t i = 0; i < image_row_count(contents, IMAGE_RELOCS); i++) {
        image_reloc row;
        IMAGE_READ_ROW(contents, IMAGE_RELOCS, i, &row);
        const keel_reloc_kind *kind =
            keel_image_reloc_kind(machine, image_string(contents, row.kind));
        relocs[i] = (keel_reloc){.offset = (uint32_t)row.offset,
                                 .kind = (uint32_t)(kind - machine->reloc_kinds),
                                 .target = (uint32_t)row.target,
                                 .addend = (int32_t)row.addend};
    }
}

/* An empty segment is not mapped, but may hold empty things. */
static const uint8_t *bytes_of(const keel_image *image, size_t segment)
{
    static const uint8_t none[1];
    return image->segments[segment].bytes ? image->segments[segment].bytes : none;
}

static void show_objects(const keel_image *image, const keel_import *imports,
                         const keel_reloc *relocs, keel_snapshot_visitor *visit, void *self)
{
    const image_contents *contents = &image->contents;
    keel_features features = features_of(contents, image->space->machine);
    const keel_cells known = {imports, bytes_of(image, SEGMENT_IO),
                              (uint32_t)image_row_count(contents, IMAGE_IMPORTS)};
    for (size_t i = 0; i < keel_image_object_count(image); i++) {
        const keel_placement *placed = &image->placements[i];
        image_object row;
        IMAGE_READ_ROW(contents, IMAGE_OBJECTS, i, &row);
        keel_object object = {
            .machine = image->space->machine,
            .features = features,
            .interpreted = placed->interpreted,
            .alignment = (uint32_t)row.alignment,
            .size = placed->size,
            .reloc_count = (uint32_t)row.reloc_count,
            .import_count = (uint32_t)row.import_count,
            .section_count = placed->section_count,
            .bytes = bytes_of(image, (size_t)row.segment) + row.offset,
            .relocs = relocs,
            .imports = imports + row.first_import,
            .sections = placed->sections,
        };
        const keel_snapshot snapshot = {.name = image_string(contents, row.name),
                                        .object = &object,
                                        .address = placed->address,
                                        .cells = known.words +
                                                 row.first_import * contents->header.word_size,
                                        .known = known};
        visit(self, &snapshot);
        relocs += row.reloc_count;
    }
}

keel_status keel_image_each_snapshot(const keel_image *image, keel_snapshot_visitor *visit,
                                     void *self, keel_error *error)
{
    keel_status status = keel_image_list_objects(image, error);
    if (status != KEEL_OK)
        return status;
    const image_contents *contents = &image->contents;
    const size_t import_count = image_row_count(contents, IMAGE_IMPORTS);
    keel_import *imports = keel_allocate(image->allocator, import_count * sizeof *imports);
    keel_reloc *relocs =
        keel_allocate(image->allocator, image_row_count(contents, IMAGE_RELOCS) * sizeof *relocs);
    if (imports && relocs) {
        for (size_t i = 0; i < import_count; i++)
            imports[i] = image_import_at(contents, i);
        read_relocs(contents, image->space->machine, relocs);
        show_objects(image, imports, relocs, visit, self);
    } else {
        status = image_out_of_memory(error);
    }
    keel_release(image->allocator, imports);
    keel_release(image->allocator, relocs);
    return status;
}
