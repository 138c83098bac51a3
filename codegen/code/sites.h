/* Changing code that has been placed. Whoever writes holds the heap's lock. */
#ifndef KEEL_CODE_SITES_H
#define KEEL_CODE_SITES_H

#include "code/heap.h"

#include <keel/patch.h>

/* The host's view of the code's first byte, or NULL for KEEL_INVALID. */
const uint8_t *keel_code_readable(const keel_code *code, keel_error *error);

/* Makes the code writable. It cannot fail for code that the heap placed. */
keel_status keel_code_open(keel_code *code, keel_error *error);

/* Where to write the first byte of code that is open. */
KEEL_INLINE uint8_t *keel_code_writable(const keel_code *code)
{
    const keel_code_block *block = &code->body.chunk->block;
    return block->writable + (code->address - block->address);
}

/* Interpreted code is data, so only a second view can be behind. */
KEEL_INLINE bool keel_needs_flush(const keel_code *code)
{
    const keel_code_block *block = &code->body.chunk->block;
    return !code->interpreted || block->address != (uintptr_t)block->writable;
}

/* `part` counts from the code's first byte. A change to data alone may need no flush. */
void keel_flush_change(const keel_code *code, keel_range part, bool has_instructions);

KEEL_INLINE uint32_t keel_site_count(const keel_code *code)
{
    return keel_row_count(code, KEEL_TABLE_SITE_USES);
}

KEEL_INLINE keel_site_use_row keel_use_of(const keel_code *code, uint32_t site)
{
    return keel_site_use_at(keel_code_table(code, KEEL_TABLE_SITE_USES), site);
}

/* What the cell of an import holds. */
keel_addr keel_import_address(const keel_code *code, uint32_t import);

/* Gives their addresses to the sites that start as symbols. `bytes` has its cells after it. */
keel_status keel_start_sites(const keel_code *code, uint8_t *bytes, keel_error *error);

/* Replaces the word of each site of one use, unless it is 0, and flushes. */
keel_status keel_update_sites(keel_code *code, keel_site_use use, keel_ref_visitor *visit,
                              void *user, keel_error *error);

#endif
