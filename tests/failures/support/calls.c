/* The wrappers that the linker puts in front of the C library. */
#include "ledger.h"
#include "wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* ---- Memory ---- */

static void *taken_block(void *block, size_t size)
{
    if (block)
        ledger_take(RESOURCE_BLOCK, (uintptr_t)block, size);
    return block;
}

WRAP(void *, malloc, size_t size)
{
    return FAILS(malloc, ENOMEM) ? NULL : taken_block(__real_malloc(size), size);
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return FAILS(calloc, ENOMEM) ? NULL : taken_block(__real_calloc(count, size), count * size);
}

WRAP(void *, realloc, void *block, size_t size)
{
    if (size > 0 && FAILS(realloc, ENOMEM))
        return NULL;
    ledger_give(RESOURCE_BLOCK, (uintptr_t)block, 1);
    return taken_block(__real_realloc(block, size), size);
}

WRAP(void, free, void *block)
{
    if (block)
        ledger_give(RESOURCE_BLOCK, (uintptr_t)block, 1);
    __real_free(block);
}

WRAP(locale_t, newlocale, int mask, const char *name, locale_t base)
{
    return FAILS(newlocale, ENOMEM) ? (locale_t)0 : __real_newlocale(mask, name, base);
}

/* ---- Mappings. One at a fixed address takes the place of pages that are held already. ---- */

static bool protection_fails(const char *name, int protection, failing_policy policy)
{
    const bool executes = protection & PROT_EXEC;
    return (executes && failing_forbids(policy)) ||
           failing_call(name, ENOMEM, executes ? WAY_FORBIDDEN : 0) != WAY_NONE;
}

WRAP(void *, mmap64, void *at, size_t size, int protection, int flags, int file, off_t offset)
{
    if (protection_fails("mmap", protection, FAILING_NO_EXECUTABLE_MMAP))
        return MAP_FAILED;
    void *start = __real_mmap64(at, size, protection, flags, file, offset);
    if (start != MAP_FAILED && !(flags & MAP_FIXED))
        ledger_take(RESOURCE_PAGES, (uintptr_t)start, size);
    return start;
}

WRAP(void *, mremap, void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *at = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    void *start =
        FAILS(mremap, ENOMEM) ? MAP_FAILED : __real_mremap(old, old_size, size, flags, at);
    if (start != MAP_FAILED && old_size > 0)
        ledger_give(RESOURCE_PAGES, (uintptr_t)old, old_size);
    if (start != MAP_FAILED && !at)
        ledger_take(RESOURCE_PAGES, (uintptr_t)start, size);
    return start;
}

WRAP(int, munmap, void *start, size_t size)
{
    ledger_give(RESOURCE_PAGES, (uintptr_t)start, size);
    return __real_munmap(start, size);
}

WRAP(int, mprotect, void *start, size_t size, int protection)
{
    return protection_fails("mprotect", protection, FAILING_NO_EXECUTABLE_MPROTECT)
               ? -1
               : __real_mprotect(start, size, protection);
}

WRAP(int, madvise, void *start, size_t size, int advice)
{
    return FAILS(madvise, EINVAL) ? -1 : __real_madvise(start, size, advice);
}

/* ---- Descriptors ---- */

static int taken_descriptor(int descriptor)
{
    if (descriptor >= 0)
        ledger_take(RESOURCE_DESCRIPTOR, (uintptr_t)descriptor, 1);
    return descriptor;
}

static mode_t mode_of(int flags, va_list rest)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

WRAP(int, open64, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = mode_of(flags, rest);
    va_end(rest);
    return FAILS(open, EMFILE) ? -1 : taken_descriptor(__real_open64(path, flags, mode));
}

WRAP(int, openat64, int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = mode_of(flags, rest);
    va_end(rest);
    return FAILS(openat, EMFILE) ? -1
                                 : taken_descriptor(__real_openat64(folder, path, flags, mode));
}

WRAP(int, memfd_create, const char *name, unsigned flags)
{
    if (failing_forbids(FAILING_NO_MEMFD) || FAILS(memfd_create, EMFILE))
        return -1;
    return taken_descriptor(__real_memfd_create(name, flags));
}

/* The descriptor is gone even if this fails. */
WRAP(int, close, int descriptor)
{
    ledger_give(RESOURCE_DESCRIPTOR, (uintptr_t)descriptor, 1);
    const int result = __real_close(descriptor);
    return FAILS(close, EIO) ? -1 : result;
}

/* ---- Reading and writing ---- */

static bool transfer_fails(const char *name, int number, size_t *size)
{
    const failing_way way = failing_call(name, number, WAY_INTERRUPTED | WAY_SHORT);
    if (way == WAY_SHORT && *size > 1)
        *size = 1;
    return way != WAY_NONE && way != WAY_SHORT;
}

