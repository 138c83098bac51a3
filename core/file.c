/* Reading files. */
#include <keel/file.h>

#include "system_error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_READ_SIZE = 4096
};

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
        return keel_fail_not_regular(error);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &info) != 0) {
        keel_status status = keel_fail_errno(error, errno, "cannot open");
        keel_file_close(file);
        return status;
    }
    file->size = (uint64_t)info.st_size;
    return KEEL_OK;
}

bool keel_file_is_missing(const char *path)
{
    struct stat info;
    return stat(path, &info) != 0 && errno == ENOENT;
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
