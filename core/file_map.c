/* Mapping files. */
#include <keel/file.h>

#include "system_error.h"

#include <keel/host.h>

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

const uint8_t *keel_file_view(const keel_file *file, keel_error *error)
{
    if (file->size > PTRDIFF_MAX) {
        keel_fail(error, KEEL_NO_MEMORY, "%" PRIu64 " bytes exceed the address space", file->size);
        return NULL;
    }
    void *view = mmap(NULL, (size_t)file->size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (view != MAP_FAILED)
        return view;
    keel_fail_errno(error, errno, "cannot map %" PRIu64 " bytes", file->size);
    return NULL;
}

void keel_file_unview(const uint8_t *view, uint64_t size)
{
    munmap((void *)(uintptr_t)view, (size_t)size);
}

keel_status keel_file_reserve(void *at, size_t size, keel_error *error)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    void *start = mmap(at, size, PROT_NONE, flags, -1, 0);
    if (start == at)
        return KEEL_OK;
    if (start == MAP_FAILED && errno != EEXIST) {
        /* ENOMEM here may only mean that the address is beyond the process's. */
        keel_fail_errno(error, errno, "the system keeps the %zu bytes at %p", size, at);
        return keel_restate(error, KEEL_SYSTEM);
    }
    /* Emulators and old kernels take the flag for a hint, and map somewhere else. */
    if (start != MAP_FAILED)
        munmap(start, size);
    return keel_fail(error, KEEL_SYSTEM, "the %zu bytes at %p are not free", size, at);
}

static bool is_forbidden(int number)
{
    return number == EPERM || number == EACCES;
}

keel_status keel_file_map(const keel_file *file, uint64_t offset, size_t size, void *at,
                          keel_file_access access, keel_error *error)
{
    int protection = PROT_READ;
    if (access == KEEL_FILE_COPY_ON_WRITE)
        protection |= PROT_WRITE;
    else if (access == KEEL_FILE_EXECUTE)
        protection |= PROT_EXEC;
    if (mmap(at, size, protection, MAP_PRIVATE | MAP_FIXED, file->descriptor, (off_t)offset) == at)
        return KEEL_OK;
    if (access == KEEL_FILE_EXECUTE && is_forbidden(errno))
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "a noexec mount or a security policy forbids running code from this file");
    return keel_fail_errno(error, errno, "cannot map %zu bytes at offset %" PRIu64, size, offset);
}

keel_status keel_file_seal_code(void *at, size_t size, keel_error *error)
{
    if (mprotect(at, size, PROT_READ | PROT_EXEC) == 0) {
        keel_host_flush_code(at, at, size);
        return KEEL_OK;
    }
    if (is_forbidden(errno))
        return keel_fail(error, KEEL_UNSUPPORTED,
                         "a security policy forbids running code that was changed after mapping");
    return keel_fail_errno(error, errno, "cannot make %zu bytes executable", size);
}
