/* Finds patch sites in their table, and reads and writes their words. */
#include <keel/sites.h>

#include <inttypes.h>

/* The table may be an image's, so the row is checked. */
keel_status keel_site_find(const keel_machine *machine, keel_section sites, uint32_t code_size,
                           keel_site site, keel_site_info *info, keel_error *error)
{
    *info = (keel_site_info){.size = machine->word_size, .machine = machine};
    if (site.index >= sites.size / KEEL_SITE_BYTES)
        return keel_fail(error, KEEL_INVALID, "there is no patch site %" PRIu32, site.index);
    const uint8_t *row = sites.bytes + (size_t)site.index * KEEL_SITE_BYTES;
    const uint32_t kind = keel_read_le32(row + sizeof(uint32_t) * KEEL_SITE_KIND);
    info->start = keel_read_le32(row + sizeof(uint32_t) * KEEL_SITE_START);
    info->offset = keel_read_le32(row + sizeof(uint32_t) * KEEL_SITE_OFFSET);
    if (kind < machine->reloc_kind_count && machine->reloc_kinds[kind].read) {
        info->kind = &machine->reloc_kinds[kind];
        info->size = info->kind->size;
    }
    if ((kind != UINT32_MAX && !info->kind) || (uint64_t)info->offset + info->size > code_size)
        return keel_fail(error, KEEL_MALFORMED, "table of sites: row %" PRIu32 " is damaged",
                         site.index);
    return KEEL_OK;
}

keel_status keel_object_site(const keel_object *object, keel_site site, keel_site_info *info,
                             keel_error *error)
{
    if (!object)
        return keel_fail(error, KEEL_INVALID, "there is no object: assembling it failed");
    return keel_site_find(object->machine, keel_object_section(object, KEEL_SECTION_SITES),
                          object->size, site, info, error);
}

/* A pool's word, in the target's order. */
typedef union word {
    uint8_t bytes[sizeof(uint64_t)];
    uint32_t narrow;
    uintptr_t native;
} word;

/* One access, unless no thread of this host could be running the code. */
static bool is_atomic(const uint8_t *at, uint32_t size)
{
    return size <= sizeof(uintptr_t) && (uintptr_t)at % size == 0;
}

void keel_site_write(const keel_site_info *info, uint8_t *bytes, uint64_t value)
{
    void *at = bytes + info->offset;
    if (info->kind) {
        info->kind->apply(at, info->offset, keel_low_word(info->machine, value));
        return;
    }
    word w = {0};
    keel_write(w.bytes, info->size, info->machine->byte_order, value);
    if (!is_atomic(at, info->size))
        memcpy(at, w.bytes, info->size);
    else if (info->size == sizeof w.narrow)
        __atomic_store_n((uint32_t *)at, w.narrow, __ATOMIC_RELEASE);
    else
        __atomic_store_n((uintptr_t *)at, w.native, __ATOMIC_RELEASE);
}

uint64_t keel_site_read(const keel_site_info *info, const uint8_t *bytes)
{
    const void *at = bytes + info->offset;
    if (info->kind)
        return info->kind->read(at, info->offset);
    word w = {0};
    if (!is_atomic(at, info->size))
        memcpy(w.bytes, at, info->size);
    else if (info->size == sizeof w.narrow)
        w.narrow = __atomic_load_n((const uint32_t *)at, __ATOMIC_ACQUIRE);
    else
        w.native = __atomic_load_n((const uintptr_t *)at, __ATOMIC_ACQUIRE);
    return keel_read(w.bytes, info->size, info->machine->byte_order);
}
