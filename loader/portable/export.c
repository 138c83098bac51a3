/* Writing an image as portable text. */
#include "form.h"
#include "nodes.h"
#include "printer.h"

#include <keel/file.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DATA_PER_LINE = 64
};

typedef struct exported_function {
    keel_addr address;
    uint32_t object;
    uint32_t symbol;
} exported_function;

typedef struct exporter {
    portable_printer out;
    const keel_machine *machine;
    uint8_t *file;
    image_contents image;
    image_model model;    /* all zeros if the image has none */
    portable_nodes nodes; /* at their offsets in the immutable segment, and the mutable after it */
    KEEL_ARRAY(exported_function) functions; /* by address */
    uint64_t ir_end;                         /* of the interpreted objects, in their segment */
    uint32_t host_count;
} exporter;

#define FAIL(e, status, ...) (keel_fail(&(e)->out.error, status, __VA_ARGS__), false)

static bool out_of_memory(exporter *e)
{
    return FAIL(e, KEEL_NO_MEMORY, "out of memory");
}

static bool has_regions(exporter *e)
{
    return FAIL(e, KEEL_UNSUPPORTED,
                "it has plain regions, whose bytes have no declared meaning on another machine: "
                "save that data as a graph");
}

static bool is_sound(const exporter *e)
{
    return e->out.error.status == KEEL_OK;
}

static void put_choice(exporter *e, const char *word)
{
    keel_portable_put(&e->out, " ");
    keel_portable_put(&e->out, word);
}

static void put_named(exporter *e, const char *start, uint64_t name)
{
    keel_portable_put(&e->out, start);
    keel_portable_put_name(&e->out, image_string(&e->image, name));
}

/* ---- Declarations ---- */

static void put_kind(exporter *e, uint32_t index)
{
    const keel_node_kind *kind = &e->model.shapes[index].kind;
    keel_portable_put_number(&e->out, "\nkind ", index);
    keel_portable_put_name(&e->out, kind->name);
    keel_portable_put_name(&e->out, kind->layout);
    put_choice(e, keel_portable_storages[kind->storage]);
    put_choice(e, keel_portable_units[kind->length.unit]);
    keel_portable_put_number(&e->out, " ", kind->length.shift);
    keel_portable_put_number(&e->out, " ", kind->length.bits);
}

static bool put_model(exporter *e)
{
    if (!image_has_model(&e->image))
        return true;
    if (keel_model_read(&e->image, e->out.allocator, &e->model, &e->out.error) != KEEL_OK)
        return false;
    keel_portable_put_number(&e->out, "\nalignment ", e->model.alignment);
    for (uint32_t i = 0; i < e->model.tag_count; i++) {
        const keel_tag *tag = &e->model.tags[i];
        keel_portable_put_number(&e->out, "\ntag ", tag->mask);
        keel_portable_put_number(&e->out, " ", tag->bits);
        put_choice(e, keel_portable_meanings[tag->meaning]);
    }
    for (uint32_t i = 0; i < e->model.shape_count; i++)
        put_kind(e, i);
    return is_sound(e);
}

/* Numbers the hosts from 1, and leaves each one's number in the fields that hold it. */
static bool put_hosts(exporter *e)
{
    uint32_t *numbers = keel_allocate(
        e->out.allocator, (image_row_count(&e->image, IMAGE_IMPORTS) + 1) * sizeof *numbers);
    if (!numbers)
        return out_of_memory(e);
    for (size_t i = 0; i < image_row_count(&e->image, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(&e->image, IMAGE_HOST_SLOTS, i, &slot);
        if (numbers[slot.import] == 0) {
            image_import import;
            IMAGE_READ_ROW(&e->image, IMAGE_IMPORTS, slot.import, &import);
            numbers[slot.import] = ++e->host_count;
            keel_portable_put_number(&e->out, "\nhost ", e->host_count);
            put_named(e, "", import.name);
            put_named(e, "", import.signature);
        }
        uint64_t start = image_segment_section(&e->image, (image_segment_id)slot.segment)->offset;
        keel_write(e->file + start + slot.offset, e->machine->word_size, e->machine->byte_order,
                   numbers[slot.import]);
    }
    keel_release(e->out.allocator, numbers);
    return is_sound(e);
}

/* ---- Objects and blocks ---- */

static void put_ir(exporter *e, const uint8_t *ir, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        const uint8_t *newline = memchr(ir + at, '\n', size - at);
        length = newline ? (size_t)(newline - ir) + 1 - at : size - at;
        keel_portable_put(&e->out, "\nir");
        keel_portable_put_string(&e->out, ir + at, length);
    }
}

