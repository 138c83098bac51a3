/* The virtual memory of this process. Addresses are page-aligned, and sizes are rounded up to whole
 * pages. Executable memory comes from the host's space (keel/space.h).
 *
 * Every call is thread-safe. What one maps is the caller's, to give to keel_vm_unmap. One that
 * takes an error fails with KEEL_NO_MEMORY or KEEL_SYSTEM, and the rest say if they can. */
#ifndef KEEL_VM_H
#define KEEL_VM_H

#include <keel/space.h>

KEEL_BEGIN_DECLS

KEEL_API size_t keel_vm_page_size(void);

/* Private, zero-filled memory, which costs nothing until it is touched. NULL on failure. */
KEEL_API void *keel_vm_map(size_t size, keel_access access, keel_error *error);

KEEL_API keel_status keel_vm_protect(void *start, size_t size, keel_access access,
                                     keel_error *error);

KEEL_API void keel_vm_unmap(void *start, size_t size);

enum {
    KEEL_HUGE_PAGE = 2 << 20,             /* the usual size; nothing but speed depends on it */
    KEEL_HUGE_WORTH = KEEL_HUGE_PAGE / 4, /* this much is made sooner as one than as small pages */
};

/* Replaces pages of the caller's with writable zeros that it is about to fill. They are all made at
 * once, as huge pages where they can be, which is several times quicker than a fault for each.
 * `room` is empty, or those pages and any around them that are reserved and unused: these may
 * complete a huge page, and are reserved again afterwards. */
KEEL_API keel_status keel_vm_renew(void *start, size_t size, keel_range room, keel_error *error);

/* Enlarges a buffer that is filled in order, or makes one for NULL. It may move, though its bytes
 * are not copied, and it gets huge pages where it can. NULL on failure, with the buffer as it was.
 */
KEEL_API void *keel_vm_grow(void *start, size_t old_size, size_t size);

/* Memory for a stack: `guard` bytes that fault, then `size` that are writable. Both are multiples
 * of the page size. Returns the start of the guard, or NULL: never memory without its guard. */
KEEL_API void *keel_vm_map_stack(size_t guard, size_t size, keel_error *error);

/* Writable memory to carve stacks from. It never gets huge pages. NULL on failure. */
KEEL_API void *keel_vm_map_slab(size_t size, keel_error *error);

/* Whether the kernel has guards that take no mapping of their own, and one was seen to work. */
KEEL_API bool keel_vm_has_light_guards(void);

/* Makes pages of a slab fault, with a light guard if `light` and the kernel agrees. */
KEEL_API keel_status keel_vm_guard(void *start, size_t size, bool light, keel_error *error);

/* Gives private pages back to the system. They stay mapped, and guards stay in place. */
KEEL_API void keel_vm_discard(void *start, size_t size);

/* The lowest address and the size of the stack that this OS thread was started on. */
KEEL_API keel_status keel_vm_thread_stack(void **base, size_t *size, keel_error *error);

/* Makes the cores that run the process's other threads drop the instructions that they have fetched
 * ahead. */
KEEL_API void keel_vm_restart_fetches(void);

/* From now on, code blocks are anonymous memory where they can be. Some profilers look up names for
 * no other kind. */
KEEL_API void keel_vm_prefer_anonymous_code(void);

/* If a debugger is tracing the process, lets it write breakpoints in these bytes of a code block.
 * Linux lets it write only to code that is not shared, so the pages that run become private copies.
 * From then on, nothing that is written to the block shows at its address until it is flushed. */
KEEL_API void keel_vm_admit_breakpoints(const keel_code_block *block, size_t offset, size_t size);

/* Adds the fork handlers that copy the code blocks, if they are not there yet. Those of the
 * caller's that are added later run before them. False when memory runs out. */
KEEL_API bool keel_vm_handle_forks(void);

KEEL_END_DECLS

#endif
