/* The C functions and data that a .kir file may import. docs/tools.md lists them. */
#ifndef KEEL_TOOL_HOST_H
#define KEEL_TOOL_HOST_H

#include <keel/invoke.h>
#include <keel/sim.h>
#include <keel/stack.h>

enum {
    HOST_MEMORY_SIZE = 4096,
    HOST_CHECKSUM_SIZE = 256 /* the start of that memory, which host_checksum reads */
};

/* From now on the imports serve code in this simulator, or the host's own if it is NULL. */
keel_status host_serve(keel_sim *sim, keel_error *error);

const keel_binding *host_bindings(size_t *count);

/* Gives the imports their starting state, for one call on this stack. Returns the stack's anchor.
 */
keel_anchor *host_reset(keel_heap *heap, const keel_stack *stack, bool interpreted);

#endif
