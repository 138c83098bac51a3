/* Guards between stacks, and what else the system knows of stacks. */
#include <keel/vm.h>

#include "system_error.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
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

/* Returns 0, or an errno. */
static int ask_for_stack(void **base, size_t *size)
{
    pthread_attr_t attributes;
    int failure = pthread_getattr_np(pthread_self(), &attributes);
    if (!failure) {
        pthread_attr_getstack(&attributes, base, size);
        pthread_attr_destroy(&attributes);
    }
    return failure;
}

/* The C library cannot find the first thread's stack without /proc, nor in a static program on some
 * machines. The kernel puts the program's name at its top. */
static bool infer_first_stack(void **base, size_t *size)
{
    const uintptr_t top = getauxval(AT_EXECFN);
    struct rlimit limit;
    if (gettid() != getpid() || !top || getrlimit(RLIMIT_STACK, &limit) != 0)
        return false;
    const uintptr_t end = top - top % sizeof top;
    *size = limit.rlim_cur < end ? (size_t)limit.rlim_cur : end;
    *base = (void *)(end - *size);
    return true;
}

/* Kept, because for the first thread the C library reads /proc/self/maps. */
keel_status keel_vm_thread_stack(void **base, size_t *size, keel_error *error)
{
    static _Thread_local void *known_base;
    static _Thread_local size_t known_size;
    const int failure = known_size ? 0 : ask_for_stack(&known_base, &known_size);
    if (failure && !infer_first_stack(&known_base, &known_size))
        return keel_fail_errno(error, failure, "cannot find this thread's stack");
    *base = known_base;
    *size = known_size;
    return KEEL_OK;
}
