/* Keeps an object's relocations and imports, and applies them again. */
#include "code/linkage.h"

#include "code/sites.h"

#include <inttypes.h>

keel_footprint keel_object_footprint(const keel_object *object)
{
    if (!object)
        return (keel_footprint){0, 1};
    return keel_footprint_on(object, object->interpreted ? keel_host_machine() : object->machine);
}

keel_footprint keel_code_footprint(const keel_code *code)
{
    const keel_object outline = keel_code_outline(code);
    return keel_object_footprint(&outline);
}

keel_status keel_check_place(const keel_code_block *block, keel_addr address, keel_footprint needs,
                             keel_error *error)
{
    if (!block || !block->writable)
        return keel_fail(error, KEEL_INVALID, "the block of code has no view to write through");
    const uint64_t offset = address - block->address;
    if (offset > block->size || needs.size > block->size - offset)
        return keel_fail(error, KEEL_INVALID,
                         "%" PRIu64 " bytes of code at 0x%" PRIx64 " are not within their block",
                         needs.size, address);
    if (address % needs.alignment != 0)
        return keel_fail(error, KEEL_INVALID,
                         "code at 0x%" PRIx64 " is not aligned to %" PRIu32 " bytes", address,
                         needs.alignment);
    return KEEL_OK;
}

static bool is_other(const keel_object *object, uint32_t section)
{
    return keel_table_of(&object->sections[section]) >= KEEL_TABLE_COUNT;
}

uint64_t keel_linkage_size(const keel_object *object)
{
    uint64_t size = (uint64_t)object->reloc_count * sizeof(keel_reloc);
    for (uint32_t i = 0; i < object->import_count; i++) {
        const keel_import *import = &object->imports[i];
        size += sizeof *import + strlen(import->name) + strlen(import->signature) + 2;
    }
    for (uint32_t i = 0; i < object->section_count; i++)
        size += is_other(object, i) ? sizeof(keel_section) + object->sections[i].size : 0;
    return size;
}

static const char *copy_text(char **room, const char *text)
{
    const char *copy = *room;
    *room = stpcpy(*room, text) + 1;
    return copy;
}

keel_linkage keel_linkage_copy(const keel_object *object, void *room)
{
    keel_section *others = room;
    uint32_t other_count = 0;
    for (uint32_t i = 0; i < object->section_count; i++) {
        if (is_other(object, i))
            others[other_count++] = object->sections[i];
    }
    keel_import *imports = (keel_import *)(others + other_count);
    keel_reloc *relocs = (keel_reloc *)(imports + object->import_count);
    char *texts = (char *)(relocs + object->reloc_count);
    if (object->reloc_count > 0)
        memcpy(relocs, object->relocs, object->reloc_count * sizeof *relocs);
    for (uint32_t i = 0; i < object->import_count; i++) {
        imports[i] = object->imports[i];
        imports[i].name = copy_text(&texts, imports[i].name);
        imports[i].signature = copy_text(&texts, imports[i].signature);
    }
    for (uint32_t i = 0; i < other_count; texts += others[i++].size) {
        if (others[i].size > 0)
            others[i].bytes = memcpy(texts, others[i].bytes, others[i].size);
    }
    return (keel_linkage){relocs, imports,    object->reloc_count, object->import_count,
                          others, other_count};
}

keel_object keel_code_outline(const keel_code *code)
{
    const keel_linkage linkage = code->linkage ? *code->linkage : (keel_linkage){0};
    return (keel_object){.machine = keel_code_space(code)->machine,
                         .features = code->features,
                         .interpreted = code->interpreted,
                         .alignment = code->alignment,
                         .size = code->size,
                         .reloc_count = linkage.reloc_count,
                         .import_count = linkage.import_count,
                         .relocs = linkage.relocs,
                         .imports = linkage.imports};
}

uint32_t keel_code_sections(const keel_code *code, keel_section *sections)
{
    uint32_t count = 0;
    for (keel_table table = 0; table < KEEL_TABLE_COUNT; table++) {
        if (code->table_sizes[table])
            sections[count++] = keel_code_table(code, table);
    }
    for (uint32_t i = 0; code->linkage && i < code->linkage->other_count; i++)
        sections[count++] = code->linkage->others[i];
    return count;
}

keel_status keel_code_relocate(const keel_code *code, uint8_t *to, keel_addr address,
                               keel_error *error)
{
    keel_object object = keel_code_outline(code);
    object.bytes = keel_code_readable(code, error);
    if (!object.bytes)
        return KEEL_INVALID;
    const keel_addr cells = address + keel_cells_offset(object.size, object.machine);
    return keel_object_place(&object, to, address, cells, error);
}
