/* Relocations and host slots. With pointers and sites, they are all that is written into a segment.
 */
#include "fixup.h"

#include <inttypes.h>

const keel_reloc_kind *keel_image_reloc_kind(const keel_machine *machine, const char *name)
{
    for (uint32_t i = 0; i < machine->reloc_kind_count; i++) {
        if (strcmp(machine->reloc_kinds[i].name, name) == 0)
            return &machine->reloc_kinds[i];
    }
    return NULL;
}

/* Goes through every relocation, with its object and its kind. */
typedef struct reloc_cursor {
    const image_contents *contents;
    const keel_machine *machine;
    image_object object;
    image_reloc reloc;
    const keel_reloc_kind *kind;
    size_t next_object;
    size_t next_row;
    size_t object_end; /* the row after its last */
} reloc_cursor;

static bool next_reloc(reloc_cursor *c)
{
    while (c->next_row == c->object_end) {
        if (c->next_object == image_row_count(c->contents, IMAGE_OBJECTS))
            return false;
        IMAGE_READ_ROW(c->contents, IMAGE_OBJECTS, c->next_object++, &c->object);
        c->object_end += (size_t)c->object.reloc_count;
    }
    const uint64_t last_kind = c->reloc.kind;
    IMAGE_READ_ROW(c->contents, IMAGE_RELOCS, c->next_row++, &c->reloc);
    if (!c->kind || c->reloc.kind != last_kind)
        c->kind = keel_image_reloc_kind(c->machine, image_string(c->contents, c->reloc.kind));
    return true;
}

bool keel_image_has_absolute_relocs(const image_contents *contents, const keel_machine *machine,
                                    image_segment_id segment)
{
    for (reloc_cursor c = {.contents = contents, .machine = machine}; next_reloc(&c);) {
        if (c.object.segment == segment && !c.kind->pc_relative)
            return true;
    }
    return false;
}

/* Straight to the slot if a branch reaches it, or else by its address, or else through the stub. */
static bool reach_subprim(const reloc_cursor *c, uint8_t *site, keel_addr address, keel_addr stub,
                          keel_addr routine)
{
    const bool has_slot = keel_is_subprim_slot(c->machine, routine);
    if (has_slot && c->kind->apply(site, address, routine))
        return true;
    if (!c->kind->apply(site, address, stub))
        return false;
    if (has_slot)
        c->kind->use_slot(site, routine);
    return true;
}

static bool apply(const reloc_cursor *c, const image_segment segments[SEGMENT_COUNT])
{
    const image_segment *home = &segments[c->object.segment];
    uint8_t *site = home->bytes + c->object.offset + c->reloc.offset;
    const keel_addr start = home->address + c->object.offset;
    const keel_addr address = start + c->reloc.offset;
    if (c->reloc.target == KEEL_RELOC_SELF)
        return c->kind->apply(site, address, start + c->reloc.addend);
    const uint64_t import = c->object.first_import + c->reloc.target;
    if (c->kind->use_slot)
        return reach_subprim(c, site, address, start + c->reloc.addend,
                             image_cell(c->machine, segments, import));
    return c->kind->apply(site, address,
                          segments[SEGMENT_IO].address + import * c->machine->word_size +
                              c->reloc.addend);
}

static bool is_chosen(const keel_reloc_kind *kind, image_reloc_choice choice)
{
    return choice == ALL_RELOCS ||
           (choice == ABSOLUTE_RELOCS ? !kind->pc_relative : kind->use_slot != NULL);
}

keel_status keel_image_apply_relocs(const image_contents *contents, const keel_machine *machine,
                                    const image_segment segments[SEGMENT_COUNT],
                                    image_reloc_choice choice, keel_error *error)
{
    for (reloc_cursor c = {.contents = contents, .machine = machine}; next_reloc(&c);) {
        if (is_chosen(c.kind, choice) && !apply(&c, segments))
            return keel_fail(error, KEEL_LIMIT,
                             "object \"%.200s\", offset %" PRIu64
                             ": the target is out of reach of a %s",
                             image_string(contents, c.object.name), c.reloc.offset, c.kind->name);
    }
    return KEEL_OK;
}

void keel_image_fill_host_slots(const image_contents *contents, image_segment_id segment,
                                uint8_t *words, const uint8_t *cells)
{
    size_t word_size = (size_t)contents->header.word_size;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(contents, IMAGE_HOST_SLOTS, i, &slot);
        if (slot.segment == segment)
            memcpy(words + slot.offset, cells + slot.import * word_size, word_size);
    }
}
