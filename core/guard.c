/* Guards between stacks, and giving their pages back. */
#include <keel/vm.h>

#include "system_error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

/* An emulator may accept the advice and guard nothing. Reading a path from a real guard fails with
 * EFAULT, and raises no signal. A sanitizer's wrapper would read it first, so the call is direct.
 */
bool keel_vm_has_light_guards(void)
{
    size_t size = keel_vm_page_size();
    void *page = keel_vm_map_slab(size, NULL);
    if (!page)
        return false;
    bool real = madvise(page, size, MADV_GUARD_INSTALL) == 0 &&
                syscall(SYS_faccessat, AT_FDCWD, page, F_OK) != 0 && errno == EFAULT;
    keel_vm_unmap(page, size);
    return real;
}

/* The kernel refuses a light guard in locked memory. */
keel_status keel_vm_guard(void *start, size_t size, bool light, keel_error *error)
{
    if (light && madvise(start, size, MADV_GUARD_INSTALL) == 0)
        return KEEL_OK;
    if (mprotect(start, size, PROT_NONE) == 0)
        return KEEL_OK;
    return keel_fail_errno(error, errno, "cannot guard a stack%s",
                           errno == ENOMEM ? " (the mappings have reached vm.max_map_count)" : "");
}

void keel_vm_discard(void *start, size_t size)
{
    madvise(start, size, MADV_DONTNEED);
}
