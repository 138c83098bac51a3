/* Makes an object of placed code again. */
#include "code/linkage.h"
#include "code/sites.h"

/* The start of the one block that the caller frees. The linkage and all the bytes follow. */
typedef struct unplaced {
    keel_object object;
    keel_section sections[];
} unplaced;

typedef struct converter {
    keel_ref_visitor *convert;
    void *user;
} converter;

/* The import that a site started as comes first, so that an unchanged site needs no search. */
static uint32_t import_at(const keel_code *code, keel_site_use_row row, keel_addr address)
{
    if (row.origin == KEEL_ORIGIN_IMPORT && keel_import_address(code, row.value) == address)
        return row.value;
    for (uint32_t i = 0; code->linkage && address && i < code->linkage->import_count; i++) {
        if (keel_import_address(code, i) == address)
            return i;
    }
    return KEEL_ABSENT;
}

/* How a site that holds `word` starts in the copy. */
static keel_site_use_row origin_of(const keel_code *code, keel_site_use_row row, keel_addr word)
{
    if (row.use == KEEL_SITE_CODE) {
        if (word - code->address < code->size)
            return (keel_site_use_row){row.use, row.patching, KEEL_ORIGIN_OFFSET,
                                       (uint32_t)(word - code->address)};
        const uint32_t import = import_at(code, row, word);
        if (import != KEEL_ABSENT)
            return (keel_site_use_row){row.use, row.patching, KEEL_ORIGIN_IMPORT, import};
    }
    return (keel_site_use_row){row.use, row.patching, KEEL_ORIGIN_BITS, 0};
}

/* Placing has checked the rows. */
static void restart_sites(const keel_code *code, uint8_t *bytes, uint8_t *uses, converter c)
{
    for (uint32_t i = 0; i < keel_site_count(code); i++) {
        keel_site_info info;
        keel_code_site(code, (keel_site){i}, &info, NULL);
        const keel_addr word = keel_site_read(&info, bytes);
        const keel_site_use_row row = origin_of(code, keel_use_of(code, i), word);
        if (row.origin != KEEL_ORIGIN_BITS)
            keel_site_write(&info, bytes, 0);
        else if (row.use != KEEL_SITE_WORD && word && c.convert)
            keel_site_write(&info, bytes, c.convert(word, c.user));
        keel_write_pair(uses + (size_t)i * KEEL_PAIR_BYTES,
                        row.use | (uint32_t)row.patching << 8 | (uint32_t)row.origin << 16,
                        row.value);
    }
}

/* Returns where the copy of SITE_USES is. */
static uint8_t *copy_sections(const keel_code *code, unplaced *copy, uint8_t *room)
{
    uint8_t *uses = NULL;
    copy->object.sections = copy->sections;
    copy->object.section_count = keel_code_sections(code, copy->sections);
    for (uint32_t i = 0; i < copy->object.section_count; i++) {
        keel_section *section = &copy->sections[i];
        section->bytes = section->size ? memcpy(room, section->bytes, section->size) : NULL;
        uses = section->tag == KEEL_SECTION_SITE_USES ? room : uses;
        room += section->size;
    }
    return uses;
}

static uint64_t section_bytes(const keel_code *code)
{
    uint64_t size = 0;
    for (keel_table table = 0; table < KEEL_TABLE_COUNT; table++)
        size += code->table_sizes[table];
    for (uint32_t i = 0; code->linkage && i < code->linkage->other_count; i++)
        size += code->linkage->others[i].size;
    return size;
}

static keel_status fill(const keel_code *code, unplaced *copy, uint8_t *bytes, converter c,
                        keel_error *error)
{
    const keel_linkage linkage =
        keel_linkage_copy(&copy->object, copy->sections + keel_most_sections(code));
    copy->object.relocs = linkage.relocs;
    copy->object.imports = linkage.imports;
    copy->object.bytes = bytes;
    uint8_t *uses = copy_sections(code, copy, bytes + code->size);

    /* At address 0, so that the copy keeps no trace of where the code was. */
    const bool is_locked = keel_heap_lock(code->heap);
    const keel_status status = keel_code_relocate(code, bytes, 0, error);
    if (status == KEEL_OK && uses)
        restart_sites(code, bytes, uses, c);
    keel_heap_unlock(code->heap, is_locked);
    return status;
}

keel_object *keel_code_object(const keel_code *code, keel_ref_visitor *convert, void *user,
                              const keel_allocator *allocator, keel_error *error)
{
    if (!code->alignment) {
        keel_fail(error, KEEL_UNSUPPORTED, "the relocations of adopted code are not known");
        return NULL;
    }
    const keel_object outline = keel_code_outline(code);
    const uint64_t linkage_at = sizeof(unplaced) + keel_most_sections(code) * sizeof(keel_section);
    const uint64_t bytes_at =
        keel_align_up(linkage_at + keel_linkage_size(&outline), sizeof(uint64_t));
    const uint64_t size = bytes_at + code->size + section_bytes(code);
    unplaced *copy = size <= PTRDIFF_MAX ? keel_allocate(allocator, (size_t)size) : NULL;
    if (!copy) {
        keel_fail(error, KEEL_NO_MEMORY, "out of memory for a copy of the code");
        return NULL;
    }
    copy->object = outline;
    if (fill(code, copy, (uint8_t *)copy + bytes_at, (converter){convert, user}, error) == KEEL_OK)
        return &copy->object;
    keel_release(allocator, copy);
    return NULL;
}
