/* Compacting and relocating: a writer takes over an image's sections, and saves them again.
 *
 * Tables speak of segments and offsets, so they go over as they are. What is kept of each segment
 * becomes one extent at its old address, and nodes are walked as if the image were a VM's heap. */
#include "graph.h"
#include "nodes.h"

#include <keel/file.h>

typedef struct rewrite {
    uint8_t *file;
    image_contents old;
    keel_image_writer *writer;
    uint64_t kept[SEGMENT_COUNT]; /* the bytes that stay at their offsets */
    node_table nodes;
} rewrite;

static bool open_image(rewrite *r, const char *path, const keel_machine *machine,
                       const keel_allocator *allocator, keel_error *error)
{
    size_t size;
    r->file = keel_file_read(path, allocator, &size, error);
    if (!r->file)
        return false;
    keel_status status = keel_image_parse(r->file, size, &r->old, error);
    if (status == KEEL_OK)
        status = keel_image_check_tables(&r->old, machine, error);
    if (status == KEEL_OK && r->old.sections[IMAGE_PARENT].size > 0)
        status = keel_fail(error, KEEL_UNSUPPORTED,
                           "it is a child: load it, and save it with no parent first");
    if (status != KEEL_OK) {
        keel_error_locate(error, "%s", path);
        return false;
    }
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++)
        r->kept[id] = image_segment_size(&r->old, id);
    r->writer = keel_image_writer_new(machine, NULL, allocator, error);
    return r->writer != NULL;
}

/* The file does not say what a section's alignment was, but its offset has at least that. */
static bool copy_section(const rewrite *r, image_section_id id)
{
    const image_section *section = &r->old.sections[id];
    writer_buffer *buffer = &r->writer->sections[id];
    size_t size = section->size;
    if (id == IMAGE_IMMUTABLE || id == IMAGE_MUTABLE)
        size = (size_t)r->kept[id == IMAGE_MUTABLE ? SEGMENT_MUTABLE : SEGMENT_IMMUTABLE];
    if (id >= IMAGE_CODE && size > 0)
        buffer->alignment = KEEL_BIT(keel_lowest_bit(section->offset | r->old.header.page_size));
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
    const image_header *old = &r->old.header;
    image_header *header = &r->writer->contents.header;
    header->page_size = old->page_size;
    header->address = old->address;
    r->writer->has_address = true;
    header->machine = old->machine;
    header->vm_tag = old->vm_tag;
    if (old->flags & IMAGE_APART)
        r->writer->mutable_address = image_segment_pages(&r->old, SEGMENT_MUTABLE).start;
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++) {
        if (!is_rebuilt(r, id) && !copy_section(r, id))
            return false;
    }
    return true;
}

static bool keep_pointers(const rewrite *r, image_section_id id, writer_area area, uint64_t size)
{
    const image_section *bitmap = &r->old.sections[id];
    for (uint64_t word = 0; word < size / r->old.header.word_size && word / 8 < bitmap->size;
         word++) {
        if (keel_has_bit(bitmap->bytes[word / 8], word % 8) &&
            !keel_writer_defer(r->writer, area, word, FORM_EITHER))
            return false;
    }
    return true;
}

static bool keep_outside(const rewrite *r)
{
    for (size_t i = 0; i < image_row_count(&r->old, IMAGE_OUTSIDE); i++) {
        image_outside row;
        IMAGE_READ_ROW(&r->old, IMAGE_OUTSIDE, i, &row);
        if (!keel_writer_record_outside(r->writer, row))
            return false;
    }
    return true;
}

static bool keep_segment(const rewrite *r, image_segment_id id)
{
    writer_extent extent = {
        .source = image_segment_section(&r->old, id)->address, .size = r->kept[id], .segment = id};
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
    for (size_t i = 0; i < image_row_count(&r->old, IMAGE_ROOTS); i++) {
        image_root row;
        IMAGE_READ_ROW(&r->old, IMAGE_ROOTS, i, &row);
        writer_root root = {
            .source = row.offset, .name = row.name, .immediate = row.segment == ROOT_IMMEDIATE};
        if (row.segment < SEGMENT_COUNT)
            root.source += image_segment_section(&r->old, (image_segment_id)row.segment)->address;
        if (!KEEL_PUSH(r->writer->allocator, r->writer->roots, root))
            return keel_writer_out_of_memory(r->writer);
    }
    return true;
}

/* A host field of a node that will be walked gets a made-up address that names its import. */
static bool keep_host_slots(const rewrite *r)
{
    keel_image_writer *writer = r->writer;
    for (size_t i = 0; i < image_row_count(&r->old, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(&r->old, IMAGE_HOST_SLOTS, i, &slot);
        if (image_within(slot.offset, writer->machine->word_size, r->kept[slot.segment])) {
            if (!keel_writer_add_host_slot(writer, slot))
                return false;
            continue;
        }
        uint64_t start = image_segment_section(&r->old, (image_segment_id)slot.segment)->offset;
        writer_store(writer, r->file + start + slot.offset, slot.import + 1);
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
                         r->old.sections[IMAGE_SITE_WORDS].size);
}

static bool describe(void *self, keel_addr pointer, keel_node *node)
{
    (void)pointer;
    return keel_node_table_find(self, node->address, node);
}

/* The relocations of IR are applied in what is kept. */
static bool check_objects(const rewrite *r)
{
    for (size_t i = 0; i < image_row_count(&r->old, IMAGE_OBJECTS); i++) {
        image_object object;
        IMAGE_READ_ROW(&r->old, IMAGE_OBJECTS, i, &object);
        if (!image_within(object.offset, object.size, r->kept[object.segment]))
            return keel_writer_fail(r->writer, KEEL_MALFORMED, "object %zu overlaps a node", i);
    }
    return true;
}

static bool read_graph(rewrite *r)
{
    keel_image_writer *writer = r->writer;
    keel_graph vm = {
        .describe = describe, .describe_interior = describe, .self = &r->nodes, .merge = true};
    writer_graph *graph = keel_writer_new_graph(writer, &vm);
    if (!graph ||
        keel_model_read(&r->old, writer->allocator, &graph->model, &writer->error) != KEEL_OK ||
        keel_node_table_read(&r->old, &graph->model, &r->nodes, &writer->error) != KEEL_OK)
        return false;
    for (image_segment_id id = SEGMENT_IMMUTABLE; id <= SEGMENT_MUTABLE; id++) {
        /* The walk puts back the byte between the regions and the nodes. */
        uint64_t first = keel_nodes_begin(&r->old, &graph->model, id).first;
        if (first < r->kept[id])
            r->kept[id] = first - (first > 0);
    }
    return check_objects(r);
}

static keel_status close_image(rewrite *r, const char *from, const char *to,
                               const keel_allocator *allocator, keel_error *cause,
                               keel_error *error)
{
    if (r->writer && keel_image_save(r->writer, to, cause) != KEEL_OK &&
        r->writer->error.status != KEEL_OK)
        keel_error_locate(cause, "%s", from);
    keel_image_writer_free(r->writer);
    keel_release(allocator, r->nodes.runs.items);
    keel_release(allocator, r->file);
    return cause->status == KEEL_OK ? KEEL_OK
                                    : keel_fail(error, cause->status, "%s", cause->message);
}

keel_status keel_image_compact(const char *from, const char *to, const keel_machine *machine,
                               const keel_allocator *allocator, keel_error *error)
{
    rewrite r = {0};
    keel_error cause = {KEEL_OK, ""};
    if (open_image(&r, from, machine, allocator, &cause) &&
        (!image_has_model(&r.old) || read_graph(&r)))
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
