/* A writer's life, its first error, and the buffers and strings that all it is given goes into. */
#include "table.h"

#include <inttypes.h>

enum {
    FIRST_NAME_CAPACITY = 64,
    BITMAP_STEP = 256,
};

bool keel_writer_fail(keel_image_writer *writer, keel_status status, const char *format, ...)
{
    if (writer->error.status == KEEL_OK) {
        va_list arguments;
        va_start(arguments, format);
        keel_vfail(&writer->error, status, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool keel_writer_out_of_memory(keel_image_writer *writer)
{
    return keel_writer_fail(writer, KEEL_NO_MEMORY, "out of memory");
}

bool keel_writer_is_open(keel_image_writer *writer)
{
    if (writer->finished)
        return keel_writer_fail(writer, KEEL_INVALID, "the image was changed after it was saved");
    return writer->error.status == KEEL_OK;
}

bool keel_writer_grow(keel_image_writer *writer, image_buffer *buffer, size_t extra)
{
    return keel_image_buffer_grow(writer->allocator, buffer, extra) ||
           keel_writer_out_of_memory(writer);
}

bool keel_writer_append(keel_image_writer *writer, image_buffer *buffer, const void *bytes,
                        size_t size)
{
    if (size == 0)
        return true;
    if (!writer_reserve(writer, buffer, size))
        return false;
    if (bytes)
        memcpy(buffer->bytes + buffer->size, bytes, size);
    else
        memset(buffer->bytes + buffer->size, 0, size);
    buffer->size += size;
    return true;
}

bool keel_writer_align(keel_image_writer *writer, image_buffer *buffer, uint64_t alignment,
                       uint64_t phase)
{
    if (buffer->alignment < alignment)
        buffer->alignment = alignment;
    return keel_writer_append(writer, buffer, NULL,
                              (size_t)((phase - buffer->size) & (alignment - 1)));
}

bool keel_writer_widen(keel_image_writer *writer, image_buffer *bitmap, uint64_t word)
{
    size_t size = (size_t)keel_align_up(word / 8 + 1, BITMAP_STEP);
    return keel_writer_append(writer, bitmap, NULL, size - bitmap->size);
}

bool keel_writer_add_row(keel_image_writer *writer, image_section_id table, const void *row)
{
    image_buffer *buffer = &writer->sections[table];
    size_t size = keel_image_sections[table].row_size;
    if (!keel_writer_append(writer, buffer, NULL, size))
        return false;
    image_copy_record(buffer->bytes + buffer->size - size, row, size);
    return true;
}

/* The entry that has this text, or the unused one where it belongs. */
static writer_name *find_name(const keel_image_writer *writer, const char *text)
{
    for (size_t i = (size_t)keel_image_checksum(text, strlen(text));; i++) {
        writer_name *name = &writer->names[i & (writer->name_capacity - 1)];
        if (!name->used || strcmp(writer_text(writer, name->offset), text) == 0)
            return name;
    }
}

static bool grow_names(keel_image_writer *writer)
{
    writer_name *old = writer->names;
    size_t old_capacity = writer->name_capacity;
    size_t capacity = old_capacity ? 2 * old_capacity : FIRST_NAME_CAPACITY;
    writer_name *names = keel_allocate(writer->allocator, capacity * sizeof *names);
    if (!names)
        return keel_writer_out_of_memory(writer);
    writer->names = names;
    writer->name_capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i].used)
            *find_name(writer, writer_text(writer, old[i].offset)) = old[i];
    }
    keel_release(writer->allocator, old);
    return true;
}

writer_name *keel_writer_name(keel_image_writer *writer, const char *text)
{
    if (2 * writer->name_count >= writer->name_capacity && !grow_names(writer))
        return NULL;
    writer_name *name = find_name(writer, text);
    if (!name->used) {
        image_buffer *strings = &writer->sections[IMAGE_STRINGS];
        size_t offset = strings->size;
        if (!keel_writer_append(writer, strings, text, strlen(text) + 1))
            return NULL;
        *name = (writer_name){.offset = offset, .used = true};
        writer->name_count++;
    }
    return name;
}

bool keel_writer_string(keel_image_writer *writer, const char *text, uint64_t *offset)
{
    const writer_name *name = keel_writer_name(writer, text);
    if (name)
        *offset = name->offset;
    return name != NULL;
}

