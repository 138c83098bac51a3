/* Adding an object: its bytes, its imports, its relocations and its side tables. */
#include "writer.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SIDE_TABLE_ALIGNMENT = 8
};

static bool add_imports(keel_image_writer *writer, const keel_object *object)
{
    for (uint32_t i = 0; i < object->import_count; i++) {
        image_import row;
        if (!keel_writer_string(writer, object->imports[i].name, &row.name) ||
            !keel_writer_string(writer, object->imports[i].signature, &row.signature) ||
            !keel_writer_add_row(writer, IMAGE_IMPORTS, &row))
            return false;
    }
    return true;
}

/* NULL if nothing is wrong. */
static const char *fault_of(const keel_machine *machine, const keel_object *object,
                            const keel_reloc *reloc)
{
    if (reloc->kind >= machine->reloc_kind_count)
        return "is of no known kind";
    if (!image_within(reloc->offset, machine->reloc_kinds[reloc->kind].size, object->size))
        return "is past the end of the code";
    if (reloc->target != KEEL_RELOC_SELF && reloc->target >= object->import_count)
        return "names no import";
    return NULL;
}

static bool add_relocs(keel_image_writer *writer, const char *label, const keel_object *object)
{
    for (uint32_t i = 0; i < object->reloc_count; i++) {
        const keel_reloc *reloc = &object->relocs[i];
        const char *fault = fault_of(writer->machine, object, reloc);
        if (fault)
            return keel_writer_fail(writer, KEEL_INVALID,
                                    "%s, offset %" PRIu32 ": the relocation %s", label,
                                    reloc->offset, fault);
        image_reloc row = {.offset = reloc->offset,
                           .target = reloc->target,
                           .addend = (uint64_t)(int64_t)reloc->addend};
        if (!keel_writer_string(writer, writer->machine->reloc_kinds[reloc->kind].name,
                                &row.kind) ||
            !keel_writer_add_row(writer, IMAGE_RELOCS, &row))
            return false;
    }
    return true;
}

static bool add_side_tables(keel_image_writer *writer, const keel_object *object)
{
    writer_buffer *data = &writer->sections[IMAGE_SIDE_DATA];
    for (uint32_t i = 0; i < object->section_count; i++) {
        const keel_section *section = &object->sections[i];
        if (!keel_writer_align(writer, data, SIDE_TABLE_ALIGNMENT, 0))
            return false;
        image_side_table row = {.tag = section->tag, .offset = data->size, .size = section->size};
        if (!keel_writer_append(writer, data, section->bytes, section->size) ||
            !keel_writer_add_row(writer, IMAGE_SIDE_TABLES, &row))
            return false;
    }
    return true;
}

static bool add_features(keel_image_writer *writer, const char *label, keel_features features)
{
    const keel_machine *machine = writer->machine;
    KEEL_EACH_BIT(bit, features & ~writer->features) {
        if (bit >= machine->feature_count)
            return keel_writer_fail(writer, KEEL_INVALID, "%s: %s has no feature %" PRIu64, label,
                                    machine->name, bit);
        image_feature row;
        if (!keel_writer_string(writer, machine->feature_names[bit], &row.name) ||
            !keel_writer_add_row(writer, IMAGE_FEATURES, &row))
            return false;
    }
    writer->features |= features;
    return true;
}

void keel_image_add_object(keel_image_writer *writer, const char *name, const keel_object *object,
                           keel_addr address)
{
    if (!keel_writer_is_open(writer))
        return;
    name = name ? name : "";
    char label[WRITER_LABEL_SIZE];
    snprintf(label, sizeof label, "object \"%.100s\"", name);
    if (strcmp(object->machine->name, writer->machine->name) != 0) {
        keel_writer_fail(writer, KEEL_INVALID, "%s: it is for %s, and the image is for %s", label,
                         object->machine->name, writer->machine->name);
        return;
    }

    writer_extent extent = {.source = address,
                            .size = object->size,
                            .segment = object->interpreted ? SEGMENT_IMMUTABLE : SEGMENT_CODE};
    uint32_t alignment = object->alignment ? object->alignment : 1;
    if (!keel_writer_add_extent(writer, label, object->bytes, alignment, &extent))
        return;
    image_object row = {
        .segment = extent.segment,
        .offset = extent.offset,
        .size = object->size,
        .alignment = alignment,
        .first_import = writer_row_count(writer, IMAGE_IMPORTS),
        .import_count = object->import_count,
        .reloc_count = object->reloc_count,
        .side_table_count = object->section_count,
    };
    /* IR runs on any processor, whatever its compiler was allowed to use. */
    if (add_features(writer, label, object->interpreted ? 0 : object->features) &&
        add_imports(writer, object) && add_relocs(writer, label, object) &&
        add_side_tables(writer, object) && keel_writer_string(writer, name, &row.name))
        keel_writer_add_row(writer, IMAGE_OBJECTS, &row);
}
