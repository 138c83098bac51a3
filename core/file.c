/* Files, on the POSIX calls. */
#include <keel/file.h>
#include <keel/host.h>
#include <keel/vm.h>

#include "system_error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/thread-self/fd"

enum {
    FIRST_READ_SIZE = 4096,
    MAX_TEMPORARY_NAMES = 10000,
    TEMPORARY_NAME_SIZE = 48,
};

static keel_status not_regular(keel_error *error)
{
    return keel_fail(error, KEEL_SYSTEM, "not a regular file");
}

/* Reading. */

/* Room for the whole of a regular file, the read that finds its end, and the zero byte. */
static size_t first_capacity(int descriptor)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0 || info.st_size < FIRST_READ_SIZE)
        return FIRST_READ_SIZE + 2;
    return (uint64_t)info.st_size < PTRDIFF_MAX ? (size_t)info.st_size + 2 : PTRDIFF_MAX;
}

/* `*bytes` is the caller's to free, even on failure. */
static keel_status read_to_end(int descriptor, const keel_allocator *allocator, uint8_t **bytes,
                               size_t *size, keel_error *error)
{
    size_t used = 0;
    for (size_t capacity = first_capacity(descriptor); capacity < PTRDIFF_MAX; capacity *= 2) {
        uint8_t *block = allocator ? allocator->resize(allocator->self, *bytes, capacity)
                                   : realloc(*bytes, capacity);
        if (!block)
            break;
        *bytes = block;
        while (used + 1 < capacity) {
            ssize_t count = read(descriptor, block + used, capacity - used - 1);
            if (count > 0) {
                used += (size_t)count;
            } else if (count == 0) {
                block[used] = 0;
                *size = used;
                return KEEL_OK;
            } else if (errno != EINTR) {
                return keel_fail_errno(error, errno, "cannot read");
            }
        }
    }
    return keel_fail(error, KEEL_NO_MEMORY, "out of memory");
}

uint8_t *keel_file_read(const char *path, const keel_allocator *allocator, size_t *size,
                        keel_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) {
        keel_fail_errno(error, errno, "%s: cannot open", path);
        return NULL;
    }
    uint8_t *bytes = NULL;
    keel_status status = read_to_end(descriptor, allocator, &bytes, size, error);
    close(descriptor);
    if (status == KEEL_OK)
        return bytes;
    keel_release(allocator, bytes);
    keel_error_locate(error, "%s", path);
    return NULL;
}

keel_status keel_file_open(const char *path, keel_file *file, keel_error *error)
{
    *file = (keel_file){.descriptor = -1};
    /* Merely opening and closing a pipe would disturb its writer, so this looks first. */
    struct stat info;
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return not_regular(error);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &info) != 0) {
        keel_status status = keel_fail_errno(error, errno, "cannot open");
        keel_file_close(file);
        return status;
    }
    file->size = (uint64_t)info.st_size;
    return KEEL_OK;
}

