/* The facts of the image file that are data, and its checksum. */
#include "format.h"

/* Compiled in, since loading one more shared library takes longer than verifying a small image. */
#define XXH_INLINE_ALL
#include <xxhash.h>

const image_section_kind keel_image_sections[IMAGE_SECTION_COUNT] = {
    [IMAGE_STRINGS] = {"strings", 1, false},
    [IMAGE_FEATURES] = {"features", sizeof(image_feature), false},
    [IMAGE_ROOTS] = {"roots", sizeof(image_root), false},
    [IMAGE_IMPORTS] = {"imports", sizeof(image_import), false},
    [IMAGE_HOST_SLOTS] = {"hostslot", sizeof(image_host_slot), false},
    [IMAGE_OBJECTS] = {"objects", sizeof(image_object), false},
    [IMAGE_RELOCS] = {"relocs", sizeof(image_reloc), false},
    [IMAGE_SIDE_TABLES] = {"sidetabs", sizeof(image_side_table), false},
    [IMAGE_SIDE_DATA] = {"sidedata", 1, true},
    [IMAGE_BLOCKS] = {"blocks", sizeof(image_block), false},
    [IMAGE_RUNS] = {"runs", sizeof(image_run), false},
    [IMAGE_IMMUTABLE_POINTERS] = {"imm.ptrs", 1, true},
    [IMAGE_MUTABLE_POINTERS] = {"mut.ptrs", 1, true},
    [IMAGE_CODE] = {"imm.code", 1, true},
    [IMAGE_IMMUTABLE] = {"imm.data", 1, true},
    [IMAGE_MUTABLE] = {"mut.data", 1, true},
    [IMAGE_PAGES] = {"pages", 1, true},
};

const image_section_id keel_image_segment_sections[SEGMENT_COUNT] = {
    [SEGMENT_CODE] = IMAGE_CODE,
    [SEGMENT_IO] = IMAGE_IMPORTS,
    [SEGMENT_IMMUTABLE] = IMAGE_IMMUTABLE,
    [SEGMENT_MUTABLE] = IMAGE_MUTABLE,
};

uint64_t keel_image_checksum(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}
