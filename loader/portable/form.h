/* What exporting and importing share: the words of the text, and places within nodes. */
#ifndef KEEL_LOADER_PORTABLE_FORM_H
#define KEEL_LOADER_PORTABLE_FORM_H

#include "write/graph.h"

#include <keel/portable.h>

enum {
    PORTABLE_VERSION = 1
};

/* By the value of each enum, and then NULL. */
extern const char *const keel_portable_meanings[];
extern const char *const keel_portable_storages[];
extern const char *const keel_portable_units[];

/* The nodes are numbered from 0, and lie in that order in a space of their own. */
typedef struct portable_node {
    uint64_t offset;
    uint32_t kind;
    uint32_t count;
} portable_node;

typedef KEEL_ARRAY(portable_node) portable_nodes;

/* The last node that starts at `offset` or before it. There must be one. */
const portable_node *keel_portable_node_at(const portable_nodes *nodes, uint64_t offset);

/* The offset that a field of `type` means by "field `index`" of a node, counting a tail's elements
 * as fields. For an `end` that is where the fields before it end. False if there is no such place.
 */
bool keel_portable_offset(const model_shape *shape, uint64_t count, model_type type, uint64_t index,
                          uint64_t *offset);

/* Its inverse. */
bool keel_portable_index(const model_shape *shape, uint64_t count, model_type type, uint64_t offset,
                         uint64_t *index);

static inline model_field portable_field(const model_shape *shape, uint64_t index)
{
    return index < shape->field_count ? shape->fields[index] : shape->tail;
}

/* A tail of bytes is one string, and each other field a word of the line. */
static inline bool portable_has_string(const model_shape *shape)
{
    return shape->tail.size != 0 && shape->tail.type == FIELD_U8;
}

static inline uint64_t portable_word_count(const model_shape *shape, uint64_t count)
{
    return shape->field_count + (shape->tail.size == 0 || portable_has_string(shape) ? 0 : count);
}

static inline bool portable_is_signed(const image_model *model, model_type type, uint64_t bits)
{
    return type == FIELD_VALUE ? model->meanings[bits & 0xff] == KEEL_TAG_SIGNED
                               : type == FIELD_INT || (type >= FIELD_I8 && type <= FIELD_I64);
}

/* The bits of a header that the text leaves out, as each machine works them out for itself. */
static inline uint64_t portable_length_mask(const image_model *model, const model_shape *shape)
{
    return shape->kind.length.unit == KEEL_LENGTH_NONE ? 0 : keel_model_length_mask(model, shape);
}

/* Says in which field the error arose. Returns false. */
KEEL_COLD bool keel_portable_locate(keel_error *error, uint32_t node, const model_shape *shape,
                                    uint64_t index);

#endif
