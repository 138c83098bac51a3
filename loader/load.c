/* Loading and unloading: verify the file, put its segments in the space, fix them up, seal them. */
#include "loaded.h"

#include <inttypes.h>

/* The cells that were bound are the first ones. They move up, to let the links in between. */
static void insert_links(const keel_image *image, size_t count)
{
    const keel_machine *machine = image->space->machine;
    const size_t size = machine->word_size;
    uint8_t *cells = image->segments[SEGMENT_IO].bytes;
    for (size_t links = image_row_count(&image->contents, IMAGE_LINKS); links > 0; links--) {
        image_link link;
        IMAGE_READ_ROW(&image->contents, IMAGE_LINKS, links - 1, &link);
        const size_t at = (size_t)link.import;
        memmove(cells + (at + 1) * size, cells + (at + 1 - links) * size, (count - at - 1) * size);
        keel_write(cells + at * size, size, machine->byte_order,
                   keel_image_address_of(image, link.segment, link.offset));
        count = at;
    }
}

static keel_status bind_imports(const keel_image *image, const keel_image_options *options,
                                keel_error *error)
{
    const image_contents *contents = &image->contents;
    const size_t count = image_row_count(contents, IMAGE_IMPORTS);
    keel_import *imports = keel_allocate(
        image->allocator, (count - image_row_count(contents, IMAGE_LINKS)) * sizeof *imports);
    if (!imports)
        return image_out_of_memory(error);
    const size_t unlinked = keel_image_list_unlinked(contents, imports);
    keel_status status =
        keel_space_link(image->space, imports, unlinked, options->bindings, options->binding_count,
                        image->segments[SEGMENT_IO].bytes, error);
    keel_release(image->allocator, imports);
    if (status != KEEL_OK)
        return status;
    insert_links(image, count);
    for (image_segment_id id = SEGMENT_IMMUTABLE; id <= SEGMENT_MUTABLE; id++)
        keel_image_fill_host_slots(contents, id, image->segments[id].bytes,
                                   image->segments[SEGMENT_IO].bytes);
    return KEEL_OK;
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
    if (contents->sections[IMAGE_HOST_SITES].size > 0 ||
        (image->moves.count > 0 && contents->sections[IMAGE_SITE_POINTERS].size > 0))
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

/* Whether the calls that were purified still lead to their routines. */
static bool is_still_pure(const keel_image *image)
{
    for (size_t i = 0; i < image_row_count(&image->contents, IMAGE_PURIFIED); i++) {
        image_purified row;
        IMAGE_READ_ROW(&image->contents, IMAGE_PURIFIED, i, &row);
        if (objects_move(image) ||
            image_cell(image->space->machine, image->segments, row.import) != row.slot)
            return false;
    }
    return true;
}

static keel_status redirect_subprim_calls(const keel_image *image, bool *is_writable,
                                          keel_error *error)
{
    const keel_machine *machine = image->space->machine;
    keel_status status = keel_image_check_late(&image->contents, machine, error);
    if (status == KEEL_OK && !*is_writable)
        status = keel_image_unseal_code(image, error);
    if (status != KEEL_OK)
        return status;
    *is_writable = true;
    return keel_image_apply_relocs(&image->contents, machine, image->segments, SUBPRIM_RELOCS,
                                   error);
}

/* Once the imports are bound. */
static keel_status fix_objects(const keel_image *image, bool *code_is_writable, keel_error *error)
{
    const image_contents *contents = &image->contents;
    const keel_machine *machine = image->space->machine;
    const image_moves moves = image_moves_of(image);
    keel_status status = keel_image_fill_host_sites(contents, machine, image->segments, error);
    if (status == KEEL_OK && moves.count > 0)
        status = keel_image_move_sites(contents, machine, image->segments, &moves, error);
    if (status == KEEL_OK && objects_move(image))
        status =
            keel_image_apply_relocs(contents, machine, image->segments, ABSOLUTE_RELOCS, error);
    if (status == KEEL_OK && image->segments[SEGMENT_CODE].size > 0 && !is_still_pure(image))
        status = redirect_subprim_calls(image, code_is_writable, error);
    return status;
}

static keel_status place_segments(keel_image *image, const keel_image_options *options,
                                  keel_error *error)
{
    bool written[SEGMENT_COUNT] = {false};
    keel_status status = keel_image_reserve(image, options, error);
    if (status == KEEL_OK && objects_move(image))
        status = keel_image_check_late(&image->contents, image->space->machine, error);
    for (image_segment_id id = 0; id < SEGMENT_COUNT && status == KEEL_OK; id++) {
        if (image_segment_size(&image->contents, id) > 0) {
            written[id] = is_written(image, id);
            status = keel_image_put_segment(image, id, written[id], error);
        }
    }
    if (status == KEEL_OK)
        status = bind_imports(image, options, error);
    if (status == KEEL_OK)
        status = fix_objects(image, &written[SEGMENT_CODE], error);
    for (image_segment_id id = 0; id < SEGMENT_COUNT && status == KEEL_OK; id++) {
        if (written[id])
            status = keel_image_seal_segment(image, id, error);
    }
    return status;
}

/* `error` is not NULL. */
static keel_status load_into(keel_image *image, const image_source *source,
                             const keel_image_options *options, keel_error *error)
{
    if (!image->space->native && !image->space->guest)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "an image loads only into a native space or a simulator's");
    keel_status status = keel_image_open(image, source, error);
    if (status == KEEL_OK)
        status = keel_image_check(&image->contents, image->space,
                                  options->vm_tag ? options->vm_tag : "", error);
    if (status == KEEL_OK)
        status = keel_image_check_parent(image, options->parent, error);
    if (status == KEEL_OK)
        status = place_segments(image, options, error);
    if (status == KEEL_OK)
        status = keel_image_shelve_objects(image, error);
    if (status == KEEL_OK)
        status = keel_image_list_blocks(image, error);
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
        image->self = image;
        image->list_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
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
    pthread_mutex_destroy(&image->list_lock);
    keel_release(image->allocator, image->blocks);
    keel_release(image->allocator, image->own_index);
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