void keel_file_close(keel_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

keel_status keel_file_read_at(const keel_file *file, uint64_t offset, void *to, size_t size,
                              keel_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(file->descriptor, (uint8_t *)to + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            return keel_fail(error, KEEL_MALFORMED, "the file ends before offset %" PRIu64,
                             offset + size);
        else if (errno != EINTR)
            return keel_fail_errno(error, errno, "cannot read at offset %" PRIu64, offset + done);
    }
    return KEEL_OK;
}

/* Mapping. */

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
    if (start == MAP_FAILED && errno != EEXIST)
        return keel_fail(error, KEEL_SYSTEM, "the system keeps the %zu bytes at %p", size, at);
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

/* Replacing: the new file is written in the same directory, and renamed. Where the system allows,
 * it has no name until it is whole, so that a process that is killed leaves nothing behind. */

/* In steps that end at multiples of a huge page in the file. The kernel can then cache it in huge
 * pages, which are quicker to map. */
static bool write_piece(int descriptor, const keel_file_piece *piece, uint64_t offset)
{
    static const uint8_t zeros[4096];
    for (size_t done = 0; done < piece->size;) {
        size_t step = KEEL_HUGE_PAGE - (size_t)((offset + done) % KEEL_HUGE_PAGE);
        size_t rest = piece->size - done < step ? piece->size - done : step;
        ssize_t count = piece->bytes
                            ? write(descriptor, (const uint8_t *)piece->bytes + done, rest)
                            : write(descriptor, zeros, rest < sizeof zeros ? rest : sizeof zeros);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
        /* The disk takes each step while the next is copied. The fsync reports any failure. */
        if (count == (ssize_t)step)
            sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    return true;
}

typedef struct temporary_file {
    int directory;
    int descriptor;
    char name[TEMPORARY_NAME_SIZE]; /* empty while it has none */
} temporary_file;

/* Creates the file under a free name, or links it there if it is open already. The name is as short
 * whatever the file's own, which may be the longest allowed. */
static bool give_name(temporary_file *file, mode_t mode)
{
    char link[sizeof DESCRIPTORS + 16];
    snprintf(link, sizeof link, DESCRIPTORS "/%d", file->descriptor);
    for (int attempt = 0; attempt < MAX_TEMPORARY_NAMES; attempt++) {
        snprintf(file->name, sizeof file->name, ".keel-%ld-%d.tmp", (long)getpid(), attempt);
        int result =
            file->descriptor >= 0
                ? linkat(AT_FDCWD, link, file->directory, file->name, AT_SYMLINK_FOLLOW)
                : (file->descriptor = openat(file->directory, file->name,
                                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
        if (result >= 0)
            return true;
        if (errno != EEXIST)
            break;
    }
    file->name[0] = '\0';
    return false;
}

static bool create_temporary(temporary_file *file, mode_t mode)
{
    if (access(DESCRIPTORS, X_OK) == 0)
        file->descriptor = openat(file->directory, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    return file->descriptor >= 0 || give_name(file, mode);
}

static keel_status write_and_close(temporary_file *file, const keel_file_piece *pieces,
                                   size_t count, keel_error *error)
{
    size_t done = 0;
    for (uint64_t at = 0; done < count && write_piece(file->descriptor, &pieces[done], at); done++)
        at += pieces[done].size;
    bool written = done == count && fsync(file->descriptor) == 0;
    /* The count of its links has to reach the disk too. */
    if (written && !file->name[0])
        written = give_name(file, 0) && fsync(file->descriptor) == 0;
    int number = written ? 0 : errno;
    if (close(file->descriptor) != 0 && number == 0)
        number = errno;
    return number ? keel_fail_errno(error, number, "cannot write") : KEEL_OK;
}

static keel_status replace_in(int directory, const char *name, const keel_file_piece *pieces,
                              size_t count, keel_error *error)
{
    struct stat old;
    bool exists = fstatat(directory, name, &old, 0) == 0;
    if (!*name || (exists && !S_ISREG(old.st_mode)))
        return not_regular(error);

    temporary_file file = {.directory = directory, .descriptor = -1};
    mode_t mode = exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
    if (!create_temporary(&file, mode))
        return keel_fail_errno(error, errno, "cannot create a file in its directory");
    /* This undoes the umask. It may fail, as on file systems that keep no permissions. */
    if (exists)
        fchmod(file.descriptor, mode);

    keel_status status = write_and_close(&file, pieces, count, error);
    if (status == KEEL_OK && renameat(directory, file.name, directory, name) != 0)
        status = keel_fail_errno(error, errno, "cannot replace");
    if (status != KEEL_OK) {
        if (file.name[0])
            unlinkat(directory, file.name, 0);
        return status;
    }
    /* EINVAL: this file system has no way to flush a directory. */
    if (fsync(directory) != 0 && errno != EINVAL)
        return keel_fail_errno(error, errno, "cannot flush its directory");
    return KEEL_OK;
}

static keel_status replace(const char *path, const keel_file_piece *pieces, size_t count,
                           keel_error *error)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved) &&
        snprintf(resolved, sizeof resolved, "%s", path) >= (int)sizeof resolved)
        return keel_fail_errno(error, ENAMETOOLONG, "cannot create");

    const char *parent = ".";
    const char *name = resolved;
    char *slash = strrchr(resolved, '/');
    if (slash) {
        *slash = '\0';
        parent = slash == resolved ? "/" : resolved;
        name = slash + 1;
    }
    int directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return keel_fail_errno(error, errno, "cannot open its directory");
    keel_status status = replace_in(directory, name, pieces, count, error);
    close(directory);
    return status;
}

keel_status keel_file_replace(const char *path, const keel_file_piece *pieces, size_t piece_count,
                              keel_error *error)
{
    keel_status status = replace(path, pieces, piece_count, error);
    if (status != KEEL_OK)
        keel_error_locate(error, "%s", path);
    return status;
}
