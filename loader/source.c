/* Where the bytes of an image come from: a file, a part of one, or memory. */
#include "loaded.h"

#include <keel/vm.h>

/* The first header that claims the rest of the file. A program has the magic in its own data. */
static keel_status find_appended(keel_image *image, keel_error *error)
{
    const uint8_t *end = image->view + image->view_size;
    for (const uint8_t *at = image->view;
         (at = memmem(at, (size_t)(end - at), IMAGE_MAGIC, KEEL_IMAGE_MAGIC_SIZE)); at++) {
        if (keel_image_stated_size(at, (size_t)(end - at)) == (size_t)(end - at)) {
            image->file_offset = (uint64_t)(at - image->view);
            return KEEL_OK;
        }
    }
    return keel_fail(error, KEEL_NOT_FOUND, "it does not end with a whole image");
}

/* Gives the bytes from the start of the image to the end of its source. */
static keel_status locate(keel_image *image, image_source *source, keel_error *error)
{
    if (source->kind == SOURCE_MEMORY)
        return KEEL_OK;
    image->file_offset = source->offset;
    keel_status status = keel_image_view_file(source->path, &image->file, &image->view, error);
    image->view_size = (size_t)image->file.size;
    if (status == KEEL_OK && source->kind == SOURCE_APPENDED)
        status = find_appended(image, error);
    if (status != KEEL_OK)
        return status;
    if (image->file_offset > image->view_size)
        return keel_fail(error, KEEL_MALFORMED, "truncated: the file has %zu bytes",
                         image->view_size);
    source->bytes = image->view + image->file_offset;
    source->size = image->view_size - (size_t)image->file_offset;
    return KEEL_OK;
}

/* Nothing reads these from the source once they are in place. */
static bool is_read_once(image_section_id id)
{
    return id == IMAGE_CODE || id == IMAGE_IMMUTABLE;
}

/* Bytes that cannot be mapped may be misaligned, or be freed after the load. */
static keel_status keep_sections(keel_image *image, keel_error *error)
{
    size_t page = keel_vm_page_size();
    image->kept = keel_vm_map((size_t)image->contents.header.file_size, KEEL_ACCESS_WRITE, error);
    if (!image->kept)
        return error->status;
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++) {
        image_section *section = &image->contents.sections[id];
        if (section->size == 0 || is_read_once(id))
            continue;
        if (section->size >= KEEL_HUGE_PAGE) {
            size_t start = (size_t)keel_align_up(section->offset, page);
            keel_status status = keel_vm_renew(
                image->kept + start, section->size / page * page - page, (keel_range){0}, error);
            if (status != KEEL_OK)
                return status;
        }
        section->bytes = memcpy(image->kept + section->offset, section->bytes, section->size);
    }
    return KEEL_OK;
}

keel_status keel_image_open(keel_image *image, const image_source *source, keel_error *error)
{
    image_source found = *source;
    keel_status status = locate(image, &found, error);
    if (status != KEEL_OK)
        return status;
    /* Only a file of its own must end where the image does. */
    uint64_t stated = keel_image_stated_size(found.bytes, found.size);
    if (source->kind != SOURCE_FILE && stated >= sizeof(image_header) && stated < found.size)
        found.size = (size_t)stated;
    status = keel_image_parse_some(found.bytes, found.size,
                                   image->trusted ? VERIFY_TABLES : VERIFY_ALL_BUT_DATA,
                                   &image->contents, error);
    if (image->file_offset % image->space->page_size != 0 || !image->space->native)
        keel_file_close(&image->file);
    return status == KEEL_OK && !image_can_map(image) ? keep_sections(image, error) : status;
}

static void unview(keel_image *image)
{
    if (image->view)
        keel_file_unview(image->view, image->view_size);
    image->view = NULL;
}

void keel_image_finish_reading(keel_image *image)
{
    if (image_row_count(&image->contents, IMAGE_RUNS) == 0)
        keel_file_close(&image->file);
    if (!image->kept)
        return;
    unview(image);
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++) {
        if (is_read_once(id))
            image->contents.sections[id].bytes = NULL;
    }
}

void keel_image_close(keel_image *image)
{
    unview(image);
    if (image->kept)
        keel_vm_unmap(image->kept, (size_t)image->contents.header.file_size);
    keel_file_close(&image->file);
}
