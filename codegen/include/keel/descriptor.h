/* Checking a port's description of itself. */
#ifndef KEEL_DESCRIPTOR_H
#define KEEL_DESCRIPTOR_H

#include <keel/error.h>
#include <keel/op.h>

KEEL_BEGIN_DECLS

/* KEEL_INVALID, with a message that starts with the field's name, unless the target and its machine
 * keep the rules of keel/port.h and keel/machine.h. Hooks and rules may be missing, as they are in
 * an unfinished port. It keeps nothing, and is thread-safe. */
KEEL_API keel_status keel_target_check(const keel_target *target, keel_error *error);

KEEL_END_DECLS

#endif
