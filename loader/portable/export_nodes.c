/* Writing nodes and values as portable text, with a name for the place that each pointer leads to.
 */
#include "exporter.h"

#include <inttypes.h>

static bool list_nodes(exporter *e, image_segment_id segment, uint64_t ir_end, node_table *nodes)
{
    const image_contents *contents = &e->file.contents;
    const uint64_t size = image_segment_size(contents, segment);
    if (size == ir_end)
        return true;
    if (!image_has_model(contents))
        return export_has_regions(e);
    if (keel_node_table_read(contents, &e->model, segment, nodes, &e->out.error) != KEEL_OK)
        return false;
    return size - nodes->size == (ir_end ? model_node_stride(&e->model, ir_end + 1) : 0) ||
           export_has_regions(e);
}

bool keel_export_list_nodes(exporter *e)
{
    return list_nodes(e, SEGMENT_IMMUTABLE, e->ir_end, &e->immutable_nodes) &&
           list_nodes(e, SEGMENT_MUTABLE, 0, &e->mutable_nodes);
}

KEEL_INLINE bool find_node(const exporter *e, keel_addr address, keel_node *node, uint32_t *number)
{
    if (!node_table_find(&e->mutable_nodes, address, node, number))
        return node_table_find(&e->immutable_nodes, address, node, number);
    *number += e->immutable_nodes.node_count;
    return true;
}

KEEL_INLINE bool put_place(exporter *e, model_type type, keel_addr address)
{
    keel_node node;
    uint32_t number;
    uint64_t index = 0;
    if (!find_node(e, address - (type == FIELD_END), &node, &number))
        return false;
    if (address != node.address && !keel_portable_index(&e->model.shapes[node.kind], node.count,
                                                        type, address - node.address, &index))
        return false;
    portable_put_number(&e->out, " @", number);
    if (index > 0)
        portable_put_number(&e->out, ".", index);
    return true;
}

/* False, with nothing printed, if the text has no name for where it leads. */
static bool put_pointer(exporter *e, model_type type, uint64_t word)
{
    keel_addr address = type == FIELD_VALUE ? model_untag(&e->model, word) : word;
    if (!put_place(e, type, address) && (type == FIELD_END || !keel_export_function(e, address)))
        return false;
    if (word != address)
        portable_put_number(&e->out, "+", word - address);
    return true;
}

KEEL_COLD static bool leads_nowhere(exporter *e, uint64_t word)
{
    return EXPORT_FAIL(e, KEEL_UNSUPPORTED,
                       "the pointer %#" PRIx64
                       " is not at the start of a field or of a function, so it "
                       "means nothing on another machine",
                       word);
}

bool keel_export_pointer(exporter *e, uint64_t word)
{
    return (model_is_pointer(&e->model, word) && put_pointer(e, FIELD_VALUE, word)) ||
           put_pointer(e, FIELD_POINTER, word) || leads_nowhere(e, word);
}

KEEL_INLINE void put_integer(exporter *e, model_type type, uint32_t size, uint64_t bits)
{
    const uint64_t sign = KEEL_BIT(8 * size - 1);
    if (portable_is_signed(&e->model, type, bits) && bits & sign)
        portable_put_number(&e->out, " -", 2 * sign - bits);
    else
        portable_put_number(&e->out, " ", bits);
}

void keel_export_immediate(exporter *e, model_type type, uint64_t word)
{
    put_integer(e, type, e->machine->word_size, keel_low_word(e->machine, word));
}

static bool put_field(exporter *e, const model_shape *shape, model_field field, uint64_t bits)
{
    const model_type type = field.type;
    pointer_form form;
    if (graph_is_pointer(&e->model, type, bits, &form))
        return put_pointer(e, type, bits) || leads_nowhere(e, bits);
    if (type == FIELD_HOST && bits > e->host_count)
        return EXPORT_FAIL(e, KEEL_MALFORMED, "it holds an address, and names no import");
    if (type == FIELD_HEADER)
        bits &= ~portable_length_mask(&e->model, shape);
    if (type == FIELD_F32 || type == FIELD_F64)
        keel_portable_put_bits(&e->out, bits, field.size);
    else
        put_integer(e, type, field.size, bits);
    return true;
}

static bool put_node(exporter *e, uint32_t number, const node_run *run, const uint8_t *bytes)
{
    const model_shape *shape = &e->model.shapes[run->kind];
    portable_put_number(&e->out, "\n@", number);
    portable_put_number(&e->out, " ", run->kind);
    if (shape->tail.size != 0)
        portable_put_number(&e->out, "*", run->count);
    for (uint64_t i = 0, end = portable_word_count(shape, run->count); i < end; i++) {
        const model_field field = portable_field(shape, i);
        uint64_t offset;
        graph_field(shape, i, &offset);
        if (!put_field(e, shape, field, portable_load(e->machine, bytes + offset, field.size)))
            return keel_portable_locate(&e->out.error, number, shape, i);
    }
    if (portable_has_string(shape))
        keel_portable_put_string(&e->out, bytes + shape->size, (size_t)run->count);
    return export_is_sound(e);
}

static bool put_table(exporter *e, const node_table *nodes, uint32_t first_number)
{
    for (uint32_t i = 0; i < nodes->runs.count; i++) {
        const node_run *run = &nodes->runs.items[i];
        const uint32_t end = i + 1 < nodes->runs.count ? run[1].number : nodes->node_count;
        const uint8_t *bytes = nodes->bytes + run->offset;
        for (uint32_t number = run->number; number < end; number++) {
            if (!put_node(e, first_number + number, run, bytes))
                return false;
            bytes += node_run_stride(&e->model, run);
        }
    }
    return true;
}

bool keel_export_nodes(exporter *e)
{
    return put_table(e, &e->immutable_nodes, 0) &&
           put_table(e, &e->mutable_nodes, e->immutable_nodes.node_count);
}
