/* The image file: the one definition that the writer and the loader share (docs/images.md).
 *
 * Every record is a row of little-endian 64-bit words, and a name is an offset into the strings.
 * Files of version 1 must open for ever, so nothing here changes: what is new gets a new section.
 */
#ifndef KEEL_LOADER_FORMAT_H
#define KEEL_LOADER_FORMAT_H

#include <keel/image.h>

/* The high bit and the line ending show a file that has been through a text conversion. */
#define IMAGE_MAGIC "\x89KEEL\r\n\x1a"

enum {
    IMAGE_VERSION = 1,
    IMAGE_LEAST_PAGE = 1 << 16,
    IMAGE_GREATEST_PAGE = 1 << 30,
    IMAGE_TAG_SIZE = 8,
    IMAGE_FEW_OBJECTS = 64, /* so many need no index: a load checks them all */
};

typedef struct image_header {
    uint64_t magic;
    uint64_t checksum; /* from `version` to the end of the directory */
    uint64_t version;
    uint64_t flags; /* a loader refuses any that it does not know */
    uint64_t file_size;
    uint64_t section_count; /* the directory follows the header */
    uint64_t page_size;     /* addresses and file offsets agree modulo this */
    uint64_t address;
    uint64_t span;
    uint64_t machine; /* a name */
    uint64_t word_size;
    uint64_t big_endian;
    uint64_t vm_tag; /* a name */
} image_header;

typedef enum image_header_flags {
    IMAGE_APART = 1 << 0, /* the mutable segment lies outside the header's address and span */
} image_header_flags;

/* A row of the directory. Sections are in the order of their offsets, with zeros between. */
typedef struct image_entry {
    uint64_t tag; /* up to eight characters */
    uint64_t flags;
    uint64_t offset;
    uint64_t size;
    uint64_t address; /* of the segment that it holds or describes, or 0 */
    uint64_t checksum;
} image_entry;

typedef enum image_entry_flags {
    IMAGE_REQUIRED = 1 << 0, /* a loader that does not know the tag must refuse the file */
    IMAGE_PAYLOAD = 1 << 1,  /* no content can lead the loader astray, unlike a table's */
} image_entry_flags;

/* The sections that this version knows, in the order it writes them. An empty one is left out. */
typedef enum image_section_id {
    IMAGE_STRINGS,
    IMAGE_FEATURES,
    IMAGE_ROOTS,
    IMAGE_IMPORTS,
    IMAGE_HOST_SLOTS,
    IMAGE_OBJECTS,
    IMAGE_RELOCS,
    IMAGE_SIDE_TABLES,
    IMAGE_SIDE_DATA,
    IMAGE_BLOCKS,
    IMAGE_RUNS,
    IMAGE_MODEL,
    IMAGE_TAGS,
    IMAGE_KINDS,
    IMAGE_IMMUTABLE_NODES,
    IMAGE_MUTABLE_NODES,
    IMAGE_IMMUTABLE_POINTERS,
    IMAGE_MUTABLE_POINTERS,
    IMAGE_MUTABLE_IMMEDIATES, /* a bitmap of the tagged slots that hold no pointer as saved */
    IMAGE_PARENT,
    IMAGE_CHANGES,
    IMAGE_CHANGED_WORDS,    /* the new contents of each change, one after another */
    IMAGE_CHANGED_POINTERS, /* a bitmap of those words */
    IMAGE_OBJECT_INDEX,
    IMAGE_LINKS,
    IMAGE_PURIFIED,
    IMAGE_OUTSIDE,
    IMAGE_HOST_SITES,
    IMAGE_SITES,
    IMAGE_SITE_WORDS,    /* a word of the target for each site */
    IMAGE_SITE_POINTERS, /* a bitmap of those words */
    IMAGE_CODE,
    IMAGE_IMMUTABLE,
    IMAGE_MUTABLE,
    IMAGE_PAGES,
    IMAGE_SECTION_COUNT
} image_section_id;

typedef struct image_section_kind {
    char tag[IMAGE_TAG_SIZE + 1];
    uint8_t row_size; /* 1 for plain bytes */
    bool payload;
    bool optional; /* a loader that does not know it can still load the image */
} image_section_kind;

extern const image_section_kind keel_image_sections[IMAGE_SECTION_COUNT];

/* The segments, by address. No two share a page, even with the address one past the end. Machine
 * code is the executable part of the immutable data, kept apart so that fixing pointers never
 * touches it, and it is next to the cells that it must reach. */
typedef enum image_segment_id {
    SEGMENT_CODE,
    SEGMENT_IO,
    SEGMENT_IMMUTABLE,
    SEGMENT_MUTABLE,
    SEGMENT_COUNT
} image_segment_id;

_Static_assert(KEEL_SEGMENT_CODE + SEGMENT_MUTABLE == KEEL_SEGMENT_MUTABLE,
               "keel_segment has the segments in the same order");

/* The section whose entry gives each segment's address. For all but IO it holds the bytes too. */
extern const image_section_id keel_image_segment_sections[SEGMENT_COUNT];

/* The bitmap of a data segment: bit n % 8 of byte n / 8 says that word n is a pointer slot. */
static inline image_section_id image_pointers_of(image_segment_id segment)
{
    return segment == SEGMENT_MUTABLE ? IMAGE_MUTABLE_POINTERS : IMAGE_IMMUTABLE_POINTERS;
}

