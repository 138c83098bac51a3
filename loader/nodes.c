/* Reading an image's model, and the index of its nodes. */
#include "nodes.h"

static bool read_tags(const image_contents *contents, keel_tag *tags)
{
    for (size_t i = 0; i < image_row_count(contents, IMAGE_TAGS); i++) {
        image_tag row;
        IMAGE_READ_ROW(contents, IMAGE_TAGS, i, &row);
        if ((row.mask | row.bits | row.meaning) > UINT8_MAX)
            return false;
        tags[i] = (keel_tag){(uint8_t)row.mask, (uint8_t)row.bits, (keel_tag_meaning)row.meaning};
    }
    return true;
}

static bool read_kinds(const image_contents *contents, keel_node_kind *kinds)
{
    size_t names = contents->sections[IMAGE_STRINGS].size;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_KINDS); i++) {
        image_kind row;
        IMAGE_READ_ROW(contents, IMAGE_KINDS, i, &row);
        if (row.name >= names || row.layout >= names ||
            (row.storage | row.length_unit | row.length_shift | row.length_bits) > UINT8_MAX)
            return false;
        kinds[i] = (keel_node_kind){
            .name = image_string(contents, row.name),
            .layout = image_string(contents, row.layout),
            .storage = (keel_node_storage)row.storage,
            .length = {(keel_length_unit)row.length_unit, (uint8_t)row.length_shift,
                       (uint8_t)row.length_bits},
        };
    }
    return true;
}

keel_status keel_model_read(const image_contents *contents, const keel_allocator *allocator,
                            image_model *model, keel_error *error)
{
    *model = (image_model){.allocator = allocator};
    image_model_row row;
    IMAGE_READ_ROW(contents, IMAGE_MODEL, 0, &row);
    size_t tag_count = image_row_count(contents, IMAGE_TAGS);
    size_t kind_count = image_row_count(contents, IMAGE_KINDS);
    keel_tag *tags = keel_allocate(allocator, tag_count * sizeof *tags);
    keel_node_kind *kinds = keel_allocate(allocator, kind_count * sizeof *kinds);
    keel_model declared = {tags, tag_count, kinds, kind_count, (uint32_t)row.alignment};

    keel_error cause = {KEEL_OK, ""};
    if (!tags || !kinds)
        keel_fail(&cause, KEEL_NO_MEMORY, "out of memory");
    else if (row.alignment > UINT32_MAX || !read_tags(contents, tags) ||
             !read_kinds(contents, kinds))
        keel_fail(&cause, KEEL_MALFORMED, "a number is out of range");
    else
        keel_model_compile(&declared, (uint32_t)contents->header.word_size, allocator, model,
                           &cause);
    keel_release(allocator, tags);
    keel_release(allocator, kinds);
    if (cause.status == KEEL_OK)
        return KEEL_OK;
    return keel_fail(error, cause.status == KEEL_NO_MEMORY ? KEEL_NO_MEMORY : KEEL_MALFORMED,
                     "its model: %s", cause.message);
}

static uint64_t read_number(node_cursor *cursor)
{
    uint64_t number = 0;
    for (uint32_t shift = 0; shift < 64 && cursor->index < cursor->index_end; shift += 7) {
        uint8_t byte = *cursor->index++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    cursor->damaged = true;
    return 0;
}

node_cursor keel_nodes_begin(const image_contents *contents, const image_model *model,
                             image_segment_id segment)
{
    const image_section *index = &contents->sections[image_nodes_of(segment)];
    uint64_t size = image_segment_size(contents, segment);
    node_cursor cursor = {.model = model, .segment = segment, .first = size, .segment_size = size};
    if (index->size > 0) {
        cursor.index = index->bytes;
        cursor.index_end = index->bytes + index->size;
        uint64_t first = read_number(&cursor);
        if (first > size || first % model_node_stride(model, 0) != 0)
            cursor.damaged = true;
        else
            cursor.first = first;
    }
    cursor.next = cursor.first;
    return cursor;
}

static bool read_run(node_cursor *cursor)
{
    uint64_t code = read_number(cursor);
    if (code / 2 >= cursor->model->shape_count)
        return false;
    cursor->kind = (uint32_t)(code / 2);
    const model_shape *shape = &cursor->model->shapes[cursor->kind];
    cursor->count = shape->tail.size ? read_number(cursor) : 0;
    cursor->size = model_node_size(shape, cursor->count);
    cursor->left = code % 2 ? read_number(cursor) : 1;
    return cursor->count <= cursor->segment_size && cursor->left > 0;
}

bool keel_nodes_next(node_cursor *cursor)
{
    if (cursor->left == 0 && cursor->index == cursor->index_end) {
        cursor->damaged |= cursor->next != cursor->segment_size;
        return false;
    }
    if (cursor->left == 0 && !read_run(cursor))
        cursor->damaged = true;
    uint64_t stride = model_node_stride(cursor->model, cursor->size);
    cursor->damaged |= !image_within(cursor->next, stride, cursor->segment_size);
    if (cursor->damaged)
        return false;
    cursor->offset = cursor->next;
    cursor->next += stride;
    cursor->left--;
    return true;
}

uint64_t keel_nodes_next_run(node_cursor *cursor)
{
    if (!keel_nodes_next(cursor))
        return 0;
    const uint64_t others = cursor->left;
    const uint64_t stride = cursor->next - cursor->offset;
    if (others > 0 && others > (cursor->segment_size - cursor->next) / stride) {
        cursor->damaged = true;
        return 0;
    }
    cursor->next += others * stride;
    cursor->left = 0;
    return 1 + others;
}

keel_status keel_nodes_end(const node_cursor *cursor, keel_error *error)
{
    if (!cursor->damaged)
        return KEEL_OK;
    return keel_fail(error, KEEL_MALFORMED, "section \"%s\": it does not fit its segment",
                     keel_image_sections[image_nodes_of(cursor->segment)].tag);
}
