/* Makes a new thread on a buffer. The port writes its first frame. */
#include <keel/host_ctx.h>

keel_ctx *keel_ctx_make(void *stack, size_t size, keel_ctx_entry *entry, void *arg)
{
    if (!stack || size < KEEL_HOST_SMALLEST_STACK)
        return NULL;
    uint8_t *top = (uint8_t *)stack + size;
    return keel_host_first_frame(top - (uintptr_t)top % KEEL_TOP_ALIGNMENT, entry, arg);
}
