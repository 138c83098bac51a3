/* The wrappers that the linker puts in place of mmap64, fsync and renameat. */
#include "kernel.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/types.h>

kernel_state kernel;

typedef void *mmap_call(void *at, size_t size, int protection, int flags, int file, off64_t offset);
typedef int fsync_call(int file);
typedef int renameat_call(int from_directory, const char *from, int to_directory, const char *to);

mmap_call __real_mmap64, __wrap_mmap64;
fsync_call __real_fsync, __wrap_fsync;
renameat_call __real_renameat, __wrap_renameat;

static void *refuse(int number)
{
    errno = number;
    return MAP_FAILED;
}

void *__wrap_mmap64(void *at, size_t size, int protection, int flags, int file, off64_t offset)
{
    if (protection & PROT_EXEC && (kernel.noexec || protection & PROT_WRITE))
        return refuse(EPERM);
    if (at && kernel.page_size && ((uintptr_t)at | (uint64_t)offset | size) % kernel.page_size != 0)
        return refuse(EINVAL);
    if (kernel.noreplace_is_a_hint)
        flags &= ~MAP_FIXED_NOREPLACE;
    kernel.writable_file_mappings += file >= 0 && protection & PROT_WRITE;
    return __real_mmap64(at, size, protection, flags, file, offset);
}

static void record(char call)
{
    size_t count = strlen(kernel.calls);
    if (count + 1 < sizeof kernel.calls)
        kernel.calls[count] = call;
}

int __wrap_fsync(int file)
{
    struct stat info;
    record(fstat(file, &info) == 0 && S_ISDIR(info.st_mode) ? 'd' : 'f');
    if (!kernel.fsync_fails)
        return __real_fsync(file);
    errno = EIO;
    return -1;
}

int __wrap_renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    record('r');
    return __real_renameat(from_directory, from, to_directory, to);
}
