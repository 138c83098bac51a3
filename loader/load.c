/* Loading and unloading: verify the file, put its segments in the space, fix them up, seal them. */
#include "loaded.h"

#include <inttypes.h>

static keel_status bind_imports(const keel_image *image, const keel_image_options *options,
                                keel_error *error)
{
    const image_contents *contents = &image->contents;
    size_t count = image_row_count(contents, IMAGE_IMPORTS);
    keel_import *imports = keel_allocate(image->allocator, count * sizeof *imports);
    if (!imports)
        return image_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        image_import row;
        IMAGE_READ_ROW(contents, IMAGE_IMPORTS, i, &row);
        imports[i].name = image_string(contents, row.name);
        imports[i].signature = image_string(contents, row.signature);
    }
    keel_status status =
        keel_space_link(image->space, imports, count, options->bindings, options->binding_count,
                        image->segments[SEGMENT_IO].bytes, error);
    keel_release(image->allocator, imports);
    for (image_segment_id id = SEGMENT_IMMUTABLE; id <= SEGMENT_MUTABLE && status == KEEL_OK; id++)
        keel_image_fill_host_slots(contents, id, image->segments[id].bytes,
                                   image->segments[SEGMENT_IO].bytes);
    return status;
}

static bool objects_move(const keel_image *image)
{
    return image->parts[PART_MAIN].address != image->parts[PART_MAIN].own.start;
}

/* A segment that nothing writes is never writable, and stays shared with other processes. */
static bool is_written(const keel_image *image, image_segment_id id)
{
    const image_contents *contents = &image->contents;
    if (id == SEGMENT_IO || !image_can_map(image) || image_moves_pointers(image, id))
        return true;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(contents, IMAGE_HOST_SLOTS, i, &slot);
        if (slot.segment == id)
            return true;
    }
    return objects_move(image) &&
           keel_image_has_absolute_relocs(contents, image->space->machine, id);
}

static keel_status place_segments(keel_image *image, const keel_image_options *options,
                                  keel_error *error)
{
    bool written[SEGMENT_COUNT] = {false};
    keel_status status = keel_image_reserve(image, options, error);
    for (image_segment_id id = 0; id < SEGMENT_COUNT && status == KEEL_OK; id++) {
        if (image_segment_size(&image->contents, id) > 0) {
            written[id] = is_written(image, id);
            status = keel_image_put_segment(image, id, written[id], error);
        }
    }
    if (status == KEEL_OK && objects_move(image))
        status = keel_image_apply_relocs(&image->contents, image->space->machine, image->segments,
                                         ABSOLUTE_RELOCS, error);
    if (status == KEEL_OK)
        status = bind_imports(image, options, error);
    for (image_segment_id id = 0; id < SEGMENT_COUNT && status == KEEL_OK; id++) {
        if (written[id])
            status = keel_image_seal_segment(image, id, error);
    }
    return status;
}

static keel_status describe_objects(keel_image *image, keel_error *error)
{
    const image_contents *contents = &image->contents;
    size_t object_count = image_row_count(contents, IMAGE_OBJECTS);
    size_t table_count = image_row_count(contents, IMAGE_SIDE_TABLES);
    image->placements = keel_allocate(image->allocator, object_count * sizeof(keel_placement));
    image->side_tables = keel_allocate(image->allocator, table_count * sizeof(keel_section));
    if (!image->placements || !image->side_tables)
        return image_out_of_memory(error);

    const uint8_t *data = contents->sections[IMAGE_SIDE_DATA].bytes;
    for (size_t i = 0; i < table_count; i++) {
        image_side_table table;
        IMAGE_READ_ROW(contents, IMAGE_SIDE_TABLES, i, &table);
        image->side_tables[i] = (keel_section){.tag = (uint32_t)table.tag,
                                               .size = (uint32_t)table.size,
                                               .bytes = data ? data + table.offset : NULL};
    }
    const keel_section *tables = image->side_tables;
    for (size_t i = 0; i < object_count; i++) {
        image_object object;
        IMAGE_READ_ROW(contents, IMAGE_OBJECTS, i, &object);
        image->placements[i] = (keel_placement){
            .address = image->segments[object.segment].address + object.offset,
            .cells = image->segments[SEGMENT_IO].address +
                     object.first_import * contents->header.word_size,
            .size = (uint32_t)object.size,
            .interpreted = object.segment != SEGMENT_CODE,
            .section_count = (uint32_t)object.side_table_count,
            .sections = tables,
        };
        tables += object.side_table_count;
    }
    return KEEL_OK;
}

