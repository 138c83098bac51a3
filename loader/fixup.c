/* Relocations and host slots. With pointers (move.c), they are all that is written into a segment.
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
    IMAGE_READ_ROW(c->contents, IMAGE_RELOCS, c->next_row++, &c->reloc);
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

static bool apply(const keel_reloc_kind *kind, const image_reloc *reloc, const image_object *object,
                  const image_segment segments[SEGMENT_COUNT], uint32_t word_size)
{
    const image_segment *home = &segments[object->segment];
    keel_addr target = home->address + object->offset;
    if (reloc->target != KEEL_RELOC_SELF)
        target = segments[SEGMENT_IO].address + (object->first_import + reloc->target) * word_size;
    uint64_t site = object->offset + reloc->offset;
    return kind->apply(home->bytes + site, home->address + site, target + reloc->addend);
}

keel_status keel_image_apply_relocs(const image_contents *contents, const keel_machine *machine,
                                    const image_segment segments[SEGMENT_COUNT],
                                    image_reloc_choice choice, keel_error *error)
{
    for (reloc_cursor c = {.contents = contents, .machine = machine}; next_reloc(&c);) {
        if (choice == ABSOLUTE_RELOCS && c.kind->pc_relative)
            continue;
        if (!apply(c.kind, &c.reloc, &c.object, segments, machine->word_size))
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
