/* Adding an object: its bytes, its imports, its relocations, its sites and its side tables. */
#include "loaded.h"
#include "writer.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SIDE_TABLE_ALIGNMENT = 8
};

/* The interpreter finds a cell by its number, and machine code only through relocations. */
static bool shares_cells(const keel_snapshot *snapshot)
{
    return snapshot->cells && !snapshot->object->interpreted;
}

static bool add_imports(keel_image_writer *writer, writer_object *added)
{
    const keel_snapshot *snapshot = added->snapshot;
    if (shares_cells(snapshot))
        return true;
    added->row.first_import = writer_row_count(writer, IMAGE_IMPORTS);
    added->row.import_count = snapshot->object->import_count;
    for (uint32_t i = 0; i < snapshot->object->import_count; i++) {
        if (!keel_writer_add_import(writer, snapshot, i))
            return false;
    }
    return true;
}

/* An object that shares its cells has all of the image's, up to the last that it uses. */
static bool share_target(keel_image_writer *writer, writer_object *added, image_reloc *row)
{
    if (row->target == KEEL_RELOC_SELF || !shares_cells(added->snapshot))
        return true;
    if (!keel_writer_share_import(writer, added->snapshot, (uint32_t)row->target, &row->target))
        return false;
    if (added->row.import_count <= row->target)
        added->row.import_count = row->target + 1;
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

static bool add_relocs(keel_image_writer *writer, writer_object *added)
{
    const keel_object *object = added->snapshot->object;
    for (uint32_t i = 0; i < object->reloc_count; i++) {
        const keel_reloc *reloc = &object->relocs[i];
        const char *fault = fault_of(writer->machine, object, reloc);
        if (fault)
            return keel_writer_fail(writer, KEEL_INVALID,
                                    "%s, offset %" PRIu32 ": the relocation %s", added->label,
                                    reloc->offset, fault);
        image_reloc row = {.offset = reloc->offset,
                           .target = reloc->target,
                           .addend = (uint64_t)(int64_t)reloc->addend};
        if (!share_target(writer, added, &row) ||
            !keel_writer_string(writer, writer->machine->reloc_kinds[reloc->kind].name,
                                &row.kind) ||
            !keel_writer_add_row(writer, IMAGE_RELOCS, &row))
            return false;
    }
    return true;
}

static bool add_side_tables(keel_image_writer *writer, const keel_object *object)
{
    image_buffer *data = &writer->sections[IMAGE_SIDE_DATA];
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

static void add(keel_image_writer *writer, const keel_snapshot *snapshot)
{
    const keel_object *object = snapshot->object;
    const char *name = snapshot->name ? snapshot->name : "";
    char label[WRITER_LABEL_SIZE];
    snprintf(label, sizeof label, "object \"%.100s\"", name);
    if (strcmp(object->machine->name, writer->machine->name) != 0) {
        keel_writer_fail(writer, KEEL_INVALID, "%s: it is for %s, and the image is for %s", label,
                         object->machine->name, writer->machine->name);
        return;
    }

    writer_extent extent = {.source = snapshot->address,
                            .size = object->size,
                            .segment = object->interpreted ? SEGMENT_IMMUTABLE : SEGMENT_CODE};
    uint32_t alignment = object->alignment ? object->alignment : 1;
    if (!keel_writer_add_extent(writer, label, object->bytes, alignment, &extent))
        return;
    writer_object added = {snapshot,
                           label,
                           {.segment = extent.segment,
                            .offset = extent.offset,
                            .size = object->size,
                            .alignment = alignment,
                            .reloc_count = object->reloc_count,
                            .side_table_count = object->section_count}};
    /* IR runs on any processor, whatever its compiler was allowed to use. */
    if (add_features(writer, label, object->interpreted ? 0 : object->features) &&
        add_imports(writer, &added) && add_relocs(writer, &added) &&
        keel_writer_add_sites(writer, &added) && add_side_tables(writer, object) &&
        keel_writer_string(writer, name, &added.row.name))
        keel_writer_add_row(writer, IMAGE_OBJECTS, &added.row);
}

void keel_image_add_object(keel_image_writer *writer, const char *name, const keel_object *object,
                           keel_addr address)
{
    if (keel_writer_is_open(writer))
        add(writer, &(keel_snapshot){.name = name, .object = object, .address = address});
}

static bool is_inherited(const keel_image_writer *writer, keel_addr address)
{
    return writer->parent && keel_image_segment_of(writer->parent, address) != KEEL_SEGMENT_NONE;
}

void keel_image_add_snapshot(void *self, const keel_snapshot *snapshot)
{
    keel_image_writer *writer = self;
    if (!keel_writer_is_open(writer) || is_inherited(writer, snapshot->address))
        return;
    writer->has_snapshots = true;
    add(writer, snapshot);
}

static void add_as_it_was(void *writer, const keel_snapshot *snapshot)
{
    keel_image_add_object(writer, snapshot->name, snapshot->object, snapshot->address);
}

/* Whether the objects' bytes and imports say all that there is to say. */
static bool is_plain(const image_contents *contents)
{
    return !image_is_indexed(contents) && contents->sections[IMAGE_SITES].size == 0 &&
           contents->sections[IMAGE_LINKS].size == 0 &&
           contents->sections[IMAGE_PURIFIED].size == 0;
}

void keel_image_add_objects_of(keel_image_writer *writer, const keel_image *image)
{
    if (keel_writer_is_open(writer))
        keel_image_each_snapshot(
            image, is_plain(&image->contents) ? add_as_it_was : keel_image_add_snapshot, writer,
            &writer->error);
}
