/* Writing a child: its pointers into its ancestors, and the words of theirs that have changed.
 *
 * Each ancestor's mutable segment, as it is in memory, is compared with what loading the parent
 * afresh would give: its file, and the changes of the images between. */
#include "graph.h"
#include "loaded.h"
#include "nodes.h"

#include <inttypes.h>

static keel_addr saved_start(const keel_image *image, image_segment_id segment)
{
    return image_segment_section(&image->contents, segment)->address;
}

static bool inherit(keel_image_writer *writer, const keel_image *ancestor)
{
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++) {
        writer_extent extent = {.source = ancestor->segments[id].address,
                                .size = image_segment_size(&ancestor->contents, id),
                                .offset = saved_start(ancestor, id),
                                .segment = SEGMENT_INHERITED};
        if (extent.size > 0 && !keel_writer_record_extent(writer, "the parent", extent))
            return false;
    }
    return true;
}

/* NULL if nothing is wrong. */
static const char *fault_of(const keel_image_writer *writer, const image_contents *parent)
{
    if (writer->parent)
        return "the image has a parent already";
    if (strcmp(image_string(parent, parent->header.machine), writer->machine->name) != 0)
        return "the parent is for another target";
    if (strcmp(image_string(parent, parent->header.vm_tag),
               writer_text(writer, writer->contents.header.vm_tag)) != 0)
        return "the parent has another VM tag";
    return NULL;
}

void keel_image_set_parent(keel_image_writer *writer, const keel_image *parent)
{
    if (!keel_writer_is_open(writer))
        return;
    const char *fault = fault_of(writer, &parent->contents);
    if (fault) {
        keel_writer_fail(writer, KEEL_INVALID, "%s", fault);
        return;
    }
    writer->parent = parent;
    const image_header *theirs = &parent->contents.header;
    image_header *header = &writer->contents.header;
    if (!writer->has_address)
        header->address = keel_align_up(theirs->address + theirs->span, header->page_size);
    bool ok = keel_writer_add_row(writer, IMAGE_PARENT, &(image_parent){theirs->checksum});
    for (const keel_image *ancestor = parent; ok && ancestor; ancestor = ancestor->parent)
        ok = inherit(writer, ancestor);
}

/* One ancestor's mutable segment, as it is and as it was. */
typedef struct comparison {
    keel_image_writer *writer;
    const keel_image *ancestor;
    const uint8_t *live;
    const uint8_t *saved;
    size_t size;
    writer_buffer patched;    /* holds `saved` if a later image has changed it */
    writer_buffer host_slots; /* a bitmap */
    writer_buffer node;       /* a clean copy of one */
    image_change run;         /* that has no row yet */
} comparison;

static bool apply_changes(comparison *c, const image_contents *layer)
{
    const uint8_t *words = layer->sections[IMAGE_CHANGED_WORDS].bytes;
    for (size_t i = 0; i < image_row_count(layer, IMAGE_CHANGES); i++) {
        image_change change;
        IMAGE_READ_ROW(layer, IMAGE_CHANGES, i, &change);
        uint64_t offset = change.address - saved_start(c->ancestor, SEGMENT_MUTABLE);
        if (image_within(offset, change.size, c->size)) {
            if (!c->patched.bytes && !keel_writer_append(c->writer, &c->patched, c->saved, c->size))
                return false;
            c->saved = c->patched.bytes;
            memcpy(c->patched.bytes + offset, words, (size_t)change.size);
        }
        words += change.size;
    }
    return true;
}

static bool apply_layers(comparison *c)
{
    for (const keel_image *done = c->ancestor; done != c->writer->parent;) {
        const keel_image *layer = c->writer->parent;
        while (layer->parent != done)
            layer = layer->parent;
        if (!apply_changes(c, &layer->contents))
            return false;
        done = layer;
    }
    return true;
}

KEEL_COLD static bool host_slot_changed(const comparison *c, uint64_t offset)
{
    return keel_writer_fail(c->writer, KEEL_UNSUPPORTED,
                            "the parent's word at %#" PRIx64
                            ": a child cannot change a host address",
                            c->ancestor->segments[SEGMENT_MUTABLE].address + offset);
}

