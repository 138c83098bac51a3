/* An image file that is read and not loaded, so it may be for any machine. */
#ifndef KEEL_LOADER_OPENED_H
#define KEEL_LOADER_OPENED_H

#include "contents.h"

/* All zeros is closed. */
typedef struct image_file {
    const uint8_t *view;
    size_t size;
    image_contents contents;
} image_file;

/* After each of these three, close the file either way. `error` is not NULL, and does not get the
 * path. */

/* Leaves `contents` empty. */
keel_status keel_image_open_unread(const char *path, image_file *file, keel_error *error);

/* Verifies every byte, and checks every table. */
keel_status keel_image_open_checked(const char *path, const keel_machine *machine, image_file *file,
                                    keel_error *error);

/* The same, to make another file from it. It refuses a child, and allows keel_image_fill_slot. */
keel_status keel_image_open_to_convert(const char *path, const keel_machine *machine,
                                       image_file *file, keel_error *error);

/* Puts a word in a host slot of the view. The file itself does not change. */
void keel_image_fill_slot(const image_file *file, const image_host_slot *slot, uint64_t word);

void keel_image_close_file(const image_file *file);

#endif
