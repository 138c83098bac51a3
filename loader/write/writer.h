/* The state of an image writer.
 *
 * Each section is built in a buffer of its own as things are added. Tables speak of segments and
 * offsets, so only pointers, roots and relocations wait for the layout, which saving settles. */
#ifndef KEEL_LOADER_WRITER_H
#define KEEL_LOADER_WRITER_H

#include "buffer.h"
#include "contents.h"
#include "model.h"

typedef struct table_entry {
    uint64_t key; /* 0 for a free entry */
    uint64_t value;
} table_entry;

/* See table.h. All zeros is empty. It is at most half full. */
typedef struct writer_table {
    image_buffer entries;
    size_t count;
    size_t capacity;
} writer_table;

/* A text in the strings, and what it names so far. */
typedef struct writer_name {
    uint64_t offset;
    size_t host_import; /* the row that host slots of this name share, plus one */
    keel_addr slot;     /* of the subprimitive of this name, from keel_image_purify */
    bool used;          /* false for a free entry of the hash table */
    bool is_root;
    bool is_block;
} writer_name;

/* A region, an object or an ancestor's segment: where it was, and where it is in the image. */
typedef struct writer_extent {
    keel_addr source;
    uint64_t size;
    uint64_t offset;
    size_t label; /* in the writer's labels */
    image_segment_id segment;
    bool is_outside; /* from keel_image_allow_addresses; it counts as an ancestor's */
} writer_extent;

/* The segment of an ancestor's extent, whose offset is the address in that ancestor's file. */
#define SEGMENT_INHERITED ((image_segment_id)ROOT_POINTER)

/* The sections that have pointer slots. */
typedef enum writer_area {
    AREA_IMMUTABLE,
    AREA_MUTABLE,
    AREA_CHANGES,
    AREA_SITES,
    AREA_COUNT
} writer_area;

/* How to read a pointer. A slot that is given two forms has the first. */
typedef enum pointer_form {
    FORM_END,
    FORM_EITHER, /* in a root or a region: a value if it has a pointer's tag, else plain */
    FORM_VALUE,
    FORM_PLAIN,
    FORM_COUNT
} pointer_form;

typedef struct writer_graph writer_graph;

typedef struct writer_root {
    keel_addr source;
    uint64_t name;
    bool immediate;
    const char *text; /* of the name, once the strings have stopped moving */
} writer_root;

/* What a site's word alone does not say. */
typedef struct writer_site {
    uint64_t import; /* whose cell it copies, plus one */
    bool is_own;     /* the word is an offset in its object's segment */
} writer_site;

struct keel_image_writer {
    const keel_allocator *allocator;
    const keel_machine *machine;
    bool is_like_host; /* in its word size and byte order */
    keel_error error;
    bool finished;
    bool has_address; /* from keel_image_set_address */
    keel_features features;
    keel_addr mutable_address; /* 0 to follow the rest */
    image_contents contents;   /* its sections are set by the layout */
    image_buffer sections[IMAGE_SECTION_COUNT];
    /* Bitmaps like that of the pointers, which the file does not need. A pending slot still holds
     * the address that it had; any other holds a place (graph.h). */
    image_buffer pending[AREA_COUNT][FORM_COUNT];
    image_buffer host_slots[SEGMENT_COUNT];
    image_buffer labels; /* what errors call each extent */
    writer_name *names;  /* a hash table, at most half full */
    size_t name_count;
    size_t name_capacity;
    uint32_t region_count;
    KEEL_ARRAY(writer_extent) extents;
    const writer_extent *last_extent; /* that an address was found in */
    keel_range gap;                   /* and the last space between two that one fell in */
    KEEL_ARRAY(writer_root) roots;
    bool has_snapshots;
    KEEL_ARRAY(writer_site) sites;
    /* The next group is that of cells.c. */
    bool has_slots;
    KEEL_ARRAY(keel_addr) cells;  /* what each import is bound to now; 0 if that is not known */
    writer_table shared_imports;  /* a hash of an import and its address, to its row plus one */
    writer_table named_addresses; /* to their index in the next, plus one */
    KEEL_ARRAY(image_import) address_names;
    const uint8_t *noted_cells; /* the last whose addresses were named */
    writer_graph *graph;
    const keel_image *parent;
    KEEL_ARRAY(uint64_t) ancestors; /* their checksums */
};

/* Keeps the first error. Returns false, as every step here does when it fails. */
KEEL_COLD bool keel_writer_fail(keel_image_writer *writer, keel_status status, const char *format,
                                ...) KEEL_PRINTF(3, 4);
KEEL_COLD bool keel_writer_out_of_memory(keel_image_writer *writer);

/* Whether more can be added. */
bool keel_writer_is_open(keel_image_writer *writer);