static bool check_host_slots(comparison *c)
{
    const image_contents *contents = &c->ancestor->contents;
    uint32_t word_size = c->writer->machine->word_size;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(contents, IMAGE_HOST_SLOTS, i, &slot);
        if (slot.segment != SEGMENT_MUTABLE)
            continue;
        const uint8_t *cell = c->ancestor->segments[SEGMENT_IO].bytes + slot.import * word_size;
        if (memcmp(c->live + slot.offset, cell, word_size) != 0)
            return host_slot_changed(c, slot.offset);
        if (!writer_mark(c->writer, &c->host_slots, slot.offset / word_size))
            return false;
    }
    return true;
}

static bool end_run(comparison *c)
{
    return c->run.size == 0 || keel_writer_add_row(c->writer, IMAGE_CHANGES, &c->run);
}

static bool add_change(comparison *c, uint64_t offset, const uint8_t *bytes, size_t size)
{
    keel_addr address = saved_start(c->ancestor, SEGMENT_MUTABLE) + offset;
    if (address != c->run.address + c->run.size) {
        if (!end_run(c))
            return false;
        c->run = (image_change){.address = address};
    }
    c->run.size += c->writer->machine->word_size;
    writer_buffer *words = writer_words(c->writer, AREA_CHANGES);
    return keel_writer_append(c->writer, words, bytes, size) &&
           keel_writer_align(c->writer, words, c->writer->machine->word_size, 0);
}

static bool compare_data(comparison *c, uint64_t offset, const uint8_t *live)
{
    uint32_t word_size = c->writer->machine->word_size;
    size_t size = c->size - offset < word_size ? (size_t)(c->size - offset) : word_size;
    return memcmp(live, c->saved + offset, size) == 0 ||
           writer_is_marked(&c->host_slots, offset / word_size) ||
           add_change(c, offset, live, size);
}

static bool compare_pointer(comparison *c, uint64_t offset, pointer_form form)
{
    keel_image_writer *writer = c->writer;
    keel_addr pointer = writer_load(writer, c->live + offset);
    const writer_extent *extent = keel_writer_extent_touching(writer, pointer);
    if (extent && extent->segment == SEGMENT_INHERITED &&
        extent->offset + (pointer - extent->source) == writer_load(writer, c->saved + offset))
        return true;
    uint32_t word_size = writer->machine->word_size;
    uint64_t word = writer_words(writer, AREA_CHANGES)->size / word_size;
    return add_change(c, offset, c->live + offset, word_size) &&
           keel_writer_defer(writer, AREA_CHANGES, word, form);
}

static bool compare_regions(comparison *c, uint64_t end)
{
    const image_section *bitmap = &c->ancestor->contents.sections[IMAGE_MUTABLE_POINTERS];
    uint32_t word_size = c->writer->machine->word_size;
    bool ok = true;
    for (uint64_t offset = 0, word = 0; ok && offset < end; offset += word_size, word++) {
        bool is_slot = word / 8 < bitmap->size && keel_has_bit(bitmap->bytes[word / 8], word % 8);
        ok = is_slot && writer_load(c->writer, c->live + offset) != 0
                 ? compare_pointer(c, offset, FORM_EITHER)
                 : compare_data(c, offset, c->live + offset);
    }
    return ok;
}

static bool compare_field(comparison *c, const image_model *model, model_type type, uint64_t offset,
                          const uint8_t *live)
{
    uint64_t word = writer_load(c->writer, live);
    pointer_form form;
    if (graph_is_pointer(model, type, word, &form))
        return compare_pointer(c, offset, form);
    if (type == FIELD_HOST && word != 0 &&
        !writer_is_marked(&c->host_slots, offset / model->word_size))
        return host_slot_changed(c, offset);
    return compare_data(c, offset, live);
}

static bool compare_node(comparison *c, const image_model *model, const node_cursor *node)
{
    const model_shape *shape = &model->shapes[node->kind];
    const uint8_t *live = c->live + node->offset;
    if (shape->padded || node->size % model->word_size != 0) {
        c->node.size = 0;
        if (!keel_writer_append(c->writer, &c->node, live, (size_t)node->size) ||
            !keel_writer_align(c->writer, &c->node, model->word_size, 0))
            return false;
        if (node->size > 0)
            keel_graph_scrub(shape, node->count, c->node.bytes);
        live = c->node.bytes;
    }
    uint64_t field = 0;
    for (uint64_t at = 0; at < node->size; at += model->word_size) {
        /* A word is data unless one of the fields that may hold an address starts there. */
        model_type type = FIELD_UINT;
        for (uint64_t offset; field < graph_field_count(shape, node->count); field++) {
            model_type next = graph_field(shape, field, &offset);
            if (offset > at)
                break;
            type = offset == at ? next : type;
        }
        if (!compare_field(c, model, type, node->offset + at, live + at))
            return false;
    }
    return true;
}

