/* Builds the record of a new instance. */
#include "instance.h"

#include "extent.h"

#include <keel/bits.h>

keel_addr wasm_address_of(const wasm_store *store, const wasm_instance *instance, wasm_kind kind,
                          uint32_t index)
{
    const wasm_entity *entity = wasm_entity_at(instance->module, kind, index);
    const keel_addr place = instance->record + entity->offset;
    if (kind == WASM_FUNCTION)
        return wasm_field(store, place, WASM_ENTRY_REF);
    return entity->is_imported ? wasm_load(store, place, KEEL_PTR) : place;
}

static keel_status map_record(wasm_store *store, wasm_instance *instance, keel_error *error)
{
    keel_space *space = store->space;
    if (!KEEL_RESERVE(NULL, store->records, 1))
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    const uint64_t size = keel_align_up(instance->module->record_size, space->page_size);
    const keel_status status = space->map(space, size, KEEL_ACCESS_WRITE, &instance->record, error);
    if (status != KEEL_OK)
        return status;
    const keel_addr record = instance->record;
    store->records.items[store->records.count++] = (keel_range){record, size};
    wasm_set_field(store, record, WASM_HEADER_STACK_LIMIT, wasm_stack_limit(store));
    wasm_set_field(store, record, WASM_HEADER_MEMORY,
                   record + WASM_HEADER_OWN_MEMORY * store->word_size);
    return KEEL_OK;
}

/* ---- Imports ---- */

static bool fits_limits(const wasm_store *store, keel_addr extent, uint32_t unit_bits,
                        wasm_limits limits)
{
    if (wasm_field(store, extent, WASM_EXTENT_SIZE) >> unit_bits < limits.min)
        return false;
    return !limits.has_max || (wasm_field(store, extent, WASM_EXTENT_HAS_MAX) &&
                               wasm_field(store, extent, WASM_EXTENT_MAX) <= limits.max);
}

static bool matches(const wasm_store *store, const wasm_module *module, const wasm_import *import,
                    const wasm_instance *owner, const wasm_export *export)
{
    if (export->kind != import->kind)
        return false;
    const wasm_entity *wanted = wasm_entity_at(module, import->kind, import->index);
    const wasm_entity *found = wasm_entity_at(owner->module, export->kind, export->index);
    const keel_addr address = wasm_address_of(store, owner, export->kind, export->index);
    switch (import->kind) {
    case WASM_FUNCTION:
        return wasm_type_of(module, wanted)->id == wasm_type_of(owner->module, found)->id;
    case WASM_TABLE:
        return wanted->type == found->type && fits_limits(store, address, 0, wanted->limits);
    case WASM_MEMORY:
        return fits_limits(store, address, WASM_PAGE_BITS, wanted->limits);
    default:
        return wanted->type == found->type && wanted->is_mutable == found->is_mutable;
    }
}

static keel_status link_import(const wasm_store *store, const wasm_instance *instance,
                               const wasm_import *import, const wasm_instance *owner,
                               keel_error *error)
{
    const wasm_export *export = owner ? wasm_find_export(owner->module, import->name) : NULL;
    if (!export || !matches(store, instance->module, import, owner, export)) {
        wasm_printable module;
        wasm_printable name;
        return keel_fail(error, KEEL_NOT_FOUND, "%s: %s \"%s\" from \"%s\"",
                         export ? "incompatible import type" : "unknown import",
                         wasm_kind_names[import->kind], wasm_print_name(import->name, &name),
                         wasm_print_name(import->module, &module));
    }
    const keel_addr found = wasm_address_of(store, owner, export->kind, export->index);
    const keel_addr place =
        instance->record + wasm_entity_at(instance->module, import->kind, import->index)->offset;
    if (import->kind == WASM_FUNCTION)
        wasm_set_entry(store, place, WASM_FUNCREF, found);
    else
        wasm_put(store, place, KEEL_PTR, found);
    return KEEL_OK;
}

static keel_status link_imports(const wasm_store *store, const wasm_instance *instance,
                                wasm_resolver *resolve, void *user, keel_error *error)
{
    const wasm_module *module = instance->module;
    keel_status status = KEEL_OK;
    for (uint32_t i = 0; status == KEEL_OK && i < module->imports.count; i++) {
        const wasm_import *import = &module->imports.items[i];
        if (wasm_entity_at(module, import->kind, import->index)->is_imported)
            status = link_import(store, instance, import,
                                 resolve ? resolve(import->module, user) : NULL, error);
    }
    return status;
}

/* ---- Definitions ---- */

static uint64_t evaluate(const wasm_store *store, const wasm_instance *instance,
                         wasm_constant constant, keel_type type)
{
    const uint32_t index = (uint32_t)constant.value;
    switch (constant.source) {
    case WASM_FROM_GLOBAL:
        return wasm_load(store, wasm_address_of(store, instance, WASM_GLOBAL, index), type);
    case WASM_FROM_FUNCTION:
        return wasm_address_of(store, instance, WASM_FUNCTION, index);
    default:
        return constant.value;
    }
}

