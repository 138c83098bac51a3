/* The nodes of one segment, each found from any of its addresses in constant time. */
#ifndef KEEL_LOADER_NODE_TABLE_H
#define KEEL_LOADER_NODE_TABLE_H

#include "nodes.h"

enum {
    NODE_BUCKET_SIZE = 128
};

/* Like nodes that follow one another. */
typedef struct node_run {
    uint64_t offset; /* from the table's first node */
    uint64_t count;  /* of each one's tail */
    uint32_t kind;
    uint32_t number; /* of its first node, among the table's */
} node_run;

typedef struct node_table {
    const image_model *model;
    keel_addr address; /* of the first node */
    const uint8_t *bytes;
    uint64_t size;
    uint32_t node_count;
    KEEL_ARRAY(node_run) runs;
    KEEL_ARRAY(uint32_t) buckets; /* for every NODE_BUCKET_SIZE bytes, the run that has the first */
} node_table;

/* Puts `many` like nodes after the others. False when memory runs out. */
bool keel_node_table_add(node_table *table, uint32_t kind, uint64_t count, uint32_t many);

/* The nodes are at the addresses that the image asks for, with their bytes in the file. Free the
 * table either way. */
keel_status keel_node_table_read(const image_contents *contents, const image_model *model,
                                 image_segment_id segment, node_table *table, keel_error *error);

void keel_node_table_free(const keel_allocator *allocator, const node_table *table);

static inline uint64_t node_run_stride(const image_model *model, const node_run *run)
{
    return model_node_stride(model, model_node_size(&model->shapes[run->kind], run->count));
}

/* The node whose stride holds `address`, and its number. False if there is none. */
KEEL_INLINE bool node_table_find(const node_table *table, keel_addr address, keel_node *node,
                                 uint32_t *number)
{
    const uint64_t offset = address - table->address;
    if (offset >= table->size)
        return false;
    const node_run *run = &table->runs.items[table->buckets.items[offset / NODE_BUCKET_SIZE]];
    const node_run *last = &table->runs.items[table->runs.count - 1];
    while (run < last && run[1].offset <= offset)
        run++;
    const uint64_t stride = node_run_stride(table->model, run);
    const uint64_t before = offset - run->offset < stride ? 0 : (offset - run->offset) / stride;
    const uint64_t start = run->offset + before * stride;
    *node =
        (keel_node){table->address + start, run->kind, (size_t)run->count, table->bytes + start};
    *number = run->number + (uint32_t)before;
    return true;
}

#endif
