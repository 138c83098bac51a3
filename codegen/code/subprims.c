/* The table of subprimitives: a list of bindings, whose routines are in the machine's slots if
 * those can be had. */
#include <keel/subprims.h>

#include "code/heap.h"

#include <keel/file.h>

/* What the table owns of a routine. */
typedef struct routine {
    char *texts; /* its name and its signature */
    keel_code *code;
} routine;

struct keel_subprims {
    keel_heap *heap;
    keel_code_block slots;             /* all zeros if it has none */
    KEEL_ARRAY(keel_binding) bindings; /* the last are those of the routines */
    KEEL_ARRAY(routine) routines;
};

/* ---- Slots ---- */

static bool reserve_slots(keel_space *space, keel_range area)
{
    if (area.size == 0 || !space->own_code || (area.start | area.size) % space->page_size != 0)
        return false;
    if (space->native)
        return keel_file_reserve((void *)(uintptr_t)area.start, (size_t)area.size, NULL) == KEEL_OK;
    return space->guest && space->guest->map_at(space, area.start, area.size, NULL) == KEEL_OK;
}

static void take_slots(keel_subprims *table)
{
    keel_space *space = table->heap->space;
    const keel_range area = space->machine->subprims.area;
    if (reserve_slots(space, area) &&
        space->own_code(space, area, (keel_range){0}, &table->slots, NULL) != KEEL_OK)
        space->unmap(space, area.start, area.size);
}

/* 0 if there is none. */
static keel_addr next_slot(const keel_subprims *table)
{
    const uint64_t offset =
        (uint64_t)table->routines.count * table->heap->space->machine->subprims.slot_size;
    return offset < table->slots.size ? table->slots.address + offset : 0;
}

static void lead_on(const keel_subprims *table, keel_addr slot, keel_addr target)
{
    keel_space *space = table->heap->space;
    const size_t offset = (size_t)(slot - table->slots.address);
    const bool is_locked = keel_heap_lock(table->heap);
    space->machine->subprims.write_jump(table->slots.writable + offset, target);
    space->flush_code(space, &table->slots, offset, space->machine->subprims.slot_size);
    keel_heap_unlock(table->heap, is_locked);
}

bool keel_subprims_has_slots(const keel_subprims *table)
{
    return table->slots.size > 0;
}

/* ---- The table ---- */

keel_subprims *keel_subprims_new(keel_heap *heap, const keel_subprims_options *options,
                                 keel_error *error)
{
    static const keel_subprims_options defaults;
    options = options ? options : &defaults;
    keel_subprims *table = keel_allocate(heap->allocator, sizeof *table);
    if (!table || !KEEL_RESERVE(heap->allocator, table->bindings, options->binding_count)) {
        keel_release(heap->allocator, table);
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for the subprimitives");
        return NULL;
    }
    table->heap = heap;
    for (size_t i = 0; i < options->binding_count; i++)
        table->bindings.items[table->bindings.count++] = options->bindings[i];
    if (!options->without_slots)
        take_slots(table);
    return table;
}

void keel_subprims_free(keel_subprims *table)
{
    if (!table)
        return;
    const keel_allocator *allocator = table->heap->allocator;
    for (uint32_t i = 0; i < table->routines.count; i++) {
        keel_code_free(table->routines.items[i].code);
        keel_release(allocator, table->routines.items[i].texts);
    }
    if (keel_subprims_has_slots(table)) {
        keel_space *space = table->heap->space;
        space->unmap_code(space, &table->slots);
        space->unmap(space, table->slots.address, table->slots.size);
    }
    keel_release(allocator, table->bindings.items);
    keel_release(allocator, table->routines.items);
    keel_release(allocator, table);
}

const keel_binding *keel_subprims_bindings(const keel_subprims *table, size_t *count)
{
    *count = table->bindings.count;
    return table->bindings.items;
}

static const keel_binding *find(const keel_subprims *table, uint32_t first, const char *name)
{
    for (uint32_t i = first; i < table->bindings.count; i++) {
        const keel_binding *binding = &table->bindings.items[i];
        if (binding->name && strcmp(binding->name, name) == 0)
            return binding;
    }
    return NULL;
}

static keel_status address_of(const keel_subprims *table, const keel_binding *binding,
                              keel_addr *address, keel_error *error)
{
    keel_space *space = table->heap->space;
    *address = binding->address;
    return binding->function
               ? space->bind(space, binding->function, binding->signature, address, error)
               : KEEL_OK;
}

keel_addr keel_subprims_address(const keel_subprims *table, const char *name)
{
    const keel_binding *binding = find(table, table->bindings.count - table->routines.count, name);
    keel_addr address = 0;
    return binding && address_of(table, binding, &address, NULL) == KEEL_OK ? address : 0;
}