static bool add_functions(exporter *e, uint32_t object, keel_addr start, const uint8_t *entries,
                          size_t size)
{
    for (uint32_t symbol = 0; symbol < size / sizeof(uint32_t); symbol++) {
        uint32_t offset = keel_read_le32(entries + sizeof offset * symbol);
        if (offset != KEEL_NO_ENTRY &&
            !KEEL_PUSH(e->out.allocator, e->functions,
                       (exported_function){start + offset, object, symbol}))
            return out_of_memory(e);
    }
    return true;
}

static bool put_side_tables(exporter *e, uint32_t index, const image_object *object, size_t first)
{
    keel_addr start = image_segment_section(&e->image, (image_segment_id)object->segment)->address;
    bool has_ir = false;
    for (size_t i = first; i < first + object->side_table_count && is_sound(e); i++) {
        image_side_table table;
        IMAGE_READ_ROW(&e->image, IMAGE_SIDE_TABLES, i, &table);
        const uint8_t *bytes = e->file + e->image.sections[IMAGE_SIDE_DATA].offset + table.offset;
        has_ir |= table.tag == KEEL_SECTION_IR;
        if (table.tag == KEEL_SECTION_IR)
            put_ir(e, bytes, (size_t)table.size);
        else if (table.tag == KEEL_SECTION_ENTRIES)
            add_functions(e, index, start + object->offset, bytes, (size_t)table.size);
        else if ((table.tag & 0xff) != 'k') /* compiling makes Keel's own again */
            return FAIL(e, KEEL_UNSUPPORTED,
                        "it has a section of the VM's own, which compiling would not make again");
    }
    return is_sound(e) &&
           (has_ir || FAIL(e, KEEL_UNSUPPORTED,
                           "it keeps no IR, and code does not travel: make it with keel/keep.h"));
}

static int compare_functions(const void *left, const void *right)
{
    keel_addr a = ((const exported_function *)left)->address;
    keel_addr b = ((const exported_function *)right)->address;
    return (a > b) - (a < b);
}

/* The file has no list of regions: they are what lies in a data segment and is not IR or a node. */
static bool follows_last_ir(exporter *e, const image_object *object)
{
    uint64_t word = e->machine->word_size;
    if (object->offset != keel_align_up(keel_align_up(e->ir_end, word), object->alignment))
        return has_regions(e);
    e->ir_end = object->offset + object->size + (object->size == 0);
    return true;
}

static bool put_objects(exporter *e)
{
    size_t side_tables = 0;
    for (uint32_t i = 0; i < image_row_count(&e->image, IMAGE_OBJECTS); i++) {
        image_object object;
        IMAGE_READ_ROW(&e->image, IMAGE_OBJECTS, i, &object);
        if (object.segment == SEGMENT_IMMUTABLE && !follows_last_ir(e, &object))
            return false;
        keel_portable_put_number(&e->out, "\nobject ", i);
        put_named(e, "", object.name);
        if (!put_side_tables(e, i, &object, side_tables)) {
            keel_error_locate(&e->out.error, "object \"%.100s\"",
                              image_string(&e->image, object.name));
            return false;
        }
        side_tables += (size_t)object.side_table_count;
    }
    if (e->functions.count > 0)
        qsort(e->functions.items, e->functions.count, sizeof(exported_function), compare_functions);
    return true;
}

static void put_run(exporter *e, size_t index)
{
    image_run run;
    IMAGE_READ_ROW(&e->image, IMAGE_RUNS, index, &run);
    const uint8_t *bytes = e->image.sections[IMAGE_PAGES].bytes + run.source;
    for (size_t at = 0; at < run.size; at += DATA_PER_LINE) {
        keel_portable_put_number(&e->out, "\ndata ", run.offset + at);
        size_t rest = (size_t)run.size - at;
        keel_portable_put_string(&e->out, bytes + at, rest < DATA_PER_LINE ? rest : DATA_PER_LINE);
    }
}

