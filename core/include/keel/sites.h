/* An object's patch sites, which the code heap and the loader both read and write. keel/patch.h
 * makes sites, and changes them in placed code. Every call here is thread-safe, and keeps nothing.
 */
#ifndef KEEL_SITES_H
#define KEEL_SITES_H

#include <keel/object.h>

KEEL_BEGIN_DECLS

/* An object's sites count from 0, in the order in which they are asked for. */
typedef struct keel_site {
    uint32_t index;
} keel_site;

typedef enum keel_patching {
    KEEL_PATCH_LIVE,    /* at any time, so it is a word in a pool, which changes in one store */
    KEEL_PATCH_STOPPED, /* only while no thread is running the site, so it may take any form */
} keel_patching;

typedef enum keel_site_use {
    KEEL_SITE_WORD,
    KEEL_SITE_REF,  /* a collector visits it */
    KEEL_SITE_CODE, /* the address of code, which follows that code when it moves */
} keel_site_use;

/* All that is needed to patch a site, so it may outlive its object. Offsets count from the object's
 * first byte. */
typedef struct keel_site_info {
    uint32_t start;  /* of the instruction that loads the word, or the first of them */
    uint32_t offset; /* of the `size` bytes that a patch changes */
    uint32_t size;
    const keel_machine *machine;
    const keel_reloc_kind *kind; /* how instructions hold the word; NULL if it is in a pool */
} keel_site_info;

/* KEEL_INVALID if there is no such site, and KEEL_MALFORMED if its row is damaged. */
KEEL_API keel_status keel_object_site(const keel_object *object, keel_site site,
                                      keel_site_info *info, keel_error *error);

/* `bytes` is a copy of the object's, aligned as it asks. The caller flushes what a write changes.
 */
KEEL_API void keel_site_write(const keel_site_info *info, uint8_t *bytes, uint64_t value);
KEEL_API uint64_t keel_site_read(const keel_site_info *info, const uint8_t *bytes);

/* ---- The two sections, of little-endian 32-bit words. Each has a row for each site ---- */

#define KEEL_SECTION_SITES KEEL_TAG('k', 'c', 'g', '6')
#define KEEL_SECTION_SITE_USES KEEL_TAG('k', 'c', 'g', '7')

typedef enum keel_site_column {
    KEEL_SITE_START,  /* of the first instruction that loads the word */
    KEEL_SITE_OFFSET, /* of the bytes that a patch changes */
    KEEL_SITE_KIND,   /* their relocation kind, or UINT32_MAX for a word in a pool */
    KEEL_SITE_COLUMNS
} keel_site_column;

enum {
    KEEL_SITE_BYTES = 4 * KEEL_SITE_COLUMNS,
    KEEL_SITE_USE_BYTES = 8,
};

/* What a site's word starts as. For any but the first, whoever places the object writes it. */
typedef enum keel_site_origin {
    KEEL_ORIGIN_BITS,   /* what the object's bytes hold */
    KEEL_ORIGIN_OFFSET, /* the address of the object's byte `value`: a function or a label */
    KEEL_ORIGIN_IMPORT, /* the address in the cell of import `value` */
    KEEL_ORIGIN_SYMBOL, /* until the object is finished: symbol `value` */
} keel_site_origin;

/* A row of SITE_USES, whose first word has the three small fields from its lowest byte up. */
typedef struct keel_site_use_row {
    uint8_t use;      /* a keel_site_use */
    uint8_t patching; /* a keel_patching */
    uint8_t origin;   /* a keel_site_origin */
    uint32_t value;
} keel_site_use_row;

/* A site with no row, as in an older image, is a plain word. No field is checked. */
KEEL_INLINE keel_site_use_row keel_site_use_at(keel_section uses, uint32_t site)
{
    keel_site_use_row found = {0, 0, 0, 0};
    if (site >= uses.size / KEEL_SITE_USE_BYTES)
        return found;
    const uint8_t *row = uses.bytes + (size_t)site * KEEL_SITE_USE_BYTES;
    found.use = row[0];
    found.patching = row[1];
    found.origin = row[2];
    found.value = keel_read_le32(row + 4);
    return found;
}

/* As keel_object_site, for code of `code_size` bytes that has this section of sites. */
KEEL_API keel_status keel_site_find(const keel_machine *machine, keel_section sites,
                                    uint32_t code_size, keel_site site, keel_site_info *info,
                                    keel_error *error);

KEEL_END_DECLS

#endif
