/* Building an image from portable text: its declarations, objects and roots. */
#include "importer.h"

#include <keel/file.h>

#include <inttypes.h>

enum {
    /* Of made-up addresses. It is the most that a model can ask for. */
    ADDRESS_STEP = 256
};

static bool read_each(importer *m, const char *word, bool (*read)(importer *m))
{
    while (keel_scan_accept_word(&m->in, word)) {
        if (!read(m))
            return false;
    }
    return true;
}

bool keel_import_check_writer(importer *m, uint32_t line)
{
    if (m->in.error.status == KEEL_OK)
        m->in.error = m->writer->error;
    if (m->in.error.status != KEEL_OK)
        m->in.next.line = line;
    return m->in.error.status == KEEL_OK;
}

bool keel_import_ordinal(importer *m, uint32_t next)
{
    uint64_t number;
    return scan_number(&m->in, "the line's number", UINT32_MAX, &number) &&
           (number == next ||
            IMPORT_FAIL(m, KEEL_MALFORMED,
                        "it has the number %" PRIu64 ", and the next is %" PRIu32, number, next));
}

/* ---- Declarations ---- */

static bool read_opening(importer *m)
{
    uint64_t version;
    const char *vm_tag;
    if (!keel_scan_accept_word(&m->in, "keel") || !keel_scan_accept_word(&m->in, "portable"))
        return IMPORT_FAIL(m, KEEL_MALFORMED,
                           "not a portable image, which is ASCII text that starts 'keel portable'");
    if (!scan_number(&m->in, "a version", UINT64_MAX, &version))
        return false;
    if (version != PORTABLE_VERSION)
        return IMPORT_FAIL(m, KEEL_UNSUPPORTED, "it has version %" PRIu64 ", and this reads %d",
                           version, PORTABLE_VERSION);
    if (!keel_scan_end_line(&m->in))
        return false;
    if (!keel_scan_accept_word(&m->in, "vm"))
        return keel_scan_expected(&m->in, "'vm'");
    if (!keel_scan_name(&m->in, &vm_tag))
        return false;
    m->writer =
        keel_image_writer_new(m->options.machine, vm_tag, m->options.allocator, &m->in.error);
    return m->writer && keel_scan_end_line(&m->in);
}

static bool read_byte(importer *m, const char *what, uint8_t *byte)
{
    uint64_t number = 0;
    bool found = scan_number(&m->in, what, UINT8_MAX, &number);
    *byte = (uint8_t)number;
    return found;
}

static bool read_tag(importer *m)
{
    keel_tag tag;
    uint32_t meaning;
    if (!read_byte(m, "a mask", &tag.mask) || !read_byte(m, "a tag", &tag.bits) ||
        !keel_scan_choice(&m->in, "a tag's meaning", keel_portable_meanings, &meaning))
        return false;
    tag.meaning = (keel_tag_meaning)meaning;
    return IMPORT_PUSH(m, m->tags, tag) && keel_scan_end_line(&m->in);
}

static bool read_kind(importer *m)
{
    keel_node_kind kind;
    uint32_t storage;
    uint32_t unit;
    if (!keel_import_ordinal(m, m->kinds.count) || !keel_scan_name(&m->in, &kind.name) ||
        !keel_scan_name(&m->in, &kind.layout) ||
        !keel_scan_choice(&m->in, "a kind's storage", keel_portable_storages, &storage) ||
        !keel_scan_choice(&m->in, "a unit of length", keel_portable_units, &unit) ||
        !read_byte(m, "a length's shift", &kind.length.shift) ||
        !read_byte(m, "a length's bits", &kind.length.bits))
        return false;
    kind.storage = (keel_node_storage)storage;
    kind.length.unit = (keel_length_unit)unit;
    return IMPORT_PUSH(m, m->kinds, kind) && keel_scan_end_line(&m->in);
}

