/* Checking a VM's model, and laying its kinds out for a word size. */
#include "model.h"

#define BLANKS " \t"

enum {
    DEFAULT_ALIGNMENT = 8,
    GREATEST_ALIGNMENT = 256,
    MOST_KINDS = 1 << 16,
    LEAST_WORD_BITS = 32,
};

static const struct {
    const char *name;
    uint8_t size; /* 0 for a word */
} types[FIELD_TYPE_COUNT] = {
    [FIELD_VALUE] = {"value", 0}, [FIELD_POINTER] = {"pointer", 0}, [FIELD_END] = {"end", 0},
    [FIELD_HOST] = {"host", 0},   [FIELD_HEADER] = {"header", 0},   [FIELD_INT] = {"int", 0},
    [FIELD_UINT] = {"uint", 0},   [FIELD_SCRATCH] = {"scratch", 0}, [FIELD_U8] = {"u8", 1},
    [FIELD_U16] = {"u16", 2},     [FIELD_U32] = {"u32", 4},         [FIELD_U64] = {"u64", 8},
    [FIELD_I8] = {"i8", 1},       [FIELD_I16] = {"i16", 2},         [FIELD_I32] = {"i32", 4},
    [FIELD_I64] = {"i64", 8},     [FIELD_F32] = {"f32", 4},         [FIELD_F64] = {"f64", 8},
};

const char *keel_model_type_name(model_type type)
{
    return types[type].name;
}

/* FIELD_TYPE_COUNT if there is none of this name. */
static model_type find_type(const char *name, size_t length)
{
    model_type type = 0;
    while (type < FIELD_TYPE_COUNT &&
           (strlen(types[type].name) != length || memcmp(types[type].name, name, length) != 0))
        type++;
    return type;
}

static keel_status add_field(const image_model *model, model_shape *shape, model_type type,
                             bool repeats, keel_error *error)
{
    if (shape->tail.size != 0)
        return keel_fail(error, KEEL_INVALID, "only the last field can repeat");
    if (shape->field_count == KEEL_MOST_FIELDS)
        return keel_fail(error, KEEL_INVALID, "it has more than %d fields", KEEL_MOST_FIELDS);
    if (type == FIELD_HEADER && (repeats || shape->header_end != 0))
        return keel_fail(error, KEEL_INVALID, "it has more than one header");

    model_field field = {.type = (uint8_t)type,
                         .size = types[type].size ? types[type].size : (uint8_t)model->word_size};
    field.offset = (uint16_t)keel_align_up(shape->size, field.size);
    shape->padded |= field.offset != shape->size || type == FIELD_SCRATCH;
    shape->size = field.offset + (repeats ? 0U : field.size);
    if (type == FIELD_HEADER)
        shape->header_end = shape->size;
    if (repeats)
        shape->tail = field;
    else
        shape->fields[shape->field_count++] = field;
    return KEEL_OK;
}

static keel_status read_layout(const image_model *model, model_shape *shape, keel_error *error)
{
    const char *text = shape->kind.layout;
    while (*(text += strspn(text, BLANKS))) {
        size_t length = strcspn(text, BLANKS);
        bool repeats = text[length - 1] == '*';
        model_type type = find_type(text, length - repeats);
        if (type == FIELD_TYPE_COUNT)
            return keel_fail(error, KEEL_INVALID, "\"%.*s\" is no type of field",
                             length < 40 ? (int)length : 40, text);
        keel_status status = add_field(model, shape, type, repeats, error);
        if (status != KEEL_OK)
            return status;
        text += length;
    }
    return KEEL_OK;
}

static keel_status compile_kind(const image_model *model, model_shape *shape, keel_error *error)
{
    const keel_length *length = &shape->kind.length;
    if ((unsigned)shape->kind.storage > KEEL_NODE_UNIQUE)
        return keel_fail(error, KEEL_INVALID, "there is no such storage");
    if ((unsigned)length->unit > KEEL_LENGTH_NODE_BYTES)
        return keel_fail(error, KEEL_INVALID, "there is no such unit of length");
    if (length->shift >= LEAST_WORD_BITS || length->shift + length->bits > 64)
        return keel_fail(error, KEEL_INVALID, "its length is outside its header");
    keel_status status = read_layout(model, shape, error);
    if (status == KEEL_OK && length->unit != KEEL_LENGTH_NONE && shape->header_end == 0)
        return keel_fail(error, KEEL_INVALID, "it has a length, and no header");
    return status;
}

