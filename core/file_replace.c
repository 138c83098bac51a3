/* Replacing a file: the new one is written in the same directory, and renamed. Where the system
 * allows, it has no name until it is whole, so that a process that is killed leaves nothing. */
#include <keel/file.h>

#include "system_error.h"

#include <keel/vm.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/thread-self/fd"

enum {
    MAX_TEMPORARY_NAMES = 10000,
    TEMPORARY_NAME_SIZE = 48,
};

/* Whether a failed look at a path leaves it unknown what is there. To go on would risk replacing a
 * link, or a private file with one that all can read. */
static bool is_inconclusive(int number)
{
    return number == EIO || number == ENOMEM || number == ESTALE;
}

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
    if (!exists && is_inconclusive(errno))
        return keel_fail_errno(error, errno, "cannot examine");
    if (!*name || (exists && !S_ISREG(old.st_mode)))
        return keel_fail_not_regular(error);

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
    if (!realpath(path, resolved)) {
        if (is_inconclusive(errno))
            return keel_fail_errno(error, errno, "cannot examine");
        if (snprintf(resolved, sizeof resolved, "%s", path) >= (int)sizeof resolved)
            return keel_fail_errno(error, ENAMETOOLONG, "cannot create");
    }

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
