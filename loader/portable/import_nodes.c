/* Reading nodes and values into the target's words. A first pass gives each node its address. */
#include "importer.h"

#include <inttypes.h>

static bool read_integer(importer *m, model_type type, uint32_t size, uint64_t *bits)
{
    const bool negative = scan_accept_prefix(&m->in, '-');
    uint64_t magnitude;
    if (!scan_number(&m->in, "a number", UINT64_MAX, &magnitude))
        return false;
    const uint64_t ones = UINT64_MAX >> (64 - 8 * size);
    *bits = (negative ? 0 - magnitude : magnitude) & ones;
    const bool is_signed = portable_is_signed(&m->model, type, *bits);
    const uint64_t most = is_signed ? ones / 2 + negative : negative ? 0 : ones;
    if (magnitude > most)
        return IMPORT_FAIL(m, KEEL_LIMIT,
                           "the %s %s%" PRIu64 " does not fit in %" PRIu32 " %s bits on %s",
                           keel_model_type_name(type), negative ? "-" : "", magnitude, 8 * size,
                           is_signed ? "signed" : "unsigned", m->options.machine->name);
    if (type <= FIELD_END && (type == FIELD_VALUE ? model_is_pointer(&m->model, *bits) : *bits))
        return IMPORT_FAIL(m, KEEL_MALFORMED, "the number %s%" PRIu64 " would be a pointer",
                           negative ? "-" : "", magnitude);
    return true;
}

/* A place that a pointer names. Its address in the image will agree modulo `alignment`. */
typedef struct place {
    keel_addr address;
    uint32_t alignment;
} place;

static bool read_node_place(importer *m, model_type type, place *p)
{
    uint64_t number;
    uint64_t index;
    if (!scan_number(&m->in, "a node's number", UINT32_MAX, &number) ||
        !scan_suffix(&m->in, '.', "a field's number", UINT64_MAX, &index))
        return false;
    if (number >= m->nodes.count)
        return IMPORT_FAIL(m, KEEL_MALFORMED, "there is no node @%" PRIu64, number);
    const portable_node *node = &m->nodes.items[number];
    uint64_t offset = 0;
    if ((index > 0 || type == FIELD_END) &&
        !keel_portable_offset(&m->model.shapes[node->kind], node->count, type, index, &offset))
        return IMPORT_FAIL(m, KEEL_MALFORMED, "@%" PRIu64 ".%" PRIu64 " is outside its node",
                           number, index);
    *p = (place){m->heap_start + node->offset + offset, m->model.alignment};
    return true;
}

static bool read_function_place(importer *m, place *p)
{
    uint64_t number;
    uint64_t symbol;
    if (!scan_number(&m->in, "an object's number", UINT32_MAX, &number) ||
        !scan_suffix(&m->in, '.', "a symbol's number", UINT32_MAX, &symbol))
        return false;
    const imported_object *object = number < m->objects.count ? &m->objects.items[number] : NULL;
    const uint32_t entry = object && symbol < object->entry_count
                               ? m->entries.items[object->first_entry + symbol]
                               : KEEL_NO_ENTRY;
    if (entry == KEEL_NO_ENTRY)
        return IMPORT_FAIL(m, KEEL_MALFORMED, "there is no function &%" PRIu64 ".%" PRIu64, number,
                           symbol);
    *p = (place){object->address + entry, object->alignment};
    return true;
}

static bool check_tag(importer *m, place p, uint64_t tag)
{
    const uint64_t value = p.address + tag;
    if (m->model.meanings[tag] != KEEL_TAG_POINTER || tag > m->model.masks[tag])
        return IMPORT_FAIL(m, KEEL_MALFORMED, "%" PRIu64 " is not a pointer's tag", tag);
    if (!model_is_pointer(&m->model, value) || model_untag(&m->model, value) != p.address ||
        m->model.masks[tag] >= p.alignment)
        return IMPORT_FAIL(m, KEEL_LIMIT,
                           "on %s, what it points to is not aligned enough for the tag %" PRIu64,
                           m->options.machine->name, tag);
    return true;
}

