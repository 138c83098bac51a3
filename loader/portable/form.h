/* What exporting and importing share: the words of the text, and places within nodes. */
#ifndef KEEL_LOADER_PORTABLE_FORM_H
#define KEEL_LOADER_PORTABLE_FORM_H

#include "node_table.h"
#include "write/graph.h"

#include <keel/portable.h>

enum {
    PORTABLE_VERSION = 1
};

/* By the value of each enum, and then NULL. */
extern const char *const keel_portable_meanings[];
extern const char *const keel_portable_storages[];
extern const char *const keel_portable_units[];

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

/* With a size that the compiler knows, each of these two is one instruction. */
KEEL_INLINE uint64_t portable_load(const keel_machine *machine, const uint8_t *from, size_t size)
{
    return size == 8   ? keel_read(from, 8, machine->byte_order)
           : size == 4 ? keel_read(from, 4, machine->byte_order)
                       : keel_read(from, size, machine->byte_order);
}

KEEL_INLINE void portable_store(const keel_machine *machine, uint8_t *to, size_t size,
                                uint64_t bits)
{
    if (size == 8)
        keel_write(to, 8, machine->byte_order, bits);
    else if (size == 4)
        keel_write(to, 4, machine->byte_order, bits);
    else
        keel_write(to, size, machine->byte_order, bits);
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
