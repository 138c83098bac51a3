/* Adding the objects of a loaded image, put together again from its tables. */
#include "loaded.h"
#include "writer.h"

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

static void read_imports(const image_contents *contents, keel_import *imports)
{
    for (size_t i = 0; i < image_row_count(contents, IMAGE_IMPORTS); i++) {
        image_import row;
        IMAGE_READ_ROW(contents, IMAGE_IMPORTS, i, &row);
        imports[i] =
            (keel_import){image_string(contents, row.name), image_string(contents, row.signature)};
    }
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

static void add_objects(keel_image_writer *writer, const keel_image *image,
                        const keel_import *imports, const keel_reloc *relocs)
{
    const image_contents *contents = &image->contents;
    keel_features features = features_of(contents, image->space->machine);
    for (size_t i = 0; i < keel_image_object_count(image); i++) {
        const keel_placement *placed = keel_image_object(image, i);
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
            .bytes = image->segments[row.segment].bytes + row.offset,
            .relocs = relocs,
            .imports = imports + row.first_import,
            .sections = placed->sections,
        };
        keel_image_add_object(writer, image_string(contents, row.name), &object, placed->address);
        relocs += row.reloc_count;
    }
}

void keel_image_add_objects_of(keel_image_writer *writer, const keel_image *image)
{
    if (!keel_writer_is_open(writer))
        return;
    const image_contents *contents = &image->contents;
    keel_import *imports = keel_allocate(
        writer->allocator, image_row_count(contents, IMAGE_IMPORTS) * sizeof *imports);
    keel_reloc *relocs =
        keel_allocate(writer->allocator, image_row_count(contents, IMAGE_RELOCS) * sizeof *relocs);
    if (imports && relocs) {
        read_imports(contents, imports);
        read_relocs(contents, image->space->machine, relocs);
        add_objects(writer, image, imports, relocs);
    } else {
        keel_writer_out_of_memory(writer);
    }
    keel_release(writer->allocator, imports);
    keel_release(writer->allocator, relocs);
}
