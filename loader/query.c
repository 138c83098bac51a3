/* What a VM takes from a loaded image: where it is, and its roots. */
#include "loaded.h"

bool keel_image_relocated(const keel_image *image)
{
    return image->moves.count > 0;
}

keel_range keel_image_range(const keel_image *image)
{
    return (keel_range){image->parts[PART_MAIN].address, image->parts[PART_MAIN].own.size};
}

static bool find_root(const image_contents *contents, const char *name, image_root *root)
{
    for (size_t low = 0, high = image_row_count(contents, IMAGE_ROOTS); low < high;) {
        size_t middle = low + (high - low) / 2;
        IMAGE_READ_ROW(contents, IMAGE_ROOTS, middle, root);
        int order = strcmp(name, image_string(contents, root->name));
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

keel_addr keel_image_address_of(const keel_image *image, uint64_t segment, uint64_t offset)
{
    if (segment < SEGMENT_COUNT)
        return image->segments[segment].address + offset;
    const image_moves moves = image_moves_of(image);
    return segment == ROOT_POINTER ? keel_image_moved(&moves, offset) : offset;
}

keel_addr keel_image_root(const keel_image *image, const char *name)
{
    image_root root;
    while (image && !find_root(&image->contents, name, &root))
        image = image->parent;
    return image ? keel_image_address_of(image, root.segment, root.offset) : 0;
}
