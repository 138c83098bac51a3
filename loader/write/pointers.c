/* Turning the addresses that slots and roots had into addresses in the image. */
#include "graph.h"

#include <inttypes.h>
#include <stdlib.h>

/* Of a pointer that was pending. False if it leads nowhere, or if the writer has failed. */
static bool find_place(keel_image_writer *writer, keel_addr pointer, pointer_form form,
                       image_segment_id *segment, uint64_t *offset)
{
    writer_target target;
    if (!writer_follow(writer, pointer, form, &target))
        return false;
    if (target.extent) {
        *segment = target.extent->segment;
        *offset = target.extent->offset;
    } else if (!keel_graph_place(writer, &target.node, segment, offset)) {
        return false;
    }
    *offset += target.offset;
    return true;
}

void keel_writer_add_root(keel_image_writer *writer, const char *name, uint64_t word,
                          bool immediate)
{
    writer_name *entry = keel_writer_is_open(writer) ? keel_writer_name(writer, name) : NULL;
    if (!entry)
        return;
    writer_root root = {.source = word, .name = entry->offset, .immediate = immediate || word == 0};
    if (entry->is_root)
        keel_writer_fail(writer, KEEL_INVALID, "root \"%.200s\": there are two", name);
    else if (!KEEL_PUSH(writer->allocator, writer->roots, root))
        keel_writer_out_of_memory(writer);
    entry->is_root = true;
}

void keel_image_add_root(keel_image_writer *writer, const char *name, keel_addr address)
{
    keel_writer_add_root(writer, name, address, false);
}

static int compare_roots(const void *left, const void *right)
{
    return strcmp(((const writer_root *)left)->text, ((const writer_root *)right)->text);
}

void keel_writer_sort_roots(keel_image_writer *writer)
{
    writer_root *roots = writer->roots.items;
    for (uint32_t i = 0; i < writer->roots.count; i++)
        roots[i].text = writer_text(writer, roots[i].name);
    if (writer->roots.count > 0)
        qsort(roots, writer->roots.count, sizeof *roots, compare_roots);
}

bool keel_writer_resolve_roots(keel_image_writer *writer)
{
    for (uint32_t i = 0; i < writer->roots.count; i++) {
        const writer_root *root = &writer->roots.items[i];
        /* A null root reads the same as none, unless it hides an ancestor's. */
        if (root->source == 0 && !writer->parent)
            continue;
        image_root row = {.name = root->name, .segment = ROOT_IMMEDIATE, .offset = root->source};
        if (!root->immediate) {
            image_segment_id segment;
            if (!find_place(writer, root->source, FORM_EITHER, &segment, &row.offset))
                return keel_writer_fail(writer, KEEL_INVALID,
                                        "root \"%.200s\": %#" PRIx64 " is outside the image",
                                        writer_text(writer, root->name), root->source);
            row.segment = segment;
        }
        if (!keel_writer_add_row(writer, IMAGE_ROOTS, &row))
            return false;
    }
    return true;
}

static bool mark_group_of(keel_image_writer *writer, image_buffer *bitmap, size_t group,
                          uint64_t bits)
{
    if (8 * group >= bitmap->size && !keel_writer_widen(writer, bitmap, 64 * (uint64_t)group))
        return false;
    keel_write(bitmap->bytes + 8 * group, 8, KEEL_LITTLE_ENDIAN,
               writer_group(bitmap, group) | bits);
    return true;
}

bool keel_writer_defer_group(keel_image_writer *writer, writer_area area, size_t group,
                             uint64_t slots, pointer_form form)
{
    return mark_group_of(writer, writer_pointers(writer, area), group, slots) &&
           mark_group_of(writer, &writer->pending[area][form], group, slots);
}

static uint64_t pending_in(const keel_image_writer *writer, writer_area area, size_t group)
{
    uint64_t slots = 0;
    for (pointer_form form = 0; form < FORM_COUNT; form++)
        slots |= writer_group(&writer->pending[area][form], group);
    return slots;
}

/* What a slot leads to is asked about soon, and may be anywhere in the heap. */
static void prefetch_group(keel_image_writer *writer, writer_area area, size_t group)
{
    const uint8_t *words = writer_words(writer, area)->bytes;
    KEEL_EACH_BIT(bit, pending_in(writer, area, group)) {
        const uint8_t *slot = words + (64 * group + bit) * writer->machine->word_size;
        __builtin_prefetch((const void *)(uintptr_t)writer_load(writer, slot));
    }
}

