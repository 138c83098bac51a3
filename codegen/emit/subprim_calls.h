/* An object's imports of subprimitives, and the stubs that reach them when they have no slots. */
#ifndef KEEL_EMIT_SUBPRIM_CALLS_H
#define KEEL_EMIT_SUBPRIM_CALLS_H

#include "emit/unit.h"

#include <keel/subprims.h>

/* `import` has just been declared, or has failed to be. Returns it. */
keel_symbol keel_unit_make_subprim(keel_unit *unit, keel_symbol import, keel_subprim_form form);

/* These two are for linking, while relocations still name symbols. `b` is empty. */
bool keel_unit_calls_subprims(const keel_unit *unit);
void keel_unit_add_subprim_stubs(keel_unit *unit, keel_buffer *b);

#endif