KEEL_COLD bool keel_writer_grow(keel_image_writer *writer, image_buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes. */
static inline bool writer_reserve(keel_image_writer *writer, image_buffer *buffer, size_t extra)
{
    return extra <= buffer->capacity - buffer->size || keel_writer_grow(writer, buffer, extra);
}

/* Appends bytes, or zeros for NULL. */
bool keel_writer_append(keel_image_writer *writer, image_buffer *buffer, const void *bytes,
                        size_t size);

/* Appends zeros until the size is `phase` more than a multiple of `alignment`. */
bool keel_writer_align(keel_image_writer *writer, image_buffer *buffer, uint64_t alignment,
                       uint64_t phase);

bool keel_writer_add_row(keel_image_writer *writer, image_section_id table, const void *row);

static inline size_t writer_row_count(const keel_image_writer *writer, image_section_id table)
{
    return writer->sections[table].size / keel_image_sections[table].row_size;
}

static inline image_buffer *writer_segment(keel_image_writer *writer, image_segment_id segment)
{
    return &writer->sections[keel_image_segment_sections[segment]];
}

static inline const char *writer_text(const keel_image_writer *writer, uint64_t name)
{
    return (const char *)writer->sections[IMAGE_STRINGS].bytes + name;
}

static inline const char *writer_label(const keel_image_writer *writer, const writer_extent *extent)
{
    return (const char *)writer->labels.bytes + extent->label;
}

static inline bool writer_is_marked(const image_buffer *bitmap, uint64_t word)
{
    return word / 8 < bitmap->size && bitmap->bytes[word / 8] >> (word % 8) & 1;
}

/* Bitmaps grow by whole groups of 64 bits, and saving trims those that go in the file. */
bool keel_writer_widen(keel_image_writer *writer, image_buffer *bitmap, uint64_t word);

static inline bool writer_mark(keel_image_writer *writer, image_buffer *bitmap, uint64_t word)
{
    if (KEEL_UNLIKELY(word / 8 >= bitmap->size) && !keel_writer_widen(writer, bitmap, word))
        return false;
    bitmap->bytes[word / 8] |= (uint8_t)KEEL_BIT(word % 8);
    return true;
}

/* Bits 64 * `group` and up. */
static inline uint64_t writer_group(const image_buffer *bitmap, size_t group)
{
    return image_bits_from(&(image_section){.bytes = bitmap->bytes, .size = bitmap->size},
                           64 * group, SIZE_MAX);
}

static inline writer_area writer_area_of(image_segment_id segment)
{
    return segment == SEGMENT_MUTABLE ? AREA_MUTABLE : AREA_IMMUTABLE;
}

static inline image_segment_id writer_segment_of(writer_area area)
{
    return area == AREA_MUTABLE ? SEGMENT_MUTABLE : SEGMENT_IMMUTABLE;
}

static inline image_buffer *writer_words(keel_image_writer *writer, writer_area area)
{
    static const image_section_id sections[AREA_COUNT] = {IMAGE_IMMUTABLE, IMAGE_MUTABLE,
                                                          IMAGE_CHANGED_WORDS, IMAGE_SITE_WORDS};
    return &writer->sections[sections[area]];
}

static inline image_buffer *writer_pointers(keel_image_writer *writer, writer_area area)
{
    static const image_section_id sections[AREA_COUNT] = {
        IMAGE_IMMUTABLE_POINTERS, IMAGE_MUTABLE_POINTERS, IMAGE_CHANGED_POINTERS,
        IMAGE_SITE_POINTERS};
    return &writer->sections[sections[area]];
}

/* Makes a word a pointer slot that waits for the layout. */
static inline bool writer_defer(keel_image_writer *writer, writer_area area, uint64_t word,
                                pointer_form form)
{
    return writer_mark(writer, writer_pointers(writer, area), word) &&
           writer_mark(writer, &writer->pending[area][form], word);
}

/* The same for the words of a group that `slots` marks. */
bool keel_writer_defer_group(keel_image_writer *writer, writer_area area, size_t group,
                             uint64_t slots, pointer_form form);

/* A word of the target. For a target like the host each is one instruction. */
KEEL_INLINE uint64_t writer_load(const keel_image_writer *writer, const uint8_t *from)
{
    if (KEEL_LIKELY(writer->is_like_host))
        return keel_read(from, sizeof(void *), KEEL_HOST_ORDER);
    return keel_read(from, writer->machine->word_size, writer->machine->byte_order);
}

KEEL_INLINE void writer_store(const keel_image_writer *writer, uint8_t *to, uint64_t word)
{
    if (KEEL_LIKELY(writer->is_like_host))
        keel_write(to, sizeof(void *), KEEL_HOST_ORDER, word);
    else
        keel_write(to, writer->machine->word_size, writer->machine->byte_order, word);
}

/* Puts a text in the strings, once. The result lasts until the next call; NULL on failure. */
writer_name *keel_writer_name(keel_image_writer *writer, const char *text);

/* The same, for a caller that needs only the offset. */
bool keel_writer_string(keel_image_writer *writer, const char *text, uint64_t *offset);

/* Copies bytes to the end of `extent->segment`, sets `extent->offset`, and records the extent if it
 * has a source. Errors about it start with `label`. */
bool keel_writer_add_extent(keel_image_writer *writer, const char *label, const void *bytes,
                            uint32_t alignment, writer_extent *extent);

/* The same for an extent that has its offset already. */
bool keel_writer_record_extent(keel_image_writer *writer, const char *label, writer_extent extent);

/* The row of the imports that host slots of this name share. An error does not say where. */
bool keel_writer_host_import(keel_image_writer *writer, const char *name, const char *signature,
                             uint64_t *import);

/* Clears a word of a data segment, and has the loader fill it from an import's cell. */
bool keel_writer_add_host_slot(keel_image_writer *writer, image_host_slot slot);

/* Says where the failure of the last step was, unless it was for want of memory. */
#define WRITER_LOCATE(writer, ...)               \
    ((writer)->error.status != KEEL_NO_MEMORY && \
     (keel_error_locate(&(writer)->error, __VA_ARGS__), false))

void keel_writer_add_root(keel_image_writer *writer, const char *name, uint64_t word,
                          bool immediate);

/* The extent that holds `address`, or NULL, and the same with the address past each one's end. */
const writer_extent *keel_writer_extent_holding(keel_image_writer *writer, keel_addr address);
const writer_extent *keel_writer_extent_touching(const keel_image_writer *writer,
                                                 keel_addr address);

/* Calls `visit` for each pending slot that is not null, in order, until it returns false. */
typedef bool writer_slot_visitor(void *self, writer_area area, uint64_t offset, pointer_form form);
bool keel_writer_each_pending(keel_image_writer *writer, writer_slot_visitor *visit, void *self);

/* Says that the last failure was at this slot of an area. Returns false. */
KEEL_COLD bool keel_writer_locate_slot(keel_image_writer *writer, writer_area area, uint64_t slot);

/* The address in its ancestor, as loaded, of the word at `offset` in the changes. */
keel_addr keel_writer_changed_address(const keel_image_writer *writer, uint64_t offset);

/* Addresses that an ancestor's file asks for and that overlap `range`. Empty if there are none. */
keel_range keel_writer_inherited_in(const keel_image_writer *writer, keel_range range);

/* Fails if the file is, or may be, one that the image needs in order to load. */
keel_status keel_writer_spare_ancestors(const keel_image_writer *writer, const char *path,
                                        keel_error *error);

/* block.c */

enum {
    /* Zeros are left out in units of the smallest page, whatever the writer's own is. */
    BLOCK_UNIT = 4096
};

typedef struct block_source {
    size_t size;
    const uint8_t *(*unit_at)(const void *self, size_t offset); /* NULL for zeros */
    const void *self;                                           /* NULL if all are */
} block_source;

void keel_writer_add_block(keel_image_writer *writer, const char *name, const block_source *source);

/* cells.c. `index` is that of one of the snapshot's imports. An object that is not placed is a
 * snapshot with no cells. */

bool keel_writer_add_import(keel_image_writer *writer, const keel_snapshot *snapshot,
                            uint32_t index);

/* Gives the row that all like imports of snapshots share. */
bool keel_writer_share_import(keel_image_writer *writer, const keel_snapshot *snapshot,
                              uint32_t index, uint64_t *import);

/* After the first, the second gives a row, plus one, for an address that any of these cells holds,
 * and 0 for any other. */
bool keel_writer_note_cells(keel_image_writer *writer, keel_cells cells);
bool keel_writer_import_at(keel_image_writer *writer, keel_addr address, uint64_t *import);

/* sites.c */

/* An object on its way in. Its row is added last. */
typedef struct writer_object {
    const keel_snapshot *snapshot;
    const char *label;
    image_object row;
} writer_object;

bool keel_writer_add_sites(keel_image_writer *writer, const writer_object *added);

/* Replaces a site's word. If `import` is not 0, it copies the cell before that one instead. */
void keel_writer_set_site(keel_image_writer *writer, uint32_t site, uint64_t word, uint64_t import);

KEEL_COLD bool keel_writer_locate_site(keel_image_writer *writer, size_t site);

/* Lets pointers lead to these addresses, and stay as they are. */
bool keel_writer_record_outside(keel_image_writer *writer, image_outside outside);

void keel_writer_free_graph(keel_image_writer *writer);

/* Steps of saving, in order. The last two need the segments to have their addresses. */
void keel_writer_sort_roots(keel_image_writer *writer);
bool keel_writer_sort_extents(keel_image_writer *writer);
bool keel_writer_find_changes(keel_image_writer *writer);
bool keel_writer_classify_sites(keel_image_writer *writer);
bool keel_writer_settle_cells(keel_image_writer *writer);
bool keel_writer_walk(keel_image_writer *writer);
bool keel_writer_resolve_roots(keel_image_writer *writer);
bool keel_writer_resolve_pointers(keel_image_writer *writer);
void keel_writer_resolve_own_sites(keel_image_writer *writer);

enum {
    WRITER_LABEL_SIZE = 128
};

#endif
