/* The imports of an image that need a binding. */
#include "contents.h"

/* Past the last row, a link of no import. */
static image_link link_at(const image_contents *contents, size_t row)
{
    image_link link = {.import = UINT64_MAX};
    if (row < image_row_count(contents, IMAGE_LINKS))
        IMAGE_READ_ROW(contents, IMAGE_LINKS, row, &link);
    return link;
}

size_t keel_image_list_unlinked(const image_contents *contents, keel_import *imports)
{
    size_t unlinked = 0;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_IMPORTS); i++) {
        if (link_at(contents, i - unlinked).import != i)
            imports[unlinked++] = image_import_at(contents, i);
    }
    return unlinked;
}
