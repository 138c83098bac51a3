/* Changes placed code: the first words of its sites, the refs that it embeds, and its headers. */
#include "code/sites.h"

#include "code/frames.h"
#include "code/rack.h"

#include <inttypes.h>

const uint8_t *keel_code_readable(const keel_code *code, keel_error *error)
{
    keel_space *space = keel_code_space(code);
    const uint8_t *bytes = space->view(space, code->address, code->size);
    if (!bytes)
        keel_fail(error, KEEL_INVALID, "the code is not in its space's memory");
    return bytes;
}

keel_status keel_code_open(keel_code *code, keel_error *error)
{
    const keel_chunk *chunk = code->body.chunk;
    if (KEEL_UNLIKELY(chunk->rack))
        return keel_rack_open(chunk->rack, code, error);
    if (KEEL_LIKELY(chunk->block.writable))
        return KEEL_OK;
    return keel_fail(error, KEEL_UNSUPPORTED,
                     "the heap cannot write code that it adopted: use keel_site_write");
}

void keel_flush_change(const keel_code *code, keel_range part, bool has_instructions)
{
    keel_space *space = keel_code_space(code);
    const keel_code_block *block = &code->body.chunk->block;
    /* Under a debugger, the view that runs may be a copy. */
    const bool sees_data = space->has_coherent_views && !code->heap->watcher;
    if ((has_instructions || !sees_data) && keel_needs_flush(code))
        space->flush_code(space, block, (size_t)(code->address - block->address + part.start),
                          (size_t)part.size);
}

void keel_code_flush(const keel_code *code)
{
    keel_space *space = keel_code_space(code);
    keel_code_block block = code->body.chunk->block;
    if (block.writable) {
        keel_flush_change(code, (keel_range){0, code->size}, true);
    } else if (!code->interpreted) {
        block.writable = space->view(space, block.address, block.size);
        space->flush_code(space, &block, 0, block.size);
    }
}

keel_addr keel_import_address(const keel_code *code, uint32_t import)
{
    keel_space *space = keel_code_space(code);
    return keel_load_word(space, code->cells + (keel_addr)import * space->machine->word_size);
}

/* ---- Sites ---- */

keel_status keel_start_sites(const keel_code *code, uint8_t *bytes, keel_error *error)
{
    const uint32_t import_count = code->linkage ? code->linkage->import_count : 0;
    for (uint32_t i = 0; i < keel_site_count(code); i++) {
        const keel_site_use_row row = keel_use_of(code, i);
        keel_site_info info;
        const keel_status status = keel_code_site(code, (keel_site){i}, &info, error);
        if (status != KEEL_OK)
            return status;
        if (row.origin == KEEL_ORIGIN_OFFSET && row.value <= code->size) {
            keel_site_write(&info, bytes, code->address + row.value);
        } else if (row.origin == KEEL_ORIGIN_IMPORT && row.value < import_count) {
            const uint32_t word = info.machine->word_size;
            const uint8_t *cell = bytes + (code->cells - code->address) + (size_t)row.value * word;
            keel_site_write(&info, bytes, keel_read(cell, word, info.machine->byte_order));
        } else if (row.origin != KEEL_ORIGIN_BITS) {
            return keel_fail(error, KEEL_MALFORMED,
                             "table of site uses: row %" PRIu32 " is damaged", i);
        }
    }
    return KEEL_OK;
}

/* The span of the sites that have changed, which one flush covers. */
typedef struct changes {
    uint32_t start;
    uint32_t end;
    bool has_instructions;
} changes;

static keel_status change_site(keel_code *code, const keel_site_info *info, uint64_t value,
                               changes *all, keel_error *error)
{
    const keel_status status = keel_code_open(code, error);
    if (status != KEEL_OK)
        return status;
    keel_site_write(info, keel_code_writable(code), value);
    /* One flush of the span would wipe out a debugger's breakpoints between the sites. */
    if (KEEL_UNLIKELY(code->heap->watcher)) {
        keel_flush_change(code, (keel_range){info->offset, info->size}, info->kind != NULL);
        return KEEL_OK;
    }
    const uint32_t end = info->offset + info->size;
    all->start = info->offset < all->start ? info->offset : all->start;
    all->end = end > all->end ? end : all->end;
    all->has_instructions |= info->kind != NULL;
    return KEEL_OK;
}

