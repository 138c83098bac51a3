/* The interpreter: the IR's meaning in code. */
#ifndef KEEL_IR_INTERP_H
#define KEEL_IR_INTERP_H

#include "ir/function.h"

#include <keel/invoke.h>

typedef KEEL_ARRAY(uint8_t) keel_bytes;

/* Appends a finished function to an object's bytes, which end on a multiple of 16, in a form that
 * holds no address. Reports through keel_fn_fail. */
void keel_interp_encode(keel_fn *fn, keel_bytes *bytes);

#endif
