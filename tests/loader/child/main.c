/* Loads the sample image IN both ways and checks it, then saves its own sample as OUT. An IN of "-"
 * means the image that is appended to this program. */
#include "../sample.h"

#include <stdio.h>

static const char *load(const char *path, keel_image_position position, keel_error *error)
{
    keel_image_options options = sample_options(keel_host_space());
    options.position = position;
    keel_image *image = strcmp(path, "-") == 0 ? keel_image_load_appended(NULL, &options, error)
                                               : keel_image_load(path, &options, error);
    const char *fault = image ? sample_fault(image, options.space) : error->message;
    keel_image_unload(image);
    return fault;
}

int main(int argc, char **argv)
{
    keel_error error;
    const char *fault = argc == 3 ? load(argv[1], KEEL_IMAGE_ANYWHERE, &error) : "usage: IN OUT";
    if (!fault)
        fault = load(argv[1], KEEL_IMAGE_RELOCATED, &error);
    if (!fault && sample_save(argv[2], keel_host_machine(), (uintptr_t)&error, &error) != KEEL_OK)
        fault = error.message;
    if (fault)
        fprintf(stderr, "%s\n", fault);
    return fault ? 1 : 0;
}