/* Reads a field that may hold an address. A root is a `value` whose pointer needs no tag. */
static bool read_reference(importer *m, model_type type, bool is_root, uint64_t *word,
                           bool *is_pointer)
{
    const bool is_node = scan_accept_prefix(&m->in, '@');
    *is_pointer = is_node || (type != FIELD_END && scan_accept_prefix(&m->in, '&'));
    if (!*is_pointer)
        return read_integer(m, type, m->options.machine->word_size, word);
    place p;
    uint64_t tag;
    if (!(is_node ? read_node_place(m, type, &p) : read_function_place(m, &p)) ||
        !scan_suffix(&m->in, '+', "a tag", type == FIELD_VALUE ? UINT8_MAX : 0, &tag))
        return false;
    *word = p.address + tag;
    return type != FIELD_VALUE || (is_root && tag == 0) || check_tag(m, p, tag);
}

bool keel_import_root(importer *m, const char *name)
{
    uint64_t word;
    bool is_pointer;
    if (!read_reference(m, FIELD_VALUE, true, &word, &is_pointer)) {
        keel_error_locate(&m->in.error, "root \"%.200s\"", name);
        return false;
    }
    if (is_pointer)
        keel_image_add_root(m->writer, name, word);
    else
        keel_image_add_value(m->writer, name, word);
    return true;
}

static bool read_host_site(importer *m, uint32_t site)
{
    const char *name;
    const char *signature;
    uint64_t import;
    if (!keel_scan_name(&m->in, &name) || !keel_scan_name(&m->in, &signature) ||
        !keel_writer_host_import(m->writer, name, signature, &import))
        return false;
    keel_writer_set_site(m->writer, site, 0, import + 1);
    return true;
}

bool keel_import_site(importer *m)
{
    static const model_type types[] = {[KEEL_SITE_WORD] = FIELD_INT,
                                       [KEEL_SITE_REF] = FIELD_VALUE,
                                       [KEEL_SITE_CODE] = FIELD_POINTER};
    uint64_t object;
    uint64_t number;
    if (!scan_number(&m->in, "an object's number", UINT32_MAX, &object) ||
        !scan_suffix(&m->in, '.', "a site's number", UINT32_MAX, &number))
        return false;
    if (object >= m->objects.count || number >= m->objects.items[object].site_count)
        return IMPORT_FAIL(m, KEEL_MALFORMED, "there is no site %" PRIu64 ".%" PRIu64, object,
                           number);
    const uint32_t site = m->objects.items[object].first_site + (uint32_t)number;
    if (keel_scan_accept_word(&m->in, "import"))
        return read_host_site(m, site);

    image_site row;
    IMAGE_READ_ROW(m->writer, IMAGE_SITES, site, &row);
    const model_type type = types[row.use];
    uint64_t word;
    bool is_pointer;
    if (!(type == FIELD_INT ? read_integer(m, type, m->options.machine->word_size, &word)
                            : read_reference(m, type, !m->writer->graph, &word, &is_pointer)))
        return false;
    keel_writer_set_site(m->writer, site, word, 0);
    return true;
}

static bool add_length(importer *m, const model_shape *shape, uint32_t count, uint64_t *header)
{
    if (shape->kind.length.unit == KEEL_LENGTH_NONE)
        return true;
    const uint64_t mask = keel_model_length_mask(&m->model, shape);
    const uint64_t length = keel_model_length(&m->model, shape, count);
    if (*header & mask)
        return IMPORT_FAIL(m, KEEL_MALFORMED, "the header has bits where its length goes");
    if (length > mask >> shape->kind.length.shift)
        return IMPORT_FAIL(m, KEEL_LIMIT, "the length %" PRIu64 " does not fit its header on %s",
                           length, m->options.machine->name);
    *header |= length << shape->kind.length.shift;
    return true;
}

static bool read_field(importer *m, const portable_node *node, model_field field, uint64_t *bits)
{
    const model_type type = field.type;
    bool is_pointer;
    if (type <= FIELD_END)
        return read_reference(m, type, false, bits, &is_pointer);
    if (type == FIELD_HOST)
        return scan_number(&m->in, "a host's number", m->hosts.count, bits);
    return read_integer(m, type, field.size, bits) &&
           (type != FIELD_HEADER || add_length(m, &m->model.shapes[node->kind], node->count, bits));
}