/* `error` is not NULL. */
static keel_status load_into(keel_image *image, const image_source *source,
                             const keel_image_options *options, keel_error *error)
{
    if (!image->space->native)
        return keel_fail(error, KEEL_UNSUPPORTED, "an image loads only into a native space");
    keel_status status = keel_image_open(image, source, error);
    if (status == KEEL_OK)
        status = keel_image_check(&image->contents, image->space,
                                  options->vm_tag ? options->vm_tag : "", error);
    if (status == KEEL_OK)
        status = keel_image_check_parent(image, options->parent, error);
    if (status == KEEL_OK)
        status = place_segments(image, options, error);
    if (status == KEEL_OK)
        status = describe_objects(image, error);
    /* Last, so that a failure leaves the parent as it was. */
    if (status == KEEL_OK && options->parent)
        status = keel_image_join_parent(image, options->parent, error);
    if (status == KEEL_OK)
        keel_image_finish_reading(image);
    return status;
}

static keel_image *load(const image_source *source, const keel_image_options *options,
                        keel_error *error)
{
    static const keel_image_options defaults;
    keel_error unwanted;
    options = options ? options : &defaults;
    error = error ? error : &unwanted;

    keel_image *image = keel_allocate(options->allocator, sizeof *image);
    if (image) {
        image->allocator = options->allocator;
        image->space = options->space ? options->space : keel_host_space();
        image->trusted = options->trusted;
        image->file.descriptor = -1;
        if (load_into(image, source, options, error) == KEEL_OK)
            return image;
        keel_image_unload(image);
    } else {
        image_out_of_memory(error);
    }
    if (source->kind == SOURCE_OFFSET)
        keel_error_locate(error, "image at offset %" PRIu64, source->offset);
    keel_error_locate(error, "%s", source->path);
    return NULL;
}

keel_image *keel_image_load(const char *path, const keel_image_options *options, keel_error *error)
{
    return load(&(image_source){.kind = SOURCE_FILE, .path = path}, options, error);
}

keel_image *keel_image_load_at(const char *path, uint64_t offset, const keel_image_options *options,
                               keel_error *error)
{
    return load(&(image_source){.kind = SOURCE_OFFSET, .path = path, .offset = offset}, options,
                error);
}

keel_image *keel_image_load_appended(const char *path, const keel_image_options *options,
                                     keel_error *error)
{
    return load(
        &(image_source){.kind = SOURCE_APPENDED, .path = path ? path : KEEL_FILE_OF_PROGRAM},
        options, error);
}

keel_image *keel_image_load_memory(const void *bytes, size_t size,
                                   const keel_image_options *options, keel_error *error)
{
    image_source source = {
        .kind = SOURCE_MEMORY, .path = "image in memory", .bytes = bytes, .size = size};
    return load(&source, options, error);
}

static void release(keel_image *image)
{
    if (image->parent)
        keel_image_leave_parent(image);
    for (const image_part *part = image->parts; part < image->parts + PART_COUNT; part++) {
        if (part->reservation.size > 0)
            image->space->unmap(image->space, part->reservation.start, part->reservation.size);
    }
    keel_image_close(image);
    keel_release(image->allocator, image->moves.items);
    keel_release(image->allocator, image->placements);
    keel_release(image->allocator, image->side_tables);
    keel_release(image->allocator, image);
}

void keel_image_unload(keel_image *image)
{
    if (image)
        image->unloaded = true;
    while (image && image->unloaded && !image->child) {
        keel_image *parent = image->parent;
        release(image);
        image = parent;
    }
}
