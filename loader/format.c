/* The facts of the image file that are data. */
#include "format.h"

const image_section_kind keel_image_sections[IMAGE_SECTION_COUNT] = {
    [IMAGE_STRINGS] = {"strings", .row_size = 1},
    [IMAGE_FEATURES] = {"features", .row_size = sizeof(image_feature)},
    [IMAGE_ROOTS] = {"roots", .row_size = sizeof(image_root)},
    [IMAGE_IMPORTS] = {"imports", .row_size = sizeof(image_import)},
    [IMAGE_HOST_SLOTS] = {"hostslot", .row_size = sizeof(image_host_slot)},
    [IMAGE_OBJECTS] = {"objects", .row_size = sizeof(image_object)},
    [IMAGE_RELOCS] = {"relocs", .row_size = sizeof(image_reloc)},
    [IMAGE_SIDE_TABLES] = {"sidetabs", .row_size = sizeof(image_side_table)},
    [IMAGE_SIDE_DATA] = {"sidedata", .row_size = 1, .payload = true},
    [IMAGE_BLOCKS] = {"blocks", .row_size = sizeof(image_block)},
    [IMAGE_RUNS] = {"runs", .row_size = sizeof(image_run)},
    [IMAGE_MODEL] = {"model", .row_size = sizeof(image_model_row), .optional = true},
    [IMAGE_TAGS] = {"tags", .row_size = sizeof(image_tag), .optional = true},
    [IMAGE_KINDS] = {"kinds", .row_size = sizeof(image_kind), .optional = true},
    [IMAGE_IMMUTABLE_NODES] = {"imm.node", .row_size = 1, .payload = true, .optional = true},
    [IMAGE_MUTABLE_NODES] = {"mut.node", .row_size = 1, .payload = true, .optional = true},
    [IMAGE_IMMUTABLE_POINTERS] = {"imm.ptrs", .row_size = 1, .payload = true},
    [IMAGE_MUTABLE_POINTERS] = {"mut.ptrs", .row_size = 1, .payload = true},
    [IMAGE_MUTABLE_IMMEDIATES] = {"mut.imms", .row_size = 1, .payload = true, .optional = true},
    [IMAGE_PARENT] = {"parent", .row_size = sizeof(image_parent)},
    [IMAGE_CHANGES] = {"changes", .row_size = sizeof(image_change)},
    [IMAGE_CHANGED_WORDS] = {"chg.data", .row_size = 1, .payload = true},
    [IMAGE_CHANGED_POINTERS] = {"chg.ptrs", .row_size = 1, .payload = true},
    [IMAGE_CODE] = {"imm.code", .row_size = 1, .payload = true},
    [IMAGE_IMMUTABLE] = {"imm.data", .row_size = 1, .payload = true},
    [IMAGE_MUTABLE] = {"mut.data", .row_size = 1, .payload = true},
    [IMAGE_PAGES] = {"pages", .row_size = 1, .payload = true},
};

const image_section_id keel_image_segment_sections[SEGMENT_COUNT] = {
    [SEGMENT_CODE] = IMAGE_CODE,
    [SEGMENT_IO] = IMAGE_IMPORTS,
    [SEGMENT_IMMUTABLE] = IMAGE_IMMUTABLE,
    [SEGMENT_MUTABLE] = IMAGE_MUTABLE,
};