static bool read_host(importer *m)
{
    keel_binding host = {.address = m->hosts.count + 1};
    const uint32_t line = m->in.next.line;
    if (!keel_import_ordinal(m, m->hosts.count + 1) || !keel_scan_name(&m->in, &host.name) ||
        !keel_scan_name(&m->in, &host.signature) || !IMPORT_PUSH(m, m->hosts, host))
        return false;
    uint64_t row;
    keel_writer_host_import(m->writer, host.name, host.signature, &row);
    return keel_import_check_writer(m, line) && keel_scan_end_line(&m->in);
}

static bool read_model(importer *m)
{
    const uint32_t line = m->in.next.line;
    uint64_t alignment;
    if (!keel_scan_accept_word(&m->in, "alignment"))
        return true;
    if (!scan_number(&m->in, "an alignment", ADDRESS_STEP, &alignment) ||
        !keel_scan_end_line(&m->in) || !read_each(m, "tag", read_tag) ||
        !read_each(m, "kind", read_kind) || !read_each(m, "host", read_host))
        return false;
    keel_graph graph = {.model = {m->tags.items, m->tags.count, m->kinds.items, m->kinds.count,
                                  (uint32_t)alignment},
                        .describe = keel_import_describe,
                        .describe_interior = keel_import_describe,
                        .self = m,
                        .bindings = m->hosts.items,
                        .binding_count = m->hosts.count};
    keel_image_set_graph(m->writer, &graph);
    if (!keel_import_check_writer(m, line))
        return false;
    m->model = m->writer->graph->model;
    return true;
}

/* ---- Objects and roots ---- */

static bool read_ir(importer *m)
{
    const char *bytes;
    size_t size;
    if (!keel_scan_string(&m->in, &bytes, &size))
        return false;
    if (!KEEL_RESERVE(m->options.allocator, m->ir, size + 1))
        return IMPORT_FAIL(m, KEEL_NO_MEMORY, "out of memory");
    memcpy(m->ir.items + m->ir.count, bytes, size);
    m->ir.count += (uint32_t)size;
    return keel_scan_end_line(&m->in);
}

static bool add_entries(importer *m, const keel_section *section)
{
    for (uint32_t i = 0; i < section->size / sizeof(uint32_t); i++) {
        if (!IMPORT_PUSH(m, m->entries, keel_read_le32(section->bytes + sizeof(uint32_t) * i)))
            return false;
    }
    return true;
}

typedef struct object_visit {
    importer *m;
    const char *name;
} object_visit;

static void add_object(void *self, const keel_object *object)
{
    const object_visit *visit = self;
    importer *m = visit->m;
    if (object->interpreted && strcmp(object->machine->name, m->options.machine->name) != 0) {
        keel_fail(&m->in.error, KEEL_UNSUPPORTED,
                  "the interpreter's code is for this machine: compile for %s, or import there",
                  m->options.machine->name);
        return;
    }
    imported_object added = {.address = m->heap_start,
                             .alignment = object->alignment,
                             .first_entry = m->entries.count,
                             .first_site = m->writer->sites.count};
    for (uint32_t i = 0; i < object->section_count; i++) {
        if (object->sections[i].tag == KEEL_SECTION_ENTRIES &&
            !add_entries(m, &object->sections[i]))
            return;
    }
    added.entry_count = m->entries.count - added.first_entry;
    keel_image_add_object(m->writer, visit->name, object, added.address);
    added.site_count = m->writer->sites.count - added.first_site;
    if (!IMPORT_PUSH(m, m->objects, added))
        return;
    m->heap_start += keel_align_up((uint64_t)object->size + 1, ADDRESS_STEP);
}

