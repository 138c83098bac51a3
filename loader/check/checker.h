/* What the checks of an image share.
 *
 * A checksum only shows that a file is as it was written. These checks assume nothing of the
 * writer, so that no file makes the loader read or write outside its own memory. */
#ifndef KEEL_LOADER_CHECKER_H
#define KEEL_LOADER_CHECKER_H

#include "contents.h"

#define BAD_NAME "a name is outside the strings"
#define LACKS_ROWS "it counts rows that another table lacks"

typedef struct checker {
    const image_contents *contents;
    const keel_machine *machine;
    keel_error *error;
} checker;

typedef keel_status check_step(const checker *c);

/* Stops at the first that fails, so each can rely on those before it. */
static inline keel_status check_in_turn(const checker *c, check_step *const *steps, size_t count)
{
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < count && status == KEEL_OK; i++)
        status = steps[i](c);
    return status;
}

static inline keel_status bad_section(const checker *c, image_section_id section, const char *cause)
{
    keel_fail(c->error, KEEL_MALFORMED, "section \"%s\": %s", keel_image_sections[section].tag,
              cause);
    return KEEL_MALFORMED;
}

static inline keel_status bad_row(const checker *c, image_section_id table, size_t row,
                                  const char *cause)
{
    keel_fail(c->error, KEEL_MALFORMED, "section \"%s\", row %zu: %s",
              keel_image_sections[table].tag, row, cause);
    return KEEL_MALFORMED;
}

static inline bool is_name(const checker *c, uint64_t name)
{
    return name < c->contents->sections[IMAGE_STRINGS].size;
}

static inline bool in_segment(const checker *c, uint64_t segment, uint64_t offset, uint64_t size)
{
    return segment < SEGMENT_COUNT &&
           image_within(offset, size, image_segment_size(c->contents, (image_segment_id)segment));
}

/* In the order that they rely on one another. */
check_step keel_check_layout;  /* the strings, the header, the segments and their bitmaps */
check_step keel_check_rows;    /* the tables that every load reads */
check_step keel_check_objects; /* and their relocations and side tables */
check_step keel_check_sites;

#endif
