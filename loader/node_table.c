/* Filling a table of nodes, a run at a time or from an image's index. */
#include "node_table.h"

static bool continues_last_run(const node_table *table, const node_run *run)
{
    const node_run *last = table->runs.count ? &table->runs.items[table->runs.count - 1] : NULL;
    return last && last->kind == run->kind && last->count == run->count;
}

bool keel_node_table_add(node_table *table, uint32_t kind, uint64_t count, uint32_t many)
{
    const keel_allocator *allocator = table->model->allocator;
    const node_run run = {table->size, count, kind, table->node_count};
    if (!continues_last_run(table, &run) && !KEEL_PUSH(allocator, table->runs, run))
        return false;
    table->size += many * node_run_stride(table->model, &run);
    table->node_count += many;
    while ((uint64_t)table->buckets.count * NODE_BUCKET_SIZE < table->size) {
        if (!KEEL_PUSH(allocator, table->buckets, table->runs.count - 1))
            return false;
    }
    return true;
}

keel_status keel_node_table_read(const image_contents *contents, const image_model *model,
                                 image_segment_id segment, node_table *table, keel_error *error)
{
    const image_section *section = image_segment_section(contents, segment);
    node_cursor cursor = keel_nodes_begin(contents, model, segment);
    *table = (node_table){.model = model,
                          .address = section->address + cursor.first,
                          .bytes = section->bytes ? section->bytes + cursor.first : NULL};
    for (uint64_t many; (many = keel_nodes_next_run(&cursor)) > 0;) {
        if (many > UINT32_MAX - table->node_count)
            return keel_fail(error, KEEL_LIMIT, "a segment has more nodes than a writer can save");
        if (!keel_node_table_add(table, cursor.kind, cursor.count, (uint32_t)many))
            return image_out_of_memory(error);
    }
    return keel_nodes_end(&cursor, error);
}

void keel_node_table_free(const keel_allocator *allocator, const node_table *table)
{
    keel_release(allocator, table->runs.items);
    keel_release(allocator, table->buckets.items);
}
