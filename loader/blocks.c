/* The blocks of a loaded image: finding one by its name, and putting it in the VM's memory. */
#include "loaded.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* A process may have about 65,000 mappings, so a block of many runs has the rest copied. */
    MAX_MAPPINGS_PER_BLOCK = 1024
};

struct loaded_block {
    const char *name;
    uint64_t size;
    size_t first_run;
    size_t run_count;
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const loaded_block *)left)->name, ((const loaded_block *)right)->name);
}

keel_status keel_image_list_blocks(keel_image *image, keel_error *error)
{
    const image_contents *contents = &image->contents;
    const size_t count = image_row_count(contents, IMAGE_BLOCKS);
    if (count == 0)
        return KEEL_OK;
    image->blocks = keel_allocate(image->allocator, count * sizeof *image->blocks);
    if (!image->blocks)
        return image_out_of_memory(error);
    for (size_t i = 0, runs = 0; i < count; i++) {
        image_block row;
        IMAGE_READ_ROW(contents, IMAGE_BLOCKS, i, &row);
        image->blocks[i] =
            (loaded_block){image_string(contents, row.name), row.size, runs, (size_t)row.run_count};
        runs += (size_t)row.run_count;
    }
    qsort(image->blocks, count, sizeof *image->blocks, compare_names);
    return KEEL_OK;
}

/* Moves `*owner` back to the ancestor that has it. NULL if none does. */
static const loaded_block *find_block(const keel_image **owner, const char *name)
{
    for (; *owner; *owner = (*owner)->parent) {
        const size_t count = image_row_count(&(*owner)->contents, IMAGE_BLOCKS);
        const loaded_block *block = count ? bsearch(&(loaded_block){.name = name}, (*owner)->blocks,
                                                    count, sizeof *block, compare_names)
                                          : NULL;
        if (block)
            return block;
    }
    return NULL;
}

uint64_t keel_image_block_size(const keel_image *image, const char *name)
{
    const loaded_block *block = find_block(&image, name);
    return block ? block->size : 0;
}

static keel_status map_block(const keel_image *image, const char *name, keel_range memory,
                             keel_error *error)
{
    const loaded_block *block = find_block(&image, name);
    if (!block)
        return keel_fail(error, KEEL_NOT_FOUND, "the image has none of this name");
    if (memory.start % image->space->page_size != 0)
        return keel_fail(error, KEEL_INVALID, "%#" PRIx64 " is not the start of a page",
                         memory.start);
    if (memory.size < block->size)
        return keel_fail(error, KEEL_LIMIT, "its %" PRIu64 " bytes do not fit in %" PRIu64,
                         block->size, memory.size);

    uint32_t mappings = MAX_MAPPINGS_PER_BLOCK;
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < block->run_count && status == KEEL_OK; i++) {
        image_run run;
        IMAGE_READ_ROW(&image->contents, IMAGE_RUNS, block->first_run + i, &run);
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
