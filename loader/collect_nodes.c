/* Going through the nodes of a loaded image. Only a program that does so links the model. */
#include "loaded.h"
#include "nodes.h"

static keel_status visit_segment(const keel_image *image, const image_model *model,
                                 image_segment_id id, keel_node_visitor *visit, void *self,
                                 keel_error *error)
{
    const image_segment *segment = &image->segments[id];
    node_cursor cursor = keel_nodes_begin(&image->contents, model, id);
    while (keel_nodes_next(&cursor))
        visit(self, &(keel_node){.address = segment->address + cursor.offset,
                                 .kind = cursor.kind,
                                 .count = (size_t)cursor.count,
                                 .bytes = segment->bytes + cursor.offset});
    return keel_nodes_end(&cursor, error);
}

keel_status keel_image_each_node(const keel_image *image, keel_node_visitor *visit, void *self,
                                 keel_error *error)
{
    keel_status status = KEEL_OK;
    for (; image && status == KEEL_OK; image = image->parent) {
        if (!image_has_model(&image->contents))
            continue;
        image_model model;
        status = keel_model_read(&image->contents, image->allocator, &model, error);
        for (image_segment_id id = SEGMENT_IMMUTABLE; id <= SEGMENT_MUTABLE && status == KEEL_OK;
             id++)
            status = visit_segment(image, &model, id, visit, self, error);
        keel_model_free(&model);
    }
    return status;
}
