/* Compacting and relocating: a writer takes over an image's sections, and saves them again.
 *
 * Tables speak of segments and offsets, so they go over as they are. What is kept of each segment
 * becomes one extent at its old address, and nodes are walked as if the image were a VM's heap. */
#include "graph.h"
#include "node_table.h"
#include "opened.h"

typedef struct rewrite {
    image_file file;
    keel_image_writer *writer;
    uint64_t kept[SEGMENT_COUNT]; /* the bytes that stay at their offsets */
    node_table immutable_nodes;
    node_table mutable_nodes;
} rewrite;

static bool open_image(rewrite *r, const char *path, const keel_machine *machine,
                       const keel_allocator *allocator, keel_error *error)
{
    if (keel_image_open_to_convert(path, machine, &r->file, error) != KEEL_OK) {
        keel_error_locate(error, "%s", path);
        return false;
    }
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++)
        r->kept[id] = image_segment_size(&r->file.contents, id);
    r->writer = keel_image_writer_new(machine, NULL, allocator, error);
    return r->writer != NULL;
}

/* The file does not say what a section's alignment was, but its offset has at least that. */
static bool copy_section(const rewrite *r, image_section_id id)
{
    const image_section *section = &r->file.contents.sections[id];
    image_buffer *buffer = &r->writer->sections[id];
    size_t size = section->size;
    if (id == IMAGE_IMMUTABLE || id == IMAGE_MUTABLE)
        size = (size_t)r->kept[id == IMAGE_MUTABLE ? SEGMENT_MUTABLE : SEGMENT_IMMUTABLE];
    if (id >= IMAGE_CODE && size > 0)
        buffer->alignment =
            KEEL_BIT(keel_lowest_bit(section->offset | r->file.contents.header.page_size));
    buffer->size = 0;
    return keel_writer_append(r->writer, buffer, section->bytes, size);
}

static bool is_rebuilt(const rewrite *r, image_section_id id)
{
    if (id == IMAGE_IMMUTABLE_NODES || id == IMAGE_MUTABLE_NODES || id == IMAGE_MUTABLE_IMMEDIATES)
        return r->writer->graph != NULL;
    return id == IMAGE_ROOTS || id == IMAGE_HOST_SLOTS || id == IMAGE_IMMUTABLE_POINTERS ||
           id == IMAGE_MUTABLE_POINTERS || id == IMAGE_SITE_POINTERS;
}

static bool copy_sections(const rewrite *r)
{
    const image_header *old = &r->file.contents.header;
    image_header *header = &r->writer->contents.header;
    header->page_size = old->page_size;
    header->address = old->address;
    r->writer->has_address = true;
    header->machine = old->machine;
    header->vm_tag = old->vm_tag;
    if (old->flags & IMAGE_APART)
        r->writer->mutable_address = image_segment_pages(&r->file.contents, SEGMENT_MUTABLE).start;
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++) {
        if (!is_rebuilt(r, id) && !copy_section(r, id))
            return false;
    }
    return true;
}

static bool keep_pointers(const rewrite *r, image_section_id id, writer_area area, uint64_t size)
{
    const image_section *bitmap = &r->file.contents.sections[id];
    const size_t end = (size_t)(size / r->file.contents.header.word_size);
    for (size_t first = 0; first < end; first += 64) {
        const uint64_t slots = image_bits_from(bitmap, first, end);
        if (slots && !keel_writer_defer_group(r->writer, area, first / 64, slots, FORM_EITHER))
            return false;
    }
    return true;
}

static bool keep_outside(const rewrite *r)
{
    for (size_t i = 0; i < image_row_count(&r->file.contents, IMAGE_OUTSIDE); i++) {
        image_outside row;
        IMAGE_READ_ROW(&r->file.contents, IMAGE_OUTSIDE, i, &row);
        if (!keel_writer_record_outside(r->writer, row))
            return false;
    }
    return true;
}

static bool keep_segment(const rewrite *r, image_segment_id id)
{
    writer_extent extent = {.source = image_segment_section(&r->file.contents, id)->address,
                            .size = r->kept[id],
                            .segment = id};
    if (extent.size == 0)
        return true;
    const char *label = keel_image_sections[keel_image_segment_sections[id]].tag;
    if (!keel_writer_record_extent(r->writer, label, extent))
        return false;
    return id < SEGMENT_IMMUTABLE ||
           keep_pointers(r, image_pointers_of(id), writer_area_of(id), extent.size);
}

static bool keep_roots(const rewrite *r)
{
    for (size_t i = 0; i < image_row_count(&r->file.contents, IMAGE_ROOTS); i++) {
        image_root row;
        IMAGE_READ_ROW(&r->file.contents, IMAGE_ROOTS, i, &row);
        writer_root root = {.source = image_own_word(&r->file.contents, row.segment, row.offset),
                            .name = row.name,
                            .immediate = row.segment == ROOT_IMMEDIATE};
        if (!KEEL_PUSH(r->writer->allocator, r->writer->roots, root))
            return keel_writer_out_of_memory(r->writer);
    }
    return true;
}

