/* The C functions and data that a .kir file may import. docs/tools.md lists them. */
#ifndef KEEL_TOOL_HOST_H
#define KEEL_TOOL_HOST_H

#include <keel/invoke.h>
#include <keel/stack.h>

enum {
    HOST_MEMORY_SIZE = 4096,
    HOST_CHECKSUM_SIZE = 256 /* the start of that memory, which host_checksum reads */
};

const keel_binding *host_bindings(size_t *count);

/* Gives the imports their starting state, for one call on this stack. Returns the stack's anchor.
 */
keel_anchor *host_reset(keel_heap *heap, const keel_stack *stack, bool interpreted);

#endif