static bool compare_nodes(comparison *c, const image_model *model)
{
    node_cursor node = keel_nodes_begin(&c->ancestor->contents, model, SEGMENT_MUTABLE);
    bool ok = compare_regions(c, node.first);
    while (ok && keel_nodes_next(&node))
        ok = compare_node(c, model, &node);
    if (node.damaged)
        return keel_writer_fail(c->writer, KEEL_MALFORMED, "the parent's index of nodes is damaged");
    return ok;
}

static bool compare_segment(comparison *c)
{
    const image_contents *contents = &c->ancestor->contents;
    if (!image_has_model(contents))
        return compare_regions(c, c->size);
    image_model model;
    bool ok = keel_model_read(contents, c->writer->allocator, &model, &c->writer->error) == KEEL_OK
                  ? compare_nodes(c, &model)
                  : WRITER_LOCATE(c->writer, "the parent");
    keel_model_free(&model);
    return ok;
}

bool keel_writer_find_changes(keel_image_writer *writer)
{
    bool ok = true;
    for (const keel_image *ancestor = writer->parent; ok && ancestor; ancestor = ancestor->parent) {
        const image_section *saved = image_segment_section(&ancestor->contents, SEGMENT_MUTABLE);
        comparison c = {.writer = writer,
                        .ancestor = ancestor,
                        .live = ancestor->segments[SEGMENT_MUTABLE].bytes,
                        .saved = saved->bytes,
                        .size = saved->size};
        ok = c.size == 0 ||
             (apply_layers(&c) && check_host_slots(&c) && compare_segment(&c) && end_run(&c));
        keel_release(writer->allocator, c.patched.bytes);
        keel_release(writer->allocator, c.host_slots.bytes);
        keel_release(writer->allocator, c.node.bytes);
    }
    return ok;
}

keel_addr keel_writer_changed_address(const keel_image_writer *writer, uint64_t offset)
{
    image_change change = {0};
    for (size_t row = 0; offset >= change.size; row++) {
        offset -= change.size;
        IMAGE_READ_ROW(writer, IMAGE_CHANGES, row, &change);
    }
    const keel_image *ancestor = writer->parent;
    while (change.address - saved_start(ancestor, SEGMENT_MUTABLE) >=
           image_segment_size(&ancestor->contents, SEGMENT_MUTABLE))
        ancestor = ancestor->parent;
    return ancestor->segments[SEGMENT_MUTABLE].address +
           (change.address - saved_start(ancestor, SEGMENT_MUTABLE)) + offset;
}

/* The pages of a segment, with the address one past its end. */
static keel_range pages_of(const image_contents *contents, image_segment_id id)
{
    uint64_t page = contents->header.page_size;
    keel_addr address = image_segment_section(contents, id)->address;
    uint64_t size = image_segment_size(contents, id);
    return (keel_range){address - address % page,
                        size ? keel_align_up(address % page + size + 1, page) : 0};
}

static bool overlap(const image_contents *left, const image_contents *right)
{
    const keel_range ranges[2][2] = {
        {{left->header.address, left->header.span}, pages_of(left, SEGMENT_MUTABLE)},
        {{right->header.address, right->header.span}, pages_of(right, SEGMENT_MUTABLE)},
    };
    for (size_t i = 0; i < 4; i++) {
        keel_range a = ranges[0][i / 2];
        keel_range b = ranges[1][i % 2];
        if (a.size > 0 && b.size > 0 && a.start < b.start + b.size && b.start < a.start + a.size)
            return true;
    }
    return false;
}

/* A pointer tells which image it leads into only by its address. */
bool keel_writer_avoid_ancestors(keel_image_writer *writer)
{
    for (const keel_image *ancestor = writer->parent; ancestor; ancestor = ancestor->parent) {
        if (overlap(&writer->contents, &ancestor->contents))
            return keel_writer_fail(writer, KEEL_INVALID,
                                    "its addresses overlap those of its ancestor at %#" PRIx64,
                                    ancestor->contents.header.address);
    }
    return true;
}