WRAP(ssize_t, read, int file, void *to, size_t size)
{
    return transfer_fails("read", EIO, &size) ? -1 : __real_read(file, to, size);
}

WRAP(ssize_t, pread64, int file, void *to, size_t size, off_t offset)
{
    return transfer_fails("pread", EIO, &size) ? -1 : __real_pread64(file, to, size, offset);
}

WRAP(ssize_t, write, int file, const void *from, size_t size)
{
    return transfer_fails("write", ENOSPC, &size) ? -1 : __real_write(file, from, size);
}

WRAP(int, fsync, int file)
{
    return FAILS(fsync, EIO) ? -1 : __real_fsync(file);
}

WRAP(int, sync_file_range, int file, off_t offset, off_t size, unsigned flags)
{
    return FAILS(sync_file_range, EIO) ? -1 : __real_sync_file_range(file, offset, size, flags);
}

WRAP(int, ftruncate64, int file, off_t size)
{
    return FAILS(ftruncate, EIO) ? -1 : __real_ftruncate64(file, size);
}

/* ---- Files by name ---- */

WRAP(int, stat64, const char *path, struct stat *facts)
{
    return FAILS(stat, EIO) ? -1 : __real_stat64(path, facts);
}

WRAP(int, fstat64, int file, struct stat *facts)
{
    return FAILS(fstat, EIO) ? -1 : __real_fstat64(file, facts);
}

WRAP(int, fstatat64, int folder, const char *path, struct stat *facts, int flags)
{
    return FAILS(fstatat, EIO) ? -1 : __real_fstatat64(folder, path, facts, flags);
}

WRAP(int, access, const char *path, int mode)
{
    return FAILS(access, ENOENT) ? -1 : __real_access(path, mode);
}

WRAP(char *, realpath, const char *path, char *resolved)
{
    return FAILS(realpath, EIO) ? NULL : __real_realpath(path, resolved);
}

WRAP(int, fchmod, int file, mode_t mode)
{
    return FAILS(fchmod, EPERM) ? -1 : __real_fchmod(file, mode);
}

WRAP(int, linkat, int from_folder, const char *from, int folder, const char *to, int flags)
{
    return FAILS(linkat, ENOSPC) ? -1 : __real_linkat(from_folder, from, folder, to, flags);
}

WRAP(int, renameat, int from_folder, const char *from, int folder, const char *to)
{
    return FAILS(renameat, ENOSPC) ? -1 : __real_renameat(from_folder, from, folder, to);
}

/* ---- Signals and threads ---- */

/* A policy refuses a signal outright, so it does not refuse to undo what it has just allowed. */
WRAP(int, sigaction, int number, const struct sigaction *action, struct sigaction *previous)
{
    static bool was_set[NSIG];
    if (!was_set[number] && FAILS(sigaction, EPERM))
        return -1;
    was_set[number] |= action != NULL;
    return __real_sigaction(number, action, previous);
}

/* Only setting a stack can fail. */
WRAP(int, sigaltstack, const stack_t *stack, stack_t *previous)
{
    if (stack && !(stack->ss_flags & SS_DISABLE) && FAILS(sigaltstack, ENOMEM))
        return -1;
    return __real_sigaltstack(stack, previous);
}

WRAP(int, pthread_atfork, void (*before)(void), void (*parent)(void), void (*child)(void))
{
    return FAILS(pthread_atfork, ENOMEM) ? ENOMEM : __real_pthread_atfork(before, parent, child);
}

WRAP(int, pthread_key_create, pthread_key_t *key, void (*release)(void *))
{
    return FAILS(pthread_key_create, EAGAIN) ? EAGAIN : __real_pthread_key_create(key, release);
}

WRAP(int, pthread_setspecific, pthread_key_t key, const void *value)
{
    return FAILS(pthread_setspecific, ENOMEM) ? ENOMEM : __real_pthread_setspecific(key, value);
}

WRAP(int, pthread_getattr_np, pthread_t thread, pthread_attr_t *facts)
{
    return FAILS(pthread_getattr_np, ENOMEM) ? ENOMEM : __real_pthread_getattr_np(thread, facts);
}

/* The library passes three arguments, each of one word. */
WRAP(long, syscall, long number, long first, long second, long third)
{
    return FAILS(syscall, ENOSYS) ? -1 : __real_syscall(number, first, second, third);
}

/* ---- Shared libraries. These fail in earnest, so that dlerror has something to say. ---- */

WRAP(void *, dlopen, const char *path, int flags)
{
    return __real_dlopen(FAILS(dlopen, ENOENT) ? "/dev/null/absent.so" : path, flags);
}

WRAP(void *, dlsym, void *library, const char *name)
{
    return __real_dlsym(library, FAILS(dlsym, ENOENT) ? "absent symbol" : name);
}
