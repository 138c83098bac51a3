/* Describing an image file in plain records. */
#include "nodes.h"
#include "opened.h"

#include <keel/image_info.h>
#include <keel/kept_ir.h>

typedef struct inspection {
    keel_image_info info; /* first, so that it leads back to the rest */
    const keel_allocator *allocator;
    image_file file; /* which has the names */
    const char **features;
    keel_image_object_info *objects;
    keel_image_block_info *blocks;
    keel_import *imports;
    const char **roots;
} inspection;

static bool is_target_name(const char *name)
{
    size_t length = 0;
    while (name[length] > ' ' && name[length] <= '~')
        length++;
    return name[length] == '\0' && length > 0 && length < KEEL_IMAGE_TARGET_SIZE;
}

static keel_status copy_target(const image_contents *contents, char *to, keel_error *error)
{
    const char *name = keel_image_target_name(contents);
    if (!name || !is_target_name(name))
        return keel_fail(error, KEEL_MALFORMED, "header: it names no target");
    memcpy(to, name, strlen(name) + 1);
    return KEEL_OK;
}

keel_status keel_image_target(const char *path, char name[KEEL_IMAGE_TARGET_SIZE],
                              keel_error *error)
{
    keel_error unwanted;
    error = error ? error : &unwanted;
    image_file file;
    keel_status status = keel_image_open_unread(path, &file, error);
    if (status == KEEL_OK)
        status = keel_image_parse_some(file.view, file.size, VERIFY_TABLES, &file.contents, error);
    if (status == KEEL_OK)
        status = copy_target(&file.contents, name, error);
    keel_image_close_file(&file);
    return status == KEEL_OK ? KEEL_OK : keel_error_locate(error, "%s", path);
}

static void describe_header(const image_contents *contents, keel_image_info *info)
{
    const image_header *header = &contents->header;
    info->version = (uint32_t)header->version;
    info->file_size = header->file_size;
    info->checksum = header->checksum;
    info->vm_tag = image_string(contents, header->vm_tag);
    info->range = (keel_range){header->address, header->span};
    info->is_child = image_row_count(contents, IMAGE_PARENT) > 0;
    if (info->is_child) {
        image_parent parent;
        IMAGE_READ_ROW(contents, IMAGE_PARENT, 0, &parent);
        info->parent_checksum = parent.checksum;
    }
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++)
        info->segments[KEEL_SEGMENT_CODE + id] = (keel_range){
            image_segment_section(contents, id)->address, image_segment_size(contents, id)};
}

static keel_status count_nodes(inspection *in, keel_error *error)
{
    const image_contents *contents = &in->file.contents;
    if (!image_has_model(contents))
        return KEEL_OK;
    image_model model;
    keel_status status = keel_model_read(contents, in->allocator, &model, error);
    in->info.kind_count = model.shape_count;
    for (image_segment_id id = SEGMENT_IMMUTABLE; id <= SEGMENT_MUTABLE && status == KEEL_OK;
         id++) {
        node_cursor cursor = keel_nodes_begin(contents, &model, id);
        for (uint64_t many; (many = keel_nodes_next_run(&cursor)) > 0;)
            in->info.node_count += many;
        status = keel_nodes_end(&cursor, error);
    }
    keel_model_free(&model);
    return status;
}

/* Of a table whose rows start with a name. */
static void list_names(const image_contents *contents, image_section_id table, const char **names)
{
    for (size_t i = 0; i < image_row_count(contents, table); i++) {
        const uint8_t *row =
            contents->sections[table].bytes + i * keel_image_sections[table].row_size;
        names[i] = image_string(contents, keel_read(row, sizeof(uint64_t), KEEL_LITTLE_ENDIAN));
    }
}

static void list_objects(const image_contents *contents, keel_image_object_info *objects)
{
    for (size_t i = 0, next_table = 0; i < image_row_count(contents, IMAGE_OBJECTS); i++) {
        image_object row;
        IMAGE_READ_ROW(contents, IMAGE_OBJECTS, i, &row);
        objects[i] = (keel_image_object_info){.name = image_string(contents, row.name),
                                              .size = (uint32_t)row.size,
                                              .interpreted = row.segment != SEGMENT_CODE};
        for (uint64_t left = row.side_table_count; left > 0; left--) {
            image_side_table table;
            IMAGE_READ_ROW(contents, IMAGE_SIDE_TABLES, next_table++, &table);
            objects[i].keeps_ir |= table.tag == KEEL_SECTION_IR;
        }
    }
}

static void list_blocks(const image_contents *contents, keel_image_block_info *blocks)
{
    for (size_t i = 0; i < image_row_count(contents, IMAGE_BLOCKS); i++) {
        image_block row;
        IMAGE_READ_ROW(contents, IMAGE_BLOCKS, i, &row);
        blocks[i] = (keel_image_block_info){image_string(contents, row.name), row.size};
    }
}

static void *allocate_list(const inspection *in, image_section_id table, size_t item_size,
                           size_t *count)
{
    *count = image_row_count(&in->file.contents, table);
    return keel_allocate(in->allocator, *count * item_size);
}

static keel_status make_lists(inspection *in, keel_error *error)
{
    keel_image_info *info = &in->info;
    info->features = in->features =
        allocate_list(in, IMAGE_FEATURES, sizeof *in->features, &info->feature_count);
    info->objects = in->objects =
        allocate_list(in, IMAGE_OBJECTS, sizeof *in->objects, &info->object_count);
    info->blocks = in->blocks =
        allocate_list(in, IMAGE_BLOCKS, sizeof *in->blocks, &info->block_count);
    info->imports = in->imports =
        allocate_list(in, IMAGE_IMPORTS, sizeof *in->imports, &info->import_count);
    info->roots = in->roots = allocate_list(in, IMAGE_ROOTS, sizeof *in->roots, &info->root_count);
    if (!in->features || !in->objects || !in->blocks || !in->imports || !in->roots)
        return image_out_of_memory(error);

    const image_contents *contents = &in->file.contents;
    list_names(contents, IMAGE_FEATURES, in->features);
    list_objects(contents, in->objects);
    list_blocks(contents, in->blocks);
    info->import_count = keel_image_list_unlinked(contents, in->imports);
    list_names(contents, IMAGE_ROOTS, in->roots);
    return KEEL_OK;
}

keel_image_info *keel_image_inspect(const char *path, const keel_machine *machine,
                                    const keel_allocator *allocator, keel_error *error)
{
    keel_error unwanted;
    error = error ? error : &unwanted;
    inspection *in = keel_allocate(allocator, sizeof *in);
    if (in) {
        in->allocator = allocator;
        if (keel_image_open_checked(path, machine, &in->file, error) == KEEL_OK &&
            count_nodes(in, error) == KEEL_OK && make_lists(in, error) == KEEL_OK) {
            describe_header(&in->file.contents, &in->info);
            return &in->info;
        }
        keel_image_info_free(&in->info);
    } else {
        image_out_of_memory(error);
    }
    keel_error_locate(error, "%s", path);
    return NULL;
}

void keel_image_info_free(keel_image_info *info)
{
    inspection *in = (inspection *)info;
    if (!in)
        return;
    const keel_allocator *allocator = in->allocator;
    keel_image_close_file(&in->file);
    void *blocks[] = {(void *)in->features, in->objects,       in->blocks,
                      in->imports,          (void *)in->roots, in};
    for (size_t i = 0; i < KEEL_COUNT(blocks); i++)
        keel_release(allocator, blocks[i]);
}