static bool each_pending_in(keel_image_writer *writer, writer_area area, size_t group,
                            writer_slot_visitor *visit, void *self)
{
    uint64_t forms[FORM_COUNT];
    for (pointer_form form = 0; form < FORM_COUNT; form++)
        forms[form] = writer_group(&writer->pending[area][form], group);
    if (writer->graph)
        prefetch_group(writer, area, group + 1);
    KEEL_EACH_BIT(bit, pending_in(writer, area, group)) {
        const uint64_t offset = (64 * (uint64_t)group + bit) * writer->machine->word_size;
        pointer_form form = 0;
        while (!keel_has_bit(forms[form], bit))
            form++;
        if (writer_load(writer, writer_words(writer, area)->bytes + offset) != 0 &&
            !visit(self, area, offset, form))
            return false;
    }
    return true;
}

bool keel_writer_each_pending(keel_image_writer *writer, writer_slot_visitor *visit, void *self)
{
    for (writer_area area = 0; area < AREA_COUNT; area++) {
        for (size_t group = 0; 8 * group < writer_pointers(writer, area)->size; group++) {
            if (!each_pending_in(writer, area, group, visit, self))
                return false;
        }
    }
    return true;
}

bool keel_writer_locate_slot(keel_image_writer *writer, writer_area area, uint64_t slot)
{
    if (area == AREA_SITES)
        return keel_writer_locate_site(writer, (size_t)(slot / writer->machine->word_size));
    if (area == AREA_CHANGES)
        return WRITER_LOCATE(writer, "the parent's word at %#" PRIx64,
                             keel_writer_changed_address(writer, slot));
    for (uint32_t i = 0; i < writer->extents.count; i++) {
        const writer_extent *home = &writer->extents.items[i];
        if (home->segment == writer_segment_of(area) && slot - home->offset < home->size)
            return WRITER_LOCATE(writer, "%s, offset %" PRIu64, writer_label(writer, home),
                                 slot - home->offset);
    }
    return false;
}

/* The walk has reported any such pointer in a node, unless the heap has changed since. */
static bool leads_outside(keel_image_writer *writer, writer_area area, uint64_t slot,
                          keel_addr pointer)
{
    if (writer->error.status != KEEL_OK)
        return false;
    keel_writer_fail(writer, KEEL_INVALID, "the pointer %#" PRIx64 " leads outside the image",
                     pointer);
    return keel_writer_locate_slot(writer, area, slot);
}

static keel_addr start_of(const keel_image_writer *writer, image_segment_id segment)
{
    if (segment == SEGMENT_INHERITED)
        return 0;
    return image_segment_section(&writer->contents, segment)->address;
}

static bool resolve_pending(void *self, writer_area area, uint64_t slot, pointer_form form)
{
    keel_image_writer *writer = self;
    uint8_t *word = writer_words(writer, area)->bytes + slot;
    keel_addr pointer = writer_load(writer, word);
    image_segment_id segment;
    uint64_t offset;
    if (!find_place(writer, pointer, form, &segment, &offset))
        return leads_outside(writer, area, slot, pointer);
    writer_store(writer, word, start_of(writer, segment) + offset);
    return true;
}

static void resolve_places(keel_image_writer *writer, writer_area area)
{
    const uint32_t word_size = writer->machine->word_size;
    const uint64_t mutable_bit = graph_mutable_bit(writer->machine);
    const keel_addr immutable_start = start_of(writer, SEGMENT_IMMUTABLE);
    const keel_addr mutable_start = start_of(writer, SEGMENT_MUTABLE) - mutable_bit;
    const image_buffer *pointers = writer_pointers(writer, area);
    uint8_t *words = writer_words(writer, area)->bytes;
    for (size_t group = 0; 8 * group < pointers->size; group++) {
        KEEL_EACH_BIT(bit, writer_group(pointers, group) & ~pending_in(writer, area, group)) {
            uint8_t *word = words + (64 * group + bit) * word_size;
            uint64_t place = writer_load(writer, word);
            writer_store(writer, word,
                         place + keel_blend(place & mutable_bit, mutable_start, immutable_start));
        }
    }
}

bool keel_writer_resolve_pointers(keel_image_writer *writer)
{
    resolve_places(writer, AREA_IMMUTABLE);
    resolve_places(writer, AREA_MUTABLE);
    return keel_writer_each_pending(writer, resolve_pending, writer);
}