static bool put_blocks(exporter *e)
{
    uint64_t room = KEEL_MAX_PORTABLE_BLOCKS;
    for (size_t i = 0, run = 0; i < image_row_count(&e->image, IMAGE_BLOCKS); i++) {
        image_block block;
        IMAGE_READ_ROW(&e->image, IMAGE_BLOCKS, i, &block);
        if (block.size > room)
            return FAIL(e, KEEL_LIMIT, "its blocks hold more than 1 GiB");
        room -= block.size;
        put_named(e, "\nblock", block.name);
        keel_portable_put_number(&e->out, " ", block.size);
        for (uint64_t left = block.run_count; left > 0; left--)
            put_run(e, run++);
    }
    return is_sound(e);
}

/* ---- Nodes and roots ---- */

static uint64_t first_offset_of(const exporter *e, image_segment_id segment)
{
    return segment == SEGMENT_MUTABLE ? e->image.sections[IMAGE_IMMUTABLE].size : 0;
}

static bool list_nodes(exporter *e, image_segment_id segment)
{
    uint64_t ir_end = segment == SEGMENT_IMMUTABLE ? e->ir_end : 0;
    if (image_segment_size(&e->image, segment) == ir_end)
        return true;
    if (!image_has_model(&e->image))
        return has_regions(e);
    node_cursor cursor = keel_nodes_begin(&e->image, &e->model, segment);
    if (cursor.first != (ir_end ? model_node_stride(&e->model, ir_end + 1) : 0) && !cursor.damaged)
        return has_regions(e);
    while (keel_nodes_next(&cursor)) {
        if (cursor.count > KEEL_MAX_PORTABLE_SIZE)
            return FAIL(e, KEEL_LIMIT, "one of its nodes is larger than a text can be");
        portable_node node = {first_offset_of(e, segment) + cursor.offset, cursor.kind,
                              (uint32_t)cursor.count};
        if (!KEEL_PUSH(e->out.allocator, e->nodes, node))
            return out_of_memory(e);
    }
    return !cursor.damaged || FAIL(e, KEEL_MALFORMED, "the index of its nodes is damaged");
}

static bool put_function(exporter *e, keel_addr address)
{
    const exported_function *function =
        e->functions.count == 0
            ? NULL
            : bsearch(&(exported_function){.address = address}, e->functions.items,
                      e->functions.count, sizeof *function, compare_functions);
    if (function) {
        keel_portable_put_number(&e->out, " &", function->object);
        keel_portable_put_number(&e->out, ".", function->symbol);
    }
    return function != NULL;
}

static bool put_place_in(exporter *e, image_segment_id segment, model_type type, keel_addr address)
{
    const image_section *section = image_segment_section(&e->image, segment);
    const uint64_t back = type == FIELD_END;
    const uint64_t offset = first_offset_of(e, segment) + (address - section->address);
    if (!image_holds((keel_range){section->address, section->size}, address - back) ||
        e->nodes.count == 0 || offset - back < e->nodes.items[0].offset)
        return false;
    const portable_node *node = keel_portable_node_at(&e->nodes, offset - back);
    uint64_t index;
    if (!keel_portable_index(&e->model.shapes[node->kind], node->count, type, offset - node->offset,
                             &index))
        return false;
    keel_portable_put_number(&e->out, " @", (uint64_t)(node - e->nodes.items));
    if (index > 0)
        keel_portable_put_number(&e->out, ".", index);
    return true;
}

/* False, with nothing printed, if the text has no name for where it leads. */
static bool put_pointer(exporter *e, model_type type, uint64_t word)
{
    keel_addr address = type == FIELD_VALUE ? model_untag(&e->model, word) : word;
    if (!put_place_in(e, SEGMENT_MUTABLE, type, address) &&
        !put_place_in(e, SEGMENT_IMMUTABLE, type, address) &&
        (type == FIELD_END || !put_function(e, address)))
        return false;
    if (word != address)
        keel_portable_put_number(&e->out, "+", word - address);
    return true;
}

