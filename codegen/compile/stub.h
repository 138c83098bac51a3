/* The stub through which C enters a compiled function. code/tables.h has its contract. */
#ifndef KEEL_COMPILE_STUB_H
#define KEEL_COMPILE_STUB_H

#include "ir/function.h"

#include <keel/bits.h>

/* Builds the body of `fn`, which takes one ptr, as the stub for functions of signature `sig`. The
 * cells' address is in its first slot. */
void keel_build_stub(keel_fn *fn, keel_sig sig, keel_byte_order order);

#endif
