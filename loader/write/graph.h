/* A writer's graph, and how a pointer is followed to the extent or the node that it leads to. */
#ifndef KEEL_LOADER_GRAPH_H
#define KEEL_LOADER_GRAPH_H

#include "marks.h"

/* A place is where a node is before the segments have addresses: an offset, with the top bit set
 * for the mutable segment. A slot holds one in bytes, tag included, and the marks one in words. */
#define PLACE_WORDS (UINT64_C(1) << 31)

/* The most bytes that a segment with nodes can have. */
static inline uint64_t graph_segment_limit(const keel_machine *machine)
{
    return machine->word_size == 8 ? 8 * PLACE_WORDS : PLACE_WORDS;
}

static inline uint64_t graph_mutable_bit(const keel_machine *machine)
{
    return KEEL_BIT(8 * machine->word_size - 1);
}

/* Classes of equal immutable nodes (merge.c). */
typedef struct graph_classes {
    writer_marks marks;      /* a node is `shared` if it is not the first of its class */
    writer_table by_address; /* of those, to the class: where it starts in `records`, plus one */
    writer_table by_hash;
    image_buffer records;
    image_buffer stack;
} graph_classes;

struct writer_graph {
    keel_graph vm;
    image_model model;
    uint32_t word_shift;
    writer_table bindings; /* a host address to its index in vm.bindings, plus one */
    writer_table imports;  /* and, once a field has held it, to its row of the imports, plus one */
    writer_marks marks;
    graph_classes classes;
};

/* Gives the writer a graph, whose model the caller then compiles or reads. NULL on failure. */
writer_graph *keel_writer_new_graph(keel_image_writer *writer, const keel_graph *vm);

/* The import for what a `host` field holds. An error does not say where. */
bool keel_graph_import(keel_image_writer *writer, keel_addr address, uint64_t *import);

/* What a pointer leads to. */
typedef struct writer_target {
    const writer_extent *extent; /* NULL for a node */
    keel_node node;
    uint64_t offset; /* of the pointer from its start, tag included */
} writer_target;

#define CHANGED_IN_WALK "it changed during the walk"

KEEL_COLD bool keel_graph_misdescribed(keel_image_writer *writer, keel_addr pointer,
                                       const char *fault);

KEEL_COLD bool keel_graph_too_large(keel_image_writer *writer);

/* Checks what the VM has said of the node that holds `address`, and completes it. */
KEEL_INLINE bool graph_accept(keel_image_writer *writer, keel_addr pointer, keel_addr address,
                              uint64_t tag_mask, keel_node *node)
{
    const image_model *model = &writer->graph->model;
    if (node->kind >= model->shape_count)
        return keel_graph_misdescribed(writer, pointer, "its kind is not in the model");
    const model_shape *shape = &model->shapes[node->kind];
    uint64_t count = shape->tail.size ? node->count : 0;
    if (count >= 8 * PLACE_WORDS)
        return keel_graph_misdescribed(writer, pointer, "its count is too large");
    uint64_t inside = address - node->address;
    if (inside != 0 && inside >= model_node_size(shape, count))
        return keel_graph_misdescribed(writer, pointer, "the pointer is outside it");
    if (node->address == 0 || (node->address & (model->word_size - 1)) | (inside & tag_mask))
        return keel_graph_misdescribed(writer, pointer, "it is misaligned");
    node->count = (size_t)count;
    if (!node->bytes)
        node->bytes = (const void *)(uintptr_t)node->address;
    return true;
}

/* False if it leads nowhere, which the caller reports, or if the writer has failed. */
KEEL_INLINE bool writer_follow(keel_image_writer *writer, keel_addr pointer, pointer_form form,
                               writer_target *target)
{
    const writer_graph *graph = writer->graph;
    keel_addr address = pointer - (form == FORM_END);
    if (graph && form == FORM_VALUE)
        address = model_untag(&graph->model, pointer);
    target->extent = address - writer->gap.start < writer->gap.size
                         ? NULL
                         : keel_writer_extent_holding(writer, address);
    if (graph && !target->extent) {
        const keel_graph *vm = &graph->vm;
        bool tagged =
            form == FORM_VALUE || (form == FORM_EITHER && model_is_pointer(&graph->model, pointer));
        uint64_t tag_mask = tagged ? graph->model.masks[pointer & 0xff] : 0;
        address &= ~tag_mask;
        target->node = (keel_node){.address = address};
        if (tagged ? vm->describe(vm->self, pointer, &target->node)
                   : vm->describe_interior &&
                         vm->describe_interior(vm->self, address, &target->node)) {
            target->offset = pointer - target->node.address;
            return graph_accept(writer, pointer, address, tag_mask, &target->node);
        }
    }
    if (!target->extent && form != FORM_VALUE)
        target->extent = keel_writer_extent_touching(writer, pointer);
    if (target->extent)
        target->offset = pointer - target->extent->source;
    return target->extent != NULL;
}

/* Whether a field of this type that holds `word` is a pointer, and of which form. */
KEEL_INLINE bool graph_is_pointer(const image_model *model, model_type type, uint64_t word,
                                  pointer_form *form)
{
    *form = type == FIELD_VALUE ? FORM_VALUE : type == FIELD_END ? FORM_END : FORM_PLAIN;
    return type == FIELD_VALUE ? model_is_pointer(model, word) : type <= FIELD_END && word != 0;
}

/* How many of a node's first fields to look at for addresses: a tail of raw data has none. */
static inline uint64_t graph_field_count(const model_shape *shape, uint64_t count)
{
    return shape->field_count + (shape->tail.type <= FIELD_HOST ? count : 0);
}

static inline model_type graph_field(const model_shape *shape, uint64_t index, uint64_t *offset)
{
    if (index < shape->field_count) {
        *offset = shape->fields[index].offset;
        return (model_type)shape->fields[index].type;
    }
    *offset = model_node_size(shape, index - shape->field_count);
    return (model_type)shape->tail.type;
}

/* Zeroes the padding and the scratch fields in a copy of a node of a `padded` shape. */
void keel_graph_scrub(const model_shape *shape, uint64_t count, uint8_t *copy);

/* Replaces a node with the one that stands for all that are equal to it. */
bool keel_graph_merge(keel_image_writer *writer, keel_node *node);
void keel_graph_free_classes(const keel_allocator *allocator, graph_classes *classes);

/* After the walk, where a node is that a root or a pending slot leads to. */
bool keel_graph_place(keel_image_writer *writer, keel_node *node, image_segment_id *segment,
                      uint64_t *offset);

#endif
