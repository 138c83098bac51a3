/* Opening an image file to look into it or to convert it. */
#include "opened.h"

#include <keel/vm.h>

keel_status keel_image_open_unread(const char *path, image_file *file, keel_error *error)
{
    keel_file opened;
    *file = (image_file){0};
    const keel_status status = keel_image_view_file(path, &opened, &file->view, error);
    file->size = (size_t)opened.size;
    keel_file_close(&opened);
    return status;
}

keel_status keel_image_open_checked(const char *path, const keel_machine *machine, image_file *file,
                                    keel_error *error)
{
    keel_status status = keel_image_open_unread(path, file, error);
    if (status == KEEL_OK)
        status = keel_image_parse(file->view, file->size, &file->contents, error);
    return status == KEEL_OK ? keel_image_check_tables(&file->contents, machine, error) : status;
}

/* A view is private to the process, so it can be made writable. */
static uint8_t *writable_view(const image_file *file)
{
    return (uint8_t *)(uintptr_t)file->view;
}

keel_status keel_image_open_to_convert(const char *path, const keel_machine *machine,
                                       image_file *file, keel_error *error)
{
    const keel_status status = keel_image_open_checked(path, machine, file, error);
    if (status != KEEL_OK)
        return status;
    if (file->contents.sections[IMAGE_PARENT].size > 0)
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "it is a child: load it, and save it with no parent first");
    if (file->contents.sections[IMAGE_HOST_SLOTS].size == 0)
        return KEEL_OK;
    return keel_vm_protect(writable_view(file), file->size, KEEL_ACCESS_WRITE, error);
}

void keel_image_fill_slot(const image_file *file, const image_host_slot *slot, uint64_t word)
{
    const image_contents *contents = &file->contents;
    const uint64_t start = image_segment_section(contents, (image_segment_id)slot->segment)->offset;
    keel_write(writable_view(file) + start + slot->offset, (size_t)contents->header.word_size,
               image_byte_order(contents), word);
}

void keel_image_close_file(const image_file *file)
{
    if (file->view)
        keel_file_unview(file->view, file->size);
}