static keel_status compile_kinds(const keel_model *declared, image_model *model, keel_error *error)
{
    if (declared->kind_count == 0 || declared->kind_count > MOST_KINDS)
        return keel_fail(error, KEEL_INVALID, "a model has from 1 to %d kinds", MOST_KINDS);
    model->shapes = keel_allocate(model->allocator, declared->kind_count * sizeof *model->shapes);
    if (!model->shapes)
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    model->shape_count = (uint32_t)declared->kind_count;
    for (size_t i = 0; i < declared->kind_count; i++) {
        const keel_node_kind *kind = &declared->kinds[i];
        if (!kind->name || !kind->layout)
            return keel_fail(error, KEEL_INVALID, "kind %zu has no name or no layout", i);
        model->shapes[i].kind = *kind;
        if (compile_kind(model, &model->shapes[i], error) != KEEL_OK)
            return keel_error_locate(error, "kind \"%.100s\"", kind->name);
    }
    return KEEL_OK;
}

/* NULL if nothing is wrong. */
static const char *fault_of(const image_model *model, const keel_tag *tag)
{
    if ((unsigned)tag->meaning > KEEL_TAG_POINTER)
        return "there is no such meaning";
    if (tag->bits & ~tag->mask)
        return "its bits are outside its mask";
    if (tag->meaning == KEEL_TAG_POINTER && tag->mask >= model->alignment)
        return "a pointer's mask must be less than the alignment";
    return NULL;
}

/* The last tag goes in first, so that the first to match wins. */
static keel_status compile_tags(const keel_model *declared, image_model *model, keel_error *error)
{
    if (declared->tag_count > KEEL_COUNT(model->tags))
        return keel_fail(error, KEEL_INVALID, "a model has at most %zu tags",
                         KEEL_COUNT(model->tags));
    model->tag_count = (uint32_t)declared->tag_count;
    for (size_t i = declared->tag_count; i-- > 0;) {
        const keel_tag *tag = &declared->tags[i];
        const char *fault = fault_of(model, tag);
        if (fault)
            return keel_fail(error, KEEL_INVALID, "tag %zu: %s", i, fault);
        model->tags[i] = *tag;
        for (size_t byte = 0; byte < KEEL_COUNT(model->meanings); byte++) {
            if ((byte & tag->mask) == tag->bits) {
                model->meanings[byte] = (uint8_t)tag->meaning;
                model->masks[byte] = tag->mask;
            }
        }
    }
    return KEEL_OK;
}

keel_status keel_model_compile(const keel_model *declared, uint32_t word_size,
                               const keel_allocator *allocator, image_model *model,
                               keel_error *error)
{
    uint32_t alignment = declared->alignment ? declared->alignment : DEFAULT_ALIGNMENT;
    *model = (image_model){.allocator = allocator, .word_size = word_size, .alignment = alignment};
    if (alignment > GREATEST_ALIGNMENT || (alignment & (alignment - 1)) != 0)
        return keel_fail(error, KEEL_INVALID, "a model's alignment is a power of two up to %d",
                         GREATEST_ALIGNMENT);
    keel_status status = compile_tags(declared, model, error);
    return status == KEEL_OK ? compile_kinds(declared, model, error) : status;
}

void keel_model_free(image_model *model)
{
    keel_release(model->allocator, model->shapes);
    model->shapes = NULL;
    model->shape_count = 0;
}

uint64_t keel_model_length(const image_model *model, const model_shape *shape, uint64_t count)
{
    keel_length_unit unit = shape->kind.length.unit;
    uint64_t size = model_node_size(shape, count);
    if (unit == KEEL_LENGTH_WORDS || unit == KEEL_LENGTH_BYTES)
        size -= shape->header_end;
    if (unit == KEEL_LENGTH_WORDS || unit == KEEL_LENGTH_NODE_WORDS)
        return (size + model->word_size - 1) >> keel_lowest_bit(model->word_size);
    return size;
}

uint64_t keel_model_length_mask(const image_model *model, const model_shape *shape)
{
    const keel_length *length = &shape->kind.length;
    uint64_t ones = length->bits ? UINT64_MAX >> (64 - length->bits) : UINT64_MAX;
    return ones << length->shift & UINT64_MAX >> (64 - 8 * model->word_size);
}
