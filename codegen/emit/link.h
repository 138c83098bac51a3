/* The references between the functions of one object. */
#ifndef KEEL_EMIT_LINK_H
#define KEEL_EMIT_LINK_H

#include "emit/unit.h"

/* Before the buffer's function is added: gives a veneer to the calls that could not reach past it.
 * The buffer has seen to it that its own calls reach that far. */
KEEL_COLD void keel_unit_make_way(keel_unit *unit, const keel_buffer *b);

/* Settles each pc-relative reference within the object, which then needs no record. Every function
 * is defined. */
void keel_unit_link(keel_unit *unit);

#endif
