/* Writing an image as portable text: the order of its lines, and its declarations, blocks and
 * roots.
 */
#include "exporter.h"

enum {
    DATA_PER_LINE = 64
};

static void put_kind(exporter *e, uint32_t index)
{
    const keel_node_kind *kind = &e->model.shapes[index].kind;
    portable_put_number(&e->out, "\nkind ", index);
    keel_portable_put_name(&e->out, kind->name);
    keel_portable_put_name(&e->out, kind->layout);
    keel_portable_put_word(&e->out, keel_portable_storages[kind->storage]);
    keel_portable_put_word(&e->out, keel_portable_units[kind->length.unit]);
    portable_put_number(&e->out, " ", kind->length.shift);
    portable_put_number(&e->out, " ", kind->length.bits);
}

static bool put_model(exporter *e)
{
    if (!image_has_model(&e->file.contents))
        return true;
    if (keel_model_read(&e->file.contents, e->out.allocator, &e->model, &e->out.error) != KEEL_OK)
        return false;
    portable_put_number(&e->out, "\nalignment ", e->model.alignment);
    for (uint32_t i = 0; i < e->model.tag_count; i++) {
        const keel_tag *tag = &e->model.tags[i];
        portable_put_number(&e->out, "\ntag ", tag->mask);
        portable_put_number(&e->out, " ", tag->bits);
        keel_portable_put_word(&e->out, keel_portable_meanings[tag->meaning]);
    }
    for (uint32_t i = 0; i < e->model.shape_count; i++)
        put_kind(e, i);
    return export_is_sound(e);
}

/* Numbers the hosts from 1, and leaves each one's number in the fields that hold it. */
static bool put_hosts(exporter *e)
{
    uint32_t *numbers =
        keel_allocate(e->out.allocator,
                      (image_row_count(&e->file.contents, IMAGE_IMPORTS) + 1) * sizeof *numbers);
    if (!numbers)
        return export_out_of_memory(e);
    for (size_t i = 0; i < image_row_count(&e->file.contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(&e->file.contents, IMAGE_HOST_SLOTS, i, &slot);
        if (numbers[slot.import] == 0) {
            image_import import;
            IMAGE_READ_ROW(&e->file.contents, IMAGE_IMPORTS, slot.import, &import);
            numbers[slot.import] = ++e->host_count;
            portable_put_number(&e->out, "\nhost ", e->host_count);
            export_named(e, "", import.name);
            export_named(e, "", import.signature);
        }
        keel_image_fill_slot(&e->file, &slot, numbers[slot.import]);
    }
    keel_release(e->out.allocator, numbers);
    return export_is_sound(e);
}

static void put_run(exporter *e, size_t index)
{
    image_run run;
    IMAGE_READ_ROW(&e->file.contents, IMAGE_RUNS, index, &run);
    const uint8_t *bytes = e->file.contents.sections[IMAGE_PAGES].bytes + run.source;
    for (size_t at = 0; at < run.size; at += DATA_PER_LINE) {
        size_t size = run.size - at < DATA_PER_LINE ? (size_t)run.size - at : DATA_PER_LINE;
        while (size > 0 && bytes[at + size - 1] == 0)
            size--;
        if (size > 0) {
            portable_put_number(&e->out, "\ndata ", run.offset + at);
            keel_portable_put_string(&e->out, bytes + at, size);
        }
    }
}

static bool put_blocks(exporter *e)
{
    uint64_t room = KEEL_MAX_PORTABLE_BLOCKS;
    for (size_t i = 0, run = 0; i < image_row_count(&e->file.contents, IMAGE_BLOCKS); i++) {
        image_block block;
        IMAGE_READ_ROW(&e->file.contents, IMAGE_BLOCKS, i, &block);
        if (block.size > room)
            return EXPORT_FAIL(e, KEEL_LIMIT, "its blocks hold more than 1 GiB");
        room -= block.size;
        export_named(e, "\nblock", block.name);
        portable_put_number(&e->out, " ", block.size);
        for (uint64_t left = block.run_count; left > 0; left--)
            put_run(e, run++);
    }
    return export_is_sound(e);
}

static bool put_root(exporter *e, const image_root *root)
{
    const uint64_t word = image_own_word(&e->file.contents, root->segment, root->offset);
    export_named(e, "\nroot", root->name);
    if (root->segment != ROOT_IMMEDIATE)
        return keel_export_pointer(e, word);
    keel_export_immediate(e, FIELD_VALUE, word);
    return true;
}

static bool put_roots(exporter *e)
{
    for (size_t i = 0; i < image_row_count(&e->file.contents, IMAGE_ROOTS); i++) {
        image_root root;
        IMAGE_READ_ROW(&e->file.contents, IMAGE_ROOTS, i, &root);
        if (!put_root(e, &root)) {
            keel_error_locate(&e->out.error, "root \"%.200s\"",
                              image_string(&e->file.contents, root.name));
            return false;
        }
    }
    return true;
}

/* Compiling the IR again would leave such an import to be bound. */
static bool check_links(exporter *e)
{
    if (image_row_count(&e->file.contents, IMAGE_LINKS) == 0)
        return true;
    image_link link;
    IMAGE_READ_ROW(&e->file.contents, IMAGE_LINKS, 0, &link);
    return EXPORT_FAIL(
        e, KEEL_UNSUPPORTED,
        "import \"%.200s\" is bound to something in the image: reach that through a site",
        image_import_at(&e->file.contents, (size_t)link.import).name);
}

static bool put_image(exporter *e)
{
    portable_put_number(&e->out, "keel portable ", PORTABLE_VERSION);
    export_named(e, "\nvm", e->file.contents.header.vm_tag);
    if (!check_links(e) || !put_model(e) || !put_hosts(e) || !keel_export_objects(e) ||
        !keel_export_list_nodes(e) || !put_blocks(e) || !keel_export_nodes(e) || !put_roots(e) ||
        !keel_export_sites(e))
        return false;
    keel_portable_put(&e->out, "\nend\n");
    return keel_portable_is_whole(&e->out);
}

keel_status keel_image_export(const char *from, const char *to, const keel_machine *machine,
                              const keel_allocator *allocator, keel_error *error)
{
    exporter e = {.out.allocator = allocator, .machine = machine};
    keel_error *cause = &e.out.error;
    if (keel_image_open_to_convert(from, machine, &e.file, cause) == KEEL_OK && put_image(&e))
        keel_file_replace(to, &(keel_file_piece){e.out.text.bytes, e.out.text.size}, 1, cause);
    else
        keel_error_locate(cause, "%s", from);
    keel_node_table_free(allocator, &e.immutable_nodes);
    keel_node_table_free(allocator, &e.mutable_nodes);
    keel_model_free(&e.model);
    keel_release(allocator, e.functions.items);
    keel_image_buffer_free(allocator, &e.out.text);
    keel_image_close_file(&e.file);
    return export_is_sound(&e) ? KEEL_OK : keel_fail(error, cause->status, "%s", cause->message);
}
