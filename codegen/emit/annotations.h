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
    keel_label label;   /* the same, in machine code; or label 0 */
    keel_site_use use;
    keel_patching patching;
} keel_site_spec;

/* Numbers a site, which is emitted once before its function ends, in any order. */
keel_site keel_unit_new_site(keel_unit *unit);

/* The next function starts just after these bytes. */
void keel_unit_add_header(keel_unit *unit, const uint8_t *bytes, uint32_t size);

/* ---- At the buffer's cursor. keel_buffer_clear forgets these, so a tier may emit again ---- */

/* With KEEL_NO_REG, it is a word in the pool that no instruction loads. */
void keel_emit_site(keel_buffer *b, keel_reg rd, const keel_site_spec *spec);

/* The cursor is a return address: nothing has been emitted since the port's `call`. The runs may
 * come in any order, but do not overlap. */
void keel_note_stack_map(keel_buffer *b, const keel_stack_map *map);

/* The same in two steps, for a map that serves many calls. The value lasts until the buffer is
 * cleared. */
uint32_t keel_buffer_encode_map(keel_buffer *b, const keel_stack_map *map);
void keel_note_encoded_map(keel_buffer *b, uint32_t value);

/* A trap that has the encoded `map`, and a row in the table of resumes. */
void keel_emit_resumable_trap(keel_buffer *b, keel_cause cause, uint32_t map);

void keel_note_position(keel_buffer *b, uint32_t position);

/* The code from here to the next entry is the function `symbol`, which has the same frame. */
void keel_note_entry(keel_buffer *b, keel_symbol symbol);

/* ---- By offset in the unit's bytes, for code that has no buffer. Within each kind but the sites,
 * the offsets do not go down ---- */

/* Appends the next function's header, if it has one, to end at a multiple of 16. */
void keel_unit_place_header(keel_unit *unit);

/* The site is the aligned word of the unit's machine at `offset`, which holds spec->bits. */
void keel_unit_note_site(keel_unit *unit, uint32_t offset, const keel_site_spec *spec);

void keel_unit_note_stack_map(keel_unit *unit, uint32_t offset, const keel_stack_map *map);

/* It holds until the next, so a function that has positions notes 0 at its end. */
void keel_unit_note_position(keel_unit *unit, uint32_t offset, uint32_t position);

/* Makes the function that was defined last end at `offset`, and defines `entry` as the rest. */
void keel_unit_note_entry(keel_unit *unit, uint32_t offset, keel_symbol entry);

/* ---- For emit/unit.c ---- */

/* `b` is laid out at `origin`, and has just been defined as `function`. */
void keel_unit_add_annotations(keel_unit *unit, keel_symbol function, const keel_buffer *b,
                               uint32_t origin);

/* Turns the symbols that sites start as into offsets and imports. */
void keel_unit_link_sites(keel_unit *unit);

#endif
