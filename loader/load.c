/* Loading and unloading: verify the file, put its segments in the space, fix them up, seal them. */
#include "loaded.h"

static keel_status out_of_memory(keel_error *error)
{
    return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
}

static keel_status open_file(keel_image *image, const char *path, keel_error *error)
{
    keel_status status = keel_file_open(path, &image->file, error);
    if (status != KEEL_OK)
        return status;
    if (image->file.size == 0)
        return keel_fail(error, KEEL_MALFORMED, "not a Keel image: the file is empty");
    image->view = keel_file_view(&image->file, error);
    if (!image->view)
        return error->status;
    return keel_image_parse(image->view, (size_t)image->file.size, &image->contents, error);
}

static keel_status bind_imports(const keel_image *image, const keel_image_options *options,
                                keel_error *error)
{
    const image_contents *contents = &image->contents;
    size_t count = image_row_count(contents, IMAGE_IMPORTS);
    keel_import *imports = keel_allocate(image->allocator, count * sizeof *imports);
    if (!imports)
        return out_of_memory(error);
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
    if (status == KEEL_OK)
        keel_image_fill_host_slots(contents, image->segments);
    return status;
}

static keel_status relocate(const keel_image *image, keel_error *error)
{
    const image_contents *contents = &image->contents;
    keel_image_move_pointers(contents, image->segments, image->address - contents->header.address);
    return keel_image_apply_relocs(contents, image->space->machine, image->segments,
                                   ABSOLUTE_RELOCS, error);
}

/* A segment that nothing writes is never writable, and stays shared with other processes. */
static bool is_written(const keel_image *image, image_segment_id id)
{
    const image_contents *contents = &image->contents;
    if (id == SEGMENT_IO)
        return true;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(contents, IMAGE_HOST_SLOTS, i, &slot);
        if (slot.segment == id)
            return true;
    }
    return keel_image_relocated(image) &&
           keel_image_depends_on_address(contents, image->space->machine, id);
}

static keel_status place_segments(keel_image *image, const keel_image_options *options,
                                  keel_error *error)
{
    bool written[SEGMENT_COUNT] = {false};
    keel_status status = keel_image_reserve(image, options->position, error);
    for (image_segment_id id = 0; id < SEGMENT_COUNT && status == KEEL_OK; id++) {
        if (image_segment_size(&image->contents, id) > 0) {
            written[id] = is_written(image, id);
            status = keel_image_put_segment(image, id, written[id], error);
        }
    }
    if (status == KEEL_OK && keel_image_relocated(image))
        status = relocate(image, error);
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
        return out_of_memory(error);

    const uint8_t *data = image->view + contents->sections[IMAGE_SIDE_DATA].offset;
    for (size_t i = 0; i < table_count; i++) {
        image_side_table table;
        IMAGE_READ_ROW(contents, IMAGE_SIDE_TABLES, i, &table);
        image->side_tables[i] = (keel_section){
            .tag = (uint32_t)table.tag, .size = (uint32_t)table.size, .bytes = data + table.offset};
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
static keel_status load(keel_image *image, const char *path, const keel_image_options *options,
                        keel_error *error)
{
    if (!image->space->native)
        return keel_fail(error, KEEL_UNSUPPORTED, "an image loads only into a native space");
    keel_status status = open_file(image, path, error);
    if (status == KEEL_OK)
        status = keel_image_check(&image->contents, image->space,
                                  options->vm_tag ? options->vm_tag : "", error);
    if (status == KEEL_OK)
        status = place_segments(image, options, error);
    if (status == KEEL_OK)
        status = describe_objects(image, error);
    if (image_row_count(&image->contents, IMAGE_RUNS) == 0)
        keel_file_close(&image->file);
    return status;
}

keel_image *keel_image_load(const char *path, const keel_image_options *options, keel_error *error)
{
    static const keel_image_options defaults;
    keel_error unwanted;
    options = options ? options : &defaults;
    error = error ? error : &unwanted;

    keel_image *image = keel_allocate(options->allocator, sizeof *image);
    if (image) {
        image->allocator = options->allocator;
        image->space = options->space ? options->space : keel_host_space();
        image->file.descriptor = -1;
        if (load(image, path, options, error) == KEEL_OK)
            return image;
        keel_image_unload(image);
    } else {
        out_of_memory(error);
    }
    keel_error_locate(error, "%s", path);
    return NULL;
}

void keel_image_unload(keel_image *image)
{
    if (!image)
        return;
    if (image->reservation.size > 0)
        image->space->unmap(image->space, image->reservation.start, image->reservation.size);
    if (image->view)
        keel_file_unview(image->view, image->file.size);
    keel_file_close(&image->file);
    keel_release(image->allocator, image->placements);
    keel_release(image->allocator, image->side_tables);
    keel_release(image->allocator, image);
}
