/* Writing a child: its pointers into its ancestors, and the words of theirs that have changed.
 *
 * Each ancestor's mutable segment, as it is in memory, is compared with what loading the parent
 * afresh would give. */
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
    return KEEL_PUSH(writer->allocator, writer->ancestors, ancestor->contents.header.checksum) ||
           keel_writer_out_of_memory(writer);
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
    image_buffer node; /* a clean copy of one */
    image_change run;  /* that has no row yet */
} comparison;

KEEL_COLD static bool host_slot_changed(const comparison *c, uint64_t offset)
{
    return keel_writer_fail(c->writer, KEEL_UNSUPPORTED,
                            "the parent's word at %#" PRIx64
                            ": a child cannot change a host address",
                            c->ancestor->segments[SEGMENT_MUTABLE].address + offset);
}

static bool check_host_slots(const comparison *c)
{
    const image_contents *contents = &c->ancestor->contents;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(contents, IMAGE_HOST_SLOTS, i, &slot);
        if (slot.segment == SEGMENT_MUTABLE && writer_load(c->writer, c->live + slot.offset) !=
                                                   writer_load(c->writer, c->saved + slot.offset))
            return host_slot_changed(c, slot.offset);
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
    image_buffer *words = writer_words(c->writer, AREA_CHANGES);
    return keel_writer_append(c->writer, words, bytes, size) &&
           keel_writer_align(c->writer, words, c->writer->machine->word_size, 0);
}

static bool add_pointer_change(comparison *c, uint64_t offset, pointer_form form)
{
    keel_image_writer *writer = c->writer;
    uint32_t word_size = writer->machine->word_size;
    uint64_t word = writer_words(writer, AREA_CHANGES)->size / word_size;
    return add_change(c, offset, c->live + offset, word_size) &&
           writer_defer(writer, AREA_CHANGES, word, form);
}

static bool compare_regions(comparison *c, uint64_t end)
{
    const image_section *bitmap = &c->ancestor->contents.sections[IMAGE_MUTABLE_POINTERS];
    uint32_t word_size = c->writer->machine->word_size;
    bool ok = true;
    for (size_t offset = 0, word = 0; ok && offset < end; offset += word_size, word++) {
        size_t size = c->size - offset < word_size ? c->size - offset : word_size;
        if (memcmp(c->live + offset, c->saved + offset, size) != 0)
            ok = image_bits_from(bitmap, word, word + 1)
                     ? add_pointer_change(c, offset, FORM_EITHER)
                     : add_change(c, offset, c->live + offset, size);
    }
    return ok;
}

static bool compare_field(comparison *c, const image_model *model, model_type type, uint64_t offset,
                          const uint8_t *live)
{
    uint64_t word = writer_load(c->writer, live);
    if (word == writer_load(c->writer, c->saved + offset))
        return true;
    if (type == FIELD_HOST)
        return host_slot_changed(c, offset);
    pointer_form form;
    return graph_is_pointer(model, type, word, &form)
               ? add_pointer_change(c, offset, form)
               : add_change(c, offset, live, model->word_size);
}

static bool compare_node(comparison *c, const image_model *model, const node_cursor *node)
{
    const model_shape *shape = &model->shapes[node->kind];
    const uint8_t *live = c->live + node->offset;
    if (memcmp(live, c->saved + node->offset, (size_t)node->size) == 0)
        return true;
    if (shape->padded || node->size % model->word_size != 0) {
        c->node.size = 0;
        if (!keel_writer_append(c->writer, &c->node, live, (size_t)node->size) ||
            !keel_writer_align(c->writer, &c->node, model->word_size, 0))
            return false;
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
    return ok && (keel_nodes_end(&node, &c->writer->error) == KEEL_OK ||
                  WRITER_LOCATE(c->writer, "the parent"));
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

static bool compare_ancestor(keel_image_writer *writer, const keel_image *ancestor)
{
    size_t size = (size_t)image_segment_size(&ancestor->contents, SEGMENT_MUTABLE);
    if (size == 0)
        return true;
    uint8_t *saved = keel_image_replay(writer->parent, ancestor, writer->allocator);
    if (!saved)
        return keel_writer_out_of_memory(writer);
    comparison c = {.writer = writer,
                    .ancestor = ancestor,
                    .live = ancestor->segments[SEGMENT_MUTABLE].bytes,
                    .saved = saved,
                    .size = size};
    bool ok = check_host_slots(&c) && compare_segment(&c) && end_run(&c);
    keel_image_buffer_free(writer->allocator, &c.node);
    keel_release(writer->allocator, saved);
    return ok;
}

bool keel_writer_find_changes(keel_image_writer *writer)
{
    for (const keel_image *ancestor = writer->parent; ancestor; ancestor = ancestor->parent) {
        if (ancestor->shelf.is_patched)
            return keel_writer_fail(
                writer, KEEL_UNSUPPORTED,
                "a child cannot change its parent's code: save it with no parent");
        if (!compare_ancestor(writer, ancestor))
            return false;
    }
    return true;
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

keel_range keel_writer_inherited_in(const keel_image_writer *writer, keel_range range)
{
    for (const keel_image *ancestor = writer->parent; ancestor; ancestor = ancestor->parent) {
        for (image_part_id part = 0; part < PART_COUNT; part++) {
            if (image_overlap(range, ancestor->parts[part].own))
                return ancestor->parts[part].own;
        }
    }
    return (keel_range){0};
}

/* It stays 0 if there is no file, or one too short to be an image. */
static keel_status read_checksum(const char *path, uint64_t *checksum, keel_error *error)
{
    if (keel_file_is_missing(path))
        return KEEL_OK;
    keel_file file;
    uint8_t bytes[sizeof *checksum] = {0};
    keel_status status = keel_file_open(path, &file, error);
    if (status == KEEL_OK && file.size >= sizeof(image_header))
        status =
            keel_file_read_at(&file, offsetof(image_header, checksum), bytes, sizeof bytes, error);
    keel_file_close(&file);
    *checksum = keel_read(bytes, sizeof bytes, KEEL_LITTLE_ENDIAN);
    return status;
}

keel_status keel_writer_spare_ancestors(const keel_image_writer *writer, const char *path,
                                        keel_error *error)
{
    uint64_t checksum = 0;
    keel_status status = writer->ancestors.count ? read_checksum(path, &checksum, error) : KEEL_OK;
    for (uint32_t i = 0; status == KEEL_OK && i < writer->ancestors.count; i++) {
        if (writer->ancestors.items[i] == checksum)
            status = keel_fail(error, KEEL_INVALID, "a child cannot replace its own ancestor");
    }
    if (status != KEEL_OK)
        keel_error_locate(error, "%s", path);
    return status;
}
