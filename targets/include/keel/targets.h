/* The ports that this build has. */
#ifndef KEEL_TARGETS_H
#define KEEL_TARGETS_H

#include <keel/machine.h>
#include <keel/op.h>

KEEL_BEGIN_DECLS

/* The port for the running machine, or NULL if it has none. Links no other port. */
KEEL_API const keel_target *keel_target_host(void);

/* NULL past the last. */
KEEL_API const keel_target *keel_target_at(size_t index);

/* NULL if there is none by that name. */
KEEL_API const keel_target *keel_target_named(const char *name);

KEEL_END_DECLS

#endif
