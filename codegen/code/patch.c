/* Reads and changes the patch sites of placed code. */
#include <keel/patch.h>

#include "code/sites.h"

keel_status keel_code_site(const keel_code *code, keel_site site, keel_site_info *info,
                           keel_error *error)
{
    return keel_site_find(keel_code_space(code)->machine, keel_code_table(code, KEEL_TABLE_SITES),
                          code->size, site, info, error);
}

keel_status keel_code_patch(keel_code *code, keel_site site, uint64_t value, keel_error *error)
{
    keel_site_info info;
    keel_status status = keel_code_site(code, site, &info, error);
    if (status != KEEL_OK)
        return status;
    /* The lock keeps a fork from copying half a patch. */
    const bool is_locked = keel_heap_lock(code->heap);
    status = keel_code_open(code, error);
    if (status == KEEL_OK) {
        keel_site_write(&info, keel_code_writable(code), value);
        keel_flush_change(code, (keel_range){info.offset, info.size}, info.kind != NULL);
    }
    keel_heap_unlock(code->heap, is_locked);
    return status;
}

keel_status keel_code_read(const keel_code *code, keel_site site, uint64_t *value,
                           keel_error *error)
{
    keel_site_info info;
    const keel_status status = keel_code_site(code, site, &info, error);
    if (status != KEEL_OK)
        return status;
    const uint8_t *bytes = keel_code_readable(code, error);
    if (!bytes)
        return KEEL_INVALID;
    *value = keel_site_read(&info, bytes);
    return KEEL_OK;
}
