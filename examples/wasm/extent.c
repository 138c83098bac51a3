/* Maps, grows, copies and fills memories and tables. */
#include "extent.h"

#include <keel/bits.h>

#include <inttypes.h>

#define GROWTH_FAILED UINT32_MAX

void wasm_extent_unmap(const wasm_store *store, keel_addr extent)
{
    const uint64_t mapped = wasm_field(store, extent, WASM_EXTENT_MAPPED);
    if (mapped)
        store->space->unmap(store->space, wasm_field(store, extent, WASM_EXTENT_BASE), mapped);
}

static keel_status move_extent(wasm_store *store, keel_addr extent, uint64_t old_bytes,
                               uint64_t usable, uint64_t reserve, keel_error *error)
{
    keel_space *space = store->space;
    if (store->word_size == 4 && reserve > UINT32_MAX)
        return keel_fail(error, KEEL_NO_MEMORY, "%" PRIu64 " bytes do not fit the target", reserve);
    if (!KEEL_RESERVE(NULL, store->extents, 1))
        return keel_fail(error, KEEL_NO_MEMORY, "out of memory");

    keel_addr base = 0;
    keel_status status = space->map(space, reserve, KEEL_ACCESS_NONE, &base, error);
    if (status != KEEL_OK)
        return status;
    if (usable && (status = space->protect(space, base, usable, KEEL_ACCESS_WRITE, error))) {
        space->unmap(space, base, reserve);
        return status;
    }
    if (old_bytes)
        memcpy(wasm_view(store, base, old_bytes),
               wasm_view(store, wasm_field(store, extent, WASM_EXTENT_BASE), old_bytes),
               (size_t)old_bytes);

    if (!wasm_field(store, extent, WASM_EXTENT_MAPPED))
        store->extents.items[store->extents.count++] = extent;
    wasm_extent_unmap(store, extent);
    wasm_set_field(store, extent, WASM_EXTENT_BASE, base);
    wasm_set_field(store, extent, WASM_EXTENT_MAPPED, reserve);
    return KEEL_OK;
}

keel_status wasm_extent_map(wasm_store *store, keel_addr extent, uint64_t old_bytes, uint64_t bytes,
                            uint64_t reserve, keel_error *error)
{
    keel_space *space = store->space;
    const uint64_t mapped = wasm_field(store, extent, WASM_EXTENT_MAPPED);
    const uint64_t usable = keel_align_up(bytes, space->page_size);
    const uint64_t needed = reserve > usable ? reserve : usable;
    if (needed > mapped) {
        /* Doubling keeps the copying linear. Where addresses are scarce, less room must do. */
        for (uint64_t spare = mapped; mapped + spare > needed; spare /= 2) {
            const uint64_t roomy = keel_align_up(mapped + spare, space->page_size);
            if (move_extent(store, extent, old_bytes, usable, roomy, NULL) == KEEL_OK)
                return KEEL_OK;
        }
        return move_extent(store, extent, old_bytes, usable, needed, error);
    }
    const uint64_t was_usable = keel_align_up(old_bytes, space->page_size);
    if (usable == was_usable)
        return KEEL_OK;
    return space->protect(space, wasm_field(store, extent, WASM_EXTENT_BASE) + was_usable,
                          usable - was_usable, KEEL_ACCESS_WRITE, error);
}

static keel_status resize(wasm_store *store, keel_addr extent, uint64_t size, uint32_t item_bytes,
                          uint64_t reserve, keel_error *error)
{
    const uint64_t old_bytes = wasm_field(store, extent, WASM_EXTENT_SIZE) * item_bytes;
    const keel_status status =
        wasm_extent_map(store, extent, old_bytes, size * item_bytes, reserve, error);
    if (status == KEEL_OK)
        wasm_set_field(store, extent, WASM_EXTENT_SIZE, size);
    return status;
}

