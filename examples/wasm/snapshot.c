/* An image holds the code, the instance record and each table as regions with their pointers
 * marked, and the memory as a block. Nothing else is needed to run, so the module is not in it. */
#include "snapshot.h"

#include "extent.h"

#include <keel/bits.h>

/* The number changes whenever layout.h, a helper or the number of a trap does. */
static const char vm_tag[] = "keel-wasm 2";

/* Its memories have no bounds, as a guarded one still has none. */
static const char earlier_vm_tag[] = "keel-wasm 1";

typedef struct saver {
    const wasm_store *store;
    const wasm_instance *instance;
    keel_image_writer *writer;
    KEEL_ARRAY(size_t) slots; /* of the next region */
    bool out_of_memory;
} saver;

static void mark(saver *s, uint64_t offset, uint32_t field)
{
    if (!KEEL_PUSH(NULL, s->slots, (size_t)(offset + field * s->store->word_size)))
        s->out_of_memory = true;
}

/* Only the host makes an externref that is not null, and this host makes none. */
static void mark_entries(saver *s, uint64_t offset, uint64_t end)
{
    for (; offset < end; offset += wasm_entry_bytes(s->store)) {
        mark(s, offset, WASM_ENTRY_REF);
        mark(s, offset, WASM_ENTRY_CODE);
        mark(s, offset, WASM_ENTRY_INSTANCE);
    }
}

static void mark_segments(saver *s, const wasm_segments *segments)
{
    for (uint32_t i = 0; i < segments->count; i++)
        mark(s, segments->items[i].offset, WASM_EXTENT_BASE);
}

static void add_region(saver *s, const char *name, keel_addr address, const void *bytes,
                       uint64_t size)
{
    const keel_region region = {.name = name,
                                .kind = KEEL_REGION_MUTABLE,
                                .address = address,
                                .bytes = bytes,
                                .size = (size_t)size,
                                .slots = s->slots.items,
                                .slot_count = s->slots.count};
    keel_image_add_region(s->writer, &region);
    s->slots.count = 0;
}

static uint64_t size_of(const saver *s, keel_addr extent)
{
    return wasm_field(s->store, extent, WASM_EXTENT_SIZE);
}

static void add_tables(saver *s)
{
    for (uint32_t i = 0; i < s->instance->module->entities[WASM_TABLE].count; i++) {
        const keel_addr table = wasm_address_of(s->store, s->instance, WASM_TABLE, i);
        const keel_addr base = wasm_field(s->store, table, WASM_EXTENT_BASE);
        const uint64_t size = size_of(s, table) * wasm_entry_bytes(s->store);
        if (size == 0)
            continue;
        mark_entries(s, 0, size);
        add_region(s, "table", base, wasm_view(s->store, base, size), size);
    }
}

static void clear_field(const saver *s, uint8_t *record, uint32_t offset, uint32_t field)
{
    memset(record + offset + field * s->store->word_size, 0, s->store->word_size);
}

/* Saves a copy of the record without what belongs to this process. */
static void add_record(saver *s)
{
    const wasm_module *module = s->instance->module;
    uint8_t *copy = keel_allocate(NULL, module->record_size);
    if (!copy) {
        s->out_of_memory = true;
        return;
    }
    memcpy(copy, wasm_view(s->store, s->instance->record, module->record_size),
           module->record_size);
    clear_field(s, copy, 0, WASM_HEADER_STACK_LIMIT);
    clear_field(s, copy, 0, WASM_HEADER_OWN_MEMORY + WASM_EXTENT_BASE);
    mark(s, 0, WASM_HEADER_MEMORY);
    for (uint32_t i = 0; i < module->entities[WASM_GLOBAL].count; i++)
        if (wasm_entity_at(module, WASM_GLOBAL, i)->type == WASM_FUNCREF)
            mark(s, wasm_entity_at(module, WASM_GLOBAL, i)->offset, 0);
    for (uint32_t i = 0; i < module->entities[WASM_TABLE].count; i++) {
        /* The image will own the entries, so the table moves out if it grows. */
        clear_field(s, copy, wasm_entity_at(module, WASM_TABLE, i)->offset, WASM_EXTENT_MAPPED);
        mark(s, wasm_entity_at(module, WASM_TABLE, i)->offset, WASM_EXTENT_BASE);
    }
    mark_segments(s, &module->element_segments);
    mark_segments(s, &module->data_segments);
    mark_entries(s, module->entries_offset, module->bytes_offset);
    add_region(s, "instance", s->instance->record, copy, module->record_size);
    keel_release(NULL, copy);
}

static uint64_t count_entries(const saver *s)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < s->instance->module->entities[WASM_TABLE].count; i++)
        count += size_of(s, wasm_address_of(s->store, s->instance, WASM_TABLE, i));
    return count;
}