typedef struct image_feature {
    uint64_t name;
} image_feature;

/* Sorted by name. */
typedef struct image_root {
    uint64_t name;
    uint64_t segment; /* or an image_root_form */
    uint64_t offset;
} image_root;

/* Roots whose `offset` is the word itself. */
typedef enum image_root_form {
    ROOT_POINTER = SEGMENT_COUNT, /* as in a pointer slot: tagged, or into an ancestor */
    ROOT_IMMEDIATE,
} image_root_form;

/* The one row of a child. Its pointers into its ancestors hold their own addresses. */
typedef struct image_parent {
    uint64_t checksum; /* of the parent's header, which covers the whole of that file */
} image_parent;

/* Words of an ancestor's mutable segment that a child replaces. */
typedef struct image_change {
    uint64_t address; /* the ancestor's own */
    uint64_t size;    /* in bytes */
} image_change;

/* Row n is the cell in word n of the IO segment. */
typedef struct image_import {
    uint64_t name;
    uint64_t signature;
} image_import;

/* A word that gets a copy of a cell. */
typedef struct image_host_slot {
    uint64_t segment;
    uint64_t offset;
    uint64_t import;
} image_host_slot;

/* Its relocations and its side tables follow those of the object before. */
typedef struct image_object {
    uint64_t name;
    uint64_t segment; /* code, or immutable for IR */
    uint64_t offset;
    uint64_t size;
    uint64_t alignment;
    uint64_t first_import;
    uint64_t import_count;
    uint64_t reloc_count;
    uint64_t side_table_count;
} image_object;

/* A keel_reloc. The kind is a name, so that a port is free to renumber its kinds. */
typedef struct image_reloc {
    uint64_t offset;
    uint64_t kind;
    uint64_t target;
    uint64_t addend; /* in two's complement */
} image_reloc;

/* A keel_section, whose bytes are in IMAGE_SIDE_DATA. */
typedef struct image_side_table {
    uint64_t tag;
    uint64_t offset;
    uint64_t size;
} image_side_table;

/* There is one for each object, if they are many. The tables of objects, relocations and side
 * tables are then payload, whose rows are checked as they are used. */
typedef struct image_index_row {
    uint64_t first_side_table; /* of this object */
    uint64_t by_address;       /* in row n, the object that has the nth address */
} image_index_row;

/* An import that leads into the image or an ancestor, and needs no binding. They ascend. */
typedef struct image_link {
    uint64_t import;
    uint64_t segment; /* these two are as a root's */
    uint64_t offset;
} image_link;

/* The slot that the code takes a subprimitive to have. */
typedef struct image_purified {
    uint64_t import;
    uint64_t slot;
} image_purified;

/* Addresses that pointers may hold although they are in no image. */
typedef struct image_outside {
    uint64_t start;
    uint64_t size;
} image_outside;

/* A patch site. They go object by object, and within one by number. */
typedef struct image_site {
    uint64_t object;
    uint64_t offset;
    uint64_t kind; /* a name, which is empty for a plain word */
    uint64_t use;  /* a keel_site_use */
} image_site;

/* A site that gets a copy of a cell. They ascend. */
typedef struct image_host_site {
    uint64_t site;
    uint64_t import;
} image_host_site;

/* Its runs follow those of the block before. */
typedef struct image_block {
    uint64_t name;
    uint64_t size;
    uint64_t run_count;
} image_block;

/* Part of a block that is not all zeros. A block's runs ascend. */
typedef struct image_run {
    uint64_t offset;
    uint64_t size;
    uint64_t source; /* in IMAGE_PAGES */
} image_run;

/* A keel_model is one of these, its tags and its kinds. nodes.h describes the index of nodes. */
typedef struct image_model_row {
    uint64_t alignment;
} image_model_row;

typedef struct image_tag {
    uint64_t mask;
    uint64_t bits;
    uint64_t meaning;
} image_tag;

typedef struct image_kind {
    uint64_t name;
    uint64_t layout; /* a name */
    uint64_t storage;
    uint64_t length_unit;
    uint64_t length_shift;
    uint64_t length_bits;
} image_kind;

/* Copies a record from the file's byte order to the host's, or back. */
static inline void image_copy_record(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        uint64_t word = keel_read((const uint8_t *)from + i, sizeof word, KEEL_LITTLE_ENDIAN);
        memcpy((uint8_t *)to + i, &word, sizeof word);
    }
}

/* Whether `size` bytes at `offset` lie within `limit`, for any values. */
static inline bool image_within(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}

static inline bool image_holds(keel_range range, keel_addr address)
{
    return address - range.start < range.size;
}

static inline bool image_overlap(keel_range a, keel_range b)
{
    return a.size > 0 && b.size > 0 && (image_holds(a, b.start) || image_holds(b, a.start));
}

static inline bool image_is_power_of_two(uint64_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

/* Whether a machine has all of these addresses, and the one past them. */
static inline bool image_addressable(uint64_t word_size, keel_addr start, uint64_t size)
{
    return image_within(start, size, UINT64_MAX >> (64 - 8 * word_size));
}

/* XXH3, 64 bits, seed 0. */
uint64_t keel_image_checksum(const void *bytes, size_t size);

#endif