static bool leads_nowhere(exporter *e, uint64_t word)
{
    return FAIL(e, KEEL_UNSUPPORTED,
                "the pointer %#" PRIx64 " is not at the start of a field or of a function, so it "
                "means nothing on another machine",
                word);
}

static void put_integer(exporter *e, model_type type, uint32_t size, uint64_t bits)
{
    const uint64_t sign = KEEL_BIT(8 * size - 1);
    if (portable_is_signed(&e->model, type, bits) && bits & sign)
        keel_portable_put_number(&e->out, " -", 2 * sign - bits);
    else
        keel_portable_put_number(&e->out, " ", bits);
}

static bool put_field(exporter *e, const model_shape *shape, model_field field, uint64_t bits)
{
    const model_type type = field.type;
    pointer_form form;
    if (graph_is_pointer(&e->model, type, bits, &form))
        return put_pointer(e, type, bits) || leads_nowhere(e, bits);
    if (type == FIELD_HOST && bits > e->host_count)
        return FAIL(e, KEEL_MALFORMED, "it holds an address, and names no import");
    if (type == FIELD_HEADER)
        bits &= ~portable_length_mask(&e->model, shape);
    if (type == FIELD_F32 || type == FIELD_F64) {
        char text[sizeof "0x" + 2 * sizeof bits];
        snprintf(text, sizeof text, "0x%0*" PRIx64, type == FIELD_F32 ? 8 : 16, bits);
        put_choice(e, text);
    } else {
        put_integer(e, type, field.size, bits);
    }
    return true;
}

static bool put_node(exporter *e, uint32_t number)
{
    const portable_node *node = &e->nodes.items[number];
    const model_shape *shape = &e->model.shapes[node->kind];
    const image_segment_id segment =
        node->offset < first_offset_of(e, SEGMENT_MUTABLE) ? SEGMENT_IMMUTABLE : SEGMENT_MUTABLE;
    const uint8_t *bytes = image_segment_section(&e->image, segment)->bytes +
                           (node->offset - first_offset_of(e, segment));
    keel_portable_put_number(&e->out, "\n@", number);
    keel_portable_put_number(&e->out, " ", node->kind);
    if (shape->tail.size != 0)
        keel_portable_put_number(&e->out, "*", node->count);
    for (uint64_t i = 0; i < portable_word_count(shape, node->count); i++) {
        const model_field field = portable_field(shape, i);
        uint64_t offset;
        graph_field(shape, i, &offset);
        if (!put_field(e, shape, field,
                       keel_read(bytes + offset, field.size, e->machine->byte_order)))
            return keel_portable_locate(&e->out.error, number, shape, i);
    }
    if (portable_has_string(shape))
        keel_portable_put_string(&e->out, bytes + shape->size, node->count);
    return is_sound(e);
}

static bool put_nodes(exporter *e)
{
    for (uint32_t i = 0; i < e->nodes.count; i++) {
        if (!put_node(e, i))
            return false;
    }
    return true;
}

/* Of a root or a site, which may be tagged or plain. */
static bool put_any_pointer(exporter *e, uint64_t word)
{
    return (model_is_pointer(&e->model, word) && put_pointer(e, FIELD_VALUE, word)) ||
           put_pointer(e, FIELD_POINTER, word) || leads_nowhere(e, word);
}

static bool put_root(exporter *e, const image_root *root)
{
    uint64_t word = root->offset;
    if (root->segment < SEGMENT_COUNT)
        word += image_segment_section(&e->image, (image_segment_id)root->segment)->address;
    put_named(e, "\nroot", root->name);
    if (root->segment == ROOT_IMMEDIATE) {
        put_integer(e, FIELD_VALUE, e->machine->word_size, keel_low_word(e->machine, word));
        return true;
    }
    return put_any_pointer(e, word);
}

static bool put_roots(exporter *e)
{
    for (size_t i = 0; i < image_row_count(&e->image, IMAGE_ROOTS); i++) {
        image_root root;
        IMAGE_READ_ROW(&e->image, IMAGE_ROOTS, i, &root);
        if (!put_root(e, &root)) {
            keel_error_locate(&e->out.error, "root \"%.200s\"", image_string(&e->image, root.name));
            return false;
        }
    }
    return true;
}

