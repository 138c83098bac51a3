/* Each top-level form is compiled as one object of Keel's, a unit. This is how units meet. */
#ifndef SCHEME_UNITS_H
#define SCHEME_UNITS_H

#include "vm.h"

#include <keel/patch.h>

/* `line` is where the form is, if the reader does not know. */
scm evaluate_form(scm form, uint32_t line);

scm make_code(keel_addr address, scm detail);
scm make_closure(scm code, size_t captured);

/* ---- The library ---- */

/* A primitive or a procedure of library.scm, which is compiled when it is first asked for. UNBOUND
 * if there is none. */
scm builtin(const char *name);

/* Gives an unbound global the library's value, if there is one that programs may use. */
void offer_builtin(scm symbol);

/* The number of the primitive that a value is, or #f. */
scm primitive_in(scm x);

/* ---- Following redefinition ---- */

/* The number of the primitive that a global has always been, or #f. */
scm inlinable_primitive(scm symbol);

/* For a global that some code assigns: compiles again whatever has taken it for a primitive. */
void stop_inlining(scm symbol);

/* Notes a site that calls a global, and returns the address that it is to hold for now. */
scm add_caller(scm symbol, const keel_code *code, keel_site site);

/* Assigns the global, and patches those sites. */
void set_global(scm symbol, scm x);

#endif
