/* What a VM takes from a loaded image: its roots and its blocks. */
#include "loaded.h"

#include <inttypes.h>

enum {
    /* A process may have about 65,000 mappings, so a block of many runs has the rest copied. */
    MAX_MAPPINGS_PER_BLOCK = 1024
};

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

/* Returns the image that has the block, or NULL. */
static const keel_image *find_block(const keel_image *image, const char *name, image_block *block,
                                    size_t *first_run)
{
    for (; image; image = image->parent) {
        *first_run = 0;
        for (size_t i = 0; i < image_row_count(&image->contents, IMAGE_BLOCKS); i++) {
            IMAGE_READ_ROW(&image->contents, IMAGE_BLOCKS, i, block);
            if (strcmp(name, image_string(&image->contents, block->name)) == 0)
                return image;
            *first_run += (size_t)block->run_count;
        }
    }
    return NULL;
}

uint64_t keel_image_block_size(const keel_image *image, const char *name)
{
    image_block block;
    size_t first_run;
    return find_block(image, name, &block, &first_run) ? block.size : 0;
}

static keel_status map_block(const keel_image *image, const char *name, keel_range memory,
                             keel_error *error)
{
    image_block block;
    size_t first_run;
    image = find_block(image, name, &block, &first_run);
    if (!image)
        return keel_fail(error, KEEL_NOT_FOUND, "the image has none of this name");
    if (memory.start % image->space->page_size != 0)
        return keel_fail(error, KEEL_INVALID, "%#" PRIx64 " is not the start of a page",
                         memory.start);
    if (memory.size < block.size)
        return keel_fail(error, KEEL_LIMIT, "its %" PRIu64 " bytes do not fit in %" PRIu64,
                         block.size, memory.size);

    uint32_t mappings = MAX_MAPPINGS_PER_BLOCK;
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < block.run_count && status == KEEL_OK; i++) {
        image_run run;
        IMAGE_READ_ROW(&image->contents, IMAGE_RUNS, first_run + i, &run);
        status = keel_image_put_run(image, &run, memory.start, &mappings, error);
    }
    return status;
}

keel_status keel_image_map_block(const keel_image *image, const char *name, keel_range memory,
                                 keel_error *error)
{
    keel_status status = map_block(image, name, memory, error);
    if (status != KEEL_OK)
        keel_error_locate(error, "block \"%.200s\"", name);
    return status;
}