static bool read_string(importer *m, uint32_t count, uint8_t *to)
{
    const char *bytes;
    size_t size;
    if (!keel_scan_string(&m->in, &bytes, &size))
        return false;
    if (size != count)
        return IMPORT_FAIL(m, KEEL_MALFORMED, "the string has %zu bytes, and its count is %" PRIu32,
                           size, count);
    memcpy(to, bytes, size);
    return true;
}

/* Reads "NUMBER KIND*COUNT". */
static bool read_head(importer *m, uint32_t number, portable_node *node)
{
    uint64_t kind;
    uint64_t count;
    if (!keel_import_ordinal(m, number) ||
        !scan_number(&m->in, "a kind's number", UINT32_MAX, &kind))
        return false;
    if (kind >= m->model.shape_count)
        return IMPORT_FAIL(m, KEEL_MALFORMED, "there is no kind %" PRIu64, kind);
    const bool has_tail = m->model.shapes[kind].tail.size != 0;
    if (!scan_suffix(&m->in, '*', "this kind's count", has_tail ? UINT32_MAX : 0, &count))
        return false;
    node->kind = (uint32_t)kind;
    node->count = (uint32_t)count;
    return true;
}

static bool place_node(importer *m)
{
    portable_node node = {.offset = m->by_address.size};
    if (!read_head(m, m->nodes.count, &node))
        return false;
    /* So a short text cannot ask for much memory. */
    if (node.count > 0 && node.count > keel_scan_rest_of_line(&m->in))
        return IMPORT_FAIL(m, KEEL_MALFORMED, "the line is too short for its count of %" PRIu32,
                           node.count);
    if (!keel_node_table_add(&m->by_address, node.kind, node.count, 1))
        return IMPORT_FAIL(m, KEEL_NO_MEMORY, "out of memory");
    if (m->by_address.size > graph_segment_limit(m->options.machine) * 2 ||
        !image_addressable(m->model.word_size, m->heap_start, m->by_address.size))
        return IMPORT_FAIL(m, KEEL_LIMIT, "the nodes do not fit the memory of %s",
                           m->options.machine->name);
    keel_scan_skip_line(&m->in);
    return IMPORT_PUSH(m, m->nodes, node);
}

static bool fill_node(importer *m, uint32_t number)
{
    portable_node *node = &m->nodes.items[number];
    if (!read_head(m, number, node))
        return false;
    const model_shape *shape = &m->model.shapes[node->kind];
    uint8_t *bytes = m->heap.bytes + node->offset;
    for (uint64_t i = 0, end = portable_word_count(shape, node->count); i < end; i++) {
        const model_field field = portable_field(shape, i);
        uint64_t bits;
        uint64_t offset;
        if (!read_field(m, node, field, &bits))
            return keel_portable_locate(&m->in.error, number, shape, i);
        graph_field(shape, i, &offset);
        portable_store(m->options.machine, bytes + offset, field.size, bits);
    }
    if (portable_has_string(shape) && !read_string(m, node->count, bytes + shape->size))
        return keel_portable_locate(&m->in.error, number, shape, shape->field_count);
    return keel_scan_end_line(&m->in);
}

bool keel_import_nodes(importer *m)
{
    const portable_position first = m->in.next;
    m->by_address = (node_table){.model = &m->model, .address = m->heap_start};
    while (scan_accept_prefix(&m->in, '@')) {
        if (!place_node(m))
            return false;
    }
    /* Said now, since pointers to the nodes that are lost would hide the cause. */
    if (m->in.next.at == m->in.end)
        return keel_scan_expected(&m->in, "'end'");
    m->in.next = first;
    /* The walk clears the padding, and each other byte is written here. */
    if (m->by_address.size > PTRDIFF_MAX ||
        !keel_image_buffer_grow(m->options.allocator, &m->heap, (size_t)m->by_address.size))
        return IMPORT_FAIL(m, KEEL_NO_MEMORY, "out of memory");
    m->by_address.bytes = m->heap.bytes;
    for (uint32_t i = 0; i < m->nodes.count; i++) {
        scan_accept_prefix(&m->in, '@');
        if (!fill_node(m, i))
            return false;
    }
    return true;
}

bool keel_import_describe(void *self, keel_addr pointer, keel_node *node)
{
    (void)pointer;
    const importer *m = self;
    uint32_t number;
    return node_table_find(&m->by_address, node->address, node, &number);
}