/* ---- Adding routines ---- */

/* Does all that can fail but placing, and points `binding` at copies of its texts. */
static keel_status prepare(keel_subprims *table, keel_binding *binding, routine *r,
                           keel_error *error)
{
    const keel_allocator *allocator = table->heap->allocator;
    if (!binding->name || !binding->signature || !*binding->signature)
        return keel_fail(error, KEEL_INVALID, "it needs a signature and a name");
    if (table->routines.count == KEEL_MAX_SUBPRIMS)
        return keel_fail(error, KEEL_LIMIT, "the table has %d already", KEEL_MAX_SUBPRIMS);
    if (find(table, 0, binding->name))
        return keel_fail(error, KEEL_INVALID, "there are two");
    r->texts = keel_allocate(allocator, strlen(binding->name) + strlen(binding->signature) + 2);
    if (!r->texts || !KEEL_RESERVE(allocator, table->bindings, 1) ||
        !KEEL_RESERVE(allocator, table->routines, 1))
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
    char *signature = stpcpy(r->texts, binding->name) + 1;
    stpcpy(signature, binding->signature);
    binding->name = r->texts;
    binding->signature = signature;
    return KEEL_OK;
}

static keel_status commit(keel_subprims *table, keel_status status, keel_binding binding, routine r,
                          keel_error *error)
{
    if (status == KEEL_OK) {
        table->bindings.items[table->bindings.count++] = binding;
        table->routines.items[table->routines.count++] = r;
    } else {
        keel_error_locate(error, "subprimitive \"%.200s\"", binding.name ? binding.name : "");
        keel_release(table->heap->allocator, r.texts);
    }
    return status;
}

keel_status keel_subprims_add_c(keel_subprims *table, const keel_binding *function,
                                keel_error *error)
{
    const keel_addr slot = next_slot(table);
    keel_binding binding = *function;
    routine r = {0};
    keel_addr target = 0;
    keel_status status = prepare(table, &binding, &r, error);
    if (status == KEEL_OK && slot)
        status = address_of(table, &binding, &target, error);
    if (status == KEEL_OK && slot) {
        lead_on(table, slot, target);
        binding.function = NULL;
        binding.address = slot;
    }
    return commit(table, status, binding, r, error);
}

/* Gives the function's signature, and its offset as the address. */
static keel_status describe(const keel_object *object, keel_symbol function, keel_binding *binding,
                            keel_error *error)
{
    if (!object)
        return keel_fail(error, KEEL_INVALID, "there is no object: compiling it failed");
    keel_code unplaced = {0};
    keel_attach_tables(&unplaced, object->sections, object->section_count, NULL);
    keel_function found;
    if (!keel_function_of(&unplaced, function, &found))
        return keel_fail(error, KEEL_INVALID, "the symbol is not a function of the object");
    binding->signature = keel_function_text(&found, KEEL_FUNCTION_SIGNATURE);
    binding->address = keel_function_address(&found);
    return KEEL_OK;
}

/* `address` comes as the routine's offset. `error` is not NULL. */
static keel_status place(keel_subprims *table, const keel_object *object, keel_addr *address,
                         routine *r, keel_error *error)
{
    keel_heap *heap = table->heap;
    const keel_addr slot = object->interpreted ? 0 : next_slot(table);
    const keel_footprint needs = keel_object_footprint(object);
    const bool fits = slot && *address == 0 && slot % needs.alignment == 0 &&
                      needs.size <= heap->space->machine->subprims.slot_size;
    r->code =
        fits ? keel_heap_place_at(heap, object, &table->slots, slot, table->bindings.items,
                                  table->bindings.count, error)
             : keel_heap_place(heap, object, table->bindings.items, table->bindings.count, error);
    if (!r->code)
        return error->status;
    const bool is_locked = keel_heap_lock(heap);
    r->code->serial = 0;
    keel_heap_unlock(heap, is_locked);
    *address += r->code->address;
    if (slot && !fits) {
        lead_on(table, slot, *address);
        *address = slot;
    }
    return KEEL_OK;
}

keel_status keel_subprims_add_object(keel_subprims *table, const char *name,
                                     const keel_object *object, keel_symbol function,
                                     keel_error *error)
{
    keel_error unwanted;
    error = error ? error : &unwanted;
    keel_binding binding = {.name = name};
    routine r = {0};
    keel_status status = describe(object, function, &binding, error);
    if (status == KEEL_OK)
        status = prepare(table, &binding, &r, error);
    if (status == KEEL_OK)
        status = place(table, object, &binding.address, &r, error);
    return commit(table, status, binding, r, error);
}
