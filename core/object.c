/* Giving an object an address. */
#include <keel/object.h>

#include <inttypes.h>

static keel_status relocate(const keel_object *object, const keel_reloc *reloc, uint8_t *to,
                            keel_addr address, keel_addr cells, keel_error *error)
{
    const keel_machine *machine = object->machine;
    if (reloc->kind >= machine->reloc_kind_count)
        return keel_fail(error, KEEL_INVALID, "%s has no kind %" PRIu32, machine->name,
                         reloc->kind);
    const keel_reloc_kind *kind = &machine->reloc_kinds[reloc->kind];
    if ((uint64_t)reloc->offset + kind->size > object->size)
        return keel_fail(error, KEEL_INVALID, "past the end of the code");

    keel_addr target = address;
    const char *name = "the code itself";
    if (reloc->target != KEEL_RELOC_SELF) {
        if (reloc->target >= object->import_count)
            return keel_fail(error, KEEL_INVALID, "there is no import %" PRIu32, reloc->target);
        if (!kind->use_slot)
            target = cells + (uint64_t)reloc->target * machine->word_size;
        name = object->imports[reloc->target].name;
    }
    target += (uint64_t)(int64_t)reloc->addend;
    if (!kind->apply(to + reloc->offset, address + reloc->offset, target))
        return keel_fail(error, KEEL_LIMIT, "%s is out of reach of %s", name, kind->name);
    return KEEL_OK;
}

keel_status keel_object_place(const keel_object *object, uint8_t *to, keel_addr address,
                              keel_addr cells, keel_error *error)
{
    if (object->size > 0)
        memcpy(to, object->bytes, object->size);
    for (uint32_t i = 0; i < object->reloc_count; i++) {
        keel_status status = relocate(object, &object->relocs[i], to, address, cells, error);
        if (status != KEEL_OK) {
            keel_error_locate(error, "relocation at offset %" PRIu32, object->relocs[i].offset);
            return status;
        }
    }
    return KEEL_OK;
}

void keel_object_use_slots(const keel_object *object, uint8_t *placed, const uint8_t *cells)
{
    const keel_machine *machine = object->machine;
    for (uint32_t i = 0; machine->subprims.area.size && i < object->reloc_count; i++) {
        const keel_reloc *reloc = &object->relocs[i];
        const keel_reloc_kind *kind = &machine->reloc_kinds[reloc->kind];
        if (!kind->use_slot || reloc->target == KEEL_RELOC_SELF)
            continue;
        const keel_addr routine = keel_read(cells + (size_t)reloc->target * machine->word_size,
                                            machine->word_size, machine->byte_order);
        if (keel_is_subprim_slot(machine, routine))
            kind->use_slot(placed + reloc->offset, routine);
    }
}