static keel_status define(wasm_store *store, const wasm_instance *instance, wasm_kind kind,
                          uint32_t index, keel_error *error)
{
    const wasm_module *module = instance->module;
    const wasm_entity *entity = wasm_entity_at(module, kind, index);
    const keel_addr place = instance->record + entity->offset;
    switch (kind) {
    case WASM_FUNCTION:
        if (!wasm_has_entry(module, index))
            return KEEL_OK;
        wasm_set_field(store, place, WASM_ENTRY_REF, place);
        wasm_set_field(store, place, WASM_ENTRY_TYPE, wasm_type_of(module, entity)->id);
        wasm_set_field(store, place, WASM_ENTRY_CODE,
                       keel_code_address(module->code, entity->symbol));
        wasm_set_field(store, place, WASM_ENTRY_INSTANCE, instance->record);
        return KEEL_OK;
    case WASM_TABLE:
        return wasm_table_open(store, place, entity->type, entity->limits, error);
    case WASM_MEMORY:
        return wasm_memory_open(
            store, place, module->bounds_offset ? instance->record + module->bounds_offset : 0,
            entity->limits, error);
    default:
        wasm_put(store, place, entity->type,
                 evaluate(store, instance, entity->initial, entity->type));
        return KEEL_OK;
    }
}

static keel_status define_all(wasm_store *store, const wasm_instance *instance, keel_error *error)
{
    const wasm_module *module = instance->module;
    for (wasm_kind kind = 0; kind < WASM_KIND_COUNT; kind++)
        for (uint32_t i = 0; i < module->entities[kind].count; i++)
            if (!wasm_entity_at(module, kind, i)->is_imported &&
                define(store, instance, kind, i, error) != KEEL_OK)
                return keel_error_locate(error, "%s %u", wasm_kind_names[kind], i);
    return KEEL_OK;
}

/* ---- Segments ---- */

/* Copies the contents to item `start` of a table, a memory or the segment's own extent. False if
 * they do not fit. */
static bool copy_segment(const wasm_store *store, const wasm_instance *instance,
                         const wasm_segment *segment, keel_addr extent, uint32_t start)
{
    if (!wasm_extent_holds(store, extent, start, segment->count))
        return false;
    if (segment->type == KEEL_VOID) {
        memcpy(wasm_extent_bytes(store, extent, start, segment->count), segment->bytes,
               segment->count);
        return true;
    }
    for (uint32_t i = 0; i < segment->count; i++) {
        const wasm_constant element = instance->module->elements.items[segment->first_element + i];
        wasm_set_entry(store, wasm_extent_entry(store, extent, start + i), segment->type,
                       evaluate(store, instance, element, segment->type));
    }
    return true;
}

static void keep_passive(const wasm_store *store, const wasm_instance *instance,
                         const wasm_segments *segments)
{
    for (uint32_t i = 0; i < segments->count; i++) {
        const wasm_segment *segment = &segments->items[i];
        if (segment->mode != WASM_PASSIVE || segment->count == 0)
            continue;
        const keel_addr extent = instance->record + segment->offset;
        wasm_set_field(store, extent, WASM_EXTENT_BASE,
                       instance->record + segment->contents_offset);
        wasm_set_field(store, extent, WASM_EXTENT_SIZE, segment->count);
        copy_segment(store, instance, segment, extent, 0);
    }
}

/* An active segment's own extent stays empty, as if it had been dropped. */
static keel_status apply_active(wasm_store *store, const wasm_instance *instance,
                                const wasm_segments *segments, wasm_kind kind, keel_error *error)
{
    for (uint32_t i = 0; i < segments->count; i++) {
        const wasm_segment *segment = &segments->items[i];
        if (segment->mode != WASM_ACTIVE)
            continue;
        const keel_addr target = wasm_address_of(store, instance, kind, segment->target);
        const uint32_t start = (uint32_t)evaluate(store, instance, segment->start, KEEL_I32);
        if (!copy_segment(store, instance, segment, target, start)) {
            wasm_trap(store, kind == WASM_TABLE ? WASM_TRAP_TABLE : KEEL_TRAP_MEMORY, error);
            return keel_error_locate(error, "%s segment %u",
                                     kind == WASM_TABLE ? "element" : "data", i);
        }
    }
    return KEEL_OK;
}

keel_status wasm_instantiate(wasm_store *store, const wasm_module *module, wasm_resolver *resolve,
                             void *user, wasm_instance *instance, keel_error *error)
{
    instance->module = module;
    if (map_record(store, instance, error) || link_imports(store, instance, resolve, user, error) ||
        define_all(store, instance, error))
        return error->status;
    keep_passive(store, instance, &module->element_segments);
    keep_passive(store, instance, &module->data_segments);
    if (apply_active(store, instance, &module->element_segments, WASM_TABLE, error) ||
        apply_active(store, instance, &module->data_segments, WASM_MEMORY, error))
        return error->status;
    if (!module->has_start)
        return KEEL_OK;
    return wasm_call(store, wasm_address_of(store, instance, WASM_FUNCTION, module->start), NULL,
                     NULL, error);
}