/* ---- Sites ---- */

static bool put_site_word(exporter *e, size_t row, keel_site_use use)
{
    const uint64_t word = image_site_word(&e->image, row);
    const model_type type = use == KEEL_SITE_WORD ? FIELD_INT : FIELD_VALUE;
    if (!image_bits_from(&e->image.sections[IMAGE_SITE_POINTERS], row, row + 1)) {
        put_integer(e, type, e->machine->word_size, word);
        return true;
    }
    return put_any_pointer(e, word);
}

static bool put_sites(exporter *e)
{
    image_site site = {.object = UINT64_MAX};
    for (size_t row = 0, number = 0, hosts = 0; row < image_row_count(&e->image, IMAGE_SITES);
         row++) {
        const uint64_t last_object = site.object;
        IMAGE_READ_ROW(&e->image, IMAGE_SITES, row, &site);
        number = site.object == last_object ? number + 1 : 0;
        keel_portable_put_number(&e->out, "\nsite ", site.object);
        keel_portable_put_number(&e->out, ".", number);
        image_host_site host = {.site = UINT64_MAX};
        if (hosts < image_row_count(&e->image, IMAGE_HOST_SITES))
            IMAGE_READ_ROW(&e->image, IMAGE_HOST_SITES, hosts, &host);
        if (host.site == row) {
            const keel_import import = image_import_at(&e->image, (size_t)host.import);
            put_choice(e, "import");
            keel_portable_put_name(&e->out, import.name);
            keel_portable_put_name(&e->out, import.signature);
            hosts++;
        } else if (!put_site_word(e, row, (keel_site_use)site.use)) {
            keel_error_locate(&e->out.error, "object %" PRIu64 ", site %zu", site.object, number);
            return false;
        }
    }
    return true;
}

/* Compiling the IR again would leave such an import to be bound. */
static bool check_links(exporter *e)
{
    if (image_row_count(&e->image, IMAGE_LINKS) == 0)
        return true;
    image_link link;
    IMAGE_READ_ROW(&e->image, IMAGE_LINKS, 0, &link);
    return FAIL(e, KEEL_UNSUPPORTED,
                "import \"%.200s\" is bound to something in the image: reach that through a site",
                image_import_at(&e->image, (size_t)link.import).name);
}

static bool put_image(exporter *e, size_t size)
{
    if (keel_image_parse(e->file, size, &e->image, &e->out.error) != KEEL_OK ||
        keel_image_check_tables(&e->image, e->machine, &e->out.error) != KEEL_OK)
        return false;
    if (e->image.sections[IMAGE_PARENT].size > 0)
        return FAIL(e, KEEL_UNSUPPORTED,
                    "it is a child: load it, and save it with no parent first");
    keel_portable_put_number(&e->out, "keel portable ", PORTABLE_VERSION);
    put_named(e, "\nvm", e->image.header.vm_tag);
    if (!check_links(e) || !put_model(e) || !put_hosts(e) || !put_objects(e) ||
        !list_nodes(e, SEGMENT_IMMUTABLE) || !list_nodes(e, SEGMENT_MUTABLE) || !put_blocks(e) ||
        !put_nodes(e) || !put_roots(e) || !put_sites(e))
        return false;
    keel_portable_put(&e->out, "\nend\n");
    return is_sound(e);
}

keel_status keel_image_export(const char *from, const char *to, const keel_machine *machine,
                              const keel_allocator *allocator, keel_error *error)
{
    exporter e = {.out.allocator = allocator, .machine = machine};
    keel_error *cause = &e.out.error;
    size_t size;
    e.file = keel_file_read(from, allocator, &size, cause);
    if (e.file && put_image(&e, size))
        keel_file_replace(to, &(keel_file_piece){e.out.text.items, e.out.text.count}, 1, cause);
    else if (e.file)
        keel_error_locate(cause, "%s", from);
    keel_model_free(&e.model);
    void *blocks[] = {e.file, e.out.text.items, e.nodes.items, e.functions.items};
    for (size_t i = 0; i < KEEL_COUNT(blocks); i++)
        keel_release(allocator, blocks[i]);
    return is_sound(&e) ? KEEL_OK : keel_fail(error, cause->status, "%s", cause->message);
}
