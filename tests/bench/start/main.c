/* The Keel side of image/start-trusted: loads the image in its argument, and prints its first use.
 */
#include "../pairs.h"

#include <keel/image.h>

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    const keel_image_options options = {.vm_tag = PAIRS_VM_TAG, .trusted = true};
    keel_error error = {.message = "usage: keel-bench-start FILE"};
    const keel_image *image = argc == 2 ? keel_image_load(argv[1], &options, &error) : NULL;
    if (!image) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%" PRIu64 "\n", pairs_use((const pair *)keel_image_root(image, "first"),
                                      (const pair *)keel_image_root(image, "last")));
    return 0;
}
