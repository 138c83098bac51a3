/* A VM's model worked out for one word size: what each tag means, and where each field lies. */
#ifndef KEEL_LOADER_MODEL_H
#define KEEL_LOADER_MODEL_H

#include <keel/graph.h>

/* Those that may hold an address come first, and those of one word before the rest. */
typedef enum model_type {
    FIELD_VALUE,
    FIELD_POINTER,
    FIELD_END,
    FIELD_HOST,
    FIELD_HEADER,
    FIELD_INT,
    FIELD_UINT,
    FIELD_SCRATCH,
    FIELD_U8,
    FIELD_U16,
    FIELD_U32,
    FIELD_U64,
    FIELD_I8,
    FIELD_I16,
    FIELD_I32,
    FIELD_I64,
    FIELD_F32,
    FIELD_F64,
    FIELD_TYPE_COUNT
} model_type;

typedef struct model_field {
    uint8_t type; /* a model_type */
    uint8_t size;
    uint16_t offset;
} model_field;

typedef struct model_shape {
    keel_node_kind kind;
    uint32_t field_count; /* without the tail */
    uint32_t size;        /* without the tail's elements */
    uint32_t header_end;  /* 0 if it has no header */
    bool padded;          /* some of `size` is in no field, or in a scratch one */
    model_field tail;     /* the first of the repeated fields; its size is 0 if none repeats */
    model_field fields[KEEL_MOST_FIELDS];
} model_shape;

/* Its names and layouts are the declaration's own texts, or the image's. */
typedef struct image_model {
    const keel_allocator *allocator;
    uint32_t word_size;
    uint32_t alignment; /* as declared, with 8 for 0 */
    uint32_t tag_count;
    uint32_t shape_count;
    model_shape *shapes; /* by kind */
    keel_tag tags[256];
    uint8_t meanings[256]; /* the keel_tag_meaning of a value, by its low byte */
    uint8_t masks[256];    /* and its tag's mask */
} image_model;

/* Fails with KEEL_INVALID, naming the tag or the kind. Free the model either way. */
keel_status keel_model_compile(const keel_model *declared, uint32_t word_size,
                               const keel_allocator *allocator, image_model *model,
                               keel_error *error);
void keel_model_free(image_model *model);

/* As a layout spells it. */
const char *keel_model_type_name(model_type type);

/* What a node's header should say, for a kind whose length has a unit. */
uint64_t keel_model_length(const image_model *model, const model_shape *shape, uint64_t count);

/* The bits of a header that hold its length, in place. */
uint64_t keel_model_length_mask(const image_model *model, const model_shape *shape);

static inline uint64_t model_node_size(const model_shape *shape, uint64_t count)
{
    return shape->size + count * shape->tail.size;
}

/* The room that a node takes in an image. An empty one needs an address of its own too. */
static inline uint64_t model_node_stride(const image_model *model, uint64_t size)
{
    return keel_align_up(size + (size == 0),
                         model->alignment > model->word_size ? model->alignment : model->word_size);
}

static inline keel_addr model_untag(const image_model *model, uint64_t value)
{
    return value & ~(uint64_t)model->masks[value & 0xff];
}

static inline bool model_is_pointer(const image_model *model, uint64_t value)
{
    return model->meanings[value & 0xff] == KEEL_TAG_POINTER && model_untag(model, value) != 0;
}

#endif