keel_status keel_update_sites(keel_code *code, keel_site_use use, keel_ref_visitor *visit,
                              void *user, keel_error *error)
{
    const uint8_t *bytes = keel_code_readable(code, error);
    keel_status status = bytes ? KEEL_OK : KEEL_INVALID;
    changes all = {.start = UINT32_MAX};
    for (uint32_t i = 0; i < keel_site_count(code) && status == KEEL_OK; i++) {
        if (keel_use_of(code, i).use != use)
            continue;
        keel_site_info info;
        status = keel_code_site(code, (keel_site){i}, &info, error);
        const uint64_t old = status == KEEL_OK ? keel_site_read(&info, bytes) : 0;
        const uint64_t value = old ? visit(old, user) : 0;
        if (value != old)
            status = change_site(code, &info, value, &all, error);
    }
    if (all.end)
        keel_flush_change(code, (keel_range){all.start, all.end - all.start}, all.has_instructions);
    return status;
}

keel_status keel_visit_code(keel_code *code, keel_ref_visitor *visit, void *user, keel_error *error)
{
    const bool is_locked = keel_heap_lock(code->heap);
    const keel_status status = keel_update_sites(code, KEEL_SITE_REF, visit, user, error);
    keel_heap_unlock(code->heap, is_locked);
    return status;
}

keel_status keel_visit_heap(keel_heap *heap, keel_ref_visitor *visit, void *user, keel_error *error)
{
    keel_status status = KEEL_OK;
    const bool is_locked = keel_heap_lock(heap);
    for (keel_code *code = heap->linked; code && status == KEEL_OK; code = code->next) {
        if (keel_site_count(code))
            status = keel_update_sites(code, KEEL_SITE_REF, visit, user, error);
    }
    keel_heap_unlock(heap, is_locked);
    return status;
}

/* ---- Headers ---- */

/* Makes `part`, which counts from a header's first byte, count from the code's. */
static keel_status find_in_header(const keel_code *code, keel_addr pc, keel_range *part,
                                  keel_error *error)
{
    keel_function function;
    if (!keel_function_in(code, pc, &function))
        return keel_fail(error, KEEL_INVALID, "no function of this code holds 0x%" PRIx64, pc);
    const keel_function_info info = keel_function_describe(&function, pc);
    if (part->start + part->size > info.header_size)
        return keel_fail(error, KEEL_INVALID, "%s: its header has only %" PRIu32 " bytes",
                         info.name, info.header_size);
    part->start += info.header - code->address;
    return KEEL_OK;
}

keel_status keel_code_read_header(const keel_code *code, keel_addr pc, uint32_t offset, void *bytes,
                                  uint32_t size, keel_error *error)
{
    keel_range part = {offset, size};
    const uint8_t *from = keel_code_readable(code, error);
    if (!from || find_in_header(code, pc, &part, error) != KEEL_OK)
        return KEEL_INVALID;
    const bool is_locked = keel_heap_lock(code->heap);
    memcpy(bytes, from + part.start, size);
    keel_heap_unlock(code->heap, is_locked);
    return KEEL_OK;
}

keel_status keel_code_write_header(keel_code *code, keel_addr pc, uint32_t offset,
                                   const void *bytes, uint32_t size, keel_error *error)
{
    keel_range part = {offset, size};
    if (find_in_header(code, pc, &part, error) != KEEL_OK)
        return KEEL_INVALID;
    const bool is_locked = keel_heap_lock(code->heap);
    const keel_status status = keel_code_open(code, error);
    if (status == KEEL_OK) {
        memcpy(keel_code_writable(code) + part.start, bytes, size);
        keel_flush_change(code, part, false);
    }
    keel_heap_unlock(code->heap, is_locked);
    return status;
}
