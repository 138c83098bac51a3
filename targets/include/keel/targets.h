/* The ports that this build has, and those that the program registers. Every call is thread-safe,
 * and a port lives as long as the process. */
#ifndef KEEL_TARGETS_H
#define KEEL_TARGETS_H

#include <keel/error.h>
#include <keel/machine.h>
#include <keel/op.h>

KEEL_BEGIN_DECLS

/* The finished port for the running machine, or NULL if it has none. Links no other port. */
KEEL_API const keel_target *keel_target_host(void);

/* The finished ports: the build's, then the registered ones. NULL past the last. */
KEEL_API const keel_target *keel_target_at(size_t index);

/* The same for those that are being written, and may answer any code with KEEL_UNSUPPORTED. */
KEEL_API const keel_target *keel_target_unfinished_at(size_t index);

/* A port of either kind, or NULL if there is none by that name. */
KEEL_API const keel_target *keel_target_named(const char *name);

typedef enum keel_port_state {
    KEEL_PORT_FINISHED,
    KEEL_PORT_UNFINISHED,
} keel_port_state;

enum {
    KEEL_MAX_REGISTERED_PORTS = 32
};

/* Adds a port that is kept outside Keel (docs/porting.md), which must never change or be freed. A
 * finished one is the host's if its machine has the name of keel_host_machine().
 * KEEL_INVALID: keel_target_check (keel/descriptor.h) refuses it, or a port has its name.
 * KEEL_LIMIT: KEEL_MAX_REGISTERED_PORTS are registered. */
KEEL_API keel_status keel_target_register(const keel_target *target, keel_port_state state,
                                          keel_error *error);

KEEL_END_DECLS

#endif
