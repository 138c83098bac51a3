/* The host routines that core needs of a port, besides the two in keel/machine.h. The host's folder
 * under targets/ defines them, and they are bound at link time. Any thread may call them, and they
 * keep nothing and cannot fail. */
#ifndef KEEL_HOST_H
#define KEEL_HOST_H

#include <keel/fault.h>

/* `context` is the third argument of a signal handler. Reading sets the fault's pc and sp, and
 * writing makes the thread resume with them. */
void keel_host_read_context(const void *context, keel_fault *fault);
void keel_host_write_context(void *context, const keel_fault *fault);

/* As the members of keel_context_hooks. */
keel_saved_register keel_host_find_register(void *context, uint32_t reg, keel_type type);
keel_addr keel_host_after_access(keel_addr pc);
void keel_host_close_window(void *context);

/* A float of either size that starts at `bytes`. */
KEEL_INLINE keel_saved_register keel_saved_float(void *bytes, keel_type type)
{
    const keel_saved_register saved = {bytes, NULL, (uint8_t)(type == KEEL_F32 ? 4 : 8), false,
                                       false};
    return saved;
}

/* Whether the data cache treats two mappings of a page as one. */
bool keel_host_has_coherent_views(void);

/* Makes the processor fetch the `size` bytes at `code` anew. They were written at `written`. */
void keel_host_flush_code(const void *code, const void *written, size_t size);

/* Writes the C function `int f(void) { return value; }`, and returns its size: 0 on a host with no
 * port. */
size_t keel_host_write_constant_function(uint8_t *to, uint8_t value);

#endif