static bool read_object(importer *m)
{
    const uint32_t line = m->in.next.line;
    object_visit visit = {.m = m};
    m->ir.count = 0;
    if (!keel_import_ordinal(m, m->objects.count) || !keel_scan_name(&m->in, &visit.name) ||
        !keel_scan_end_line(&m->in) || !read_each(m, "ir", read_ir))
        return false;
    const keel_import_options *o = &m->options;
    if (o->recompile)
        o->recompile(o->recompile_options, m->ir.items ? (const char *)m->ir.items : "",
                     m->ir.count, add_object, &visit, &m->in.error);
    else
        keel_fail(&m->in.error, KEEL_UNSUPPORTED, "it has IR, and the options have no `recompile`");
    if (m->in.error.status != KEEL_OK)
        keel_error_locate(&m->in.error, "object \"%.100s\"", visit.name);
    return keel_import_check_writer(m, line);
}

static bool read_root(importer *m)
{
    const char *name;
    return keel_scan_name(&m->in, &name) && keel_import_root(m, name) &&
           keel_import_check_writer(m, m->in.next.line) && keel_scan_end_line(&m->in);
}

static bool read_site(importer *m)
{
    const bool is_read = keel_import_site(m);
    return keel_import_check_writer(m, m->in.next.line) && is_read && keel_scan_end_line(&m->in);
}

static bool read_text(importer *m, char *text, size_t size)
{
    keel_scan_start(&m->in, text, size);
    if (!read_opening(m) || !read_model(m) || !read_each(m, "object", read_object) ||
        !read_each(m, "block", keel_import_block) || !keel_import_nodes(m) ||
        !read_each(m, "root", read_root) || !read_each(m, "site", read_site))
        return false;
    if (!keel_scan_accept_word(&m->in, "end"))
        return keel_scan_expected(&m->in, "'end', or a line that may come before it");
    return keel_scan_end_line(&m->in) &&
           (m->in.next.at == m->in.end || keel_scan_expected(&m->in, "nothing after 'end'"));
}

static bool fits(const char *path, uint64_t size, keel_error *error)
{
    if (size > KEEL_MAX_PORTABLE_SIZE)
        keel_fail(error, KEEL_LIMIT, "%s: the text is larger than 3.75 GiB", path);
    return size <= KEEL_MAX_PORTABLE_SIZE;
}

/* A file that is too large is refused unread. Only reading gives the size of a pipe. */
static char *read_file(const char *path, const keel_allocator *allocator, size_t *size,
                       keel_error *error)
{
    keel_file file;
    keel_file_open(path, &file, NULL);
    keel_file_close(&file);
    uint8_t *text =
        fits(path, file.size, error) ? keel_file_read(path, allocator, size, error) : NULL;
    if (!text || fits(path, *size, error))
        return (char *)text;
    keel_release(allocator, text);
    return NULL;
}

keel_status keel_image_import(const char *from, const char *to, const keel_import_options *options,
                              keel_error *error)
{
    importer m = {.options = options ? *options : (keel_import_options){0},
                  .heap_start = ADDRESS_STEP};
    if (!m.options.machine)
        m.options.machine = keel_host_machine();
    keel_error *cause = &m.in.error;
    size_t size;
    char *text = read_file(from, m.options.allocator, &size, cause);
    if (text && !read_text(&m, text, size)) {
        keel_error_locate(cause, "%s:%" PRIu32, from, m.in.next.line);
        if (cause->status == KEEL_INVALID)
            cause->status = KEEL_MALFORMED;
    } else if (text) {
        keel_image_save(m.writer, to, cause);
    }
    keel_image_writer_free(m.writer);
    keel_node_table_free(m.options.allocator, &m.by_address);
    keel_image_buffer_free(m.options.allocator, &m.heap);
    void *blocks[] = {text,          m.tags.items,    m.kinds.items,
                      m.hosts.items, m.objects.items, m.entries.items,
                      m.ir.items,    m.nodes.items};
    for (size_t i = 0; i < KEEL_COUNT(blocks); i++)
        keel_release(m.options.allocator, blocks[i]);
    return cause->status == KEEL_OK ? KEEL_OK
                                    : keel_fail(error, cause->status, "%s", cause->message);
}
