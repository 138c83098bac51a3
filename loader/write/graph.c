/* Giving a writer a graph: its model, and the bindings that its host fields name. */
#include "graph.h"

#include <inttypes.h>

static bool add_model(keel_image_writer *writer, const image_model *model)
{
    if (!keel_writer_add_row(writer, IMAGE_MODEL, &(image_model_row){model->alignment}))
        return false;
    for (uint32_t i = 0; i < model->tag_count; i++) {
        const keel_tag *tag = &model->tags[i];
        if (!keel_writer_add_row(writer, IMAGE_TAGS,
                                 &(image_tag){tag->mask, tag->bits, tag->meaning}))
            return false;
    }
    for (uint32_t i = 0; i < model->shape_count; i++) {
        const keel_node_kind *kind = &model->shapes[i].kind;
        image_kind row = {.storage = kind->storage,
                          .length_unit = kind->length.unit,
                          .length_shift = kind->length.shift,
                          .length_bits = kind->length.bits};
        if (!keel_writer_string(writer, kind->name, &row.name) ||
            !keel_writer_string(writer, kind->layout, &row.layout) ||
            !keel_writer_add_row(writer, IMAGE_KINDS, &row))
            return false;
    }
    return true;
}

/* The last goes in first, so that an address with two names is saved under its first. */
static bool index_bindings(keel_image_writer *writer, writer_graph *graph)
{
    for (size_t i = graph->vm.binding_count; i-- > 0;) {
        const keel_binding *binding = &graph->vm.bindings[i];
        keel_addr address = binding->function ? (uintptr_t)binding->function : binding->address;
        if (!binding->name)
            return keel_writer_fail(writer, KEEL_INVALID, "binding %zu has no name", i);
        if (address != 0 && !table_put(writer, &graph->bindings, address, (uint64_t)i + 1))
            return false;
    }
    return true;
}

writer_graph *keel_writer_new_graph(keel_image_writer *writer, const keel_graph *vm)
{
    writer_graph *graph = keel_allocate(writer->allocator, sizeof *graph);
    if (!graph) {
        keel_writer_out_of_memory(writer);
        return NULL;
    }
    graph->vm = *vm;
    graph->word_shift = keel_lowest_bit(writer->machine->word_size);
    writer->graph = graph;
    return index_bindings(writer, graph) ? graph : NULL;
}

void keel_image_set_graph(keel_image_writer *writer, const keel_graph *graph)
{
    if (!keel_writer_is_open(writer))
        return;
    if (writer->graph || !graph->describe) {
        keel_writer_fail(writer, KEEL_INVALID,
                         writer->graph ? "the image has a graph already"
                                       : "the graph has no function to describe its nodes");
        return;
    }
    writer_graph *own = keel_writer_new_graph(writer, graph);
    if (own && keel_model_compile(&graph->model, writer->machine->word_size, writer->allocator,
                                  &own->model, &writer->error) == KEEL_OK)
        add_model(writer, &own->model);
}

void keel_writer_free_graph(keel_image_writer *writer)
{
    writer_graph *graph = writer->graph;
    if (!graph)
        return;
    keel_model_free(&graph->model);
    table_free(writer->allocator, &graph->bindings);
    table_free(writer->allocator, &graph->imports);
    keel_marks_free(writer->allocator, &graph->marks);
    keel_graph_free_classes(writer->allocator, &graph->classes);
    keel_release(writer->allocator, graph);
    writer->graph = NULL;
}

void keel_image_add_value(keel_image_writer *writer, const char *name, uint64_t value)
{
    if (!keel_writer_is_open(writer))
        return;
    if (!writer->graph) {
        keel_writer_fail(writer, KEEL_INVALID, "root \"%.200s\": a value needs a graph", name);
        return;
    }
    value = keel_low_word(writer->machine, value);
    keel_writer_add_root(writer, name, value, !model_is_pointer(&writer->graph->model, value));
}

bool keel_graph_import(keel_image_writer *writer, keel_addr address, uint64_t *import)
{
    writer_graph *graph = writer->graph;
    uint64_t known = table_get(&graph->imports, address);
    if (known != 0) {
        *import = known - 1;
        return true;
    }
    uint64_t index = table_get(&graph->bindings, address);
    if (index == 0)
        return keel_writer_fail(writer, KEEL_INVALID,
                                "the host address %#" PRIx64 " is in no binding", address);
    const keel_binding *binding = &graph->vm.bindings[index - 1];
    return keel_writer_host_import(writer, binding->name, binding->signature, import) &&
           table_put(writer, &graph->imports, address, *import + 1);
}

bool keel_graph_misdescribed(keel_image_writer *writer, keel_addr pointer, const char *fault)
{
    return keel_writer_fail(writer, KEEL_INVALID, "the node described for %#" PRIx64 ": %s",
                            pointer, fault);
}

bool keel_graph_too_large(keel_image_writer *writer)
{
    return keel_writer_fail(writer, KEEL_LIMIT,
                            "a segment with nodes holds at most %" PRIu64 " GiB on %s",
                            graph_segment_limit(writer->machine) >> 30, writer->machine->name);
}

void keel_graph_scrub(const model_shape *shape, uint64_t count, uint8_t *copy)
{
    size_t kept_end = 0;
    for (uint32_t i = 0; i < shape->field_count; i++) {
        const model_field *field = &shape->fields[i];
        if (field->type != FIELD_SCRATCH) {
            memset(copy + kept_end, 0, field->offset - kept_end);
            kept_end = (size_t)field->offset + field->size;
        }
    }
    uint64_t end = model_node_size(shape, shape->tail.type == FIELD_SCRATCH ? count : 0);
    memset(copy + kept_end, 0, (size_t)end - kept_end);
}
