/* Relocations, pointers and host slots: all that is ever written into a segment. */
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

static const keel_reloc_kind *read_reloc(const image_contents *contents,
                                         const keel_machine *machine, size_t row,
                                         image_reloc *reloc)
{
    IMAGE_READ_ROW(contents, IMAGE_RELOCS, row, reloc);
    return keel_image_reloc_kind(machine, image_string(contents, reloc->kind));
}

bool keel_image_depends_on_address(const image_contents *contents, const keel_machine *machine,
                                   image_segment_id segment)
{
    if (segment >= SEGMENT_IMMUTABLE && contents->sections[image_pointers_of(segment)].size > 0)
        return true;
    size_t row = 0;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_OBJECTS); i++) {
        image_object object;
        IMAGE_READ_ROW(contents, IMAGE_OBJECTS, i, &object);
        for (size_t end = row + (size_t)object.reloc_count; row < end; row++) {
            image_reloc reloc;
            if (object.segment == segment &&
                !read_reloc(contents, machine, row, &reloc)->pc_relative)
                return true;
        }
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
    size_t row = 0;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_OBJECTS); i++) {
        image_object object;
        IMAGE_READ_ROW(contents, IMAGE_OBJECTS, i, &object);
        for (size_t end = row + (size_t)object.reloc_count; row < end; row++) {
            image_reloc reloc;
            const keel_reloc_kind *kind = read_reloc(contents, machine, row, &reloc);
            if (choice == ABSOLUTE_RELOCS && kind->pc_relative)
                continue;
            if (!apply(kind, &reloc, &object, segments, machine->word_size))
                return keel_fail(error, KEEL_LIMIT,
                                 "object \"%.200s\", offset %" PRIu64
                                 ": the target is out of reach of a %s",
                                 image_string(contents, object.name), reloc.offset, kind->name);
        }
    }
    return KEEL_OK;
}

/* Inlined with constants for the last two, so that each slot is one load and one store. */
KEEL_INLINE void move_words(uint8_t *words, const image_section *bitmap, uint64_t distance,
                            size_t word_size, keel_byte_order order)
{
    const uint8_t *bits = bitmap->bytes;
    for (size_t i = 0, size = bitmap->size; i < size; i += 8) {
        uint64_t slots = size - i >= 8 ? keel_read(bits + i, 8, KEEL_LITTLE_ENDIAN)
                                       : keel_read(bits + i, size - i, KEEL_LITTLE_ENDIAN);
        KEEL_EACH_BIT(bit, slots) {
            uint8_t *slot = words + (8 * i + bit) * word_size;
            uint64_t pointer = keel_read(slot, word_size, order);
            if (pointer != 0)
                keel_write(slot, word_size, order, pointer + distance);
        }
    }
}

void keel_image_move_pointers(const image_contents *contents,
                              const image_segment segments[SEGMENT_COUNT], uint64_t distance)
{
    size_t word_size = (size_t)contents->header.word_size;
    keel_byte_order order = contents->header.big_endian ? KEEL_BIG_ENDIAN : KEEL_LITTLE_ENDIAN;
    for (image_segment_id id = SEGMENT_IMMUTABLE; id <= SEGMENT_MUTABLE; id++) {
        const image_section *bitmap = &contents->sections[image_pointers_of(id)];
        if (word_size == sizeof(void *) && order == KEEL_HOST_ORDER)
            move_words(segments[id].bytes, bitmap, distance, sizeof(void *), KEEL_HOST_ORDER);
        else
            move_words(segments[id].bytes, bitmap, distance, word_size, order);
    }
}

void keel_image_fill_host_slots(const image_contents *contents,
                                const image_segment segments[SEGMENT_COUNT])
{
    size_t word_size = (size_t)contents->header.word_size;
    for (size_t i = 0; i < image_row_count(contents, IMAGE_HOST_SLOTS); i++) {
        image_host_slot slot;
        IMAGE_READ_ROW(contents, IMAGE_HOST_SLOTS, i, &slot);
        memcpy(segments[slot.segment].bytes + slot.offset,
               segments[SEGMENT_IO].bytes + slot.import * word_size, word_size);
    }
}
