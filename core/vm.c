/* Anonymous memory, on mmap. */
#include <keel/vm.h>

#include "system_error.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

static int protection(keel_access access)
{
    if (access == KEEL_ACCESS_WRITE)
        return PROT_READ | PROT_WRITE;
    return access == KEEL_ACCESS_READ ? PROT_READ : PROT_NONE;
}

/* The kernel gives ENOMEM for too many mappings as well, where "no memory" alone would mislead. */
static keel_status refused(const char *verb, size_t size, keel_error *error)
{
    return keel_fail_errno(error, errno, "cannot %s %zu bytes%s", verb, size,
                           errno == ENOMEM ? " (memory, address space or vm.max_map_count)" : "");
}

static void *map(size_t size, keel_access access, int flags, keel_error *error)
{
    flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *start = mmap(NULL, size, protection(access), flags, -1, 0);
    if (start != MAP_FAILED)
        return start;
    refused("map", size, error);
    return NULL;
}

size_t keel_vm_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *keel_vm_map(size_t size, keel_access access, keel_error *error)
{
    return map(size, access, 0, error);
}

keel_status keel_vm_protect(void *start, size_t size, keel_access access, keel_error *error)
{
    if (mprotect(start, size, protection(access)) != 0)
        return refused("protect", size, error);
    return KEEL_OK;
}

void keel_vm_unmap(void *start, size_t size)
{
    munmap(start, size);
}

static bool replace(uintptr_t start, uintptr_t end, keel_access access)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    return start == end ||
           mmap((void *)start, end - start, protection(access), flags, -1, 0) != MAP_FAILED;
}

keel_status keel_vm_renew(void *start, size_t size, keel_range room, keel_error *error)
{
    const uintptr_t from = (uintptr_t)start;
    const uintptr_t to = from + size;
    uintptr_t low = from - from % KEEL_HUGE_PAGE;
    uintptr_t high = (uintptr_t)keel_align_up(to, KEEL_HUGE_PAGE);
    if (size < KEEL_HUGE_WORTH || low < room.start || high < to || high > room.start + room.size) {
        low = from;
        high = to;
    }
    if (!replace(low, high, KEEL_ACCESS_WRITE))
        return refused("map", size, error);
    /* Both are advice, which a kernel may not know. */
    if (high - low >= KEEL_HUGE_PAGE)
        madvise((void *)low, high - low, MADV_HUGEPAGE);
    madvise(start, size, MADV_POPULATE_WRITE);
    if (!replace(low, from, KEEL_ACCESS_NONE) || !replace(to, high, KEEL_ACCESS_NONE))
        return refused("map", size, error);
    return KEEL_OK;
}

void *keel_vm_grow(void *start, size_t old_size, size_t size)
{
    void *grown =
        start ? mremap(start, old_size, size, MREMAP_MAYMOVE)
              : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED)
        return NULL;
    madvise(grown, size, MADV_HUGEPAGE);
    return grown;
}

void *keel_vm_map_stack(size_t guard, size_t size, keel_error *error)
{
    if (size > SIZE_MAX - guard) {
        keel_fail(error, KEEL_NO_MEMORY, "a stack of %zu bytes exceeds the address space", size);
        return NULL;
    }
    uint8_t *start = map(guard + size, KEEL_ACCESS_NONE, MAP_STACK, error);
    if (start && keel_vm_protect(start + guard, size, KEEL_ACCESS_WRITE, error) != KEEL_OK) {
        keel_vm_unmap(start, guard + size);
        return NULL;
    }
    return start;
}

void *keel_vm_map_slab(size_t size, keel_error *error)
{
    void *start = map(size, KEEL_ACCESS_WRITE, MAP_STACK, error);
    if (start)
        madvise(start, size, MADV_NOHUGEPAGE);
    return start;
}

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

/* The barrier fails until the process has registered for it. */
void keel_vm_restart_fetches(void)
{
    if (!__libc_single_threaded && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) &&
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE))
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}
