/* The state of an image writer.
 *
 * Each section is built in a buffer of its own as things are added. Tables speak of segments and
 * offsets, so only pointers, roots and relocations wait for the layout, which saving settles. */
#ifndef KEEL_LOADER_WRITER_H
#define KEEL_LOADER_WRITER_H

#include "contents.h"

/* Unlike a KEEL_ARRAY, it can pass 4 GiB. */
typedef struct writer_buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    uint64_t alignment; /* the largest that anything in it has asked for */
} writer_buffer;

/* A text in the strings, and what it names so far. */
typedef struct writer_name {
    uint64_t offset;
    size_t host_import; /* the row that host slots of this name share, plus one */
    bool used;          /* false for a free entry of the hash table */
    bool is_root;
    bool is_block;
} writer_name;

/* A region or an object: where it was, and where it is in the image. */
typedef struct writer_extent {
    keel_addr source;
    uint64_t size;
    uint64_t offset;
    size_t label; /* in the writer's labels */
    image_segment_id segment;
} writer_extent;

typedef struct writer_root {
    keel_addr source;
    uint64_t name;
    const char *text; /* of the name, once the strings have stopped moving */
} writer_root;

struct keel_image_writer {
    const keel_allocator *allocator;
    const keel_machine *machine;
    keel_error error;
    bool finished;
    keel_features features;
    keel_addr mutable_address; /* 0 to follow the rest */
    image_contents contents; /* its sections are set by the layout */
    writer_buffer sections[IMAGE_SECTION_COUNT];
    /* Bitmaps like that of the pointers, which the file does not need. */
    writer_buffer end_slots[SEGMENT_COUNT];
    writer_buffer host_slots[SEGMENT_COUNT];
    writer_buffer labels; /* what errors call each extent */
    writer_name *names;   /* a hash table, at most half full */
    size_t name_count;
    size_t name_capacity;
    uint32_t region_count;
    KEEL_ARRAY(writer_extent) extents;
    KEEL_ARRAY(writer_root) roots;
};

/* Keeps the first error. Returns false, as every step here does when it fails. */
KEEL_COLD bool keel_writer_fail(keel_image_writer *writer, keel_status status, const char *format,
                                ...) KEEL_PRINTF(3, 4);
KEEL_COLD bool keel_writer_out_of_memory(keel_image_writer *writer);

/* Whether more can be added. */
bool keel_writer_is_open(keel_image_writer *writer);

/* Appends bytes, or zeros for NULL. */
bool keel_writer_append(keel_image_writer *writer, writer_buffer *buffer, const void *bytes,
                        size_t size);

/* Appends zeros until the size is `phase` more than a multiple of `alignment`. */
bool keel_writer_align(keel_image_writer *writer, writer_buffer *buffer, uint64_t alignment,
                       uint64_t phase);

bool keel_writer_add_row(keel_image_writer *writer, image_section_id table, const void *row);

static inline size_t writer_row_count(const keel_image_writer *writer, image_section_id table)
{
    return writer->sections[table].size / keel_image_sections[table].row_size;
}

static inline writer_buffer *writer_segment(keel_image_writer *writer, image_segment_id segment)
{
    return &writer->sections[keel_image_segment_sections[segment]];
}

static inline const char *writer_text(const keel_image_writer *writer, uint64_t name)
{
    return (const char *)writer->sections[IMAGE_STRINGS].bytes + name;
}

static inline bool writer_is_marked(const writer_buffer *bitmap, uint64_t word)
{
    return word / 8 < bitmap->size && bitmap->bytes[word / 8] >> (word % 8) & 1;
}

/* Puts a text in the strings, once. The result lasts until the next call; NULL on failure. */
writer_name *keel_writer_name(keel_image_writer *writer, const char *text);

/* The same, for a caller that needs only the offset. */
bool keel_writer_string(keel_image_writer *writer, const char *text, uint64_t *offset);

/* Copies bytes to the end of `extent->segment`, sets `extent->offset`, and records the extent if it
 * has a source. Errors about it start with `label`. */
bool keel_writer_add_extent(keel_image_writer *writer, const char *label, const void *bytes,
                            uint32_t alignment, writer_extent *extent);

/* Steps of saving, in order. The last needs the segments to have their addresses. */
bool keel_writer_sort_extents(keel_image_writer *writer);
bool keel_writer_resolve_roots(keel_image_writer *writer);
bool keel_writer_resolve_pointers(keel_image_writer *writer);

enum {
    WRITER_LABEL_SIZE = 128
};

#endif