static void set_maximum(const wasm_store *store, keel_addr extent, wasm_limits limits)
{
    wasm_set_field(store, extent, WASM_EXTENT_MAX, limits.max);
    wasm_set_field(store, extent, WASM_EXTENT_HAS_MAX, limits.has_max);
}

bool wasm_extent_holds(const wasm_store *store, keel_addr extent, uint32_t index, uint64_t count)
{
    return index + count <= wasm_field(store, extent, WASM_EXTENT_SIZE);
}

/* ---- Memories ---- */

static keel_status resize_memory(wasm_store *store, keel_addr memory, uint64_t pages,
                                 uint64_t reserve, keel_error *error)
{
    const uint64_t size = pages << WASM_PAGE_BITS;
    const uint64_t distance = wasm_field(store, memory, WASM_EXTENT_BOUNDS);
    const keel_status status = resize(store, memory, size, 1, reserve, error);
    if (status == KEEL_OK && distance && size)
        for (uint32_t i = 0; i < WASM_BOUND_COUNT; i++)
            wasm_set_field(store, memory + distance, i, size - i);
    return status;
}

keel_status wasm_memory_open(wasm_store *store, keel_addr memory, keel_addr bounds,
                             wasm_limits limits, keel_error *error)
{
    set_maximum(store, memory, limits);
    wasm_set_field(store, memory, WASM_EXTENT_BOUNDS, bounds ? bounds - memory : 0);
    return resize_memory(store, memory, limits.min, store->guards_memory ? WASM_GUARDED_BYTES : 0,
                         error);
}

uint8_t *wasm_extent_bytes(const wasm_store *store, keel_addr extent, uint32_t index,
                           uint64_t count)
{
    static uint8_t nothing;
    if (!wasm_extent_holds(store, extent, index, count))
        return NULL;
    return count ? wasm_view(store, wasm_field(store, extent, WASM_EXTENT_BASE) + index, count)
                 : &nothing;
}

uint8_t *wasm_bytes_or_trap(keel_addr extent, uint32_t index, uint64_t count)
{
    uint8_t *bytes = wasm_extent_bytes(wasm_running_store(), extent, index, count);
    if (!bytes)
        wasm_raise(KEEL_TRAP_MEMORY);
    return bytes;
}

/* Keel passes an i32 as C passes an int32_t, so the helpers take those. */
static void copy_bytes(keel_addr to, keel_addr from, int32_t to_index, int32_t from_index,
                       int32_t count)
{
    memmove(wasm_bytes_or_trap(to, (uint32_t)to_index, (uint32_t)count),
            wasm_bytes_or_trap(from, (uint32_t)from_index, (uint32_t)count), (uint32_t)count);
}

static void fill_bytes(keel_addr memory, int32_t index, int32_t byte, int32_t count)
{
    memset(wasm_bytes_or_trap(memory, (uint32_t)index, (uint32_t)count), (uint8_t)byte,
           (uint32_t)count);
}

static uint32_t grow_memory(keel_addr memory, int32_t pages)
{
    wasm_store *store = wasm_running_store();
    const uint64_t old = wasm_field(store, memory, WASM_EXTENT_SIZE) >> WASM_PAGE_BITS;
    if (old + (uint32_t)pages > wasm_field(store, memory, WASM_EXTENT_MAX) ||
        resize_memory(store, memory, old + (uint32_t)pages, 0, NULL) != KEEL_OK)
        return GROWTH_FAILED;
    return (uint32_t)old;
}

/* ---- Tables ---- */

static keel_status resize_table(wasm_store *store, keel_addr table, uint64_t size,
                                keel_error *error)
{
    if (size > WASM_MAX_TABLE_SIZE)
        return keel_fail(error, KEEL_LIMIT, "more than %d elements", WASM_MAX_TABLE_SIZE);
    return resize(store, table, size, wasm_entry_bytes(store), 0, error);
}

