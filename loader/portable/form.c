/* The words of the portable text, and its names for places within nodes. */
#include "form.h"

#include <inttypes.h>

const char *const keel_portable_meanings[] = {"unsigned", "signed", "pointer", NULL};
const char *const keel_portable_storages[] = {"mutable", "immutable", "unique", NULL};
const char *const keel_portable_units[] = {"none",       "words",      "bytes",
                                           "node-words", "node-bytes", NULL};

bool keel_portable_offset(const model_shape *shape, uint64_t count, model_type type, uint64_t index,
                          uint64_t *offset)
{
    const uint64_t total = shape->field_count + count;
    if (type == FIELD_END ? index == 0 || index > total : index > 0 && index >= total)
        return false;
    graph_field(shape, index, offset);
    /* Padding comes after the end of a fixed field, but a tail with nothing in it ends at its
     * start. */
    if (type == FIELD_END && index < shape->field_count)
        *offset = (uint64_t)shape->fields[index - 1].offset + shape->fields[index - 1].size;
    return true;
}

bool keel_portable_index(const model_shape *shape, uint64_t count, model_type type, uint64_t offset,
                         uint64_t *index)
{
    *index = 0;
    if (shape->tail.size != 0 && offset >= shape->size)
        *index = shape->field_count + (offset - shape->size) / shape->tail.size;
    while (*index < shape->field_count && shape->fields[*index].offset < offset)
        ++*index;
    uint64_t meant;
    return keel_portable_offset(shape, count, type, *index, &meant) && meant == offset;
}

bool keel_portable_locate(keel_error *error, uint32_t node, const model_shape *shape,
                          uint64_t index)
{
    keel_error_locate(error, "%.100s @%" PRIu32 ", field %" PRIu64, shape->kind.name, node, index);
    return false;
}
