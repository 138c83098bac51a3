/* What the assembler and the tiers record about a function for its VM. */
#ifndef KEEL_EMIT_ANNOTATIONS_H
#define KEEL_EMIT_ANNOTATIONS_H

#include "emit/unit.h"

#include <keel/patch.h>

/* A patch site, as it is asked for. */
typedef struct keel_site_spec {
    uint64_t bits;
    keel_site site;
    keel_symbol symbol; /* whose address it starts as, in place of `bits`; or KEEL_ABSENT */
    keel_site_use use;
    keel_patching patching;
} keel_site_spec;

/* Numbers a site, which is emitted once before its function ends, in any order. */
keel_site keel_unit_new_site(keel_unit *unit);

/* The next function starts just after these bytes. */
void keel_unit_add_header(keel_unit *unit, const uint8_t *bytes, uint32_t size);

/* ---- At the buffer's cursor. keel_buffer_clear forgets these, so a tier may emit again ---- */

void keel_emit_site(keel_buffer *b, keel_reg rd, const keel_site_spec *spec);

/* The cursor is a return address. */
void keel_note_stack_map(keel_buffer *b, const keel_stack_map *map);

void keel_note_position(keel_buffer *b, uint32_t position);

/* The code from here to the next entry is the function `symbol`, which has the same frame. */
void keel_note_entry(keel_buffer *b, keel_symbol symbol);

#endif