keel_status wasm_table_open(wasm_store *store, keel_addr table, keel_type type, wasm_limits limits,
                            keel_error *error)
{
    set_maximum(store, table, limits);
    wasm_set_field(store, table, WASM_EXTENT_TYPE, type);
    return resize_table(store, table, limits.min, error);
}

keel_addr wasm_extent_entry(const wasm_store *store, keel_addr extent, uint64_t index)
{
    return wasm_field(store, extent, WASM_EXTENT_BASE) + index * wasm_entry_bytes(store);
}

static void move_entries(const wasm_store *store, keel_addr to, keel_addr from, uint64_t count)
{
    const uint64_t bytes = count * wasm_entry_bytes(store);
    if (bytes)
        memmove(wasm_view(store, to, bytes), wasm_view(store, from, bytes), (size_t)bytes);
}

void wasm_set_entry(const wasm_store *store, keel_addr entry, keel_type type, keel_addr reference)
{
    if (type == WASM_FUNCREF && reference) {
        move_entries(store, entry, reference, 1);
        return;
    }
    memset(wasm_view(store, entry, wasm_entry_bytes(store)), 0, wasm_entry_bytes(store));
    wasm_set_field(store, entry, WASM_ENTRY_REF, reference);
}

static keel_addr entries_or_trap(keel_addr extent, uint32_t index, uint32_t count)
{
    const wasm_store *store = wasm_running_store();
    if (!wasm_extent_holds(store, extent, index, count))
        wasm_raise(WASM_TRAP_TABLE);
    return wasm_extent_entry(store, extent, index);
}

static void copy_entries(keel_addr to, keel_addr from, int32_t to_index, int32_t from_index,
                         int32_t count)
{
    move_entries(wasm_running_store(), entries_or_trap(to, (uint32_t)to_index, (uint32_t)count),
                 entries_or_trap(from, (uint32_t)from_index, (uint32_t)count), (uint32_t)count);
}

static void fill_entries(keel_addr table, int32_t index, keel_addr reference, int32_t count)
{
    const wasm_store *store = wasm_running_store();
    const keel_type type = (keel_type)wasm_field(store, table, WASM_EXTENT_TYPE);
    const keel_addr first = entries_or_trap(table, (uint32_t)index, (uint32_t)count);
    for (uint64_t i = 0; i < (uint32_t)count; i++)
        wasm_set_entry(store, first + i * wasm_entry_bytes(store), type, reference);
}

static uint32_t grow_table(keel_addr table, keel_addr reference, int32_t count)
{
    wasm_store *store = wasm_running_store();
    const uint64_t old = wasm_field(store, table, WASM_EXTENT_SIZE);
    if (old + (uint32_t)count > wasm_field(store, table, WASM_EXTENT_MAX) ||
        resize_table(store, table, old + (uint32_t)count, NULL) != KEEL_OK)
        return GROWTH_FAILED;
    if (reference)
        fill_entries(table, (int32_t)old, reference, count);
    return (uint32_t)old;
}

#define HELPER(name, signature)                                \
    {                                                          \
        "wasm." #name, signature, (keel_c_function *)(name), 0 \
    }

const keel_binding wasm_helpers[WASM_HELPER_COUNT] = {
    [WASM_COPY_BYTES] = HELPER(copy_bytes, "(i64, i64, i32, i32, i32)"),
    [WASM_FILL_BYTES] = HELPER(fill_bytes, "(i64, i32, i32, i32)"),
    [WASM_GROW_MEMORY] = HELPER(grow_memory, "(i64, i32) -> i32"),
    [WASM_COPY_ENTRIES] = HELPER(copy_entries, "(i64, i64, i32, i32, i32)"),
    [WASM_FILL_ENTRIES] = HELPER(fill_entries, "(i64, i32, i64, i32)"),
    [WASM_GROW_TABLE] = HELPER(grow_table, "(i64, i64, i32) -> i32"),
};