keel_status wasm_snapshot(const wasm_store *store, const wasm_instance *instance,
                          const keel_object *object, keel_addr entry, const char *path,
                          keel_error *error)
{
    saver s = {.store = store, .instance = instance};
    /* Null entries cost nothing in memory, but are all written out. */
    if (count_entries(&s) > WASM_MAX_TABLE_SIZE)
        return keel_fail(error, KEEL_LIMIT, "%s: the tables have more than %d elements in all",
                         path, WASM_MAX_TABLE_SIZE);
    s.writer = keel_image_writer_new(store->space->machine, vm_tag, NULL, error);
    if (!s.writer)
        return error->status;
    keel_image_add_object(s.writer, "code", object, keel_code_start(instance->module->code));
    add_record(&s);
    add_tables(&s);
    const keel_addr memory = wasm_field(store, instance->record, WASM_HEADER_MEMORY);
    const uint64_t size = size_of(&s, memory);
    if (size)
        keel_image_add_block(s.writer, "memory", wasm_extent_bytes(store, memory, 0, size),
                             (size_t)size);
    keel_image_add_root(s.writer, "entry", entry);

    const keel_status status = s.out_of_memory ? keel_fail(error, KEEL_NO_MEMORY, "out of memory")
                                               : keel_image_save(s.writer, path, error);
    keel_release(NULL, s.slots.items);
    keel_image_writer_free(s.writer);
    return status;
}

static bool is_in_image(const wasm_store *store, const keel_image *image, keel_addr start,
                        uint32_t words)
{
    const keel_range records = keel_image_segment(image, KEEL_SEGMENT_MUTABLE);
    const uint64_t offset = start - records.start;
    return start % store->word_size == 0 && offset <= records.size &&
           (uint64_t)words * store->word_size <= records.size - offset;
}

/* The record that `entry` leads to, or 0 if what restoring reads is not as a snapshot leaves it. */
static keel_addr record_of(const wasm_store *store, const keel_image *image, keel_addr entry)
{
    if (!is_in_image(store, image, entry, WASM_ENTRY_WORDS))
        return 0;
    const keel_addr record = wasm_field(store, entry, WASM_ENTRY_INSTANCE);
    if (!is_in_image(store, image, record, WASM_HEADER_WORDS))
        return 0;
    const keel_addr memory = record + WASM_HEADER_OWN_MEMORY * store->word_size;
    const uint64_t size = wasm_field(store, memory, WASM_EXTENT_SIZE);
    const uint64_t mapped = wasm_field(store, memory, WASM_EXTENT_MAPPED);
    const uint64_t bounds = wasm_field(store, memory, WASM_EXTENT_BOUNDS);
    const bool is_sound = wasm_field(store, record, WASM_HEADER_MEMORY) == memory &&
                          size % KEEL_BIT(WASM_PAGE_BITS) == 0 &&
                          size >> WASM_PAGE_BITS <= WASM_MAX_PAGES && size <= mapped &&
                          mapped <= WASM_GUARDED_BYTES &&
                          (!bounds || is_in_image(store, image, memory + bounds, WASM_BOUND_COUNT));
    return is_sound ? record : 0;
}

/* The memory gets the reservation that it had, which is what guarded code relies on. */
static keel_status restore_memory(wasm_store *store, const keel_image *image, keel_addr memory,
                                  keel_error *error)
{
    const uint64_t size = wasm_field(store, memory, WASM_EXTENT_SIZE);
    const uint64_t reserve = wasm_field(store, memory, WASM_EXTENT_MAPPED);
    wasm_set_field(store, memory, WASM_EXTENT_MAPPED, 0);
    const keel_status status = wasm_extent_map(store, memory, 0, size, reserve, error);
    if (status != KEEL_OK || size == 0)
        return status;
    const keel_range range = {wasm_field(store, memory, WASM_EXTENT_BASE), size};
    return keel_image_map_block(image, "memory", range, error);
}

static keel_image *load(const wasm_store *store, const char *path, keel_error *error)
{
    keel_image_options options = {.vm_tag = vm_tag,
                                  .bindings = store->bindings.items,
                                  .binding_count = store->bindings.count,
                                  .space = store->space};
    keel_error cause;
    keel_image *image = keel_image_load(path, &options, &cause);
    options.vm_tag = earlier_vm_tag;
    if (!image && cause.status == KEEL_UNSUPPORTED)
        image = keel_image_load(path, &options, NULL);
    if (!image)
        *error = cause;
    return image;
}

keel_status wasm_restore(wasm_store *store, const char *path, wasm_restored *restored,
                         keel_error *error)
{
    *restored = (wasm_restored){.image = load(store, path, error)};
    if (!restored->image)
        return error->status;
    const keel_placement *code = keel_image_object(restored->image, 0);
    restored->entry = keel_image_root(restored->image, "entry");
    const keel_addr record = record_of(store, restored->image, restored->entry);
    if (!code || !record)
        return keel_fail(error, KEEL_MALFORMED, "%s: the image has no sound program", path);
    if (!keel_heap_adopt(store->heap, code, error))
        return error->status;

    wasm_set_field(store, record, WASM_HEADER_STACK_LIMIT, wasm_stack_limit(store));
    const keel_addr memory = wasm_field(store, record, WASM_HEADER_MEMORY);
    if (restore_memory(store, restored->image, memory, error) != KEEL_OK)
        return keel_error_locate(error, "%s", path);
    return KEEL_OK;
}
