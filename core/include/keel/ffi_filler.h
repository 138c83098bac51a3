/* Where C's convention leaves a register empty and the host's libffi would not, an extra argument
 * fills it. A libffi that is right passes the others in the same places either way. */
#ifndef KEEL_FFI_FILLER_H
#define KEEL_FFI_FILLER_H

#include <keel/type.h>

KEEL_BEGIN_DECLS

/* A host routine: the index of the parameter that an i32 filler goes before, or `count` for none.
 */
KEEL_API uint32_t keel_host_ffi_filler(const keel_type *params, uint32_t count);

KEEL_END_DECLS

#endif
