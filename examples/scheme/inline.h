/* The primitives that have IR of their own for their usual cases. */
#ifndef SCHEME_INLINE_H
#define SCHEME_INLINE_H

#include "tree.h"

/* NULL if a call with this many arguments must go to C. */
const inliner *inliner_for(scm number, uint32_t count);

/* The rest take a PRIMITIVE node that has an inliner. */

/* Its operands have their types. */
type inline_type(const node *n);

/* A predicate makes no value. It goes on if it holds, and else jumps. */
bool is_predicate(const node *n);
void inline_test(emitter *e, const node *n, const keel_value *args, keel_block otherwise);
keel_value inline_value(emitter *e, const node *n, const keel_value *args);

#endif
