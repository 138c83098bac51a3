/* What a writer knows of the addresses in the imports' cells.
 *
 * It lets snapshots share their cells, so that a load binds each name once. It also finds the
 * imports that lead into the image itself, and those that lead to the slots of subprimitives. */
#include "table.h"

static keel_addr address_in(const keel_image_writer *writer, uint64_t import)
{
    return import < writer->cells.count ? writer->cells.items[import] : 0;
}

static bool set_address(keel_image_writer *writer, uint64_t import, keel_addr address)
{
    while (writer->cells.count <= import) {
        if (!KEEL_PUSH(writer->allocator, writer->cells, 0))
            return keel_writer_out_of_memory(writer);
    }
    writer->cells.items[import] = address;
    return true;
}

static bool add_row(keel_image_writer *writer, image_import row, keel_addr address)
{
    return (!address || set_address(writer, writer_row_count(writer, IMAGE_IMPORTS), address)) &&
           keel_writer_add_row(writer, IMAGE_IMPORTS, &row);
}

static bool share_row(keel_image_writer *writer, image_import row, keel_addr address,
                      uint64_t *import)
{
    const uint64_t parts[] = {row.name, row.signature, address};
    const uint64_t key = keel_image_checksum(parts, sizeof parts) | 1;
    const uint64_t known = table_get(&writer->shared_imports, key);
    if (known) {
        image_import other;
        *import = known - 1;
        IMAGE_READ_ROW(writer, IMAGE_IMPORTS, *import, &other);
        if (other.name == row.name && other.signature == row.signature &&
            address_in(writer, *import) == address)
            return true;
    }
    *import = writer_row_count(writer, IMAGE_IMPORTS);
    return add_row(writer, row, address) &&
           table_put(writer, &writer->shared_imports, key, *import + 1);
}

static bool read_import(keel_image_writer *writer, keel_cells cells, uint32_t index,
                        image_import *row, keel_addr *address)
{
    *address = cells.words
                   ? writer_load(writer, cells.words + (size_t)index * writer->machine->word_size)
                   : 0;
    return keel_writer_string(writer, cells.imports[index].name, &row->name) &&
           keel_writer_string(writer, cells.imports[index].signature, &row->signature);
}

static keel_cells cells_of(const keel_snapshot *snapshot)
{
    return (keel_cells){snapshot->object->imports, snapshot->cells, snapshot->object->import_count};
}

bool keel_writer_add_import(keel_image_writer *writer, const keel_snapshot *snapshot,
                            uint32_t index)
{
    image_import row;
    keel_addr address;
    return read_import(writer, cells_of(snapshot), index, &row, &address) &&
           add_row(writer, row, address);
}

bool keel_writer_share_import(keel_image_writer *writer, const keel_snapshot *snapshot,
                              uint32_t index, uint64_t *import)
{
    image_import row;
    keel_addr address;
    return read_import(writer, cells_of(snapshot), index, &row, &address) &&
           share_row(writer, row, address, import);
}

/* The objects of an image all know the same cells, which are then read once. */
bool keel_writer_note_cells(keel_image_writer *writer, keel_cells cells)
{
    if (cells.words == writer->noted_cells)
        return true;
    writer->noted_cells = cells.words;
    for (uint32_t i = 0; i < cells.count; i++) {
        image_import row;
        keel_addr address;
        if (!read_import(writer, cells, i, &row, &address))
            return false;
        if (address == 0 || table_get(&writer->named_addresses, address))
            continue;
        if (!KEEL_PUSH(writer->allocator, writer->address_names, row))
            return keel_writer_out_of_memory(writer);
        if (!table_put(writer, &writer->named_addresses, address, writer->address_names.count))
            return false;
    }
    return true;
}

bool keel_writer_import_at(keel_image_writer *writer, keel_addr address, uint64_t *import)
{
    const uint64_t name = table_get(&writer->named_addresses, address);
    if (name && !share_row(writer, writer->address_names.items[name - 1], address, import))
        return false;
    *import = name ? *import + 1 : 0;
    return true;
}

void keel_image_purify(keel_image_writer *writer, const keel_binding *bindings, size_t count)
{
    for (size_t i = count; i-- > 0 && keel_writer_is_open(writer);) {
        const keel_binding *binding = &bindings[i];
        if (!binding->name || binding->function ||
            !keel_is_subprim_slot(writer->machine, binding->address))
            continue;
        writer_name *name = keel_writer_name(writer, binding->name);
        if (name)
            name->slot = binding->address;
        writer->has_slots = true;
    }
}

static bool settle_cell(keel_image_writer *writer, uint64_t import)
{
    keel_addr address = address_in(writer, import);
    if (writer->has_slots && !address) {
        image_import row;
        IMAGE_READ_ROW(writer, IMAGE_IMPORTS, import, &row);
        const writer_name *name = keel_writer_name(writer, writer_text(writer, row.name));
        if (!name)
            return false;
        address = name->slot;
    }
    const writer_extent *extent = address ? keel_writer_extent_holding(writer, address) : NULL;
    if (extent && !extent->is_outside)
        return keel_writer_add_row(
            writer, IMAGE_LINKS,
            &(image_link){import, extent->segment, extent->offset + (address - extent->source)});
    return !keel_is_subprim_slot(writer->machine, address) ||
           keel_writer_add_row(writer, IMAGE_PURIFIED, &(image_purified){import, address});
}

bool keel_writer_settle_cells(keel_image_writer *writer)
{
    for (size_t i = 0; i < writer_row_count(writer, IMAGE_IMPORTS); i++) {
        if (!settle_cell(writer, i))
            return false;
    }
    return true;
}
