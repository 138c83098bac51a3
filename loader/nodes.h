/* Reading the model and the nodes of an image that was written from a graph.
 *
 * A data segment holds its regions and IR, and then its nodes, one stride after another. Its index
 * is a row of unsigned LEB128 numbers: the offset of the first node, and then for each run of like
 * nodes `kind * 2 + many`, their count if the kind has a tail, and how many they are if `many`. */
#ifndef KEEL_LOADER_NODES_H
#define KEEL_LOADER_NODES_H

#include "contents.h"
#include "model.h"

static inline bool image_has_model(const image_contents *contents)
{
    return contents->sections[IMAGE_MODEL].size > 0;
}

static inline image_section_id image_nodes_of(image_segment_id segment)
{
    return segment == SEGMENT_MUTABLE ? IMAGE_MUTABLE_NODES : IMAGE_IMMUTABLE_NODES;
}

/* Of an image that has one, and has passed keel_image_check. Free the model either way. */
keel_status keel_model_read(const image_contents *contents, const keel_allocator *allocator,
                            image_model *model, keel_error *error);

/* Goes through the nodes of a data segment by address, and trusts nothing in the index. */
typedef struct node_cursor {
    /* The node that keel_nodes_next found. It lies within the segment. */
    uint32_t kind;
    uint64_t offset;
    uint64_t count;
    uint64_t size;

    bool damaged;   /* why keel_nodes_next returned false, if not for the end */
    uint64_t first; /* the offset at which regions and IR end, and the nodes start */

    const image_model *model;
    image_segment_id segment;
    const uint8_t *index;
    const uint8_t *index_end;
    uint64_t next;
    uint64_t left; /* in this run */
    uint64_t segment_size;
} node_cursor;

node_cursor keel_nodes_begin(const image_contents *contents, const image_model *model,
                             image_segment_id segment);
bool keel_nodes_next(node_cursor *cursor);

/* The same for the first of a run of like nodes, passing over the rest. Returns how many they are.
 */
uint64_t keel_nodes_next_run(node_cursor *cursor);

/* Once the cursor has stopped: KEEL_OK if that was at the end. */
keel_status keel_nodes_end(const node_cursor *cursor, keel_error *error);

#endif
