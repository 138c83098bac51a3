/* The wrappers that the linker puts in front of the calls that CMakeLists.txt lists. */
#include "kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

enum {
    SHORT_WRITE = 2048
};

kernel_state kernel;

typedef void *mmap_call(void *at, size_t size, int protection, int flags, int file, off64_t offset);
typedef void flush_call(const void *code, const void *written, size_t size);
typedef int fsync_call(int file);
typedef int renameat_call(int from_directory, const char *from, int to_directory, const char *to);

mmap_call __real_mmap64, __wrap_mmap64;
__typeof__(mprotect) __real_mprotect, __wrap_mprotect;
flush_call __real_keel_host_flush_code, __wrap_keel_host_flush_code;
fsync_call __real_fsync, __wrap_fsync;
renameat_call __real_renameat, __wrap_renameat;
__typeof__(write) __real_write, __wrap_write;
__typeof__(linkat) __real_linkat, __wrap_linkat;
__typeof__(access) __real_access, __wrap_access;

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

int __wrap_mprotect(void *at, size_t size, int protection)
{
    if (!(protection & PROT_EXEC && kernel.written_pages_never_run))
        return __real_mprotect(at, size, protection);
    errno = EACCES;
    return -1;
}

void __wrap_keel_host_flush_code(const void *code, const void *written, size_t size)
{
    kernel.flushed = (keel_range){(uintptr_t)code, size};
    memcpy(kernel.flushed_bytes, code,
           size < sizeof kernel.flushed_bytes ? size : sizeof kernel.flushed_bytes);
    __real_keel_host_flush_code(code, written, size);
}

static void record(char call)
{
    size_t count = strlen(kernel.calls);
    if (count + 1 < sizeof kernel.calls)
        kernel.calls[count] = call;
}

/* Whether this is the step of saving that is to fail. */
static bool disk_is_full(void)
{
    if (kernel.steps_left == 0 || --kernel.steps_left > 0)
        return false;
    if (kernel.last_step_kills)
        kill(getpid(), SIGKILL);
    errno = ENOSPC;
    return true;
}

ssize_t __wrap_write(int file, const void *bytes, size_t size)
{
    if (kernel.steps_left > 0 && size > SHORT_WRITE)
        size = SHORT_WRITE;
    return disk_is_full() ? -1 : __real_write(file, bytes, size);
}

int __wrap_fsync(int file)
{
    struct stat info;
    record(fstat(file, &info) == 0 && S_ISDIR(info.st_mode) ? 'd' : 'f');
    if (!kernel.fsync_fails)
        return disk_is_full() ? -1 : __real_fsync(file);
    errno = EIO;
    return -1;
}

int __wrap_linkat(int from_directory, const char *from, int to_directory, const char *to, int flags)
{
    record('l');
    return disk_is_full() ? -1 : __real_linkat(from_directory, from, to_directory, to, flags);
}

int __wrap_renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    record('r');
    return disk_is_full() ? -1 : __real_renameat(from_directory, from, to_directory, to);
}

int __wrap_access(const char *path, int mode)
{
    if (!kernel.no_proc || strncmp(path, "/proc/", 6) != 0)
        return __real_access(path, mode);
    errno = ENOENT;
    return -1;
}