bool keel_writer_add_extent(keel_image_writer *writer, const char *label, const void *bytes,
                            uint32_t alignment, writer_extent *extent)
{
    const keel_machine *machine = writer->machine;
    if (!image_is_power_of_two(alignment) || alignment > IMAGE_LEAST_PAGE)
        return keel_writer_fail(writer, KEEL_INVALID,
                                "%s: the alignment %" PRIu32 " is not a power of two up to %d",
                                label, alignment, IMAGE_LEAST_PAGE);
    if (!image_addressable(machine->word_size, extent->source, extent->size))
        return keel_writer_fail(writer, KEEL_INVALID, "%s: its addresses do not fit a word of %s",
                                label, machine->name);

    image_buffer *segment = writer_segment(writer, extent->segment);
    if (!keel_writer_align(writer, segment,
                           alignment > machine->word_size ? alignment : machine->word_size, 0))
        return false;
    extent->offset = segment->size;
    /* An empty one takes a byte, so that its segment exists and it has an address. */
    if (!(extent->size ? keel_writer_append(writer, segment, bytes, (size_t)extent->size)
                       : keel_writer_append(writer, segment, NULL, 1)))
        return false;
    return extent->source == 0 || keel_writer_record_extent(writer, label, *extent);
}

bool keel_writer_record_extent(keel_image_writer *writer, const char *label, writer_extent extent)
{
    extent.label = writer->labels.size;
    return keel_writer_append(writer, &writer->labels, label, strlen(label) + 1) &&
           (KEEL_PUSH(writer->allocator, writer->extents, extent) ||
            keel_writer_out_of_memory(writer));
}

keel_image_writer *keel_image_writer_new(const keel_machine *machine, const char *vm_tag,
                                         const keel_allocator *allocator, keel_error *error)
{
    keel_image_writer *writer = keel_allocate(allocator, sizeof *writer);
    if (writer) {
        writer->allocator = allocator;
        writer->machine = machine;
        writer->is_like_host =
            machine->word_size == sizeof(void *) && machine->byte_order == KEEL_HOST_ORDER;
        image_header *header = &writer->contents.header;
        header->page_size =
            machine->largest_page > IMAGE_LEAST_PAGE ? machine->largest_page : IMAGE_LEAST_PAGE;
        header->address = keel_align_up(machine->image_area.start ? machine->image_area.start : 1,
                                        header->page_size);
        header->word_size = machine->word_size;
        header->big_endian = machine->byte_order == KEEL_BIG_ENDIAN;
        if (keel_writer_string(writer, machine->name, &header->machine) &&
            keel_writer_string(writer, vm_tag ? vm_tag : "", &header->vm_tag))
            return writer;
    }
    keel_image_writer_free(writer);
    keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    return NULL;
}

void keel_image_writer_free(keel_image_writer *writer)
{
    if (!writer)
        return;
    const keel_allocator *allocator = writer->allocator;
    for (image_section_id id = 0; id < IMAGE_SECTION_COUNT; id++)
        keel_image_buffer_free(allocator, &writer->sections[id]);
    for (image_segment_id id = 0; id < SEGMENT_COUNT; id++)
        keel_image_buffer_free(allocator, &writer->host_slots[id]);
    for (writer_area area = 0; area < AREA_COUNT; area++) {
        for (pointer_form form = 0; form < FORM_COUNT; form++)
            keel_image_buffer_free(allocator, &writer->pending[area][form]);
    }
    keel_writer_free_graph(writer);
    keel_image_buffer_free(allocator, &writer->labels);
    table_free(allocator, &writer->shared_imports);
    table_free(allocator, &writer->named_addresses);
    void *blocks[] = {writer->names,
                      writer->extents.items,
                      writer->roots.items,
                      writer->ancestors.items,
                      writer->sites.items,
                      writer->cells.items,
                      writer->address_names.items};
    for (size_t i = 0; i < KEEL_COUNT(blocks); i++)
        keel_release(allocator, blocks[i]);
    keel_release(allocator, writer);
}

static void set_address(keel_image_writer *writer, keel_addr *field, keel_addr address)
{
    uint64_t page = writer->contents.header.page_size;
    if (!keel_writer_is_open(writer))
        return;
    if (address == 0 || address % page != 0)
        keel_writer_fail(writer, KEEL_INVALID,
                         "the address %#" PRIx64 " is not a positive multiple of %" PRIu64, address,
                         page);
    else
        *field = address;
}

void keel_image_set_address(keel_image_writer *writer, keel_addr address)
{
    set_address(writer, &writer->contents.header.address, address);
    writer->has_address = true;
}

void keel_image_set_mutable_address(keel_image_writer *writer, keel_addr address)
{
    set_address(writer, &writer->mutable_address, address);
}
