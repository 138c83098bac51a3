/* Finding immutable nodes that are equal: of one kind, with the same bytes, and with pointers to
 * nodes that are the same or equal in turn.
 *
 * A node is classed after all that it leads to, by a key that names their classes. Where immutable
 * nodes form a cycle, the one that is still open stands for itself. */
#include "graph.h"

/* Its key follows: a clean copy of a node with zeros for pointers, then a `link` for each. */
typedef struct class_record {
    keel_node first;
    size_t key_size;
} class_record;

typedef struct link {
    uint64_t field;
    keel_addr pointer;
} link;

typedef struct frame {
    keel_node node;
    uint64_t field; /* the next to look at */
} frame;

static const model_shape *shape_of(const keel_image_writer *writer, const keel_node *node)
{
    return &writer->graph->model.shapes[node->kind];
}

static bool can_merge(const keel_image_writer *writer, const keel_node *node)
{
    return shape_of(writer, node)->kind.storage == KEEL_NODE_IMMUTABLE;
}

static class_record record_of(const graph_classes *classes, uint64_t class)
{
    class_record record;
    memcpy(&record, classes->records.bytes + class - 1, sizeof record);
    return record;
}

/* Replaces a node with the first of its class. False if it has not been met. */
KEEL_INLINE bool to_first(const keel_image_writer *writer, keel_node *node)
{
    graph_classes *classes = &writer->graph->classes;
    const uint64_t word = node->address >> writer->graph->word_shift;
    const mark_group *group = marks_group(&classes->marks, word);
    if (!group || !keel_has_bit(group->met, word % 64))
        return false;
    if (keel_has_bit(group->shared, word % 64))
        *node = record_of(classes, table_get(&classes->by_address, node->address)).first;
    return true;
}

/* Whether a field leads to a node that can be merged. The walk reports one that leads nowhere. */
static bool leads_to_mergeable(keel_image_writer *writer, const keel_node *node, uint64_t field,
                               writer_target *target)
{
    uint64_t offset;
    model_type type = graph_field(shape_of(writer, node), field, &offset);
    if (type > FIELD_END)
        return false;
    uint64_t word = writer_load(writer, (const uint8_t *)node->bytes + offset);
    pointer_form form;
    return graph_is_pointer(&writer->graph->model, type, word, &form) &&
           writer_follow(writer, word, form, target) && !target->extent &&
           can_merge(writer, &target->node);
}

static bool append_key(keel_image_writer *writer, const keel_node *node)
{
    graph_classes *classes = &writer->graph->classes;
    const model_shape *shape = shape_of(writer, node);
    size_t start = classes->records.size;
    if (!keel_writer_append(writer, &classes->records, node->bytes,
                            (size_t)model_node_size(shape, node->count)))
        return false;
    if (shape->padded)
        keel_graph_scrub(shape, node->count, classes->records.bytes + start);
    for (uint64_t field = 0; field < graph_field_count(shape, node->count); field++) {
        writer_target target;
        if (!leads_to_mergeable(writer, node, field, &target))
            continue;
        if (!to_first(writer, &target.node))
            return keel_graph_misdescribed(writer, target.node.address, CHANGED_IN_WALK);
        uint64_t offset;
        graph_field(shape, field, &offset);
        writer_store(writer, classes->records.bytes + start + offset, 0);
        link to = {field, target.node.address + target.offset};
        if (!keel_writer_append(writer, &classes->records, &to, sizeof to))
            return false;
    }
    return writer->error.status == KEEL_OK;
}

static bool same_key(const graph_classes *classes, uint64_t class, const class_record *record,
                     const uint8_t *key)
{
    class_record other = record_of(classes, class);
    return other.first.kind == record->first.kind && other.first.count == record->first.count &&
           other.key_size == record->key_size &&
           memcmp(classes->records.bytes + class - 1 + sizeof other, key, other.key_size) == 0;
}

/* Starts a class for the node, and takes it back if there is an equal one. */
static bool classify(keel_image_writer *writer, const keel_node *node)
{
    graph_classes *classes = &writer->graph->classes;
    size_t start = classes->records.size;
    class_record record = {.first = *node};
    if (!writer_reserve(writer, &classes->records, sizeof record))
        return false;
    classes->records.size += sizeof record;
    if (!append_key(writer, node))
        return false;
    const uint8_t *key = classes->records.bytes + start + sizeof record;
    record.key_size = classes->records.size - start - sizeof record;
    memcpy(classes->records.bytes + start, &record, sizeof record);

    /* Keys with one hash take the odd numbers that follow it. */
    uint64_t hash = (keel_image_checksum(key, record.key_size) + 2 * (uint64_t)node->kind) | 1;
    for (uint64_t class; (class = table_get(&classes->by_hash, hash)) != 0; hash += 2) {
        if (same_key(classes, class, &record, key)) {
            const uint64_t word = node->address >> writer->graph->word_shift;
            marks_share(&classes->marks, marks_group(&classes->marks, word), word);
            classes->records.size = start;
            return table_put(writer, &classes->by_address, node->address, class);
        }
    }
    return table_put(writer, &classes->by_hash, hash, (uint64_t)start + 1);
}

static bool push_if_new(keel_image_writer *writer, const keel_node *node)
{
    graph_classes *classes = &writer->graph->classes;
    bool is_new;
    if (!marks_meet(writer, &classes->marks, node->address >> writer->graph->word_shift, &is_new))
        return false;
    if (!is_new)
        return true;
    if (model_node_size(shape_of(writer, node), node->count) > graph_segment_limit(writer->machine))
        return keel_graph_too_large(writer);
    if (!writer_reserve(writer, &classes->stack, sizeof(frame)))
        return false;
    *(frame *)(void *)(classes->stack.bytes + classes->stack.size) = (frame){*node, 0};
    classes->stack.size += sizeof(frame);
    return true;
}

bool keel_graph_merge(keel_image_writer *writer, keel_node *node)
{
    graph_classes *classes = &writer->graph->classes;
    if (!can_merge(writer, node) || to_first(writer, node))
        return true;
    bool ok = push_if_new(writer, node);
    while (ok && classes->stack.size > 0) {
        frame *top = (frame *)(void *)(classes->stack.bytes + classes->stack.size) - 1;
        writer_target target;
        if (top->field == graph_field_count(shape_of(writer, &top->node), top->node.count)) {
            ok = classify(writer, &top->node);
            classes->stack.size -= sizeof *top;
        } else if (leads_to_mergeable(writer, &top->node, top->field++, &target)) {
            ok = push_if_new(writer, &target.node);
        }
    }
    return ok && to_first(writer, node);
}

void keel_graph_free_classes(const keel_allocator *allocator, graph_classes *classes)
{
    keel_marks_free(allocator, &classes->marks);
    table_free(allocator, &classes->by_address);
    table_free(allocator, &classes->by_hash);
    keel_image_buffer_free(allocator, &classes->records);
    keel_image_buffer_free(allocator, &classes->stack);
}