/* A host field of a node that will be walked gets a made-up address that names its import. */
static bool keep_host_slots(const rewrite *r)
{
    keel_image_writer *writer = r->writer;
    for (size_t i = 0; i < image_row_count(&r->file.contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(&r->file.contents, IMAGE_HOST_SLOTS, i, &slot);
        if (image_within(slot.offset, writer->machine->word_size, r->kept[slot.segment])) {
            if (!keel_writer_add_host_slot(writer, slot))
                return false;
            continue;
        }
        keel_image_fill_slot(&r->file, &slot, slot.import + 1);
        if (!table_put(writer, &writer->graph->imports, slot.import + 1, slot.import + 1))
            return false;
    }
    return true;
}

static bool take_over(const rewrite *r)
{
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++) {
        if (!keep_segment(r, id))
            return false;
    }
    return copy_sections(r) && keep_roots(r) && keep_host_slots(r) && keep_outside(r) &&
           keep_pointers(r, IMAGE_SITE_POINTERS, AREA_SITES,
                         r->file.contents.sections[IMAGE_SITE_WORDS].size);
}

static bool describe(void *self, keel_addr pointer, keel_node *node)
{
    (void)pointer;
    const rewrite *r = self;
    uint32_t number;
    return node_table_find(&r->mutable_nodes, node->address, node, &number) ||
           node_table_find(&r->immutable_nodes, node->address, node, &number);
}

/* The relocations of IR are applied in what is kept. */
static bool check_objects(const rewrite *r)
{
    for (size_t i = 0; i < image_row_count(&r->file.contents, IMAGE_OBJECTS); i++) {
        image_object object;
        IMAGE_READ_ROW(&r->file.contents, IMAGE_OBJECTS, i, &object);
        if (!image_within(object.offset, object.size, r->kept[object.segment]))
            return keel_writer_fail(r->writer, KEEL_MALFORMED, "object %zu overlaps a node", i);
    }
    return true;
}

static bool read_nodes(rewrite *r, image_segment_id id, node_table *nodes)
{
    const image_contents *old = &r->file.contents;
    if (keel_node_table_read(old, &r->writer->graph->model, id, nodes, &r->writer->error) !=
        KEEL_OK)
        return false;
    /* The walk puts back the byte between the regions and the nodes. */
    const uint64_t first = r->kept[id] - nodes->size;
    if (nodes->size > 0)
        r->kept[id] = first - (first > 0);
    return true;
}

static bool read_graph(rewrite *r)
{
    keel_image_writer *writer = r->writer;
    keel_graph vm = {.describe = describe, .describe_interior = describe, .self = r, .merge = true};
    writer_graph *graph = keel_writer_new_graph(writer, &vm);
    return graph &&
           keel_model_read(&r->file.contents, writer->allocator, &graph->model, &writer->error) ==
               KEEL_OK &&
           read_nodes(r, SEGMENT_IMMUTABLE, &r->immutable_nodes) &&
           read_nodes(r, SEGMENT_MUTABLE, &r->mutable_nodes) && check_objects(r);
}

static keel_status close_image(rewrite *r, const char *from, const char *to,
                               const keel_allocator *allocator, keel_error *cause,
                               keel_error *error)
{
    if (r->writer && keel_image_save(r->writer, to, cause) != KEEL_OK &&
        r->writer->error.status != KEEL_OK)
        keel_error_locate(cause, "%s", from);
    keel_image_writer_free(r->writer);
    keel_node_table_free(allocator, &r->immutable_nodes);
    keel_node_table_free(allocator, &r->mutable_nodes);
    keel_image_close_file(&r->file);
    return cause->status == KEEL_OK ? KEEL_OK
                                    : keel_fail(error, cause->status, "%s", cause->message);
}

keel_status keel_image_compact(const char *from, const char *to, const keel_machine *machine,
                               const keel_allocator *allocator, keel_error *error)
{
    rewrite r = {0};
    keel_error cause = {KEEL_OK, ""};
    if (open_image(&r, from, machine, allocator, &cause) &&
        (!image_has_model(&r.file.contents) || read_graph(&r)))
        take_over(&r);
    return close_image(&r, from, to, allocator, &cause, error);
}

keel_status keel_image_relocate(const char *from, const char *to, keel_addr address,
                                const keel_machine *machine, const keel_allocator *allocator,
                                keel_error *error)
{
    rewrite r = {0};
    keel_error cause = {KEEL_OK, ""};
    if (open_image(&r, from, machine, allocator, &cause) && take_over(&r))
        keel_image_set_address(r.writer, address);
    return close_image(&r, from, to, allocator, &cause, error);
}
