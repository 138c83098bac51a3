/* What placing, moving and unplacing share: the room that code takes, and its relocations. */
#ifndef KEEL_CODE_LINKAGE_H
#define KEEL_CODE_LINKAGE_H

#include "code/heap.h"

/* The cells follow the bytes, where the shortest reach is enough. Empty code still takes a byte, to
 * have an address of its own. */
KEEL_INLINE uint64_t keel_cells_offset(uint32_t size, const keel_machine *machine)
{
    return keel_align_up(size ? size : 1, machine->word_size);
}

KEEL_INLINE keel_footprint keel_footprint_on(const keel_object *object, const keel_machine *machine)
{
    const uint32_t word = machine->word_size;
    return (keel_footprint){keel_cells_offset(object->size, machine) +
                                (uint64_t)object->import_count * word,
                            object->alignment > word ? object->alignment : word};
}

keel_status keel_check_place(const keel_code_block *block, keel_addr address, keel_footprint needs,
                             keel_error *error);

/* Copies the object's relocations, imports and other sections to `room`. That is aligned for a
 * pointer, and has as many bytes as keel_linkage_size says. */
uint64_t keel_linkage_size(const keel_object *object);
keel_linkage keel_linkage_copy(const keel_object *object, void *room);

/* The object that the code was placed from, without its bytes and its sections. */
keel_object keel_code_outline(const keel_code *code);

/* Lists the code's tables, and then the other sections that its object had. Returns their count,
 * which is at most keel_most_sections. */
uint32_t keel_code_sections(const keel_code *code, keel_section *sections);

KEEL_INLINE uint64_t keel_most_sections(const keel_code *code)
{
    return KEEL_TABLE_COUNT + (uint64_t)(code->linkage ? code->linkage->other_count : 0);
}

/* Writes the code's bytes as they are now, relocated for `address`, with their cells after them. */
keel_status keel_code_relocate(const keel_code *code, uint8_t *to, keel_addr address,
                               keel_error *error);

#endif
