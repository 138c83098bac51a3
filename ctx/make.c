/* Makes a new thread on a buffer. The port writes its first frame. */
#include "host_ctx.h"

enum {
    /* The first frame at its worst alignment, and a call of a leaf function with any red zone. */
    SMALLEST_STACK = 256
};

keel_ctx *keel_ctx_make(void *stack, size_t size, keel_ctx_entry *entry, void *arg)
{
    if (!stack || size < SMALLEST_STACK)
        return NULL;
    uint8_t *top = (uint8_t *)stack + size;
    return keel_host_first_frame(top - (uintptr_t)top % KEEL_TOP_ALIGNMENT, entry, arg);
}
