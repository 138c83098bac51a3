/* Calling a function of the host whose signature is known only at run time. */
#ifndef KEEL_FFI_CALL_H
#define KEEL_FFI_CALL_H

#include <keel/type.h>

KEEL_BEGIN_DECLS

/* `signature` is C's, and has passed keel_signature_check. `values` has what the builder would take
 * as arguments (docs/abi.md), each as its bits, zero-extended. They may be changed, and a scalar
 * result replaces the first, so there is room for one. It allocates only on the stack, so the
 * function may leave by longjmp. Thread-safe. False if libffi refuses the signature. */
KEEL_API bool keel_ffi_call(const keel_signature *signature, void (*function)(void),
                            uint64_t *values);

KEEL_END_DECLS

#endif
